"""One output as a function of the knobs in the unit box: a warp and a Gaussian process."""

import numpy as np
import torch

from accgui.tuning.generators.gaussian_process import (
    GaussianProcess,
    Kernel,
    fit_kernel,
    log_evidence,
    slack,
)
from accgui.tuning.generators.warps import Warp, candidate_warps

_MOST_POINTS = 256
_FEWEST_TO_CHOOSE_WARP = 8
_PESSIMISM = 2.0  # standard deviations below the mean
_PLAIN_NOISE = 0.2  # of the variance
_WARM_ITERATIONS, _COLD_ITERATIONS = 12, 40


class Response:
    """Larger values are better. `earlier` is the fit before the latest points came.

    An objective is warped, and expected to be poor far from the data, which keeps the tuner off
    the corners. With `zero`, the values stay as they are, and 0 is expected far from the data:
    that suits a constraint's margin, and a residual.
    """

    dimensions: int
    model: GaussianProcess

    def __init__(
        self,
        x: np.ndarray,
        values: np.ndarray,
        earlier: "Response | None" = None,
        zero: bool = False,
    ) -> None:
        start = earlier.model.kernel if earlier and earlier.dimensions == x.shape[1] else None
        self.dimensions = x.shape[1]
        self.warp = Warp() if zero else _choose_warp(x, values, start)
        warped = self.warp(values)
        if zero:
            self._scale, self._level = float(np.sqrt(np.mean(warped**2))) or 1.0, 0.0
        else:
            self._scale = float(warped.std()) if np.ptp(warped) else 1.0
            self._level = float(warped.mean()) - _PESSIMISM * self._scale * bool(np.ptp(warped))
        kept = most_useful(x, values, _MOST_POINTS)
        inputs, outputs = (
            torch.from_numpy(x[kept]),
            torch.from_numpy(self.standardise(values[kept])),
        )
        self._data = inputs, outputs
        extra_noise = torch.zeros_like(outputs) if zero else slack(outputs)
        iterations = _WARM_ITERATIONS if start else _COLD_ITERATIONS
        kernel = fit_kernel(inputs, outputs, extra_noise, start, iterations)
        self.model = GaussianProcess(inputs, outputs, extra_noise, kernel)

    def standardise(self, values: np.ndarray) -> np.ndarray:
        return (self.warp(values) - self._level) / self._scale

    def restore(self, standardised: np.ndarray) -> np.ndarray:
        return self.warp.inverse(standardised * self._scale + self._level)

    def predict(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The standardised mean and standard deviation."""
        mean, deviation = self.model.marginals(torch.from_numpy(x))
        return mean.numpy(), deviation.numpy()

    def unexplained(self) -> float:
        """The share of the variance that is missed when each point is left out in turn.

        A fitted kernel finds patterns in a few points of pure noise, so an unfitted one has a say.
        """
        x, y = self._data
        kernel = Kernel(Kernel.prior(self.dimensions)[0])
        plain = GaussianProcess(x, y - y.mean(), torch.full_like(y, _PLAIN_NOISE), kernel)
        errors = torch.cat([model.leave_one_out_errors() for model in (self.model, plain)])
        return float(errors.square().mean())


def most_useful(x: np.ndarray, values: np.ndarray, most: int) -> np.ndarray:
    """Rows, in order. Past `most`, half are the best point's neighbours, and half span the rest."""
    if len(x) <= most:
        return np.arange(len(x))
    by_distance = np.argsort(np.square(x - x[values.argmax()]).sum(1))
    half = most // 2
    return np.sort(by_distance[np.r_[:half, np.linspace(half, len(x) - 1, half).astype(int)]])


def _choose_warp(x: np.ndarray, values: np.ndarray, kernel: Kernel | None) -> Warp:
    warps = candidate_warps(values)
    if len(x) < _FEWEST_TO_CHOOSE_WARP or len(warps) == 1:
        return warps[0]
    kept = most_useful(x, values, _MOST_POINTS)
    kernel = kernel or Kernel(Kernel.prior(x.shape[1])[0])
    warped = torch.from_numpy(np.stack([warp(values[kept]) for warp in warps], axis=1))
    evidence = log_evidence(kernel, torch.from_numpy(x[kept]), warped).numpy()
    return warps[int(np.argmax(evidence + [warp.log_slope(values[kept]) for warp in warps]))]
