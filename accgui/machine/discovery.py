"""Drafts a machine file from a list of channel names. It only reads."""

import contextlib
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from accgui.documents import validate
from accgui.errors import InputError
from accgui.machine.backend import ChannelInfo, open_backend
from accgui.machine.readings import Reading
from accgui.machine.spec import MachineSpec

MAX_CHANNELS = 2000
_TIMEOUT_S = 2
_TOLERANCE_SHARE = 1e-3  # of the knob's range


class Role(StrEnum):
    KNOB = "knob"
    READBACK = "read-back of the knob above"
    READING = "reading"
    PERMIT = "permit (above 0.5)"
    SKIP = "leave out"


@dataclass(frozen=True)
class Found:
    channel: str
    name: str
    role: Role
    reading: Reading
    unit: str = ""
    low: float | None = None
    high: float | None = None
    max_step: float | None = None


def discover(pasted: str) -> list[Found]:
    """Names may be set apart by blanks, commas or semicolons, and may be quoted."""
    channels = list(dict.fromkeys(re.findall(r"""[^\s,;"']+""", pasted)))
    if not 0 < len(channels) <= MAX_CHANNELS:
        raise InputError(f"paste between 1 and {MAX_CHANNELS} channel names")
    spec = MachineSpec(name="new machine", backend=backend_for(channels), timeout=_TIMEOUT_S)
    # Any EPICS record may be writable and have limits, but only an output has drive limits.
    probes = [f"{channel}.DRVH" for channel in channels if spec.backend == "epics"]
    with contextlib.closing(open_backend(spec)) as backend:
        readings = backend.read(channels + probes)
        infos = backend.describe(channels)
    is_output = [probe.is_connected for probe in readings[len(channels) :]] or [True] * len(
        channels
    )
    return [_found(*parts) for parts in zip(channels, readings, infos, is_output, strict=False)]


def backend_for(channels: Sequence[str]) -> str:
    is_tango = all("/" in channel and not channel.startswith("pva://") for channel in channels)
    return "tango" if is_tango else "epics"


def _found(channel: str, reading: Reading, info: ChannelInfo | None, is_output: bool) -> Found:
    name = re.sub(r"\W+", "_", channel.rpartition("://")[2]).strip("_")
    if info is None:
        return Found(channel, name, Role.SKIP, reading)
    if not (is_output and info.is_writable):
        return Found(channel, name, Role.READING, reading, info.unit)
    # The range of an integer's type is no limit for a magnet.
    low, high = info.limits
    if not math.isfinite(high - low) or (info.is_integer and high >= 2**15 - 1):
        return Found(channel, name, Role.KNOB, reading, info.unit)
    return Found(channel, name, Role.KNOB, reading, info.unit, low, high)


def draft_machine(name: str, rows: Sequence[Found]) -> MachineSpec:
    """Raises InputError if a knob has no limits: they are never guessed."""
    rows = [row for row in rows if row.role is not Role.SKIP]
    sections: dict[str, dict[str, Any]] = {"knobs": {}, "readings": {}, "permits": {}}
    knob: dict[str, Any] | None = None
    for row in rows:
        if row.role is not Role.READBACK and any(row.name in s for s in sections.values()):
            raise InputError(f"two channels are named '{row.name}'")
        entry: dict[str, Any] = {"channel": row.channel}
        if row.role is Role.KNOB:
            if row.low is None or row.high is None:
                raise InputError(f"{row.name} has no drive limits: type how far it may go")
            knob = entry | {"limits": [row.low, row.high], "max_step": row.max_step}
            knob = sections["knobs"][row.name] = knob | {"unit": row.unit}
        elif row.role is Role.READBACK:
            if knob is None or "readback" in knob:
                raise InputError(f"{row.channel} is a read-back, but its knob is not above it")
            low, high = knob["limits"]
            knob |= {"readback": row.channel, "tolerance": _TOLERANCE_SHARE * abs(high - low)}
        elif row.role is Role.READING:
            sections["readings"][row.name] = entry | {"unit": row.unit}
        else:
            sections["permits"][row.name] = entry | {"above": 0.5}
    backend = backend_for([row.channel for row in rows])
    return validate(MachineSpec, {"name": name, "backend": backend, **sections}, "the new machine")
