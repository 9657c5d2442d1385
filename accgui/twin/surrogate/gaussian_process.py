"""A Gaussian process that joins the ensemble on small tables, where networks have too little."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.linalg
import scipy.optimize
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Kernel, Matern, WhiteKernel

MOST_SETTINGS = 400
_MOST_TUNING_SETTINGS = 200


def tune(x: np.ndarray, z: np.ndarray, groups: np.ndarray, start: np.ndarray | None) -> np.ndarray:
    """The logarithms of the kernel's parameters, a row for each output."""
    points, outputs = _averaged(x, z, groups)
    starts = [_prior(x.shape[1]).theta] * len(outputs) if start is None else start
    return np.array(
        [each.tuned(points, first) for each, first in zip(outputs, starts, strict=True)]
    )


def condition(
    x: np.ndarray, z: np.ndarray, groups: np.ndarray, thetas: np.ndarray
) -> dict[str, np.ndarray]:
    """The arrays that `estimate.process_moments` reads."""
    points, outputs = _averaged(x, z, groups)
    fits = [each.conditioned(points, theta) for each, theta in zip(outputs, thetas, strict=True)]
    return {"gp_points": points} | {
        f"gp_{name}": np.stack([fit[name] for fit in fits]) for name in fits[0]
    }


def _prior(inputs: int) -> Kernel:
    # Points lie further apart the more inputs there are, and the lengths follow.
    lengths = np.full(inputs, 1.5 * inputs**0.5)
    signal = ConstantKernel(1.0, (1e-2, 1e3)) * Matern(lengths, (3e-2, 1e3), nu=2.5)
    return signal + WhiteKernel(0.02, (1e-7, 2.0))


def _averaged(
    x: np.ndarray, z: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, list["_Output"]]:
    _, first_rows, groups = np.unique(groups, return_index=True, return_inverse=True)
    return x[first_rows], [_Output(column, groups) for column in z.T]


class _Output:
    """One output's mean at each setting where it was measured, standardised."""

    def __init__(self, z: np.ndarray, groups: np.ndarray) -> None:
        groups, z = groups[np.isfinite(z)], z[np.isfinite(z)]
        if not len(z):  # every measurement of it was held out
            groups, z = np.zeros(1, dtype=int), np.zeros(1)
        self.seen, groups, counts = np.unique(groups, return_inverse=True, return_counts=True)
        means = np.bincount(groups, z) / counts
        self.scatter = ((z - means[groups]) ** 2).sum() / max(len(z) - len(means), 1)
        self.level, self.spread = np.median(means), means.std() + 1e-9
        self.targets = (means - self.level) / self.spread
        self.errors = self.scatter / counts / self.spread**2 + 1e-10

    def tuned(self, points: np.ndarray, start: np.ndarray) -> np.ndarray:
        prior = _prior(points.shape[1])
        widths = np.array([1.5, *[1.2] * points.shape[1], 3.0])

        def most_probable(objective: Callable[..., Any], centre: np.ndarray, bounds: Any) -> Any:
            def penalised(theta: np.ndarray) -> tuple[float, np.ndarray]:
                loss, gradient = objective(theta)
                pull = (theta - centre) / widths
                return loss + pull @ pull / 2, gradient + pull / widths

            found = scipy.optimize.minimize(
                penalised, start, jac=True, bounds=bounds, options={"maxiter": 40, "ftol": 1e-4}
            )
            return found.x, found.fun

        some = np.random.default_rng(0).permutation(len(self.seen))[:_MOST_TUNING_SETTINGS]
        process = GaussianProcessRegressor(prior, alpha=self.errors[some], optimizer=most_probable)
        with warnings.catch_warnings(action="ignore"):  # an unused input's length hits its bound
            return process.fit(points[self.seen[some]], self.targets[some]).kernel_.theta

    def conditioned(self, points: np.ndarray, theta: np.ndarray) -> dict[str, Any]:
        signal, *lengths, nugget = np.exp(theta)
        covariance = _prior(len(lengths)).clone_with_theta(theta)(points[self.seen])
        lower = scipy.linalg.cholesky(covariance + np.diag(self.errors), lower=True)
        inverse = scipy.linalg.solve_triangular(lower, np.eye(len(lower)), lower=True)
        weights, whitener = np.zeros(len(points)), np.zeros((len(points), len(points)))
        weights[self.seen] = self.spread * signal * inverse.T @ (inverse @ self.targets)
        whitener[np.ix_(self.seen, self.seen)] = signal**0.5 * inverse.T
        return {
            "lengths": np.array([lengths]),
            "weights": weights[None],
            "whitener": whitener,
            "level": self.level,
            "variance": signal * self.spread**2,
            "noise": nugget * self.spread**2 + self.scatter,
        }
