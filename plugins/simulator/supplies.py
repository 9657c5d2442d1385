"""A magnet's power supply."""

import math
import time

import numpy as np

from accgui.machine.spec import KnobSpec, SimulatorSpec

_DRIFT_PERIODS_S = (600.0, 3600.0)


class Supply:
    """Approaches its set-point exponentially. The field also drifts, unseen by the read-back."""

    def __init__(
        self, name: str, knob: KnobSpec, start: float, spec: SimulatorSpec, rng: np.random.Generator
    ) -> None:
        self.setpoint = self._origin = start
        self._born = self._set_at = time.monotonic()
        self._settling_time_s = spec.settling_time
        self._offset = spec.offsets.get(name, 0.0)
        self._drift = spec.drift * (knob.limits[1] - knob.limits[0]) * rng.choice([-1, 1])
        self._drift_period_s = rng.uniform(*_DRIFT_PERIODS_S)

    def set(self, value: float) -> None:
        self._origin, self.setpoint, self._set_at = self.output(), value, time.monotonic()

    def output(self) -> float:
        if not self._settling_time_s:
            return self.setpoint
        left = math.exp((self._set_at - time.monotonic()) / self._settling_time_s)
        return self.setpoint + (self._origin - self.setpoint) * left

    def field(self) -> float:
        """What the beam feels, in the knob's unit."""
        age_s = round(time.monotonic() - self._born)  # in steps, so that the optics can be reused
        wander = self._drift * math.sin(2 * math.pi * age_s / self._drift_period_s)
        return float(self.output() + self._offset + wander)
