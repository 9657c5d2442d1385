"""The pulse in hand, with its reconstruction, the target and the pulse under the cursor."""

import numpy as np
from PySide6.QtCore import Qt

from accgui.panels.pulses.session import Session
from accgui.pulses.shapes import Pulse
from accgui.shell.plots import Colour, Plot

INTENSITY = "intensity (peak = 1)"
_NAME_PX = 180


def label_time(plot: Plot, pulse: Pulse) -> None:
    plot.item.getAxis("bottom").setLabel("time (ps)" if pulse.is_timed else "nominal time (ps)")


class PulseView(Plot):
    def __init__(self, session: Session) -> None:
        super().__init__("Pulse", "time (ps)", INTENSITY)
        self._session = session
        self._previewed: np.ndarray | None = None
        self.preview = self.curve("muted", antialias=True)
        self.target = self.curve("good", dashed=True, antialias=True)
        self.profile = self.curve("accent", 2, antialias=True)
        self.reconstruction = self.curve("text", antialias=True)
        self.lock_view()
        self.item.setYRange(-0.08, 1.12, padding=0)
        self._decode = session.console.bridge.latest_only("Previewing", self._show_preview)
        session.changed.connect(self._draw)
        self._draw()

    def preview_simulated(self, index: int | None) -> None:
        model = self._session.model
        self._decode(
            lambda: None if index is None else model.autoencoder.decode(model.atlas.latents[index])
        )

    def _show_preview(self, profile: np.ndarray | None) -> None:
        self._previewed = profile
        self._draw()

    def _draw(self) -> None:
        current, target = self._session.current, self._session.target
        pulse = current.pulse
        time_ps = pulse.time_ps
        is_measured = current.reconstruction is not None
        key: list[tuple[str, Colour, str]] = []
        both_timed = target is not None and target.pulse.is_timed and pulse.is_timed
        target_ps = target.pulse.time_ps if target and both_timed else time_ps
        curves = (
            (
                self.profile,
                time_ps,
                pulse.profile,
                "accent",
                "measured" if is_measured else "decoded",
            ),
            (self.reconstruction, time_ps, current.reconstruction, "text", "reconstructed"),
            (self.target, target_ps, target.pulse.profile if target else None, "good", "target"),
            (self.preview, time_ps, self._previewed, "muted", "under the cursor"),
        )
        for curve, time, values, colour, name in curves:
            curve.setVisible(values is not None)
            if values is not None:
                curve.setData(time, values)
                key.append(("━", colour, name))
        self.set_key(key)
        name = self.fontMetrics().elidedText(pulse.name, Qt.TextElideMode.ElideMiddle, _NAME_PX)
        self.title.setText(name if is_measured else "Pulse")
        reach_ps = max(time_ps[-1], target_ps[-1])
        self.item.setXRange(-reach_ps, reach_ps, padding=0)
        label_time(self, pulse)
