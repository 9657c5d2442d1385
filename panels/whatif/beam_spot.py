"""The predicted beam on the screen."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF

from accgui.formatting import with_unit
from accgui.panels.whatif.drawing import fix_view
from accgui.panels.whatif.scene import Answer
from accgui.shell.outlines import Trace
from accgui.shell.plots import Plot, steady_range
from accgui.shell.theme import theme
from accgui.twin.surrogate.spot import Spot

_SIGMAS = 3.5
_ANGLES = np.linspace(0, 2 * np.pi, 49)
_CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)


class BeamSpot(Plot):
    def __init__(self, spot: Spot, unit: str) -> None:
        super().__init__("Beam spot", with_unit("x", unit), with_unit("y", unit))
        self.setToolTip("A Gaussian of the predicted sizes. The rings are at one rms size.")
        self._spot = spot
        self._shown = (0.0, 0.0)
        fix_view(self)
        self.item.setAspectLocked(True)
        self._image = pg.ImageItem()
        self.item.addItem(self._image)
        self.themed(self._paint_glow)
        self._pins = Trace(self, 2)
        self._now = Trace(self, "muted", dashed=True)
        self.ring = Trace(self, "text")

    def draw(self, answer: Answer) -> None:
        here = self._outline(answer.here.mean)
        has_now = answer.now is not None and not answer.scene.is_at_now
        now = self._outline(answer.now.mean) if answer.now and has_now else np.empty((0, 2))
        gap = np.full((1, 2), np.nan)
        pins = [part for mean in answer.pins.mean for part in (self._outline(mean), gap)]
        self.ring.set_line(*here.T)
        self._now.set_line(*now.T)
        self._pins.set_line(*np.concatenate([np.empty((0, 2)), *pins]).T)
        centre = self._spot.centre(answer.here.mean)
        reach = _SIGMAS * (here.max(0) - centre)
        self._image.setRect(QRectF(*(centre - reach), *(2 * reach)))
        widest = max((np.abs(centre) + 0.6 * reach).max(), 1.05 * np.abs(now).max(initial=0))
        if (shown := steady_range(self._shown, 0, widest, room=0.15)) != self._shown:
            self._shown, limits = shown, (-shown[1], shown[1])
            self.item.setRange(xRange=limits, yRange=limits, padding=0)
        self.set_key([("┅", "muted", "now")] * has_now + [("━", 2, "pinned")] * bool(pins))

    def _outline(self, mean: np.ndarray) -> np.ndarray:
        sizes = np.maximum(np.abs(mean[list(self._spot.sizes)]), 1e-30)
        return self._spot.centre(mean) + _CIRCLE * sizes

    def _paint_glow(self) -> None:
        """One picture of a round beam, which is then only stretched."""
        profile = np.exp(-(np.linspace(-_SIGMAS, _SIGMAS, 192) ** 2) / 2)
        picture = np.empty((len(profile), len(profile), 4), dtype=np.uint8)
        picture[...] = np.array(theme.colour("accent").getRgb())
        picture[..., 3] = 255 * np.outer(profile, profile)
        self._image.setImage(picture, levels=None, autoLevels=False)
