"""The state of every channel, for `accgui check` and the console's Channels window."""

import contextlib
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from accgui.errors import MachineError
from accgui.machine.backend import ChannelInfo
from accgui.machine.machine import POLL_S, Travel
from accgui.machine.readings import Reading, State
from accgui.machine.spec import MachineSpec
from accgui.machine.station import Station
from accgui.machine.waveforms import WaveformSpec

HEADINGS = ("Name", "Role", "Channel", "Value", "Limits", "State")


@dataclass(frozen=True)
class ChannelRow:
    name: str
    role: str
    channel: str
    value: str
    limits: str
    state: str
    is_usable: bool

    @property
    def cells(self) -> tuple[str, ...]:
        return self.name, self.role, self.channel, self.value, self.limits, self.state


def survey(station: Station) -> list[ChannelRow]:
    """Waits, up to the timeout, for stamps to advance and for arrays to come."""
    spec = station.spec
    patience_s = 0 if _is_dark(station) else spec.timeout
    with ThreadPoolExecutor(1) as pool:
        arrays = pool.submit(_waveform_rows, station, time.monotonic() + patience_s)
        readings = _read_until_fresh(station)
        infos = station.machine.describe(knob.channel for knob in spec.knobs.values())
        rows = []
        for name, knob in spec.knobs.items():
            rows.append(_knob_row(spec, name, readings[knob.channel], infos[knob.channel]))
            if knob.readback:
                rows.append(
                    _row(name, "read-back", knob.readback, readings[knob.readback], knob.unit)
                )
        for name, reading in spec.readings.items():
            rows.append(
                _row(name, "reading", reading.channel, readings[reading.channel], reading.unit)
            )
        for name, permit in spec.permits.items():
            seen = readings[permit.channel]
            sides = (("above", permit.above), ("below", permit.below))
            wanted = ", ".join(f"{side} {limit:g}" for side, limit in sides if limit is not None)
            problem = "" if permit.is_met(seen.value) else "not met"
            rows.append(_row(name, "permit", permit.channel, seen, "", wanted, problem))
        return rows + arrays.result()


def connection_problem(station: Station) -> str:
    """Names the channels that the monitor cannot reach, or is ""."""
    latest = station.monitor.latest
    lost = [channel for channel, reading in latest.items() if not reading.is_connected]
    if not lost:
        return ""
    others = f" and {len(lost) - 1} more of {len(latest)} channels" if len(lost) > 1 else ""
    return f"{station.spec.name}: cannot reach {lost[0]}{others}"


def _is_dark(station: Station) -> bool:
    """No channel has connected, so the timeout has been waited out already."""
    seen = station.monitor.latest.values()
    return bool(seen) and not any(reading.is_connected for reading in seen)


def _row(
    name: str,
    role: str,
    channel: str,
    reading: Reading,
    unit: str,
    limits: str = "",
    problem: str = "",
) -> ChannelRow:
    value = f"{reading.value:.6g} {unit}".strip() if reading.is_connected else "–"
    state = problem if reading.is_usable and problem else reading.state
    return ChannelRow(name, role, channel, value, limits, state, state == State.OK)


def _knob_row(spec: MachineSpec, name: str, seen: Reading, info: ChannelInfo | None) -> ChannelRow:
    knob = spec.knobs[name]
    travel = Travel(name, knob, info or ChannelInfo())
    limits = "{:g} … {:g}".format(*travel.limits) + (" (drive limits)" if travel.notice else "")
    problem = "" if travel.info.is_writable else "not writable"
    try:
        travel.admit(seen.value)
    except MachineError:
        problem = "outside its limits"
    return _row(name, "knob", knob.channel, seen, knob.unit, limits, problem)


def _read_until_fresh(station: Station) -> dict[str, Reading]:
    spec = station.spec
    first = station.machine.read(spec.channels())
    unchanged = {r.channel for r in spec.readings.values() if not r.on_change}
    unchanged = {channel for channel in unchanged if first[channel].is_usable}
    if station.machine.measures_on_demand:
        return first
    deadline = time.monotonic() + spec.timeout
    while unchanged and time.monotonic() < deadline:
        time.sleep(5 * POLL_S)
        again = station.machine.read(unchanged)
        unchanged = {
            channel for channel in unchanged if again[channel].stamp == first[channel].stamp
        }
    return first | {c: Reading(first[c].value, first[c].stamp, State.STALE) for c in unchanged}


def _waveform_rows(station: Station, deadline: float) -> list[ChannelRow]:
    owners = {c: name for name, w in station.spec.waveforms.items() for c in w.channel_names}
    if not owners:
        return []
    sizes: dict[str, int] = {}
    with contextlib.closing(station.feed_opener()(list(owners))) as feed:
        while len(sizes) < len(owners) and time.monotonic() < deadline:
            time.sleep(POLL_S)
            sizes |= {update.channel: update.values.size for update in feed.take()}
        states = {
            channel: _array_state(station.spec.waveforms[name], sizes.get(channel))
            if feed.is_connected(channel)
            else State.DISCONNECTED
            for channel, name in owners.items()
        }
    return [
        ChannelRow(
            owners[c], "waveform", c, f"{sizes.get(c, 0)} values", "", state, state == State.OK
        )
        for c, state in states.items()
    ]


def _array_state(spec: WaveformSpec, size: int | None) -> str:
    if size is None:
        return State.SILENT
    if size and size % spec.values_per_pulse == 0:
        return State.OK
    return f"the wrong length: a pulse has {spec.values_per_pulse} values"
