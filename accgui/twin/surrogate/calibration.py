"""Turns the networks' raw variances into intervals that hold 95 % of held-out measurements."""

import numpy as np
import scipy.optimize
import scipy.special

from accgui.twin.surrogate.estimate import Moments
from accgui.twin.surrogate.predictor import Z95

_OUTLIER_SIGMAS = 5.0
_OUTLIER_SPREADS = 0.5
_MOST_OUTLIERS = 0.15
_TAIL = 5.0


def find_outliers(
    z: np.ndarray, moments: Moments, groups: np.ndarray, is_size: np.ndarray
) -> np.ndarray:
    """Values that are far off both for the model's own doubt and for the output's whole spread."""
    # A size is wrong by a factor, and anything else by a difference, which the warp would shrink.
    difference = (np.sinh(z) - np.sinh(moments.mean)) / np.cosh(moments.mean)
    misses = np.abs(np.where(is_size, z - moments.mean, difference))
    scores = misses / np.sqrt(moments.epistemic + moments.aleatoric)
    usual = np.maximum(np.nanmedian(scores, axis=0) / 0.6745, 1)
    low, high = np.nanquantile(z, [0.16, 0.84], axis=0)
    # In a short table, a lone surprise may well be the only sample of a real peak.
    sigmas = _OUTLIER_SIGMAS * (1 + 30 / len(z))
    found = (scores > sigmas * usual) & (misses > _OUTLIER_SPREADS * (high - low) / 2)
    # What most repeats of a setting agree on is the machine's doing, however surprising.
    for column, values in zip(found.T, z.T, strict=True):
        repeats = np.bincount(groups, np.isfinite(values))
        column &= ~((repeats > 1) & (np.bincount(groups, column) > repeats / 2))[groups]
    # So many would be behaviour that the model missed, which the intervals must cover.
    return found & (found.sum(0) <= _MOST_OUTLIERS * np.isfinite(z).sum(0))


def calibrate(residuals: np.ndarray, moments: Moments, groups: np.ndarray) -> np.ndarray:
    """For each output: gains on the two variances, and a floor under the aleatoric one."""
    factors = []
    for residual, epistemic, aleatoric in zip(
        residuals.T, moments.epistemic.T, moments.aleatoric.T, strict=True
    ):
        known = np.isfinite(residual)
        parts = np.stack([epistemic[known], aleatoric[known], np.ones(known.sum())])
        settings = len(np.unique(groups[known]))
        factors.append(_factors(residual[known], parts, settings) if settings else [1, 1, 0])
    return np.array(factors, dtype=float).T


def _factors(residuals: np.ndarray, parts: np.ndarray, settings: int) -> np.ndarray:
    """The likeliest mix of the parts, then scaled as split conformal prediction does."""
    squares = residuals**2 + 1e-24
    start = np.log([1, 1, 0.1 * np.median(squares)])

    def cost(logs: np.ndarray) -> float:
        variance = np.exp(logs) @ parts
        surprise = np.log(variance) / 2 + (_TAIL + 1) / 2 * np.log1p(squares / variance / _TAIL)
        # Repeats are not independent evidence, so the prior is weighed against the settings.
        return settings * surprise.mean() + ((logs - start) ** 2).sum() / 8

    mix = np.exp(scipy.optimize.minimize(cost, start, bounds=[(s - 12, s + 12) for s in start]).x)
    level = min(0.95 * (1 + 1 / len(squares)), 1)
    # A width judged from few settings is itself unsure, which Student's t allows for.
    caution = scipy.special.stdtrit(max(settings - 1, 2), 0.975) / Z95
    return mix * np.quantile(squares / (mix @ parts), level) * (caution / Z95) ** 2
