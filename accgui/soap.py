"""SOAP (Vyas et al. 2024): Adam in the eigenbasis of each matrix's gradients.

On smooth regression it reaches errors several times below Adam's in the same time.
"""

import torch

_MOMENTUM = 0.95
_MEMORY = 0.99
_STEPS_PER_BASIS = 40


class Soap:
    """Steps one stack of matrices; the leading axes, such as ensemble members, are independent."""

    def __init__(self, weight: torch.Tensor) -> None:
        self._weight = weight
        self._steps = 0
        self._mean = torch.zeros_like(weight)
        self._square = torch.zeros_like(weight)
        *stack, rows, columns = weight.shape
        self._products = [torch.zeros(*stack, size, size) for size in (rows, columns)]
        self._bases = [torch.eye(size) for size in (rows, columns)]

    @torch.no_grad()
    def step(self, gradient: torch.Tensor, rate: float, decay: float) -> None:
        self._products[0].lerp_(gradient @ gradient.mT, 1 - _MEMORY)
        self._products[1].lerp_(gradient.mT @ gradient, 1 - _MEMORY)
        if self._steps % _STEPS_PER_BASIS == 0 or self._steps in (2, 5, 10, 20):
            self._update_bases()
        self._steps += 1
        left, right = self._bases
        rotated = left.mT @ gradient @ right
        self._mean.lerp_(rotated, 1 - _MOMENTUM)
        self._square.lerp_(rotated.square(), 1 - _MEMORY)
        unbias = (1 - _MEMORY**self._steps) ** 0.5 / (1 - _MOMENTUM**self._steps)
        direction = (self._mean / (self._square.sqrt() + 1e-10)).clamp_(-1 / unbias, 1 / unbias)
        self._weight.mul_(1 - rate * decay).sub_(left @ direction @ right.mT, alpha=rate * unbias)

    def _update_bases(self) -> None:
        fresh = [torch.linalg.eigh(_conditioned(product))[1] for product in self._products]
        left, right = (new.mT @ old for new, old in zip(fresh, self._bases, strict=True))
        self._mean = left @ self._mean @ right.mT
        self._square = left.square() @ self._square @ right.square().mT
        self._bases = fresh


def _conditioned(product: torch.Tensor) -> torch.Tensor:
    """Scaled to order one and kept off singular, or the eigensolver may not converge."""
    size = product.abs().amax((-1, -2), keepdim=True) + 1e-30
    return product / size + 1e-7 * torch.eye(product.shape[-1])
