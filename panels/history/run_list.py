"""The searchable, sortable list of runs."""

from PySide6.QtCore import QItemSelection, QItemSelectionModel, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QLineEdit, QWidget

from accgui.records.wording import counted
from accgui.shell.lazy_table import LazyTable
from accgui.shell.widgets import column, label, row
from accgui.tuning.exchange.listing import HEADINGS, ListedRun

_NAME, _STARTED = HEADINGS.index("Name"), HEADINGS.index("Started")
_NARROW_HEADINGS = HEADINGS[:4]
_WIDE_PX = 720


class RunList(QWidget):
    selection_changed = Signal()

    def __init__(self, beside_search: QWidget) -> None:
        super().__init__()
        self.runs: list[ListedRun] = []
        self.shown: list[ListedRun] = []
        self.selected: list[int] = []
        self._is_filling = False
        self.search = QLineEdit(clearButtonEnabled=True)
        self.search.setPlaceholderText("Search names, notes, dates, knobs")
        self.table = LazyTable()
        self._count = label(role="hint")
        header = self.table.horizontalHeader()
        header.setSortIndicatorShown(True)
        header.setMinimumSectionSize(56)
        header.setSortIndicator(_STARTED, Qt.SortOrder.DescendingOrder)
        header.setStretchLastSection(False)
        header.sortIndicatorChanged.connect(lambda: self._fill(self.selected))
        self.search.textChanged.connect(lambda: self._fill(self.selected))
        self.table.selectionModel().selectionChanged.connect(self._read_selection)
        self.setLayout(column(row((self.search, 1), beside_search), (self.table, 1), self._count))

    def set_runs(self, runs: list[ListedRun]) -> None:
        if runs != self.runs or not runs:
            self.runs = runs
            self._fill(self.selected)

    def select(self, run_ids: list[int]) -> None:
        """Show and select these runs, whatever was searched for."""
        if not set(run_ids) <= {run.id for run in self.shown}:
            self.search.clear()
        self._fill(run_ids)
        self.table.scrollTo(self.table.currentIndex())

    def _fill(self, wanted: list[int]) -> None:
        header, search = self.table.horizontalHeader(), self.search.text()
        by = header.sortIndicatorSection()
        self.shown = sorted(
            (run for run in self.runs if run.matches(search)),
            key=lambda run: (run.order[by], run.id),
            reverse=header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder,
        )
        scrolled = self.table.verticalScrollBar().value()
        self._is_filling = True
        self.table.show_list(HEADINGS, [run.cells for run in self.shown])
        header.setSectionResizeMode(_NAME, QHeaderView.ResizeMode.Stretch)
        header.setVisible(bool(self.shown))
        self._hide_spare_columns()
        self._select_rows([i for i, run in enumerate(self.shown) if run.id in wanted] or [0])
        self.table.verticalScrollBar().setValue(scrolled)
        self._is_filling = False
        total = counted(len(self.runs), "run")
        found = f"{len(self.shown):,} of {total}" if search else total
        self._count.setText(found + " · Ctrl-click to compare" * (len(self.shown) > 1))
        self._read_selection()
        if not self.shown:
            self.selection_changed.emit()

    def _select_rows(self, rows: list[int]) -> None:
        model, flag = self.table.content, QItemSelectionModel.SelectionFlag
        selection = QItemSelection()
        for index in rows:
            selection.select(model.index(index, 0), model.index(index, 0))
        self.table.setAutoScroll(False)  # a refresh must not move the list under the reader
        self.table.selectionModel().setCurrentIndex(model.index(rows[0], 0), flag.NoUpdate)
        self.table.selectionModel().select(selection, flag.ClearAndSelect | flag.Rows)
        self.table.setAutoScroll(True)

    def _read_selection(self) -> None:
        if self._is_filling:
            return
        spans = self.table.selectionModel().selection()
        rows = (range(span.top(), span.bottom() + 1) for span in spans.toList())
        selected = sorted({self.shown[index].id for span in rows for index in span})
        if selected != self.selected:
            self.selected = selected
            self.selection_changed.emit()

    def _hide_spare_columns(self) -> None:
        for index in range(len(_NARROW_HEADINGS), len(HEADINGS)):
            self.table.setColumnHidden(index, self.width() < _WIDE_PX)

    def resizeEvent(self, event: object) -> None:
        self._hide_spare_columns()
