"""What the knob tables say, and what ticking a knob or changing its range does. No Qt."""

import contextlib
import math
from collections.abc import Sequence

from accgui.errors import InputError
from accgui.formatting import setpoint
from accgui.machine import ChannelInfo, Reading, Setting, Travel
from accgui.machine.readings import DISCONNECTED
from accgui.machine.spec import KnobSpec
from accgui.panels.tuning.draft import Draft, Interval
from accgui.panels.tuning.polling import Seen
from accgui.panels.tuning.session import Session
from accgui.shell.lazy_table import Cell
from accgui.tuning import plan

FIRST_REACH = 0.1
"""A knob that joins may at first go this share of its limits either way from where it stands."""


class Knobs:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._order, self._first = Seen(), list[str]()

    @property
    def specs(self) -> dict[str, KnobSpec]:
        """The open machine's knobs, unless the routine is about some other machine's."""
        session = self._session
        return session.station.spec.knobs if session.station and session.is_on_own_machine else {}

    def names(self, wanted: str = "") -> list[str]:
        """Filtered by any part of the name or channel. Ticking a knob does not move its row."""
        session, specs, draft = self._session, self.specs, self._session.draft
        if self._order.is_new(session.subject, session.station, session.controls):
            self._first = list(draft.variables if draft else ())
        known = dict.fromkeys([*specs, *(draft.variables if draft else ())])
        words = wanted.casefold().split()
        return [
            name
            for name in dict.fromkeys([*filter(known.__contains__, self._first), *known])
            for text in [f"{name} {specs[name].channel if name in specs else ''}".casefold()]
            if all(word in text for word in words)
        ]

    def view(self) -> "KnobView":
        return KnobView(self._session, self.specs)

    def tick(self, names: Sequence[str], is_tuned: bool) -> None:
        session, view = self._session, self.view()
        is_live = session.runner is not None
        is_simulator = session.station is not None and session.station.spec.is_simulator

        def join(draft: Draft, name: str) -> None:
            limits = view.limits(name)
            if is_live:
                draft.set_range(name, _near(name, view.now(name), limits))
            else:
                draft.set_range(
                    name, limits, None if is_simulator else {"share_of_range": FIRST_REACH}
                )

        def change(draft: Draft) -> None:
            for name in names:
                if is_tuned and name not in draft.variables:
                    join(draft, name)
                if is_tuned or is_live:
                    draft.freeze(name, not is_tuned)
                else:
                    draft.remove(name)

        session.edit(change)

    def set_range(self, name: str, low: float, high: float) -> None:
        limits = self.view().limits(name)
        low, high = max(low, limits[0]), min(high, limits[1])
        if low >= high:
            raise InputError(f"{name}: the low end of its range must be below the high end")
        self._session.edit(lambda draft: draft.set_range(name, (low, high)))

    def set_relative(self, names: Sequence[str], kind: str, amount: float) -> None:
        """The routine's own range stays, as the fence around the relative one."""

        def change(draft: Draft) -> None:
            for name in names:
                draft.set_range(name, draft.variables[name], {kind: amount} if kind else None)

        self._session.edit(change)


class KnobView:
    """The knobs at one moment."""

    def __init__(self, session: Session, specs: dict[str, KnobSpec]) -> None:
        self.specs = specs
        self.draft = session.draft
        state = session.state
        self.start: Setting = state.record.start if state else {}
        self.best: Setting = (state and state.best_setting) or {}
        self.next: Setting = state.suggestion.setting if state and state.suggestion else {}
        self.next = self.next or session.proposed
        self._is_connecting = not session.is_ready
        self._units = state.record.units if state else {}
        self._latest = session.station.monitor.latest if session.station else {}
        self.ranges = self._ranges_now()

    @property
    def readings(self) -> str:
        """Changes when any knob's value or state does, and not merely with its stamp."""
        return str([(seen.value, seen.state) for seen in map(self.now, self.specs)])

    def now(self, name: str) -> Reading:
        spec = self.specs.get(name)
        return self._latest.get(spec.channel, DISCONNECTED) if spec else DISCONNECTED

    def limits(self, name: str) -> Interval:
        return self.specs[name].limits if name in self.specs else self.ranges.get(name, (0, 1))

    def unit(self, name: str) -> str:
        return self.specs[name].unit if name in self.specs else self._units.get(name, "")

    def text(self, name: str, value: float | None) -> str:
        return setpoint(value, self.limits(name))

    def now_cell(self, name: str) -> Cell:
        seen = self.now(name)
        if name not in self.specs:
            return Cell("not here", "muted")
        if self._is_connecting:
            return Cell("…", "muted")
        if seen.is_usable:
            return Cell(self.text(name, seen.value))
        return Cell(f"▲ {seen.state}", "warning" if seen.is_connected else "alarm")

    def _ranges_now(self) -> dict[str, Interval]:
        """The ranges that a run would get if it started now."""
        if self.draft is None:
            return {}
        routine = self.draft.routine
        if routine and routine.around_now and routine.vocs.variables.keys() <= self.specs.keys():
            here = {name: self.now(name).value for name in routine.vocs.variables}
            travels = {name: Travel(name, self.specs[name], ChannelInfo()) for name in here}
            with contextlib.suppress(InputError):
                return plan.ranges_at(routine, here, travels)
        return self.draft.variables


def _near(name: str, now: Reading, limits: Interval) -> Interval:
    if not now.is_usable:
        raise InputError(f"{name} cannot join the run while it is {now.state}")
    reach = FIRST_REACH * (limits[1] - limits[0])
    return max(limits[0], now.value - reach), min(limits[1], now.value + reach)


def typed_number(text: str) -> float:
    """NaN if it is not one."""
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        return math.nan
