"""The menu bar and its shortcuts."""

import functools
import logging
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from accgui.machine.survey import HEADINGS, ChannelRow, survey
from accgui.paths import built_in_names
from accgui.shell.banner import STOP_KEY
from accgui.shell.dialogs import Dialog, ask_text, choose_file, present
from accgui.shell.help import show_help
from accgui.shell.new_machine import NewMachineDialog
from accgui.shell.widgets import Table

if TYPE_CHECKING:
    from accgui.shell.window import MainWindow

log = logging.getLogger(__name__)


def _add(menu: QMenu, text: str, on_trigger: Callable[[], object], key: str = "") -> QAction:
    action = menu.addAction(text)
    action.triggered.connect(lambda: on_trigger())
    action.setShortcut(key)
    return action


class Menus:
    def __init__(self, window: "MainWindow") -> None:
        self._window = window
        self._console = window.console
        bar = window.menuBar()
        self._fill_file(bar.addMenu("&File"))
        self._fill_machine(bar.addMenu("&Machine"))
        self.simulator = bar.addMenu("&Simulator")
        self._fill_view(bar.addMenu("&View"))
        self._fill_help(bar.addMenu("&Help"))
        self._console.machine_changed.connect(self._fill_simulator)
        self._fill_simulator()

    def _fill_file(self, menu: QMenu) -> None:
        window = self._window
        title = "Open a routine, run, recording or profile"
        _add(menu, "&Open…", lambda: choose_file(window, title, "*", window.open_file), "Ctrl+O")
        _add(menu, "&Quit", window.close, "Ctrl+Q")

    def _fill_machine(self, menu: QMenu) -> None:
        console = self._console
        title, patterns = "Open a machine file", "Machine files (*.yaml *.yml)"
        choose = functools.partial(choose_file, self._window, title, patterns, console.open_machine)
        _add(menu, "&Open a machine file…", choose, "Ctrl+M")
        _add(menu, "&New machine from channel names…", self._new_machine)
        lattices = "Lattices (*.json *.lte *.bmad *.lat)"
        simulate = functools.partial(
            choose_file, self._window, "Simulate a lattice", lattices, console.open_lattice
        )
        _add(menu, "Simulate a &lattice…", simulate)
        demos = menu.addMenu("&Demo machines")
        for name in built_in_names("machine"):
            _add(demos, name, functools.partial(console.open_machine, name))
        _add(menu, "&Check the channels", self._check_channels, "Ctrl+K")
        menu.addSeparator()
        _add(menu, "&Arm…", console.with_arming)
        stop = _add(menu, "&Stop", console.stop, STOP_KEY)
        stop.setShortcutContext(Qt.ShortcutContext.ApplicationShortcut)

    def _fill_simulator(self) -> None:
        self.simulator.clear()
        faults = self._console.station.faults if self._console.station else None
        self.simulator.menuAction().setVisible(faults is not None)
        if faults is None:
            return

        def stage(fault: str, text: str, active: bool) -> None:
            faults.set_fault(fault, active)
            log.info("Simulator: %s is %s", text, "on" if active else "off")

        actions = []
        for fault, text in faults.fault_labels().items():
            actions.append(self.simulator.addAction(text.replace("&", "&&")))
            actions[-1].setCheckable(True)
            actions[-1].toggled.connect(functools.partial(stage, fault, text))

        def clear() -> None:
            for action in actions:
                action.setChecked(False)

        self.simulator.addSeparator()
        _add(self.simulator, "Clear all faults", clear)

    def _fill_view(self, menu: QMenu) -> None:
        window = self._window
        for number, dock in enumerate(window.docks.values(), start=1):
            _add(menu, dock.windowTitle(), dock.bring_forward, f"Ctrl+{number}" * (number < 10))
        messages = window.messages.toggleViewAction()
        messages.setShortcut("Ctrl+L")
        menu.addAction(messages)
        menu.addSeparator()
        _add(menu, "Panels as &tabs", lambda: window.arrange(side_by_side=False))
        _add(menu, "Panels &side by side", lambda: window.arrange(side_by_side=True))
        _add(
            menu,
            "Sa&ve this layout…",
            lambda: ask_text(window, "Name this layout", "Save", window.save_layout),
        )
        saved = menu.addMenu("Saved &layouts")
        saved.aboutToShow.connect(lambda: self._fill_layouts(saved))
        _add(menu, "&Reset the layout", window.reset_layout, "Ctrl+0")
        menu.addSeparator()
        _add(menu, "&Dark or light theme", window.switch_theme, "Ctrl+T")

    def _fill_layouts(self, menu: QMenu) -> None:
        menu.clear()
        for name, state in self._window.preferences.named_layouts.items():
            _add(menu, name.replace("&", "&&"), functools.partial(self._window.restoreState, state))
        if menu.isEmpty():
            menu.addAction("None saved yet").setEnabled(False)

    def _fill_help(self, menu: QMenu) -> None:
        window = self._window
        _add(menu, "This &panel", lambda: show_help(window, window.front_panel_name()), "F1")
        _add(menu, "&Manual", lambda: show_help(window, "index"))

    def _new_machine(self) -> None:
        present(NewMachineDialog(self._window, self._console))

    def _check_channels(self) -> None:
        station = self._console.station
        if station is None:
            return

        def show(rows: list[ChannelRow]) -> None:
            table = Table(HEADINGS)
            table.set_rows([r.cells for r in rows], ["" if r.is_usable else "alarm" for r in rows])
            usable = sum(row.is_usable for row in rows)
            dialog = Dialog(self._window, f"{usable} of {len(rows)} channels are usable", table)
            dialog.resize(900, 540)
            present(dialog)

        self._console.bridge.run("Checking the channels", lambda _: survey(station), show)
