"""The shapes that a residual is scanned for. A template is a row, with a value for each sample."""

import numpy as np

BLOCK = 32
"""Samples in a block of the fine scan."""
_SPIKE_WIDTHS = (1, 2, 4)


def cosine_basis(samples: int, count: int) -> np.ndarray:
    """The slowest `count` orthonormal cosines. Stationary noise is uncorrelated between them."""
    basis = np.cos(np.pi * np.outer(np.arange(count), np.arange(samples) + 0.5) / samples)
    return np.asarray(basis / np.linalg.norm(basis, axis=1, keepdims=True))


def windows(length: int, width: int, hop: float) -> np.ndarray:
    """Boxes of one width, about `hop` widths apart, from one end to the other."""
    count = int(np.ceil((length - width) / max(1.0, hop * width))) + 1
    starts = np.linspace(0, length - width, count).round()[:, None]
    return ((np.arange(length) >= starts) & (np.arange(length) < starts + width)).astype(float)


def shapes(samples: int, cosines: int) -> np.ndarray:
    """Bumps at every scale that `cosines` resolve, and steps that stay, grow or die away."""
    finest = samples / cosines
    widths = np.unique(np.geomspace(min(1.5 * finest, samples), samples, 8).round().astype(int))
    bumps = [windows(samples, width, 0.4 if width < 4 * finest else 0.2) for width in widths]
    since = np.arange(samples) - np.linspace(0, samples, cosines // 2, endpoint=False)[:, None]
    after, age = since >= 0, np.maximum(since, 0) / samples
    return np.vstack([*bumps, after, after * np.exp(-8 * age), (after * (age + 1e-3))[::2]])


def slow_tones(samples: int, cosines: int) -> np.ndarray:
    """Complex tones, an eighth to a half of the pulse long, up to the last cosine's frequency."""
    bank = []
    for parts, hop in ((2, 0.25), (4, 0.5), (8, 0.5)):
        cycles = np.arange(1.5, max(cosines / 2 / parts, 1.5) + 0.1, 0.5) * parts
        waves = np.exp(2j * np.pi * np.outer(cycles, np.arange(samples)) / samples)
        boxes = windows(samples, max(1, samples // parts), hop)
        bank.append((boxes[:, None] * waves).reshape(-1, samples))
    return np.vstack(bank)


def spikes(block: int) -> np.ndarray:
    """The first `block` rows are the single samples."""
    return np.vstack([windows(block, width, 0.5) for width in _SPIKE_WIDTHS if width <= block])


def fast_tones(block: int, slowest: float) -> np.ndarray:
    """Complex tones a block long, from `slowest` cycles a sample up."""
    frequencies = np.arange(0.5 - 0.25 / block, min(slowest, 0.25), -0.75 / block)
    return np.exp(2j * np.pi * np.outer(frequencies, np.arange(block)))


def block_runs(blocks: int) -> np.ndarray:
    """Sums over 1, 2, 4… neighbouring blocks, but none under a 64th of a long pulse."""
    powers = 2 ** np.arange(int(np.log2(blocks)) + 1)
    widths = sorted({*powers[powers >= blocks / 64], blocks})
    return np.vstack([windows(blocks, width, 0.5) for width in widths])


def block_samples(samples: int) -> np.ndarray:
    """The sample numbers in each block. Blocks overlap where they do not divide the pulse."""
    block = min(BLOCK, samples)
    starts = np.linspace(0, samples - block, -(-samples // block)).round().astype(np.int64)
    return starts[:, None] + np.arange(block)
