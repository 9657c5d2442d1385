"""What the design may get wrong, and how far."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from accgui.documents import unknown
from accgui.errors import InputError
from accgui.twin.calibration.line import Errors, Line

Ranges = Mapping[str, tuple[float, float]]

_LOGARITHMS = ("size", "divergence", "gain")
_KINDS_OF_PARTS = ("misalignment_x", "misalignment_y", "monitor_x", "monitor_y", "scale", "zero")
_UNCALIBRATED = ("transmission", "total_charge", "energy")


@dataclass(frozen=True)
class Unknown:
    kind: str
    place: str
    """An element, knob or reading; "" for the incoming beam."""
    width: float
    """Of its prior, in SI, in the knob's unit, or as a share."""

    @property
    def name(self) -> str:
        """As `model.priors.each` spells it."""
        return f"{self.place or 'beam'}.{self.kind}"

    @property
    def is_logarithm(self) -> bool:
        return self.kind.startswith(_LOGARITHMS)

    def value(self, deviate: np.ndarray) -> np.ndarray:
        """Of a standard normal deviate. The tails are heavy, for now and then an error is gross."""
        return self.width * (deviate if self.is_logarithm else np.sinh(deviate))


def errors_at(unknowns: list[Unknown], deviates: np.ndarray) -> Errors:
    """`deviates` has a row for each version of the machine."""
    return {(u.kind, u.place): u.value(deviates[:, [n]]) for n, u in enumerate(unknowns)}


def list_unknowns(line: Line, ranges: Ranges) -> list[Unknown]:
    """With the machine file's priors. A width of 0 takes the design on trust."""
    found = {each.name: each for each in _candidates(line, ranges)}
    widths = {name: each.width for name, each in found.items()}
    places = {*line.spec.knobs, *(each.name for each in line.lattice.elements)}
    for name, width in line.spec.priors.each.items():
        # An error beyond the last reading in use is no mistake.
        place, _, kind = name.rpartition(".")
        is_unused = kind == "gain" or (place in places and kind in _KINDS_OF_PARTS)
        if name not in found and not is_unused:
            raise InputError(f"model.priors.each: {unknown('error', name, found)}")
        widths[name] = width
    return [Unknown(u.kind, u.place, widths[name]) for name, u in found.items() if widths[name]]


def _candidates(line: Line, ranges: Ranges) -> Iterator[Unknown]:
    priors = line.spec.priors
    for kind in ("offset", "angle", "size", "divergence", "correlation"):
        for plane in "xy":
            yield Unknown(f"{kind}_{plane}", "", getattr(priors, f"beam_{kind}"))
    yield Unknown("momentum", "", priors.beam_momentum)
    for stop in line.stops:
        place = stop.element.name
        for plane in "xy" if stop.can_be_misaligned else "":
            yield Unknown(f"misalignment_{plane}", place, priors.misalignment)
        for attribute in stop.strengths:
            yield Unknown("scale", stop.knobs.get(attribute, place), priors.scale)
        for knob in stop.knobs.values():
            yield Unknown("zero", knob, priors.zero * float(np.ptp(ranges.get(knob, (0, 0)))))
        for name in stop.readings:
            quantity = line.spec.readings[name].quantity
            if quantity in ("mu_x", "mu_y"):
                yield Unknown(f"monitor_{quantity[-1]}", place, priors.monitor_misalignment)
            elif quantity in _UNCALIBRATED:
                yield Unknown("gain", name, priors.gain)
