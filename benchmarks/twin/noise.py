"""Under noise: how soon the twin reaches what stock Xopt has at the end of its budget.

python -m benchmarks.twin.noise            the twin, against the stored Xopt runs
python -m benchmarks.twin.noise SEED ...   first stores Xopt's run of these noisy ARES trials
"""

import json
import sys
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.tuner import peers
from benchmarks.tuner.problems import Problem
from benchmarks.twin.trials import ares, play, six_quadrupoles

STORE = Path(__file__).with_name("peers.jsonl")
PEER = "Xopt EI TuRBO"
TRIALS = {"noisy ares": lambda seed: ares(seed, noise=0.02), "quads6": six_quadrupoles}


def store_xopt_run(seed: int) -> None:
    warnings.simplefilter("ignore")
    trial = TRIALS["noisy ares"](seed)
    problem = Problem(
        trial.routine.vocs.variables,
        trial.start,
        100,
        "MINIMIZE",
        lambda setting, rng: {"f": trial.measure(setting, rng)["error"]},
        trial.loss,
    )
    record = peers.play(problem, peers.PEERS[PEER], seed, peers.best_measured)
    with STORE.open("a") as store:
        print(json.dumps({"family": "noisy ares", "seed": seed, "peer": PEER} | record), file=store)


def compare(wanted: str) -> None:
    runs = defaultdict(list)
    lines = STORE.read_text().splitlines() if STORE.exists() else []
    for run in [*map(json.loads, lines), *peers.stored_runs()]:
        if run["family"] == wanted and run["peer"].startswith("Xopt"):
            runs[run["family"], run["seed"]].append(run)
    ratios, reached = [], []
    for (family, seed), stored in runs.items():
        budget = len(stored[0]["loss"])
        final = min(run["loss"][run["left_at"][-1]] for run in stored)
        left_at = np.array(play(TRIALS[family](seed), budget // 5, seed).left_at)
        worse = np.flatnonzero(left_at > final)
        since = "never" if left_at[-1] > final else f"from evaluation {worse.max(initial=-1) + 2}"
        print(f"{family} {seed}: the best of {len(stored)} Xopt runs has {final:.3g}", end=" ")
        print(f"after {budget}; the twin {left_at[-1]:.3g} after {len(left_at)}, as good {since}")
        ratios.append(left_at[-1] / final)
        reached.append(np.inf if left_at[-1] > final else worse.max(initial=-1) + 2)
    print(
        f"{wanted}: twin / Xopt, median {np.median(ratios):.2f}, worst {max(ratios):.2f};", end=" "
    )
    print(f"as good from evaluation {np.median(reached):g}, at worst {max(reached):g}")


if __name__ == "__main__":
    compare("quads6")
    for argument in sys.argv[1:]:
        store_xopt_run(int(argument))
    compare("noisy ares")
