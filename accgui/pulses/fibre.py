"""Optical fields through dispersion and a Kerr fibre. A row is a field A in √W; time is in ps.

The fibre obeys ∂A/∂z = −i(β₂/2)·∂²A/∂t² + iγ|A|²A.
"""

import numpy as np
from numpy.typing import ArrayLike


def angular_frequencies(samples: int, step_ps: ArrayLike) -> np.ndarray:
    """In rad/ps, in the order of the FFT. Signed as in optics, where a wave is exp(−iωt)."""
    return -2 * np.pi * np.fft.fftfreq(samples) / np.asarray(step_ps)


def phasor(phase: np.ndarray) -> np.ndarray:
    """exp(i·phase) in single precision, where cos and sin are ten times faster than exp."""
    single = phase.astype(np.float32, copy=False)
    turned = np.empty(single.shape, np.complex64)
    turned.real, turned.imag = np.cos(single), np.sin(single)
    return turned


def spectral_phase(
    omega: np.ndarray, gdd_ps2: ArrayLike, tod_ps3: ArrayLike = 0, fod_ps4: ArrayLike = 0
) -> np.ndarray:
    """The Taylor series from second to fourth order, in rad."""
    gdd, tod, fod = map(np.asarray, (gdd_ps2, tod_ps3, fod_ps4))
    return omega**2 * (gdd / 2 + omega * (tod / 6 + omega * fod / 24))


def filtered(field: np.ndarray, transfer: np.ndarray) -> np.ndarray:
    return np.fft.ifft(np.fft.fft(field) * transfer)


def intensity(field: np.ndarray) -> np.ndarray:
    return field.real**2 + field.imag**2


def propagate(
    field: np.ndarray,
    step_ps: ArrayLike,
    length_m: ArrayLike,
    beta2_ps2_per_m: ArrayLike,
    gamma_per_w_m: float,
    steps: int = 24,
) -> np.ndarray:
    """The symmetric split-step method. Arguments are numbers, or columns with a row a field."""
    slice_m = np.asarray(length_m) / steps
    omega = angular_frequencies(field.shape[-1], step_ps)
    half = phasor(spectral_phase(omega, np.asarray(beta2_ps2_per_m) * slice_m / 2))
    whole = half * half
    kerr = (gamma_per_w_m * slice_m).astype(np.float32)
    field = filtered(field.astype(np.complex64), half)
    for remaining in reversed(range(steps)):
        field = filtered(field * phasor(kerr * intensity(field)), whole if remaining else half)
    return field
