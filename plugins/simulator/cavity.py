"""A pulsed RF cavity, from its baseband equation: dV/dt = ω½·(drive − V) + iΔω·V.

Time is in units of the recorded window, and the field in units of the flat top.
"""

import numpy as np
from numpy.polynomial import polynomial

from accgui.machine.waveforms import WaveformSpec
from accgui.plugins.simulator.faults import Fault

FILL_START, FLAT_START, FLAT_END = 0.04, 0.28, 0.74
HALF_BANDWIDTH = 7.0
"""In radians a window, as are all detunings."""
JITTER = 0.01
"""From pulse to pulse: the rms of the drive's amplitude, and of its phase in radians."""
NOISE = 0.005

_LORENTZ_DETUNING = 0.08 * HALF_BANDWIDTH
_MICROPHONICS = 0.02 * HALF_BANDWIDTH
_BEAM_LOADING_JITTER = 0.005
_DETUNING_ORDER = 4


def solve_field(drive: np.ndarray, loss: np.ndarray, detuning: np.ndarray) -> np.ndarray:
    """The complex field, for a drive, half bandwidth and detuning held over each sample."""
    step = 1 / drive.shape[-1]
    rate = (loss - 1j * detuning) * step
    decay = np.exp(-np.cumsum(rate, axis=-1))
    injected = HALF_BANDWIDTH * step * drive * -np.expm1(-rate) / rate
    return np.asarray(decay * np.cumsum(injected / decay, axis=-1))


class CavitySource:
    def __init__(self, spec: WaveformSpec, rng: np.random.Generator) -> None:
        self._signals = [name.lower() for name in spec.signals]
        self._rng = rng
        self.time = np.arange(spec.samples) / spec.samples
        self.flat_top = (self.time >= FLAT_START) & (self.time < FLAT_END)
        filling = (self.time >= FILL_START) & (self.time < FLAT_START)
        fill_drive = 1 / -np.expm1(-HALF_BANDWIDTH * max(filling.mean(), 1 / spec.samples))
        self._drive = fill_drive * filling + self.flat_top
        self._loss = np.full(spec.samples, HALF_BANDWIDTH)
        on_resonance = solve_field(self._drive, self._loss, np.zeros(spec.samples))
        # The tuner is set to cancel the Lorentz force's detuning on the flat top.
        self._detuning = _LORENTZ_DETUNING * (1 - np.abs(on_resonance) ** 2)
        self._healthy_basis = self._expand_in_microphonics()

    def pulses(self, count: int, faults: list[Fault]) -> np.ndarray:
        """The next pulses, of shape (count, signals, samples)."""
        if not faults:
            return self.measure(self.field(count))
        return self.measure(self.field(count, *self._disturbances(count, faults)))

    def field(
        self, count: int, loss: np.ndarray | None = None, detuning: np.ndarray | float = 0.0
    ) -> np.ndarray:
        """Noise-free fields with jitter. `loss` and `detuning` add to the cavity's own."""
        amplitude, phase, beam, microphonics = self._rng.standard_normal((4, count, 1))
        gain = (1 + JITTER * amplitude) * np.exp(1j * JITTER * phase)
        beam = _BEAM_LOADING_JITTER * beam
        if loss is None:
            powers = gain * microphonics ** np.arange(_DETUNING_ORDER + 1)
            weights = np.hstack([powers, beam * powers]).astype(np.complex64)
            return np.asarray(weights @ self._healthy_basis)
        detuning = self._detuning + _MICROPHONICS * microphonics + detuning
        return solve_field(gain * (self._drive + beam * self.flat_top), self._loss + loss, detuning)

    def measure(self, field: np.ndarray) -> np.ndarray:
        """What the receiver records of these fields."""
        shape = (len(field), len(self._signals), field.shape[1])
        pulses = self._rng.standard_normal(shape, dtype=np.float32)
        pulses *= NOISE
        for index, name in enumerate(self._signals):
            if name.startswith("amp"):
                pulses[:, index] += np.abs(field)
            elif name.startswith("pha"):
                pulses[:, index] = np.degrees(pulses[:, index] + np.angle(field))
            else:
                pulses[:, index] += field.imag if index % 2 else field.real
        return pulses

    def _expand_in_microphonics(self) -> np.ndarray:
        """The field is smooth in a small detuning, so healthy pulses cost one matrix product."""
        sigmas = np.linspace(-5, 5, 11)
        detunings = self._detuning + _MICROPHONICS * sigmas[:, None]
        terms = [
            polynomial.polyfit(sigmas, solve_field(drive, self._loss, detunings), _DETUNING_ORDER)
            for drive in (self._drive, self.flat_top.astype(float))
        ]
        return np.vstack(terms).astype(np.complex64)

    def _disturbances(self, count: int, faults: list[Fault]) -> tuple[np.ndarray, np.ndarray]:
        loss, detuning = np.zeros((2, count, len(self.time)))
        onset, strength, cycles = self._rng.uniform([0.4, 0.7, 14], [0.6, 1.3, 22], (count, 3)).T
        since_onset = self.time - onset[:, None]
        strength = HALF_BANDWIDTH * strength[:, None]
        if Fault.QUENCH in faults:  # a normal-conducting spot spoils the quality factor
            loss += 2 * strength * (since_onset > 0)
        if Fault.DETUNING in faults:
            detuning += 0.4 * strength
        if Fault.MULTIPACTING in faults:  # an electron cloud builds up and collapses, over and over
            cloud = np.sin(np.pi * cycles[:, None] * since_onset) ** 2
            loss += 0.5 * strength * cloud * (since_onset > -0.1) * self.flat_top
        return loss, detuning
