"""The beam's envelope along the line: design against calibrated against measured."""

from collections.abc import Callable
from typing import Any

import numpy as np

from accgui.panels.whatif.drawing import fix_view
from accgui.panels.whatif.scene import Answer, Scene, Subject
from accgui.panels.whatif.twin.base import TwinView
from accgui.panels.whatif.twin.elements import ElementStrip
from accgui.shell import Console
from accgui.shell.outlines import Shape
from accgui.shell.plots import Plot, steady_range
from accgui.shell.widgets import GAP, column
from accgui.twin.calibration.report import Envelope, Plane

_AXIS_PX = 58
_END_ROOM = 0.04  # of the line's length, for the last name


class EnvelopePlot(Plot):
    def __init__(self, title: str, plane: str) -> None:
        super().__init__(f"{title}: centre ± rms size", y=f"{plane} (mm)")
        fix_view(self)
        self.item.getAxis("bottom").setStyle(showValues=False)
        self.item.getAxis("bottom").showLabel(False)
        self._doubt, self._body = Shape(self, "accent", 0.13), Shape(self, "accent", 0.25)
        self.design = self.curve("muted", dashed=True, connect="finite")
        self.calibrated = self.curve("accent", connect="finite")
        self._bars = self.curve("text", 2, connect="pairs")
        self.measured = self.points("text")
        self._range = (0.0, 0.0)

    def draw(self, positions_m: np.ndarray, plane: Plane) -> None:
        design, calibrated = _edges(*plane.design), _edges(*plane.calibrated)
        twice = np.r_[positions_m, np.nan, positions_m]
        for curve, (low, high) in ((self.design, design), (self.calibrated, calibrated)):
            curve.setData(twice, np.r_[low, np.nan, high])
        self._body.set_band(positions_m, *calibrated)
        widest = calibrated + plane.doubt * [[-1], [1]]
        self._doubt.set_band(positions_m, *widest)
        at_m, centres, sizes = plane.measured.T
        ends = _edges(centres, np.nan_to_num(sizes)).T.ravel()
        self._bars.setData(np.repeat(at_m, 2), ends)
        self.measured.setData(np.repeat(at_m, 2), ends)
        shown = np.r_[design.ravel(), calibrated.ravel(), ends]
        # The band fits in too, unless it would dwarf the beam.
        room = np.ptp(shown) / 2
        shown = np.r_[shown, widest.clip(shown.min() - room, shown.max() + room).ravel()]
        self._range = steady_range(self._range, float(shown.min()), float(shown.max()))
        self.item.setYRange(*self._range, padding=0)
        key = [("┅", "muted", "design"), ("━", "accent", "calibrated, with 95 % band")]
        self.set_key([*key, ("●", "text", "measured" if len(at_m) else "not measured here")])


class BeamLineView(TwinView):
    title = "Beam line"

    def __init__(self, console: Console, subject: Subject) -> None:
        super().__init__(console, subject)
        self.plots = {"x": EnvelopePlot("Horizontal", "x"), "y": EnvelopePlot("Vertical", "y")}
        self.strip = ElementStrip()
        self._is_laid_out = False
        layout = column(self.header, (self.plots["x"], 1), (self.plots["y"], 1), self.strip)
        layout.setSpacing(GAP // 2)
        self.setLayout(layout)

    def work(self, scene: Scene) -> Callable[[], Any]:
        return lambda: self.twin.envelope(scene.setting)

    def draw(self, answer: Answer, result: Envelope) -> None:
        self.draw_header()
        if not self._is_laid_out:
            self._lay_out(result)
        for name, plot in self.plots.items():
            plot.draw(result.positions_m, result.planes[name])

    def _lay_out(self, envelope: Envelope) -> None:
        self._is_laid_out = True
        length_m = float(envelope.positions_m[-1]) or 1
        self.strip.place(envelope.elements, length_m)
        for plot in (*self.plots.values(), self.strip):
            plot.item.getAxis("left").setWidth(_AXIS_PX)
            plot.item.setXRange(0, (1 + _END_ROOM) * length_m, padding=0)


def _edges(centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return np.array([centres - sizes, centres + sizes])
