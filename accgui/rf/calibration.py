"""What held-out normal pulses say about each test: its tail, and which pulses do not belong."""

import numpy as np

from accgui.rf.scorer import TESTS, Levels

MOST_FAULTS = 0.12
"""The largest share of the training pulses that may be left out as faults."""
_OUTLIER_SPREADS = 5
_NARROW = 0.2
_MOST_STRETCH = 4.0
_RANGE, _NOVELTY = TESTS.index("range"), TESTS.index("novelty")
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
    offset = -start * gain - np.log10(share)
    doubt = _heaviness(median, high)
    # Where the noise is Gaussian, the filters are the better judges; elsewhere, the neighbours.
    novelty_weight = np.clip((np.median(doubt[:_NOVELTY]) - 1) / 4, 0.05, 1)
    gain[_NOVELTY] *= novelty_weight
    offset[_NOVELTY] *= novelty_weight
    doubt[_NOVELTY] = 1
    trusted = 3 + np.log2(doubt).clip(max=3)
    # Among shapes that vary this widely, a filter must go further still to outrank a neighbour.
    offset[:_NOVELTY] -= np.clip(doubt[:_RANGE].max() - _MOST_STRETCH, 0, _MOST_STRETCH)
    slope = np.full_like(doubt, 1 / min(doubt[:_RANGE].max(), _MOST_STRETCH))
    slope[_RANGE], slope[_NOVELTY] = 1 / min(doubt[_RANGE, 0], _MOST_STRETCH), 1
    return Levels(*np.array([gain, offset - trusted, doubt, trusted, slope], np.float32))


def _heaviness(median: np.ndarray, high: np.ndarray) -> np.ndarray:
    """How much wider each test's spread is than under Gaussian noise, squared; at least 1."""
    expected = _GAUSSIAN_WIDTH * median + 1e-6
    expected[_RANGE] = np.maximum(expected[_RANGE], 1.1)  # the length of a few Gaussian codes
    return np.asarray(np.maximum((high - median) / expected, 1) ** 2)


def find_faults(tests: np.ndarray) -> np.ndarray:
    """The pulses far beyond a log-normal fitted to the bulk of any test."""
    logs = np.log1p(np.nan_to_num(tests[:_NOVELTY], nan=np.inf))
    median, high = np.quantile(logs, [0.5, 0.84], axis=1, keepdims=True)
    width = np.maximum(high - median, 0.03)
    width *= np.maximum(width / _NARROW, 1)  # shapes that vary widely have rare normal families
    spreads = ((logs - median) / width).max(axis=0)
    return np.asarray(spreads > max(_OUTLIER_SPREADS, np.quantile(spreads, 1 - MOST_FAULTS)))


def central_pulses(pulses: np.ndarray) -> np.ndarray:
    """A first guess at the normal ones, which no fault can spoil: those nearest the median."""
    distances = np.abs(pulses - np.median(pulses, axis=0).astype(float))
    typical = np.median(distances.mean(axis=2), axis=0)
    furthest = (distances.max(axis=2) / np.where(typical > 0, typical, np.inf)).max(axis=1)
    return np.asarray(furthest <= np.quantile(furthest, 1 - MOST_FAULTS))
