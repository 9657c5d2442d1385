"""Maximises a cheap function over a box, by drawing ever closer around its best points."""

from collections.abc import Callable

import numpy as np

_DRAWS = 128
_ELITE = 16
_ROUNDS = 6


def maximise(
    score: Callable[[np.ndarray], np.ndarray],
    centres: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """`centres` are good points to look around, at every scale from the box down."""
    size = len(low)
    scales = (high - low) * np.exp(rng.uniform(np.log(0.003), np.log(0.5), (2 * _DRAWS, 1)))
    around = centres[rng.integers(len(centres), size=2 * _DRAWS)]
    points = np.clip(around + scales * rng.normal(size=scales.shape), low, high)
    points = np.vstack([points, rng.uniform(low, high, (_DRAWS // 2, size))])
    scores = score(points)
    for _ in range(_ROUNDS):
        elite = np.argsort(-scores)[:_ELITE]
        points, scores = points[elite], scores[elite]
        # Steps mix the elite's own differences, so they line up with the valley.
        mixing = rng.normal(size=(_DRAWS, _ELITE)) / np.sqrt(_ELITE)
        steps = mixing @ (points - points.mean(0))
        steps += 0.5 * points.std(0) * rng.normal(size=steps.shape)
        parents = points[rng.integers(_ELITE // 4, size=_DRAWS)]
        children = np.clip(parents + steps * rng.uniform(0.1, 1, (_DRAWS, 1)), low, high)
        points, scores = np.vstack([points, children]), np.r_[scores, score(children)]
    return points[scores.argmax()]
