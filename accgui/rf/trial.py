"""A model that was not learned from a cavity's own channels must first be found to fit them."""

import math

import numpy as np

from accgui.rf.detector import Detector
from accgui.rf.pulses import Pulses

_PULSES = 40
_PERIOD_S = 1.0


class Trial:
    def __init__(self, detector: Detector) -> None:
        self.problem = ""
        """Why the last attempt failed."""
        self._detector = detector
        self._waiting: list[Pulses] = []
        self._tried_at = -math.inf

    def add(self, pulses: Pulses, now: float) -> Pulses | None:
        """Once the model fits, the pulses to score: these, and those that waited for the trial."""
        if now - self._tried_at < _PERIOD_S:
            return None
        if sum(part.number for part in self._waiting) + pulses.number < _PULSES:
            if (is_finite := np.isfinite(pulses.values).all(axis=(1, 2))).any():
                self._waiting.append(pulses.rows(is_finite))
            return None
        together = Pulses.join([*self._waiting, pulses])
        self._waiting, self._tried_at = [], now
        self.problem = self._detector.misfit(together.values[-10 * _PULSES :])
        return None if self.problem else together
