"""The cavities' states in plain words."""

import time
from collections.abc import Sequence

from accgui.formatting import quantity
from accgui.records.wording import counted
from accgui.rf.events import Event
from accgui.rf.states import State
from accgui.rf.views import CavityStatus, Snapshot

_ADVICE = {
    State.DISCONNECTED: "{remark}.",
    State.NO_PULSES: "Its channels are connected, but send nothing.",
    State.NO_MODEL: "{remark}. Press Learn normal to make one.",
    State.RF_OFF: "Its signals are down at the noise.",
    State.DRIFT: "Its pulses have moved from those learned. If that is meant, press Learn normal.",
}


def clock(stamp: float) -> str:
    is_today = time.localtime(stamp)[:3] == time.localtime()[:3]
    return time.strftime("%H:%M:%S" if is_today else "%d %b %H:%M:%S", time.localtime(stamp))


def event_of(status: CavityStatus, events: Sequence[Event]) -> Event | None:
    """The one behind its alarm, from the archive if it is there, since that knows its kind."""
    wanted = status.event.id if status.event and status.state.is_alarm else None
    own = (e for e in events if e.cavity == status.name)
    archived = next((e for e in own if (e.id == wanted if wanted else not e.acknowledged)), None)
    return archived or status.event


def tile_text(status: CavityStatus, events: Sequence[Event]) -> tuple[str, str]:
    """With its tone. The symbol repeats what the colour says."""
    if status.is_latched:
        event = event_of(status, events)
        kind = (event.kind if event else "alarm").removeprefix("probable ")
        kind += "?" * bool(event and event.kind.startswith("probable "))
        return f"▲ {kind}" if status.state.is_alarm else f"△ past {kind}", "alarm"
    if status.state is State.NORMAL:
        return "● normal", "good"
    if status.state is State.RF_OFF:
        return "○ RF off", "muted"
    return f"◆ {status.state.text}", "warning"


def alarm_text(snapshot: Snapshot, events: Sequence[Event]) -> str:
    latched = [status for status in snapshot.cavities if status.is_latched]
    if len(latched) > 3:
        return f"RF alarms in {len(latched)} cavities"
    kinds = [event.kind if (event := event_of(each, events)) else "alarm" for each in latched]
    return "; ".join(f"{each.name}: {kind}" for each, kind in zip(latched, kinds, strict=True))


def headline(snapshot: Snapshot, events: Sequence[Event], selected: str) -> tuple[str, str, str]:
    """The answer, its detail and its tone. The detail is of the selected cavity, if it has any."""
    cavities = sorted(snapshot.cavities, key=lambda status: status.name != selected)
    if latched := next((status for status in cavities if status.is_latched), None):
        return alarm_text(snapshot, events), _alarm_detail(latched, events), "alarm"
    if odd := [status for status in cavities if status.state is not State.NORMAL]:
        first = odd[0]
        alike = [status for status in odd if status.state is first.state]
        who = first.name if len(alike) == 1 else f"{len(alike)} cavities"
        advice = _ADVICE.get(first.state, "").format(remark=first.remark)
        tone = "" if first.state is State.RF_OFF else "warning"
        return f"{who}: {first.state.text}", f"{first.name}: {advice}", tone
    who = f"All {len(cavities)} cavities" if len(cavities) > 1 else cavities[0].name
    return f"{who} normal", _throughput(snapshot), ""


def _alarm_detail(status: CavityStatus, events: Sequence[Event]) -> str:
    if (event := event_of(status, events)) is None:
        return ""
    ending = "It goes on." if status.state.is_alarm else f"Now: {status.state.text}."
    return f"{status.name}, {clock(event.started)}: {event.text}. {ending}"


def _throughput(snapshot: Snapshot) -> str:
    rate_hz = sum(status.rate_hz for status in snapshot.cavities)
    lost = sum(status.lost for status in snapshot.cavities)
    text = f"Scoring {quantity(float(f'{rate_hz:.2g}'), digits=2)} pulses a second; "
    text += f"{lost:,} lost." if lost else "no loss seen."
    if snapshot.dropped_arrays:
        text += f" Overloaded: {counted(snapshot.dropped_arrays, 'array')} dropped."
    return text
