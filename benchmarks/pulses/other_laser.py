"""A second laser simulator that shares no code, envelope or range with the product's.

It uses a fixed time grid, a chirp in time, a rippled spectrum, and a Runge–Kutta solver for a
fibre with loss, third-order dispersion and self-steepening.
"""

import numpy as np
from scipy import fft

TIME_PS = np.linspace(-80, 80, 2048, endpoint=False)
_OMEGA = (2 * np.pi * fft.fftfreq(TIME_PS.size, TIME_PS[1] - TIME_PS[0])).astype(np.float32)
_STEPS = 20
_AMPLITUDES = {
    "sech²": lambda x: 1 / np.cosh(np.minimum(1.763 * np.abs(x), 50)),
    "squared Lorentzian": lambda x: 1 / (1 + (1.287 * x) ** 2),
    "raised cosine": lambda x: np.cos(np.pi / 2 * np.clip(x, -1, 1)),
    "fast rise, slow decay": lambda x: np.sqrt(np.exp(-np.logaddexp(-8 * x, 1.5 * x))),
    "tanh edges": lambda x: np.sqrt(np.tanh(12 * (x + 0.5)) - np.tanh(12 * (x - 0.5))),
}


def other_pulses(count: int, seed: int) -> np.ndarray:
    """Intensities on TIME_PS: half from before the fibre, half from after it."""
    random = np.random.default_rng(seed)
    fields = np.array([_field(random) for _ in range(count // 2)], np.complex64)
    return np.abs(np.concatenate([fields, _through_fibre(fields, random)])) ** 2


def _field(random: np.random.Generator) -> np.ndarray:
    width = random.uniform(3, 12)
    amplitude = list(_AMPLITUDES.values())[random.integers(len(_AMPLITUDES))](TIME_PS / width)
    field = amplitude * np.exp(1j * random.uniform(-1, 1) * (TIME_PS / width) ** 2)
    phase = sum(random.normal(0, size) * _OMEGA**n for n, size in ((2, 1.5), (3, 0.8), (4, 0.3)))
    if random.random() < 0.3:  # satellites
        ripple = np.sin(_OMEGA * width * random.uniform(0.5, 1.5) + random.uniform(0, 2 * np.pi))
        phase = phase + random.uniform(0, 1.2) * ripple
    field = fft.ifft(fft.fft(field) * np.exp(1j * phase))
    return field / np.abs(field).max()


def _through_fibre(fields: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Fourth-order Runge–Kutta in the interaction picture, over a fibre of unit length."""
    kerr, second, third = (
        random.uniform(low, high, (len(fields), 1)).astype(np.float32) / _STEPS
        for low, high in ((0, 5), (-0.5, 3), (-0.2, 0.2))
    )
    half = np.exp((1j * (second * _OMEGA**2 / 2 - third * _OMEGA**3 / 6) - 0.1 / _STEPS) / 2)

    def slope(spectrum: np.ndarray) -> np.ndarray:
        field = fft.ifft(spectrum)
        return 1j * kerr * (1 - 0.01 * _OMEGA) * fft.fft((field * field.conj()) * field)

    spectrum = fft.fft(fields)
    for _ in range(_STEPS):
        middle = half * spectrum
        k1 = half * slope(spectrum)
        k2 = slope(middle + k1 / 2)
        k3 = slope(middle + k2 / 2)
        k4 = slope(half * (middle + k3))
        spectrum = half * (middle + k1 / 6 + k2 / 3 + k3 / 3) + k4 / 6
    return fft.ifft(spectrum)
