"""Trains the published recipe and a β-VAE of the same layout, and records their figures.

python -m benchmarks.pulses.peers [--minutes 5] [--measured PROFILES]
"""

import json
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
import typer
from torch import nn

from accgui.pulses.fitting import mmd
from accgui.pulses.layout import LATENT
from benchmarks.pulses.scores import DRAWS, SEED, Sets, make_sets, score

RESULTS = Path(__file__).with_name("peers.json")
BATCH = 64
BETA = 0.5
_CHANNELS = (16, 32, 64, 128)
_HIDDEN = 560


class Recipe(nn.Module):
    """2.4 M parameters, as published. The paper does not give the layers."""

    def __init__(self, is_variational: bool) -> None:
        super().__init__()
        self.is_variational = is_variational
        down: list[nn.Module] = [nn.Unflatten(1, (1, -1)), nn.Conv1d(1, 16, 8, 4, 2), nn.SiLU()]
        up: list[nn.Module] = [nn.SiLU(), nn.ConvTranspose1d(16, 1, 8, 4, 2), nn.Flatten()]
        for outer, inner in pairwise(_CHANNELS):
            down += [nn.Conv1d(outer, inner, 4, 2, 1), nn.SiLU()]
            up = [nn.SiLU(), nn.ConvTranspose1d(inner, outer, 4, 2, 1), *up]
        down += [nn.Flatten(), nn.Linear(2048, _HIDDEN), nn.SiLU(), nn.Linear(_HIDDEN, 2 * LATENT)]
        dense = [nn.Linear(LATENT, _HIDDEN), nn.SiLU(), nn.Linear(_HIDDEN, 2048)]
        self.encoder = nn.Sequential(*down)
        self.decoder = nn.Sequential(*dense, nn.Unflatten(1, (128, 16)), *up)

    def loss(self, profiles: torch.Tensor) -> torch.Tensor:
        mean, log_variance = self.encoder(profiles).chunk(2, dim=1)
        noise = torch.randn_like(mean)
        if not self.is_variational:
            return (self.decoder(mean) - profiles).square().mean() + 0.1 * mmd(mean, noise, LATENT)
        error = (self.decoder(mean + noise * (log_variance / 2).exp()) - profiles).square().sum()
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum() / 2
        return (error + BETA * divergence) / len(profiles)


def run(sets: Sets, is_variational: bool, minutes: float) -> dict[str, float]:
    """Adam at 1e-3. It decays over the last third, to be fair to so short a run."""
    torch.manual_seed(SEED)
    network, profiles = Recipe(is_variational), torch.from_numpy(sets.training)
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    began, steps = time.process_time(), 0
    while (left := 1 - (time.process_time() - began) / (60 * minutes)) > 0:
        optimiser.param_groups[0]["lr"] = 1e-3 * min(1, 3 * left)
        optimiser.zero_grad()
        network.loss(profiles[torch.randint(len(profiles), (BATCH,))]).backward()
        optimiser.step()
        steps += 1
    with torch.no_grad():
        figures = score(
            sets,
            lambda batch: network.encoder(torch.from_numpy(batch))[:, :LATENT].numpy(),
            lambda latents: network.decoder(torch.from_numpy(latents)).relu().numpy(),
            np.random.default_rng(SEED).standard_normal((DRAWS, LATENT), np.float32),
        )
    return figures | {"training (CPU min)": minutes, "epochs": round(steps * BATCH / len(profiles))}


def main(minutes: float = 5, measured: Path | None = None) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    sets, results = make_sets(measured), {}
    for name, is_variational in (("recipe", False), ("beta-VAE", True)):
        results[name] = run(sets, is_variational, minutes)
        RESULTS.write_text(json.dumps(results, indent=2) + "\n")
    print(RESULTS.read_text())


if __name__ == "__main__":
    typer.run(main)
