"""Thresholds from a false-alarm rate, evidence that builds up over pulses, and drift."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from accgui.rf.states import State

if TYPE_CHECKING:
    from accgui.rf.detector import Detector

SHIFT_S = 8 * 3600
DEFAULT_RATE_HZ = 1000.0

# Surprise is −ln of the share of normal pulses that score higher. Its mean on them is 1.
_ALLOWANCE = 2.5
_EVIDENCE_DECAY = 0.89
"""Normal pulses reach evidence E with a chance below exp(−0.89·E), at that allowance."""
_MOST_SURPRISE = 7.0
_EVIDENCE_SHARE = 0.1
"""Of the false alarms allowed."""
_DRIFT_MEMORY = 2000
"""In pulses."""
_DRIFTED_CODE = 2.0
_DRIFTED_SURPRISE = 1.8
_STUCK_REPEATS = 10


class Sensitivity(NamedTuple):
    false_alarms_a_shift: float = 1.0
    percentile: float | None = None
    """In its place, the percentile of normal scores above which a pulse alarms."""

    def chance(self, rate_hz: float) -> float:
        """Of a false alarm, for each pulse."""
        if self.percentile is not None:
            return 1 - self.percentile / 100
        return min(0.5, self.false_alarms_a_shift / (SHIFT_S * rate_hz))

    def text(self, rate_hz: float) -> str:
        if self.percentile is not None:
            return f"percentile {self.percentile:g} of normal scores"
        plural = "s" * (self.false_alarms_a_shift != 1)
        return (
            f"set for {self.false_alarms_a_shift:g} false alarm{plural} a shift at {rate_hz:g} Hz"
        )


def threshold_for(normal_scores: np.ndarray, chance: float) -> float:
    """From sorted held-out scores. Beyond them, each unit of score is ten times rarer."""
    counted = max(chance, min(0.1, 10 / len(normal_scores)))
    threshold = float(np.quantile(normal_scores, 1 - counted)) + math.log10(counted / chance)
    if chance * len(normal_scores) < 0.1:
        return max(threshold, float(normal_scores[-1]) + 0.5)
    return threshold


def surprise(normal_scores: np.ndarray, scores: np.ndarray) -> np.ndarray:
    higher = len(normal_scores) - np.searchsorted(normal_scores, scores)
    return np.asarray(np.minimum(np.log((len(normal_scores) + 1) / (higher + 1)), _MOST_SURPRISE))


def evidence_trail(surprises: np.ndarray, start: float = 0.0) -> np.ndarray:
    """Page's cumulative sum, which never falls below zero."""
    sums = start + np.cumsum(surprises - _ALLOWANCE)
    return np.asarray(sums - np.minimum(np.minimum.accumulate(sums), 0))


class Judge:
    """Scores one cavity's pulses in order, and remembers what they add up to."""

    def __init__(self, detector: "Detector", chance: float) -> None:
        self.detector = detector
        self.threshold = threshold_for(detector.normal_scores, chance)
        by_theory = -math.log(_EVIDENCE_SHARE * min(chance, 1e-5)) / _EVIDENCE_DECAY
        # Real normal pulses can be odd in clusters, which the theory does not know.
        self.evidence_limit = max(by_theory, 2 * detector.card.validation["most_evidence"])
        self.evidence = 0.0
        self._mean_codes = np.zeros(len(detector.scorer.autoencoder.components))
        self._mean_surprise = 1.0
        self._judges_repeats = not detector.card.validation["has_repeats"]
        self._last_middle, self._last_pulse, self._repeated = math.nan, np.empty(0), 0

    @property
    def is_drifting(self) -> bool:
        has_moved = np.abs(self._mean_codes).max() > _DRIFTED_CODE
        return bool(has_moved or self._mean_surprise > _DRIFTED_SURPRISE)

    def judge(self, pulses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A score and a State for each pulse."""
        scores, states, codes = self.detector.examine(pulses, self.threshold)
        states[self._repeats(pulses) & (states == 0)] = State.STUCK
        quiet = np.flatnonzero(states == 0)
        if len(quiet):
            surprises = surprise(self.detector.normal_scores, scores[quiet])
            states[quiet[self._accumulate(surprises)]] = State.PERSISTENT_FAULT
            weight = -math.expm1(-len(quiet) / _DRIFT_MEMORY)
            self._mean_codes += weight * (codes[quiet].mean(axis=0) - self._mean_codes)
            self._mean_surprise += weight * (surprises.mean() - self._mean_surprise)
        return scores, states

    def _repeats(self, pulses: np.ndarray) -> np.ndarray:
        """A frozen buffer sends one pulse over and over, each time as normal as the first."""
        is_stuck = np.zeros(len(pulses), bool)
        middles = pulses[:, 0, pulses.shape[2] // 2].tolist()
        for row, middle in enumerate(middles if self._judges_repeats else ()):
            is_same = middle == self._last_middle and np.array_equal(pulses[row], self._last_pulse)
            self._repeated = self._repeated + 1 if is_same else 0
            self._last_middle, self._last_pulse = middle, pulses[row]
            is_stuck[row] = self._repeated >= _STUCK_REPEATS
        return is_stuck

    def _accumulate(self, surprises: np.ndarray) -> list[int]:
        """Where the evidence reaches its limit. It starts afresh after each."""
        trail = evidence_trail(surprises, self.evidence)
        if trail.max() < self.evidence_limit:
            self.evidence = float(trail[-1])
            return []
        crossings = []
        for index, step in enumerate((surprises - _ALLOWANCE).tolist()):
            self.evidence = max(0.0, self.evidence + step)
            if self.evidence >= self.evidence_limit:
                crossings.append(index)
                self.evidence = 0.0
        return crossings
