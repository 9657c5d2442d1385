"""Many pulses: the score against its threshold, and the waterfall of residuals."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF

from accgui.panels.rf.pulse_plots import place_label
from accgui.rf.history import ROW_S, ROWS, Trace
from accgui.rf.recorder import alarming
from accgui.shell.plots import Plot
from accgui.shell.theme import theme
from accgui.shell.widgets import set_tip

SCORE_TIP = "About one normal pulse in 10ⁿ scores above n. Higher is stranger."
_FULL_COLOUR = 8.0
_HIGHEST_DRAWN = 1e9
# Ranges move in steps: an axis that followed the data would be redrawn five times a second.
_HEIGHT_STEP = 0.5
_LIVE_SPANS_S = (10.0, 20.0, 40.0, ROWS * ROW_S)
_LIVE_AXIS, _REPLAY_AXIS = "time from now (s)", "pulse number"


def squash(scores: np.ndarray | float) -> np.ndarray:
    """Linear near the normal scores, and logarithmic far above them."""
    return np.asarray(np.arcsinh(np.clip(scores, -3, _HIGHEST_DRAWN) / 4))


def score_ticks(highest: float) -> list[list[tuple[float, str]]]:
    """For an axis of squashed scores."""
    values = [0, 2, 5, 10, 20] if highest < 40 else [0, *(10**n for n in range(1, 10))]
    values = values[:: 2 if highest > 1e5 else 1]
    return [[(float(squash(value)), f"{value:,}") for value in values]]


class ScorePlot(Plot):
    def __init__(self) -> None:
        super().__init__("Score", _LIVE_AXIS, "score")
        set_tip(self.title, SCORE_TIP)
        self.scores = self.curve("accent", connect="finite")
        self.alarms = self.points("alarm", size=5)
        self.threshold = self.line("alarm")
        self.cursor_line = self.line("text", vertical=True)
        self.lock_view()

    def show_trace(self, trace: Trace, threshold: float, position: int | None) -> None:
        """`position` is that of a replay, and None when live."""
        heights, is_alarm = squash(trace.scores), alarming(trace.states)
        self.scores.setData(trace.times, heights)
        self.alarms.setData(trace.times[is_alarm], heights[is_alarm])
        self.threshold.setValue(float(squash(threshold)))
        highest = float(np.fmax.reduce(trace.scores, initial=1.5 * threshold))
        self.item.getAxis("left").setTicks(score_ticks(highest))
        top = math.ceil(float(squash(highest)) / _HEIGHT_STEP) * _HEIGHT_STEP
        self.item.setYRange(float(squash(-1)), top, padding=0.05)
        self.item.setXRange(*_extent(trace, position), padding=0.01)
        self.set_labels(_LIVE_AXIS if position is None else _REPLAY_AXIS, "score")
        self.cursor_line.setVisible(position is not None)
        self.cursor_line.setValue(position or 0)
        what = "highest in 0.2 s" if position is None else "score"
        self.set_key([("━", "accent", what), ("╍", "alarm", f"threshold {threshold:.1f}")])


class Waterfall(Plot):
    def __init__(self) -> None:
        super().__init__("Waterfall", _LIVE_AXIS, "sample")
        set_tip(self.title, "Each column is a pulse's residual, in the signal that deviates most.")
        self._trace: Trace | None = None
        self.image = pg.ImageItem()
        self.item.addItem(self.image)
        self.item.showGrid(x=False, y=False)
        self.lock_view()
        self.themed(self._paint_colours)
        full = f"{_FULL_COLOUR:g} × noise"
        self.set_key([("■", 0, f"−{full}"), ("■", 4, f"+{full}")])

    def show_trace(self, trace: Trace, axis: np.ndarray, unit: str, position: int | None) -> None:
        if trace is self._trace:  # a replay's, whose cursor alone has moved
            return
        self._trace = trace
        left, right = _extent(trace, position)
        step = ROW_S if position is None else (right - left) / max(1, len(trace.times) - 1)
        step = max(step, float(np.median(np.diff(trace.times))) if len(trace.times) > 1 else 0)
        grid = np.linspace(left, right, 2 * ROWS)
        nearest = np.searchsorted(trace.times, grid - step / 2).clip(max=len(trace.times) - 1)
        is_near = np.abs(trace.times[nearest] - grid) <= 2 * step  # an outage stays blank
        shades = 128 + 127 * (trace.waterfall.astype(np.float32) / _FULL_COLOUR).clip(-1, 1)
        columns = np.where(
            is_near[:, None], np.nan_to_num(shades, nan=128).astype(np.uint8)[nearest], 128
        )
        self.image.setImage(np.ascontiguousarray(columns.T), levels=(0, 255))
        self.image.setRect(QRectF(left, axis[0], right - left, axis[-1] - axis[0]))
        self.item.setXRange(left, right, padding=0)
        self.item.setYRange(axis[0], axis[-1], padding=0.04)
        self.set_labels(_LIVE_AXIS if position is None else _REPLAY_AXIS, place_label(unit))

    def _paint_colours(self) -> None:
        colours = [theme.colour(token) for token in (0, "surface", "surface", 4)]
        self.image.setLookupTable(pg.ColorMap([0, 0.42, 0.58, 1], colours).getLookupTable(nPts=256))


def _extent(trace: Trace, position: int | None) -> tuple[float, float]:
    if position is None:
        age_s, full_s = -float(trace.times[0]), _LIVE_SPANS_S[-1]
        whole_s = full_s * max(1, round(age_s / full_s))  # a slow cavity's rows reach further back
        return -next((span for span in _LIVE_SPANS_S if span >= age_s), whole_s), 0.0
    return 0.0, max(1.0, float(trace.times[-1]), position)
