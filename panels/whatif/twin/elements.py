"""A drawing of the line's elements, under its envelope."""

import html
from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QGraphicsRectItem

from accgui.panels.whatif.drawing import fix_view
from accgui.records.wording import shortened
from accgui.shell.plots import Colour, Plot, pen
from accgui.shell.theme import theme
from accgui.twin.calibration.report import Placed

# By a part of Cheetah's class name: the key's word, the colour and the half-height.
_LOOKS: dict[str, tuple[str, Colour, float]] = {
    "Quadrupole": ("quadrupole", 2, 1.0),
    "Corrector": ("corrector", 1, 0.6),
    "Dipole": ("dipole", 7, 0.8),
    "RBend": ("dipole", 7, 0.8),
    "Solenoid": ("solenoid", 4, 0.7),
    "Cavity": ("cavity", 3, 0.7),
    "Aperture": ("aperture", 5, 0.9),
    "Screen": ("monitor", "text", 1.0),
    "BPM": ("monitor", "text", 0.6),
}
_OTHER: tuple[str, Colour, float] = ("other", "muted", 0.4)
_THINNEST = 0.003  # of the line's length
_NAME_ROOM = 0.011  # of the line's length, for each letter
_HEIGHT_PX = 126


class ElementStrip(Plot):
    def __init__(self) -> None:
        super().__init__("Elements", "Position along the line (m)")
        self.setFixedHeight(_HEIGHT_PX)
        fix_view(self)
        self.item.showGrid(x=False, y=False)
        self.item.getAxis("left").setTicks([])
        self.item.setYRange(-1.1, 3, padding=0)
        self.line("muted", dashed=False).setZValue(-1)
        self.names: list[str] = []

    def place(self, elements: Sequence[Placed], length_m: float) -> None:
        """Names that would run into the one before are left to the tooltips."""
        key, free_from_m = {}, -length_m
        for element in elements:
            word, colour, height = next((v for k, v in _LOOKS.items() if k in element.kind), _OTHER)
            key[word] = ("■", colour, word)
            middle_m = (element.entry_m + element.exit_m) / 2
            width_m = max(element.exit_m - element.entry_m, _THINNEST * length_m)
            self._block(
                QRectF(middle_m - width_m / 2, -height, width_m, 2 * height), colour, element
            )
            name = shortened(element.name, 12)
            half_m = _NAME_ROOM * length_m * (len(name) + 1) / 2
            if middle_m - half_m >= free_from_m and word != _OTHER[0]:
                self._name(name, middle_m)
                free_from_m = middle_m + half_m
        self.set_key(list(key.values()))

    def _block(self, area: QRectF, colour: Colour, element: Placed) -> None:
        block = QGraphicsRectItem(area)
        block.setToolTip(f"<p>{html.escape(element.name)}</p>")
        self.item.addItem(block)
        self.themed(lambda: block.setPen(pen(colour)))
        self.themed(lambda: block.setBrush(theme.colour(colour)))

    def _name(self, name: str, position_m: float) -> None:
        text = pg.TextItem(name, anchor=(0.5, 0.9))
        text.setPos(position_m, 1)
        self.item.addItem(text)
        self.themed(lambda: text.setColor(theme.colour("text")))
        self.names.append(name)
