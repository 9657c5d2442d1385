"""Scalar and array channels over pvAccess, through p4p."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import replace
from typing import Any

import numpy as np
from p4p.client import raw
from p4p.client.thread import Context

from accgui.errors import MachineError
from accgui.machine import ChannelInfo, Reading, State
from accgui.machine.backend import FLOAT32_PRECISION
from accgui.machine.readings import DISCONNECTED
from accgui.plugins.epics.records import drive_limits, record_reading

_INTEGER_TYPES = dict(
    zip("bBhHiIlL", ("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"), strict=True)
)


def _configuration(addresses: list[str]) -> dict[str, str]:
    hosts = " ".join(address.partition(":")[0] for address in addresses)  # the ports are CA's
    return {"EPICS_PVA_ADDR_LIST": hosts, "EPICS_PVA_AUTO_ADDR_LIST": "NO"} if hosts else {}


def _stamp(value: Any) -> float:
    return float(
        value.get("timeStamp.secondsPastEpoch", 0) + 1e-9 * value.get("timeStamp.nanoseconds", 0)
    )


class ArraySubscriptions:
    """Calls `receive(channel, array, stamp)` in a thread of its own; with None on a disconnect.

    p4p's own callback threads drop for good a subscription whose first update comes while it is
    still being made. Here its callbacks only wake the thread, which begins once all are made.
    """

    def __init__(
        self, addresses: list[str], names: list[str], receive: Callable[[str, Any, float], None]
    ) -> None:
        self._context = Context("pva", conf=_configuration(addresses), nt=False)
        self._receive = receive
        self._has_news, self._is_closed = threading.Event(), False
        self._subscriptions = {
            name: raw.Context.monitor(
                self._context, name, self._has_news.set, "record[queueSize=256]"
            )
            for name in names
        }
        self._thread = threading.Thread(target=self._deliver, name="pvAccess arrays", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._is_closed = True
        self._has_news.set()
        self._thread.join()
        for subscription in self._subscriptions.values():
            subscription.close()
        self._context.close()

    def _deliver(self) -> None:
        while not self._is_closed:
            self._has_news.wait()
            self._has_news.clear()
            for name, subscription in self._subscriptions.items():
                if (update := subscription.pop()) is None:
                    continue
                self._has_news.set()  # p4p calls back only when a queue stops being empty
                if isinstance(update, Exception):
                    self._receive(name, None, 0.0)
                else:
                    array = update.get("value")
                    self._receive(name, () if array is None else array, _stamp(update))


class PvAccess:
    """A subscription tells whether each channel is connected; values come from uncached gets."""

    def __init__(self, timeout_s: float, addresses: list[str]) -> None:
        self._timeout_s = timeout_s
        self._context = Context("pva", conf=_configuration(addresses), nt=False)
        self._lock = threading.Lock()
        self._watched: dict[str, tuple[Any, float]] = {}
        self._connected: dict[str, bool] = {}
        self._puts: dict[str, Any] = {}
        self._structures: dict[str, Any] = {}

    def read(self, channels: Sequence[str]) -> list[Reading]:
        answers = self._get(channels)
        return [a if isinstance(a, Reading) else _reading(a) for a in answers]

    def describe(self, channels: Sequence[str]) -> list[ChannelInfo | None]:
        return [None if isinstance(a, Reading) else _info(a) for a in self._get(channels)]

    def write(self, channel: str, value: float) -> Future[None]:
        # p4p would keep the put until the channel came back, and send it then.
        if channel not in self._structures or not self._is_connected(channel):
            raise MachineError(f"pva://{channel} is disconnected")
        known = self._structures[channel]
        field = "value.index" if _is_enum(known) else "value"
        number = int(value) if _info(known).is_integer else value
        done: Future[None] = Future()

        def on_reply(reply: Any) -> None:
            if isinstance(reply, Exception):
                done.set_exception(MachineError(f"the server refused it ({reply})"))
            else:
                done.set_result(None)

        self._puts[channel] = raw.Context.put(
            self._context, channel, on_reply, {field: number}, "record[block=true]", get=False
        )
        return done

    def close(self) -> None:
        self._context.close()

    def _watch(self, name: str) -> float:
        """Until when the channel's first connection is worth waiting for."""
        with self._lock:
            if name not in self._watched:
                subscription = raw.Context.monitor(self._context, name, lambda: None)
                self._watched[name] = (subscription, time.monotonic() + self._timeout_s)
            return self._watched[name][1]

    def _is_connected(self, name: str) -> bool:
        """Polled in the caller's thread: p4p's callback threads are few, and shared by all."""
        with self._lock:
            subscription = self._watched[name][0]
            while (update := subscription.pop()) is not None:
                self._connected[name] = not isinstance(update, Exception)
                if not self._connected[name] and (put := self._puts.pop(name, None)):
                    put.close()
            return self._connected.get(name, False)

    def _get(self, names: Sequence[str]) -> list[Any]:
        """For each channel its structure, or the Reading that says why there is none."""
        for name, patience in [(name, self._watch(name)) for name in names]:
            while not self._is_connected(name) and time.monotonic() < patience:
                time.sleep(0.005)
        answers = {name: Future[Any]() for name in names if self._is_connected(name)}
        gets = [raw.Context.get(self._context, n, a.set_result) for n, a in answers.items()]
        wait(answers.values(), self._timeout_s)
        results = {name: answer.result() for name, answer in answers.items() if answer.done()}
        for get in gets:
            get.close()
        found = {name: value for name, value in results.items() if not isinstance(value, Exception)}
        self._structures |= found
        silent = Reading(state=State.SILENT)
        return [found.get(n, silent if self._is_connected(n) else DISCONNECTED) for n in names]


def _is_enum(structure: Any) -> bool:
    return bool(structure.has("value.index"))


def _reading(structure: Any) -> Reading:
    value = structure.get("value.index" if _is_enum(structure) else "value")
    if not isinstance(value, int | float):
        return Reading(state=State.NOT_SCALAR)
    reading = record_reading(float(value), _stamp(structure), structure.get("alarm.severity", 0))
    is_disabled = structure.get("alarm.message") == "DISABLE"
    return replace(reading, state=State.DISABLED) if is_disabled else reading


def _info(structure: Any) -> ChannelInfo:
    if _is_enum(structure):
        return ChannelInfo((0, (len(structure["value.choices"] or ()) or 2) - 1), is_integer=True)
    code = structure.type()["value"] if structure.has("value") else ""
    whole = (
        np.iinfo(_INTEGER_TYPES[code]) if isinstance(code, str) and code in _INTEGER_TYPES else None
    )
    info = ChannelInfo(
        drive_limits(
            structure.get("control.limitLow", 0),
            structure.get("control.limitHigh", 0),
            (whole.min, whole.max) if whole else (-math.inf, math.inf),
        ),
        structure.get("display.units", ""),
        is_writable=isinstance(structure.get("value"), int | float),
        is_integer=whole is not None,
    )
    return replace(info, precision=FLOAT32_PRECISION) if code == "f" else info
