"""Reads a machine by the names in its file. Writing is the gate's job."""

import math
import time
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, replace

from accgui.documents import unknown
from accgui.errors import InputError, MachineError
from accgui.machine.backend import Backend, ChannelInfo, RunsSiteCode
from accgui.machine.readings import Reading, State
from accgui.machine.spec import KnobSpec, MachineSpec, ReadingSpec

Setting = dict[str, float]
"""Set-points by knob name."""

POLL_S = 0.01
_SLOWEST_SCAN_S = 2.5
_GAPS_KEPT = 5


class KnobLostError(MachineError):
    """A knob's set-point or read-back cannot be read, so nobody knows where it stands."""


class LimitError(MachineError):
    """A set-point lies outside its knob's limits."""


class HoldError(MachineError):
    """A permit is not met, or a reading is unusable."""


@dataclass(frozen=True)
class Travel:
    """How far a knob may go: the machine file's limits, clipped by the control system's."""

    name: str
    knob: KnobSpec
    info: ChannelInfo

    @property
    def limits(self) -> tuple[float, float]:
        low = max(self.knob.limits[0], self.info.limits[0])
        high = min(self.knob.limits[1], self.info.limits[1])
        return (math.ceil(low), math.floor(high)) if self.info.is_integer else (low, high)

    @property
    def notice(self) -> str:
        low, high = self.limits
        if (low, high) == self.knob.limits:
            return ""
        return f"{self.name}: the control system's drive limits clip it to {low:g} … {high:g}"

    def rounding(self, value: float) -> float:
        low, high = self.knob.limits
        return self.info.precision * max(abs(value), 1e-3 * (high - low))

    def is_unmoved(self, before: float, after: float) -> bool:
        """A knob with a tolerance and no read-back of its own may show a measured value."""
        jitter = 0.0 if self.knob.readback else self.knob.tolerance or 0.0
        return abs(after - before) <= max(jitter, self.rounding(before))

    def require_writable(self) -> None:
        if not self.info.is_writable:
            raise MachineError(f"{self.name} ({self.knob.channel}): write access is denied")
        if self.limits[0] > self.limits[1]:
            raise MachineError(
                f"{self.name}: its limits lie outside the control system's drive limits"
            )

    def admit(self, value: float) -> float:
        """The value to send, always inside the limits. Raises MachineError if there is none."""
        low, high = self.limits
        if not math.isfinite(value):
            raise MachineError(f"{self.name}: {value} is not a finite set-point")
        slack = max(self.rounding(value), self.knob.tolerance or 0)  # a knob may read just outside
        if not low - slack <= value <= high + slack:
            raise LimitError(f"{self.name}: {value:g} is outside its limits {low:g} … {high:g}")
        return float(
            min(max(math.floor(value + 0.5) if self.info.is_integer else value, low), high)
        )


class Machine:
    def __init__(self, spec: MachineSpec, backend: Backend) -> None:
        self.spec = spec
        self._backend = backend
        self._permit_channels = {permit.channel for permit in spec.permits.values()}
        self._last_travels: dict[str, Travel] = {}
        self._last_permits: dict[str, Reading] = {}
        self._shortest_gaps_s: dict[str, list[float]] = {}
        self.measures_on_demand = isinstance(backend, RunsSiteCode)
        """Each read of a reading is a new measurement, so none is taken without need."""
        self.console_permits: dict[str, Callable[[], str]] = {}
        """Permits that the console supplies. Each returns why it is not met, or ""."""

    def knob(self, name: str) -> KnobSpec:
        if name not in self.spec.knobs:
            raise InputError(f"{self.spec.name}: {unknown('knob', name, self.spec.knobs)}")
        return self.spec.knobs[name]

    def read(self, channels: Iterable[str]) -> dict[str, Reading]:
        distinct = list(dict.fromkeys(channels))
        readings = dict(zip(distinct, self._backend.read(distinct), strict=True))
        for channel in self._permit_channels & readings.keys():
            self._note_permit_period(channel, readings[channel])
        return readings

    def describe(self, channels: Iterable[str]) -> dict[str, ChannelInfo | None]:
        distinct = list(dict.fromkeys(channels))
        return dict(zip(distinct, self._backend.describe(distinct), strict=True))

    def setpoints(self, names: Iterable[str]) -> Setting:
        channels = {name: self.knob(name).channel for name in names}
        readings = self.read(channels.values())
        for name, channel in channels.items():
            if not readings[channel].is_usable:
                raise KnobLostError(f"{name} ({channel}) is {readings[channel].state}")
        return {name: readings[channel].value for name, channel in channels.items()}

    def require_readbacks(self, names: Iterable[str]) -> None:
        """A write that could not be confirmed is better not sent."""
        owners = {channel: name for name in names if (channel := self.knob(name).readback)}
        for channel, reading in self.read(owners).items():
            if not reading.is_usable:
                raise KnobLostError(f"{owners[channel]} ({channel}) is {reading.state}")

    def travel(self, names: Iterable[str]) -> dict[str, Travel]:
        """Fresh limits: drive limits can change at any time."""
        knobs = {name: self.knob(name) for name in names}
        infos = self.describe(knob.channel for knob in knobs.values())
        travels = {}
        for name, knob in knobs.items():
            if (info := infos[knob.channel]) is None:
                raise KnobLostError(f"{name} ({knob.channel}) is disconnected or not answering")
            travels[name] = Travel(name, knob, info)
        self._last_travels.update(travels)
        return travels

    def last_travel(self, names: Iterable[str]) -> dict[str, Travel]:
        """The limits as last read, for planning. A write is always checked against fresh ones."""
        return {name: self._last_travels.get(name) or self.travel([name])[name] for name in names}

    def next_permit_scan(self, wait: Callable[[float], object] = time.sleep) -> Callable[[], None]:
        """A function that waits until each scanned permit has been scanned since now.

        Such a permit shows a move only at its next scan, so a ramp must not outrun it.
        """
        # Not the very shortest gap between stamps, which a step of the IOC's clock may have made.
        periods_s = {channel: max(gaps) for channel, gaps in dict(self._shortest_gaps_s).items()}
        patience_s = min(self.spec.timeout, 1.5 * max(periods_s.values(), default=0))
        deadline = time.monotonic() + patience_s
        stamps = {channel: reading.stamp for channel, reading in self.read(periods_s).items()}

        def await_scan() -> None:
            while time.monotonic() < deadline:
                if all(now.stamp != stamps[c] for c, now in self.read(stamps).items()):
                    return
                wait(POLL_S)

        return await_scan

    def require_permits(self) -> None:
        """Raises HoldError unless every permit is met."""
        readings = self.read(self._permit_channels)
        for name, permit in self.spec.permits.items():
            reading = readings[permit.channel]
            if not reading.is_usable:
                raise HoldError(f"permit {name} ({permit.channel}) is {reading.state}")
            if not permit.is_met(reading.value):
                raise HoldError(f"permit {name} ({permit.channel}) is not met")
        for name, why_not in list(self.console_permits.items()):
            if reason := why_not():
                raise HoldError(f"permit {name} is not met: {reason}")

    def fresh(
        self,
        specs: Mapping[str, ReadingSpec],
        wait: Callable[[float], object] = time.sleep,
        optional: Container[str] = (),
        unawaited: Container[str] = (),
    ) -> dict[str, Reading]:
        """Readings taken after this call began.

        An unusable one raises HoldError or, if it is `optional`, is left out. So is an
        `unawaited` one that is not there by the time that the others are.
        """
        deadline = time.monotonic() + self.spec.timeout
        stamps: dict[str, float] = {}
        taken: dict[str, Reading] = {}
        while waiting := {name: spec for name, spec in specs.items() if name not in taken}:
            is_last_look = all(name in unawaited for name in waiting)
            is_late = bool(stamps) and time.monotonic() > deadline
            readings = self.read(spec.channel for spec in waiting.values())
            for name, spec in waiting.items():
                reading = readings[spec.channel]
                has_advanced = reading.stamp > stamps.get(name, math.inf)
                is_new = has_advanced or spec.on_change or self.measures_on_demand
                if is_new or not reading.is_connected:
                    taken[name] = reading
                elif is_late:
                    taken[name] = (
                        replace(reading, state=State.STALE) if reading.is_usable else reading
                    )
                if name in taken and name not in optional and name not in unawaited:
                    require_usable(name, spec, taken[name])
                stamps[name] = reading.stamp  # also follows a clock that was stepped back
            if is_last_look:
                break
            if len(taken) < len(specs):
                wait(POLL_S)
        return {name: taken[name] for name in specs if name in taken and taken[name].is_usable}

    def _note_permit_period(self, channel: str, reading: Reading) -> None:
        """A new stamp on the same value means that the permit is scanned, not sent on change."""
        last, self._last_permits[channel] = self._last_permits.get(channel, reading), reading
        if last.value == reading.value and 0 < reading.stamp - last.stamp <= _SLOWEST_SCAN_S:
            gaps_s = [*self._shortest_gaps_s.get(channel, ()), reading.stamp - last.stamp]
            self._shortest_gaps_s[channel] = sorted(gaps_s)[:_GAPS_KEPT]


def require_usable(name: str, spec: ReadingSpec, reading: Reading) -> Reading:
    if not reading.is_usable:
        raise HoldError(f"{name} ({spec.channel}) is {reading.state}")
    return reading
