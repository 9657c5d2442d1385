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


class KnobLostError(MachineError):
    """A knob's set-point cannot be read, so nobody knows where it stands."""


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

    def admit(self, value: float) -> float:
        """The value as it will be sent. Raises MachineError if it may not be."""
        low, high = self.limits
        if not math.isfinite(value):
            raise MachineError(f"{self.name}: {value} is not a finite set-point")
        if not low - self.rounding(low) <= value <= high + self.rounding(high):
            raise MachineError(f"{self.name}: {value:g} is outside its limits {low:g} … {high:g}")
        return float(
            min(max(math.floor(value + 0.5) if self.info.is_integer else value, low), high)
        )


class Machine:
    def __init__(self, spec: MachineSpec, backend: Backend) -> None:
        self.spec = spec
        self._backend = backend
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
        return dict(zip(distinct, self._backend.read(distinct), strict=True))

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

    def travel(self, names: Iterable[str]) -> dict[str, Travel]:
        """Fresh limits: drive limits can change at any time."""
        knobs = {name: self.knob(name) for name in names}
        infos = self.describe(knob.channel for knob in knobs.values())
        travels = {}
        for name, knob in knobs.items():
            if (info := infos[knob.channel]) is None:
                raise KnobLostError(f"{name} ({knob.channel}) is disconnected or not answering")
            travels[name] = Travel(name, knob, info)
        return travels

    def require_permits(self) -> None:
        """Raises HoldError unless every permit is met."""
        readings = self.read(permit.channel for permit in self.spec.permits.values())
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
    ) -> dict[str, Reading]:
        """Readings taken after this call began.

        An unusable one raises HoldError or, if it is `optional`, is left out.
        """
        deadline = time.monotonic() + self.spec.timeout
        stamps: dict[str, float] = {}
        taken: dict[str, Reading] = {}
        while waiting := {name: spec for name, spec in specs.items() if name not in taken}:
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
                if name in taken and name not in optional:
                    require_usable(name, spec, taken[name])
                stamps[name] = reading.stamp  # also follows a clock that was stepped back
            if len(taken) < len(specs):
                wait(POLL_S)
        return {name: taken[name] for name in specs if taken[name].is_usable}


def require_usable(name: str, spec: ReadingSpec, reading: Reading) -> Reading:
    if not reading.is_usable:
        raise HoldError(f"{name} ({spec.channel}) is {reading.state}")
    return reading
