"""The published ARES task, noise-free, with and without the RL policy's step limits.

python -m benchmarks.twin.ares [TRIALS [FIRST_SEED]]    seeds from 1000 on were used in development
"""

import sys

import numpy as np

from accgui.twin.calibration.line import Line
from accgui.twin.calibration.search import climb
from benchmarks.twin.trials import Outcome, Trial, ares, play

GOAL_UM = 40
SOLVED_UM = 1.0  # a run ends here to save time, so its final error is an upper bound
RL_TRAVEL = 0.6 / (2 * 6.18)  # 0.6 mrad; on the quadrupoles that is 2.9 of the policy's 3 /m²


def best_reachable_um(trial: Trial) -> float:
    """A wide search on the true machine."""
    line, routine, rng = Line(trial.exact), trial.routine, np.random.default_rng(0)
    names, (low, high) = routine.vocs.variables, np.array([*routine.vocs.variables.values()]).T

    def score(points: np.ndarray) -> np.ndarray:
        readings = line.readings({}, dict(zip(names, points.T, strict=True)))
        return -routine.parsed_formulas.extend(readings | routine.vocs.constants)["error"][0]

    starts = rng.uniform(low, high, (40, len(low)))
    found = climb(score, starts, np.full(len(starts), 0.2), (low, high), 70, rng)
    return trial.loss(dict(zip(names, found[score(found).argmax()].tolist(), strict=True)))


def moves_to_goal(outcome: Outcome) -> float:
    return next((n for n, loss in enumerate(outcome.losses) if loss <= GOAL_UM), np.inf)


def summarise(title: str, outcomes: list[Outcome]) -> None:
    moves = np.array([moves_to_goal(outcome) for outcome in outcomes])
    print(f"{title}: median {np.median(moves):g} moves to {GOAL_UM} µm,", end=" ")
    print(f"reached in {np.isfinite(moves).mean():.0%};", end=" ")
    print(f"{sum(o.handed_over_at is not None for o in outcomes)} handed over")
    print("  trials by moves:", {f"{m:g}": int((moves == m).sum()) for m in np.unique(moves)})


def main(count: int = 100, first_seed: int = 0) -> None:
    seeds = range(first_seed, first_seed + count)
    free = [play(ares(seed), 15, seed, SOLVED_UM) for seed in seeds]
    summarise("No step limit, 15 evaluations", free)
    final = np.array([outcome.left_at[-1] for outcome in free])
    reachable = np.minimum([best_reachable_um(ares(seed)) for seed in seeds], final)
    for title, errors in (("final error", final), ("best reachable", reachable)):
        print(
            f"  {title}: median {np.median(errors):.2f} µm, mean {errors.mean():.1f} µm,", end=" "
        )
        print(f"within {GOAL_UM} µm in {np.mean(errors <= GOAL_UM):.0%}")
    cpu_s = np.concatenate([outcome.cpu_s for outcome in free])
    print(f"  CPU time of a step: median {np.median(cpu_s):.2f} s, longest {cpu_s.max():.2f} s")
    sys.stdout.flush()
    limited = [play(ares(seed), 20, seed, GOAL_UM, max_travel=RL_TRAVEL) for seed in seeds]
    summarise("RL step limits, 20 evaluations", limited)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
