"""The lecture's surrogate: 3×128 tanh layers, 300 epochs, Adam at 3e-3 with a cosine schedule."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

EPOCHS = 300
BATCH = 256  # the lecture gives none


def train_recipe(x: np.ndarray, y: np.ndarray, seed: int = 0) -> Callable[[np.ndarray], np.ndarray]:
    torch.manual_seed(seed)

    def standardised(values: np.ndarray, like: np.ndarray) -> torch.Tensor:
        return torch.tensor((values - like.mean(0)) / like.std(0), dtype=torch.float32)

    inputs, targets = standardised(x, x), standardised(y, y)
    layers = [nn.Linear(x.shape[1], 128), nn.Tanh()]
    layers += [nn.Linear(128, 128), nn.Tanh(), nn.Linear(128, 128), nn.Tanh()]
    network = nn.Sequential(*layers, nn.Linear(128, y.shape[1]))
    optimiser = torch.optim.Adam(network.parameters(), 3e-3, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, EPOCHS)
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(x)).split(BATCH):
            optimiser.zero_grad()
            nn.functional.mse_loss(network(inputs[rows]), targets[rows]).backward()
            optimiser.step()
        schedule.step()
    network.requires_grad_(False)
    return lambda settings: network(standardised(settings, x)).numpy() * y.std(0) + y.mean(0)
