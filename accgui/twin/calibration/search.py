"""Climbs from several starts at once, by covariance matrix adaptation.

A twin is exact enough to be worth solving to a part in ten thousand of each range, on formulas
with kinks in them. That takes more rounds than the default tuner's search, and no gradients.
"""

from collections.abc import Callable

import numpy as np

_ELITE_SHARE = 4
_LEARNING = 0.55


def climb(
    score: Callable[[np.ndarray], np.ndarray],
    starts: np.ndarray,
    spreads: np.ndarray,
    box: tuple[np.ndarray, np.ndarray],
    rounds: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """The best point found from each start. `spreads` are the first steps, as shares of the box."""
    count, size = starts.shape
    low, high = box
    draws = 12 + 4 * size
    weights = np.log(draws // _ELITE_SHARE + 0.5) - np.log(np.arange(1, draws // _ELITE_SHARE + 1))
    weights = (weights / weights.sum())[:, None]
    best = np.clip(starts, low, high)
    mean, drift = best[:, None], np.zeros((count, 1, size))
    covariance = spreads[:, None, None] ** 2 * np.diag((high - low) ** 2)
    each = np.arange(count)[:, None]
    for _ in range(rounds):
        jitter = (1e-10 * covariance.max((1, 2), keepdims=True) + 1e-24) * np.eye(size)
        steps = rng.normal(size=(count, draws, size)) @ np.linalg.cholesky(covariance + jitter).mT
        steps[:, : draws // 5] += 2 * drift  # some run ahead, or a long slope would stall it
        points = np.clip(mean + steps, low, high)
        points[:, -1] = best
        order = np.argsort(-score(points.reshape(-1, size)).reshape(count, draws), axis=1)
        elite = points[each, order[:, : len(weights)]]
        best, moves = elite[:, 0], elite - mean
        covariance = (1 - _LEARNING) * covariance + _LEARNING * (weights * moves).mT @ moves
        drift = (weights * moves).sum(1, keepdims=True)
        mean = mean + drift
    return best
