"""Levenberg-Marquardt for many least-squares problems at once, each with a normal prior."""

from collections.abc import Callable

import numpy as np

LARGEST_DEVIATE = 6.0
_DAMPINGS = np.array([1, 3, 30, 1e3, 1e5])[:, None]
_SMALL_GAIN = 0.3  # in χ²


def descend(
    misfit: Callable[[np.ndarray], np.ndarray],
    linearise: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
    starts: np.ndarray,
    priors: np.ndarray,
    shifts: np.ndarray,
    iterations: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's minimum of |misfit − shift|² + |point − prior|², and its value."""
    points, costs = starts.copy(), np.full(len(starts), np.inf)
    moving = np.arange(len(starts))
    for _ in range(iterations):
        here, prior, shift = points[moving], priors[moving, None], shifts[moving, None]
        values, slopes = linearise(here)
        values, here = values[:, None] - shift, here[:, None]
        trials, misfits = _trials(misfit, here, prior, shift, values, slopes)
        trials, misfits = np.hstack([here, trials]), np.hstack([values, misfits])
        tried = np.square(misfits).sum(-1) + np.square(trials - prior).sum(-1)
        points[moving], costs[moving] = trials[range(len(moving)), tried.argmin(1)], tried.min(1)
        moving = moving[tried[:, 0] - tried.min(1) > _SMALL_GAIN]
        if not len(moving):
            break
    return points, costs


def _trials(
    misfit: Callable[[np.ndarray], np.ndarray],
    here: np.ndarray,
    prior: np.ndarray,
    shift: np.ndarray,
    values: np.ndarray,
    slopes: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """A step for each damping; and each again, bent back into a valley that curves."""
    curvatures, axes = np.linalg.eigh(slopes @ slopes.mT)

    def against(gradient: np.ndarray) -> np.ndarray:
        return -(gradient @ axes / (np.abs(curvatures)[:, None] + _DAMPINGS)) @ axes.mT

    def attempt(steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        points = np.clip(here + steps, -LARGEST_DEVIATE, LARGEST_DEVIATE)
        count, dampings, size = points.shape
        found = misfit(points.reshape(count * dampings, size))
        return points, found.reshape(count, dampings, -1) - shift

    straight, found = attempt(against(values @ slopes.mT + here - prior))
    surprise = found - values - (straight - here) @ slopes
    bent, found_again = attempt(straight - here + against(surprise @ slopes.mT))
    return np.hstack([straight, bent]), np.hstack([found, found_again])
