"""A tile for each cavity."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QSizePolicy, QWidget

from accgui.shell.widgets import GAP, column, label, set_look, set_tip

_COLUMNS = 8
_PRESS_KEYS = (Qt.Key.Key_Space, Qt.Key.Key_Return)


class Tile(QFrame):
    clicked = Signal(str)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self.title = label(name)
        self.state = label("…", "heading")
        self.setProperty("role", "card")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        font = self.state.font()
        font.setPointSizeF(font.pointSizeF() * 1.2)
        self.state.setFont(font)
        for text in (self.title, self.state):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        layout = column(self.title, self.state)
        layout.setContentsMargins(GAP + 2, GAP // 2, GAP // 2, GAP // 2)
        layout.setSpacing(0)
        self.setLayout(layout)

    def show_state(self, text: str, tone: str, is_selected: bool) -> None:
        if text != self.state.text():
            self.state.setText(text)
            set_tip(self, f"{self.name}: {text}")
        self.title.setText(f"▸ {self.name}" if is_selected else self.name)
        set_look(self.state, tone=tone)
        set_look(self.title, tone="accent" if is_selected else "muted")
        set_look(self, tone=tone if tone in ("alarm", "warning") else "accent" * is_selected)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit(self.name)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _PRESS_KEYS:
            self.clicked.emit(self.name)
        else:
            super().keyPressEvent(event)


class Tiles(QWidget):
    selected = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.tiles: dict[str, Tile] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(GAP)

    def set_names(self, names: Sequence[str]) -> None:
        for tile in self.tiles.values():
            self._grid.removeWidget(tile)
            tile.deleteLater()
        self.tiles = {name: Tile(name) for name in names}
        for position, tile in enumerate(self.tiles.values()):
            self._grid.addWidget(tile, *divmod(position, _COLUMNS))
            tile.clicked.connect(self.selected)
        for position in range(_COLUMNS):
            self._grid.setColumnStretch(position, position < max(len(names), _COLUMNS // 2))
        self.setVisible(bool(names))
