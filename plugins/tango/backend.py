"""The Tango backend. A channel is an attribute's full name, as in sr/ps/q1/current."""

import functools
import math
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

import numpy as np
import tango

from accgui.errors import MachineError
from accgui.machine import ChannelInfo, MachineSpec, Reading, State
from accgui.machine.backend import FLOAT32_PRECISION
from accgui.machine.readings import DISCONNECTED

_INTEGER_TYPES: dict[Any, Any] = {
    tango.DevUChar: np.uint8,
    tango.DevShort: np.int16,
    tango.DevUShort: np.uint16,
    tango.DevLong: np.int32,
    tango.DevULong: np.uint32,
    tango.DevLong64: np.int64,
    tango.DevULong64: np.uint64,
}
_SEVERITY = {tango.AttrQuality.ATTR_WARNING: 1, tango.AttrQuality.ATTR_ALARM: 2}
MEASURED = "@read"
"""Appended to a knob's attribute for its `readback`: the read value, not the set one."""

T = TypeVar("T")


class TangoBackend:
    def __init__(self, spec: MachineSpec) -> None:
        self._spec = spec
        self._setpoints = {knob.channel for knob in spec.knobs.values()}
        self._threads = ThreadPoolExecutor(16, thread_name_prefix="tango")
        self._attribute = functools.cache(self._open)
        self._infos: dict[str, ChannelInfo] = {}

    def connect(self) -> None:
        self.read(self._spec.channels())

    def read(self, channels: Sequence[str]) -> list[Reading]:
        return self._each(self._read, channels, DISCONNECTED, Reading(state=State.SILENT))

    def describe(self, channels: Sequence[str]) -> list[ChannelInfo | None]:
        infos: list[ChannelInfo | None] = self._each(self._describe, channels, None, None)
        self._infos |= {c: info for c, info in zip(channels, infos, strict=True) if info}
        return infos

    def write(self, channel: str, value: float) -> Future[None]:
        if channel not in self._infos:
            raise MachineError(f"{channel} is disconnected")
        attribute = self._attribute(channel)
        try:
            request = attribute.write_asynch(
                int(value) if self._infos[channel].is_integer else value
            )
        except tango.DevFailed as error:
            raise MachineError(f"{channel}: {_reason(error)}") from None

        def await_reply() -> None:
            try:
                attribute.write_reply(request, 0)
            except tango.DevFailed as error:
                raise MachineError(f"the device refused it ({_reason(error)})") from None

        return self._threads.submit(await_reply)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _open(self, channel: str) -> Any:
        attribute = tango.AttributeProxy(channel.removesuffix(MEASURED))
        device = attribute.get_device_proxy()
        device.set_timeout_millis(round(1000 * self._spec.timeout))
        device.set_source(tango.DevSource.DEV)  # never the polling buffer
        device.set_transparency_reconnection(False)  # else a write can be sent twice
        return attribute

    def _each(
        self, ask: Callable[[str], T], channels: Sequence[str], failed: T, late: T
    ) -> list[T]:
        answers = [self._threads.submit(ask, channel) for channel in channels]
        unanswered = wait(answers, self._spec.timeout).not_done
        for answer in unanswered:
            answer.cancel()
        return [
            late if a in unanswered else failed if a.exception() else a.result() for a in answers
        ]

    def _read(self, channel: str) -> Reading:
        answer = self._attribute(channel).read()
        stamp = answer.time.totime()
        if answer.quality == tango.AttrQuality.ATTR_INVALID:
            return Reading(math.nan, stamp, State.INVALID, severity=3)
        value = answer.w_value if channel in self._setpoints else answer.value
        if not isinstance(value, int | float):
            return Reading(state=State.NOT_SCALAR)
        return Reading(float(value), stamp, severity=_SEVERITY.get(answer.quality, 0))

    def _describe(self, channel: str) -> ChannelInfo:
        config = self._attribute(channel).get_config()
        kind = tango.CmdArgType(config.data_type)
        low, high = -math.inf, math.inf
        if kind in _INTEGER_TYPES:
            low, high = np.iinfo(_INTEGER_TYPES[kind]).min, np.iinfo(_INTEGER_TYPES[kind]).max
        elif kind in (tango.DevEnum, tango.DevBoolean):
            low, high = 0, (len(config.enum_labels) if kind == tango.DevEnum else 2) - 1
        is_scalar = config.data_format == tango.AttrDataFormat.SCALAR
        return ChannelInfo(
            (_limit(config.min_value, low), _limit(config.max_value, high)),
            config.unit,
            is_writable=is_scalar and config.writable != tango.AttrWriteType.READ,
            is_integer=math.isfinite(high),
            precision=FLOAT32_PRECISION if kind == tango.DevFloat else ChannelInfo().precision,
        )


def _limit(text: str, otherwise: float) -> float:
    return otherwise if text == "Not specified" else float(text)


def _reason(error: Any) -> str:
    return str(error.args[0].desc).strip().splitlines()[0]
