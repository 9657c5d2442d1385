"""A trained detector. It needs numpy alone."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from accgui.errors import InputError
from accgui.records.models import StoredModel, load_model, save_model
from accgui.rf.alarms import DEFAULT_RATE_HZ, Sensitivity, threshold_for
from accgui.rf.health import Health
from accgui.rf.scorer import Scaling, Scorer
from accgui.rf.states import State

KIND = "rf"
LAYOUT = 1
_CHUNK_VALUES = 65_536
"""Scored at a time, which keeps the work in the processor's cache."""
_SCRATCH_BYTES = 8_000_000
_LARGEST_DEVIATION = 1e9
_LARGEST_SCORE = 1e300
_MOST_STRANGE_SHARE = 0.3
_LEAST_NOISE = 0.5


def pack(scorer: Scorer, health: Health, **others: np.ndarray) -> dict[str, np.ndarray]:
    return scorer.weights() | {f"health.{k}": v for k, v in health._asdict().items()} | others


def score_with(scorer: Scorer, pulses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The scores and codes of up to some hundreds of pulses."""
    deviations = scorer.scaling.deviations(pulses).astype(np.float32, copy=False)
    tests, codes = scorer.tests(deviations)
    return np.maximum.reduce(scorer.levels.apply(tests)).astype(float), codes


class Detector:
    def __init__(self, model: StoredModel) -> None:
        self.model, self.card = model, model.card
        settings, weights = model.card.settings, model.weights
        if settings.get("layout") != LAYOUT:
            raise InputError(f"this RF model has layout {settings.get('layout')}, not {LAYOUT}")
        try:
            self.scorer = Scorer.from_weights(weights)
            self.health = Health(*(weights[f"health.{name}"] for name in Health._fields))
            self.normal_scores = weights["normal_scores"]
            self.band = weights["band"]
        except KeyError as error:
            raise InputError(f"this RF model is damaged: it lacks {error}") from None
        self.signals: list[str] = settings["signals"]
        self.shape: tuple[int, int] = self.band.shape[1:]
        self._chunk = max(1, _CHUNK_VALUES // self.band[0].size)
        # Once glibc has freed a block this large, it keeps the scoring's scratch arrays for reuse,
        # where it would otherwise ask the kernel for fresh pages on every call.
        np.empty(_SCRATCH_BYTES, np.uint8)
        self._single = self.scorer._replace(scaling=_in_single_precision(self.scorer.scaling))

    @classmethod
    def load(cls, path: Path | str) -> Self:
        return cls(load_model(Path(path), KIND))

    def save(self, path: Path | str) -> None:
        save_model(self.model, Path(path))

    @property
    def mean(self) -> np.ndarray:
        return np.asarray(self.scorer.scaling.mean.reshape(self.shape))

    @cached_property
    def chance(self) -> float:
        """Of a false alarm for each pulse, as chosen at training."""
        return _chance(self.card.settings)

    @cached_property
    def threshold(self) -> float:
        return threshold_for(self.normal_scores, self.chance)

    def score(self, pulses: np.ndarray) -> np.ndarray:
        """Each from that pulse alone. Infinite only where the pulse is not finite."""
        return self.examine(pulses, self.threshold)[0]

    def misfit(self, pulses: np.ndarray) -> str:
        """Why some tens of pulses are not the kind that it learned, or "" if they are."""
        if pulses.shape[1:] != self.shape:
            return f"it takes {shape_text(self.shape)}"
        scores = self.score(pulses)
        if np.mean(scores > np.quantile(self.normal_scores, 0.95)) > _MOST_STRANGE_SHARE:
            return "their shape or noise is not what it learned"
        deviations = self.scorer.scaling.deviations(pulses[np.isfinite(scores)])
        if np.median(self.scorer.autoencoder.run(deviations)[2].std(axis=1)) < _LEAST_NOISE:
            return "they are much quieter than those it learned"
        return ""

    def examine(
        self, pulses: np.ndarray, threshold: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Scores, States and codes, for pulses of shape (pulses, signals, samples)."""
        if pulses.shape[1:] != self.shape:
            raise InputError(
                f"the model takes pulses of {shape_text(self.shape)}, "
                f"not of {shape_text(pulses.shape[1:])}"
            )
        with np.errstate(all="ignore"):  # what overflows is scored again, scaled down
            if len(pulses) <= self._chunk:
                return self._examine_chunk(pulses, threshold)
            starts = range(0, len(pulses), self._chunk)
            parts = [self._examine_chunk(pulses[i : i + self._chunk], threshold) for i in starts]
        scores, states, codes = map(np.concatenate, zip(*parts, strict=True))
        return scores, states, codes

    def _examine_chunk(
        self, pulses: np.ndarray, threshold: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        scorer = self._single if pulses.dtype == np.float32 else self.scorer
        scores, codes = score_with(scorer, pulses)
        states = self.health.flat_states(pulses)
        quiet = scores <= threshold
        if np.count_nonzero(quiet) == len(quiet) and not np.count_nonzero(states):
            return scores, states, codes
        for row in np.flatnonzero(~(scores < _LARGEST_DEVIATION)):
            scores[row] = self._score_of_huge(pulses[row])
        is_flat = states != 0
        scores[is_flat] = scores[is_flat].clip(0) + self.threshold  # never as low as a normal one
        states[~quiet & ~is_flat] = State.FAULT
        odd = np.flatnonzero(states)
        states[odd[self.health.is_off(pulses[odd])]] = State.RF_OFF
        states[np.isinf(scores)] = State.NOT_A_NUMBER
        return scores, states, codes

    def _score_of_huge(self, pulse: np.ndarray) -> float:
        """Far out, the score is proportional to the deviation."""
        if not np.isfinite(pulse).all():
            return np.inf
        scaling = self.scorer.scaling
        difference = pulse.ravel() / 2 - scaling.mean / 2
        size = np.abs(difference).max()
        unit = difference / size * scaling.gain
        shrink = 0.01 * _LARGEST_DEVIATION / np.abs(unit).max()
        tests, _ = self.scorer.tests((unit * shrink).astype(np.float32)[None])
        gain = 2 * float(self.scorer.levels.apply(tests).max()) / shrink
        if size * gain < _LARGEST_SCORE:
            return float(size * gain)
        return float(_LARGEST_SCORE * (1 + np.log(size / _LARGEST_SCORE * gain)))


def shape_text(shape: tuple[int, ...]) -> str:
    if len(shape) != 2:
        return f"shape {shape}"
    return f"{shape[0]} signal{'s' * (shape[0] != 1)} × {shape[1]} samples"


def _chance(settings: Mapping[str, float]) -> float:
    sensitivity = Sensitivity(settings["false_alarms_a_shift"], settings["percentile"])
    return sensitivity.chance(settings.get("rate_hz") or DEFAULT_RATE_HZ)


def _in_single_precision(scaling: Scaling) -> Scaling:
    """Twice as fast on float32 pulses, which hold no more digits than this anyway."""
    with np.errstate(over="ignore"):
        return Scaling(*(array.astype(np.float32) for array in scaling))
