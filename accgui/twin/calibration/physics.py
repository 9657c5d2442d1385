"""The readings as a function of the unknowns, on a scale where errors are comparable."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from accgui.twin.calibration.line import Line
from accgui.twin.calibration.unknowns import Ranges, errors_at, list_unknowns
from accgui.twin.lattice import Lattice

# In SI. Below its knee a reading's error counts as absolute, and above it as a share.
_KNEES = {"mu": 1e-3, "sigma": 1e-5, "alpha": 1.0, "transmission": 0.1}
_TINY_KNEE = 1e-18
_MOST_BEAMS = 4096  # at a time, so that they stay in the processor's cache
_PROBES = 4
_STEP = 1e-6


class Physics:
    """`ranges` are the knobs'. `unknowns` are those that some reading can feel."""

    def __init__(self, lattice: Lattice, ranges: Ranges) -> None:
        self.line = Line(lattice)
        self.ranges, self.readings = dict(ranges), list(lattice.spec.readings)
        links = lattice.spec.readings.values()
        self.kinds = [link.quantity.partition("_")[0] for link in links]
        knees = [_KNEES.get(kind, _TINY_KNEE) for kind in self.kinds]
        self._knees = (np.abs([link.scale or 1 for link in links]) * knees)[:, None]
        self.unknowns = listed = list_unknowns(self.line, ranges)
        is_felt = self._are_felt()
        self.unknowns = [each for each, felt in zip(listed, is_felt, strict=True) if felt]
        self.unfelt = [each for each in listed if each not in self.unknowns]

    def warp(self, values: np.ndarray) -> np.ndarray:
        """Of (…, readings, settings). A difference of 0.01 is an error of 1 %."""
        return np.arcsinh(values / self._knees)

    def unwarp(self, warped: np.ndarray) -> np.ndarray:
        return np.sinh(np.clip(warped, -300, 300)) * self._knees

    def predict(self, deviates: np.ndarray, settings: Mapping[str, Any]) -> np.ndarray:
        """Warped, as (rows of deviates, readings, settings)."""
        rows = max(1, _MOST_BEAMS // max(map(np.size, settings.values()), default=1))
        parts = []
        with np.errstate(all="ignore"):
            for first in range(0, len(deviates), rows):
                some = deviates[first : first + rows]
                seen = self.line.readings(errors_at(self.unknowns, some), settings)
                part = np.stack([seen[name] for name in self.readings], axis=1)
                parts.append(np.broadcast_to(part, (len(some), *part.shape[1:])))
            warped = self.warp(np.concatenate(parts))
        return np.where(np.isfinite(warped), warped, 1e3)

    def linearise(
        self, deviates: np.ndarray, settings: Mapping[str, Any]
    ) -> tuple[np.ndarray, np.ndarray]:
        """`predict`, and its slopes as (rows, unknowns, readings, settings)."""
        count, size = deviates.shape
        nudged = deviates[:, None] + _STEP * np.eye(size + 1, size, -1)
        values = self.predict(nudged.reshape(count * (size + 1), size), settings)
        values = values.reshape(count, size + 1, *values.shape[1:])
        return values[:, 0], (values[:, 1:] - values[:, :1]) / _STEP

    def _are_felt(self) -> np.ndarray:
        rng = np.random.default_rng(0)
        settings = {name: rng.uniform(*limits, _PROBES) for name, limits in self.ranges.items()}
        deviates = rng.normal(0, 0.5, (1, len(self.unknowns)))
        slopes = self.linearise(deviates, settings)[1][0]
        is_felt: np.ndarray = np.abs(slopes).max((1, 2), initial=0) > 1e-7
        return is_felt | ("transmission" in self.kinds)  # it is flat wherever all or nothing passes
