"""Lays out the panel, and connects it to the console."""

import logging
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QTimer
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QPushButton

from accgui.machine import Setting
from accgui.panels.tuning import library, wording
from accgui.panels.tuning.assist import Assist
from accgui.panels.tuning.chooser import Chooser
from accgui.panels.tuning.commands import Commands
from accgui.panels.tuning.next_card import NextCard
from accgui.panels.tuning.polling import Seen
from accgui.panels.tuning.saver import Saver
from accgui.panels.tuning.session import Session
from accgui.panels.tuning.side import BestCard, SteeringCard
from accgui.panels.tuning.strip import NoticeStrip
from accgui.panels.tuning.toolbar import Toolbar
from accgui.panels.tuning.views.tabs import Tabs
from accgui.records.runs import Ending
from accgui.shell import Console, Panel
from accgui.shell.widgets import Headline, box, column, row
from accgui.tuning.advice import Advisor
from accgui.tuning.state import Phase

_SIDE_WIDTH_EM = 25
_WATCH_MS = 200

log = logging.getLogger(__name__)


class TuningPanel(Panel):
    title = "Tuning"

    def __init__(self, console: Console) -> None:
        super().__init__(console)
        self.session = session = Session(Advisor())
        self.chooser = Chooser(session, console, self)
        self.commands = Commands(session, console, self._on_start_or_end)
        self.toolbar = Toolbar(session, self.chooser, self.commands)
        self.headline = Headline(self.toolbar)
        self.strip = NoticeStrip(session, self.chooser, self.commands)
        self.tabs = Tabs(session, Saver(session, self.chooser, console.bridge, self))
        self.best = BestCard(session, self.commands, console)
        self.steering = SteeringCard(session, self.commands)
        self.next = NextCard(session, Assist(session, self.commands))
        self._announced, self._alarm = Seen(), Seen()
        self._is_switch_due = False
        # `refresh` is not called behind another panel, where a hold must still reach the banner.
        self._watch = QTimer(self, interval=_WATCH_MS)
        self._watch.timeout.connect(self._tell_console)
        self._lay_out()
        self._add_shortcuts()
        self._listen()
        self._take_machine()
        self.chooser.start_up()
        self.refresh()

    def refresh(self) -> None:
        self.session.catch_up()
        self.session.model_archived_run()
        self.headline.say(*wording.headline(self.session))
        for part in (self.toolbar, self.strip, self.best, self.steering, self.next, self.tabs):
            part.draw()

    def open_file(self, path: Path) -> bool:
        is_ours = library.is_ours(path)
        if is_ours:
            self.chooser.open_path(path)
        return is_ours

    def shut_down(self) -> None:
        self._watch.stop()
        self.commands.close()
        self.session.advisor.close()
        self.alarm_changed.emit("")

    def _lay_out(self) -> None:
        side = box(column(self.best.widget, self.steering.widget, (self.next, 1)))
        side.setFixedWidth(_SIDE_WIDTH_EM * self.fontInfo().pixelSize())
        self.setLayout(column(self.headline, self.strip, (row((self.tabs, 1), side), 1)))

    def _listen(self) -> None:
        console = self.console
        console.machine_changed.connect(self._take_machine)
        console.machine_ready.connect(self._note_ready)
        console.start_proposed.connect(self._propose)
        console.routine_requested.connect(self._open_routine)
        console.run_requested.connect(self._open_run)
        saved = QFileSystemWatcher([str(library.saved_folder())], self)  # History imports into it
        saved.directoryChanged.connect(lambda: self.chooser.rescan())

    def _add_shortcuts(self) -> None:
        toolbar = self.toolbar
        for key, target in {
            "F5": toolbar.start,
            "F6": toolbar.pause,
            "F7": toolbar.resume,
            "F8": toolbar.finish,
            "Ctrl+B": self.best.go,
            "Ctrl+R": self.best.restore,
            "Ctrl+Return": self.next.accept,
        }.items():
            shortcut = QShortcut(QKeySequence(key), self)
            shortcut.setAutoRepeat(False)
            shortcut.activated.connect(lambda target=target: self._press(target))

    def _press(self, target: QPushButton) -> None:
        """Only Pause works unseen."""
        if target is self.toolbar.pause:
            self.toolbar.draw()
        elif target.visibleRegion().isEmpty():
            return
        target.click()

    def _take_machine(self) -> None:
        session, console = self.session, self.console
        session.take_machine(console.station, console.machine_source, console.is_ready)
        self._is_switch_due = session.runner is not None  # closing its machine is ending that run
        self.chooser.follow_machine()

    def _note_ready(self) -> None:
        self.session.is_ready = True
        self.chooser.settle_in()

    def _propose(self, setting: Setting) -> None:
        self.commands.propose(setting)
        self.attention_wanted.emit()

    def _open_routine(self, path: Path) -> None:
        self.chooser.open_path(path)
        self.attention_wanted.emit()

    def _open_run(self, run_id: int, is_continued: bool) -> None:
        def go_on() -> None:
            if is_continued and self.session.is_run_of_this_machine:
                self.commands.continue_run()
            elif is_continued:
                log.warning("To continue run %d, first open the machine that it tuned", run_id)

        session = self.session
        if not (session.runner and session.state and session.state.record.id == run_id):
            self.chooser.show_run(run_id, go_on)
        self.attention_wanted.emit()

    def _on_start_or_end(self) -> None:
        if self.session.runner:
            self._announced = Seen()
            self._watch.start()
            self.tabs.show_progress()
            return
        self._watch.stop()
        self._tell_console()
        state = self.session.state
        if state and state.record.ending is Ending.FAILED:
            log.error("Run %d failed: %s", state.record.id, state.record.reason)
        if self._is_switch_due:
            self._is_switch_due = False
            self.chooser.follow_machine()

    def _tell_console(self) -> None:
        self.session.catch_up()
        state = self.session.state if self.session.runner else None
        if state and state.record.id and self._announced.is_new(state.record.id):
            self.console.archive_changed.emit()
        is_stuck = state and state.alert and state.phase in (Phase.HOLDING, Phase.PAUSED)
        alarm = f"Tuning is {state.phase}: {state.alert}" if state and is_stuck else ""
        if self._alarm.is_new(alarm):
            self.alarm_changed.emit(alarm)
