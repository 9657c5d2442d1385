"""What the panel's views share: the model, the pulse in hand, the target, measured pulses."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal

from accgui.pulses.landmarks import Landmarks
from accgui.pulses.model import PulseModel
from accgui.pulses.placement import (
    Placement,
    place_all,
    place_latent,
    place_measured,
    place_simulated,
)
from accgui.pulses.shapes import Pulse
from accgui.shell.console import Console
from accgui.workers import Progress

log = logging.getLogger(__name__)


class Session(QObject):
    changed = Signal()
    """`current` or `target` is new."""
    picked = Signal()
    """The user has turned to another pulse, so a live one must no longer take its place."""
    measured_changed = Signal()
    model_changed = Signal()
    model_stored = Signal()
    """Another version of the model is in use, and should be loaded."""

    def __init__(self, console: Console, model: PulseModel, landmarks: Landmarks) -> None:
        super().__init__()
        self.console, self.model, self.landmarks = console, model, landmarks
        self.current = place_simulated(model, int(model.atlas.nearest(model.clusters.means[0])[0]))
        self.target: Placement | None = None
        self.measured: list[Placement] = []
        self._submit = console.bridge.latest_only("Decoding", self._arrive)

    def adopt(self, model: PulseModel, landmarks: Landmarks) -> None:
        """Go on with another model, under which every pulse has another latent point."""
        self.model, self.landmarks = model, landmarks
        pulses = [placement.pulse for placement in self.measured]
        self.current = place_measured(model, self.current.pulse)
        self.target = self.target and place_measured(model, self.target.pulse)
        self.model_changed.emit()
        self.changed.emit()
        self.console.bridge.run(
            "Placing the profiles",
            lambda progress: place_all(model, pulses, progress),
            self.set_measured,
        )

    def pick(self, find: Callable[[], Placement]) -> None:
        """`find` runs in a worker thread, and gives way to a later pick."""
        self.picked.emit()
        self._submit(find)

    def pick_place(self, x: float, y: float) -> None:
        self.pick_latent(lambda: self.model.atlas.latent_with((x, y)))

    def pick_latent(self, latent: Callable[[], np.ndarray], name: str = "Decoded pulse") -> None:
        """The new shape keeps the time scale of the pulse in hand."""
        pulse = self.current.pulse
        step_ps = pulse.step_ps if pulse.is_timed else None
        self.pick(lambda: place_latent(self.model, latent(), step_ps, name))

    def pick_simulated(self, index: int) -> None:
        self.pick(lambda: place_simulated(self.model, index))

    def show_live(self, pulse: Pulse) -> None:
        self._submit(lambda: place_measured(self.model, pulse))

    def set_duration(self, fwhm_ps: float) -> None:
        stretched = replace(self.current, pulse=self.current.pulse.lasting(fwhm_ps))
        self.pick(lambda: stretched)

    def set_target(self, target: Placement | None) -> None:
        self.target = target
        self.changed.emit()

    def set_measured(self, placements: list[Placement]) -> None:
        self.measured = placements
        self.measured_changed.emit()

    def save(self, path: Path, write: Callable[[Progress], object]) -> None:
        self.console.bridge.run(f"Saving {path.name}", write, lambda _: log.info("Saved %s", path))

    def _arrive(self, placement: Placement) -> None:
        self.current = placement
        self.changed.emit()
