"""The twin tuner: fit the lattice's errors to the run, and solve the routine on that fit."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from accgui.machine import Setting
from accgui.machine.spec import LatticeSpec
from accgui.tuning import analysis
from accgui.tuning.advice import Estimate, Question
from accgui.tuning.catalogue import HAND_OVER
from accgui.tuning.generators.observations import Observations
from accgui.tuning.routine import Routine
from accgui.twin.calibration.fit import Fit, Shots
from accgui.twin.calibration.physics import Physics
from accgui.twin.calibration.search import climb
from accgui.twin.lattice import Lattice

Box = Mapping[str, tuple[float, float]]

_Z_95 = 1.96
_CAUTION = {False: 1.0, True: 3.0}  # standard deviations kept from a limit, by "is critical"
_VIOLATION_COST = 100.0  # objective's scales for each of a constraint's
_FIRST_REACH = 0.15  # of each range, from the best setting
_AVOIDED_RADIUS = 0.08
_RANDOM_STARTS = 5
_WIDE_ROUNDS = 30
_CLOSE_ROUNDS = 14
_PATIENCE = 3
_MOST_LOSSES = 3


class TwinBeliefs:
    """What the fitted twin says about the routine's outputs. Points are in the unit box."""

    is_flat = False

    def __init__(self, routine: Routine, seen: Observations, fit: Fit, standing: Setting) -> None:
        self.seen, self.fit = seen, fit
        self._routine, self._standing = routine, standing
        self._sign = seen.vocs.sign(seen.vocs.objective)

    @cached_property
    def merit(self) -> np.ndarray:
        return self.merit_at(self.seen.x)

    def merit_at(self, x: np.ndarray, members: slice = slice(None)) -> np.ndarray:
        """The expected objective, less a cost for each violation. Larger is better."""
        outputs = self._outputs(x, members)
        expected = self._sign * outputs[self.seen.vocs.objective].mean(0)
        return _ranked(expected - self._violation_cost(outputs, {}))

    def acquisition(self, x: np.ndarray, beta: float, critical: Sequence[str]) -> np.ndarray:
        """μ + β·σ, less a cost for each likely violation.

        σ counts only outcomes that would beat the best so far. Otherwise the wildest settings,
        where the twin is sure of a bad result but not of how bad, would look the most promising.
        """
        outputs = self._outputs(x)
        merit = self._sign * outputs[self.seen.vocs.objective]
        mean, deviation = merit.mean(0), np.maximum(merit, self._best_merit).std(0)
        caution = {name: _CAUTION[name in critical] for name in self.seen.vocs.constraints}
        return _ranked(mean + beta * deviation - self._violation_cost(outputs, caution))

    def interval(self, name: str, x: np.ndarray) -> np.ndarray:
        """An output's value, and the low and high end of its 95 % interval, as three rows."""
        values = self._outputs(x)[name]
        centre, half = np.median(values, axis=0), _Z_95 * values.std(0, ddof=1)
        floor = np.where(values.min(0) >= 0, 0, -np.inf)
        return np.vstack([centre, np.maximum(centre - half, floor), centre + half])

    def estimates(self, name: str, x: np.ndarray) -> list[Estimate]:
        return [Estimate(*column) for column in self.interval(name, x).T.tolist()]

    @cached_property
    def _best_merit(self) -> float:
        return float(self.merit.max())

    def _outputs(self, x: np.ndarray, members: slice = slice(None)) -> dict[str, np.ndarray]:
        vocs = self.seen.vocs
        bounds = vocs.variables.items()
        tuned = {n: low + (high - low) * x[:, i] for i, (n, (low, high)) in enumerate(bounds)}
        settings = self._standing | tuned
        readings = self.fit.predict(settings, members)
        values = self._routine.parsed_formulas.extend({**settings, **vocs.constants, **readings})
        shape = next(iter(readings.values())).shape
        return {name: np.broadcast_to(values[name], shape) for name in vocs.outputs}

    def _violation_cost(
        self, outputs: Mapping[str, np.ndarray], caution: Mapping[str, float]
    ) -> np.ndarray | float:
        seen, cost = self.seen, 0.0
        noise = float(self.fit.levels.noise.max())
        for name, margins in seen.margins.items():
            values, limit = outputs[name], seen.vocs.constraints[name][1]
            doubt = np.hypot(values.std(0), noise * limit)
            excess = seen.vocs.excess(name, values.mean(0)) + caution.get(name, 0) * doubt
            cost += np.maximum(excess, 0) / (abs(limit) or np.abs(margins).max() or 1)
        return _VIOLATION_COST * (np.abs(seen.y[seen.vocs.objective]).max() or 1) * cost


class TwinTuner:
    def __init__(self) -> None:
        self.notice = ""
        """Why the default tuner has the run now, or ""."""
        self._made_for: object = None
        self._fit: Fit | None = None
        self._rows: object = None

    def beliefs(self, question: Question, seen: Observations) -> TwinBeliefs | None:
        """None before the first reading, and once the run is handed over."""
        has_reading = any(row.is_measured for row in question.evaluations) and len(seen.x)
        if self.notice or question.lattice is None or not has_reading:
            return None
        physics = self._physics_for(question.routine, question.lattice)
        rows = [row.values for row in question.earlier + question.evaluations if row.is_measured]
        design = physics.line.lattice.design
        standing = {n: next((r[n] for r in rows[::-1] if n in r), design[n]) for n in design}
        if self._fit is None or self._fit.physics is not physics or rows != self._rows:
            shots = Shots.of(physics, rows, standing)
            self._fit, self._rows = Fit(physics, shots, self._fit), rows
        if reason := _reason_to_hand_over(question, seen, self._fit):
            self.notice = f"{HAND_OVER} ({reason}), so the default tuner took over"
            return None
        return TwinBeliefs(question.routine, seen, self._fit, standing)

    def _physics_for(self, routine: Routine, spec: LatticeSpec) -> Physics:
        # Ranges are left out: narrowing one in mid-run must not throw the fit away.
        made_for = (spec, list(routine.vocs.variables), routine.formulas, routine.vocs.outputs)
        if made_for != self._made_for:
            self._physics, self._made_for = physics_of(routine, spec), made_for
        return self._physics


def propose(
    question: Question, beliefs: TwinBeliefs, rng: np.random.Generator, box: Box
) -> Setting:
    routine, seen = question.routine, beliefs.seen
    low, high = (seen.point({name: box[name][end] for name in box}) for end in (0, 1))
    here, best = seen.point(question.here), seen.x[beliefs.merit.argmax()]
    reach = _reach(routine, beliefs)
    low, high = np.clip(best - reach, low, high), np.clip(best + reach, low, high)
    skipped = [seen.point(s) for s in question.skipped if s.keys() >= set(seen.knobs)]

    def score(x: np.ndarray) -> np.ndarray:
        value = beliefs.acquisition(x, routine.generator.beta, routine.critical)
        if len(seen.lost):  # the lattice does not know why the beam went
            value[cdist(x, seen.lost).min(1) < cdist(x, seen.x).min(1)] = -np.inf
        for point in skipped:
            value[np.abs(x - point).max(1) < _AVOIDED_RADIUS * (high - low).max()] = -np.inf
        return value

    # The most probable machine alone is cheap enough to search widely.
    starts = np.vstack([here, best, rng.uniform(low, high, (_RANDOM_STARTS, len(low)))])
    spreads = np.r_[0.1, 0.03, [0.2] * _RANDOM_STARTS]
    found = climb(
        lambda x: beliefs.merit_at(x, slice(1)), starts, spreads, (low, high), _WIDE_ROUNDS, rng
    )
    starts = np.vstack([found[np.argsort(-score(found))[:2]], best])
    found = climb(score, starts, np.array([0.003, 0.03, 0.01]), (low, high), _CLOSE_ROUNDS, rng)
    return seen.setting(found[score(found).argmax()])


def _reach(routine: Routine, beliefs: TwinBeliefs) -> float:
    """How far from the best setting to go: further with each shot that the physics explains."""
    seen = beliefs.seen
    is_careful = routine.critical or len(seen.lost) or beliefs.fit.worst_miss
    return _FIRST_REACH * (2.0 ** -len(seen.lost) if is_careful else len(seen.x))


def physics_of(routine: Routine, spec: LatticeSpec) -> Physics:
    """Raises InputError if the lattice or its priors are wrong."""
    vocs = routine.vocs
    used = routine.parsed_formulas.inputs([*vocs.outputs, *vocs.observables, *routine.formulas])
    links = {
        n: link for n, link in spec.readings.items() if n in used and n not in routine.readings
    }
    # Without the other readings, the line ends sooner.
    return Physics(Lattice(spec.model_copy(update={"readings": links})), vocs.variables)


def _reason_to_hand_over(question: Question, seen: Observations, fit: Fit) -> str:
    """A twin that is wrong keeps the run for as long as it still makes headway."""
    if len(seen.lost) >= _MOST_LOSSES:
        return f"it did not foresee {len(seen.lost)} losses of the beam"
    rows = question.evaluations
    if len(rows) < len(seen.knobs) + _PATIENCE or fit.worst_miss is None:
        return ""
    best = analysis.best_index(question.routine, rows, question.here)
    if best is not None and len(rows) - best <= _PATIENCE:
        return ""
    name, share = fit.worst_miss
    return f"its physics misses {name} by {100 * share:.0f} %"


def _ranked(score: np.ndarray) -> np.ndarray:
    """Where a formula is undefined, nothing is worse."""
    return np.where(np.isfinite(score), score, -1e300)
