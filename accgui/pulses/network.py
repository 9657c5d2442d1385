"""The convolutional autoencoder, in torch. A fixed linear path, the PCA, runs beside each half."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import torch
from torch import nn
from torch.nn.functional import silu

from accgui.pulses.layout import (
    CHANNELS,
    COARSE_POINTS,
    CORRECTION_GAIN,
    HIDDEN,
    LATENT,
    RESIDUAL_GAIN,
    STRIDES,
)
from accgui.pulses.shapes import POINTS

_COARSE = CHANNELS[-1] * COARSE_POINTS


def _convolutions(kind: type, channels: tuple[int, ...], strides: tuple[int, ...]) -> nn.ModuleList:
    return nn.ModuleList(
        kind(*pair, kernel_size=2 * stride, stride=stride, padding=stride // 2)
        for pair, stride in zip(pairwise(channels), strides, strict=True)
    )


def _dense(*sizes: int) -> nn.ModuleList:
    return nn.ModuleList(nn.Linear(*pair) for pair in pairwise(sizes))


def _through_dense(layers: nn.ModuleList, features: torch.Tensor) -> torch.Tensor:
    first, *middle, last = layers
    features = silu(first(features))
    for layer in middle:
        features = features + silu(layer(features))
    return last(features)


class Network(nn.Module):
    mean: torch.Tensor
    basis: torch.Tensor
    scale: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(POINTS))
        self.register_buffer("basis", torch.zeros(POINTS, LATENT))
        self.register_buffer("scale", torch.ones(LATENT))
        self.down = _convolutions(nn.Conv1d, (2, *CHANNELS), STRIDES)
        self.encoder = _dense(_COARSE, HIDDEN, HIDDEN, LATENT)
        self.decoder = _dense(LATENT, HIDDEN, HIDDEN, HIDDEN, _COARSE)
        self.up = _convolutions(nn.ConvTranspose1d, (*CHANNELS[::-1], 1), STRIDES[::-1])

    def encode(self, profiles: torch.Tensor) -> torch.Tensor:
        linear = (profiles - self.mean) @ self.basis
        missed = profiles - self.mean - linear @ self.basis.T
        features = torch.stack([4 * profiles - 1, torch.asinh(RESIDUAL_GAIN * missed)], dim=1)
        for convolution in self.down:
            features = silu(convolution(features))
        return linear + CORRECTION_GAIN * _through_dense(self.encoder, features.flatten(1))

    def decode_unclipped(self, latents: torch.Tensor) -> torch.Tensor:
        """Training looks below zero too, or a point that fell there could never come back."""
        features = _through_dense(self.decoder, latents / self.scale)
        features = features.unflatten(1, (-1, COARSE_POINTS))
        for convolution in self.up:
            features = convolution(silu(features))
        return self.mean + latents @ self.basis.T + CORRECTION_GAIN * features[:, 0]

    def forward(self, profiles: torch.Tensor) -> torch.Tensor:
        return self.decode_unclipped(self.encode(profiles)).relu()

    def weights(self) -> dict[str, np.ndarray]:
        return {name: value.numpy().copy() for name, value in self.state_dict().items()}

    def load_weights(self, weights: Mapping[str, np.ndarray]) -> None:
        self.load_state_dict({name: torch.tensor(weights[name]) for name in self.state_dict()})

    @torch.no_grad()
    def start_at_pca(self, profiles: torch.Tensor) -> None:
        variances, vectors = torch.linalg.eigh(torch.cov(profiles.T.double()))
        self.mean.copy_(profiles.mean(0))
        self.basis.copy_(vectors.flip(1)[:, :LATENT])
        # Half-whitened: the fine components are heard, and their rare large values do not swamp.
        self.scale.copy_(variances.flip(0)[:LATENT].clamp(min=1e-8) ** 0.25)
        for last in (self.encoder[-1], self.up[-1]):
            for parameter in last.parameters():
                parameter.zero_()
