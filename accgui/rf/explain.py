"""Where and how one pulse deviates."""

from typing import NamedTuple

import numpy as np

from accgui.formatting import quantity
from accgui.rf.detector import Detector
from accgui.rf.features import is_iq
from accgui.rf.states import State

_NORMAL_CODE = 3.0
"""In spreads. The reconstruction goes no further, so that it shows what normal would be."""
_ROBUST_ROUNDS = 6
_SMOOTHING = 9
_GROSS = 20
_SPIKE_SAMPLES = 4


class Explanation(NamedTuple):
    reconstruction: np.ndarray
    residual: np.ndarray
    """In units of the noise."""
    signal: int
    span: tuple[int, int] | None
    """The first and last sample that deviate, in a pulse that alarms."""
    text: str


def sample_axis(samples: int, period_s: float | None) -> tuple[np.ndarray, str]:
    """Each sample's place in the pulse, and its unit: a unit of time, or "" for its number."""
    if not period_s:
        return np.arange(samples, dtype=float), ""
    units = (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6))
    unit, size = next((u for u in units if samples * period_s >= 2 * u[1]), ("ns", 1e-9))
    return np.arange(samples) * period_s / size, unit


def residual_of(detector: Detector, pulse: np.ndarray, is_faulty: bool) -> np.ndarray:
    """The pulse less its normal likeness. That of a faulty one follows its sound samples."""
    autoencoder = detector.scorer.autoencoder
    with np.errstate(all="ignore"):
        deviations = np.nan_to_num(detector.scorer.scaling.deviations(pulse)[0]).clip(-1e12, 1e12)
    modes = (autoencoder.components / autoencoder.code_weights[:, None]).astype(float)
    codes = (autoencoder.components @ deviations * autoencoder.code_weights).clip(
        -_NORMAL_CODE, _NORMAL_CODE
    )
    for _ in range(_ROBUST_ROUNDS * is_faulty):
        weighed = modes / (1 + ((deviations - codes @ modes) / 3) ** 2) ** 3
        codes = np.linalg.solve(weighed @ modes.T + np.eye(len(modes)), weighed @ deviations)
        codes = codes.clip(-_NORMAL_CODE, _NORMAL_CODE)
    linear = (codes @ modes)[None]
    bend = linear - autoencoder.run(linear)[0]
    return np.asarray(deviations - linear - bend).reshape(detector.shape)


def explain(
    detector: Detector, pulse: np.ndarray, state: State, period_s: float | None = None
) -> Explanation:
    residual = residual_of(detector, pulse, state.is_alarm)
    excess = residual / detector.scorer.scaling.gain.reshape(detector.shape)
    reconstruction = np.where(np.isfinite(pulse), pulse - excess, detector.mean)
    if state in (State.DROPOUT, State.STUCK, State.CLIPPED):
        signal = detector.health.flattest_signal(pulse)
        span = detector.health.describe_flat(pulse, signal)[1:]
        if span[1] - span[0] < 2:
            return Explanation(reconstruction, residual, 0, None, "one pulse repeats exactly")
        how = "drops out" if state is State.DROPOUT else f"is {state.text}"
    elif state.is_deviation:
        signal, span = _deviating_span(residual)
        how = _manner(detector, signal, excess[signal, span[0] : span[1] + 1])
    else:
        return Explanation(reconstruction, residual, 0, None, plain_text(state))
    text = f"{detector.signals[signal]} {how} {_place(span, pulse.shape[1], period_s)}"
    if state is State.PERSISTENT_FAULT:
        text += ", faintly but in many pulses"
    elif not state.is_deviation:  # a trip freezes some signals, and wrecks the others
        other, (first, last) = _deviating_span(residual)
        if np.abs(residual[other]).max() > _GROSS * np.abs(residual[signal]).max() > 0:
            how = _manner(detector, other, excess[other, first : last + 1])
            text += f", and {detector.signals[other]} {how}"
    return Explanation(reconstruction, residual, signal, span, text)


def plain_text(state: State) -> str:
    return {
        State.NOT_A_NUMBER: "a pulse holds NaN or infinity",
        State.WRONG_LENGTH: "an array is not a whole number of pulses long",
    }.get(state, state.text)


def _deviating_span(residual: np.ndarray) -> tuple[int, tuple[int, int]]:
    """The stretch with the most samples beyond the noise, singly or on average."""
    width = min(_SMOOTHING, residual.shape[1])
    box = np.ones(width) / np.sqrt(width)
    smooth = np.array([np.convolve(row.clip(-2, 2), box, "same") for row in residual])
    is_plain = np.sum(np.abs(residual) > 5) > 2 or np.abs(residual).max() > 8  # needs no averaging
    gains = np.maximum(residual**2, 0 if is_plain else smooth**2).clip(max=40) - 4
    sums = np.pad(np.cumsum(gains, axis=1), ((0, 0), (1, 0)))
    ends = (sums - np.minimum.accumulate(sums, axis=1))[:, 1:].argmax(axis=1)
    spans = [(int(row[: end + 1].argmin()), int(end)) for row, end in zip(sums, ends, strict=True)]
    energies = [np.sum(r[a : b + 1] ** 2 - 1) for r, (a, b) in zip(residual, spans, strict=True)]
    signal = int(np.argmax(energies))
    return signal, spans[signal]


def _manner(detector: Detector, signal: int, excess: np.ndarray) -> str:
    levels = np.abs(detector.mean).max(axis=1)
    peak = levels.max() if is_iq(detector.signals) else levels[signal]
    largest = np.quantile(np.abs(excess), 1 if len(excess) <= _SPIKE_SAMPLES else 0.9)
    is_phase = detector.signals[signal].lower().startswith("pha")
    if is_phase or peak == 0:
        size = quantity(largest, digits=2) + "°" * is_phase
    else:
        size = f"{quantity(100 * largest / peak, '%', 2)} of the peak"
    if len(excess) <= _SPIKE_SAMPLES:
        return f"spikes by {size}"
    if abs(excess.mean()) < 0.5 * np.sqrt(np.mean(excess**2)):
        return f"swings by {size}"
    return f"{'rises' if excess.mean() > 0 else 'falls'} by {size}"


def _place(span: tuple[int, int], samples: int, period_s: float | None) -> str:
    axis, unit = sample_axis(samples, period_s)
    first, last = (f"{axis[sample]:.4g}" if unit else str(sample) for sample in span)
    if span[0] == span[1]:
        return f"at {first} {unit}" if unit else f"at sample {first}"
    return f"from {first} to {last} {unit}" if unit else f"in samples {first}–{last}"
