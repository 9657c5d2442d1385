"""Marks that several of the panel's plots share."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsPathItem

from accgui.shell.plots import Colour, Plot, pen
from accgui.shell.theme import theme

UNTRUSTED_KEY = ("▨", "warning", "untrusted")


class Shape(QGraphicsPathItem):
    """A filled outline. It costs a fraction of a pyqtgraph curve, which matters in a drag."""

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


class Hatch(Shape):
    def __init__(self, plot: Plot) -> None:
        super().__init__(plot, "warning", 0.8, Qt.BrushStyle.BDiagPattern)
        self.setZValue(5)

    def cover(self, mask: np.ndarray, area: QRectF) -> None:
        """`mask` has a row for each strip of `area`, from the bottom."""
        width, height = area.width() / mask.shape[1], area.height() / mask.shape[0]
        rows, columns = np.nonzero(np.diff(mask, prepend=False, append=False))
        path = QPainterPath()
        for row, (first, end) in zip(rows[::2], columns.reshape(-1, 2), strict=True):
            corner = area.x() + first * width, area.y() + row * height
            path.addRect(QRectF(*corner, (end - first) * width, height))
        self.setPath(path)


def fix_view(plot: Plot) -> None:
    """The panel chooses the range, so the mouse does not pan or zoom."""
    plot.item.setMouseEnabled(False, False)
    plot.item.hideButtons()
    plot.item.disableAutoRange()
    for side in ("left", "bottom"):
        axis = plot.item.getAxis(side)
        axis.setStyle(maxTickLevel=1)
        for part in (axis, axis.label):  # they seldom change, and cost more than the data
            part.setCacheMode(QGraphicsPathItem.CacheMode.DeviceCoordinateCache)


def clicked_at(plot: Plot, event: Any) -> tuple[float, float] | None:
    view = plot.item.getViewBox()
    if not view.sceneBoundingRect().contains(event.scenePos()):
        return None
    point = view.mapSceneToView(event.scenePos())
    return point.x(), point.y()


def steady_range(
    shown: tuple[float, float], low: float, high: float, room: float = 0.4
) -> tuple[float, float]:
    """The range to show. It changes only when it must, so that axes hold still in a drag."""
    span = high - low or abs(high) or 1
    if shown[0] <= low and high <= shown[1] and span * (1 + room) ** 3 > shown[1] - shown[0]:
        return shown
    bottom = low - 0.2 * span
    return max(bottom, 0) if low >= 0 else bottom, high + room * span
