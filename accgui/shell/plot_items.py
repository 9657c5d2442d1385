"""pyqtgraph's parts, made to paint no more often than they must.

Views set their labels, ticks and data on every update. pyqtgraph would lay out and repaint the
whole plot each time.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QCoreApplication, QEvent, Qt


class Axis(pg.AxisItem):
    def __init__(self, side: str) -> None:
        self._given_label: object = None
        self._given_ticks: object = None
        self.counts = False
        """Whether only whole numbers have a meaning along it."""
        super().__init__(side)
        self.enableAutoSIPrefix(False)
        self.setStyle(maxTickLevel=1)

    def setLabel(self, *text: Any, **style: Any) -> None:
        if (text, style) != self._given_label:
            self._given_label = text, style
            super().setLabel(*text, **style)

    def setTicks(self, ticks: list[list[tuple[float, str]]] | None) -> None:
        if ticks != self._given_ticks:
            self._given_ticks = ticks
            super().setTicks(ticks)

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        levels = super().tickSpacing(low, high, size)
        if self.counts:
            return [level for level in levels if level[0] % 1 == 0] or [(1, 0)]
        return list(levels)

    def logTickStrings(self, exponents: Sequence[float], *_: object) -> list[str]:
        """Plain numbers, and only as many as have room."""
        decades = self.range[1] - self.range[0]
        leading = "1" if decades > 3 else "125" if decades > 0.9 else "123456789"
        return [f"{10**e:.3g}" * (f"{10**e:.2e}"[0] in leading) for e in exponents]


class Series(pg.PlotDataItem):
    _given: tuple[np.ndarray, ...] = ()

    def setData(self, *columns: Any, **options: Any) -> None:
        before, self._given = self._given, () if options else tuple(map(np.array, columns))
        is_comparable = before and len(before) == len(self._given)
        if not (is_comparable and all(map(np.array_equal, before, self._given))):
            super().setData(*columns, **options)


class Viewport(pg.ViewBox):
    """It settles its range before it is painted. Settled while painted, it is painted twice."""

    _is_unsettled = True

    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        self._is_unsettled = False

    def update(self, *area: Any) -> None:
        super().update(*area)
        if not self._is_unsettled:
            self._is_unsettled = True
            urgency = Qt.EventPriority.HighEventPriority.value
            QCoreApplication.postEvent(self, QEvent(QEvent.Type.User), urgency)

    def customEvent(self, event: QEvent) -> None:
        self.prepareForPaint()
        self._is_unsettled = False


class Canvas(pg.PlotWidget):
    def __init__(self) -> None:
        axes = {side: Axis(side) for side in ("left", "bottom")}
        super().__init__(viewBox=Viewport(), axisItems=axes, enableMenu=False)
        # Its background is one colour, and hides everything beneath it.
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
