"""Trains the autoencoder's hidden layer. Only training and export import torch."""

import numpy as np
import torch

from accgui.numerics import single_precision
from accgui.rf.autoencoder import gated

UNITS = 16
_STEPS = 800
_BATCH = 256
_STEPS_A_CHECK = 20
_LEAST_GAIN = 0.01


@single_precision()
def train_hidden_layer(
    codes: np.ndarray, targets: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Weights and bias of the units that predict `targets` from `codes` of unit spread.

    The last fifth, in time, decides when to stop. Where nothing is gained on it, the units keep
    their first weights, with which they are products of codes.
    """
    generator = torch.Generator().manual_seed(seed)
    inputs = torch.from_numpy(codes).float()
    wanted = torch.from_numpy(targets / (targets.std() or 1.0)).float()
    weights = torch.randn(codes.shape[1], 2 * UNITS, generator=generator) / codes.shape[1] ** 0.5
    weights[:, UNITS:] *= 0.05
    bias = torch.zeros(2 * UNITS)
    output = torch.zeros(UNITS + codes.shape[1], targets.shape[1])
    offset = torch.zeros(targets.shape[1])
    parameters = [each.requires_grad_() for each in (weights, bias, output, offset)]
    split = len(inputs) * 4 // 5

    def loss(rows: torch.Tensor | slice) -> torch.Tensor:
        features = torch.hstack([gated(inputs[rows], weights, bias, torch), inputs[rows]])
        return torch.nn.functional.huber_loss(features @ output + offset, wanted[rows])

    def snapshot() -> tuple[np.ndarray, np.ndarray]:
        return weights.detach().numpy().copy(), bias.detach().numpy().copy()

    optimiser = torch.optim.Adam(parameters, lr=0.01)
    best, best_loss = snapshot(), loss(slice(split, None)).item()
    for step in range(1, _STEPS + 1):
        optimiser.zero_grad()
        loss(torch.randint(split, (_BATCH,), generator=generator)).backward()
        optimiser.step()
        if step % _STEPS_A_CHECK == 0:
            held_out = loss(slice(split, None)).item()
            if held_out < (1 - _LEAST_GAIN) * best_loss:
                best, best_loss = snapshot(), held_out
    return best
