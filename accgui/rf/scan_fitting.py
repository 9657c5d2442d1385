"""Fits the scans' filters to the noise that the autoencoder leaves."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from accgui.rf import templates
from accgui.rf.autoencoder import Autoencoder
from accgui.rf.scan import CoarseScan, FineScan
from accgui.rf.scorer import Scaling

_FINEST_GRID = 512
_MOST_COSINES = 64
_MOST_COSINES_IN_ALL = 1024


def single(*arrays: np.ndarray) -> list[np.ndarray]:
    return [np.ascontiguousarray(array, np.float32) for array in arrays]


def smooth(variances: np.ndarray, count: int) -> np.ndarray:
    """Variances estimated from few pulses borrow from their neighbours, but never hide a peak."""
    smoothed = uniform_filter1d(variances, 1 + 2 * min(4, 1000 // count), axis=-1)
    return np.maximum(smoothed, variances * (1 - 3 * np.sqrt(2 / count))).clip(0)


def _axes(mean: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """Two signals with one noise are I and Q, whose faults lie along the field or across it."""
    typical = np.median(gain, axis=1)
    if len(mean) != 2 or typical.max() > 1.3 * typical.min():
        return np.eye(len(mean))
    return np.asarray(np.linalg.svd(mean * typical[:, None], full_matrices=False)[0].T)


def fit_coarse(
    straight: np.ndarray,
    residual: np.ndarray,
    autoencoder: Autoencoder,
    scaling: Scaling,
    signals: int,
) -> CoarseScan:
    gain = scaling.gain.reshape(signals, -1)
    samples = gain.shape[1]
    count = min(samples, _MOST_COSINES, max(8, _MOST_COSINES_IN_ALL // signals))
    cosines = templates.cosine_basis(samples, count).astype(np.float32)

    def amplitudes(rows: np.ndarray) -> np.ndarray:
        return (rows.reshape(-1, samples) @ cosines.T).reshape(len(rows), -1)

    modes = amplitudes(autoencoder.components).astype(float)
    noise = np.mean(amplitudes(residual) ** 2, axis=0) / np.maximum(1 - np.sum(modes**2, 0), 0.1)
    noise = smooth(noise.reshape(signals, count), len(straight)).ravel() + 0.01
    jitter = modes / autoencoder.code_weights[:, None]
    precision = np.linalg.inv(jitter.T @ jitter + np.diag(noise))
    turned = np.kron(_axes(scaling.mean.reshape(signals, -1), gain), np.eye(count))
    precision, expected = turned @ precision, turned @ precision @ turned.T
    weighed = (amplitudes(straight) @ precision.T).reshape(-1, signals, count).swapaxes(0, 1)
    covariance = weighed.swapaxes(1, 2) @ weighed / len(straight)
    own = np.einsum("sisj->sij", expected.reshape(signals, count, signals, count))
    covariance += 0.05 * own  # a signal that never moved in training has no covariance

    # The templates are smooth, so a long pulse's are drawn on a coarser grid.
    grid = min(samples, _FINEST_GRID)
    weights = gain[:, np.linspace(0, samples - 1, grid).astype(int)] / gain.max(axis=1)[:, None]
    projection = (templates.cosine_basis(grid, count) * weights[:, None]).swapaxes(1, 2)

    def standardise(bank: np.ndarray) -> np.ndarray:
        projected = bank @ projection
        variance = np.sum((projected @ covariance) * projected.conj(), axis=2, keepdims=True).real
        return np.asarray(projected / np.sqrt(variance + 1e-30))

    tones = standardise(templates.slow_tones(grid, count))
    shapes = standardise(templates.shapes(grid, count))
    return CoarseScan(*single(cosines, precision, shapes, np.hstack([tones.real, tones.imag])))


def fit_fine(residual: np.ndarray, signals: int, cosines: int) -> FineScan:
    samples = residual.shape[1] // signals
    positions = templates.block_samples(samples)
    length = positions.shape[1]
    blocks = residual.reshape(-1, signals, samples)[:, :, positions].swapaxes(0, 1)
    blocks = blocks.reshape(signals, -1, length)
    covariance = (blocks.swapaxes(1, 2) @ blocks).astype(float) / blocks.shape[1]
    covariance += (0.02 + length / blocks.shape[1]) * np.eye(length)
    precision = np.linalg.inv(covariance)
    spikes, tones = templates.spikes(length), templates.fast_tones(length, cosines / samples / 2)
    bank = np.vstack([spikes, tones.real, tones.imag])
    filters = bank @ precision
    filters /= np.sqrt(np.sum(filters * bank, axis=2, keepdims=True))
    halves = templates.windows(length, max(1, length // 2), 1.0)
    energy = np.pad(np.vstack([np.ones(length), halves]), ((0, 0), (0, len(bank) - length)))
    pairs = np.hstack([np.zeros((len(tones), len(spikes))), *[np.eye(len(tones))] * 2])
    bands, runs = np.vstack([energy, pairs]), templates.block_runs(len(positions))
    ones = np.ones((signals * len(runs) * len(bands), 1))
    parts = filters[:, None], np.zeros(len(spikes)), bands, runs, ones, 0 * ones
    scan = FineScan(positions, *single(*parts))
    roots = scan.powers(residual[:: 1 + len(residual) // 2000])[1]
    spread = np.maximum(roots.std(axis=1, keepdims=True), 0.5)
    gain, offset = single(1 / spread, roots.mean(axis=1, keepdims=True) / spread)
    return scan._replace(run_gain=gain, run_offset=offset)
