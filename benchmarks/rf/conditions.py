"""Cavities that are less tidy than the simulator's own."""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from accgui.plugins.simulator.cavity import NOISE, CavitySource
from benchmarks.rf.faults import SPEC


class ColouredNoise(CavitySource):
    """Neighbouring samples' noise is correlated by 0.8."""

    def measure(self, field: np.ndarray) -> np.ndarray:
        noise = lfilter([0.6], [1, -0.8], super().measure(np.zeros_like(field)))
        return (np.stack([field.real, field.imag], axis=1) + noise).astype(np.float32)


class OffCrest(CavitySource):
    """At a phase of 45°, from a 12-bit converter."""

    def measure(self, field: np.ndarray) -> np.ndarray:
        return np.round(super().measure(field * np.exp(0.25j * np.pi)) * 1600) / 1600


class WideShapes(CavitySource):
    """The amplitude varies by ±20 %, the phase by ±20°, and the timing by ±3 samples."""

    def field(self, count: int, *disturbances: np.ndarray) -> np.ndarray:
        size, turn, delay = self._rng.uniform(-1, 1, (3, count, 1))
        fields = gaussian_filter1d(super().field(count, *disturbances), 1.5, mode="nearest")
        fields = np.pad(fields, ((0, 0), (8, 8)), "edge")
        places = 8 + np.arange(SPEC.samples) + 3 * delay
        before, after = (np.take_along_axis(fields, places.astype(int) + n, 1) for n in (0, 1))
        shifted = before + places % 1 * (after - before)
        return shifted * (1 + 0.2 * size) * np.exp(0.35j * turn)


class HeavyTails(CavitySource):
    """Student's t noise with 5 degrees of freedom."""

    def measure(self, field: np.ndarray) -> np.ndarray:
        noise = NOISE * np.sqrt(0.6) * self._rng.standard_t(5, (len(field), 2, field.shape[1]))
        return (np.stack([field.real, field.imag], axis=1) + noise).astype(np.float32)


CONDITIONS: dict[str, Callable[..., CavitySource]] = {
    "simulator": CavitySource,
    "coloured noise": ColouredNoise,
    "off crest": OffCrest,
    "wide shapes": WideShapes,
    "heavy tails": HeavyTails,
}
