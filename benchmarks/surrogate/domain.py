"""How many points clearly outside the training region are flagged, and how many inside it.

python -m benchmarks.surrogate.domain
"""

from collections.abc import Callable

import numpy as np

from accgui.twin.surrogate.domain import Domain

Rule = Callable[[np.ndarray], np.ndarray]


def radius(x: np.ndarray, inputs: int | None = None) -> np.ndarray:
    return np.linalg.norm(x[:, :inputs], axis=1)


def in_box(x: np.ndarray) -> np.ndarray:
    return np.abs(x).max(1) <= 1


def typical_radius(x: np.ndarray) -> float:
    return (x.shape[1] / 3) ** 0.5


# Where samples were taken, and what is clearly outside. The box is ±1 in each input.
REGIONS: dict[str, tuple[Rule, Rule]] = {
    "10 % beyond the box": (in_box, lambda x: np.abs(x).max(1) > 1.2),
    "gap in one input": (lambda x: np.abs(x[:, 0]) > 0.4, lambda x: np.abs(x[:, 0]) < 0.2),
    "hole in two inputs": (lambda x: radius(x, 2) > 0.6, lambda x: radius(x, 2) < 0.35),
    "hole in all inputs": (
        lambda x: radius(x) > 0.9 * typical_radius(x),
        lambda x: radius(x) < 0.45 * typical_radius(x),
    ),
    "missing corner": (lambda x: x[:, :2].min(1) < 0, lambda x: x[:, :2].min(1) > 0.3),
    "two inputs tied": (
        lambda x: np.abs(x[:, 0] - x[:, 1]) < 0.1,
        lambda x: np.abs(x[:, 0] - x[:, 1]) > 0.4,
    ),
}


def main() -> None:
    rng = np.random.default_rng(3)
    sizes = [(2, 300), (2, 5000), (4, 1000), (6, 500), (6, 5000)]
    print("flagged % outside / inside", *(f"{d} inputs, {n} rows" for d, n in sizes), sep=" | ")
    for name, (is_sampled, is_outside) in REGIONS.items():
        cells = []
        for inputs, rows in sizes:
            pool = rng.uniform(-1, 1, (400_000, inputs))
            sampled = pool[is_sampled(pool)]
            domain = Domain.around(sampled[:rows])
            pool *= 1.4 if is_sampled is in_box else 1
            shares = (
                100 * (1 - domain.contains(points[:2000]).mean())
                for points in (pool[is_outside(pool)], sampled[rows:])
            )
            cells.append("{:.1f} / {:.1f}".format(*shares))
        print(name, *cells, sep=" | ")


if __name__ == "__main__":
    main()
