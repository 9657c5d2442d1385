"""The two questions before anything moves: arming, and the old → new preview."""

import logging
from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from accgui.errors import MachineError
from accgui.formatting import setpoint
from accgui.machine import ChannelInfo, Setting, State, Station, Travel
from accgui.records.wording import counted
from accgui.shell.bridge import Bridge
from accgui.shell.dialogs import Dialog, present
from accgui.shell.widgets import Table, label

log = logging.getLogger(__name__)


def show_arming(
    parent: QWidget | None, bridge: Bridge, station: Station, then: Callable[[], object]
) -> None:
    def arm(names: list[str]) -> None:
        def armed(_: None) -> None:
            log.info("%s is armed", station.spec.name)
            then()

        bridge.run("Arming", lambda _: station.gate.arm(names), armed)

    def ask(found: tuple[dict[str, Travel], Setting, dict[str, str]]) -> None:
        travels, now, locked = found
        rows = [_arming_row(travel, now[name]) for name, travel in travels.items()]
        rows += [(name, "–", "stays locked", "–", why) for name, why in locked.items()]
        table = Table(["Knob", "Now", "May go", "Largest step", ""])
        table.set_rows(rows, [""] * len(travels) + ["warning"] * len(locked))
        warning = "These knobs will move real hardware. Stop (F12) disarms at once."
        dialog = Dialog(
            parent,
            f"Arm {station.spec.name}?",
            label(warning, wrap=True),
            table,
            action=f"Arm {counted(len(travels), 'knob')}",
            on_accept=lambda: arm(list(travels)),
        )
        dialog.action.setEnabled(bool(travels))
        dialog.resize(760, min(560, 220 + 30 * len(rows)))
        present(dialog)

    if station.spec.is_simulator:
        arm(list(station.spec.knobs))
    else:
        bridge.run("Reading the limits", lambda _: _armable(station), ask)


def _armable(station: Station) -> tuple[dict[str, Travel], Setting, dict[str, str]]:
    """The knobs that can be armed, where they stand, and why the others cannot."""
    knobs = station.spec.knobs
    readings = station.machine.read(knob.channel for knob in knobs.values())
    infos = station.machine.describe(c for c, reading in readings.items() if reading.is_usable)
    travels, locked = {}, {}
    for name, knob in knobs.items():
        if readings[knob.channel].state is State.NOT_LOADED:
            travels[name] = Travel(name, knob, ChannelInfo())
        elif (info := infos.get(knob.channel)) is None:
            locked[name] = f"{knob.channel} is {readings[knob.channel].state}"
        elif not info.is_writable:
            locked[name] = f"{knob.channel} is not writable"
        else:
            travels[name] = Travel(name, knob, info)
    return travels, {name: readings[knobs[name].channel].value for name in travels}, locked


def _arming_row(travel: Travel, now: float) -> tuple[str, ...]:
    knob = travel.knob
    return (
        travel.name,
        setpoint(now, knob.limits, knob.unit),
        f"{travel.limits[0]:g} … {travel.limits[1]:g} {knob.unit}",
        f"{knob.max_step:g} {knob.unit}" if knob.max_step else "any",
        "clipped by the drive limits" if travel.notice else "",
    )


def show_move(
    parent: QWidget | None,
    bridge: Bridge,
    station: Station,
    target: Setting,
    why: str,
    is_restore: bool,
    done: Callable[[Setting], object],
) -> None:
    def look(_: object) -> Setting:
        if not target:
            raise MachineError("it names no knob")
        for name, travel in station.machine.travel(target).items():
            travel.admit(target[name])
        return station.machine.setpoints(target)

    def arrived(reached: Setting) -> None:
        log.info("%s: done", why)
        done(reached)

    def ask(now: Setting) -> None:
        def move() -> None:
            # Cancel in the status bar acts between steps. The preview's "old" must still hold.
            bridge.run(
                why, lambda progress: station.move(target, why, now, is_restore, progress), arrived
            )

        table = Table(["Knob", "Now", "", "New", "Change"])
        table.set_rows([_move_row(station, name, now[name], to) for name, to in target.items()])
        dialog = Dialog(parent, why, table, action=f"Move {station.spec.name}", on_accept=move)
        dialog.resize(620, min(560, 190 + 30 * len(target)))
        present(dialog)

    bridge.run(why, look, ask)


def _move_row(station: Station, name: str, old: float, new: float) -> tuple[str, ...]:
    knob = station.spec.knobs[name]
    old_text, new_text, change = (
        setpoint(v, knob.limits, knob.unit) for v in (old, new, new - old)
    )
    return name, old_text, "→", new_text, "none" if new == old else "+" * (new > old) + change
