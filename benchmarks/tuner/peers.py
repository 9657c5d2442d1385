"""Runs the peers and stores their results, which do not depend on the computer.

python -m benchmarks.tuner.peers [PEER ...]    skips the runs that are stored already
"""

import itertools
import json
import sys
import warnings
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from xopt import VOCS
from xopt.generators.bayesian import ExpectedImprovementGenerator, UpperConfidenceBoundGenerator
from xopt.generators.sequential import NelderMeadGenerator

from benchmarks.tuner.problems import FAMILIES, REPORT_SEEDS, Problem, Setting

STORE = Path(__file__).with_name("peers.jsonl")
NEARBY_POINTS = 3  # Badger's default start: the present setting, then 3 within ±10 % of the span

Rows = list[dict[str, float]]
Peer = Callable[[Problem, Rows, np.random.Generator], Iterator[Setting]]


def vocs(problem: Problem, constrained: bool = True) -> VOCS:
    return VOCS(
        variables={name: list(bounds) for name, bounds in problem.bounds.items()},
        objectives={"f": problem.direction},
        constraints=problem.constraints if constrained else {},
    )


def _bayesian(build: Callable[..., object], **settings: object) -> Peer:
    def peer(problem: Problem, rows: Rows, rng: np.random.Generator) -> Iterator[Setting]:
        for _ in range(NEARBY_POINTS):
            yield {
                name: np.clip(problem.start[name] + rng.uniform(-0.1, 0.1) * (hi - lo), lo, hi)
                for name, (lo, hi) in problem.bounds.items()
            }
        generator = build(vocs=vocs(problem), **settings)
        generator.numerical_optimizer.max_time = None  # a busy computer must not handicap it
        generator.add_data(pd.DataFrame(rows))
        while True:
            try:
                yield generator.generate(1)[0]
            except Exception:  # no feasible point yet, or a failed fit: Badger would abort here
                yield next(_random(problem, rows, rng))
            generator.add_data(pd.DataFrame(rows[-1:]))

    return peer


def _caribu(**settings: object) -> object:
    from accgui.tuning.generators.caribu import CaribuGenerator

    return CaribuGenerator(**settings)


def _nelder_mead(problem: Problem, rows: Rows, _: np.random.Generator) -> Iterator[Setting]:
    generator = NelderMeadGenerator(vocs=vocs(problem, constrained=False))
    while True:
        generator.add_data(pd.DataFrame(rows[-1:]))
        yield generator.generate(1)[0]


def _random(problem: Problem, _: Rows, rng: np.random.Generator) -> Iterator[Setting]:
    while True:
        yield {name: rng.uniform(*bounds) for name, bounds in problem.bounds.items()}


def _grid(problem: Problem, _: Rows, rng: np.random.Generator) -> Iterator[Setting]:
    """The cell centres of the coarsest grid that fills the budget, in random order."""
    levels = int(np.ceil(problem.budget ** (1 / len(problem.bounds))))
    axes = [np.linspace(*bounds, 2 * levels + 1)[1::2] for bounds in problem.bounds.values()]
    for point in rng.permutation(list(itertools.product(*axes))):
        yield dict(zip(problem.bounds, point, strict=True))


PEERS: dict[str, Peer] = {
    "Xopt UCB": _bayesian(UpperConfidenceBoundGenerator),
    "Xopt EI": _bayesian(ExpectedImprovementGenerator),
    "Xopt EI TuRBO": _bayesian(ExpectedImprovementGenerator, turbo_controller="optimize"),
    "Nelder-Mead": _nelder_mead,
    "random": _random,
    "grid": _grid,
    "caribu": _bayesian(_caribu),
}


def best_measured(problem: Problem, rows: Rows) -> int:
    """Where Xopt and Badger leave the machine: the best reading that meets the constraints."""
    sign = 1 if problem.direction == "MINIMIZE" else -1

    def rank(index: int) -> tuple[float, float]:
        limits = problem.constraints.items()
        excess = sum(max(0, rows[index][name] - limit) for name, (_, limit) in limits)
        return excess, sign * rows[index]["f"]

    return min(range(len(rows)), key=rank)


def play(
    problem: Problem, peer: Peer, seed: int, leave_at: Callable[[Problem, Rows], int]
) -> dict[str, list]:
    """One run: each evaluation's true loss and violation, and where it would leave the machine."""
    torch.manual_seed(seed)
    noise = np.random.default_rng([seed, 0])
    rows: Rows = []
    record: dict[str, list] = {"loss": [], "violates": [], "left_at": []}
    settings = itertools.chain(
        [problem.start], peer(problem, rows, np.random.default_rng([seed, 1]))
    )
    for proposed in itertools.islice(settings, problem.budget):
        setting = {name: float(proposed[name]) for name in problem.bounds}
        rows.append(setting | problem.measure(setting, noise))
        record["loss"].append(float(f"{problem.loss(setting):.4g}"))
        record["violates"].append(int(problem.violates(setting)))
        record["left_at"].append(leave_at(problem, rows))
    return record


def stored_runs() -> list[dict]:
    return [json.loads(line) for line in STORE.read_text().splitlines()] if STORE.exists() else []


def main(peers: list[str]) -> None:
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    versions = {name: version(name) for name in ("xopt", "botorch", "torch")}
    for seed, family, peer in itertools.product(REPORT_SEEDS, FAMILIES, peers):
        key = {"family": family, "seed": seed, "peer": peer}
        if any(key.items() <= run.items() for run in stored_runs()):
            continue
        record = play(FAMILIES[family](seed), PEERS[peer], seed, best_measured)
        with STORE.open("a") as store:
            print(json.dumps(key | versions | record, separators=(",", ":")), file=store)
        print(key, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(PEERS))
