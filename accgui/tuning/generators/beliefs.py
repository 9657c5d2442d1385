"""What the data say about the objective, the constraints, and where the beam gets lost."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from accgui.tuning.advice import Estimate
from accgui.tuning.generators.objective import Objective
from accgui.tuning.generators.observations import Observations
from accgui.tuning.generators.response import Response

_VIOLATION_COST = 30.0  # objective's standard deviations for each of a constraint's
_CAUTION = {False: 1.0, True: 2.5}  # standard deviations kept from a limit, by "is critical"
_LOSS_WEIGHT = 3.0  # puts the edge of the safe region nearer to the good points
_LEAST_GAIN = 0.05  # of the objective's standard deviation
_PATIENCE = 8  # recent evaluations that are looked at, beyond one for each knob
_TIES = (0.4, 0.7)  # shares of them that tie with the best, over which σ is widened
_MOST_UNREST = 2.2
_WARINESS = 0.5  # standard deviations by which a look around must clear the floor
_LEEWAY = 1.0  # the least drop from the best to that floor, in the objective's standard deviations
_Z_95 = 1.96
_UNEXPLAINED = 0.6  # of the variance


class Beliefs:
    """Points are in the unit box. `earlier` is where the fits start from."""

    _objectives: dict[str, Objective]
    _margins: dict[str, Response]
    _survival: Response | None

    def __init__(self, seen: Observations, earlier: "Beliefs | None" = None) -> None:
        self.seen = seen
        vocs = seen.vocs
        before = earlier._objectives if earlier else {}
        self._objectives = {
            name: Objective(seen.x, vocs.sign(name) * seen.y[name], before.get(name))
            for name in vocs.objectives
        }
        self.objective = self._objectives[vocs.objective]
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
        shortfall = sum(_shortfall(margin, x, _CAUTION[False]) for margin in self._margins.values())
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
        is_level = is_steady or straddles_zero
        return bool(is_level and self.objective.smooth.unexplained() > _UNEXPLAINED)

    def acquisition(self, x: np.ndarray, beta: float, critical: Sequence[str]) -> np.ndarray:
        """μ + β·σ, less a cost for each likely violation, which holds whatever its sign."""
        shortfall = _shortfall(self._survival, x, _CAUTION[False], 0) if self._survival else 0.0
        for name, margin in self._margins.items():
            caution = _CAUTION[name in critical]
            if self.seen.margins[name].max() < 0:
                # A limit that was never met is sought as an objective is, with optimism.
                expected, spread = margin.predict(x)
                shortfall = shortfall - expected - min(beta, 1) * spread
            else:
                shortfall = shortfall + _shortfall(margin, x, caution)
        unrest = self.unrest(critical)
        if unrest > 1:  # a look around is not worth a beam worse than the one found
            mean, deviation = self.objective.predict(x)
            shortfall = shortfall + np.maximum(self._floor - mean + _WARINESS * deviation, 0)
        return self.objective.promise(x, beta * unrest) - _VIOLATION_COST * shortfall

    def unrest(self, critical: Sequence[str]) -> float:
        """A factor on σ, so that beam time is not spent on measuring one level over and over."""
        if critical or len(self.seen.lost):  # there, a look around could cost the whole run
            return 1.0
        worth = max(self.objective.smooth.model.kernel.noise**0.5, _LEAST_GAIN)
        window = len(self.seen.knobs) + _PATIENCE
        ties = np.count_nonzero(self.merit[-window:] > self.merit.max() - worth) / window
        return float(np.interp(ties, _TIES, [1, _MOST_UNREST]))

    @cached_property
    def _floor(self) -> float:
        first = self.objective.predict(self.seen.x[:1])[0][0]
        return float(min(first, self.merit.max() - _LEEWAY))

    def interval(self, name: str, x: np.ndarray) -> np.ndarray:
        """An output's value, and the low and high end of its 95 % interval, as three rows."""
        vocs = self.seen.vocs
        objective = self._objectives.get(name)
        response = objective.smooth if objective else self._margins[name]
        mean, deviation = (objective or response).predict(x)
        restored = response.restore(mean + _Z_95 * deviation * np.array([[0], [-1], [1]]))
        if objective:
            values = vocs.sign(name) * restored
        else:
            side, limit = vocs.constraints[name]
            values = limit - restored if side == "LESS_THAN" else limit + restored
        return np.vstack([values[0], np.sort(values[1:], axis=0)])

    def estimates(self, name: str, x: np.ndarray) -> list[Estimate]:
        return [Estimate(*column) for column in self.interval(name, x).T.tolist()]


def _shortfall(margin: Response, x: np.ndarray, caution: float, scatter: float = 0.5) -> np.ndarray:
    """`scatter` is the share of the reading's noise that counts toward σ."""
    mean, deviation = margin.predict(x)
    doubt = np.hypot(deviation, scatter * margin.model.kernel.noise**0.5)
    return np.maximum(caution * doubt - mean, 0)
