"""Simulated array channels, paced by the clock and batched as a well-made IOC would."""

import math
import pkgutil
import time
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from accgui.machine.spec import MachineSpec
from accgui.machine.waveforms import ArrayUpdate, WaveformSpec
from accgui.plugins.simulator.faults import Fault, FaultBoard

_ARRAY_PERIOD_S = 0.1
_LONGEST_ARRAY_S = 0.5
_LONGEST_BACKLOG_S = 5.0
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
    """At most. Only pulses with ids are batched."""
    rate_hz = spec.rate or _DEFAULT_RATE_HZ[spec.kind]
    return max(1, round(rate_hz * _LONGEST_ARRAY_S)) if spec.pulse_id else 1


class _Stream:
    def __init__(self, name: str, spec: WaveformSpec) -> None:
        self.name, self.spec = name, spec
        self.dropped = 0
        self._source: Source = pkgutil.resolve_name(_SOURCES[spec.kind])(
            spec, np.random.default_rng()
        )
        self._rate_hz = spec.rate or _DEFAULT_RATE_HZ[spec.kind]
        self._began, self._first_stamp = time.monotonic(), time.time()
        self._sent_at = -math.inf
        self._made = 0

    def skip(self) -> None:
        self._made = self._due()

    def take(self, faults: list[Fault]) -> list[ArrayUpdate]:
        """Late pulses ride in a longer array: of a burst of arrays, an IOC sends only the last."""
        if self.spec.pulse_id and time.monotonic() - self._sent_at < _ARRAY_PERIOD_S:
            return []
        longest = pulses_per_array(self.spec)
        missed = self._due() - self._made - math.ceil(_LONGEST_BACKLOG_S * self._rate_hz)
        if missed > 0:
            self._made += missed
            self.dropped += math.ceil(missed / longest)
        count = self._due() - self._made
        if not count:
            return []
        self._sent_at = time.monotonic()
        if self.spec.pulse_id:
            return self._next_arrays(1, min(count, longest), faults)
        return self._next_arrays(count, 1, faults)

    def _due(self) -> int:
        return int((time.monotonic() - self._began) * self._rate_hz) + 1

    def _next_arrays(self, count: int, batch: int, faults: list[Fault]) -> list[ArrayUpdate]:
        """For each channel, `count` arrays of `batch` pulses."""
        total, channels = count * batch, self.spec.channel_names
        numbers = self._made + np.arange(total)
        self._made += total
        pulses = self._source.pulses(total, faults).reshape(total, len(channels), -1)
        rows = np.empty((len(channels), total, self.spec.values_per_pulse), np.float32)
        rows[:, :, 0] = numbers % PULSE_ID_MODULUS
        rows[:, :, self.spec.pulse_id :] = pulses.swapaxes(0, 1)
        stamps = self._first_stamp + numbers[batch - 1 :: batch] / self._rate_hz
        return [
            ArrayUpdate(channel, arrays[index], float(stamp))
            for index, stamp in enumerate(stamps)
            for channel, arrays in zip(channels, rows.reshape(len(rows), count, -1), strict=True)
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
            if Fault.DISCONNECT in self._faults:
                stream.skip()
            else:
                updates += stream.take(self._faults.on_waveform(stream.name))
        self.dropped = sum(stream.dropped for stream in self._streams)
        return updates

    def is_connected(self, channel: str) -> bool:
        is_served = any(channel in stream.spec.channel_names for stream in self._streams)
        return is_served and Fault.DISCONNECT not in self._faults

    def close(self) -> None:
        self._streams = []
