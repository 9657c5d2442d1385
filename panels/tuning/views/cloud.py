"""The evaluations in three dimensions, projected by hand so that no OpenGL is needed."""

import itertools
import math
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QWidget

from accgui.formatting import quantity
from accgui.panels.tuning.polling import Answer, Seen
from accgui.panels.tuning.session import Session
from accgui.panels.tuning.views import common
from accgui.panels.tuning.views.common import NameMenu, PointPlot, series
from accgui.records.wording import shortened
from accgui.shell.plots import pen
from accgui.shell.theme import theme
from accgui.shell.widgets import column
from accgui.tuning.advice import Insight
from accgui.tuning.state import RunState

_NUMBER = "evaluation"
_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
_EDGES = np.array(
    [p for p in itertools.combinations(_CORNERS, 2) if np.abs(p[0] - p[1]).sum() == 1]
)
_RADIANS_PER_PIXEL = 0.01
_SHADES = 16


class CloudView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._seen = session, Seen()
        self._insight = Answer[Insight]()
        self.turn, self.tilt = 0.6, 0.4
        self.plot = plot = PointPlot(session, "Drag to turn")
        self.menus = [NameMenu("An axis. At first, the most sensitive knobs.") for _ in range(3)]
        for menu in self.menus:
            plot.header.addWidget(menu)
        for side in ("left", "bottom"):
            plot.item.hideAxis(side)
        plot.item.setAspectLocked()
        plot.item.setRange(xRange=(-0.9, 0.9), yRange=(-0.85, 0.85), padding=0)
        plot.item.getViewBox().mouseDragEvent = self._drag
        self._frame = plot.curve("border", connect="pairs")
        self._axes = plot.curve("muted", width=2, connect="pairs")
        self.dots = pg.ScatterPlotItem(size=11)
        self._labels = [pg.TextItem() for _ in range(9)]
        for item in (self.dots, *self._labels):
            plot.item.addItem(item)
        plot.themed(self._paint)
        self.setLayout(column(plot))

    def draw(self) -> None:
        session, state = self._session, common.with_rows(self._session)
        insight = state and session.insight(self._insight, state.routine.active[0], None)
        chosen = (menu.chosen for menu in self.menus)
        if not self._seen.is_new(*session.plotted, insight, self.turn, self.tilt, *chosen):
            return
        self.plot.show_empty("" if state else "Press Start, and each evaluation appears here.")
        for part in (self.plot.title, *self.menus):
            part.setVisible(state is not None)
        if state:
            vocs, relevance = state.routine.vocs, insight.relevance if insight else {}
            names = [*vocs.variables, *vocs.objectives, _NUMBER]
            ranked = sorted(names, key=lambda name: -relevance.get(name, 0))
            axes = [menu.offer(names, name) for menu, name in zip(self.menus, ranked, strict=False)]
            self._draw_cloud(state, axes)

    def _project(self, points: np.ndarray) -> np.ndarray:
        """Rows of right, up and away, for points in the unit cube."""
        cos, sin = math.cos(self.turn), math.sin(self.turn)
        right, ahead, up = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) @ points.T
        cos, sin = math.cos(self.tilt), math.sin(self.tilt)
        return np.array([right, up * cos + ahead * sin, ahead * cos - up * sin])

    def _draw_cloud(self, state: RunState, axes: list[str]) -> None:
        numbers = np.arange(1.0, len(state.record.evaluations) + 1)
        table = np.array([numbers if name == _NUMBER else series(state, name) for name in axes])
        low, high = np.fmin.reduce(table, axis=1), np.fmax.reduce(table, axis=1)
        x, y, depth = self._project(
            (table.T - (low + high) / 2) / np.where(high > low, high - low, 1)
        )
        self._draw_dots(state, x, y, depth)
        self.plot.place(x, y)
        self._frame.setData(*self._project(_EDGES.reshape(-1, 3))[:2])
        edges = [self._outer_edge(axis) for axis in range(3)]
        self._axes.setData(*self._project(np.concatenate(edges))[:2])
        for axis, edge in enumerate(edges):
            texts = quantity(low[axis]), common.titled(state, axes[axis]), quantity(high[axis])
            self._label_edge(edge, texts, self._labels[3 * axis : 3 * axis + 3])

    def _draw_dots(self, state: RunState, x: np.ndarray, y: np.ndarray, depth: np.ndarray) -> None:
        objective = state.routine.vocs.objective
        values = series(state, objective)
        shown = np.flatnonzero(np.isfinite(x + values))[-common.MOST_MARKERS :]
        shown = shown[np.argsort(-depth[shown])]
        # By rank: a few very bad points would leave all the good ones a single colour.
        shades = values[shown].argsort().argsort() * _SHADES // max(len(shown), 1)
        colours = common.colour_scale(state).getLookupTable(nPts=_SHADES, mode="qcolor")
        brushes = [pg.mkBrush(colour) for colour in colours]
        self.dots.setData(x[shown], y[shown], brush=[brushes[shade] for shade in shades])
        words = f"yellow is the best {shortened(objective, 24)}, purple the worst"
        self.plot.set_key([("", "muted", words), ("★", "text", "best")])

    def _outer_edge(self, axis: int) -> np.ndarray:
        """Of the four edges along an axis: the leftmost if it stands up, else the lowest."""
        along = _EDGES[_EDGES[:, 0, axis] != _EDGES[:, 1, axis]]
        right, up, _ = self._project(along.mean(axis=1))
        return np.asarray(along[np.argmin(right if axis == 2 else up)])

    def _label_edge(self, edge: np.ndarray, texts: tuple[str, ...], labels: list[Any]) -> None:
        middle = edge.mean(axis=0)
        places = middle + np.outer([-0.42, 0, 0.42], edge[1] - edge[0]) + 0.14 * middle
        side = self._project(middle[None])[0, 0]
        for item, text, (x, y) in zip(labels, texts, self._project(places)[:2].T, strict=True):
            item.setText(text)
            item.setAnchor((0.5 if abs(side) < 0.1 else float(side < 0), 0.3))
            item.setPos(x, y)

    def _paint(self) -> None:
        self.dots.setPen(pen("muted", opacity=0.6))
        for index, item in enumerate(self._labels):
            item.setColor(theme.colour("text" if index % 3 == 1 else "muted"))

    def _drag(self, event: Any, axis: object = None) -> None:
        event.accept()
        moved = event.pos() - event.lastPos()
        self.turn += _RADIANS_PER_PIXEL * moved.x()
        self.tilt = min(max(self.tilt + _RADIANS_PER_PIXEL * moved.y(), -1.5), 1.5)
