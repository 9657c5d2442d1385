"""Machines with hidden errors, and a run of the product's compute step against one."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import cheetah
import numpy as np

from accgui.machine import Setting, load_machine
from accgui.machine.spec import LatticeSpec, SimulatorSpec
from accgui.plugins.simulator.optics import Optics
from accgui.records.runs import Evaluation
from accgui.tuning.advice import Question
from accgui.tuning.compute import Compute
from accgui.tuning.routine import Routine, load_routine
from accgui.twin.lattice import Lattice
from benchmarks.tuner.problems import quadrupole_line

_FOLDER = tempfile.TemporaryDirectory()


@dataclass
class Trial:
    """The tuner is given `routine`, `model` and noisy readings, and never `truth`."""

    routine: Routine
    model: LatticeSpec
    truth: Callable[[Setting], dict[str, float]]
    start: Setting
    noise: float = 0
    exact: Lattice | None = None

    def measure(self, setting: Setting, rng: np.random.Generator | None) -> dict[str, float]:
        exact = self.truth(setting).items()
        read = {name: value * (rng.normal(1, self.noise) if rng else 1) for name, value in exact}
        values = self.routine.parsed_formulas.extend(setting | read | self.routine.vocs.constants)
        return {name: float(value) for name, value in values.items()}

    def loss(self, setting: Setting) -> float:
        return self.measure(setting, None)[self.routine.vocs.objective]


@dataclass
class Outcome:
    losses: list[float] = field(default_factory=list)
    """Noise-free, of each evaluation."""
    left_at: list[float] = field(default_factory=list)
    """Noise-free, of where the run would leave the machine after each evaluation."""
    cpu_s: list[float] = field(default_factory=list)
    handed_over_at: int | None = None


def play(
    trial: Trial, budget: int, seed: int, good_enough: float = -1, **changes: object
) -> Outcome:
    routine, compute, outcome = trial.routine.changed(**changes), Compute(), Outcome()
    rng = np.random.default_rng([seed, 0])
    question = Question(routine, (), trial.start, seed=seed, lattice=trial.model)
    while True:
        row = Evaluation(trial.measure(question.here, rng))
        question = replace(question, evaluations=(*question.evaluations, row))
        outcome.losses.append(trial.loss(question.here))
        began = time.process_time()
        outcome.left_at.append(outcome.losses[compute.assess(question).best])
        if len(outcome.losses) == budget or outcome.losses[-1] <= good_enough:
            return outcome
        suggestion = compute.suggest(question)
        outcome.cpu_s.append(time.process_time() - began)
        if suggestion.notice and outcome.handed_over_at is None:
            outcome.handed_over_at = len(outcome.losses)
        question = replace(question, here=suggestion.setting)


def ares(seed: int, noise: float = 0) -> Trial:
    """The published task. The twin gets the demo machine's model block, with default priors."""
    rng, spec = np.random.default_rng([8, seed]), load_machine("ares")
    beam, targets = {"energy": rng.uniform(80e6, 160e6)}, {}
    for plane in "xy":
        beam[f"mu_{plane}"] = rng.uniform(-1e-3, 1e-3)
        beam[f"mu_p{plane}"] = rng.uniform(-1e-4, 1e-4)
        beam[f"sigma_{plane}"] = rng.uniform(1e-5, 5e-4)
        beam[f"sigma_p{plane}"] = rng.uniform(1e-6, 5e-5)
        targets[f"target_mu_{plane}"] = rng.uniform(-2000, 2000)
        targets[f"target_sigma_{plane}"] = rng.uniform(0, 500)
    moved = {name: tuple(rng.uniform(-4e-4, 4e-4, 2)) for name in ("Q1", "Q2", "Q3", "SCREEN")}
    optics = Optics(spec.model, SimulatorSpec(beam=beam, misalignments=moved))
    routine = load_routine("ares")
    routine = routine.changed(vocs=routine.vocs.model_dump() | {"constants": targets})
    return Trial(routine, spec.model, optics.readings, optics.design(), noise, optics.lattice)


def six_quadrupoles(seed: int) -> Trial:
    """The tuner benchmark's `quads6`. The twin has its geometry, but neither its beam nor its
    magnets' scales, which are 2 % rms off."""
    truth, spec = quadrupole_line(6, np.random.default_rng([3, seed])), load_machine("matching")
    rng = np.random.default_rng([9, seed])
    block = spec.model.model_dump()
    for link in block["knobs"].values():
        link["scale"] = rng.normal(1, 0.02)
    for link in block["readings"].values():
        link["element"] = "screen"
    model = with_elements(LatticeSpec.model_validate(block), truth.elements)

    def sizes_mm(setting: Setting) -> dict[str, float]:
        seen = truth.evaluate(setting)
        return {f"size_{plane}": 1e3 * float(seen[f"screen_{plane}"]) for plane in "xy"}

    routine = load_routine("matching").changed(generator="twin")
    return Trial(routine, model, sizes_mm, dict.fromkeys(truth.design, 0.0), 0.04, truth)


def with_elements(model: LatticeSpec, elements: list[cheetah.Element]) -> LatticeSpec:
    path = Path(tempfile.mkdtemp(dir=_FOLDER.name)) / "lattice.json"
    cheetah.Segment([each.clone() for each in elements], name="line").to_lattice_json(str(path))
    return model.model_copy(update={"lattice": path})
