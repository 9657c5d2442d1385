"""Serves a simulated machine as a real IOC. One process can hold one IOC."""

import contextlib
import functools
import ipaddress
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from accgui.errors import InputError
from accgui.machine import MachineSpec
from accgui.machine.backend import Backend, HasFaults, HasWaveforms, open_backend
from accgui.machine.waveforms import Feed
from accgui.plugins.epics.records import PVA
from accgui.plugins.simulator.faults import Fault
from accgui.plugins.simulator.feed import pulses_per_array

SHOT_PERIOD_S = 0.04
OUTAGE_S = 5.0
_ARRAY_POLL_S = 0.004
_RECORD_NAME = re.compile(r"[\w:;<>\[\]+-]{1,60}", re.ASCII)


def served_spec(spec: MachineSpec, prefix: str) -> MachineSpec:
    """The machine as the simulator, under names that cannot clash with the real one's."""

    def rename(channel: str) -> str:
        name = prefix + channel.removeprefix(PVA).replace(".", ":")
        if not _RECORD_NAME.fullmatch(name):
            raise InputError(f"'{name}' is not a valid name for an EPICS record")
        return name

    document = spec.model_dump(exclude_defaults=True)
    document.update(backend="simulator", options={})
    if not spec.is_simulator:  # else its snapshots and runs would be offered on the real machine
        document["name"] = f"{spec.name} (simulated)"
    for section in ("knobs", "readings", "permits", "waveforms"):
        for entry in document.get(section, {}).values():
            entry |= {key: rename(entry[key]) for key in ("channel", "readback") if key in entry}
            if "channels" in entry:
                entry["channels"] = [rename(channel) for channel in entry["channels"]]
    return MachineSpec.model_validate(document)


def client_spec(served: MachineSpec, interface: str) -> MachineSpec:
    """The machine file that talks to the IOC."""
    port = os.environ.get("EPICS_CA_SERVER_PORT")
    document = served.model_dump(exclude_defaults=True, exclude={"simulator"})
    if served.simulator.counters:
        document["simulator"] = {"clock_speed": served.simulator.clock_speed}
    options = {"addresses": [f"{interface}:{port}" if port else interface]}
    return MachineSpec.model_validate(document | {"backend": "epics", "options": options})


def serve(
    spec: MachineSpec, prefix: str, interface: str, on_ready: Callable[[MachineSpec], None]
) -> None:
    """Serve until interrupted. `on_ready` gets the clients' machine file."""
    _bind_to(interface)
    served = served_spec(spec, prefix)
    with contextlib.closing(open_backend(served)) as simulator:
        simulator.connect()
        ioc = _Ioc(served, simulator, prefix)
        ioc.publish_shot()
        threading.Thread(target=ioc.publish_arrays, daemon=True).start()
        on_ready(client_spec(served, interface))
        while True:
            if ioc.outage_wanted.wait(SHOT_PERIOD_S):
                ioc.drop_off_the_network()
            ioc.publish_shot()


def _bind_to(interface: str) -> None:
    try:
        address = ipaddress.IPv4Address(interface)
    except ValueError:
        raise InputError(f"--interface: '{interface}' is not an IPv4 address") from None
    for server, client in (("CAS", "CA"), ("PVAS", "PVA")):
        os.environ[f"EPICS_{server}_INTF_ADDR_LIST"] = interface
        if address.is_loopback:
            os.environ[f"EPICS_{server}_BEACON_ADDR_LIST"] = interface
            os.environ[f"EPICS_{server}_AUTO_BEACON_ADDR_LIST"] = "NO"
            os.environ[f"EPICS_{client}_ADDR_LIST"] = interface
            os.environ[f"EPICS_{client}_AUTO_ADDR_LIST"] = "NO"


@contextlib.contextmanager
def _banner_to_stderr() -> Iterator[None]:
    """EPICS prints from C, and scripts read the machine file's path from standard output."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


class _Ioc:
    def __init__(self, spec: MachineSpec, simulator: Backend, prefix: str) -> None:
        from softioc import asyncio_dispatcher, builder, softioc  # reads the environment on import

        assert isinstance(simulator, HasWaveforms)
        assert isinstance(simulator, HasFaults)
        self._simulator = simulator
        for knob in spec.knobs.values():
            builder.aOut(
                knob.channel,
                initial_value=simulator.read([knob.channel])[0].value,
                on_update=functools.partial(simulator.write, knob.channel),
                always_update=True,
                blocking=True,
                DRVL=knob.limits[0],
                DRVH=knob.limits[1],
                EGU=_ascii(knob.unit),
                PREC=4,
            )
        units = {reading.channel: reading.unit for reading in spec.readings.values()}
        units |= {knob.readback: knob.unit for knob in spec.knobs.values() if knob.readback}
        setpoints = {knob.channel for knob in spec.knobs.values()}
        self._inputs = {
            channel: builder.aIn(channel, EGU=_ascii(units.get(channel, "")), PREC=4)
            for channel in spec.channels()
            if channel not in setpoints
        }
        self._stamps: dict[str, float] = {}
        self._arrays: dict[str, Any] = {}
        for waveform in spec.waveforms.values():
            length = waveform.values_per_pulse * pulses_per_array(waveform)
            for channel in waveform.channel_names:
                # Passive, and processed as it is set: a scanned record would skip arrays.
                self._arrays[channel] = builder.WaveformOut(
                    channel, length=length, datatype=np.float32, always_update=True
                )
        self.outage_wanted = threading.Event()
        self._faults = {
            fault: builder.boolOut(
                f"{prefix}FAULT:{fault.upper().replace(' ', '_')}",
                initial_value=False,
                on_update=(
                    self._want_outage
                    if fault == Fault.DISCONNECT
                    else functools.partial(simulator.set_fault, fault)
                ),
                ZNAM="off",
                ONAM="on",
            )
            for fault in simulator.fault_labels()
        }
        self._feed: Feed = simulator.feed_opener()(list(self._arrays))
        with _banner_to_stderr():
            builder.LoadDatabase()
            softioc.iocInit(asyncio_dispatcher.AsyncioDispatcher())

    def publish_shot(self) -> None:
        readings = self._simulator.read(list(self._inputs))
        for (channel, record), reading in zip(self._inputs.items(), readings, strict=True):
            if reading.stamp != self._stamps.get(channel):
                self._stamps[channel] = reading.stamp
                record.set(
                    reading.value,
                    severity=0 if reading.is_usable else 3,
                    alarm=1 - reading.is_usable,
                )

    def publish_arrays(self) -> None:
        while True:
            for update in self._feed.take():
                self._arrays[update.channel].set(update.values)
            time.sleep(_ARRAY_POLL_S)

    def drop_off_the_network(self) -> None:
        """It ends by itself, since no client can reach the record to end it."""
        from epicscorelibs.ioc import dbCore

        with _banner_to_stderr():
            dbCore.iocPause()
            time.sleep(OUTAGE_S)
            self.outage_wanted.clear()
            dbCore.iocRun()
        self._faults[Fault.DISCONNECT].set(False)

    def _want_outage(self, is_wanted: bool) -> None:
        if is_wanted:
            self.outage_wanted.set()


def _ascii(unit: str) -> str:
    """EGU holds 15 ASCII characters."""
    return unit.replace("²", "^2").replace("µ", "u").encode("ascii", "ignore").decode()[:15]
