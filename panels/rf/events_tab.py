"""The list of events, where they are acknowledged, labelled, replayed and exported."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QAbstractItemView, QLineEdit, QWidget

from accgui.formatting import quantity
from accgui.panels.rf.labelling import LabelMenu
from accgui.panels.rf.session import Session
from accgui.panels.rf.wording import clock
from accgui.rf.events import Event
from accgui.shell.dialogs import choose_file
from accgui.shell.widgets import Table, button, column, guard_wheel, label, row

_HEADINGS = (
    *("Event", "Began", "Cavity", "Lasted", "Alarms", "Peak score", "Status"),
    *("Label", "Suggested", "Where and how"),
)


def _cells(event: Event) -> list[str]:
    return [
        *(str(event.id), clock(event.started), event.cavity),
        quantity(event.ended - event.started, "s", 2) if event.ended > event.started else "< 0.1 s",
        *(f"{event.alarms:,}", quantity(event.peak_score)),
        "acknowledged" if event.acknowledged else "▲ new",
        event.label[:24],
        "" if event.label else event.suggestion[:24],
        event.text + (f" — {event.note}" if event.note else ""),
    ]


class EventsTab(QWidget):
    def __init__(self, session: Session, replay: Callable[[int], object]) -> None:
        super().__init__()
        self._session = session
        self._events: list[Event] = []
        self._edited = 0
        self.table = Table(_HEADINGS)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.itemSelectionChanged.connect(self._show_selected)
        self.table.doubleClicked.connect(lambda: replay(self._edited))
        self.kind = LabelMenu()
        self.note = QLineEdit(placeholderText="A note for the next shift", maxLength=2000)
        self.note.returnPressed.connect(self._save)
        self.empty = label("No events yet. Alarms are listed here, with their pulses.", "hint")
        self._editor = QWidget()
        self._editor.setLayout(
            row(
                *(self.kind, (self.note, 1)),
                button("Save and acknowledge", self._save),
                button("Replay", lambda: replay(self._edited)),
                button("Export…", self._export, tip="The event and its pulses, as HDF5"),
            )
        )
        self.setLayout(column(self.empty, (self.table, 1), self._editor))
        guard_wheel(self)
        session.events_changed.connect(self._show_events)

    def showEvent(self, event: object) -> None:
        self._show_events()

    def _show_events(self) -> None:
        if not self.isVisible():
            return
        self._events = self._session.events
        numbers = [event.id for event in self._events]
        tones = ["" if event.acknowledged else "alarm" for event in self._events]
        self.table.blockSignals(True)
        self.table.set_rows([_cells(event) for event in self._events], tones)
        scrolled = self.table.verticalScrollBar().value()
        self.table.selectRow(numbers.index(self._edited) if self._edited in numbers else 0)
        self.table.verticalScrollBar().setValue(scrolled)
        self.table.blockSignals(False)
        self.empty.setVisible(not numbers)
        self._show_selected()

    def _show_selected(self) -> None:
        """What is being typed survives the list's updates."""
        rows = self.table.selectionModel().selectedRows()
        self._editor.setEnabled(bool(rows))
        if not rows or (event := self._events[rows[0].row()]).id == self._edited:
            return
        self._edited = event.id
        self.kind.offer(event.label, self._events)
        self.note.setText(event.note)

    def _save(self) -> None:
        self._session.label(self._edited, self.kind.currentText(), self.note.text())

    def _export(self) -> None:
        number = self._edited

        def export(path: Path) -> None:
            self._session.edit_events("Exporting", lambda store: store.export(number, path))

        choose_file(self, "Export the event", "HDF5 (*.h5)", export, f"rf-event-{number}.h5")
