"""Rising transforms that make an objective look like a draw from a Gaussian process."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Warp:
    """Box-Cox of the distance from `pole`: `side` is +1 for values above it, −1 for below."""

    pole: float = 0
    side: int = 1
    power: float = 1

    def __call__(self, merit: np.ndarray) -> np.ndarray:
        distance = self.side * (merit - self.pole)
        return self.side * (distance**self.power if self.power else np.log(distance))

    def inverse(self, warped: np.ndarray) -> np.ndarray:
        value = self.side * warped
        if self.power == 1:
            return self.pole + warped
        distance = np.maximum(value, 0) ** (1 / self.power) if self.power else np.exp(value)
        return self.pole + self.side * distance

    def log_slope(self, merit: np.ndarray) -> float:
        """Summed over the values: what makes the evidence of two warps comparable."""
        distance = self.side * (merit - self.pole)
        if self.power == 1:
            return 0.0
        return float(np.sum((self.power - 1) * np.log(distance) + np.log(self.power or 1)))


def is_size(merit: np.ndarray) -> bool:
    """Whether this looks like a size or an error that is minimised, with zero not far below."""
    return bool(0 < -merit.max() < 3 * np.ptp(merit))


def candidate_warps(merit: np.ndarray) -> list[Warp]:
    """`merit` is the objective, turned so that larger is better. The first is the usual best."""
    low, high = merit.min(), merit.max()
    spread = high - low
    if spread == 0:
        return [Warp()]
    if is_size(merit):
        return [Warp(0, -1, 0), Warp(0, -1, 0.5)]
    if 0 <= low < spread:  # a count or an intensity that is maximised
        pole = -0.01 * spread
        return [Warp(pole, 1, 0.5), Warp(pole, 1, 0), Warp()]
    gap_above = max(high - np.quantile(merit, 0.75), 0.01 * spread)
    return [Warp(), Warp(high + gap_above, -1, 0), Warp(low - 0.1 * spread, 1, 0)]
