"""Plot items for what is redrawn in a drag. They take no part in a plot's automatic range."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QPen
from PySide6.QtWidgets import QGraphicsPathItem

from accgui.shell.plots import Colour, Plot, pen
from accgui.shell.theme import theme


class Shape(QGraphicsPathItem):
    """A filled outline. It costs a fraction of a pyqtgraph curve."""

    def __init__(
        self,
        plot: Plot,
        colour: Colour,
        opacity: float,
        pattern: Qt.BrushStyle = Qt.BrushStyle.SolidPattern,
    ) -> None:
        super().__init__()
        self.setPen(QPen(Qt.PenStyle.NoPen))
        plot.item.addItem(self, ignoreBounds=True)
        plot.themed(lambda: self.setBrush(QBrush(theme.colour(colour, opacity), pattern)))

    def set_band(self, x: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
        self.setPath(
            pg.arrayToQPath(np.append(x, x[::-1]), np.append(low, high[::-1]), finiteCheck=False)
        )


class Trace(QGraphicsPathItem):
    """A smooth line, as cheap as a Shape. It breaks at NaN."""

    def __init__(self, plot: Plot, colour: Colour, width: float = 1, dashed: bool = False) -> None:
        super().__init__()
        plot.view.setAntialiasing(True)
        plot.item.addItem(self, ignoreBounds=True)
        plot.themed(lambda: self.setPen(pen(colour, width, dashed)))

    def set_line(self, x: np.ndarray, y: np.ndarray) -> None:
        self.setPath(pg.arrayToQPath(x, y, connect="all" if np.isfinite(x).all() else "finite"))

    def boundingRect(self) -> QRectF:
        # Qt would stroke the path to find this, with the pen's pixel taken for a unit of the axes.
        area = self.path().controlPointRect()
        margin = 0.05 * max(area.width(), area.height())
        return area.adjusted(-margin, -margin, margin, margin)
