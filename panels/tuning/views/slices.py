"""The model along one knob and over two, through the best setting."""

import html

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QWidget

from accgui.panels.tuning.polling import Answer, Seen
from accgui.panels.tuning.session import Session
from accgui.panels.tuning.views import common
from accgui.panels.tuning.views.common import NameMenu, PointPlot, scatter, series, titled
from accgui.shell.plots import Plot, steady_range
from accgui.shell.widgets import column, row, set_tip
from accgui.tuning.advice import Insight, Slice
from accgui.tuning.state import RunState

LAYERS = ("Prediction", "Uncertainty", "Acquisition")


class SlicesView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._seen = session, Seen()
        self._insight = Answer[Insight]()
        self.first = NameMenu("The knob along the bottom. The others stay at the best setting.")
        self.second = NameMenu("The knob up the side")
        self.layer = NameMenu("What the colours show")
        self._shown = (0.0, 0.0)
        self._build_line()
        self._build_plane()
        self.setLayout(row((column((self.line, 5), (self.wish, 3)), 1), (self.plane, 1)))

    def draw(self) -> None:
        session, state = self._session, common.with_rows(self._session, 2)
        knobs = state.routine.active if state else []
        first = self.first.offer(knobs)
        second = self.second.offer([name for name in knobs if name != first])
        insight = state and session.insight(self._insight, first, second or None)
        layer = self.layer.offer(LAYERS)
        if not self._seen.is_new(*session.plotted, insight, layer, self._insight.problem):
            return
        waiting = self._insight.problem or "Asking the model…"
        sentence = waiting if state else "The model appears after two evaluations. Press Start."
        self.line.show_empty("" if insight else sentence)
        self.first.setVisible(state is not None)
        self.wish.setVisible(insight is not None)
        self.plane.setVisible(bool(second))
        self.plane.show_empty("" if insight and insight.plane else sentence)
        if state and insight:
            self._draw_line(state, first, insight.across)
            if insight.plane:
                self._draw_plane(state, (first, second), insight.across, insight.plane, layer)

    def _build_line(self) -> None:
        self.line = PointPlot(self._session, "Along")
        self.line.header.insertWidget(1, self.first)
        self._band = self.line.band("accent")
        self.mean = self.line.curve("accent", width=2)
        self._measured = self.line.points("muted", size=5, opacity=0.7)
        self.line.set_key([("━", "accent", "model, 95 %"), ("●", "muted", "all measured")])
        self.wish = Plot("Where the tuner wants to look", y="Acquisition")
        set_tip(self.wish.title, "μ + β·σ where the constraints are likely met, scaled to 0 … 1")
        self.acquisition = self.wish.curve(1, width=2)
        self.wish.item.setYRange(0, 1)
        self.wish.lock_view()
        for plot in (self.line, self.wish):
            plot.item.getAxis("left").setWidth(56)

    def _build_plane(self) -> None:
        self.plane = PointPlot(self._session, "Against")
        self.plane.header.insertWidget(1, self.second)
        self.plane.header.addWidget(self.layer)
        self.plane.item.showGrid(x=False, y=False)
        self.image = pg.ImageItem()
        self.image.setZValue(-10)
        self.plane.item.addItem(self.image)
        self._scale = self.plane.colour_bar(self.image)
        self._visited = self.plane.item.plot(pen=None, symbol="o", symbolSize=6)
        self._visited.setSymbolBrush("w")
        self._visited.setSymbolPen("k")
        # A pale ring alone is lost on the yellow.
        self.plane.themed(lambda: self.plane.ring.setSymbolBrush(0, 0, 0, 90))

    def _draw_line(self, state: RunState, knob: str, cut: Slice) -> None:
        objective = state.routine.vocs.objective
        self._band(cut.positions, cut.low, cut.high)
        self.mean.setData(cut.positions, cut.value)
        self.acquisition.setData(cut.positions, cut.acquisition)
        x, y = series(state, knob), series(state, objective)
        scatter(self._measured, x, y)
        self.line.place(x, y)
        self.line.set_labels(titled(state, knob), titled(state, objective))
        self.wish.set_labels(titled(state, knob), "Acquisition")
        for plot in (self.line, self.wish):
            plot.item.setXRange(cut.positions[0], cut.positions[-1], padding=0.02)
        # Far from the data the band can be so wide that it would flatten everything else.
        shown = np.concatenate([cut.value, y[np.isfinite(y)]])
        low, high = shown.min(), shown.max()
        room = 0.3 * (high - low)
        low, high = (
            min(low, max(cut.low.min(), low - room)),
            max(high, min(cut.high.max(), high + room)),
        )
        self._shown = steady_range(self._shown, low, high, room=0.15)
        self.line.item.setYRange(*self._shown, padding=0.02)

    def _draw_plane(
        self, state: RunState, knobs: tuple[str, str], across: Slice, cut: Slice, layer: str
    ) -> None:
        objective = titled(state, state.routine.vocs.objective)
        grid, words = {
            "Prediction": (cut.value, objective),
            "Uncertainty": ((cut.high - cut.low) / 2, f"± {objective}, 95 %"),
            "Acquisition": (cut.acquisition, "Acquisition"),
        }[layer]
        is_prediction = layer == "Prediction"
        colours = common.colour_scale(state) if is_prediction else common.viridis(is_reversed=False)
        if colours is not self._scale.colorMap():
            self._scale.setColorMap(colours)
        self.image.setImage(grid, autoLevels=False)
        self._scale.setLevels((grid.min(), max(grid.max(), np.nextafter(grid.min(), np.inf))))
        if html.escape(words) != self._scale.axis.labelText:
            self._scale.axis.setLabel(html.escape(words))
        (left, right), (bottom, top) = across.positions[[0, -1]], cut.positions[[0, -1]]
        # The grid's points are the centres of its pixels.
        half_x, half_y = (
            np.array([right - left, top - bottom]) / (np.array(grid.shape[::-1]) - 1) / 2
        )
        area = QRectF(left, bottom, right - left, top - bottom)
        self.image.setRect(area.adjusted(-half_x, -half_y, half_x, half_y))
        self.plane.item.setRange(area, padding=0.02)
        x, y = (series(state, knob) for knob in knobs)
        scatter(self._visited, x, y)
        self.plane.place(x, y)
        self.plane.set_labels(*(titled(state, knob) for knob in knobs))
