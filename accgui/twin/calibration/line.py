"""The design lattice with errors in it, tracked for many errors and settings at once."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import cheetah
import numpy as np

from accgui.twin.calibration.maps import MEAN, Beams, MapTable, energy_after, linear_map, rays_of
from accgui.twin.lattice import Lattice, as_tensor, make_beam

Errors = Mapping[tuple[str, str], Any]
"""By kind and place, as `unknowns` lists them. Each is a number, or a column of them."""

_AXES = ("x", "px", "y", "py", "tau", "p")
_STRENGTHS = {
    cheetah.Quadrupole: ("k1",),
    cheetah.Solenoid: ("k",),
    cheetah.HorizontalCorrector: ("angle",),
    cheetah.VerticalCorrector: ("angle",),
    cheetah.CombinedCorrector: ("horizontal_angle", "vertical_angle"),
}


@dataclass
class Stop:
    """An element that varies or is observed, after a stretch that does not."""

    before: np.ndarray | None
    element: cheetah.Element
    position_m: float
    """Of its exit."""
    knobs: dict[str, str] = field(default_factory=dict)
    """By attribute."""
    strengths: dict[str, float] = field(default_factory=dict)
    """The design value of each attribute that varies."""
    readings: list[str] = field(default_factory=list)
    table: MapTable | None = None
    is_general: bool = False

    @property
    def can_be_misaligned(self) -> bool:
        is_magnet = bool(self.strengths) and hasattr(self.element, "misalignment")
        return is_magnet or _is_aperture(self.element)


class Line:
    """It ends at the last reading. With `step_m` it stops at least that often, for drawing."""

    def __init__(self, lattice: Lattice, step_m: float | None = None) -> None:
        self.lattice, self.spec = lattice, lattice.spec
        self.beam = make_beam(self.spec.beam)
        self._rays = rays_of(self.beam)
        self.stops = list(self._find_stops(step_m))

    def readings(self, errors: Errors, settings: Mapping[str, Any]) -> dict[str, np.ndarray]:
        """Each is (errors, settings). Knobs left out have their design value."""
        return {
            name: self._observe(name, stop, beams, errors)
            for stop, beams in self.walk(errors, settings)
            for name in stop.readings
        }

    def walk(self, errors: Errors, settings: Mapping[str, Any]) -> Iterator[tuple[Stop, Beams]]:
        errors = defaultdict(float, errors)
        rows = max(map(np.size, errors.values()), default=1)
        beams = self._incoming(errors, (rows, max(map(np.size, settings.values()), default=1)))
        for stop in self.stops:
            if stop.before is not None:
                beams.apply(stop.before)
            x_m, y_m = (errors[f"misalignment_{plane}", stop.element.name] for plane in "xy")
            if stop.can_be_misaligned:
                beams.shift(-x_m, -y_m)
            self._cross(stop, beams, errors, settings)
            if stop.can_be_misaligned:
                beams.shift(x_m, y_m)
            yield stop, beams

    def monitor_offset_m(self, stop: Stop, plane: str, errors: Errors) -> Any:
        element = stop.element
        is_monitor = isinstance(element, cheetah.Screen | cheetah.BPM)
        design = float(element.misalignment["xy".index(plane)]) if is_monitor else 0
        return design + errors.get((f"monitor_{plane}", element.name), 0)

    def _incoming(self, errors: Errors, shape: tuple[int, int]) -> Beams:
        rays = np.tile(self._rays[..., None, None], (1, 1, shape[0], 1))
        for axis, plane in ((0, "x"), (2, "y")):
            size, divergence = np.linalg.norm(self._rays[axis : axis + 2, :MEAN], axis=1)
            position, angle = rays[axis], rays[axis + 1]
            shear = errors[f"correlation_{plane}", ""] * divergence / size
            angle[:MEAN] += shear * position[:MEAN]
            angle[:MEAN] *= np.exp(errors[f"divergence_{plane}", ""])
            position[:MEAN] *= np.exp(errors[f"size_{plane}", ""])
            position[MEAN] += errors[f"offset_{plane}", ""]
            angle[MEAN] += errors[f"angle_{plane}", ""]
        return Beams(np.repeat(rays, shape[1], axis=-1), self.beam.energy, self.beam)

    def _cross(self, stop: Stop, beams: Beams, errors: Errors, settings: Mapping[str, Any]) -> None:
        strengths = {name: self._strength(stop, name, errors, settings) for name in stop.strengths}
        if stop.table:
            stop.table.apply(beams, *strengths.values())
        elif _is_aperture(stop.element):
            beams.clip(_with(stop.element, strengths))
        elif stop.is_general:
            beams.traverse(_with(stop.element, strengths))

    def _strength(
        self, stop: Stop, attribute: str, errors: Errors, settings: Mapping[str, Any]
    ) -> Any:
        place, strength = stop.element.name, stop.strengths[attribute]
        if knob := stop.knobs.get(attribute):
            setting = settings.get(knob, self.lattice.design[knob]) + errors["zero", knob]
            place, strength = knob, self.spec.knobs[knob].scale * setting
        if attribute in _STRENGTHS.get(type(stop.element), ()):
            strength = strength * np.exp(-errors["momentum", ""])
        return strength * (1 + errors["scale", place])

    def _observe(self, name: str, stop: Stop, beams: Beams, errors: Errors) -> np.ndarray:
        reading = self.spec.readings[name]
        moment, _, axis = reading.quantity.partition("_")
        if moment == "mu":
            value = beams.mean(_AXES.index(axis))
            value -= self.monitor_offset_m(stop, axis, errors) if axis in ("x", "y") else 0
        elif moment == "sigma":
            value = beams.size(_AXES.index(axis))
        elif moment == "transmission":
            value = beams.transmission
        else:
            value = getattr(beams.for_cheetah(), reading.quantity).numpy()
        gain = reading.scale * np.exp(errors.get(("gain", name), 0))
        return np.broadcast_to(gain * value, beams.rays.shape[2:])

    def _find_stops(self, step_m: float | None) -> Iterator[Stop]:
        unseen = dict(self.spec.readings)
        energy, species = self.beam.energy, self.beam.species
        stretch, position_m = None, 0.0
        if step_m:
            yield Stop(None, cheetah.Marker(), 0)
        for element, is_whole in _pieces(self.lattice, step_m):
            if not unseen:
                return
            position_m += float(element.length)
            stop = self._stop_at(element, position_m)
            stop.is_general = len(stop.strengths) > 1 or isinstance(element, cheetah.Cavity)
            if not (stop.strengths or stop.is_general):
                matrix = linear_map(element, energy, species)
                stretch = matrix if stretch is None else matrix @ stretch
            elif not (stop.is_general or _is_aperture(element)):
                stop.table = MapTable(element, next(iter(stop.strengths)), energy, species)
            stop.readings = [n for n, r in unseen.items() if is_whole and r.element == element.name]
            unseen = {name: each for name, each in unseen.items() if name not in stop.readings}
            energy = energy_after(element, energy, self.beam)
            if (
                step_m
                or stop.strengths
                or stop.is_general
                or stop.readings
                or _is_aperture(element)
            ):
                stop.before, stretch = stretch, None
                yield stop

    def _stop_at(self, element: cheetah.Element, position_m: float) -> Stop:
        links = self.spec.knobs.items()
        knobs = {link.attribute: name for name, link in links if link.element == element.name}
        powered = [name for name in _STRENGTHS.get(type(element), ()) if getattr(element, name)]
        strengths = {name: float(getattr(element, name)) for name in (*knobs, *powered)}
        return Stop(None, element, position_m, knobs, strengths)


def _pieces(lattice: Lattice, step_m: float | None) -> Iterator[tuple[cheetah.Element, bool]]:
    """Each element, with drifts cut into steps; and whether the piece ends its element."""
    turned = {knob.element for knob in lattice.spec.knobs.values()}
    for element in lattice.elements:
        if step_m and isinstance(element, cheetah.Drift) and element.name not in turned:
            count = max(1, math.ceil(float(element.length) / step_m))
            piece = cheetah.Drift(element.length / count, name=element.name, sanitize_name=False)
            yield from ((piece, number == count - 1) for number in range(count))
        else:
            yield element, True


def _with(element: cheetah.Element, strengths: Mapping[str, Any]) -> cheetah.Element:
    changed = element.clone() if strengths else element
    for attribute, strength in strengths.items():
        setattr(changed, attribute, as_tensor(strength))
    return changed


def _is_aperture(element: cheetah.Element) -> bool:
    return isinstance(element, cheetah.Aperture) and bool(element.is_active)
