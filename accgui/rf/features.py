"""The complex field behind a pulse's signals, and the features that an RF engineer reads first."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_FLAT_TOP_SHARE = 0.9


class HandFeatures(NamedTuple):
    mean_amplitude: float
    """Over the flat top, in the signal's own unit."""
    phase_drift_deg: float
    """From the start of the flat top to its end. NaN where the signals give no phase."""
    fill_fraction: float
    """The share of the samples on the flat top."""


def is_iq(signals: Sequence[str]) -> bool:
    return [name.upper() for name in signals] == ["I", "Q"]


def is_polar(signals: Sequence[str]) -> bool:
    return [name.lower()[:3] for name in signals] == ["amp", "pha"]


def to_polar(pulses: np.ndarray) -> np.ndarray:
    """I and Q, along the last axis but one, as amplitude and phase in degrees."""
    field = pulses[..., 0, :] + 1j * pulses[..., 1, :]
    return np.stack([np.abs(field), np.angle(field, deg=True)], axis=-2)


def hand_features(pulse: np.ndarray, signals: Sequence[str]) -> HandFeatures:
    """The flat top is where the amplitude is within a tenth of its peak."""
    if not np.isfinite(pulse).all():
        return HandFeatures(np.nan, np.nan, np.nan)
    polar = to_polar(pulse.astype(float)) if is_iq(signals) else pulse.astype(float)
    amplitude = np.abs(polar[0])
    top = np.flatnonzero(amplitude >= _FLAT_TOP_SHARE * np.quantile(amplitude, 0.98))
    drift = np.nan
    if (is_iq(signals) or is_polar(signals)) and len(top) > 1:
        drift = np.polyfit(top, np.unwrap(polar[1, top], period=360), 1)[0] * np.ptp(top)
    return HandFeatures(float(amplitude[top].mean()), float(drift), len(top) / len(amplitude))
