"""The SOAP optimiser: Adam in the eigenbasis of each layer's gradient covariance.

Reconstruction to a part in a thousand is badly conditioned, and plain Adam crawls there.
"""

from collections.abc import Iterable

import torch

_MOMENTUM = 0.95
_MEMORY = 0.99
_STEPS_PER_BASIS = 40


class _Layer:
    def __init__(self, parameter: torch.Tensor) -> None:
        self.parameter = parameter
        self.mean = parameter.new_zeros(len(parameter), parameter[0].numel())
        self.square = torch.zeros_like(self.mean)
        self.covariances = [parameter.new_zeros(size, size) for size in self.mean.shape]
        self.bases = [torch.eye(size) for size in self.mean.shape]

    def direction(self, gradient: torch.Tensor, step: int) -> torch.Tensor:
        gradient = gradient.reshape(self.mean.shape)
        if step % 2:
            for covariance, side in zip(self.covariances, (gradient, gradient.T), strict=True):
                covariance.addmm_(side, side.T, beta=_MEMORY**2, alpha=1 - _MEMORY**2)
        if step % _STEPS_PER_BASIS == 1:
            self._renew_bases(is_first=step == 1)
        left, right = self.bases
        turned = left.T @ gradient @ right
        self.mean.lerp_(turned, 1 - _MOMENTUM)
        self.square.lerp_(turned.square_(), 1 - _MEMORY)
        unbias = (1 - _MEMORY**step) ** 0.5 / (1 - _MOMENTUM**step)
        return (left @ (unbias * self.mean / (self.square.sqrt() + 1e-10)) @ right.T).view_as(
            self.parameter
        )

    def _renew_bases(self, is_first: bool) -> None:
        """One power iteration, which keeps each axis near the one whose statistics it inherits."""
        mean = self.bases[0] @ self.mean @ self.bases[1].T
        for axis, covariance in enumerate(self.covariances):
            scaled = covariance / (covariance.trace() + 1e-30) + 1e-8 * torch.eye(len(covariance))
            if is_first:
                self.bases[axis] = torch.linalg.eigh(scaled.double())[1].flip(1).float()
                continue
            image = scaled @ self.bases[axis]
            order = (self.bases[axis] * image).sum(0).argsort(descending=True)
            self.square = self.square.index_select(axis, order)
            self.bases[axis] = torch.linalg.qr(image[:, order])[0]
        self.mean = self.bases[0].T @ mean @ self.bases[1]


class Soap:
    def __init__(self, parameters: Iterable[torch.Tensor]) -> None:
        trained = [parameter for parameter in parameters if parameter.requires_grad]
        self._layers = [_Layer(parameter) for parameter in trained if parameter.ndim > 1]
        biases = [parameter for parameter in trained if parameter.ndim == 1]
        self._adam = torch.optim.Adam(biases, betas=(_MOMENTUM, _MEMORY))
        self._steps = 0

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Apply the gradients, then clear them."""
        self._steps += 1
        for layer in self._layers:
            assert layer.parameter.grad is not None
            layer.parameter.sub_(layer.direction(layer.parameter.grad, self._steps), alpha=rate)
            layer.parameter.grad = None
        self._adam.param_groups[0]["lr"] = rate
        self._adam.step()
        self._adam.zero_grad()
