"""The simulated machine as a backend. Every read is a new shot."""

import functools
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future

import numpy as np

from accgui.errors import AccguiError, InputError, MachineError
from accgui.machine import ChannelInfo, MachineSpec, Reading, State
from accgui.machine.readings import DISCONNECTED
from accgui.machine.spec import PermitSpec
from accgui.machine.waveforms import FeedOpener
from accgui.plugins.simulator.counters import Counter
from accgui.plugins.simulator.faults import Fault, FaultBoard
from accgui.plugins.simulator.feed import SimulatedFeed
from accgui.plugins.simulator.supplies import Supply
from accgui.workers import Worker


class SimulatorBackend:
    def __init__(self, spec: MachineSpec) -> None:
        modelled = spec.model.readings if spec.model else {}
        if missing := [name for name in spec.readings if name not in modelled]:
            raise InputError(f"{spec.name}: the simulator needs model.readings.{missing[0]}")
        self._spec = spec
        self._faults = FaultBoard(spec)
        self._rng = np.random.default_rng(spec.simulator.seed)
        self._lock = threading.Lock()
        self._supplies: dict[str, Supply] = {}
        self._knob_at = {knob.channel: name for name, knob in spec.knobs.items()}
        self._counters = {
            name: Counter(counter, self._rng) for name, counter in spec.simulator.counters.items()
        }
        self._shot: dict[str, Reading] = {}
        self._tracked: tuple[dict[str, float] | None, dict[str, float]] = (None, {})
        target = "accgui.plugins.simulator.optics:Optics"
        self._optics = None
        if spec.model:
            self._optics = Worker("The simulator's optics", target, spec.model, spec.simulator)

    def connect(self) -> None:
        design = self._optics.call("design") if self._optics else {}
        simulator = self._spec.simulator
        self._supplies = {
            name: Supply(
                name,
                knob,
                simulator.start.get(name, float(np.clip(design.get(name, 0.0), *knob.limits))),
                simulator,
                self._rng,
            )
            for name, knob in self._spec.knobs.items()
        }
        self._track()  # a lattice that Cheetah cannot track fails here, with its reason

    def read(self, channels: Sequence[str]) -> list[Reading]:
        if not self._is_connected():
            return [DISCONNECTED] * len(channels)
        readings = self._beam_readings(channels)
        now = time.time()
        for permit in self._spec.permits.values():
            value = _permit_value(permit, is_met=Fault.BEAM_LOSS not in self._faults)
            readings.setdefault(permit.channel, Reading(value, now))
        for name, knob in self._spec.knobs.items():
            if knob.readback:
                readings[knob.readback] = Reading(self._supplies[name].output(), now)
            readings[knob.channel] = Reading(self._supplies[name].setpoint, now)
        return [readings.get(channel, DISCONNECTED) for channel in channels]

    def describe(self, channels: Sequence[str]) -> list[ChannelInfo | None]:
        known = set(self._spec.channels()) if self._is_connected() else set()
        return [
            ChannelInfo(is_writable=channel in self._knob_at) if channel in known else None
            for channel in channels
        ]

    def write(self, channel: str, value: float) -> Future[None]:
        if not self._is_connected() or channel not in self._knob_at:
            raise MachineError(f"{channel} is disconnected")
        self._supplies[self._knob_at[channel]].set(value)
        done: Future[None] = Future()
        done.set_result(None)
        return done

    def close(self) -> None:
        if self._optics:
            self._optics.close()

    def feed_opener(self) -> FeedOpener:
        return functools.partial(SimulatedFeed, self._spec, self._faults)

    def fault_labels(self) -> dict[str, str]:
        return self._faults.labels()

    def set_fault(self, fault: str, active: bool) -> None:
        self._faults.set(Fault(fault), active)

    def _is_connected(self) -> bool:
        return len(self._supplies) == len(self._spec.knobs) and Fault.DISCONNECT not in self._faults

    def _beam_readings(self, channels: Sequence[str]) -> dict[str, Reading]:
        if not any(reading.channel in channels for reading in self._spec.readings.values()):
            return {}
        with self._lock:
            if Fault.FROZEN_READING not in self._faults or not self._shot:
                try:
                    self._shot = self._take_shot()
                except AccguiError:  # the optics are restarting
                    return {}
            return dict(self._shot)

    def _take_shot(self) -> dict[str, Reading]:
        now = time.time()
        exact = self._track()
        shot = {}
        for name, reading in self._spec.readings.items():
            has_beam = Fault.BEAM_LOSS not in self._faults
            if counter := self._counters.get(name):
                counter.implant(exact[name] * has_beam, now * self._spec.simulator.clock_speed)
                shot[reading.channel] = Reading(counter.count_rate(), now)
            elif not has_beam:
                shot[reading.channel] = Reading(0.0, now, State.INVALID, severity=3)
            else:
                noise = self._rng.normal(1, self._spec.simulator.noise)
                shot[reading.channel] = Reading(exact[name] * noise, now)
        return shot

    def _track(self) -> dict[str, float]:
        fields = {name: supply.field() for name, supply in self._supplies.items()}
        if self._optics and fields != self._tracked[0]:
            self._tracked = (fields, self._optics.call("readings", fields))
        return self._tracked[1]


def _permit_value(permit: PermitSpec, is_met: bool) -> float:
    if permit.above is not None and permit.below is not None:
        return (permit.above + permit.below) / 2 if is_met else permit.above - 0.5
    margin = 0.5 if is_met else -0.5
    return permit.above + margin if permit.above is not None else (permit.below or 0) - margin
