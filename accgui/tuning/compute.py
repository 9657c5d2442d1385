"""The compute process's side of the Advisor."""

import functools
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from accgui.documents import unknown
from accgui.errors import InputError
from accgui.machine import Setting
from accgui.machine.spec import LatticeSpec
from accgui.tuning import analysis, plan
from accgui.tuning.advice import Assessment, Insight, Question, Slice, Suggestion
from accgui.tuning.generators import stock
from accgui.tuning.generators.beliefs import Beliefs
from accgui.tuning.generators.default import FEWEST_FOR_MODEL, DefaultTuner
from accgui.tuning.generators.observations import Observations, as_frame
from accgui.tuning.generators.twin import TwinBeliefs, TwinTuner, physics_of, propose
from accgui.tuning.routine import Routine

_SLICE_POINTS = 121
_PLANE_POINTS = 51
_OWN_GENERATORS = ("default", "twin")


class Compute:
    """Every question carries all its data, so a restarted process loses nothing."""

    def __init__(self) -> None:
        warnings.simplefilter("ignore")  # BoTorch warns of every hard fit
        self._stock = stock.StockTuner()
        # One for each of the latest runs: the panel may show one while another runs.
        self._default = functools.lru_cache(2)(lambda run_id: DefaultTuner())
        self._twin = functools.lru_cache(2)(lambda run_id: TwinTuner())

    def check(self, routine: Routine, lattice: LatticeSpec | None) -> None:
        if routine.generator.name == "twin" and lattice:
            physics_of(routine, lattice)  # raises for a wrong name in the model or its priors
        if routine.generator.name not in _OWN_GENERATORS:
            stock.build(routine, {})
            return
        for key in routine.generator.model_extra or {}:
            raise InputError(f"{routine.name}: generator: {unknown('key', key, ['name', 'beta'])}")

    def suggest(self, question: Question) -> Suggestion:
        routine = question.routine
        frame = _frame(question)
        seen = Observations(routine.vocs, frame)
        box = plan.reachable_box(routine, question.here)
        setting = None
        rng = np.random.default_rng([question.seed, len(frame), len(question.skipped)])
        if twin := self._twin_beliefs(question, seen):
            setting = propose(question, twin, rng, box)
        elif routine.generator.name not in _OWN_GENERATORS and len(seen.x):
            self._stock.catch_up(question, frame)
            # Xopt's Bayesian generators need a few points, and fail until one is feasible.
            is_ready = len(seen.x) >= FEWEST_FOR_MODEL and seen.is_feasible.any()
            if is_ready or not self._stock.needs_data:
                setting = self._stock.suggest(question)
        if setting is None:
            setting = self._default(question.run_id).propose(
                seen, routine.generator.beta, rng, box, routine.critical, question.skipped
            )
        suggestion = self.predict(question, plan.confine(setting, box))
        return replace(suggestion, notice=self._twin(question.run_id).notice)

    def predict(self, question: Question, setting: Setting) -> Suggestion:
        if (beliefs := self._beliefs(question)) is None:
            return Suggestion(setting)
        point = beliefs.seen.point(question.here | setting)[None]
        outputs = question.routine.vocs.outputs
        return Suggestion(setting, {name: beliefs.estimates(name, point)[0] for name in outputs})

    def assess(self, question: Question) -> Assessment:
        routine, rows = question.routine, question.evaluations
        if not rows or (beliefs := self._beliefs(question)) is None:
            return Assessment(analysis.best_index(routine, rows, question.here))
        seen = beliefs.seen
        own = np.flatnonzero(seen.is_complete[-len(rows) :]).tolist()
        x = seen.x[len(seen.x) - len(own) :]
        modelled = dict(zip(own, beliefs.estimates(routine.vocs.objective, x), strict=True))
        merit = np.full(len(rows), -np.inf)
        merit[own] = beliefs.merit_at(x)
        goes_by_reading = routine.generator.name == "caribu"  # as published
        best = analysis.best_index(routine, rows, question.here, None if goes_by_reading else merit)
        return Assessment(best, tuple(map(modelled.get, range(len(rows)))), beliefs.is_flat)

    def insight(self, question: Question, knob: str, second: str | None) -> Insight | None:
        seen = Observations(question.routine.vocs, _frame(question))
        if (black_box := self._default(question.run_id).beliefs(seen)) is None:
            return None
        beliefs, best = self._twin_beliefs(question, seen) or black_box, self.assess(question).best
        centre = seen.x[-1] if best is None else seen.point(question.evaluations[best].values)
        metric = black_box.objective.smooth.model.kernel.metric
        weights = metric.norm(dim=1).numpy() * (np.ptp(seen.x, axis=0) > 0)
        relevance = dict(zip(seen.knobs, (weights / (weights.sum() or 1)).tolist(), strict=True))
        across = _slice(beliefs, question.routine, centre, [knob], _SLICE_POINTS)
        if second in (None, knob):
            return Insight(relevance, across, None)
        plane = _slice(beliefs, question.routine, centre, [str(second), knob], _PLANE_POINTS)
        return Insight(relevance, across, plane)

    def _beliefs(self, question: Question) -> Beliefs | TwinBeliefs | None:
        seen = Observations(question.routine.vocs, _frame(question))
        return self._twin_beliefs(question, seen) or self._default(question.run_id).beliefs(seen)

    def _twin_beliefs(self, question: Question, seen: Observations) -> TwinBeliefs | None:
        routine = question.routine
        if routine.generator.name != "twin" or plan.twin_obstacle(routine, question.lattice):
            return None
        return self._twin(question.run_id).beliefs(question, seen)


def _frame(question: Question) -> pd.DataFrame:
    return as_frame(question.routine.vocs, question.earlier + question.evaluations)


def _slice(
    beliefs: Beliefs | TwinBeliefs,
    routine: Routine,
    centre: np.ndarray,
    knobs: list[str],
    points: int,
) -> Slice:
    grids = np.meshgrid(*[np.linspace(0, 1, points)] * len(knobs), indexing="ij")
    x = np.tile(centre, (grids[0].size, 1))
    for name, grid in zip(knobs, grids, strict=True):
        x[:, beliefs.seen.knobs.index(name)] = grid.ravel()
    shape = grids[0].shape
    value, low, high = beliefs.interval(routine.vocs.objective, x).reshape(3, *shape)
    acquisition = beliefs.acquisition(x, routine.generator.beta, routine.critical).reshape(shape)
    acquisition = np.maximum(acquisition - acquisition.max(), -6)  # violations would flatten it
    scaled = (acquisition - acquisition.min()) / (np.ptp(acquisition) or 1)
    return Slice(np.linspace(*routine.vocs.variables[knobs[0]], points), value, low, high, scaled)
