"""The RF watch panel: the answer, a tile a cavity, and tabs for pulses, events and models."""

import functools
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QTabWidget, QWidget

from accgui.panels.rf import wording
from accgui.panels.rf.detail import Detail
from accgui.panels.rf.events_tab import EventsTab
from accgui.panels.rf.learning import Learning
from accgui.panels.rf.model_tab import ModelTab
from accgui.panels.rf.replay_bar import ReplayBar
from accgui.panels.rf.session import Session
from accgui.panels.rf.settings_row import SettingsRow
from accgui.panels.rf.tiles import Tiles
from accgui.rf.replay import Replay, replay_event, replay_file
from accgui.rf.states import State
from accgui.rf.views import CavityStatus, Snapshot
from accgui.shell import Console, Panel
from accgui.shell.dialogs import DATA_FILES, DATA_SUFFIXES, choose_file
from accgui.shell.widgets import (
    Fold,
    Headline,
    box,
    button,
    column,
    guard_wheel,
    row,
    set_tip,
    tab_page,
)

_ALARM_PERIOD_MS = 100
_SILENT = (State.DISCONNECTED, State.NO_PULSES)


class _BuiltOnShow(QWidget):
    """Plots are slow to build, so a tab waits until it is first seen."""

    def __init__(self, build: Callable[[], QWidget]) -> None:
        super().__init__()
        self._build: Callable[[], QWidget] | None = build

    def showEvent(self, event: object) -> None:
        if build := self._build:
            self._build = None
            self.setLayout(column(build()))


class RfPanel(Panel):
    title = "RF watch"

    def __init__(self, console: Console) -> None:
        super().__init__(console)
        self.session = Session(console)
        self.learning = Learning(self.session, self)
        self.tiles = Tiles()
        self.replay_bar = ReplayBar(self.session, lambda: self.show_replay(None))
        self.settings = SettingsRow(self.session)
        self._build_layout()
        self._alarm = ""
        self._latched: set[str] = set()
        self._saves = -1
        self._drawn: object = None
        self._summarised: object = None
        self._alarm_timer = QTimer(self, interval=_ALARM_PERIOD_MS)
        self._alarm_timer.timeout.connect(self._follow_alarms)
        self.tiles.selected.connect(self._select)
        self.session.changed.connect(self._follow_session)
        self.session.events_changed.connect(self._follow_events)
        console.machine_changed.connect(self.session.follow_machine)
        self.session.follow_machine()

    @functools.cached_property
    def detail(self) -> Detail:
        detail = Detail()
        self.tabs.setCornerWidget(detail.choice)
        self.tabs.currentChanged.connect(lambda index: detail.choice.setVisible(index == 0))
        detail.choice.show()
        guard_wheel(self)
        return detail

    def refresh(self) -> None:
        session = self.session
        snapshot = session.snapshot
        summary = (
            snapshot and snapshot[:4],
            session.events,
            self.learning.is_running,
            self._notice(),
        )
        if summary != self._summarised:
            self._summarised = summary
            self._show_summary(snapshot)
        if self.tabs.currentIndex() == 0 and not self.detail.catch_up():
            self._show_detail()

    def open_file(self, path: Path) -> bool:
        """An array or a table could be another panel's, so only while this one is in front."""
        if self.visibleRegion().isEmpty() or path.suffix.lower() not in DATA_SUFFIXES:
            return False
        self._replay_file(path)
        return True

    def shut_down(self) -> None:
        self._alarm_timer.stop()
        self.replay_bar.set_replay(None)
        self.console.machine_changed.disconnect(self.session.follow_machine)
        self.session.close()

    def show_replay(self, replay: Replay | None, at_worst: bool = False) -> None:
        self.replay_bar.set_replay(replay, at_worst)
        self.tabs.setCurrentIndex(0)
        self._drawn = None

    def replay_event(self, number: int) -> None:
        self.console.bridge.run(
            "Reading the event",
            lambda _: replay_event(self.session.store(), number),
            lambda replay: self.show_replay(replay, at_worst=True),
        )

    def _build_layout(self) -> None:
        self.acknowledge = button("Acknowledge", self.session.acknowledge, "primary", "Every alarm")
        self.show_event = button(
            "Show the event",
            self._show_latched_event,
            tip="Replay the pulses around the alarm, and label it",
        )
        self.learn = button("Learn normal", self.learning.from_stream)
        self.stream = QCheckBox("Stream")
        self.stream.setChecked(self.session.settings.stream)
        self.stream.toggled.connect(lambda is_on: self.session.configure(stream=is_on))
        set_tip(self.stream, "Switched off, no pulse is received or scored")
        recording = button(
            "Open a recording…",
            lambda: choose_file(self, "Open a recording", DATA_FILES, self._replay_file),
        )
        self.tabs = QTabWidget()
        pages = {
            "Pulse": tab_page(self.replay_bar, (_BuiltOnShow(lambda: self.detail), 1)),
            "Events": tab_page(_BuiltOnShow(lambda: EventsTab(self.session, self.replay_event))),
            "Model": tab_page(_BuiltOnShow(lambda: ModelTab(self.session, self.learning))),
        }
        for name, page in pages.items():
            self.tabs.addTab(box(page), name)
        actions = row(self.acknowledge, self.show_event, self.learn, recording, self.stream)
        self.headline = Headline(box(actions))
        self.setLayout(
            column(self.headline, self.tiles, (self.tabs, 1), Fold("Settings", self.settings))
        )
        guard_wheel(self)

    def _select(self, name: str) -> None:
        self.replay_bar.set_replay(None)
        self.session.select(name)

    def _replay_file(self, path: Path) -> None:
        model = self.session.status.model if self.session.status else None
        sensitivity = self.session.settings.sensitivity
        self.console.bridge.run(
            f"Opening {path.name}",
            lambda progress: replay_file(path, model, sensitivity, progress),
            self.show_replay,
        )

    def _show_latched_event(self) -> None:
        latched = [each for each in self._statuses() if each.is_latched]
        latched.sort(key=lambda status: status.name != self.session.selected)
        if latched and (event := wording.event_of(latched[0], self.session.events)):
            self.replay_event(event.id)

    def _statuses(self) -> list[CavityStatus]:
        return self.session.snapshot.cavities if self.session.snapshot else []

    def _follow_session(self) -> None:
        if list(self.tiles.tiles) != list(self.session.cavities) or not self.session.cavities:
            self.tiles.set_names(list(self.session.cavities))
        span_s = self.session.settings.learn_span_s
        set_tip(
            self.learn,
            f"Take the selected cavity's last {span_s:g} s as what normal pulses look like",
        )
        if self.session.link:
            self._alarm_timer.start()
        else:
            self._alarm_timer.stop()
            self._follow_alarms()
        self._drawn = self._summarised = None

    def _follow_events(self) -> None:
        new = sum(not event.acknowledged for event in self.session.events)
        self.tabs.setTabText(1, f"Events ({new} new)" if new else "Events")
        self._follow_alarms()

    def _follow_alarms(self) -> None:
        """Runs while the panel is hidden too, for the banner."""
        snapshot, link = self.session.snapshot, self.session.link
        if snapshot and snapshot.saves != self._saves:
            self._saves = snapshot.saves
            self.session.reload_events()
        latched = {status.name for status in self._statuses() if status.is_latched}
        if latched - self._latched and self.session.selected not in latched:
            self.session.select(min(latched - self._latched))
        self._latched = latched
        alarm = wording.alarm_text(snapshot, self.session.events) if snapshot else ""
        if link and (link.problem or (self._alarm and not snapshot)):
            alarm = "RF watch is not scoring"
        if alarm != self._alarm:
            self._alarm = alarm
            self.alarm_changed.emit(alarm)

    def _notice(self) -> tuple[str, str, str]:
        """The headline while there is no stream."""
        session, link = self.session, self.session.link
        if not self.console.station:
            return "No machine is open", "A recording can still be replayed.", "muted"
        if not session.cavities:
            return "This machine has no RF cavities", "List them under 'waveforms'.", "muted"
        if problem := session.problem or (link and link.problem):
            return "RF watch is not scoring", problem, "alarm"
        if not link:
            return "The RF stream is off", "No cavity is watched. Tick Stream to start.", "warning"
        return "Waiting for the RF stream…", "", "muted"

    def _show_summary(self, snapshot: Snapshot | None) -> None:
        events, selected = self.session.events, self.session.selected
        self.headline.say(
            *(wording.headline(snapshot, events, selected) if snapshot else self._notice())
        )
        texts = {status.name: wording.tile_text(status, events) for status in self._statuses()}
        for name, tile in self.tiles.tiles.items():
            tile.show_state(*texts.get(name, ("○ not watched", "muted")), name == selected)
        is_latched = any(status.is_latched for status in self._statuses())
        is_new = any(not event.acknowledged for event in events)
        is_unsaved = bool(snapshot and snapshot.problem)
        self.acknowledge.setVisible(is_new or (is_latched and is_unsaved))
        self.show_event.setVisible(is_latched)
        status = self.session.status
        has_pulses = status is not None and status.state not in _SILENT
        self.learn.setEnabled(has_pulses and not self.learning.is_running)

    def _show_detail(self) -> None:
        replay, link, status = self.replay_bar.replay, self.session.link, self.session.status
        name, live = (link and link.detail) or ("", None)
        if replay:
            wanted: object = self.replay_bar.slider.value()
        elif status and live and name == status.name and status.state not in _SILENT:
            wanted = name, live.revision
        else:
            wanted = status.state if status else "No pulses: " + self._notice()[0]
        if (wanted, bool(replay)) == self._drawn:
            return
        self._drawn = wanted, bool(replay)
        if replay:
            self.detail.show_replay(replay, self.replay_bar.slider.value())
        elif status and live and live.pulse and isinstance(wanted, tuple):
            self.detail.show_live(status, live, self.session.cavities[name].spec.pulse_id)
        else:
            self.detail.show_nothing(self._why_empty(status), self.session.selected)

    def _why_empty(self, status: CavityStatus | None) -> str:
        if status and status.state in _SILENT:
            return f"{status.name}: {status.state.text}."
        return (
            "Waiting for pulses…" if self.session.link else "Start the stream, or open a recording."
        )
