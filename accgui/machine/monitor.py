"""Polls every channel for the displays, and is the gate's watchdog."""

import logging
import threading
import time
from dataclasses import replace

from accgui.errors import describe
from accgui.machine.gate import WriteGate
from accgui.machine.readings import DISCONNECTED, Reading, State

PERIOD_S = 0.4
_CLOSING_S = 0.1

log = logging.getLogger(__name__)


class Monitor:
    """For displays only: decisions take their own uncached readings."""

    def __init__(self, gate: WriteGate) -> None:
        self.latest: dict[str, Reading] = {}
        """By channel. Replaced whole on each poll, so `is` tells whether it is new."""
        self._gate = gate
        self._spec = gate.machine.spec
        self._stamp_seen: dict[str, tuple[float, float]] = {}
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="monitor", daemon=True)

    def __getitem__(self, name: str) -> Reading:
        """The latest set-point of a knob, or value of a reading or permit."""
        spec = self._spec
        named = spec.knobs.get(name) or spec.readings.get(name) or spec.permits.get(name)
        return self.latest.get(named.channel, DISCONNECTED) if named else DISCONNECTED

    def start(self) -> None:
        self._poll()
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        if self._thread.is_alive():
            self._thread.join(_CLOSING_S)  # a poll left in flight can upset the exit

    def _watch(self) -> None:
        while not self._closed.wait(PERIOD_S):
            try:
                self._poll()
            except Exception as error:
                if not self._closed.is_set() and self.latest:
                    log.error("The machine cannot be read: %s", describe(error))
                    self._gate.disarm("the machine cannot be read")
                self.latest = {}

    def _poll(self) -> None:
        armed_before = self._gate.armed_knobs
        machine, channels = self._gate.machine, self._spec.channels()
        if machine.measures_on_demand:
            measured = {spec.channel for spec in self._spec.readings.values()}
            channels = [channel for channel in channels if channel not in measured]
        readings = machine.read(channels)
        for spec in self._spec.readings.values():
            if not spec.on_change and spec.channel in readings:
                readings[spec.channel] = self._aged(spec.channel, readings[spec.channel])
        self.latest = readings
        for name in armed_before & self._gate.armed_knobs:
            knob = self._spec.knobs[name]
            for channel in filter(None, (knob.channel, knob.readback)):
                if (
                    channel in readings
                    and not readings[channel].is_connected
                    and self._gate.is_armed
                ):
                    reason = f"{name} ({channel}) is {readings[channel].state}"
                    self._gate.disarm(reason)
                    log.warning("%s, so the machine was disarmed", reason)

    def _aged(self, channel: str, reading: Reading) -> Reading:
        now = time.monotonic()
        stamp, since = self._stamp_seen.get(channel, (None, now))
        if reading.stamp != stamp:
            self._stamp_seen[channel] = (reading.stamp, now)
        elif reading.is_usable and now - since > self._spec.timeout:
            return replace(reading, state=State.STALE)
        return reading
