"""Offers the twin, feeds it the machine's readings, and ends its process when it is put away."""

import time

import numpy as np
from PySide6.QtCore import QObject, Signal

from accgui.shell import Console
from accgui.twin.calibration.evidence import Choice
from accgui.twin.calibration.model import Twin
from accgui.twin.surrogate.link import Link

_PERIOD_S = 2.0


class TwinKeeper(QObject):
    calibrated = Signal()

    def __init__(self, console: Console, parent: QObject) -> None:
        super().__init__(parent)
        self.twin: Twin | None = None
        self._link: Link | None = None
        self._asked: tuple[Choice | None, float] = (None, 0.0)
        self._submit = console.bridge.latest_only("Calibrating the twin", self._announce)

    def keep(self, model: object, link: Link | None) -> None:
        """Any other model, or None, ends the twin's process."""
        if self.twin and self.twin is not model:
            self.twin.close()
        self.twin = model if isinstance(model, Twin) else None
        self._link, self._asked = link, (None, 0.0)

    def add_shot(self, setting: np.ndarray, readings: np.ndarray) -> None:
        if self.twin and self._link and self._has_permits(self._link):
            named = zip(self._link.readings, readings.tolist(), strict=True)
            usable = {name: value for name, value in named if np.isfinite(value)}
            if usable:
                self.twin.live.add(self._link.named(setting), usable)

    def refresh(self) -> None:
        """Called only while the panel is in view, so that a hidden twin fits nothing."""
        twin, link, now = self.twin, self._link, time.monotonic()
        if twin and link and (twin.choice != self._asked[0] or now > self._asked[1] + _PERIOD_S):
            self._asked = (twin.choice, now)
            setting = link.present_setting()
            standing = {} if setting is None else link.named(setting)
            self._submit(lambda: twin.update(standing))

    def _has_permits(self, link: Link) -> bool:
        """Without beam, a screen may still give numbers."""
        monitor, permits = link.station.monitor, link.station.spec.permits.items()
        return all(
            monitor[n].is_usable and permit.is_met(monitor[n].value) for n, permit in permits
        )

    def _announce(self, is_new: bool) -> None:
        if is_new:
            self.calibrated.emit()
