"""Two pulses, and the straight path and the geodesic between them."""

from pathlib import Path

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QComboBox, QSlider

from accgui.panels.pulses.session import Session
from accgui.panels.pulses.tool import Tool
from accgui.pulses.exports import write_morph
from accgui.pulses.morphing import PATH_POINTS, Morph, MorphPath, morph_between
from accgui.pulses.placement import Placement, place_latent
from accgui.pulses.shapes import WINDOW_PS
from accgui.shell.dialogs import choose_file
from accgui.shell.plots import Plot
from accgui.shell.theme import theme
from accgui.shell.widgets import button, row, set_tip

_RHO_TIP = (
    "ρ is the path's Wasserstein (W2) length over the distance between its ends. "
    "At 1, no light moves further than it must."
)


class _Waterfall(Plot):
    def __init__(self, name: str) -> None:
        super().__init__(name, "nominal time (ps)", "A → B (%)")
        self._name = name
        self._image = pg.ImageItem()
        self.item.addItem(self._image)
        self.position = self.line("text")
        self.lock_view()
        self.item.showGrid(x=False, y=False)
        self.item.getViewBox().setDefaultPadding(0)
        set_tip(self.title, _RHO_TIP)
        self.themed(self._paint_scale)

    def show_path(self, path: MorphPath) -> None:
        band = 100 / (len(path.profiles) - 1)
        area = QRectF(-WINDOW_PS / 2, -band / 2, WINDOW_PS, 100 + band)
        self._image.setImage(path.profiles, levels=(0, 1.05), rect=area)
        self.title.setText(f"{self._name}: {100 * max(0, path.rho - 1):.2f} % detour")
        self.set_key([("", "muted", f"ρ = {path.rho:.4f}")])
        self.show_empty("")

    def wait_for(self, sentence: str) -> None:
        self.title.setText(self._name)
        self.show_empty(sentence)

    def _paint_scale(self) -> None:
        colours = [theme.colour(token) for token in ("surface", "accent", "text")]
        self._image.setColorMap(pg.ColorMap(np.array([0, 0.65, 1]), colours))


class MorphTool(Tool):
    paths_changed = Signal(object)
    """The Morph, or None."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.morph: Morph | None = None
        self._ends: list[Placement | None] = [None, None]
        self._solve = session.console.bridge.latest_only("Morphing", self._show)
        self._waterfalls = _Waterfall("Straight"), _Waterfall("Geodesic")
        self.route = QComboBox()
        self.route.addItems(["Geodesic", "Straight"])
        set_tip(self.route, "The slider's path. The geodesic moves light no further than it must.")
        self.route.currentIndexChanged.connect(self._scrub)
        self.scrubber = QSlider(Qt.Orientation.Horizontal)
        self.scrubber.setRange(0, PATH_POINTS - 1)
        self.scrubber.setPageStep(1)
        self.scrubber.setAccessibleName("From A to B")
        self.scrubber.valueChanged.connect(self._scrub)
        save = button("Save…", self._ask_to_save, tip="Both paths, as an .npz file.")
        self._needing_paths = (self.scrubber, self.route, save)
        self.lay_out(
            row(
                button("Set A", lambda: self._set_end(0), tip="Start from the pulse shown above."),
                (self.scrubber, 1),
                button("Set B", lambda: self._set_end(1), tip="End at the pulse shown above."),
                *self._needing_paths[1:],
            ),
            (row(*self._waterfalls), 1),
        )
        session.model_changed.connect(self._forget)
        self._show(None)

    def _forget(self) -> None:
        self._ends = [None, None]
        self._solve(lambda: None)

    def _set_end(self, which: int) -> None:
        if self._ends[1 - which] is self.session.current:
            self._ends[1 - which] = None  # one pulse cannot be both ends
        self._ends[which] = self.session.current
        with QSignalBlocker(self.scrubber):  # it stands at the pulse on show
            self.scrubber.setValue(which * self.scrubber.maximum())
        first, last = self._ends
        if first is None or last is None:
            self._solve(lambda: None)
            return
        autoencoder, latents = self.session.model.autoencoder, (first.latent, last.latent)
        self._solve(lambda: morph_between(autoencoder, first.pulse, last.pulse, latents))

    def _show(self, morph: Morph | None) -> None:
        self.morph = morph
        for control in self._needing_paths:
            control.setEnabled(morph is not None)
        for index, (waterfall, letter) in enumerate(zip(self._waterfalls, "AB", strict=True)):
            if morph:
                waterfall.show_path((morph.straight, morph.geodesic)[index])
            elif self._ends[index]:
                waterfall.wait_for(f"{letter} is set.")
            else:
                waterfall.wait_for(f"Pick a pulse on the map, then press Set {letter}.")
        self._mark_position()
        self.paths_changed.emit(morph)

    def _mark_position(self) -> float:
        percent = 100 * self.scrubber.value() / self.scrubber.maximum()
        for waterfall in self._waterfalls:
            waterfall.position.setValue(percent)
        return percent

    def _scrub(self) -> None:
        if self.morph is None:
            return
        point, is_straight = self.scrubber.value(), self.route.currentText() == "Straight"
        latent = (self.morph.straight if is_straight else self.morph.geodesic).latents[point]
        step_ps, kind = self.morph.steps_ps[point], "straight path" if is_straight else "geodesic"
        name = f"{self._mark_position():.0f} % along the {kind}"
        self.session.pick(lambda: place_latent(self.session.model, latent, step_ps, name))

    def _ask_to_save(self) -> None:
        def save(path: Path) -> None:
            if morph := self.morph:
                self.session.save(path, lambda _: write_morph(path, morph))

        choose_file(self, "Save the morph", "Arrays (*.npz)", save, "morph.npz")
