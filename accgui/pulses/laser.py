"""A photoinjector laser: an envelope, a spectral phase, a fibre, then a pulse stacker."""

from typing import Any

import numpy as np

from accgui.formatting import quantity
from accgui.pulses import fibre

FAMILIES = ("Gaussian", "super-Gaussian", "parabolic", "triangular", "flat-top")
GAUSSIAN, SUPER_GAUSSIAN, PARABOLIC, TRIANGULAR, FLAT_TOP = range(len(FAMILIES))
GAMMA_PER_W_M = 3e-3
BETA2_PS2_PER_M = 0.023
"""Silica at 1030 nm. At 1550 nm it has about this size and the other sign."""
SAMPLES = 2048
_SAMPLES_PER_WIDTH = 96

_DEFAULTS = {
    "family": GAUSSIAN,
    "width_ps": 5.0,  # FWHM of the envelope's intensity
    "order": 4.0,  # of a super-Gaussian
    "blur": 0.02,  # the shaper's rms resolution, as a share of the width
    "gdd_ps2": 0.0,
    "tod_ps3": 0.0,
    "fod_ps4": 0.0,
    "copies": 1,  # made by the stacker
    "delay_ps": 0.0,  # between copies
    "copy_ratio": 1.0,  # of one copy's intensity to that of the one before
    "energy_pj": 100.0,
    "fibre_m": 0.0,  # 0 is before the fibre
    "beta2_ps2_per_m": BETA2_PS2_PER_M,
}
_POWERS_OF_TIME = {
    "width_ps": 1,
    "delay_ps": 1,
    "gdd_ps2": 2,
    "tod_ps3": 3,
    "fod_ps4": 4,
    "fibre_m": 2,
    "energy_pj": -1,
}
SETTINGS = np.dtype([(name, np.float32) for name in _DEFAULTS])


def laser_settings(**given: Any) -> np.ndarray:
    """A record for each pulse. Values are numbers or equally long arrays."""
    settings = np.zeros(np.broadcast(0, [0], *given.values()).size, SETTINGS)
    for name, value in (_DEFAULTS | given).items():
        settings[name] = value
    return settings


def envelope(family: int, time: np.ndarray, order: np.ndarray | float = 4.0) -> np.ndarray:
    """Intensity with a peak of 1, against time in units of the FWHM."""
    reach = 2 * np.abs(time)
    if family == PARABOLIC:
        return np.maximum(1 - reach**2 / 2, 0)
    if family == TRIANGULAR:
        return np.maximum(1 - reach / 2, 0)
    if family == FLAT_TOP:
        return (reach < 1).astype(float)
    power = 2 * order if family == SUPER_GAUSSIAN else 2
    return 0.5 ** np.minimum(reach**power, 100)


def simulate(settings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Time in ps and power in W, a row a pulse. Each row's time step follows its width."""
    knobs = settings[:, None]
    step_ps = knobs["width_ps"].astype(float) / _SAMPLES_PER_WIDTH
    ticks = np.arange(SAMPLES) - (SAMPLES - 1) / 2
    field = _shaped_field(settings, ticks / _SAMPLES_PER_WIDTH, step_ps)
    energy_pj = fibre.intensity(field).sum(axis=1, keepdims=True) * step_ps
    field *= np.sqrt(knobs["energy_pj"] / energy_pj)
    if (sent := settings["fibre_m"] > 0).any():
        field[sent] = fibre.propagate(
            field[sent],
            step_ps[sent],
            knobs["fibre_m"][sent],
            knobs["beta2_ps2_per_m"][sent],
            GAMMA_PER_W_M,
        )
    power = fibre.intensity(field)
    if (stacked := settings["copies"] > 1).any():
        power[stacked] = _stacked(power[stacked], knobs[stacked], step_ps[stacked])
    return ticks * step_ps, power


def _shaped_field(settings: np.ndarray, time: np.ndarray, step_ps: np.ndarray) -> np.ndarray:
    knobs = settings[:, None]
    field = np.zeros((len(settings), SAMPLES), np.complex64)
    for family in range(len(FAMILIES)):
        members = settings["family"] == family
        field[members] = np.sqrt(envelope(family, time, knobs["order"][members]))
    omega = fibre.angular_frequencies(SAMPLES, step_ps).astype(np.float32)
    phase = fibre.spectral_phase(omega, knobs["gdd_ps2"], knobs["tod_ps3"], knobs["fod_ps4"])
    passband = np.exp(-np.minimum((omega * knobs["blur"] * knobs["width_ps"]) ** 2 / 2, 30))
    return fibre.filtered(field, passband * fibre.phasor(phase))


def _stacked(power: np.ndarray, knobs: np.ndarray, step_ps: np.ndarray) -> np.ndarray:
    """Delayed copies that share the energy. They are cross-polarised, so their intensities add."""
    omega = fibre.angular_frequencies(SAMPLES, step_ps)
    transfer = np.zeros(omega.shape, np.complex64)
    for copy in range(int(knobs["copies"].max())):
        delay_ps = (copy - (knobs["copies"] - 1) / 2) * knobs["delay_ps"]
        share = (copy < knobs["copies"]) * knobs["copy_ratio"] ** copy
        transfer += share * fibre.phasor(omega * delay_ps)
    return np.maximum(fibre.filtered(power, transfer / transfer[:, :1]).real, 0)


def stretched(settings: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """The settings that give the very same shapes, `factors` times as long."""
    scaled = settings.copy()
    for name, power in _POWERS_OF_TIME.items():
        scaled[name] *= factors**power
    return scaled


def describe_settings(record: np.void) -> str:
    """One pulse's settings in a line, leaving out those that do nothing."""

    def amount(name: str, unit: str) -> str:
        return quantity(float(record[name]), unit, digits=2)

    family = int(record["family"])
    order = f" of order {record['order']:.1f}" if family == SUPER_GAUSSIAN else ""
    parts = [f"{amount('width_ps', 'ps')} {FAMILIES[family]}{order}"]
    if record["copies"] > 1:
        parts.append(f"{record['copies']:.0f} copies {amount('delay_ps', 'ps')} apart")
    for name, unit in (("gdd_ps2", "ps²"), ("tod_ps3", "ps³"), ("fod_ps4", "ps⁴")):
        if record[name]:
            parts.append(f"{name[:3].upper()} {amount(name, unit)}")
    if not record["fibre_m"]:
        return ", ".join([*parts, "before the fibre"])
    kind = "normal" if record["beta2_ps2_per_m"] > 0 else "anomalous"
    through = f"{amount('energy_pj', 'pJ')} through {amount('fibre_m', 'm')} of {kind} fibre"
    return ", ".join([*parts, through])
