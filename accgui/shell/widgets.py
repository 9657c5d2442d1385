"""Small widgets that make the panels look like one product. Text is always plain text."""

import html
from collections.abc import Callable, Iterable, Sequence

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QAbstractSpinBox,
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSlider,
    QTableView,
    QTableWidget,
    QTableWidgetItem,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from accgui.shell.theme import theme

GAP = 8
STRETCH = None
_LEAST_HEADLINE_PX = 300
Item = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
"""In `row` and `column`: a widget or layout, the same with its stretch factor, or STRETCH."""


def set_look(widget: QWidget, *, role: str | None = None, tone: str | None = None) -> None:
    """Choose a style from the theme. Tones: "", muted, accent, good, warning and alarm."""
    for name, value in (("role", role), ("tone", tone)):
        if value is not None and (widget.property(name) or "") != value:
            widget.setProperty(name, value)
            widget.style().unpolish(widget)
            widget.style().polish(widget)


def set_tip(widget: QWidget, text: str) -> None:
    widget.setToolTip(f"<p>{html.escape(text)}</p>" if text else "")


def label(text: str = "", role: str = "", wrap: bool = False, tip: str = "") -> QLabel:
    """Roles: headline, heading and hint."""
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setWordWrap(wrap)
    made.setProperty("role", role)
    set_tip(made, tip)
    return made


def button(text: str, on_click: Callable[[], object], role: str = "", tip: str = "") -> QPushButton:
    """The role "primary" is for the one main action of a view."""
    made = QPushButton(text)
    made.setProperty("role", role)
    made.setAutoDefault(False)
    made.clicked.connect(lambda: on_click())
    set_tip(made, tip)
    return made


def row(*items: Item) -> QBoxLayout:
    return _fill(QHBoxLayout(), items)


def column(*items: Item) -> QBoxLayout:
    return _fill(QVBoxLayout(), items)


def _fill(layout: QBoxLayout, items: Iterable[Item]) -> QBoxLayout:
    layout.setSpacing(GAP)
    layout.setContentsMargins(0, 0, 0, 0)
    for item in items:
        part, stretch = item if isinstance(item, tuple) else (item, 0)
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, stretch)
        else:
            layout.addWidget(part, stretch)
    return layout


def tab_page(*items: Item) -> QBoxLayout:
    """A column with the room that every tab leaves under its bar."""
    layout = column(*items)
    layout.setContentsMargins(0, GAP - 2, 0, 0)
    return layout


def box(layout: QLayout, card: bool = False) -> QFrame:
    """A widget around a layout; as a card, with a surface and a border."""
    frame = QFrame()
    frame.setLayout(layout)
    if card:
        frame.setProperty("role", "card")
        layout.setContentsMargins(GAP + 2, GAP, GAP + 2, GAP)
    return frame


def scrolling(widget: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setWidget(widget)
    return area


class Steady(QWidget):
    """Holds a label, and has the panel laid out again only when that label's height changes.

    Left to Qt, every change of any text measures all the panel's wrapping labels anew.
    """

    def __init__(self, text: QLabel, least_width_px: int) -> None:
        super().__init__()
        self._text = text
        text.setParent(self)
        self.setMinimumWidth(least_width_px)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            text = self._text
            text.ensurePolished()
            height = text.heightForWidth(self.width()) if text.wordWrap() else 0
            self.setFixedHeight(max(height, text.fontMetrics().height()))
            text.resize(self.size())
        return super().event(event)


class Headline(QWidget):
    """A panel's answer in large type with its actions beside it, over one line of detail."""

    def __init__(self, *actions: QWidget, wrap: bool = True) -> None:
        super().__init__()
        self.answer = label(role="headline", wrap=wrap)
        self.detail = label(role="hint", wrap=wrap)
        top = row((Steady(self.answer, _LEAST_HEADLINE_PX), 1), *actions)
        for action in actions:
            top.setAlignment(action, Qt.AlignmentFlag.AlignTop)  # a long answer moves no button
        layout = column(top, Steady(self.detail, _LEAST_HEADLINE_PX))
        layout.setSpacing(2)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def say(self, answer: str, detail: str = "", tone: str = "") -> None:
        self.answer.setText(answer)
        self.detail.setText(detail)
        set_look(self.answer, tone=tone)


class Fold(QWidget):
    """Settings that stay folded away until they are wanted."""

    def __init__(self, title: str, content: QWidget, is_open: bool = False) -> None:
        super().__init__()
        self.toggle = QToolButton()
        self.toggle.setText(title)
        self.toggle.setCheckable(True)
        self.toggle.setProperty("role", "fold")
        self.toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._content = content
        self.setLayout(column(self.toggle, content))
        self.toggle.toggled.connect(self._show_content)
        self.toggle.setChecked(is_open)
        self._show_content(is_open)

    def _show_content(self, is_open: bool) -> None:
        self.toggle.setArrowType(Qt.ArrowType.DownArrow if is_open else Qt.ArrowType.RightArrow)
        self._content.setVisible(is_open)


def make_plain(table: QTableView) -> None:
    """The look that all tables share."""
    table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.verticalHeader().hide()
    table.horizontalHeader().setStretchLastSection(True)
    table.horizontalHeader().setHighlightSections(False)
    table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)


class Table(QTableWidget):
    """A read-only table of text, for up to some hundreds of rows."""

    def __init__(self, headings: Sequence[str]) -> None:
        super().__init__(0, len(headings))
        self.setHorizontalHeaderLabels(list(headings))
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        make_plain(self)
        self._tones: Sequence[str] = ()
        theme.changed.connect(self._colour_rows)

    def set_rows(self, rows: Sequence[Sequence[str]], tones: Sequence[str] = ()) -> None:
        """`tones` has a theme token, or "", for each row."""
        self.setRowCount(len(rows))
        for row_index, cells in enumerate(rows):
            for column_index, text in enumerate(cells):
                self.setItem(row_index, column_index, QTableWidgetItem(text))
        self._tones = tones
        self._colour_rows()
        for column_index in range(self.columnCount() - 1):
            self.resizeColumnToContents(column_index)
            self.setColumnWidth(column_index, self.columnWidth(column_index) + 2 * GAP)

    def _colour_rows(self) -> None:
        for row_index, tone in enumerate(self._tones):
            for column_index in range(self.columnCount()):
                if tone and (item := self.item(row_index, column_index)):
                    item.setForeground(theme.colour(tone))


class _WheelGuard(QObject):
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.Wheel or watched.property("focus"):
            return False
        event.ignore()  # so that the page scrolls instead
        return True


_WHEEL_GUARD = _WheelGuard()


def guard_wheel(root: QWidget) -> None:
    """The wheel changes only a control with focus. Call again after adding controls to a panel."""
    for kind in (QAbstractSpinBox, QComboBox, QSlider):
        for control in root.findChildren(kind):
            assert isinstance(control, QWidget)
            control.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            control.installEventFilter(_WHEEL_GUARD)
