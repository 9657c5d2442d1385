"""Who learns from which rows. Every split is of settings, so repeats never straddle one."""

from dataclasses import dataclass

import numpy as np

_LEAST_FOR_HOLD_OUT = 1500
"""Settings. With fewer, one held-out part would be too small to calibrate on."""
_HOLD_OUT = 0.15
_MOST_HELD_OUT = 3000


@dataclass(frozen=True)
class Splits:
    """A row of `held_out` masks what one team of networks never sees. The last team is kept."""

    held_out: np.ndarray
    sentence: str

    @classmethod
    def of(cls, groups: np.ndarray, rng: np.random.Generator) -> "Splits":
        settings = groups.max() + 1
        rank = rng.permutation(settings)[groups]
        if settings >= _LEAST_FOR_HOLD_OUT:
            held = rank < min(_HOLD_OUT * settings, _MOST_HELD_OUT)
            return cls(held[None], f"Intervals were calibrated on {held.sum():,} held-out rows.")
        folds = 3 if settings > 400 else 5
        # The extra team holds nothing out.
        held_out = rank % folds == np.arange(folds + 1)[:, None]
        return cls(held_out, f"Intervals were calibrated by {folds}-fold cross-validation.")

    def among(
        self, members: int, groups: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Masks of the rows that each network fits, and of those by which it stops early."""
        fitted, checked = [], []
        for held in self.held_out:
            own = rng.permutation(np.unique(groups[~held]))
            count = max(1, round(len(own) * (0.15 if len(own) < 1000 else 0.06)))
            for member in range(members):
                checked.append(np.isin(groups, np.roll(own, -member * count)[:count]))
                fitted.append(~held & ~checked[-1])
        return np.array(fitted), np.array(checked)
