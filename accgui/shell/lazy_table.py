"""A table of any length: a row is made only when it comes into view."""

import functools
import html
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QSizePolicy,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from accgui.shell.theme import theme
from accgui.shell.widgets import GAP, make_plain


@dataclass(frozen=True)
class Cell:
    text: str = ""
    tone: str = ""
    is_ticked: bool | None = None
    on_edit: Callable[[Any], object] | None = None
    """Takes the typed text, or the new tick."""


Index = QModelIndex | QPersistentModelIndex
Cells = Callable[[int], Sequence[Cell | str]]
_Role, _Flag = Qt.ItemDataRole, Qt.ItemFlag
_PLAIN = _Flag.ItemIsEnabled | _Flag.ItemIsSelectable
_ROLES: dict[int, Callable[[Cell], Any]] = {
    _Role.DisplayRole: lambda cell: cell.text,
    _Role.EditRole: lambda cell: cell.text,
    _Role.ToolTipRole: lambda cell: f"<p>{html.escape(cell.text)}</p>" * (len(cell.text) > 10),
    _Role.CheckStateRole: lambda cell: (
        None if cell.is_ticked is None else Qt.CheckState(2 * cell.is_ticked)
    ),
}
_HAS_TEXT = QStyleOptionViewItem.ViewItemFeature.HasDisplay
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_WIDEST_COLUMN_PX = 260
_MEASURED_ROWS = 20
_CACHED_ROWS = 200


class CellModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.headings: Sequence[str] = ()
        self.count = 0
        self.cells: Callable[[int], Sequence[Cell]] = lambda _: ()

    def cell(self, index: Index) -> Cell:
        return self.cells(index.row())[index.column()]

    def rowCount(self, parent: Index | None = None) -> int:
        return self.count

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.headings)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        return _ROLES[role](self.cell(index)) if role in _ROLES else None

    def headerData(self, section: int, side: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        is_heading = role == _Role.DisplayRole and side == Qt.Orientation.Horizontal
        return self.headings[section] if is_heading and section < len(self.headings) else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        if not index.isValid() or (cell := self.cell(index)).on_edit is None:
            return _PLAIN
        return _PLAIN | (
            _Flag.ItemIsEditable if cell.is_ticked is None else _Flag.ItemIsUserCheckable
        )

    def setData(self, index: Index, value: Any, role: int = _Role.EditRole) -> bool:
        cell = self.cell(index)
        # An editor that was only opened must not replace a number by its rounded text.
        if cell.on_edit and value != cell.text:
            cell.on_edit(not cell.is_ticked if role == _Role.CheckStateRole else value)
        return True


class _Painter(QStyledItemDelegate):
    """Takes a cell whole. Qt's own asks Python for seven roles of each, which is slow."""

    def __init__(self, model: CellModel) -> None:
        super().__init__(model)
        self._model = model

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        cell = self._model.cell(index)
        if cell.is_ticked is not None:
            super().initStyleOption(option, index)
            return
        option.features, option.text = _HAS_TEXT, cell.text
        option.displayAlignment = _LEFT
        if cell.tone:
            palette = option.palette
            palette.setColor(QPalette.ColorRole.Text, theme.colour(cell.tone))
            option.palette = palette


class LazyTable(QTableView):
    def __init__(self, shares_width: bool = False) -> None:
        super().__init__()
        self.content = CellModel()
        self._topic: object = None
        self.setModel(self.content)
        self.setItemDelegate(_Painter(self.content))
        make_plain(self)
        self.setEditTriggers(QAbstractItemView.EditTrigger.AllEditTriggers)
        self.clicked.connect(self._edit_again)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + GAP)
        if shares_width:
            self.horizontalHeader().setStretchLastSection(False)
            self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)

    def show_rows(self, headings: Sequence[str], count: int, cells: Cells) -> None:
        """Other rows than before, with the columns fitted to them."""
        self.follow_rows(object(), headings, count, cells)
        self.fit_columns()

    def show_list(self, headings: Sequence[str], rows: Sequence[Sequence[Cell | str]]) -> None:
        self.show_rows(headings, len(rows), rows.__getitem__)

    def follow_rows(
        self,
        topic: object,
        headings: Sequence[str],
        count: int,
        cells: Cells,
        only_grew: bool = False,
    ) -> None:
        """While `topic` stays equal, the rows are the same things, and can only grow in number.

        They then keep their selection, and an open editor.
        """

        @functools.lru_cache(_CACHED_ROWS)
        def cached(index: int) -> list[Cell]:
            return [Cell(cell) if isinstance(cell, str) else cell for cell in cells(index)]

        model = self.content
        if (topic, headings) != (self._topic, model.headings) or count < model.count:
            model.beginResetModel()
            self._topic, model.headings, model.count, model.cells = topic, headings, count, cached
            model.endResetModel()
        elif count > model.count:
            model.beginInsertRows(QModelIndex(), model.count, count - 1)
            model.count, model.cells = count, cached
            model.endInsertRows()
        model.cells = cached
        if not only_grew:
            self.viewport().update()

    def _edit_again(self, index: QModelIndex) -> None:
        """Qt itself opens an editor only when the current cell changes."""
        if index.flags() & _Flag.ItemIsEditable and not self.isPersistentEditorOpen(index):
            self.edit(index)

    def fit_columns(self, least: str = "") -> None:
        """To the headings and a sample of the rows. None is narrower than the text `least`."""
        model, measure = self.content, self.fontMetrics().horizontalAdvance
        sampled = range(model.count - 1, -1, -1 - model.count // _MEASURED_ROWS)
        rows = [model.cells(index) for index in sampled]
        for column, heading in enumerate(model.headings):
            longest = sorted((cells[column].text for cells in rows), key=len)[-3:]
            width = max(map(measure, [heading, least, *longest]))
            width = width if column == len(model.headings) - 1 else min(width, _WIDEST_COLUMN_PX)
            has_tick = any(cells[column].is_ticked is not None for cells in rows)
            self.setColumnWidth(column, width + (2 + 3 * has_tick) * GAP)
