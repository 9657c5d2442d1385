"""Simulated array channels, paced by the clock and batched as a well-made IOC would."""

import pkgutil
import time
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from accgui.machine.spec import MachineSpec
from accgui.machine.waveforms import ArrayUpdate, WaveformSpec
from accgui.plugins.simulator.faults import Fault, FaultBoard

ARRAYS_PER_S = 50
_ARRAYS_AT_ONCE = 8
_LONGEST_BACKLOG_S = 2.0
_DEFAULT_RATE_HZ = {"rf": 1000.0, "profile": 2.0}
_SOURCES = {
    "rf": "accgui.plugins.simulator.cavity:CavitySource",
    "profile": "accgui.plugins.simulator.laser:LaserSource",
}
PULSE_ID_MODULUS = 2**24  # float32 holds whole numbers up to here


class Source(Protocol):
    """Built from the waveform's WaveformSpec and a numpy Generator."""

    def pulses(self, count: int, faults: list[Fault]) -> np.ndarray:
        """The next pulses, of shape (count, signals, samples)."""


def pulses_per_array(spec: WaveformSpec) -> int:
    """Only pulses with ids are batched."""
    rate_hz = spec.rate or _DEFAULT_RATE_HZ[spec.kind]
    return max(1, round(rate_hz / ARRAYS_PER_S)) if spec.pulse_id else 1


class _Stream:
    def __init__(self, name: str, spec: WaveformSpec) -> None:
        self.name, self.spec = name, spec
        self.source: Source = pkgutil.resolve_name(_SOURCES[spec.kind])(
            spec, np.random.default_rng()
        )
        self.batch = pulses_per_array(spec)
        self.period_s = self.batch / (spec.rate or _DEFAULT_RATE_HZ[spec.kind])
        self.began, self.first_stamp = time.monotonic(), time.time()
        self.arrays_made = 0

    def next_arrays(self, count: int, faults: list[Fault]) -> list[ArrayUpdate]:
        """The next `count` arrays of each channel."""
        total, channels = count * self.batch, self.spec.channel_names
        pulses = self.source.pulses(total, faults).reshape(total, len(channels), -1)
        rows = np.empty((len(channels), total, self.spec.values_per_pulse), np.float32)
        rows[:, :, 0] = (self.arrays_made * self.batch + np.arange(total)) % PULSE_ID_MODULUS
        rows[:, :, self.spec.pulse_id :] = pulses.swapaxes(0, 1)
        arrays = rows.reshape(len(channels), count, -1)
        first_stamp = self.first_stamp + self.arrays_made * self.period_s
        self.arrays_made += count
        return [
            ArrayUpdate(channel, own[number], first_stamp + number * self.period_s)
            for number in range(count)
            for channel, own in zip(channels, arrays, strict=True)
        ]


class SimulatedFeed:
    def __init__(self, machine: MachineSpec, faults: FaultBoard, channels: Sequence[str]) -> None:
        self.dropped = 0
        self._faults = faults
        self._streams = [
            _Stream(name, spec)
            for name, spec in machine.waveforms.items()
            if set(spec.channel_names) & set(channels)
        ]

    def take(self) -> list[ArrayUpdate]:
        updates = []
        for stream in self._streams:
            due = int((time.monotonic() - stream.began) / stream.period_s) + 1
            if Fault.DISCONNECT in self._faults:
                stream.arrays_made = due
            missed = due - stream.arrays_made - int(_LONGEST_BACKLOG_S / stream.period_s) - 1
            if missed > 0:
                stream.arrays_made += missed
                self.dropped += missed
            while stream.arrays_made < due:
                count = min(due - stream.arrays_made, _ARRAYS_AT_ONCE)
                updates += stream.next_arrays(count, self._faults.on_waveform(stream.name))
        return updates

    def is_connected(self, channel: str) -> bool:
        is_served = any(channel in stream.spec.channel_names for stream in self._streams)
        return is_served and Fault.DISCONNECT not in self._faults

    def close(self) -> None:
        self._streams = []
