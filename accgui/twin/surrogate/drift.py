"""Compares live readings with predictions, and tells drift from shot noise."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from accgui.twin.surrogate.predictor import Z95, Prediction

TOLERANCE = 0.05
"""Of the prediction: a smaller offset is no drift, however sure the model is."""
_HISTORY = 600
_WINDOW = 25
_LEAST_SHOTS = 8
_SIGMAS = 4.0


@dataclass(frozen=True)
class Shot:
    time: float
    measured: np.ndarray
    """NaN for an output that the machine does not read, or not now."""
    prediction: Prediction


class DriftWatch:
    def __init__(self, tolerance: float = TOLERANCE) -> None:
        self.tolerance = tolerance
        self.shots: deque[Shot] = deque(maxlen=_HISTORY)
        self.drifting: dict[int, float] = {}
        """By the output's number: measured minus predicted, in its unit."""
        self._trusted: deque[Shot] = deque(maxlen=_WINDOW)

    @property
    def can_judge(self) -> bool:
        return len(self._trusted) >= _LEAST_SHOTS

    def add(self, shot: Shot) -> None:
        self.shots.append(shot)
        if not shot.prediction.in_domain:  # the model claims nothing there
            return
        self._trusted.append(shot)
        offsets = np.array([each.measured - each.prediction.mean for each in self._trusted])
        allowed = np.array([self._allowance(each.prediction) for each in self._trusted])
        self.drifting = {
            output: float(np.nanmedian(offsets[:, output]))
            for output, ratios in enumerate((offsets / allowed).T)
            if _exceeds(ratios[np.isfinite(ratios)], was_drifting=output in self.drifting)
        }

    def _allowance(self, prediction: Prediction) -> np.ndarray:
        return np.maximum(Z95 * prediction.std, self.tolerance * np.abs(prediction.mean)) + 1e-300


def _exceeds(ratios: np.ndarray, was_drifting: bool) -> bool:
    """A warning starts once the median is clearly past the allowance, and ends once it is back."""
    if len(ratios) < _LEAST_SHOTS:
        return False
    # From successive shots, so that a step in the window does not pass for noise.
    noise = np.median(np.abs(np.diff(ratios))) / 0.954
    error = 1.25 * noise / len(ratios) ** 0.5
    return bool(abs(np.median(ratios)) > (1 if was_drifting else 1 + _SIGMAS * error))
