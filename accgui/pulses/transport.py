"""Profiles as distributions in time: quantiles, W2 distances, geodesics and emission times.

A profile is constant within each point's bin, so its quantile function is piecewise linear.
"""

import numpy as np

from accgui.errors import InputError
from accgui.pulses.shapes import NOMINAL_STEP_PS, POINTS, Pulse

MOST_TIMES = 10_000_000
SAME_PS = 1e-3
"""Shapes closer than this differ only by the decoder's rounding."""
_EDGES = np.arange(POINTS + 1) - POINTS / 2
_GAUSS_NODES = 0.5 + np.array([-0.5, 0.5]) / np.sqrt(3)


def cumulative(profiles: np.ndarray) -> np.ndarray:
    """The share of each profile's area that lies before each bin edge."""
    sums = np.cumsum(np.insert(profiles, 0, 0, axis=-1), axis=-1, dtype=float)
    if not (sums[..., -1] > 0).all():
        raise InputError("this point of the latent space decodes to no light at all")
    return sums / sums[..., -1:]


def quantiles(profiles: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """In points from the window's middle."""
    shares = cumulative(profiles).reshape(-1, POINTS + 1)
    found = np.array([np.interp(levels, row, _EDGES) for row in shares])
    return found.reshape(*profiles.shape[:-1], *levels.shape)


def _common_levels(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Between two of these, both quantile functions are straight."""
    return np.union1d(cumulative(first), cumulative(second))


def w2_ps(
    first: np.ndarray,
    second: np.ndarray,
    first_step_ps: float = NOMINAL_STEP_PS,
    second_step_ps: float = NOMINAL_STEP_PS,
) -> float:
    """The exact Wasserstein-2 distance. With the default steps it compares shapes alone."""
    levels = _common_levels(first, second)
    shares = np.diff(levels)
    nodes = levels[:-1, None] + shares[:, None] * _GAUSS_NODES
    gaps = first_step_ps * quantiles(first, nodes) - second_step_ps * quantiles(second, nodes)
    return float(np.sqrt(shares @ np.square(gaps).mean(axis=1)))


def timed_w2_ps(first: Pulse, second: Pulse) -> float | None:
    """In real time, with the centroids aligned. None unless both durations are known."""
    if not (first.is_timed and second.is_timed):
        return None
    return w2_ps(first.profile, second.profile, first.step_ps, second.step_ps)


def path_ratio(profiles: np.ndarray) -> float:
    """ρ: the path's W2 length over the W2 distance between its ends. A geodesic has 1."""
    direct = w2_ps(profiles[0], profiles[-1])
    return sum(map(w2_ps, profiles[:-1], profiles[1:])) / direct if direct > SAME_PS else 1.0


def exact_geodesic(first: np.ndarray, second: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Profiles with a peak of 1, whose quantile functions are averages of those of the ends."""
    corners = _common_levels(first, second)
    # Just inside each stretch, so that a dark gap in either pulse stays a jump.
    levels = (corners[:-1, None] + np.diff(corners)[:, None] * (1e-6, 1 - 1e-6)).ravel()
    start, end = quantiles(first, levels), quantiles(second, levels)
    profiles = np.diff([np.interp(_EDGES, start + s * (end - start), levels) for s in shares])
    return profiles / profiles.max(axis=1, keepdims=True)


def emission_times_ps(pulse: Pulse, count: int, seed: int = 0) -> np.ndarray:
    """Inverse transform sampling: uniform draws through the quantile function."""
    if not 1 <= count <= MOST_TIMES:
        raise InputError(f"the number of times must be from 1 to {MOST_TIMES:,}, not {count:,}")
    return pulse.step_ps * quantiles(pulse.profile, np.random.default_rng(seed).random(count))


def emission_histogram(pulse: Pulse, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The density per ps of the drawn times, and the edges of its 64 bins."""
    return np.histogram(emission_times_ps(pulse, count), pulse.step_ps * _EDGES[::8], density=True)
