"""The beam along the line: as designed, as calibrated, and as measured."""

from collections.abc import Iterator, Mapping

import cheetah
import numpy as np

from accgui.twin.calibration.fit import Fit
from accgui.twin.calibration.line import Errors, Line
from accgui.twin.calibration.report import Envelope, Placed, Plane
from accgui.twin.calibration.unknowns import errors_at
from accgui.twin.lattice import Lattice
from accgui.twin.surrogate.predictor import Z95

_STEPS = 80
_MM = 1e3
_SAME_SETTING = 1e-4  # of a range


class Draughtsman:
    def __init__(self, lattice: Lattice) -> None:
        ends_m = np.cumsum([0, *(float(element.length) for element in lattice.elements)])
        length_m = Line(lattice).stops[-1].position_m
        self._line = Line(lattice, step_m=length_m / _STEPS or 1)
        self._elements = tuple(
            Placed(element.name, type(element).__name__, float(entry_m), float(exit_m))
            for element, entry_m, exit_m in zip(lattice.elements, ends_m, ends_m[1:], strict=False)
            if not isinstance(element, cheetah.Drift) and exit_m <= length_m + 1e-9
        )

    def envelope(self, fit: Fit, setting: Mapping[str, float]) -> Envelope:
        deviates = np.vstack([0 * fit.members[0], fit.members])  # the design, then the ensemble
        walk = self._line.walk(errors_at(fit.physics.unknowns, deviates), setting)
        moments = _MM * np.array([[[b.mean(a), b.size(a)] for a in (0, 2)] for _, b in walk])
        moments = np.broadcast_to(moments[..., 0].T, (len(deviates), 2, 2, len(moments)))
        likeliest = errors_at(fit.physics.unknowns, fit.members[:1])
        read = _read_at(fit, setting)
        planes = {}
        for number, plane in enumerate("xy"):
            curves = moments[:, :, number]
            centres, sizes = curves[1:, 0], curves[1:, 1]
            doubt = Z95 * np.std([centres - sizes, centres + sizes], axis=1, ddof=1)
            marks = list(self._marks(plane, read, likeliest, centres[0]))
            planes[plane] = Plane(curves[0], curves[1], doubt, np.reshape(marks, (-1, 3)))
        return Envelope(np.array([s.position_m for s in self._line.stops]), planes, self._elements)

    def _marks(
        self, plane: str, read: Mapping[str, float], errors: Errors, centres_mm: np.ndarray
    ) -> Iterator[tuple[float, float, float]]:
        """A centre is shown from the design axis, so the monitor's own offset is added."""
        links = self._line.spec.readings
        for stop, centre_mm in zip(self._line.stops, centres_mm, strict=True):
            names = [name for name in stop.readings if name in read]
            seen_mm = {links[n].quantity: _MM * read[n] / links[n].scale for n in names}
            if f"mu_{plane}" in seen_mm:
                offset_m = np.ravel(self._line.monitor_offset_m(stop, plane, errors))[0]
                centre_mm = seen_mm[f"mu_{plane}"] + _MM * offset_m
            if seen_mm.keys() & {f"mu_{plane}", f"sigma_{plane}"}:
                yield stop.position_m, centre_mm, seen_mm.get(f"sigma_{plane}", np.nan)


def _read_at(fit: Fit, setting: Mapping[str, float]) -> dict[str, float]:
    """Each reading's latest value at this setting."""
    is_here = np.all(
        [
            np.abs(fit.shots.settings[name] - setting[name]) <= _SAME_SETTING * (high - low)
            for name, (low, high) in fit.physics.ranges.items()
        ],
        axis=0,
    )
    found = (values[is_here & np.isfinite(values)] for values in fit.shots.values)
    pairs = zip(fit.physics.readings, found, strict=True)
    return {name: float(values[-1]) for name, values in pairs if len(values)}
