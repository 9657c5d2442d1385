"""Sliders for the components that the map does not show, and the nearest laser settings."""

import functools

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QGridLayout, QSlider

from accgui.panels.pulses.session import Session
from accgui.panels.pulses.tool import Tool
from accgui.pulses.placement import nearest_lasers
from accgui.shell.widgets import GAP, Table, label, set_tip

_COMPONENTS = range(2, 10)
_COLUMNS = 2
_TICKS_PER_SIGMA = 20
_REACH_SIGMA = 6


class ShapeTool(Tool):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.sliders = {index: QSlider(Qt.Orientation.Horizontal) for index in _COMPONENTS}
        self._values = {index: label(role="hint") for index in _COMPONENTS}
        grid = QGridLayout()
        grid.setHorizontalSpacing(GAP)
        grid.setVerticalSpacing(2)
        for position, (index, slider) in enumerate(self.sliders.items()):
            slider.setRange(-_REACH_SIGMA * _TICKS_PER_SIGMA, _REACH_SIGMA * _TICKS_PER_SIGMA)
            slider.setAccessibleName(f"Component {index + 1}")
            slider.valueChanged.connect(functools.partial(self._move, index))
            value = self._values[index]
            value.setFixedWidth(value.fontMetrics().horizontalAdvance("−00.0 σ") + GAP)
            side, line = divmod(position, len(_COMPONENTS) // _COLUMNS)
            for offset, part in enumerate((label(slider.accessibleName()), slider, value)):
                grid.addWidget(part, line, 3 * side + offset)
        self.nearest = Table(["Laser settings of the nearest simulated pulses"])
        self.nearest.setMinimumHeight(110)
        self.nearest.setWordWrap(True)
        self.nearest.verticalHeader().setDefaultSectionSize(2 * self.fontMetrics().height() + GAP)
        self.nearest.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        set_tip(self.nearest, "Their settings are scaled to this pulse's duration. Click to pick.")
        self.nearest.cellClicked.connect(self._pick_neighbour)
        self.lay_out(grid, (self.nearest, 1))

    def follow(self) -> None:
        atlas, current = self.session.model.atlas, self.session.current
        components = atlas.components(current.latent)
        for index, slider in self.sliders.items():
            self._values[index].setText(
                f"{round(components[index], 1) + 0:+.1f} σ".replace("-", "−")
            )
            if not slider.isSliderDown():
                with QSignalBlocker(slider):
                    slider.setValue(round(components[index] * _TICKS_PER_SIGMA))
        self.nearest.set_rows([[line] for line in nearest_lasers(self.session.model, current)])

    def _move(self, index: int, ticks: int) -> None:
        atlas, latent = self.session.model.atlas, self.session.current.latent
        self.session.pick_latent(lambda: atlas.moved(latent, index, ticks / _TICKS_PER_SIGMA))

    def _pick_neighbour(self, row: int) -> None:
        self.nearest.clearSelection()
        latent = self.session.model.atlas.latents[index := self.session.current.neighbours[row]]
        self.session.pick_latent(lambda: latent, f"Simulated pulse {index}")
