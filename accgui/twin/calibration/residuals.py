"""What the physics leaves unexplained: noise, and a Gaussian process over the knobs.

Both enter the fit itself, so that a gap in the physics does not bend the fitted errors.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

USUAL_NOISE = 0.01
_NOISES = np.geomspace(1e-4, 1, 15)
_GAPS = np.array([0, 0.003, 0.01, 0.03, 0.1, 0.3, 1])
_LOG_NOISE_WIDTH = 2.3
_COST_OF_A_GAP = 2.0  # in log evidence: the physics is taken to be whole until shown otherwise
_LENGTH = 0.15  # of a range, for each √knob
_DRIFT = 25.0  # the oldest shot's variance, in units of the gap's
_MOST_DIRECTIONS = 60


@dataclass(frozen=True)
class Levels:
    """For each reading, as a share of it."""

    noise: np.ndarray
    gap: np.ndarray
    """The Gaussian process's amplitude."""


def correlation(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Matérn 3/2, between points in the unit box."""
    distance = np.sqrt(3 / max(a.shape[1], 1)) / _LENGTH * cdist(a, b)
    return (1 + distance) * np.exp(-distance)


class Residuals:
    """Works in the correlation's eigenvectors, where every choice of levels is diagonal."""

    def __init__(self, x: np.ndarray, is_read: np.ndarray, ages: np.ndarray | None = None) -> None:
        """`is_read` is (readings, shots). With `ages`, the machine may have drifted since."""
        self.x = x
        wander = np.zeros(len(x)) if ages is None else _DRIFT * ages / (ages.max() or 1)
        covariance = correlation(x, x) * (1 + np.minimum.outer(wander, wander))
        self.recency = 1 / (1 + wander)
        self._vectors = np.zeros((*is_read.shape, len(x)))
        self._values = np.zeros(is_read.shape)
        self._counts = np.zeros(is_read.shape, bool)
        for number, rows in enumerate(is_read):
            values, vectors = np.linalg.eigh(covariance[np.ix_(rows, rows)])
            self._vectors[number, rows, : len(values)] = vectors
            self._values[number, : len(values)] = np.maximum(values, 0)
            self._counts[number, : len(values)] = True

    def rotate(self, residuals: np.ndarray) -> np.ndarray:
        """Of (…, readings, shots). Readings that are missing drop out."""
        flat = residuals.reshape(-1, *residuals.shape[-2:]).swapaxes(0, 1)
        return (flat @ self._vectors).swapaxes(0, 1).reshape(residuals.shape)

    def weights(self, levels: Levels) -> np.ndarray:
        """What makes rotated residuals standard normal."""
        variance = levels.gap[:, None] ** 2 * self._values + levels.noise[:, None] ** 2
        return self._counts / np.sqrt(variance)

    def carry(
        self, x: np.ndarray, rotated: np.ndarray, levels: Levels
    ) -> tuple[np.ndarray, np.ndarray]:
        """The process at `x`: its mean for each row of residuals, and its standard deviation."""
        weights, variance = self.weights(levels), levels.gap[:, None] ** 2
        seen = correlation(x, self.x) @ self._vectors * (variance * weights)[:, None]
        mean = (seen @ (rotated * weights).transpose(1, 2, 0)).transpose(2, 0, 1)
        return mean, np.sqrt(np.maximum(variance - np.square(seen).sum(-1), 0))

    def likeliest(
        self, rotated: np.ndarray, slopes: np.ndarray, levels: Levels, kinds: list[str]
    ) -> Levels:
        """By the evidence for rotated = slopes · N(0, 1) + residuals. Each kind shares levels."""
        size = len(slopes)
        flat = slopes.reshape(size, rotated.size)
        if size > _MOST_DIRECTIONS:
            flat = np.linalg.svd(flat, full_matrices=False)[0][:, :_MOST_DIRECTIONS].T @ flat
        columns = np.vstack([flat, rotated.ravel()]).reshape(-1, *rotated.shape)
        noise, gap = levels.noise.copy(), levels.gap.copy()
        for kind in dict.fromkeys(kinds):
            group = np.array(kinds) == kind
            noise[group], gap[group] = self._best_for(group, columns, Levels(noise, gap))
        return Levels(noise, gap)

    def _best_for(
        self, group: np.ndarray, columns: np.ndarray, levels: Levels
    ) -> tuple[float, float]:
        noise, gap = (grid.ravel() for grid in np.meshgrid(_NOISES, _GAPS))
        counted = self._counts & group[:, None]
        others = (columns * self.weights(levels))[:, ~counted]
        own = columns[:, counted]
        variance = gap[:, None] ** 2 * self._values[counted] + noise[:, None] ** 2
        gram = own / variance[:, None] @ own.T + others @ others.T
        gram += np.diag(1 + 1e-12 * gram.diagonal(axis1=1, axis2=2).max(0))
        # The last pivot of this bordered matrix is the misfit, and the rest its determinant.
        pivots = np.linalg.cholesky(gram).diagonal(axis1=1, axis2=2)
        cost = pivots[:, -1] ** 2 / 2 + np.log(pivots[:, :-1]).sum(1) + np.log(variance).sum(1) / 2
        cost += (np.log(noise / USUAL_NOISE) / _LOG_NOISE_WIDTH) ** 2 / 2
        best = np.argmin(cost + _COST_OF_A_GAP * (gap > 0))
        return noise[best], gap[best]
