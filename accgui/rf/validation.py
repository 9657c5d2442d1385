"""Faults staged on held-out normal pulses, by which models are judged and compared."""

from typing import NamedTuple

import numpy as np

STAGED_SIZES = (0.005, 0.2)
"""As a share of the signal's range. I and Q share the larger of theirs."""


class Curves(NamedTuple):
    false_share: np.ndarray
    found_share: np.ndarray
    precision: np.ndarray

    @property
    def roc_auc(self) -> float:
        return float(np.trapezoid(self.found_share, self.false_share))

    @property
    def pr_auc(self) -> float:
        return float(np.diff(self.found_share) @ self.precision[1:])

    @property
    def best_f1(self) -> float:
        total = np.maximum(self.precision + self.found_share, 1e-12)
        return float(np.max(2 * self.precision * self.found_share / total))


def curves(normal_scores: np.ndarray, fault_scores: np.ndarray) -> Curves:
    """ROC and PR. In numpy, since the window draws them and scikit-learn costs it 100 MB."""
    cuts = np.unique(np.r_[normal_scores, fault_scores])[::-1]
    false, found = (
        np.r_[0, len(scores) - np.searchsorted(np.sort(scores), cuts)]
        for scores in (normal_scores, fault_scores)
    )
    precision = np.r_[1, found[1:] / (found + false)[1:]]
    return Curves(false / false[-1], found / found[-1], precision)


def stage_faults(pulses: np.ndarray, is_iq: bool, rng: np.random.Generator) -> np.ndarray:
    """A copy of the pulses, each with a step, a bump, a spike or a tone in one signal."""
    count, signals, samples = pulses.shape
    ranges = np.median(np.ptp(pulses.astype(float), axis=2), axis=0)
    ranges = np.full(signals, ranges.max()) if is_iq else np.where(ranges > 0, ranges, 1.0)
    since = np.arange(samples) - rng.integers(samples // 10, samples * 9 // 10, (count, 1))
    width = np.maximum(rng.uniform(0.02, 0.2, (count, 1)) * samples, 2)
    within = (since >= 0) & (since < width)
    tone = within * np.cos(2 * np.pi * since / rng.uniform(4, 20, (count, 1)))
    shapes = np.choose(np.arange(count)[:, None] % 4, [since >= 0, within, since == 0, tone])
    least, most = np.log(STAGED_SIZES)
    sizes = np.exp(rng.uniform(least, most, count)) * rng.choice([-1, 1], count)
    struck = rng.integers(signals, size=count)
    staged = pulses.astype(np.result_type(pulses, np.float32))
    staged[np.arange(count), struck] += (sizes * ranges[struck])[:, None] * shapes
    return staged
