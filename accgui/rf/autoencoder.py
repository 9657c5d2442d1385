"""The autoencoder's forward pass: a linear path, and a gated hidden layer for what bends.

The same code runs on numpy arrays, for scoring, and on torch tensors, for the ONNX export.
"""

from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

Array = Any
"""A numpy array or a torch tensor."""


def gated(codes: Array, weights: Array, bias: Array, xp: ModuleType = np) -> Array:
    """Quadratic near the centre, as smooth jitter is, and linear far from it."""
    both = codes @ weights + bias
    half = both.shape[1] // 2
    return both[:, :half] * xp.tanh(both[:, half:])


class Autoencoder(NamedTuple):
    """Works on deviations: flattened pulses, less the mean pulse, in units of the noise."""

    hidden: Array
    """(values, 2 × units): the leading codes' encoder and the hidden layer, multiplied out."""
    hidden_bias: Array
    bend: Array
    """(units, values): the part of a normal pulse that is not linear in its codes."""
    bend_bias: Array
    components: Array
    """(codes, values), orthonormal: the linear path."""
    code_weights: Array
    """One over each code's normal spread."""

    def run(self, deviations: Array, xp: ModuleType = np) -> tuple[Array, Array, Array]:
        """The deviations without their bend, their codes, and what is not reconstructed."""
        straight = deviations
        if len(self.bend):
            units = gated(deviations, self.hidden, self.hidden_bias, xp)
            straight = deviations - (units @ self.bend + self.bend_bias)
        codes = straight @ self.components.T
        return straight, codes, straight - codes @ self.components
