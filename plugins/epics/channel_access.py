"""Scalar channels over Channel Access.

pyepics' own `get` hands a timed-out request's answer to the next caller, and its `put` drops the
IOC's verdict. So each request here has a callback and a future of its own.
"""

import ctypes
import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import replace
from typing import Any

from accgui.errors import MachineError
from accgui.machine import ChannelInfo, Reading, State
from accgui.machine.backend import FLOAT32_PRECISION
from accgui.machine.readings import DISCONNECTED
from accgui.plugins.epics import library
from accgui.plugins.epics.library import ca, dbr
from accgui.plugins.epics.records import drive_limits, record_reading

_DISABLE_STATUS = 18
_INTEGER_RANGES = {
    dbr.CHAR: (0, 255),
    dbr.SHORT: (-(2**15), 2**15 - 1),
    dbr.LONG: (-(2**31), 2**31 - 1),
}

_unanswered: set[Future[Any]] = set()  # libca holds only a borrowed pointer to each


def _on_answer(args: Any) -> None:
    future = args.usr
    if args.status != dbr.ECA_NORMAL:
        future.set_exception(MachineError(f"the IOC refused it ({ca.message(args.status)})"))
    elif args.raw_dbr:
        layout = dbr.Map[args.type]
        future.set_result(
            layout.from_buffer_copy(ctypes.string_at(args.raw_dbr, ctypes.sizeof(layout)))
        )
    else:
        future.set_result(None)
    _unanswered.discard(future)


_ON_ANSWER = dbr.make_callback(_on_answer, dbr.event_handler_args)


def _request(call: Callable[..., int], *args: Any) -> Future[Any]:
    future: Future[Any] = Future()
    _unanswered.add(future)
    status = call(*args, _ON_ANSWER, ctypes.py_object(future))
    if status != dbr.ECA_NORMAL:
        _unanswered.discard(future)
        future.set_exception(MachineError(ca.message(status)))
    return future


class ChannelAccess:
    def __init__(self, timeout_s: float, addresses: list[str]) -> None:
        library.start(addresses)
        self._timeout_s = timeout_s
        self._lock = threading.Lock()
        self._channels: dict[str, tuple[Any, float]] = {}

    def read(self, channels: Sequence[str]) -> list[Reading]:
        chids, answers = self._get(channels, lambda chid: dbr.TIME_DOUBLE)
        return [_reading(chid, answer) for chid, answer in zip(chids, answers, strict=True)]

    def describe(self, channels: Sequence[str]) -> list[ChannelInfo | None]:
        def control_type(chid: Any) -> int:
            return int(dbr.CTRL_ENUM if ca.field_type(chid) == dbr.ENUM else dbr.CTRL_DOUBLE)

        chids, answers = self._get(channels, control_type)
        return [
            _info(chid, answer.result()) if answer.done() and not answer.exception() else None
            for chid, answer in zip(chids, answers, strict=True)
        ]

    def write(self, channel: str, value: float) -> Future[None]:
        library.attach_thread()
        chid = self._channel(channel)[0]
        if not ca.isConnected(chid):
            raise MachineError(f"{channel} is disconnected")
        if not ca.write_access(chid):
            raise MachineError(f"{channel}: write access is denied")
        if not _is_scalar(chid):
            raise MachineError(f"{channel} is {State.NOT_SCALAR}")
        payload = ctypes.byref(ctypes.c_double(value))
        done = _request(ca.libca.ca_array_put_callback, dbr.DOUBLE, 1, chid, payload)
        ca.flush_io()
        return done

    def _channel(self, name: str) -> tuple[Any, float]:
        """The channel's id, and until when its first connection is worth waiting for."""
        with self._lock:
            if name not in self._channels:
                chid = ca.create_channel(name, connect=False)
                self._channels[name] = (chid, time.monotonic() + self._timeout_s)
            return self._channels[name]

    def _get(
        self, names: Sequence[str], request_type: Callable[[Any], int]
    ) -> tuple[list[Any], list[Future[Any]]]:
        library.attach_thread()
        channels = [self._channel(name) for name in names]
        ca.flush_io()
        for chid, patience in channels:
            while not ca.isConnected(chid) and time.monotonic() < patience:
                time.sleep(0.005)
        chids = [chid for chid, _ in channels]
        get = ca.libca.ca_array_get_callback
        answers = [_request(get, request_type(chid), 1, chid) for chid in chids]
        ca.flush_io()
        wait(answers, self._timeout_s)  # our own watchdog: a frozen IOC stays "connected" for 35 s
        return chids, answers


def _is_scalar(chid: Any) -> bool:
    return bool(ca.element_count(chid) == 1 and ca.field_type(chid) != dbr.STRING)


def _reading(chid: Any, answer: Future[Any]) -> Reading:
    if not ca.isConnected(chid):
        return DISCONNECTED
    if not answer.done():
        return Reading(state=State.SILENT)
    if not _is_scalar(chid):
        return Reading(state=State.NOT_SCALAR)
    if answer.exception():
        return Reading(state=State.INVALID if ca.isConnected(chid) else State.DISCONNECTED)
    fields = answer.result()
    reading = record_reading(fields.value, dbr.make_unixtime(fields.stamp), fields.severity)
    return replace(reading, state=State.DISABLED) if fields.status == _DISABLE_STATUS else reading


def _info(chid: Any, fields: Any) -> ChannelInfo:
    native_type = ca.field_type(chid)
    is_writable = bool(ca.write_access(chid)) and _is_scalar(chid)
    if isinstance(fields, dbr.ctrl_enum):
        states = fields.no_str or 2  # a binary record need not name its states
        return ChannelInfo((0, states - 1), is_writable=is_writable, is_integer=True)
    info = ChannelInfo(
        drive_limits(
            fields.lower_ctrl_limit,
            fields.upper_ctrl_limit,
            _INTEGER_RANGES.get(native_type, (-math.inf, math.inf)),
        ),
        fields.units.decode(errors="replace"),
        is_writable,
        is_integer=native_type in _INTEGER_RANGES,
    )
    return replace(info, precision=FLOAT32_PRECISION) if native_type == dbr.FLOAT else info
