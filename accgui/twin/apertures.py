"""Apertures for a beam of moments, which Cheetah itself lets through untouched."""

import math

import cheetah
import torch

_FAR_TAIL_SIGMAS = 12.0  # beyond it nothing passes, and the moments would be 0/0


def clip_gaussian(
    beam: cheetah.ParameterBeam, aperture: cheetah.Aperture
) -> tuple[cheetah.ParameterBeam, torch.Tensor]:
    """The Gaussian with the moments of what passes, and the share that passes.

    An elliptical aperture is taken as the rectangle around it.
    """
    mu, cov = beam.mu, beam.cov
    passed = torch.ones((), dtype=mu.dtype)
    for axis, half_width in ((0, aperture.x_max), (2, aperture.y_max)):
        if half_width.isinf().all():
            continue
        sigma = cov[..., axis, axis].sqrt()
        share, shift, variance = _truncate(mu[..., axis].abs() / sigma, half_width / sigma)
        # Every other coordinate follows through its regression on the clipped one.
        gain = cov[..., axis] / sigma.unsqueeze(-1)
        mu = mu + gain * (shift * mu[..., axis].sign()).unsqueeze(-1)
        cov = cov + (variance - 1)[..., None, None] * gain.unsqueeze(-1) * gain.unsqueeze(-2)
        passed = passed * share
    clipped = cheetah.ParameterBeam(
        mu, cov, beam.energy, total_charge=beam.total_charge, s=beam.s, species=beam.species
    )
    return clipped, passed


def _truncate(
    centre: torch.Tensor, half_width: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Share, shift of the mean and variance of N(centre ≥ 0, 1) within ±half_width."""
    upper = (half_width - centre).clamp(min=-_FAR_TAIL_SIGMAS)
    edges = torch.stack(torch.broadcast_tensors(upper - 2 * half_width, upper))
    cumulative = torch.erfc(-edges / math.sqrt(2)) / 2
    share = (cumulative[1] - cumulative[0]).clamp(min=1e-300)
    density = torch.exp(-(edges**2) / 2) / math.sqrt(2 * math.pi) / share
    shift = density[0] - density[1]
    variance = 1 + edges[0] * density[0] - edges[1] * density[1] - shift**2
    return share, shift, variance.clamp(1e-6, 1)
