"""A parent and daughter decay chain, and the net rate of a detector that counts both.

With implantation rate R, the activities P and D obey P' = λp·(R − P) and D' = λd·(P − D).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class DecayChain:
    half_lives_s: tuple[float, float]

    def advance(
        self, parent: float, daughter: float, implanting: float, elapsed_s: float
    ) -> tuple[float, float]:
        """Bateman's solution for the two activities, all in 1/s."""
        parent_rate, daughter_rate = (math.log(2) / half_life for half_life in self.half_lives_s)
        # (e^−λp·t − e^−λd·t) / (λd − λp), in a form that holds for equal half-lives too.
        gap = abs(daughter_rate - parent_rate) * elapsed_s
        slower = math.exp(-min(parent_rate, daughter_rate) * elapsed_s)
        feeding = elapsed_s * slower * (-math.expm1(-gap) / gap if gap else 1)
        return (
            implanting + (parent - implanting) * math.exp(-parent_rate * elapsed_s),
            implanting
            + (daughter - implanting) * math.exp(-daughter_rate * elapsed_s)
            + (parent - implanting) * daughter_rate * feeding,
        )

    def fit_beam_off(
        self, times_s: Sequence[float], rates: Sequence[float]
    ) -> tuple[float, float, float]:
        """The parent's and the daughter's activity at the first sample, and the dark rate."""
        from scipy.optimize import nnls  # slow to import, and few runs need it

        design = np.array(
            [
                (sum(self.advance(1, 0, 0, t)), sum(self.advance(0, 1, 0, t)), 1)
                for t in np.subtract(times_s, times_s[0])
            ]
        )
        observed = np.asarray(rates)
        weights = 1 / np.sqrt(np.maximum(observed, 1e-3 * observed.max() + 1e-12))  # Poisson
        parent, daughter, dark = nnls(design * weights[:, None], observed * weights)[0]
        return parent, daughter, dark


class NetRate:
    """Follows the chain from a beam-off fit on, so that earlier settings flatter no later one."""

    def __init__(self, chain: DecayChain, times_s: Sequence[float], rates: Sequence[float]) -> None:
        self._chain = chain
        parent, daughter, self._dark = chain.fit_beam_off(times_s, rates)
        self._activities = chain.advance(parent, daughter, 0, times_s[-1] - times_s[0])
        self._time_s = times_s[-1]

    def observe(self, time_s: float, rate: float) -> tuple[float, float]:
        """The implantation rate since the last reading, and the background in this one."""
        elapsed_s, self._time_s = time_s - self._time_s, time_s
        if elapsed_s <= 0:
            return math.nan, math.nan
        background = self._dark + sum(self._chain.advance(*self._activities, 0, elapsed_s))
        implanting = (rate - background) / sum(self._chain.advance(0, 0, 1, elapsed_s))
        self._activities = self._chain.advance(*self._activities, implanting, elapsed_s)
        return implanting, background
