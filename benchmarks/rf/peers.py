"""The published convolutional autoencoder, and a 16-component PCA."""

from collections.abc import Callable

import numpy as np
import torch
from sklearn.decomposition import PCA
from torch import nn

Score = Callable[[np.ndarray], np.ndarray]


def pca(normal: np.ndarray) -> Score:
    fitted = PCA(16, random_state=0).fit(normal.reshape(len(normal), -1))

    def score(pulses: np.ndarray) -> np.ndarray:
        flat = pulses.reshape(len(pulses), -1)
        return np.mean((flat - fitted.inverse_transform(fitted.transform(flat))) ** 2, axis=1)

    return score


def recipe(normal: np.ndarray, epochs: int = 50) -> Score:
    """As published. Pulses are padded with their last sample to a multiple of 8."""
    torch.manual_seed(0)
    _, signals, samples = normal.shape
    padding = -samples % 8
    width = (samples + padding) // 8
    network = nn.Sequential(
        *(nn.Conv1d(signals, 32, 8, 4, 2), nn.GELU(), nn.Conv1d(32, 64, 4, 2, 1), nn.GELU()),
        *(nn.Flatten(), nn.Linear(64 * width, 16), nn.Linear(16, 64 * width)),
        *(nn.Unflatten(1, (64, width)), nn.ConvTranspose1d(64, 32, 4, 2, 1), nn.GELU()),
        nn.ConvTranspose1d(32, signals, 8, 4, 2),
    )

    def errors(pulses: np.ndarray) -> torch.Tensor:
        batch = torch.from_numpy(pulses).float()
        if padding:
            batch = nn.functional.pad(batch, (0, padding), "replicate")
        return ((network(batch) - batch) ** 2).mean(dim=(1, 2))

    optimiser = torch.optim.Adam(network.parameters(), 1e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, max(epochs, 1))
    for _ in range(epochs):
        for rows in torch.randperm(len(normal)).split(64):
            optimiser.zero_grad()
            errors(normal[rows.numpy()]).mean().backward()
            optimiser.step()
        schedule.step()

    @torch.inference_mode()
    def score(pulses: np.ndarray) -> np.ndarray:
        if len(pulses) <= 256:
            return errors(pulses).numpy()
        return np.concatenate([score(pulses[i : i + 256]) for i in range(0, len(pulses), 256)])

    return score
