"""The main window: the banner above the docked panels."""

import collections
import gc
import itertools
import logging
import os
import sys
import time
from collections.abc import Sequence
from importlib.metadata import EntryPoint
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QTabWidget, QToolBar, QWidget

from accgui.shell.banner import Banner
from accgui.shell.bridge import report
from accgui.shell.console import Console
from accgui.shell.docks import PanelDock, panel_entry_points
from accgui.shell.menus import Menus
from accgui.shell.messages import MessageLog
from accgui.shell.preferences import Preferences
from accgui.shell.status import StatusBar
from accgui.shell.theme import DARK, LIGHT, theme
from accgui.shell.widgets import box, column

FRAME_MS = 33
WALL_WIDTH_PX = 2400
_REFRESH_BUDGET_S = 0.003
"""Painting what a panel has changed takes a few times as long as changing it."""
_SWITCH_INTERVAL_S = 0.0002
"""A frame takes Python's lock hundreds of times, and waits this long each time for a busy job."""
_PANEL_AREA = Qt.DockWidgetArea.LeftDockWidgetArea

log = logging.getLogger(__name__)


class MainWindow(QMainWindow):
    def __init__(self, console: Console, panels: Sequence[EntryPoint] | None = None) -> None:
        super().__init__()
        sys.setswitchinterval(_SWITCH_INTERVAL_S)
        os.environ.setdefault("QT_NO_GUI_THREADPOOL", "1")  # a fill would wait for a busy core
        self.console = console
        console.window = self
        self.setWindowTitle("accgui")
        self.setAcceptDrops(True)
        self.setDockOptions(self.dockOptions() | QMainWindow.DockOption.GroupedDragging)
        self.setDockNestingEnabled(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)  # it could hide the banner
        self.setTabPosition(Qt.DockWidgetArea.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        self.messages = MessageLog(console.bridge)
        self.preferences = Preferences.load()
        theme.apply(LIGHT if self.preferences.theme == LIGHT.name else DARK)
        self.banner = Banner(console)
        self.status = StatusBar(console.bridge)
        self.setStatusBar(self.status)
        self.messages.message.connect(self.status.message.setText)
        self._add_top_bar(box(column(self.banner, self.messages.strip)))
        entries = panel_entry_points() if panels is None else panels
        self.docks = {entry.name: PanelDock(entry, console) for entry in entries}
        for dock in self.docks.values():
            dock.alarm_changed.connect(self._show_alarms)
        self.menus = Menus(self)
        self._restore_layout()
        self._unloaded = list(self.docks.values())
        self._turns = collections.deque(self.docks.values())
        self.frame_timer = QTimer(self, interval=FRAME_MS)
        self.frame_timer.timeout.connect(self._draw_frame)
        self.frame_timer.start()

    def arrange(self, side_by_side: bool) -> None:
        docks = list(self.docks.values())
        for dock in docks:
            self.removeDockWidget(dock)
            dock.setFloating(False)
        places = docks[:4] if side_by_side else docks[:1]
        for dock in places[:1]:
            self.addDockWidget(_PANEL_AREA, dock)
        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        for dock, beside, direction in zip(
            places[1:], (0, 0, 1), (across, down, down), strict=False
        ):
            self.splitDockWidget(places[beside], dock, direction)
        for dock in docks:
            dock.show()
        for previous, dock in itertools.pairwise(places[:1] + docks[len(places) :]):
            self.tabifyDockWidget(previous, dock)
        for direction in (across, down):
            self.resizeDocks(places, [self.width() // 2] * len(places), direction)
        for dock in places:
            dock.raise_()

    def reset_layout(self) -> None:
        self.addDockWidget(Qt.DockWidgetArea.BottomDockWidgetArea, self.messages)
        self.messages.hide()
        self.arrange(side_by_side=self.width() >= WALL_WIDTH_PX)

    def save_layout(self, name: str) -> None:
        self.preferences.named_layouts[name] = bytes(self.saveState().data())
        self.preferences.save()

    def switch_theme(self) -> None:
        self.preferences.theme = "light" if theme.tokens is DARK else "dark"
        theme.apply(LIGHT if theme.tokens is DARK else DARK)

    def front_panel_name(self) -> str:
        shown = [name for name, dock in self.docks.items() if dock.is_in_view]
        focused = [name for name in shown if self.docks[name].isAncestorOf(self.focusWidget())]
        return next(iter(focused + shown), "")

    def open_file(self, path: Path) -> None:
        """Offer a file to the panels, the front one first."""
        front = self.front_panel_name()
        for name in sorted(self.docks, key=lambda name: name != front):
            dock = self.docks[name]
            if dock.panel and dock.panel.open_file(path):
                dock.bring_forward()
                return
        if path.suffix.lower() in (".json", ".lte", ".bmad", ".lat"):
            self.console.open_lattice(path)
        else:
            log.error("%s: no panel opens this kind of file", path.name)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        for url in event.mimeData().urls():
            self.open_file(Path(url.toLocalFile()))

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.frame_timer.isActive():
            return
        self.console.stop("the window was closed")
        self.frame_timer.stop()
        self.preferences.geometry = bytes(self.saveGeometry().data())
        self.preferences.layout = bytes(self.saveState().data())
        for dock in self.docks.values():
            dock.shut_down()
        self.console.close()
        self.messages.detach()
        try:
            self.preferences.save()
        except OSError as error:
            report(error, "Saving the layout")

    def _add_top_bar(self, content: QWidget) -> None:
        bar = QToolBar("Banner", movable=False)
        bar.setObjectName("banner")
        bar.setStyleSheet("QToolBar { border: none; padding: 0; margin: 0; }")
        bar.addWidget(content)
        self.addToolBar(bar)

    def _restore_layout(self) -> None:
        if not self.restoreGeometry(self.preferences.geometry):
            self.setGeometry(self.screen().availableGeometry())
        self.reset_layout()
        if self.preferences.layout and not self.restoreState(self.preferences.layout):
            self.preferences.set_aside()

    def _draw_frame(self) -> None:
        if self._unloaded:  # one a frame, the visible ones first, so the window answers meanwhile
            self._unloaded.sort(key=lambda dock: not dock.is_in_view)
            self._unloaded.pop(0).load()
            if not self._unloaded:
                gc.freeze()  # else each full collection spends three frames on the libraries
        self.banner.refresh()
        self.status.refresh()
        for dock in self.docks.values():
            dock.show_title(dock.isFloating() or not self.tabifiedDockWidgets(dock))
        self._refresh_panels()

    def _refresh_panels(self) -> None:
        """In turn. Once one has had much to draw, the others wait for the next frame."""
        deadline = time.perf_counter() + _REFRESH_BUDGET_S
        for _ in range(len(self._turns)):
            self._turns.rotate(-1)
            self._turns[-1].refresh()
            if time.perf_counter() > deadline:
                return

    def _show_alarms(self) -> None:
        self.banner.set_alarms([(d.alarm, d.bring_forward) for d in self.docks.values() if d.alarm])
