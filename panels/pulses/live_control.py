"""The button that follows a live profile."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from accgui.panels.pulses.session import Session
from accgui.pulses.live import Follower, profile_names
from accgui.pulses.shapes import Pulse
from accgui.shell.widgets import button, row, set_tip


class LiveControl(QWidget):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._follower: Follower | None = None
        self._seen: Pulse | str | None = None
        self._names = QComboBox()
        self._names.activated.connect(lambda: self._follower and self._start())
        self._toggle = button("", lambda: self.stop() if self._follower else self._start())
        self.setLayout(row(self._names, self._toggle))
        session.picked.connect(self.stop)
        session.console.machine_changed.connect(self._list_channels)
        self._list_channels()

    @property
    def is_following(self) -> bool:
        return self._follower is not None

    @property
    def problem(self) -> str:
        return self._seen if isinstance(self._seen, str) else ""

    def refresh(self) -> None:
        if self._follower and (news := self._follower.latest) != self._seen:
            self._seen = news
            if isinstance(news, Pulse):
                self._session.show_live(news)
            else:
                self.changed.emit()

    def stop(self) -> None:
        if self._follower:
            self._follower.close()
            self._set_follower(None)

    def _start(self) -> None:
        self.stop()
        if station := self._session.console.station:
            self._set_follower(Follower(station, self._names.currentText()))

    def _set_follower(self, follower: Follower | None) -> None:
        self._follower, self._seen = follower, None
        name = "live" if self._names.count() != 1 else self._names.currentText().replace("&", "&&")
        self._toggle.setText("Stop following" if follower else f"Follow {name}")
        self.changed.emit()

    def _list_channels(self) -> None:
        self.stop()
        station = self._session.console.station
        names = profile_names(station.spec) if station else []
        self._names.clear()
        self._names.addItems(names)
        self._names.setVisible(len(names) > 1)
        self._toggle.setEnabled(bool(names))
        missing = "The machine has no waveform of kind 'profile'."
        set_tip(self._toggle, "Place each live profile on the map." if names else missing)
        self._set_follower(None)
