"""Maps of an output and of its uncertainty over two knobs."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QComboBox

from accgui.formatting import quantity, with_unit
from accgui.panels.whatif.drawing import UNTRUSTED_KEY, Hatch, clicked_at, fix_view
from accgui.panels.whatif.scene import Answer, Scene, Subject, View
from accgui.shell import Console
from accgui.shell.outlines import Shape
from accgui.shell.plots import Plot
from accgui.shell.theme import theme
from accgui.shell.widgets import GAP, STRETCH, column, label, row
from accgui.twin.surrogate.predictor import Z95, Prediction, Predictor, Variable
from accgui.twin.surrogate.scans import plane

_CELLS = 64
_LOG_RATIO = 20
_DOUBTS = {"total": "std", "the model's (epistemic)": "epistemic", "noise (aleatoric)": "aleatoric"}


class HeatMap(Plot):
    def __init__(self, colours: str, has_machine: bool) -> None:
        super().__init__()
        self._has_machine = has_machine
        fix_view(self)
        self.item.showGrid(x=False, y=False)
        self.item.setContentsMargins(0, GAP, 0, 0)  # room for the top label
        self.image = pg.ImageItem()
        self.item.addItem(self.image)
        self._bar = self.colour_bar(self.image)
        self._bar.setColorMap(pg.colormap.get(colours))
        self._veil = Shape(self, "surface", 0.6)  # or the hatching is lost on bright colours
        self.hatch = Hatch(self)
        self.now, self.here = self.points("muted", "s", 9), self.points("text", "o", 11)
        for marker in (self.now, self.here):
            marker.setZValue(10)
        self.themed(self._outline_markers)

    def draw(self, x: Variable, y: Variable, values: np.ndarray, trusted: np.ndarray) -> None:
        self.set_labels(x.label, y.label)
        area = QRectF(x.low, y.low, x.span, y.span)
        judged = values[trusted] if trusted.any() else values
        is_log = 0 < _LOG_RATIO * judged.min() < judged.max()
        if is_log:
            values, judged = np.log10(np.maximum(values, judged.min())), np.log10(judged)
        low, high = judged.min(), max(judged.max(), np.nextafter(judged.min(), np.inf))
        self.image.setImage(values.reshape(_CELLS, _CELLS), autoLevels=False, rect=area)
        self._bar.setLevels((low, high))
        ticks = np.linspace(low, high, 11)[1::2]
        digits = 2 if is_log else 3
        self._bar.axis.setTicks(
            [[(t, quantity(10**t if is_log else t, "", digits)) for t in ticks]]
        )
        self.hatch.cover(~trusted.reshape(_CELLS, _CELLS), area)
        self._veil.setPath(self.hatch.path())
        self.item.setRange(area, padding=0)
        key = [("●", "text", "sliders"), *[("■", "muted", "now")] * self._has_machine]
        self.set_key(key if trusted.all() else [*key, UNTRUSTED_KEY])

    def _outline_markers(self) -> None:
        for marker in (self.now, self.here):
            marker.setSymbolPen(pg.mkPen(theme.colour("surface"), width=2))


class MapView(View):
    title = "Map"

    def __init__(self, console: Console, subject: Subject) -> None:
        super().__init__(console, subject)
        self.across, self.up, self.doubt = QComboBox(), QComboBox(), QComboBox()
        for first, choice in enumerate((self.across, self.up)):
            choice.addItems([variable.name for variable in subject.inputs])
            choice.setCurrentIndex(first)
            choice.currentIndexChanged.connect(functools.partial(self._axis_chosen, choice))
        self.doubt.addItems(list(_DOUBTS))
        self.doubt.currentIndexChanged.connect(self.changed)
        self.value, self.uncertainty = (
            HeatMap(colours, bool(subject.link)) for colours in ("viridis", "cividis")
        )
        self._scene: Scene | None = None
        self._drawn: object = None
        self._plane = functools.lru_cache(maxsize=1)(self._predict_plane)
        for heat_map in (self.value, self.uncertainty):
            heat_map.view.scene().sigMouseClicked.connect(
                functools.partial(self._clicked, heat_map)
            )
        controls = row(
            *(label("Across"), self.across, label("Up"), self.up, label("Uncertainty"), self.doubt),
            *(STRETCH, label("Click a map to move the sliders there.", "hint")),
        )
        self.setLayout(column(controls, (row((self.value, 1), (self.uncertainty, 1)), 1)))

    @classmethod
    def suits(cls, model: Predictor) -> bool:
        return len(model.inputs) > 1

    def work(self, scene: Scene) -> Callable[[], Any]:
        self._scene, axes = scene, self._axes()
        held = scene.setting.copy()
        held[list(axes)] = 0  # so that dragging either axis's knob reuses the map
        return lambda: (axes, self._plane(axes, tuple(held)))

    def draw(self, answer: Answer, result: Any) -> None:
        scene, (axes, grid) = answer.scene, result
        drawn = (axes, scene.focus, self.doubt.currentText(), grid.mean.tobytes())
        if drawn != self._drawn:
            self._drawn = drawn
            self._draw_maps(scene, axes, grid)
        for heat_map in (self.value, self.uncertainty):
            for marker, setting in ((heat_map.here, scene.setting), (heat_map.now, scene.now)):
                marker.setData(*([] if setting is None else [setting[axis]] for axis in axes))

    def _draw_maps(self, scene: Scene, axes: tuple[int, int], grid: Prediction) -> None:
        x, y = (self.subject.inputs[axis] for axis in axes)
        doubt = Z95 * getattr(grid, _DOUBTS[self.doubt.currentText()])
        self.value.title.setText(scene.output.label)
        self.uncertainty.title.setText(with_unit("± at 95 %", scene.output.unit))
        self.value.draw(x, y, grid.mean[:, scene.focus], grid.in_domain)
        self.uncertainty.draw(x, y, doubt[:, scene.focus], grid.in_domain)

    def _predict_plane(self, axes: tuple[int, int], held: tuple[float, ...]) -> Prediction:
        inputs, centres = self.subject.inputs, (np.arange(_CELLS) + 0.5) / _CELLS
        values = {axis: inputs[axis].low + inputs[axis].span * centres for axis in axes}
        return plane(self.subject.model, np.array(held), values)

    def _axes(self) -> tuple[int, int]:
        return self.across.currentIndex(), self.up.currentIndex()

    def _axis_chosen(self, chosen: QComboBox, number: int) -> None:
        other = self.up if chosen is self.across else self.across
        if other.currentIndex() == number:
            other.setCurrentIndex(1 if number == 0 else 0)
        self.changed.emit()

    def _clicked(self, heat_map: HeatMap, event: Any) -> None:
        if self._scene and (point := clicked_at(heat_map, event)):
            setting = self._scene.setting.copy()
            setting[list(self._axes())] = point
            self.setting_chosen.emit(setting)
