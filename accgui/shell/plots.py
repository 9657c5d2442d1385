"""The one plot widget: themed, labelled, with its key above the data and a sentence when empty."""

import html
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QPen
from PySide6.QtWidgets import QFrame, QLabel, QSizePolicy, QStackedLayout

from accgui.shell.plot_items import Canvas, Series
from accgui.shell.theme import theme
from accgui.shell.widgets import GAP, Steady, column, label, row

Colour = str | int
"""A theme token's name, or the number of a series."""

_WIDE_SPAN = 8
_LEAST_KEY_PX = 60
_COLOUR_AXIS_PX = 58

pg.setConfigOptions(imageAxisOrder="row-major")


def pen(colour: Colour, width: float = 1.0, dashed: bool = False, opacity: float = 1.0) -> QPen:
    """Widths above 1 are many times slower to draw: keep them for short curves."""
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    return pg.mkPen(theme.colour(colour, opacity), width=width, style=style)


def steady_range(
    shown: tuple[float, float], low: float, high: float, room: float = 0.4
) -> tuple[float, float]:
    """The range to show. It changes only when it must, so that axes hold still in a drag."""
    span = high - low or abs(high) or 1
    if shown[0] <= low and high <= shown[1] and span * (1 + room) ** 3 > shown[1] - shown[0]:
        return shown
    bottom = low - 0.2 * span
    return max(bottom, 0) if low >= 0 else bottom, high + room * span


def spans_decades(values: np.ndarray) -> bool:
    """Whether a linear axis would flatten the smallest, and a logarithmic one can show them all."""
    values = values[np.isfinite(values)]
    return bool(len(values) and 0 < _WIDE_SPAN * values.min() < values.max())


def _paint_axis(axis: pg.AxisItem) -> None:
    axis.setPen(pen("muted"))
    axis.setTextPen(pen("muted"))


class Plot(QFrame):
    """A card with a title. `item` is the pyqtgraph PlotItem, and `view` its widget."""

    def __init__(self, title: str = "", x: str = "", y: str = "", empty: str = "") -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.title = label(title, "heading")
        self.view = Canvas()
        self.item = self.view.getPlotItem()
        self.item.showGrid(x=True, y=True, alpha=0.12)
        self._key = QLabel()
        self._key.setTextFormat(Qt.TextFormat.RichText)
        self._key.setWordWrap(True)
        self._key.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._key_entries: Sequence[tuple[str, Colour, str]] = ()
        self._sentence = label(role="hint", wrap=True)
        self._sentence.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._painters: list[Callable[[], object]] = [self._paint_frame, self._paint_key]
        self._pages = QStackedLayout()
        self._pages.addWidget(self.view)
        self._pages.addWidget(self._sentence)
        self.header = row(self.title, (Steady(self._key, _LEAST_KEY_PX), 1))
        layout = column(self.header, (self._pages, 1))
        layout.setContentsMargins(GAP, GAP - 2, GAP, GAP // 2)
        layout.setSpacing(2)
        self.setLayout(layout)
        self.view.setMinimumSize(120, 80)
        self.view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.set_labels(x, y)
        self.show_empty(empty)
        self._paint_frame()
        theme.changed.connect(self._repaint)

    def set_labels(self, x: str, y: str) -> None:
        for side, text in (("bottom", x), ("left", y)):
            self.item.getAxis(side).setLabel(html.escape(text))

    def lock_view(self) -> None:
        """The mouse neither pans nor zooms."""
        self.item.setMouseEnabled(x=False, y=False)
        self.item.hideButtons()

    def show_empty(self, sentence: str) -> None:
        """Show a sentence on what to do next in place of the axes; "" brings them back."""
        self._sentence.setText(sentence)
        self._pages.setCurrentIndex(1 if sentence else 0)
        self._key.setVisible(not sentence)

    def set_key(self, entries: Sequence[tuple[str, Colour, str]]) -> None:
        """The legend, as (symbol, colour, text), such as ("━", "accent", "measured")."""
        if entries != self._key_entries:
            self._key_entries = entries
            self._paint_key()

    def themed(self, paint: Callable[[], object]) -> None:
        """Call `paint` now, and again whenever the theme changes."""
        self._painters.append(paint)
        paint()

    def curve(
        self, colour: Colour, width: float = 1.0, dashed: bool = False, **options: Any
    ) -> Any:
        """A PlotDataItem that follows the theme."""
        curve = self._series(**options)
        self.themed(lambda: curve.setPen(pen(colour, width, dashed)))
        return curve

    def points(self, colour: Colour, symbol: str = "o", size: int = 7, opacity: float = 1.0) -> Any:
        """A PlotDataItem of markers that follows the theme, and the axes' log mode."""
        points = self._series(pen=None, symbol=symbol, symbolSize=size, symbolPen=None)
        self.themed(lambda: points.setSymbolBrush(theme.colour(colour, opacity)))
        return points

    def band(self, colour: Colour, opacity: float = 0.2) -> Callable[[Any, Any, Any], None]:
        """A filled band. Returns its setter, which takes x, low and high."""
        edges = self._series(pen=pg.mkPen(None)), self._series(pen=pg.mkPen(None))
        fill = pg.FillBetweenItem(*edges)
        self.item.addItem(fill)
        self.themed(lambda: fill.setBrush(theme.colour(colour, opacity)))

        def set_band(x: Any, low: Any, high: Any) -> None:
            edges[0].setData(x, low)
            edges[1].setData(x, high)

        return set_band

    def line(self, colour: Colour, vertical: bool = False, dashed: bool = True) -> Any:
        """An InfiniteLine that follows the theme."""
        line = pg.InfiniteLine(angle=90 if vertical else 0)
        self.item.addItem(line)
        self.themed(lambda: line.setPen(pen(colour, dashed=dashed)))
        return line

    def colour_bar(self, image: pg.ImageItem) -> Any:
        """A ColorBarItem to the right of the axes, which follows the theme."""
        bar = pg.ColorBarItem(interactive=False, width=12, colorMapMenu=False)
        bar.setImageItem(image, insert_in=self.item)
        bar.axis.enableAutoSIPrefix(False)
        bar.axis.setWidth(_COLOUR_AXIS_PX)
        self.themed(lambda: _paint_axis(bar.axis))
        return bar

    def _series(self, **options: Any) -> Series:
        series = Series(**options)
        self.item.addItem(series)
        return series

    def _repaint(self) -> None:
        for paint in self._painters:
            paint()

    def _paint_frame(self) -> None:
        self.view.setBackground(theme.colour("surface"))
        for side in ("left", "bottom"):
            _paint_axis(self.item.getAxis(side))

    def _paint_key(self) -> None:
        self._key.setText(
            " &nbsp; ".join(
                f'<span style="color:{theme.colour(colour).name()}">{symbol}</span>&nbsp;'
                + html.escape(text).replace(" ", "&nbsp;")
                for symbol, colour, text in self._key_entries
            )
        )
