"""What the data say about the objective, the constraints, and where the beam gets lost."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from accgui.tuning.advice import Estimate
from accgui.tuning.generators.observations import Observations
from accgui.tuning.generators.response import Response

_VIOLATION_COST = 30.0  # objective's standard deviations for each of a constraint's
_CAUTION = {False: 1.0, True: 2.5}  # standard deviations kept from a limit, by "is critical"
_LOSS_WEIGHT = 3.0  # puts the edge of the safe region nearer to the good points
_Z_95 = 1.96
_UNEXPLAINED = 0.6  # of the variance


class Beliefs:
    """Points are in the unit box. `earlier` only makes the fits quicker."""

    responses: dict[str, Response]
    _margins: dict[str, Response]
    _survival: Response | None

    def __init__(self, seen: Observations, earlier: "Beliefs | None" = None) -> None:
        self.seen = seen
        vocs = seen.vocs
        before = earlier.responses if earlier else {}
        self.responses = {
            name: Response(seen.x, vocs.sign(name) * seen.y[name], before.get(name))
            for name in vocs.objectives
        }
        self.objective = self.responses[vocs.objective]
        margins_before = earlier._margins if earlier else {}
        self._margins = {
            name: Response(seen.x, margin, margins_before.get(name), zero=True)
            for name, margin in seen.margins.items()
        }
        self._survival = None
        if len(seen.lost):
            labels = np.r_[np.ones(len(seen.x)), np.full(len(seen.lost), -_LOSS_WEIGHT)]
            inputs = np.vstack([seen.x, seen.lost])
            self._survival = Response(
                inputs, labels, earlier._survival if earlier else None, zero=True
            )

    @cached_property
    def merit(self) -> np.ndarray:
        """Of each measured point, with the noise averaged out. Larger is better."""
        return self.merit_at(self.seen.x)

    def merit_at(self, x: np.ndarray) -> np.ndarray:
        shortfall = sum(_shortfall(margin, x, 0) for margin in self._margins.values())
        return self.objective.predict(x)[0] - _VIOLATION_COST * shortfall

    @property
    def is_flat(self) -> bool:
        """The readings hover around one level, and the knobs explain little of their scatter."""
        values = self.seen.y[self.seen.vocs.objective]
        low, high = values.min(), values.max()
        if low == high:
            return True
        one_count = np.diff(np.unique(values)).min()
        is_steady = high - low <= abs(np.median(values)) + 4 * one_count
        straddles_zero = min(-low, high) > (high - low) / 4
        unexplained = float(self.objective.model.leave_one_out_errors().square().mean())
        return bool((is_steady or straddles_zero) and unexplained > _UNEXPLAINED)

    def acquisition(self, x: np.ndarray, beta: float, critical: Sequence[str]) -> np.ndarray:
        """μ + β·σ, less a cost for each likely violation, which holds whatever its sign."""
        mean, deviation = self.objective.predict(x)
        shortfall = _shortfall(self._survival, x, _CAUTION[False]) if self._survival else 0.0
        for name, margin in self._margins.items():
            caution = _CAUTION[name in critical]
            if self.seen.margins[name].max() < 0:
                # A limit that was never met is sought as an objective is, with optimism.
                expected, spread = margin.predict(x)
                shortfall = shortfall - expected - min(beta, 1) * spread
            else:
                shortfall = shortfall + _shortfall(margin, x, caution)
        return mean + beta * deviation - _VIOLATION_COST * shortfall

    def interval(self, name: str, x: np.ndarray) -> np.ndarray:
        """An output's value, and the low and high end of its 95 % interval, as three rows."""
        vocs = self.seen.vocs
        response = self.responses.get(name) or self._margins[name]
        mean, deviation = response.predict(x)
        restored = response.restore(mean + _Z_95 * deviation * np.array([[0], [-1], [1]]))
        if name in self.responses:
            values = vocs.sign(name) * restored
        else:
            side, limit = vocs.constraints[name]
            values = limit - restored if side == "LESS_THAN" else limit + restored
        return np.vstack([values[0], np.sort(values[1:], axis=0)])

    def estimates(self, name: str, x: np.ndarray) -> list[Estimate]:
        return [Estimate(*column) for column in self.interval(name, x).T.tolist()]


def _shortfall(margin: Response, x: np.ndarray, caution: float) -> np.ndarray:
    mean, deviation = margin.predict(x)
    return np.maximum(caution * deviation - mean, 0)
