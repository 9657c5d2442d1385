"""Synthetic tables that have nothing to do with beam optics, small and dirty as real ones are.

python -m benchmarks.surrogate.tables [CASE…]
"""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from accgui.twin.surrogate.predictor import HeldOut
from accgui.twin.surrogate.samples import Samples
from accgui.twin.surrogate.training import train


def friedman(x: np.ndarray) -> np.ndarray:
    a, b, c, d, e = x.T[:5]
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def peak(x: np.ndarray) -> np.ndarray:
    return 100 * np.exp(-((x[:, :3] - 0.4) ** 2).sum(1) / 0.08)


def step(x: np.ndarray) -> np.ndarray:
    return np.where(x[:, 0] + 0.5 * x[:, 1] > 0.8, 3.0, -1.0) + x[:, 2]


def waves(x: np.ndarray) -> np.ndarray:
    return np.sin(12 * x[:, 0]) * np.cos(7 * x[:, 1]) + x[:, 2]


@dataclass(frozen=True)
class Case:
    """Four outputs, one for each function. `noise` is a share of each one's spread."""

    rows: int
    inputs: int
    noise: float
    outliers: float = 0.0
    repeats: int = 1


FUNCTIONS: list[Callable[[np.ndarray], np.ndarray]] = [friedman, peak, step, waves]
CASES = {
    "50": Case(50, 5, 0.05),
    "60x4": Case(60, 5, 0.1, outliers=0.03, repeats=4),
    "300": Case(300, 6, 0.05, outliers=0.03),
    "1000": Case(1000, 8, 0.2, outliers=0.03),
    "1000-clean": Case(1000, 5, 0.0),
    "3000": Case(3000, 6, 0.05, outliers=0.03),
}


def run(name: str, case: Case) -> None:
    rng = np.random.default_rng(1)

    def measure(x: np.ndarray) -> np.ndarray:
        y = np.column_stack([function(x) for function in FUNCTIONS])
        # Three times as noisy at one end of the first input as at the other.
        return y + case.noise * y.std(0) * (0.5 + x[:, :1]) * rng.normal(size=y.shape)

    x = rng.random((case.rows, case.inputs)).repeat(case.repeats, axis=0)
    y = measure(x)
    is_outlier = rng.random(y.shape) < case.outliers
    y += is_outlier * y.std(0) * rng.uniform(3, 10, y.shape) * rng.choice([-1, 1], y.shape)
    new_x = rng.random((3000, case.inputs))
    new_y = measure(new_x)
    names = tuple(f"x{n}" for n in range(case.inputs)), tuple(f.__name__ for f in FUNCTIONS)
    started = time.process_time()
    model = train(Samples(*names, x, y, name))
    seconds = time.process_time() - started
    ours = model.predict(new_x)
    judged = HeldOut(new_y, ours.mean, ours.std)
    trees = [ExtraTreesRegressor(100, random_state=0).fit(x, each).predict(new_x) for each in y.T]
    ratios = judged.mean_error / np.abs(np.column_stack(trees) - new_y).mean(0)
    print(
        f"{name}: MAE over extra trees' {ratios.round(2)}, inside {judged.coverage().round(3)}, "
        f"trusted {ours.in_domain.mean():.3f}, {seconds:.0f} s; outliers planted "
        f"{is_outlier.sum(0)}",
        *(note for note in model.notes if "outlier" in note or "joins" in note),
        flush=True,
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        run(name, CASES[name])
