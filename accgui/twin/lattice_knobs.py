"""Chooses the knobs of a lattice, and limits for them."""

import statistics
from collections.abc import Callable, Container
from typing import Any, NamedTuple

import cheetah

from accgui.machine.spec import RESERVED_NAMES
from accgui.records.wording import listed

MAX_KNOBS = 1000


class _Strength(NamedTuple):
    attribute: str
    unit: str
    scale: float
    usual: Callable[[float], float]
    """A strength with a clear effect, from the length in m, for a lattice that sets none."""
    suffix: str = ""


_KICK = _Strength("angle", "mrad", 1e-3, lambda _: 1.0)
_STRENGTHS: dict[type, tuple[_Strength, ...]] = {
    cheetah.Quadrupole: (_Strength("k1", "1/m²", 1, lambda length: 1 / length),),
    cheetah.Sextupole: (_Strength("k2", "1/m³", 1, lambda length: 10 / length),),
    cheetah.Solenoid: (_Strength("k", "1/m", 1, lambda length: length**-0.5),),
    cheetah.HorizontalCorrector: (_KICK,),
    cheetah.VerticalCorrector: (_KICK,),
    cheetah.CombinedCorrector: (
        _KICK._replace(attribute="horizontal_angle", suffix="_h"),
        _KICK._replace(attribute="vertical_angle", suffix="_v"),
    ),
}


class _Magnet(NamedTuple):
    element: cheetah.Element
    strength: _Strength

    @property
    def size(self) -> float:
        """Of the design strength, in the knob's unit."""
        return abs(float(getattr(self.element, self.strength.attribute))) / self.strength.scale


def free_name(name: str, taken: Container[str]) -> str:
    return free_name(f"{name}_", taken) if name in taken or name in RESERVED_NAMES else name


def find_knobs(
    segment: cheetah.Segment, notices: list[str]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The machine file's `knobs` and `model.knobs`."""
    magnets = _magnets(
        list({element.name: element for element in segment.elements}.values()), notices
    )
    typical = {
        unit: statistics.median(
            [m.size for m in magnets if m.strength.unit == unit and m.size] or [0]
        )
        for unit in {magnet.strength.unit for magnet in magnets}
    }
    knobs: dict[str, Any] = {}
    links = {}
    for magnet in magnets:
        element, strength = magnet
        usual = typical[strength.unit] or strength.usual(abs(float(element.length)))
        limit = float(f"{2 * max(magnet.size, usual):.2g}")
        name = free_name(element.name + strength.suffix, knobs)
        knobs[name] = {"channel": f"SIM:{name}", "limits": [-limit, limit], "unit": strength.unit}
        links[name] = {
            "element": element.name,
            "attribute": strength.attribute,
            "scale": strength.scale,
        }
    notices.append(
        "A lattice has no knob limits: they were set to twice a design strength or a usual one."
        if knobs
        else "It has no quadrupole, steerer, solenoid or sextupole, so there are no knobs."
    )
    return knobs, links


def _magnets(elements: list[cheetah.Element], notices: list[str]) -> list[_Magnet]:
    found = [_Magnet(e, strength) for e in elements for strength in _STRENGTHS.get(type(e), ())]
    if thin := [e.name for e, strength in found if strength.unit != _KICK.unit and e.length == 0]:
        notices.append(
            f"Magnets without a length have no effect, and are no knobs: {listed(thin)}."
        )
    if bends := [element.name for element in elements if isinstance(element, cheetah.Dipole)]:
        notices.append(
            f"Bends set the reference path in Cheetah, and are no knobs: {listed(bends)}."
        )
    magnets = [magnet for magnet in found if magnet.element.name not in thin]
    if len(magnets) > MAX_KNOBS:
        notices.append(f"Only the first {MAX_KNOBS:,} of {len(magnets):,} magnets are knobs.")
    return magnets[:MAX_KNOBS]
