"""A drifting photoinjector laser, seen through a noisy cross-correlator."""

import numpy as np

from accgui.machine.waveforms import WaveformSpec
from accgui.plugins.simulator.faults import Fault
from accgui.pulses.laser import SUPER_GAUSSIAN, laser_settings, simulate

_WIDTH_PS = 8.0
_RECORD_PS = 50.0
"""The record is this long in the laser's own time, so the pulse fits any channel."""
_DRIFT_MEMORY_PULSES = 120
_NOISE = 0.002
_BASELINE = 0.02
_JITTER_PS = 0.2


class LaserSource:
    """Shaper order, dispersion and energy each wander slowly about their set values."""

    def __init__(self, spec: WaveformSpec, random: np.random.Generator) -> None:
        self._shape = (len(spec.signals), spec.samples)
        self._time_ps = np.linspace(-_RECORD_PS / 2, _RECORD_PS / 2, spec.samples)
        self._random = random
        self._drift = np.zeros(4)

    def pulses(self, count: int, faults: list[Fault]) -> np.ndarray:
        return np.array([self._next_pulse() for _ in range(count)])

    def _next_pulse(self) -> np.ndarray:
        kept = np.exp(-1 / _DRIFT_MEMORY_PULSES)
        self._drift = kept * self._drift + np.sqrt(1 - kept**2) * self._random.normal(size=4)
        order, gdd, tod, energy = np.tanh(self._drift)
        settings = laser_settings(
            family=SUPER_GAUSSIAN,
            width_ps=_WIDTH_PS,
            order=2.5 + order,
            blur=0.04,
            gdd_ps2=1.5 * gdd,
            tod_ps3=1.5 * tod,
            energy_pj=100 + 50 * energy,
            fibre_m=40,
        )
        (time_ps,), (power,) = simulate(settings)
        arrival_ps = self._random.normal(0, _JITTER_PS)
        trace = np.interp(self._time_ps - arrival_ps, time_ps, power / power.max())
        return trace + self._random.normal(_BASELINE, _NOISE, self._shape)
