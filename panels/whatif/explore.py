"""The first tab: the beam spot, and what each knob would do on its own."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QGridLayout

from accgui.formatting import with_unit
from accgui.panels.whatif.beam_spot import BeamSpot
from accgui.panels.whatif.drawing import UNTRUSTED_KEY, Hatch, clicked_at, fix_view
from accgui.panels.whatif.scene import Answer, Scene, Subject, View
from accgui.shell import Console
from accgui.shell.outlines import Shape, Trace
from accgui.shell.plots import Plot, steady_range
from accgui.shell.widgets import GAP, row, set_tip
from accgui.twin.surrogate.predictor import Z95, Prediction, Variable
from accgui.twin.surrogate.scans import sweeps
from accgui.twin.surrogate.spot import Spot

_MOST_SWEEPS = 6
_MOST_CURVES = 2
_LONGEST_TITLE = 8
_SWEEP_TIP = (
    "What this knob alone would do. The solid upright line is its slider, and the dashed one the "
    "machine now. Click to move the slider."
)


class Sweep(Plot):
    def __init__(self, line_width: float) -> None:
        super().__init__()
        fix_view(self)
        self.item.getAxis("left").setWidth(62)
        set_tip(self, _SWEEP_TIP)
        self.bands = [Shape(self, series, 0.25) for series in range(_MOST_CURVES)]
        self.curves = [Trace(self, series, line_width) for series in range(_MOST_CURVES)]
        self.hatch = Hatch(self)
        self._now = self.line("muted", vertical=True)
        self._here = self.line("text", vertical=True, dashed=False)
        self._subject: object = None
        self._mean = np.empty(0)
        self._shown = (0.0, 0.0)

    def draw(
        self, knob: Variable, outputs: dict[int, Variable], x: np.ndarray, along: Prediction
    ) -> None:
        if self._subject == (knob, outputs) and np.array_equal(along.mean, self._mean):
            return  # the knob in hand moves only its own marker
        self._mean = along.mean
        if self._subject != (knob, outputs):
            self._subject, self._shown = (knob, outputs), (0.0, 0.0)
            self._label(knob, list(outputs.values()))
        mean, half = along.mean[:, list(outputs)].T, Z95 * along.std[:, list(outputs)].T
        for series, (curve, band) in enumerate(zip(self.curves, self.bands, strict=True)):
            curve.setVisible(series < len(mean))
            band.setVisible(series < len(mean))
            if series < len(mean):
                curve.set_line(x, mean[series])
                band.set_band(x, mean[series] - half[series], mean[series] + half[series])
        # Wild extrapolation must not flatten the part that can be trusted.
        judged = along.in_domain if along.in_domain.any() else ~along.in_domain
        edges = np.array([mean - half, mean + half])[..., judged]
        low = max(edges.min(), 0) if mean.min() >= 0 else edges.min()
        if (shown := steady_range(self._shown, low, edges.max())) != self._shown:
            self._shown = shown
            self.item.setYRange(*shown, padding=0)
        area = QRectF(knob.low, shown[0], knob.span, shown[1] - shown[0])
        self.hatch.cover(~along.in_domain[None], area)
        key = [("━", series, output.name) for series, output in enumerate(outputs.values())]
        self.set_key(
            [*key[: len(key) * (len(key) > 1)], *[UNTRUSTED_KEY] * (not all(along.in_domain))]
        )

    def mark(self, here: float, now: float | None) -> None:
        self._here.setValue(here)
        self._now.setVisible(now is not None)
        self._now.setValue(now or 0)

    def _label(self, knob: Variable, outputs: list[Variable]) -> None:
        # A long name would crowd the key, and the axis has it anyway.
        self.title.setText(knob.name if len(knob.name) <= _LONGEST_TITLE else "")
        name = outputs[0].name if len(outputs) == 1 else "rms size"
        self.set_labels(knob.label, with_unit(name, outputs[0].unit))
        self.item.setXRange(knob.low, knob.high, padding=0.01)


class ExploreView(View):
    title = "Explore"

    def __init__(self, console: Console, subject: Subject) -> None:
        super().__init__(console, subject)
        count = min(len(subject.inputs), _MOST_SWEEPS)
        self._knobs = list(range(count))
        self._scene: Scene | None = None
        self._spot = Spot.among(subject.outputs)
        self.sweeps = [Sweep(2 if count <= 3 else 1) for _ in range(count)]
        grid = QGridLayout()
        grid.setSpacing(GAP)
        columns = math.ceil(count / 3)
        for place, sweep in enumerate(self.sweeps):
            grid.addWidget(sweep, *divmod(place, columns))
            grid.setColumnStretch(place % columns, 1)
            sweep.view.scene().sigMouseClicked.connect(functools.partial(self._clicked, place))
        self.spot = None
        if self._spot:
            self.spot = BeamSpot(self._spot, subject.outputs[self._spot.sizes[0]].unit)
        self.setLayout(row(*[(self.spot, 4)] if self.spot else [], (grid, 3 + 2 * columns)))

    def work(self, scene: Scene) -> Callable[[], Any]:
        self._bring_in_moved_knob(scene)
        inputs, points = self.subject.inputs, 161 if len(self._knobs) <= 3 else 61
        values = {n: np.linspace(inputs[n].low, inputs[n].high, points) for n in self._knobs}
        return lambda: (values, sweeps(scene.model, scene.setting, values))

    def draw(self, answer: Answer, result: Any) -> None:
        scene, (values, predictions) = answer.scene, result
        is_size = self._spot and scene.focus in self._spot.sizes
        numbers = self._spot.sizes if self._spot and is_size else (scene.focus,)
        outputs = {number: self.subject.outputs[number] for number in numbers}
        for sweep, knob in zip(self.sweeps, values, strict=True):
            sweep.draw(self.subject.inputs[knob], outputs, values[knob], predictions[knob])
            sweep.mark(scene.setting[knob], None if scene.now is None else scene.now[knob])
        if self.spot:
            self.spot.draw(answer)

    def _bring_in_moved_knob(self, scene: Scene) -> None:
        """With more knobs than plots, the one in hand takes the last plot."""
        before, self._scene = self._scene or scene, scene
        moved = np.flatnonzero(before.setting != scene.setting)
        if len(moved) == 1 and moved[0] not in self._knobs:
            self._knobs[-1] = int(moved[0])

    def _clicked(self, place: int, event: Any) -> None:
        if self._scene and (point := clicked_at(self.sweeps[place], event)):
            setting = self._scene.setting.copy()
            setting[self._knobs[place]] = point[0]
            self.setting_chosen.emit(setting)
