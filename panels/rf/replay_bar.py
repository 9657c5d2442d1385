"""Steps through a replay, and labels its event."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QSlider, QWidget

from accgui.panels.rf.labelling import LabelMenu
from accgui.panels.rf.session import Session
from accgui.rf.recorder import worst_pulse
from accgui.rf.replay import Replay
from accgui.shell.widgets import box, button, label, row, set_look

_STEP_MS = 100
_MOST_STEPS = 600


class ReplayBar(QWidget):
    def __init__(self, session: Session, on_leave: Callable[[], object]) -> None:
        super().__init__()
        self._session, self._on_leave = session, on_leave
        self.replay: Replay | None = None
        self.title = label(role="heading")
        set_look(self.title, tone="accent")
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.play = button("Play", self._toggle)
        self.next_alarm = button("Next alarm", self._go_to_next_alarm)
        self._timer = QTimer(self, interval=_STEP_MS)
        self._timer.timeout.connect(self._step)
        leave = button("Back to live", on_leave)
        self.kind = LabelMenu()
        self._labelling = box(row(self.kind, button("Save and acknowledge", self._label)))
        stepping = self.play, (self.slider, 1), self.next_alarm
        self.setLayout(row(self.title, *stepping, self._labelling, leave))
        self.hide()

    def set_replay(self, replay: Replay | None, at_worst: bool = False) -> None:
        self.replay = replay
        self._set_playing(False)
        self.setVisible(replay is not None)
        if replay is not None:
            title = self.fontMetrics().elidedText(replay.title, Qt.TextElideMode.ElideMiddle, 300)
            self.title.setText(f"Replay: {title}")
            self.slider.setRange(0, replay.pulses.number - 1)
            first = replay.alarms[0] if len(replay.alarms) else 0
            self.slider.setValue(worst_pulse(replay.pulses) if at_worst else int(first))
            self.next_alarm.setEnabled(bool(len(replay.alarms)))
            self._labelling.setVisible(replay.event is not None)
            self.kind.offer(replay.event.label if replay.event else "", self._session.events)

    def _label(self) -> None:
        if self.replay and self.replay.event:
            self._session.label(self.replay.event.id, self.kind.currentText())
            self._on_leave()

    def _toggle(self) -> None:
        if not self._timer.isActive() and self.slider.value() == self.slider.maximum():
            self.slider.setValue(0)
        self._set_playing(not self._timer.isActive())

    def _set_playing(self, is_playing: bool) -> None:
        self.play.setText("Pause" if is_playing else "Play")
        if is_playing:
            self._timer.start()
        else:
            self._timer.stop()

    def _step(self) -> None:
        self.slider.setValue(self.slider.value() + 1 + self.slider.maximum() // _MOST_STEPS)
        if self.slider.value() == self.slider.maximum():
            self._set_playing(False)

    def _go_to_next_alarm(self) -> None:
        if self.replay is not None:
            alarms = self.replay.alarms
            later = alarms[alarms > self.slider.value()]
            self.slider.setValue(int(later[0] if len(later) else alarms[0]))
