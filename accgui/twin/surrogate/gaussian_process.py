"""A Gaussian process that joins the ensemble on small tables, where networks have too little."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.linalg
import scipy.optimize
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

MOST_SETTINGS = 400
_MOST_TUNING_SETTINGS = 200


def fit_process(x: np.ndarray, z: np.ndarray, groups: np.ndarray) -> dict[str, np.ndarray]:
    """The arrays that `estimate.process_moments` reads. Repeats are averaged first."""
    _, first_rows, groups = np.unique(groups, return_index=True, return_inverse=True)
    points = x[first_rows]
    outputs = [_fit_output(points, column, groups) for column in z.T]
    return {"gp_points": points} | {
        f"gp_{name}": np.stack([output[name] for output in outputs]) for name in outputs[0]
    }


def _fit_output(points: np.ndarray, z: np.ndarray, groups: np.ndarray) -> dict[str, Any]:
    groups, z = groups[np.isfinite(z)], z[np.isfinite(z)]
    counts = np.bincount(groups, minlength=len(points))
    means = np.bincount(groups, z, len(points)) / np.maximum(counts, 1)
    seen = np.flatnonzero(counts)
    weights, whitener = np.zeros(len(points)), np.zeros((len(points), len(points)))
    if not len(seen):  # every measurement of this output was held out
        return _described(np.ones(points.shape[1]), weights, whitener, 0.0, 1.0, 1.0)
    scatter = ((z - means[groups]) ** 2).sum() / max(len(z) - len(seen), 1)
    level, spread = np.median(means[seen]), means[seen].std() + 1e-9
    targets = (means[seen] - level) / spread
    # Once there are repeats, a setting measured once is known to be less sure than the others.
    errors = scatter / counts[seen] / spread**2 + 1e-10
    kernel = _tuned_kernel(points[seen], targets, errors)
    signal, nugget = kernel.k1.k1.constant_value, kernel.k2.noise_level
    lower = scipy.linalg.cholesky(kernel(points[seen]) + np.diag(errors), lower=True)
    inverse = scipy.linalg.solve_triangular(lower, np.eye(len(seen)), lower=True)
    weights[seen] = spread * signal * inverse.T @ (inverse @ targets)
    whitener[np.ix_(seen, seen)] = signal**0.5 * inverse.T
    lengths = np.atleast_1d(kernel.k1.k2.length_scale)
    return _described(
        lengths, weights, whitener, level, signal * spread**2, nugget * spread**2 + scatter
    )


def _described(
    lengths: np.ndarray,
    weights: np.ndarray,
    whitener: np.ndarray,
    level: float,
    variance: float,
    noise: float,
) -> dict[str, Any]:
    return {
        "lengths": lengths[None],
        "weights": weights[None],
        "whitener": whitener,
        "level": level,
        "variance": variance,
        "noise": noise,
    }


def _tuned_kernel(points: np.ndarray, targets: np.ndarray, errors: np.ndarray) -> Any:
    inputs = points.shape[1]
    # Points lie further apart the more inputs there are, and the prior follows.
    lengths = np.full(inputs, 1.5 * inputs**0.5)
    kernel = ConstantKernel(1.0, (1e-2, 1e3)) * Matern(lengths, (3e-2, 1e3), nu=2.5)
    kernel += WhiteKernel(0.02, (1e-7, 2.0))
    widths = np.array([1.5, *[1.2] * inputs, 3.0])

    def most_probable(objective: Callable[..., Any], start: np.ndarray, bounds: Any) -> Any:
        def penalised(theta: np.ndarray) -> tuple[float, np.ndarray]:
            loss, gradient = objective(theta)
            pull = (theta - start) / widths
            return loss + pull @ pull / 2, gradient + pull / widths

        found = scipy.optimize.minimize(
            penalised, start, jac=True, bounds=bounds, options={"maxiter": 40, "ftol": 1e-5}
        )
        return found.x, found.fun

    some = np.random.default_rng(0).permutation(len(points))[:_MOST_TUNING_SETTINGS]
    process = GaussianProcessRegressor(kernel, alpha=errors[some], optimizer=most_probable)
    with warnings.catch_warnings(action="ignore"):  # an unused input's length reaches its bound
        return process.fit(points[some], targets[some]).kernel_
