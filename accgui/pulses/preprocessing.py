"""From a measured trace to the 512 points that the model sees.

The four steps: divide by the peak, centre the centroid, stretch the support to 30 ps of a 40 ps
window, and keep 512 points. The stretch is remembered, so that real time can be restored.
"""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter1d, label

from accgui.errors import InputError
from accgui.pulses.shapes import POINTS, SUPPORT_LEVEL, SUPPORT_PS, WINDOW_PS, Pulse

FEWEST_SAMPLES = 5
_LOPSIDED_MARGIN = 1.02
_END_SHARE = 0.05
_STEEPEST_BASELINE = 0.1
"""Ends that differ by more than this share of the peak show a cropped pulse, not a slope."""


class _Support(NamedTuple):
    begin: float
    end: float


def preprocess(values: np.ndarray, time_ps: np.ndarray | None = None, name: str = "") -> Pulse:
    """Without `time_ps`, samples are evenly spaced and the support is taken to last 30 ps."""
    try:
        time, trace = _in_time_order(np.asarray(values, float), time_ps)
        noise = _noise(trace)
        trace = _above_baseline(time, trace, noise)
        support = _support(time, trace, noise)
    except InputError as error:
        raise InputError(f"{name or 'the profile'} {error}") from None
    profile, step = _resampled(time, trace, support)
    if time_ps is None:
        step *= SUPPORT_PS / (support.end - support.begin)
    return Pulse(profile, step, name, is_timed=time_ps is not None)


def _in_time_order(values: np.ndarray, time: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Sorted, without gaps, with repeated times averaged, and scaled to at most 1."""
    time = np.arange(values.size, dtype=float) if time is None else np.asarray(time, float)
    if time.shape != values.shape:
        raise InputError(f"has {values.size} values for {time.size} times")
    known = np.isfinite(values) & np.isfinite(time)
    if not known.any():
        raise InputError("is empty" if np.isnan(values).all() else "has no finite numbers")
    if not values[known].any():
        raise InputError("is all zero")
    time, slot = np.unique(time[known], return_inverse=True)
    if time.size < FEWEST_SAMPLES:
        raise InputError(f"has {time.size} samples, and at least {FEWEST_SAMPLES} are needed")
    trace = np.bincount(slot, values[known] / np.abs(values[known]).max()) / np.bincount(slot)
    if np.ptp(trace) < 1e-9:
        raise InputError("is constant, so it holds no pulse")
    return time, trace


def _ends(values: np.ndarray) -> np.ndarray:
    count = max(2, round(_END_SHARE * values.size))
    return np.array([values[:count], values[-count:]])


def _noise(trace: np.ndarray) -> float:
    """The rms of white noise. Fourth differences ignore the pulse, if it is well sampled."""
    roughness = np.median(np.abs(np.diff(trace, 4))) / (0.6745 * np.sqrt(70))
    return float(min(roughness, 2 * _ends(trace).std(axis=1).max()))


def _above_baseline(time: np.ndarray, trace: np.ndarray, noise: float) -> np.ndarray:
    ends = _ends(trace)
    rest = np.median(ends, axis=1).min()
    if trace.min() < 0 and rest - trace.min() > 3 * (trace.max() - rest):
        trace, ends = -trace, -ends  # a detector whose signal goes negative
    height = trace.max() - ends.min()
    levels = ends.mean(axis=1)
    are_flat = ends.std(axis=1).max() < 2 * noise + 1e-3 * height
    if are_flat and np.ptp(levels) < _STEEPEST_BASELINE * height:
        return trace - np.interp(time, _ends(time).mean(axis=1), levels)
    return trace - np.median(ends[ends <= ends.min() + 5 * noise])


def _support(time: np.ndarray, trace: np.ndarray, noise: float) -> _Support:
    """From the first to the last crossing of 1 % of the peak that noise cannot explain."""
    smooth, noise = _smoothed(trace, noise)
    if smooth.max() <= 5 * noise:
        raise InputError("holds no pulse that stands out from its noise")
    level = max(SUPPORT_LEVEL * smooth.max(), 2.5 * noise)
    stretches, _ = label(smooth > level)
    certain = stretches[smooth > max(level, 5 * noise)]
    first, last = np.flatnonzero(np.isin(stretches, certain))[[0, -1]]

    def crossing(inside: int, outside: int) -> float:
        pair = [np.clip(outside, 0, time.size - 1), inside]
        return float(np.interp(level, smooth[pair], time[pair]))

    return _Support(crossing(first, first - 1), crossing(last, last + 1))


def _smoothed(trace: np.ndarray, noise: float) -> tuple[np.ndarray, float]:
    """Just enough smoothing to find the support, and the noise that is left after it."""
    wanted = (5 * noise / (SUPPORT_LEVEL * max(trace.max(), 1e-12))) ** 2 / (2 * np.sqrt(np.pi))
    samples = min(wanted, np.count_nonzero(trace > trace.max() / 2) / 16, 200)
    if samples < 0.5:
        return trace, noise
    # Zeros beyond the record, since mirroring would double the noise's variance there.
    smooth = gaussian_filter1d(trace, samples, mode="constant")
    return smooth, noise / np.sqrt(2 * np.sqrt(np.pi) * samples)


def _resampled(time: np.ndarray, trace: np.ndarray, support: _Support) -> tuple[np.ndarray, float]:
    """The mean over each of 512 bins, so that dense records do not alias, and the bins' width."""
    length = support.end - support.begin
    scaled = (time - support.begin) / length
    low, high = np.searchsorted(scaled, [-1.1, 2.1])
    near = slice(max(low - 1, 0), high + 1)
    scaled, trace = scaled[near], trace[near]
    with np.errstate(over="ignore", divide="ignore"):  # slopes between vanishing tail values
        area = PchipInterpolator(scaled, trace).antiderivative()
    centroid = 0.5
    for _ in range(3):  # the window decides which tails count, and they move the centroid
        reach = _LOPSIDED_MARGIN * max(centroid, 1 - centroid)
        edges = centroid + max(WINDOW_PS / SUPPORT_PS / 2, reach) * np.linspace(-1, 1, POINTS + 1)
        profile = np.maximum(np.diff(area(np.clip(edges, scaled[0], scaled[-1]))), 0)
        if not profile.any():
            break
        centroid = float(np.clip(np.average(edges[:-1] + edges[1:], weights=profile) / 2, 0, 1))
    return (profile / (profile.max() or 1)).astype(np.float32), (edges[1] - edges[0]) * length
