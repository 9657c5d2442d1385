"""Drives Xopt's own generators, and `caribu`, through a run that can be edited and interrupted."""

from typing import Any

import numpy as np
import pandas as pd
import torch
from botorch.acquisition.multi_objective import logei
from xopt import VOCS
from xopt.generators import get_generator
from xopt.generators.bayesian.bayesian_generator import BayesianGenerator
from xopt.generators.sequential.sequential_generator import SequentialGenerator

from accgui.errors import InputError
from accgui.machine import Setting
from accgui.tuning.advice import Question
from accgui.tuning.catalogue import GENERATORS, to_xopt_beta
from accgui.tuning.generators.caribu import CaribuGenerator
from accgui.tuning.generators.observations import LOST_BEAM
from accgui.tuning.routine import Routine

# Else the first multi-objective step compiles C++ for minutes, with the beam waiting.
logei._load_attempted = True

_SIMPLEX_SIZE = 0.1  # of each range; Xopt's own is 0.00025 for a knob at zero


def xopt_vocs(routine: Routine, knobs: list[str]) -> VOCS:
    vocs, kind = routine.vocs, GENERATORS[routine.generator.name]
    explores = routine.generator.name in ("bayesian_exploration", "latin_hypercube")
    return VOCS(
        variables={name: list(vocs.variables[name]) for name in knobs},
        objectives=dict.fromkeys(vocs.objectives, "EXPLORE") if explores else vocs.objectives,
        constraints={n: list(c) for n, c in vocs.constraints.items() if kind.constraints},
    )


def build(routine: Routine, defaults: dict[str, Any]) -> Any:
    """Raises InputError for a setting that the generator does not take."""
    name = routine.generator.name
    settings = dict(routine.generator.model_extra or {})
    if name == "turbo":
        name, settings = "expected_improvement", {"turbo_controller": "optimize"} | settings
    kind = CaribuGenerator if name == "caribu" else get_generator(name)
    knobs = list(routine.vocs.variables) if issubclass(kind, BayesianGenerator) else routine.active
    defaults = {"reference_point": dict.fromkeys(routine.vocs.objectives, 0.0)} | defaults
    settings = {key: v for key, v in defaults.items() if key in kind.model_fields} | settings
    for key in settings.keys() & {"output_dir", "checkpoint_file"}:
        raise InputError(f"{routine.name}: generator.{key}: a routine may not name files")
    try:
        return kind(vocs=xopt_vocs(routine, knobs), **settings)
    except Exception as error:  # Xopt's validators raise many kinds
        problem = " ".join(str(error).splitlines()[:3])
        raise InputError(f"{routine.name}: generator {name}: {problem}") from None


class StockTuner:
    """Keeps a generator's state while it can, and otherwise rebuilds it from the data."""

    def __init__(self) -> None:
        self._generator: Any = None
        self._built_for: object = None
        self._rows_fed = 0
        self._pending: dict[str, Any] | None = None

    @property
    def needs_data(self) -> bool:
        return isinstance(self._generator, BayesianGenerator)

    def catch_up(self, question: Question, frame: pd.DataFrame) -> None:
        """`frame` has the earlier runs' rows, then this run's."""
        routine = question.routine
        built_for = (question.run_id, routine.vocs, routine.frozen, routine.generator.name)
        frame = _with_losses_as_worst(routine, frame)
        new = frame.iloc[self._rows_fed :].dropna()
        self._rows_fed = len(frame)
        if built_for != self._built_for or not self._feed(question, new):
            self._rebuild(question, frame.dropna())
            self._built_for = built_for

    def suggest(self, question: Question) -> Setting:
        routine, generator = question.routine, self._generator
        if self._pending is None or not isinstance(generator, SequentialGenerator):
            if isinstance(generator, BayesianGenerator):
                _steer(generator, question)
            seed = np.random.SeedSequence([question.seed, self._rows_fed, len(question.skipped)])
            (state,) = seed.generate_state(1)
            torch.manual_seed(state)
            np.random.seed(state)
            self._pending = generator.generate(1)[0]
        proposed = {name: float(self._pending[name]) for name in routine.active}
        return {name: question.here[name] for name in routine.frozen} | proposed

    def _feed(self, question: Question, new: pd.DataFrame) -> bool:
        """False if the generator cannot go on from these rows."""
        generator, pending = self._generator, self._pending
        if new.empty:
            return True
        if isinstance(generator, BayesianGenerator):
            generator.add_data(new)
            return True
        if pending is None or len(new) > 1 or question.evaluations[-1].origin != "tuner":
            return not isinstance(generator, SequentialGenerator) and not generator.returns_id
        if isinstance(generator, SequentialGenerator) and _is_on_the_way(question, pending):
            return True
        generator.add_data(new.assign(**pending))  # it insists on its own digits
        self._pending = None
        return True

    def _rebuild(self, question: Question, rows: pd.DataFrame) -> None:
        routine, vocs = question.routine, question.routine.vocs
        best = rows.loc[[(vocs.sign(vocs.objective) * rows[vocs.objective]).idxmax()]]
        defaults = {
            "seed": question.seed,
            "batch_size": routine.budget,
            "initial_simplex": _simplex(routine, best.iloc[0]),
        }
        self._generator, self._pending = build(routine, defaults), None
        if isinstance(self._generator, SequentialGenerator):
            self._generator.add_data(best)
        elif isinstance(self._generator, BayesianGenerator):
            self._generator.add_data(rows)


def _with_losses_as_worst(routine: Routine, frame: pd.DataFrame) -> pd.DataFrame:
    """Xopt has no notion of a lost beam, so it is told the worst that was measured."""
    vocs, is_lost = routine.vocs, frame[LOST_BEAM]
    frame = frame.drop(columns=LOST_BEAM)
    for name in vocs.outputs:
        if name not in vocs.variables:
            low_is_bad = (
                vocs.sign(name) > 0 if name in vocs.objectives else vocs.excess(name, -np.inf) > 0
            )
            frame.loc[is_lost, name] = frame[name].min() if low_is_bad else frame[name].max()
    return frame


def _steer(generator: Any, question: Question) -> None:
    routine, data = question.routine, generator.data
    vocs = routine.vocs
    generator.fixed_features = {name: question.here[name] for name in routine.frozen} or None
    merits = {name: vocs.sign(name) * data[name] for name in vocs.objectives}
    floors = {n: m.min() - 0.1 * (m.max() - m.min() or 1) for n, m in merits.items()}
    given = routine.generator.model_extra or {}
    if GENERATORS[routine.generator.name].uses_beta:
        generator.beta = to_xopt_beta(routine.generator.beta)
        # Xopt multiplies UCB by the chance of feasibility, which is wrong where UCB is negative.
        generator.shift = -floors[vocs.objective]
    if hasattr(generator, "reference_point") and "reference_point" not in given:
        generator.reference_point = {n: vocs.sign(n) * floor for n, floor in floors.items()}


def _simplex(routine: Routine, origin: pd.Series) -> dict[str, list[float]]:
    corners = {}
    for position, name in enumerate(routine.active, start=1):
        low, high = routine.vocs.variables[name]
        start = float(np.clip(origin[name], low, high))
        corners[name] = [start] * (len(routine.active) + 1)
        corners[name][position] += (
            _SIMPLEX_SIZE * (high - low) * (1 if 2 * start < low + high else -1)
        )
    return corners


def _is_on_the_way(question: Question, target: dict[str, Any]) -> bool:
    """The travel limit cut the last move short."""
    routine = question.routine
    return routine.max_travel is not None and any(
        abs(np.clip(target[name], low, high) - question.here[name])
        > routine.max_travel * (high - low) / 10
        for name, (low, high) in routine.vocs.variables.items()
        if name in routine.active
    )
