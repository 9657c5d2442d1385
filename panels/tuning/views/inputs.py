"""The Set-up form's widgets."""

import html
from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QSizePolicy, QWidget

from accgui.panels.tuning.form import Field
from accgui.panels.tuning.listings import Listing, Row
from accgui.shell.widgets import GAP, box, button, column, guard_wheel, label, row, set_tip

_REMOVE_PX = 28


class Input:
    """One field's widget. With `is_eager`, every key counts; without, only leaving the field."""

    def __init__(self, field: Field, on_change: Callable[[], object], is_eager: bool) -> None:
        self.field = field
        self.widget: QCheckBox | QComboBox | QLineEdit
        self._line: QLineEdit | None = None
        if field.is_tick:
            self.widget = QCheckBox(field.title)
            self.widget.clicked.connect(lambda: on_change())
        elif field.choices:
            self.widget = QComboBox()
            self.widget.addItems(list(field.choices.values()))
            self.widget.activated.connect(lambda: on_change())
        elif field.suggests:
            self.widget = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
            self.widget.setCompleter(None)  # type: ignore[arg-type]  # "size" must not become "size_x"
            self.widget.editTextChanged.connect(lambda: on_change())
            self._line = self.widget.lineEdit()
        else:
            self.widget = self._line = QLineEdit()
            signal = self._line.textEdited if is_eager else self._line.editingFinished
            signal.connect(lambda *_: on_change())
        if self._line:
            self._line.setPlaceholderText(field.title if is_eager else field.blank)
        if not field.is_tick:
            self.widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            self.widget.setMinimumWidth(40)
        set_tip(self.widget, field.tip)

    def value(self) -> Any:
        if self._line:
            return self.field.read(self._line.text())
        if isinstance(self.widget, QComboBox):
            return list(self.field.choices)[self.widget.currentIndex()]
        return self.widget.property("checked")

    def show(self, value: Any) -> None:
        with QSignalBlocker(self.widget):
            if self._line:
                self._line.setText(self.field.show(value))
                self._line.setCursorPosition(0)
            elif isinstance(self.widget, QComboBox):
                self.widget.setCurrentIndex(list(self.field.choices).index(value) if value else 0)
            else:
                self.widget.setProperty("checked", bool(value))

    def withhold(self, choice: str, why: str) -> None:
        """Grey one of the choices out, and say why. With no reason, it is offered again."""
        assert isinstance(self.widget, QComboBox)
        menu = self.widget.model()
        assert isinstance(menu, QStandardItemModel)
        entry = menu.item(list(self.field.choices).index(choice))
        entry.setEnabled(not why)
        entry.setToolTip(f"<p>{html.escape(why)}</p>" * bool(why))

    def suggest(self, names: Sequence[str]) -> None:
        menu = self.widget
        if isinstance(menu, QComboBox) and names != [menu.itemText(n) for n in range(menu.count())]:
            typed = menu.currentText()
            with QSignalBlocker(menu):
                menu.clear()
                menu.addItems(names)
                menu.setCurrentIndex(menu.findText(typed))
                menu.setEditText(typed)


class ListingEditor(QWidget):
    def __init__(self, listing: Listing, on_change: Callable[[Listing, list[Row]], object]) -> None:
        super().__init__()
        self.listing = listing
        self.rows: dict[QWidget, list[Input]] = {}
        self._on_change = on_change
        self.add = button("Add", self._add_blank)
        self.add.setStyleSheet("padding: 2px 10px")
        hint = label(listing.hint, "hint", tip=listing.hint)
        hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._captions = _captions(listing)
        self._captions.hide()
        top = row(label(listing.title, "heading"), (hint, 1), self.add)
        self._column = column(top, self._captions)
        self._column.setSpacing(GAP // 2)
        self.setLayout(self._column)

    def load(self, rows: list[Row]) -> None:
        for line in list(self.rows):
            self._drop(line)
        for values in rows:
            self._add(values)

    def _add(self, values: Row) -> list[Input]:
        inputs = [Input(field, self._report, is_eager=True) for field in self.listing.columns]
        for each, value in zip(inputs, values, strict=True):
            each.show(value)
        remove = button("✕", lambda: self._remove(line), tip="Remove this row")
        remove.setStyleSheet("padding: 3px 0")
        remove.setFixedWidth(_REMOVE_PX)
        parts = [(each.widget, each.field.width * (not each.field.is_tick)) for each in inputs]
        layout = row(*parts, remove)
        layout.setSpacing(GAP // 2)
        line = box(layout)
        guard_wheel(line)
        self._column.addWidget(line)
        self.rows[line] = inputs
        self._captions.setVisible(self.listing.has_captions)
        return inputs

    def _add_blank(self) -> None:
        self._add([None] * len(self.listing.columns))[0].widget.setFocus()
        self._report()

    def _remove(self, line: QWidget) -> None:
        self._drop(line)
        self._report()

    def _drop(self, line: QWidget) -> None:
        del self.rows[line]
        self._captions.setVisible(self.listing.has_captions and bool(self.rows))
        line.hide()
        line.deleteLater()

    def _report(self) -> None:
        self._on_change(
            self.listing, [[i.value() for i in inputs] for inputs in self.rows.values()]
        )


def _captions(listing: Listing) -> QWidget:
    layout = row()
    layout.setSpacing(GAP // 2)
    for field in listing.columns:
        caption = label(field.title, "hint", tip=field.tip)
        caption.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        layout.addWidget(caption, field.width)
    layout.addSpacing(_REMOVE_PX + GAP // 2)
    return box(layout)
