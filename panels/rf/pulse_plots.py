"""One pulse: its signals over the normal band, and its residual."""

from typing import Any

import numpy as np
import pyqtgraph as pg

from accgui.formatting import with_unit
from accgui.rf.views import Curves, PulseView
from accgui.shell.plots import Plot, pen
from accgui.shell.theme import theme
from accgui.shell.widgets import set_tip

_LARGEST_DRAWN = 1e12
_THINNED: dict[str, Any] = {"autoDownsample": True, "downsampleMethod": "peak"}


def place_label(unit: str) -> str:
    return with_unit("time in the pulse", unit) if unit else "sample"


def _drawable(values: np.ndarray) -> np.ndarray:
    return np.asarray(np.clip(values, -_LARGEST_DRAWN, _LARGEST_DRAWN), float)


class _PulsePlot(Plot):
    """With the deviating span marked, and a range that does not flicker from pulse to pulse."""

    def __init__(self, title: str = "", y: str = "") -> None:
        super().__init__(title, "sample", y)
        self.span = pg.LinearRegionItem(movable=False, pen=pg.mkPen(None))
        self.span.setZValue(-10)
        self.item.addItem(self.span, ignoreBounds=True)
        self.item.hideButtons()
        self.item.setMouseEnabled(x=True, y=False)
        self.themed(self._paint_span)
        self._range = (0.0, 0.0)
        self._layout: tuple[object, ...] = ()

    def _paint_span(self) -> None:
        self.span.setBrush(theme.colour("alarm", 0.16))
        for edge in self.span.lines:
            edge.setPen(pen("alarm", opacity=0.5))

    def _frame(self, view: PulseView, y: str, is_marked: bool, *shown: np.ndarray) -> None:
        if (layout := (len(view.axis), view.axis[-1], view.axis_unit, y)) != self._layout:
            self._layout = layout
            self.set_labels(place_label(view.axis_unit), y)
            self.item.setXRange(view.axis[0], view.axis[-1], padding=0.01)
        span = view.explanation.span if view.explanation and is_marked else None
        self.span.setVisible(span is not None)
        if span is not None:
            half_step = (view.axis[1] - view.axis[0]) / 2
            self.span.setRegion((view.axis[span[0]] - half_step, view.axis[span[1]] + half_step))
        values = _drawable(np.concatenate([each.ravel() for each in shown]))
        if np.isfinite(values).any():
            self._fit(float(np.nanmin(values)), float(np.nanmax(values)))

    def _fit(self, low: float, high: float) -> None:
        bottom, top = self._range
        if low < bottom or high > top or high - low < 0.55 * (top - bottom):
            margin = 0.1 * (high - low) or 1.0
            self._range = low - margin, high + margin
            self.item.setYRange(*self._range, padding=0)


class SignalPlot(_PulsePlot):
    def __init__(self) -> None:
        super().__init__()
        self._set_band = self.band("muted", 0.3)
        self._band: np.ndarray | None = None
        self.measured = self.curve("accent", connect="finite", **_THINNED)
        self.reconstruction = self.curve("text", dashed=True, connect="finite", **_THINNED)

    def show_signal(self, view: PulseView, curves: Curves, index: int, is_marked: bool) -> None:
        name, measured = curves.signals[index], curves.measured[index]
        self.title.setText(name[:24].capitalize() if name.islower() else name[:24])
        self.measured.setData(view.axis, _drawable(measured))
        band = np.empty((2, 0)) if curves.band is None else curves.band[:, index]
        if self._band is None or not np.array_equal(band, self._band, equal_nan=True):
            self._band = band
            known = np.flatnonzero(np.isfinite(band[0]))
            self._set_band(view.axis[known], *band[:, known])
        key = [("━", "accent", "measured")]
        self.reconstruction.setVisible(curves.reconstruction is not None)
        if curves.reconstruction is not None:
            self.reconstruction.setData(view.axis, _drawable(curves.reconstruction[index]))
            key += [("╍", "text", "reconstruction"), ("■", "muted", "normal")]
        self.set_key(key)
        unit = "°" if name.lower().startswith("pha") else "arb. units"
        self._frame(
            view, with_unit(name if len(name) < 10 else "value", unit), is_marked, measured, band
        )


class ResidualPlot(_PulsePlot):
    def __init__(self) -> None:
        super().__init__("Residual")
        set_tip(self.title, "The measured pulse minus the model's reconstruction of it.")
        self.curves = [self.curve(colour, **_THINNED) for colour in (0, 2)]

    def show_residual(self, view: PulseView, indices: list[int]) -> None:
        assert view.explanation is not None
        residuals = view.explanation.residual[indices]
        for position, curve in enumerate(self.curves):
            curve.setVisible(position < len(indices))
            if position < len(indices):
                curve.setData(view.axis, residuals[position])
        names = [view.curves.signals[index][-9:] for index in indices]
        key: list[tuple[str, str | int, str]] = [("━", 2 * n, name) for n, name in enumerate(names)]
        self.set_key(key + [("■", "alarm", "deviation")] * bool(view.explanation.span))
        self._frame(view, "residual (× noise)", True, residuals, np.array([-4.5, 4.5]))
