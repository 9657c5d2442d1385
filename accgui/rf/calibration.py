"""What held-out normal pulses say about each test: its tail, and which pulses do not belong."""

import numpy as np

from accgui.rf.scorer import TESTS, Levels

MOST_FAULTS = 0.12
"""The largest share of the training pulses that may be left out as faults."""
_OUTLIER_SPREADS = 5
_NOVELTY = TESTS.index("novelty")
_GAUSSIAN_WIDTH = 0.25
"""A test's 90th percentile exceeds its median by less than this share under Gaussian noise."""


def fit_levels(tests: np.ndarray) -> Levels:
    """An exponential tail for each test, which errs on the safe side for Gaussian noise."""
    count = tests.shape[1]
    share = float(np.clip(30 / count, 0.03, 0.2))
    median, high, start = np.quantile(tests, [0.5, 0.9, 1 - share], axis=1, keepdims=True)
    excess = np.maximum(tests - start, 0).mean(axis=1, keepdims=True) / share
    decade = np.log(10) * excess * (1 + 1 / np.sqrt(share * count))
    gain = 1 / np.maximum(decade, 0.02 * start + 0.1)
    doubt = np.maximum((high - median) / (_GAUSSIAN_WIDTH * median + 1e-6), 1) ** 2
    offset = -start * gain - np.log10(share)
    # Where the noise is Gaussian, the filters are the better judges; elsewhere, the neighbours.
    novelty_weight = np.clip((np.median(doubt[:_NOVELTY]) - 1) / 4, 0.05, 1)
    gain[_NOVELTY] *= novelty_weight
    offset[_NOVELTY] *= novelty_weight
    doubt[_NOVELTY] = 1
    trusted = 3 + np.log2(doubt).clip(max=3)
    return Levels(*(each.astype(np.float32) for each in (gain, offset - trusted, doubt, trusted)))


def find_faults(tests: np.ndarray) -> np.ndarray:
    """The pulses far beyond a log-normal fitted to the bulk of any test."""
    logs = np.log1p(np.nan_to_num(tests[:_NOVELTY], nan=np.inf))
    median, high = np.quantile(logs, [0.5, 0.84], axis=1, keepdims=True)
    spreads = ((logs - median) / np.maximum(high - median, 0.03)).max(axis=0)
    return np.asarray(spreads > max(_OUTLIER_SPREADS, np.quantile(spreads, 1 - MOST_FAULTS)))


def central_pulses(pulses: np.ndarray) -> np.ndarray:
    """A first guess at the normal ones, which no fault can spoil: those nearest the median."""
    distances = np.abs(pulses - np.median(pulses, axis=0))
    typical = np.median(distances.mean(axis=2), axis=0)
    furthest = (distances.max(axis=2) / np.where(typical > 0, typical, np.inf)).max(axis=1)
    return np.asarray(furthest <= np.quantile(furthest, 1 - MOST_FAULTS))
