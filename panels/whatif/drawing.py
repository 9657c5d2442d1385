"""Marks that several of the panel's plots share."""

from typing import Any

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainterPath

from accgui.shell.outlines import Shape
from accgui.shell.plots import Plot

UNTRUSTED_KEY = ("▨", "warning", "untrusted")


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
    plot.lock_view()
    plot.item.disableAutoRange()


def clicked_at(plot: Plot, event: Any) -> tuple[float, float] | None:
    view = plot.item.getViewBox()
    if not view.sceneBoundingRect().contains(event.scenePos()):
        return None
    point = view.mapSceneToView(event.scenePos())
    return point.x(), point.y()
