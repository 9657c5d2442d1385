"""The Badger backend: a knob's channel is a variable, and a reading's is an observable."""

import contextlib
import logging
import math
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any

from accgui.errors import AccguiError, InputError, MachineError, describe
from accgui.machine import ChannelInfo, MachineSpec, Reading, State
from accgui.machine.backend import FLOAT32_PRECISION
from accgui.plugins.badger.host import interface_name
from accgui.workers import Worker
from accgui.workers.processes import SPAWN

_LOADING_S = 120
_POLL_S = 0.2

log = logging.getLogger(__name__)


class BadgerBackend:
    def __init__(self, spec: MachineSpec) -> None:
        if spec.badger is None:
            raise InputError(f"{spec.name}: badger: is required, with plugins and environment")
        self._plugin, self._timeout_s = spec.badger, spec.timeout
        self._variables = {c for k in spec.knobs.values() for c in (k.channel, k.readback) if c}
        # Without an interface nothing stands between the plugin and the machine.
        self._loads_only_armed = interface_name(spec.badger) is None
        self._is_armed = self._is_closed = False
        self._worker: Worker | None = None
        self._calling = threading.RLock()
        self._queued: list[tuple[str, float, Future[None]]] = []
        self._sending: dict[str, float] = {}
        self._known: dict[str, float] = {}
        self._last_problem = ""
        self._questions, self._far_end = SPAWN.Pipe()

    def put_behind(self, ask: Callable[[str, object, float, bool], None]) -> None:
        threading.Thread(target=self._answer, args=(ask,), name="badger gate", daemon=True).start()

    def set_armed(self, is_armed: bool) -> None:
        was_armed, self._is_armed = self._is_armed, is_armed
        if was_armed and not is_armed:
            self._queued = []
            self._end_worker()
        elif is_armed:
            self._call("load")

    def begin_run(self) -> None:
        self._call("reset")

    def connect(self) -> None:
        if not self._loads_only_armed:
            self._call("load")

    def read(self, channels: Sequence[str]) -> list[Reading]:
        if self._loads_only_armed and not self._is_armed:
            return [Reading(state=State.NOT_LOADED)] * len(channels)
        with self._calling:
            self._send_queued()
            variables = [channel for channel in channels if channel in self._variables]
            observables = [channel for channel in channels if channel not in self._variables]
            readings = self._read("variables", variables, State.SILENT)
            self._known |= {channel: reading.value for channel, reading in readings.items()}
            readings |= self._read("observables", observables, State.INVALID)
        return [readings[channel] for channel in channels]

    def describe(self, channels: Sequence[str]) -> list[ChannelInfo | None]:
        try:
            bounds = self._call("bounds", [c for c in channels if c in self._variables])
        except AccguiError:
            return [None] * len(channels)
        ordered = {channel: (low, high) for channel, (low, high) in bounds.items() if low < high}
        return [
            ChannelInfo(
                ordered.get(channel, (-math.inf, math.inf)),
                is_writable=channel in self._variables,
                precision=FLOAT32_PRECISION,  # the plugin does not say
            )
            for channel in channels
        ]

    def write(self, channel: str, value: float) -> Future[None]:
        """Sent with the gate's first look at the read-back, so that a step is one plugin call."""
        done: Future[None] = Future()
        self._queued.append((channel, value, done))
        return done

    def close(self) -> None:
        self._is_closed = True
        self._end_worker()

    def _send_queued(self) -> None:
        queued, self._queued = self._queued, []
        if not queued:
            return
        self._sending = {channel: value for channel, value, _ in queued}
        try:
            self._call("set_variables", self._sending, needs_arming=True)
        except AccguiError as error:
            for *_, done in queued:
                done.set_exception(MachineError(f"the plugin failed: {error}"))
        else:
            for *_, done in queued:
                done.set_result(None)
        finally:
            self._sending = {}

    def _read(self, method: str, channels: list[str], on_failure: State) -> dict[str, Reading]:
        try:
            values = self._call(method, channels) if channels else {}
        except AccguiError as error:
            if str(error) != self._last_problem and self._worker:
                log.warning("The plugin's get_%s failed: %s", method, error)
            self._last_problem = str(error)
            return dict.fromkeys(channels, Reading(state=on_failure))
        return {channel: Reading(value, time.time()) for channel, value in values.items()}

    def _call(self, method: str, *args: Any, needs_arming: bool = False) -> Any:
        def is_forbidden() -> bool:
            is_locked = (needs_arming or self._loads_only_armed) and not self._is_armed
            return self._is_closed or is_locked

        with self._calling:
            if is_forbidden():
                raise MachineError("the machine is not armed")
            if self._worker is None:
                target = "accgui.plugins.badger.host:Host"
                self._worker = Worker("The Badger plugin", target, self._plugin, self._far_end)
            worker, began = self._worker, time.monotonic()
            try:
                worker.call("load", timeout_s=_LOADING_S, cancelled=is_forbidden)
                began = time.monotonic()
                return worker.call(method, *args, timeout_s=self._timeout_s, cancelled=is_forbidden)
            finally:
                if is_forbidden() or time.monotonic() - began > self._timeout_s:
                    self._end_worker()

    def _end_worker(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            if worker.pid and hasattr(os, "killpg"):
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(worker.pid, signal.SIGKILL)
            worker.close()

    def _answer(self, ask: Callable[[str, object, float, bool], None]) -> None:
        while not self._is_closed:
            if self._questions.poll(_POLL_S):
                ticket, writes = self._questions.recv()
                self._questions.send((ticket, self._refusal(ask, writes)))

    def _refusal(
        self, ask: Callable[[str, object, float, bool], None], writes: dict[str, Any]
    ) -> str:
        sending = self._sending
        try:
            for channel, value in writes.items():
                is_journalled = self._is_armed and channel in sending and sending[channel] == value
                if not is_journalled:
                    ask(channel, value, self._known.get(channel, math.nan), bool(sending))
                if isinstance(value, int | float):
                    self._known[channel] = value
        except Exception as error:
            return describe(error)
        return ""
