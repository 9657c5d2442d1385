"""Which knobs matter: Pearson's correlations beside the model's length scales."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from accgui.panels.tuning.polling import Answer, Seen
from accgui.panels.tuning.session import Session
from accgui.panels.tuning.views import common
from accgui.records.wording import shortened
from accgui.shell.plots import Plot
from accgui.shell.theme import theme
from accgui.shell.widgets import GAP, box, column, label, row, set_tip
from accgui.tuning import analysis
from accgui.tuning.advice import Insight
from accgui.tuning.state import RunState

MOST_KNOBS = 15
_RED, _BLUE = QColor("#d6413b"), QColor("#2f74d0")
_CENTRE = Qt.AlignmentFlag.AlignCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_TOO_FEW = "This appears after three evaluations. Press Start."


class SensitivityView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._seen = session, Seen()
        self._insight = Answer[Insight]()
        self.heatmap = Heatmap()
        self._title = label("Correlation", "heading")
        set_tip(self._title, "Pearson's r over the tuner's own samples: no global sensitivity")
        key = label("red: rise together · blue: opposed · –: constant", "hint")
        self.relevance = Plot("Relevance", "Share of the model's sensitivity (%)")
        set_tip(self.relevance.title, "Each knob's inverse length scale, as a share of their sum")
        self.relevance.lock_view()
        self.relevance.item.showGrid(y=False)
        self.relevance.item.invertY()
        self.bars = pg.BarGraphItem(x0=0, y=[0], height=0.6, width=[0], pen=pg.mkPen(None))
        self.relevance.item.addItem(self.bars)
        self.relevance.themed(lambda: self.bars.setOpts(brush=theme.colour("accent")))
        card = box(column(row((self._title, 1), key), (self.heatmap, 1)), card=True)
        self.setLayout(row((card, 7), (self.relevance, 3)))

    def draw(self) -> None:
        session, state = self._session, common.with_rows(self._session, 3)
        insight = state and session.insight(self._insight, state.routine.active[0], None)
        if not self._seen.is_new(*session.plotted, insight, self._insight.problem):
            return
        waiting = self._insight.problem or "Asking the model…" if state else _TOO_FEW
        self.relevance.show_empty("" if insight else waiting)
        if state is None:
            self.heatmap.show_matrix([], np.empty((0, 0)))
            return
        relevance = insight.relevance if insight else {}
        ranked = sorted(state.routine.vocs.variables, key=lambda name: -relevance.get(name, 0))
        self._draw_correlations(state, ranked[:MOST_KNOBS])
        self._draw_bars(
            {name: relevance[name] for name in ranked[:MOST_KNOBS] if name in relevance}
        )

    def _draw_correlations(self, state: RunState, knobs: list[str]) -> None:
        vocs = state.routine.vocs
        names = [*(name for name in vocs.variables if name in knobs), *vocs.objectives]
        table = {name: state.record.column(name) for name in names}
        table["evaluation"] = list(range(len(state.record.evaluations)))
        self.heatmap.show_matrix(list(table), analysis.pearson(table))
        is_cut = len(knobs) < len(vocs.variables)
        self._title.setText("Correlation" + f", the top {len(knobs)} knobs" * is_cut)

    def _draw_bars(self, relevance: dict[str, float]) -> None:
        if relevance:
            self.bars.setOpts(
                y=np.arange(len(relevance)), width=100 * np.array([*relevance.values()])
            )
            ticks = [(n, shortened(name, 14)) for n, name in enumerate(relevance)]
            self.relevance.item.getAxis("left").setTicks([ticks])
            self.relevance.item.setYRange(-0.5, max(len(relevance), 4) - 0.5, padding=0)


class Heatmap(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []
        self.matrix = np.empty((0, 0))

    def show_matrix(self, names: list[str], matrix: np.ndarray) -> None:
        self.names, self.matrix = [shortened(name, 14) for name in names], matrix
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.names:
                self._paint(painter)
            else:
                painter.setPen(theme.colour("muted"))
                painter.drawText(self.rect(), _CENTRE, _TOO_FEW)

    def _paint(self, painter: QPainter) -> None:
        count, metrics = len(self.names), self.fontMetrics()
        margin = max(map(metrics.horizontalAdvance, self.names)) + GAP
        width = (self.width() - margin) / count
        is_slanted = margin > width
        foot = 0.6 * margin + GAP if is_slanted else metrics.height() + GAP
        height = (self.height() - foot) / count
        for index, name in enumerate(self.names):
            painter.drawText(QRectF(0, index * height, margin - GAP, height), _RIGHT, name)
            painter.save()
            painter.translate(margin + (index + 0.5) * width, count * height + GAP + 2)
            painter.rotate(-32 * is_slanted)
            area = QRectF(-margin, -10, margin * (2 - is_slanted), 20)
            painter.drawText(area, _RIGHT if is_slanted else _CENTRE, name)
            painter.restore()
        font = self.font()
        font.setPixelSize(round(max(8, min(width / 2.9, height / 1.5, 18))))
        painter.setFont(font)
        for (down, across), value in np.ndenumerate(self.matrix):
            cell = QRectF(margin + across * width, down * height, width - 1, height - 1)
            self._paint_cell(painter, cell, value, is_tight=width < 44)

    def _paint_cell(self, painter: QPainter, cell: QRectF, value: float, is_tight: bool) -> None:
        painter.fillRect(cell, cell_colour(value))
        painter.setPen(QColor("white") if abs(value) > 0.75 else theme.colour("text"))
        text = f"{round(value, 2) + 0.0:.2f}".replace("-", "−") if math.isfinite(value) else "–"
        painter.drawText(cell, _CENTRE, text.replace("0.", ".") if is_tight else text)


def cell_colour(correlation: float) -> QColor:
    if not math.isfinite(correlation):
        return theme.colour("raised")
    colour = QColor(_RED if correlation > 0 else _BLUE)
    colour.setAlphaF(min(abs(correlation), 1))
    return colour
