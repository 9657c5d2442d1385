"""What the data say about the objective, the constraints, and where the beam gets lost."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from accgui.tuning.advice import Estimate
from accgui.tuning.generators.observations import Observations
from accgui.tuning.generators.response import Response

_PESSIMISM = 1.0
_VIOLATION_COST = 30.0  # objective's standard deviations for each of a constraint's
_CAUTION = {False: 1.0, True: 2.5}  # standard deviations kept from a limit, by "is critical"
_Z_95 = 1.96
_FLAT_SIGNAL_TO_NOISE = 0.5


class Beliefs:
    """Points are in the unit box. `earlier` only makes the fits quicker."""

    def __init__(self, seen: Observations, earlier: "Beliefs | None" = None) -> None:
        self.seen = seen
        vocs = seen.vocs
        before = earlier.responses if earlier else {}
        self.responses = {
            name: Response(seen.x, vocs.sign(name) * seen.y[name], before.get(name), _PESSIMISM)
            for name in vocs.objectives
        }
        self.objective = self.responses[vocs.objective]
        self._margins = {
            name: Response(seen.x, margin, earlier and earlier._margins.get(name), zero=True)
            for name, margin in seen.margins.items()
        }
        self._survival = None
        if len(seen.lost):
            labels = np.r_[np.ones(len(seen.x)), -np.ones(len(seen.lost))]
            inputs = np.vstack([seen.x, seen.lost])
            self._survival = Response(inputs, labels, earlier and earlier._survival, zero=True)

    @cached_property
    def merit(self) -> np.ndarray:
        """Of each measured point, with the noise averaged out. Larger is better."""
        return self.merit_at(self.seen.x)

    def merit_at(self, x: np.ndarray) -> np.ndarray:
        shortfall = sum(_shortfall(margin, x, 0) for margin in self._margins.values())
        return self.objective.predict(x)[0] - _VIOLATION_COST * shortfall

    @property
    def is_flat(self) -> bool:
        """The fitted values vary far less than the noise, or nothing varies at all."""
        fitted = self.objective.predict(self.seen.x)[0]
        return bool(fitted.var() < _FLAT_SIGNAL_TO_NOISE * self.objective.model.kernel.noise)

    def acquisition(self, x: np.ndarray, beta: float, critical: Sequence[str]) -> np.ndarray:
        """μ + β·σ, less a cost for each likely violation, which holds whatever its sign."""
        mean, deviation = self.objective.predict(x)
        shortfall = _shortfall(self._survival, x, _CAUTION[False]) if self._survival else 0
        for name, margin in self._margins.items():
            # Until some setting is feasible, the way to one is explored as an objective is.
            is_sought = not self.seen.is_feasible.any() and name not in critical
            caution = -beta if is_sought else _CAUTION[name in critical]
            shortfall = shortfall + _shortfall(
                margin, x, caution, hinge=not is_sought or len(self._margins) > 1
            )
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


def _shortfall(margin: Response, x: np.ndarray, caution: float, hinge: bool = True) -> np.ndarray:
    mean, deviation = margin.predict(x)
    shortfall = caution * deviation - mean
    return np.maximum(shortfall, 0) if hinge else shortfall
