"""The CARIBU method on the simulated ion line, judged by its true transmission.

python -m benchmarks.ion_line sequence    the whole line, through the real run loop
python -m benchmarks.ion_line schedule    β = 2, 3, 2 beside a fixed β, from almost no beam
"""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch

from accgui.machine import Station, load_machine
from accgui.records.archive import Archive
from accgui.tuning.advice import Advisor
from accgui.tuning.catalogue import to_xopt_beta
from accgui.tuning.generators.caribu import CaribuGenerator
from accgui.tuning.generators.default import DefaultGenerator
from accgui.tuning.sequence import SequenceRun, load_sequence
from accgui.twin.lattice import Lattice
from benchmarks.tuner.peers import Rows, best_measured, play, vocs
from benchmarks.tuner.problems import Problem, Setting, ion

SCHEDULES = {"β = 2": (2, 2, 2), "β = 2, 3, 2": (2, 3, 2)}


def sequence(seed: int = 0) -> None:
    spec, archive = load_machine("ion-line"), Archive()
    lattice = Lattice(spec.model)

    def report(when: str, setting: Setting) -> None:
        fields = {name: x + spec.simulator.offsets.get(name, 0) for name, x in setting.items()}
        rates = np.array(list(lattice.evaluate(fields).values()))
        print(
            f"{when}: overall {rates[-1] / rates[0]:.1%}, sections",
            (rates[1:] / rates[:-1]).round(3),
        )

    with Station(spec, archive.journal) as station, contextlib.closing(Advisor()) as advisor:
        report("drifted", station.machine.setpoints(spec.knobs))
        station.gate.arm()
        results = SequenceRun(load_sequence("ion-line"), station, archive, advisor).execute(
            seed=seed
        )
        report("tuned", station.machine.setpoints(spec.knobs))
    print("evaluations:", [len(result.record.evaluations) for result in results])


def scheduled(kind: type, betas: tuple[int, ...], problem: Problem, seed: int) -> float:
    """The transmission reached. Each β holds for a third of the budget."""

    def propose(problem: Problem, rows: Rows, _: object) -> Iterator[Setting]:
        default = DefaultGenerator(vocs=vocs(problem), seed=seed)
        published = CaribuGenerator(vocs(problem))
        published.numerical_optimizer.max_time = None
        while True:
            beta = betas[len(betas) * len(rows) // problem.budget]
            default.beta, published.beta = beta, to_xopt_beta(beta)
            generator = published if kind is CaribuGenerator and len(rows) >= 3 else default
            generator.data = pd.DataFrame(rows)
            yield generator.generate(1)[0]

    run = play(problem, propose, seed, best_measured)
    return 1 / run["loss"][run["left_at"][-1]]


def schedule(default_seeds: int = 6, caribu_seeds: int = 2) -> None:
    for kind, seeds in ((DefaultGenerator, default_seeds), (CaribuGenerator, caribu_seeds)):
        for name, betas in SCHEDULES.items():
            problems = (ion(np.random.default_rng([8, seed]), True) for seed in range(seeds))
            reached = [scheduled(kind, betas, p, seed) for seed, p in enumerate(problems)]
            print(
                f"{kind.name}, {name}: median {np.median(reached):.0%} of",
                np.round(reached, 2),
                flush=True,
            )


if __name__ == "__main__":
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as os.environ["ACCGUI_HOME"]:
        {"sequence": sequence, "schedule": schedule}[sys.argv[1]](*map(int, sys.argv[2:]))
