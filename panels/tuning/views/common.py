"""What the views share: the plot that knows the evaluations, and the menu of names."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QComboBox

from accgui.formatting import with_unit
from accgui.panels.tuning.session import Session
from accgui.records.wording import shortened
from accgui.shell.plots import Plot, pen
from accgui.shell.theme import theme
from accgui.shell.widgets import set_tip
from accgui.tuning import analysis
from accgui.tuning.state import RunState

MOST_MARKERS = 1500


def series(state: RunState, name: str) -> np.ndarray:
    values = np.array(state.record.column(name), dtype=float)
    return np.where(np.isfinite(values), values, np.nan)


def feasible(state: RunState) -> np.ndarray:
    rows, vocs = state.record.evaluations, state.routine.vocs
    is_measured = np.array([row.is_measured for row in rows], dtype=bool)
    return is_measured & (analysis.violation(vocs, rows) == 0)


def titled(state: RunState, name: str) -> str:
    return with_unit(shortened(name, 24), state.record.units.get(name, ""))


def share_of_range(state: RunState, name: str) -> np.ndarray:
    low, high = state.routine.vocs.variables[name]
    return (series(state, name) - low) / (high - low)


def with_rows(session: Session, least: int = 1) -> RunState | None:
    state = session.state
    return (
        state if state and sum(r.is_measured for r in state.record.evaluations) >= least else None
    )


def scatter(item: Any, x: np.ndarray, y: np.ndarray, where: np.ndarray | bool = True) -> bool:
    """Whether there was anything to draw. A very long run shows an even sample."""
    shown = np.flatnonzero(np.isfinite(x) & np.isfinite(y) & where)
    shown = shown[:: 1 + len(shown) // MOST_MARKERS]
    item.setData(x[shown], y[shown])
    return len(shown) > 0


def colour_scale(state: RunState) -> Any:
    """Brighter is better, whichever way the objective goes."""
    return viridis(is_reversed=state.routine.vocs.sign(state.routine.vocs.objective) < 0)


@functools.cache
def viridis(is_reversed: bool) -> Any:
    scale = pg.colormap.get("viridis")
    return pg.ColorMap(scale.pos, scale.getColors()[::-1]) if is_reversed else scale


class NameMenu(QComboBox):
    """Follows a default until the operator chooses, and forgets a name that has gone."""

    def __init__(self, tip: str) -> None:
        super().__init__()
        self.chosen = ""
        self._names: Sequence[str] = ()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setMaximumWidth(220)
        set_tip(self, tip)
        self.textActivated.connect(self._choose)

    def offer(self, names: Sequence[str], default: str = "") -> str:
        if names != self._names:
            self._names = names
            self.clear()
            self.addItems(names)
        name = self.chosen if self.chosen in names else default or next(iter(names), "")
        self.setCurrentText(name)
        return name

    def _choose(self, name: str) -> None:
        self.chosen = name


class PointPlot(Plot):
    """Stars the best evaluation and rings the picked one. A click picks the nearest."""

    def __init__(self, session: Session, title: str = "") -> None:
        super().__init__(title)
        self._session = session
        self._places = np.empty((2, 0))
        self.star = self.points("text", "star", 18)
        self.ring = self.points("surface", size=20, opacity=0)
        self.themed(self._paint_markers)
        for marker in (self.star, self.ring):
            marker.setZValue(10)
        self.lock_view()
        self.view.scene().sigMouseClicked.connect(self._pick)

    def place(self, x: np.ndarray, y: np.ndarray) -> None:
        """Where each evaluation is drawn. One without a `y` is picked by its `x` alone."""
        state, numbers = self._session.state, np.arange(len(x))
        scatter(self.star, x, y, numbers == (state.record.best if state else None))
        scatter(self.ring, x, y, numbers == self._session.cursor)
        with np.errstate(all="ignore"):
            self._places = np.array([x, np.log10(y) if self.item.getAxis("left").logMode else y])

    def _paint_markers(self) -> None:
        self.star.setSymbolPen(theme.colour("surface"))
        self.ring.setSymbolPen(pen("text", 2))

    def _pick(self, event: Any) -> None:
        frame = self.item.getViewBox()
        point = frame.mapSceneToView(event.scenePos())
        pixels = (self._places.T - [point.x(), point.y()]) / np.abs(frame.viewPixelSize())
        distances = np.hypot(pixels[:, 0], np.nan_to_num(pixels[:, 1], nan=40))
        if np.isfinite(distances).any():
            self._session.point_at(int(np.nanargmin(distances)))
