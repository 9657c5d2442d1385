"""The trained network in numpy, so that using it needs no torch. It mirrors `network.py`."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from accgui.pulses.layout import COARSE_POINTS, CORRECTION_GAIN, LATENT, RESIDUAL_GAIN, STRIDES
from accgui.pulses.shapes import POINTS

_BATCH = 256


def _silu(values: np.ndarray) -> np.ndarray:
    half = 0.5 * values
    return half + half * np.tanh(half)


def _in_batches(
    apply: Callable[[np.ndarray], np.ndarray], values: np.ndarray, width: int
) -> np.ndarray:
    rows = np.asarray(values, np.float32).reshape(-1, values.shape[-1])
    results = np.empty((len(rows), width), np.float32)
    for begin in range(0, len(rows), _BATCH):
        results[begin : begin + _BATCH] = apply(rows[begin : begin + _BATCH])
    return results.reshape(*values.shape[:-1], width)


class Autoencoder:
    """Both directions take one vector or any stack of them. Inside, channels come last."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self.weights = weights
        self._mean, self._basis = weights["mean"], weights["basis"]

    def encode(self, profiles: np.ndarray) -> np.ndarray:
        return _in_batches(self._encode, profiles, LATENT)

    def decode(self, latents: np.ndarray) -> np.ndarray:
        """Intensities, which are never negative."""
        return _in_batches(self._decode, latents, POINTS)

    def _encode(self, profiles: np.ndarray) -> np.ndarray:
        linear = (profiles - self._mean) @ self._basis
        missed = profiles - self._mean - linear @ self._basis.T
        features = np.stack([4 * profiles - 1, np.arcsinh(RESIDUAL_GAIN * missed)], axis=-1)
        for (kernel, bias), stride in zip(self._layers("down"), STRIDES, strict=True):
            padded = np.pad(features, ((0, 0), (stride // 2, stride // 2), (0, 0)))
            patches = sliding_window_view(padded, 2 * stride, axis=1)[:, ::stride]
            features = _silu(np.tensordot(patches, kernel, ([2, 3], [1, 2])) + bias)
        flat = features.swapaxes(1, 2).reshape(len(profiles), -1)
        return linear + CORRECTION_GAIN * self._through_dense("encoder", flat)

    def _decode(self, latents: np.ndarray) -> np.ndarray:
        count = len(latents)
        features = self._through_dense("decoder", latents / self.weights["scale"])
        features = features.reshape(count, -1, COARSE_POINTS).swapaxes(1, 2)
        for (kernel, bias), stride in zip(self._layers("up"), STRIDES[::-1], strict=True):
            patches = np.tensordot(_silu(features), kernel.swapaxes(1, 2), 1)
            summed = np.zeros((count, patches.shape[1] + 1, stride, len(bias)), np.float32)
            summed[:, :-1] = patches[:, :, :stride]
            summed[:, 1:] += patches[:, :, stride:]
            features = summed.reshape(count, -1, len(bias))[:, stride // 2 : -stride // 2] + bias
        linear = self._mean + latents @ self._basis.T
        return np.maximum(linear + CORRECTION_GAIN * features[..., 0], 0)

    def _through_dense(self, name: str, features: np.ndarray) -> np.ndarray:
        first, *middle, last = self._layers(name)
        features = _silu(features @ first[0].T + first[1])
        for weight, bias in middle:
            features = features + _silu(features @ weight.T + bias)
        return features @ last[0].T + last[1]

    def _layers(self, name: str) -> list[tuple[np.ndarray, np.ndarray]]:
        count = sum(key.startswith(f"{name}.") for key in self.weights) // 2
        return [
            (self.weights[f"{name}.{index}.weight"], self.weights[f"{name}.{index}.bias"])
            for index in range(count)
        ]
