"""Matched filters over a pulse's deviation, so that a short fault is not diluted by the rest.

Pulses lie along the last axis here, which keeps every sum a matrix product.
"""

from types import ModuleType
from typing import NamedTuple

import numpy as np

from accgui.rf.autoencoder import Array


class CoarseScan(NamedTuple):
    """Steps, bumps and slow tones, weighed against the noise and the normal jitter alike."""

    cosines: Array
    """(cosines, samples)"""
    precision: Array
    """The inverse covariance of all signals' cosine amplitudes."""
    shapes: Array
    """(signals, templates, cosines)"""
    tones: Array
    """(signals, 2 × templates, cosines): the real parts, then the imaginary ones."""

    def weigh(self, straight: Array) -> Array:
        """(signals, cosines, pulses)"""
        count, samples = self.cosines.shape
        amplitudes = straight.reshape(-1, samples) @ self.cosines.T
        weighed = self.precision @ amplitudes.reshape(-1, self.precision.shape[0]).T
        return weighed.reshape(self.shapes.shape[0], count, -1)

    def powers(self, straight: Array) -> tuple[Array, Array]:
        """Each shape's and each tone's squared response, in units of its normal variance."""
        weighed = self.weigh(straight)
        shapes, tones = self.shapes @ weighed, self.tones @ weighed
        shapes *= shapes
        tones *= tones
        half = tones.shape[1] // 2
        return shapes, tones[:, :half] + tones[:, half:]


class FineScan(NamedTuple):
    """Spikes, fast tones and bursts of noise, in the residual whitened block by block."""

    block_samples: Array
    """(blocks, samples in a block)"""
    filters: Array
    """(signals, 1, filters, samples in a block): the spikes, then the tones."""
    spike_count: Array
    """Its length is the number of spike filters."""
    bands: Array
    """(bands, filters): sums of squared responses, for a block's energy and for each tone."""
    runs: Array
    """(runs, blocks)"""
    run_gain: Array
    run_offset: Array
    """With the gain, it standardises the root of each band's power in each run."""

    def blocks(self, residual: Array) -> Array:
        """(signals, blocks, samples in a block, pulses)"""
        signals, (count, length) = self.filters.shape[0], self.block_samples.shape
        if residual.shape[1] == signals * count * length:
            return residual.T.reshape(signals, count, length, -1)
        return residual.T.reshape(signals, residual.shape[1] // signals, -1)[:, self.block_samples]

    def powers(self, residual: Array, xp: ModuleType = np) -> tuple[Array, Array]:
        """The spikes' squared responses, and the standardised bursts."""
        squares = self.filters @ self.blocks(residual)
        squares *= squares
        signals, blocks = squares.shape[:2]
        in_runs = self.runs @ (self.bands @ squares).reshape(signals, blocks, -1)
        bursts = xp.sqrt(in_runs).reshape(self.run_gain.shape[0], -1)
        bursts *= self.run_gain
        bursts -= self.run_offset
        return squares[:, :, : self.spike_count.shape[0]], bursts
