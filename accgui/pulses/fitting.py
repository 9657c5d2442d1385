"""The training loop of the Wasserstein autoencoder: reconstruction error plus MMD to the prior."""

import numpy as np
import torch
from torch.nn.functional import grid_sample, interpolate

from accgui.pulses.mixture import Mixture
from accgui.pulses.network import Network
from accgui.pulses.shapes import POINTS, SUPPORT_PS, WINDOW_PS
from accgui.soap import Soap
from accgui.workers import Progress

MMD_WEIGHT = 10.0
_KERNEL_SCALES = (0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0)
_TYPICAL = 96
"""Pulses of each batch that are drawn evenly. Only they are compared with the prior."""
_HARD = 288
"""Pulses of each batch that are drawn by their latest error, as a few pulses hold most of it."""
_ERROR_KNEE = 1e-4
"""Squared errors count in full up to about here, so that freak pulses do not take over."""
_WARM_UP_STEPS = 50


def mmd(latents: torch.Tensor, draws: torch.Tensor, variance: float) -> torch.Tensor:
    """Unbiased MMD², with C/(C + ‖a − b‖²) averaged over scales. `variance` is the prior's sum."""
    count = len(latents)
    both = torch.cat([latents, draws])
    norms = both.square().sum(1)
    squares = (norms + norms[:, None] - 2 * both @ both.T).clamp(min=0)
    constants = 2 * variance * torch.tensor(_KERNEL_SCALES)[:, None, None]
    kernel = (constants / (constants + squares)).mean(0)
    within = kernel[:count, :count].sum() + kernel[count:, count:].sum() - kernel.trace()
    return within / (count * (count - 1)) - 2 * kernel[:count, count:].mean()


def varied(profiles: torch.Tensor) -> torch.Tensor:
    """Mirrored, and gently bent in time and height, so that rare shapes are not learnt by rote."""
    count = len(profiles)

    def wobble(size: float) -> torch.Tensor:
        knots = size * torch.rand(count, 1, 1) * torch.randn(count, 1, 5)
        return interpolate(knots, POINTS, mode="linear", align_corners=True)[:, 0]

    time = torch.linspace(-1, 1, POINTS)
    pinned = (1 - (time * WINDOW_PS / SUPPORT_PS) ** 2).clamp(min=0)  # keeps the support's ends
    source = (time + pinned * wobble(0.04)) * torch.randn(count, 1).sign()
    grid = torch.stack([source, torch.zeros_like(source)], dim=-1)[:, None]
    bent = grid_sample(profiles[:, None, None], grid, align_corners=True)[:, 0, 0]
    bent = bent * wobble(0.1).exp()
    return bent / bent.amax(1, keepdim=True)


def _squared_errors(decoded: torch.Tensor, profiles: torch.Tensor) -> torch.Tensor:
    is_dark = profiles < 1e-4  # anything below zero is right there, once clipped
    return (torch.where(is_dark, decoded.relu(), decoded) - profiles).square().mean(1)


def fit(
    network: Network,
    typical: np.ndarray,
    others: np.ndarray,
    prior: Mixture,
    *,
    steps: int,
    rate: float,
    seed: int,
    progress: Progress,
) -> None:
    """`typical` profiles are to follow the prior. `others` are only to be reconstructed."""
    torch.manual_seed(seed)
    profiles = torch.from_numpy(np.concatenate([typical, others]))
    draws = torch.from_numpy(prior.draw(20_000, np.random.default_rng(seed)))
    variance = float(draws.var(0).sum())
    with torch.no_grad():
        errors = torch.cat([_squared_errors(network(part), part) for part in profiles.split(1000)])
    matrices = [weight.detach().view(len(weight), -1) for weight in network.parameters()]
    optimisers = [Soap(matrix) for matrix in matrices]
    for step in range(steps):
        progress(step / steps, "Training the autoencoder")
        hard = torch.multinomial((errors.clamp(max=1e-3) + 2e-6).sqrt(), _HARD, replacement=True)
        batch = profiles[torch.cat([torch.randint(len(typical), (_TYPICAL,)), hard])]
        batch[-_HARD // 2 :] = varied(batch[-_HARD // 2 :])
        latents = network.encode(batch)
        squared = _squared_errors(network.decode_unclipped(latents), batch)
        errors[hard] = squared[_TYPICAL:].detach()
        mismatch = mmd(latents[:_TYPICAL], draws[torch.randint(len(draws), (_TYPICAL,))], variance)
        loss = 2 * (squared / _ERROR_KNEE + 1).sqrt().mean()
        gradients = torch.autograd.grad(loss + MMD_WEIGHT * mismatch, list(network.parameters()))
        share = min(1, (step + 1) / _WARM_UP_STEPS, (1 - step / steps) / 0.7)
        for optimiser, gradient in zip(optimisers, gradients, strict=True):
            optimiser.step(gradient.reshape(len(gradient), -1), rate * share, decay=0)
