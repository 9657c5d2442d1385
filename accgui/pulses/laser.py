"""A photoinjector laser: an envelope, a spectral phase, a pulse stacker, then a fibre."""

from typing import Any

import numpy as np

from accgui.pulses import fibre

FAMILIES = ("Gaussian", "super-Gaussian", "parabolic", "triangular", "flat-top")
GAUSSIAN, SUPER_GAUSSIAN, PARABOLIC, TRIANGULAR, FLAT_TOP = range(len(FAMILIES))
GAMMA_PER_W_M = 3e-3
BETA2_PS2_PER_M = 0.023
"""Silica at 1030 nm. At 1550 nm it has about this size and the other sign."""
MOST_COPIES = 4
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
    return ticks * step_ps, fibre.intensity(field)


def _shaped_field(settings: np.ndarray, time: np.ndarray, step_ps: np.ndarray) -> np.ndarray:
    knobs = settings[:, None]
    field = np.zeros((len(settings), SAMPLES), np.complex64)
    for family in range(len(FAMILIES)):
        members = settings["family"] == family
        field[members] = np.sqrt(envelope(family, time, knobs["order"][members]))
    omega = fibre.angular_frequencies(SAMPLES, step_ps).astype(np.float32)
    phase = fibre.spectral_phase(omega, knobs["gdd_ps2"], knobs["tod_ps3"], knobs["fod_ps4"])
    passband = np.exp(-np.minimum((omega * knobs["blur"] * knobs["width_ps"]) ** 2 / 2, 30))
    return fibre.filtered(field, passband * fibre.phasor(phase) * _stacker(knobs, omega))


def _stacker(knobs: np.ndarray, omega: np.ndarray) -> np.ndarray:
    """Delayed copies. Neighbours are in quadrature, so their intensities add, as after crystals."""
    transfer = np.zeros(omega.shape, np.complex64)
    for copy in range(int(knobs["copies"].max())):
        delay_ps = (copy - (knobs["copies"] - 1) / 2) * knobs["delay_ps"]
        amplitude = (copy < knobs["copies"]) * knobs["copy_ratio"] ** (copy / 2)
        transfer += amplitude * fibre.phasor(omega * delay_ps + copy * np.pi / 2)
    return transfer


def describe_settings(record: np.void) -> str:
    """One pulse's settings in a line, leaving out those that do nothing."""
    family = int(record["family"])
    order = f" of order {record['order']:.1f}" if family == SUPER_GAUSSIAN else ""
    parts = [f"{record['width_ps']:.1f} ps {FAMILIES[family]}{order}"]
    if record["copies"] > 1:
        parts.append(f"{record['copies']:.0f} copies {record['delay_ps']:.1f} ps apart")
    for name, unit in (("gdd_ps2", "ps²"), ("tod_ps3", "ps³"), ("fod_ps4", "ps⁴")):
        if record[name]:
            parts.append(f"{name[:3].upper()} {record[name]:.2g} {unit}".replace("-", "−"))
    kind = "normal" if record["beta2_ps2_per_m"] > 0 else "anomalous"
    place = f"after {record['fibre_m']:.0f} m of {kind}" if record["fibre_m"] else "before the"
    return ", ".join([*parts, f"{record['energy_pj']:.0f} pJ", f"{place} fibre"])
