"""What the panel's parts share: the stream, the settings, the events and the selection."""

import threading
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal

from accgui.errors import AccguiError
from accgui.rf.events import Event, EventStore
from accgui.rf.library import Cavity, cavities_of
from accgui.rf.link import Link
from accgui.rf.settings import Settings
from accgui.rf.views import CavityStatus, Snapshot
from accgui.shell import Console
from accgui.shell.bridge import report

PERMIT = "RF watch"
_EVENTS_SHOWN = 200


class Session(QObject):
    changed = Signal()
    """The machine, the selected cavity or a setting has."""
    events_changed = Signal()
    models_changed = Signal()

    def __init__(self, console: Console) -> None:
        super().__init__()
        self.console = console
        self.settings = Settings.load()
        self.cavities: dict[str, Cavity] = {}
        self.selected = ""
        self.events: list[Event] = []
        self.link: Link | None = None
        self.problem = ""
        """Why the stream cannot start."""
        self._store: EventStore | None = None
        self._opening = threading.Lock()
        self._read_events = console.bridge.latest_only("Reading RF events", self._show_events)

    @property
    def snapshot(self) -> Snapshot | None:
        return self.link.snapshot if self.link else None

    @property
    def cavity(self) -> Cavity | None:
        return self.cavities.get(self.selected)

    @property
    def status(self) -> CavityStatus | None:
        statuses = self.snapshot.cavities if self.snapshot else []
        return next((status for status in statuses if status.name == self.selected), None)

    def store(self) -> EventStore:
        """Opened on first use, which is in a job."""
        with self._opening:
            self._store = self._store or EventStore()
            return self._store

    def follow_machine(self) -> None:
        self._stop_stream()
        station = self.console.station
        self.cavities = {each.name: each for each in cavities_of(station.spec)} if station else {}
        self.selected = next(iter(self.cavities), "")
        self._show_events([])
        self.reload_events()
        self._apply_settings()

    def select(self, name: str) -> None:
        self.selected = name
        if self.link:
            self.link.shown = name
        self.changed.emit()

    def configure(self, **changes: Any) -> None:
        self.settings = self.settings.model_copy(update=changes)
        self._apply_settings()
        try:
            self.settings.save()
        except OSError as error:
            report(error, "Saving the RF settings")

    def reload_events(self) -> None:
        if station := self.console.station:
            self._read_events(lambda: self.store().events(station.spec.name, _EVENTS_SHOWN))

    def acknowledge(self, numbers: list[int] | None = None) -> None:
        """Without numbers, every alarm of this machine."""
        link, station = self.link, self.console.station

        def work(store: EventStore) -> None:
            try:
                assert station is not None
                store.acknowledge(numbers or list(store.unacknowledged(station.spec.name)))
            finally:
                if link:
                    link.call("acknowledged", numbers is None)

        self.edit_events("Acknowledging", work)

    def label(self, number: int, label: str, note: str | None = None) -> None:
        """It acknowledges the event too. Without a note, the event keeps its own."""

        def annotate(store: EventStore) -> None:
            store.annotate(number, label, store.event(number).note if note is None else note)

        self.edit_events("Saving", annotate)
        self.acknowledge([number])

    def edit_events(self, title: str, work: Callable[[EventStore], object]) -> None:
        def reload(_: object) -> None:
            self.reload_events()

        self.console.bridge.run(title, lambda _: work(self.store()), reload, reload)

    def reload_model(self, cavity: Cavity) -> None:
        self.models_changed.emit()
        if (link := self.link) and self.cavities.get(cavity.name) == cavity:
            self.console.bridge.run(
                "Loading the model", lambda _: link.call("load_model", cavity.name)
            )

    def close(self) -> None:
        """A permit stays, and is then not met: a failed panel must not let tuning go on."""
        self._stop_stream()
        if self._store:
            self._store.close()

    def _apply_settings(self) -> None:
        station = self.console.station
        if not (self.settings.stream and self.cavities):
            self._stop_stream()
        elif self.link:
            self.link.settings = self.settings
        else:
            self._start_stream()
        if station and self.cavities and self.settings.is_permit:
            station.machine.console_permits[PERMIT] = self._why_no_permit
        elif station:
            station.machine.console_permits.pop(PERMIT, None)
        self.changed.emit()

    def _start_stream(self) -> None:
        assert self.console.station is not None
        try:
            opener = self.console.station.feed_opener()
        except AccguiError as error:
            self.problem = str(error)
            return
        self.link = Link(list(self.cavities.values()), opener, self.settings)
        self.link.shown = self.selected

    def _stop_stream(self) -> None:
        link, self.link, self.problem = self.link, None, ""
        if link:
            link.close()

    def _why_no_permit(self) -> str:
        link = self.link
        return link.why_no_permit() if link else "the RF stream is off"

    def _show_events(self, events: list[Event]) -> None:
        self.events = events
        self.events_changed.emit()
