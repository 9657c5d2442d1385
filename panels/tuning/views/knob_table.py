"""Every knob of the machine: which are tuned, where they stand, and how far they may go."""

from collections.abc import Callable

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QLineEdit, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from accgui.panels.tuning.commands import attempt
from accgui.panels.tuning.knobs import Knobs, KnobView
from accgui.panels.tuning.polling import Seen
from accgui.panels.tuning.session import Session
from accgui.panels.tuning.views.range_editor import RangeEditor
from accgui.shell.lazy_table import Cell, Index, LazyTable
from accgui.shell.plots import pen
from accgui.shell.theme import theme
from accgui.shell.widgets import GAP, button, column, label, row

HEADINGS = ("Tune", "Unit", "Start", "Now", "Best", "Next", "From", "To", "Range within the limits")


class KnobsView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._knobs = session, Knobs(session)
        self._inputs, self._shown = Seen(), Seen()
        self._names: list[str] = []
        self._view = self._knobs.view()
        self.filter = QLineEdit(
            placeholderText="Filter by name or channel", clearButtonEnabled=True
        )
        self.count = label(role="hint")
        self._ticking = (
            button("Tick all shown", lambda: self._tick(self._names, True)),
            button("Untick all shown", lambda: self._tick(self._names, False)),
        )
        self.table = LazyTable()
        self.table.setItemDelegateForColumn(len(HEADINGS) - 1, _RangeBar(self, self._paint_bar))
        self.editor = RangeEditor(self._knobs)
        top = row((self.filter, 1), self.count, *self._ticking)
        self.setLayout(column(top, (self.table, 1), self.editor))

    def draw(self) -> None:
        session = self._session
        station, inputs = session.station, (*session.settings, self.filter.text())
        if self._inputs.is_new(session.state, station and station.monitor.latest, *inputs):
            view = self._knobs.view()
            if self._shown.is_new(view.readings, view.next or None, *session.plotted, *inputs):
                self._draw_table(view)
        selected = [
            self._names[index.row()] for index in self.table.selectionModel().selectedRows()
        ]
        self.editor.draw(self._view, selected, session.can_edit, is_live=session.runner is not None)

    def _draw_table(self, view: KnobView) -> None:
        names, can_edit = self._knobs.names(self.filter.text()), self._session.can_edit
        is_other, self._names, self._view = names != self._names, names, view

        def cells(index: int) -> list[Cell]:
            name = names[index]
            is_tuned = view.draft is not None and view.draft.is_tuned(name)
            tick = (lambda is_on: self._tick([name], is_on)) if can_edit else None
            start, best, following = (s.get(name) for s in (view.start, view.best, view.next))
            values = (start, best, following, *view.ranges.get(name, (None, None)))
            texts = [Cell(view.text(name, value), "muted" * (not is_tuned)) for value in values]
            front = [Cell(name, "", is_tuned, tick), Cell(view.unit(name), "muted")]
            return [*front, texts[0], view.now_cell(name), *texts[1:], Cell()]

        self.table.follow_rows(names, HEADINGS, len(names), cells)
        if is_other:
            self.table.fit_columns("−00.0000")
            self.table.setColumnWidth(HEADINGS.index("Now"), 15 * GAP)
            self.table.selectRow(0)
        every = self._knobs.names()
        tuned = sum(map(view.draft.is_tuned, every)) if view.draft else 0
        self.count.setText(f"{tuned} of {len(every)} knobs tuned")
        for each in self._ticking:  # one click must not hand a whole line to a live run
            each.setEnabled(can_edit and self._session.runner is None)

    def _tick(self, names: list[str], is_tuned: bool) -> None:
        attempt(lambda: self._knobs.tick(names, is_tuned))

    def _paint_bar(self, painter: QPainter, area: QRectF, index: int) -> None:
        view, name = self._view, self._names[index]
        (low, high), middle = view.limits(name), area.center().y()

        def at(value: float) -> QPointF:
            share = min(max((value - low) / (high - low), 0), 1)
            return QPointF(area.left() + share * area.width(), middle)

        painter.fillRect(area.adjusted(-GAP, 0, GAP, 0), theme.colour("surface"))
        painter.setPen(pen("border", 4))
        painter.drawLine(QLineF(at(low), at(high)))
        if name in view.ranges and view.draft:
            painter.setPen(pen("accent" if view.draft.is_tuned(name) else "muted", 4))
            painter.drawLine(QLineF(*map(at, view.ranges[name])))
        if view.now(name).is_usable:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("text"))
            painter.drawEllipse(at(view.now(name).value), 4, 4)


class _RangeBar(QStyledItemDelegate):
    """Painted, because a real slider in each of 200 rows would be slow."""

    def __init__(self, parent: QWidget, paint: Callable[[QPainter, QRectF, int], None]) -> None:
        super().__init__(parent)
        self._paint = paint

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        painter.save()
        self._paint(painter, QRectF(option.rect).adjusted(GAP, 0, -GAP, 0), index.row())
        painter.restore()
