"""An exact Gaussian process as a BoTorch model, fitted with analytic gradients.

Its Matérn 5/2 kernel learns a full metric, because magnets work in combinations: their valleys
lie across the knob axes, where a length scale for each knob cannot follow them.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from botorch.models.model import Model
from botorch.posteriors import GPyTorchPosterior
from gpytorch.distributions import MultivariateNormal
from scipy.optimize import Bounds, minimize
from torch import Tensor

_LENGTH = 0.095  # the usual length scale, in ranges, before it grows as √knobs
_SLACK = 0.2
_LOG_NOISE_BOUNDS = (math.log(1e-6), math.log(10))


@dataclass(frozen=True)
class Kernel:
    """For inputs in the unit box and outputs of unit variance."""

    parameters: Tensor
    """Logarithms of the variance, the noise variance, a gain on all knobs and a gain on each;
    then the mixing matrix."""

    @classmethod
    def prior(cls, dimensions: int) -> tuple[Tensor, Tensor]:
        """The mean and width of each parameter's normal prior."""
        log_inverse_length = -math.log(_LENGTH * dimensions**0.5)
        means = [0, -5, log_inverse_length] + [0] * (dimensions + dimensions**2)
        mixing = 0.5 / dimensions**0.5
        widths = [1, 2.5, 0.45] + [0.35] * dimensions + [mixing] * dimensions**2
        return torch.tensor(means, dtype=torch.float64), torch.tensor(widths, dtype=torch.float64)

    @property
    def dimensions(self) -> int:
        return math.isqrt(len(self.parameters) - 3)

    @property
    def variance(self) -> float:
        return math.exp(self.parameters[0])

    @property
    def noise(self) -> float:
        return math.exp(self.parameters[1])

    @cached_property
    def inverse_lengths(self) -> Tensor:
        return (self.parameters[2] + self.parameters[3 : 3 + self.dimensions]).exp()

    @cached_property
    def metric(self) -> Tensor:
        """Inputs times this are in length scales."""
        size = self.dimensions
        mixing = self.parameters[3 + size :].view(size, size) + torch.eye(size)
        return self.inverse_lengths[:, None] * mixing


def _matern(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The correlation of points in length scales; also √5·r and its decay, for gradients."""
    distance = math.sqrt(5) * torch.cdist(a, b)
    decay = torch.exp(-distance)
    return (1 + distance * (1 + distance / 3)) * decay, distance, decay


def slack(y: Tensor) -> Tensor:
    """Extra noise on poor points, so that the fit spends its precision on the good ones."""
    return _SLACK * ((y.max() - y) / (y.max() - y.min() + 1e-12)) ** 2


def _noisy(covariance: Tensor, noise: float | Tensor) -> Tensor:
    return covariance + noise * torch.eye(len(covariance))


def log_evidence(kernel: Kernel, x: Tensor, candidates: Tensor) -> Tensor:
    """For each column of outputs, up to a constant, with its scale and level left free."""
    scaled = x @ kernel.metric
    factor = torch.linalg.cholesky(
        _noisy(kernel.variance * _matern(scaled, scaled)[0], kernel.noise) + 1
    )
    whitened = torch.linalg.solve_triangular(factor, candidates - candidates.mean(0), upper=False)
    return -len(x) / 2 * whitened.square().sum(0).log()


def fit_kernel(
    x: Tensor, y: Tensor, extra_noise: Tensor, start: Kernel | None, iterations: int
) -> Kernel:
    """The most probable kernel, improved from `start`."""
    means, widths = Kernel.prior(x.shape[1])
    x = x - x.mean(0)

    def loss(standard: np.ndarray) -> tuple[float, np.ndarray]:
        deviation = torch.from_numpy(standard)
        kernel = Kernel(means + widths * deviation)
        metric = kernel.metric
        scaled = x @ metric
        correlation, distance, decay = _matern(scaled, scaled)
        factor = torch.linalg.cholesky(
            _noisy(kernel.variance * correlation, kernel.noise + extra_noise)
        )
        inverse = torch.cholesky_inverse(factor)
        weights = inverse @ y
        by_covariance = (inverse - torch.outer(weights, weights)) / 2
        pull = by_covariance * (1 + distance) * decay * (-10 / 3 * kernel.variance)
        by_metric = x.T @ (pull.sum(1, keepdim=True) * scaled - pull @ scaled)
        by_gain = (by_metric * metric).sum(1)
        gradient = torch.cat(
            [
                kernel.variance * (by_covariance * correlation).sum().view(1),
                kernel.noise * by_covariance.trace().view(1),
                by_gain.sum().view(1),
                by_gain,
                (by_metric * kernel.inverse_lengths[:, None]).flatten(),
            ]
        )
        value = (y @ weights + deviation @ deviation) / 2 + factor.diagonal().log().sum()
        return float(value), (gradient * widths + deviation).numpy()

    first = np.zeros(len(means)) if start is None else ((start.parameters - means) / widths).numpy()
    low, high = np.full(len(means), -6.0), np.full(len(means), 6.0)
    low[1], high[1] = ((bound - float(means[1])) / float(widths[1]) for bound in _LOG_NOISE_BOUNDS)
    options = {"maxiter": iterations, "maxfun": 2 * iterations, "ftol": 1e-4}
    best = minimize(
        loss, first, jac=True, method="L-BFGS-B", bounds=Bounds(low, high), options=options
    )
    return Kernel(means + widths * torch.from_numpy(best.x))


class GaussianProcess(Model):
    """Its prior mean is 0, so the outputs' level says what it expects far from the data."""

    num_outputs = 1

    def __init__(self, x: Tensor, y: Tensor, extra_noise: Tensor, kernel: Kernel) -> None:
        super().__init__()
        self.kernel = kernel
        self._variance, self._metric = kernel.variance, kernel.metric
        self._scaled = x @ self._metric
        covariance = self._variance * _matern(self._scaled, self._scaled)[0]
        factor = torch.linalg.cholesky(_noisy(covariance, kernel.noise + extra_noise))
        self._whiten = torch.linalg.solve_triangular(
            factor, torch.eye(len(x)).double(), upper=False
        ).T
        self._whitened_y = y @ self._whiten

    def marginals(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The noise-free mean and standard deviation at each point."""
        seen = self._whitened_covariance(x)
        return seen @ self._whitened_y, (self._variance - seen.square().sum(-1)).clamp(1e-12).sqrt()

    def leave_one_out_errors(self) -> Tensor:
        return self._whiten @ self._whitened_y / self._whiten.square().sum(1)

    def posterior(self, X: Tensor, observation_noise: bool = False, **_: Any) -> GPyTorchPosterior:
        seen, scaled = self._whitened_covariance(X), X @ self._metric
        covariance = self._variance * _matern(scaled, scaled)[0] - seen @ seen.mT
        noise = self.kernel.noise if observation_noise else 1e-10
        joint = covariance + noise * torch.eye(X.shape[-2])
        return GPyTorchPosterior(MultivariateNormal(seen @ self._whitened_y, joint))

    def _whitened_covariance(self, x: Tensor) -> Tensor:
        return self._variance * _matern(x @ self._metric, self._scaled)[0] @ self._whiten
