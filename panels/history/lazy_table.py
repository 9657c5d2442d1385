"""A table of any length: a row's text is made only when it comes into view."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QAbstractItemView, QTableView

from accgui.shell.widgets import GAP

_MEASURED_ROWS = 30
_MAX_COLUMN_PX = 260
_DISPLAY = Qt.ItemDataRole.DisplayRole
_HORIZONTAL = Qt.Orientation.Horizontal
Index = QModelIndex | QPersistentModelIndex
Cells = Callable[[int], Sequence[str]]


class _Model(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.headings: Sequence[str] = ()
        self.count = 0
        self.cells: Cells = lambda _: ()

    def rowCount(self, parent: Index | None = None) -> int:
        return self.count

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.headings)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        return self.cells(index.row())[index.column()] if role == _DISPLAY else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        is_heading = role == _DISPLAY and orientation == _HORIZONTAL
        return self.headings[section] if is_heading and section < len(self.headings) else None


class LazyTable(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self.content = _Model()
        self.setModel(self.content)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + GAP)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)

    def show_rows(self, headings: Sequence[str], count: int, cells: Cells) -> None:
        self.content.beginResetModel()
        self.content.headings, self.content.count = headings, count
        self.content.cells = functools.lru_cache(200)(cells)
        self.content.endResetModel()
        self._fit_columns()

    def show_list(self, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        self.show_rows(headings, len(rows), rows.__getitem__)

    def _fit_columns(self) -> None:
        count = self.content.count
        sampled = [*range(0, count, 1 + count // _MEASURED_ROWS), *[count - 1] * bool(count)]
        rows = [self.content.headings, *map(self.content.cells, sampled)]
        measure = self.fontMetrics().horizontalAdvance
        for column, cells in enumerate(zip(*rows, strict=True)):
            width = max(map(measure, sorted(cells, key=len)[-3:]))
            is_last = column == len(rows[0]) - 1
            self.setColumnWidth(
                column, (width if is_last else min(width, _MAX_COLUMN_PX)) + 2 * GAP
            )
