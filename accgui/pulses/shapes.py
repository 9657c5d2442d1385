"""A pulse on the model's grid, and the numbers that describe it."""

from dataclasses import dataclass, replace

import numpy as np

from accgui.errors import InputError

POINTS = 512
WINDOW_PS = 40.0
SUPPORT_PS = 30.0
SUPPORT_LEVEL = 0.01
NOMINAL_STEP_PS = WINDOW_PS / POINTS
TICKS = np.arange(POINTS) - (POINTS - 1) / 2
"""The centre of each point's bin, in steps from the middle of the window."""


@dataclass(frozen=True, eq=False)
class Pulse:
    profile: np.ndarray
    """Intensity at 512 points, with a peak near 1."""
    step_ps: float
    """The real time between two points."""
    name: str = ""
    is_timed: bool = True
    """False if the source had no time axis, so that `step_ps` is only nominal."""

    @property
    def time_ps(self) -> np.ndarray:
        return TICKS * self.step_ps

    @property
    def fwhm_ps(self) -> float:
        return full_width(self.profile) * self.step_ps

    @property
    def density_per_ps(self) -> np.ndarray:
        return self.profile / (self.profile.sum(dtype=float) * self.step_ps)

    def lasting(self, fwhm_ps: float) -> "Pulse":
        """The same shape, stretched to another full width at half maximum."""
        if not 0 < fwhm_ps < np.inf:
            raise InputError(f"a duration must be positive, not {fwhm_ps:g} ps")
        return replace(self, step_ps=fwhm_ps / full_width(self.profile), is_timed=True)


def full_width(profile: np.ndarray, level: float = 0.5) -> float:
    """Points between the outermost crossings of `level` times the peak."""
    padded = np.pad(profile, 1)
    height = level * padded.max()
    if height <= 0:
        return float(profile.size)
    first, last = np.flatnonzero(padded > height)[[0, -1]]
    begin = np.interp(height, padded[[first - 1, first]], [first - 1, first])
    return float(np.interp(height, padded[[last + 1, last]], [last + 1, last]) - begin)


def snr_db(profiles: np.ndarray, reconstructions: np.ndarray, pooled: bool = False) -> np.ndarray:
    """Signal energy over error energy: for each pulse, or pooled over all of them."""
    axis = None if pooled else -1
    signal = np.sum(np.square(profiles, dtype=float), axis)
    error = np.sum(np.square(profiles - reconstructions, dtype=float), axis)
    return 10 * np.log10(signal / np.maximum(error, 1e-30))
