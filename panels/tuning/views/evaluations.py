"""Every evaluation as a row."""

from collections import defaultdict

from PySide6.QtWidgets import QAbstractItemView, QWidget

from accgui.formatting import quantity, setpoint, with_unit
from accgui.panels.tuning.polling import Seen
from accgui.panels.tuning.session import Session
from accgui.records.runs import Status
from accgui.shell.lazy_table import Cell, LazyTable
from accgui.shell.widgets import column, label
from accgui.tuning.state import RunState


class EvaluationsView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._seen, self._cursor, self._remarks = Seen(), Seen(), Seen()
        self._empty = label("Press Start, and each evaluation appears here.", "hint")
        self.table = LazyTable()
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.selectionModel().selectionChanged.connect(self._pick)
        self.setLayout(column(self._empty, (self.table, 1)))

    def draw(self) -> None:
        session, state = self._session, self._session.state
        if not self._seen.is_new(*session.plotted):
            return
        self._empty.setVisible(not (state and state.record.evaluations))
        if state is None:
            self.table.follow_rows(None, (), 0, lambda _: ())
            return
        bar = self.table.verticalScrollBar()
        follows = session.runner and session.cursor is None and bar.value() == bar.maximum()
        self._draw_rows(state)
        if follows:
            self.table.scrollToBottom()
        if self._cursor.is_new(state.record.id, session.cursor) and session.cursor is not None:
            self.table.selectRow(session.cursor)

    def _draw_rows(self, state: RunState) -> None:
        record, vocs = state.record, state.routine.vocs
        names = list(dict.fromkeys([*vocs.outputs, *vocs.variables, *record.columns]))
        names = [name for name in names if name in vocs.variables or name not in record.start]
        events = defaultdict(list)
        for mark in record.marks:
            events[max(mark.position - 1, 0)].append(f"then: {mark.text}")

        def text(name: str, value: float) -> str:
            is_knob = name in vocs.variables
            return setpoint(value, vocs.variables[name]) if is_knob else quantity(value, digits=4)

        def cells(index: int) -> list[Cell]:
            row = record.evaluations[index]
            is_best, is_good = index == record.best, row.status is Status.OK
            broken = [
                f"{n} beyond its limit" for n in vocs.constraints if vocs.excess(n, row[n]) > 0
            ]
            note = " · ".join(filter(None, [row.note, *broken, *events[index]]))
            texts = [f"{index + 1}{' ★' * is_best}", row.status, row.origin]
            texts += [*(text(name, row[name]) for name in names), note]
            return [Cell(each, "accent" * is_best if is_good else "warning") for each in texts]

        titles = (with_unit(name, record.units.get(name, "")) for name in names)
        headings = ("No.", "Status", "Chosen by", *titles, "Notes")
        is_other = headings != self.table.content.headings
        only_grew = not self._remarks.is_new(record.best, record.marks)
        self.table.follow_rows(record.id, headings, len(record.evaluations), cells, only_grew)
        if is_other:
            self.table.fit_columns("lost beam")

    def _pick(self) -> None:
        for index in self.table.selectionModel().selectedRows():
            self._session.point_at(index.row())
