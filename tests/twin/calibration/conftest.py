"""Machines with hidden errors. Cheetah itself tracks the truth."""

import json
from dataclasses import replace

import numpy as np
import pytest

from accgui.machine import load_machine
from accgui.machine.spec import LatticeSpec, SimulatorSpec
from accgui.plugins.simulator.optics import Optics
from accgui.records.runs import Evaluation
from accgui.tuning.advice import Question
from accgui.tuning.compute import Compute
from accgui.tuning.routine import load_routine


@pytest.fixture
def ares():
    return load_machine("ares")


@pytest.fixture
def model_of(tmp_path):
    """A model block from Cheetah's JSON elements, in their order."""

    def build(elements, **block):
        path = tmp_path / f"line{len(list(tmp_path.iterdir()))}.json"
        lattice = {"root": "line", "elements": elements, "lattices": {"line": list(elements)}}
        path.write_text(json.dumps(lattice))
        return LatticeSpec.model_validate({"lattice": path, **block})

    return build


class Session:
    """The compute step against a machine, without the run loop."""

    def __init__(self, name, hidden=None, noise=0.0, truth=None, **changes):
        spec = load_machine(name)
        optics = Optics(spec.model, spec.simulator if hidden is None else SimulatorSpec(**hidden))
        self.truth, self.noise, self.rng = truth or optics.readings, noise, np.random.default_rng(0)
        self.routine = load_routine(name).changed(generator="twin").changed(**changes)
        self.compute = Compute()
        self.question = Question(self.routine, (), optics.design(), lattice=spec.model)
        self.measure(optics.design())

    def measure(self, setting):
        read = {n: x * self.rng.normal(1, self.noise) for n, x in self.truth(setting).items()}
        values = self.routine.parsed_formulas.extend(setting | read | self.routine.vocs.constants)
        rows = (*self.question.evaluations, Evaluation(values))
        self.question = replace(self.question, evaluations=rows, here=setting)

    def suggest(self, **changes):
        return self.compute.suggest(replace(self.question, **changes))

    def run(self, moves):
        for _ in range(moves):
            self.measure(self.suggest().setting)
        return self.question.evaluations


@pytest.fixture
def session():
    return Session
