"""Has Cheetah convert one element of an Elegant or Bmad file, and says what it left out."""

import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import cheetah
import torch
from cheetah.converters import bmad, elegant
from cheetah.utils import NoBeamPropertiesInLatticeWarning, UnknownElementWarning

from accgui.errors import InputError, describe

_IGNORED_PROPERTY = re.compile(r"Property (\S+) with value")


@dataclass(frozen=True)
class Dialect:
    convert: Callable[..., cheetah.Element]
    kinds: Mapping[str, str]
    """Cheetah's spelling of each kind, by the full one. Both programs take abbreviations."""
    defaults: Mapping[str, Mapping[str, Any]]
    """By kind: what the program takes for granted, and Cheetah asks for."""
    screens: tuple[str, ...]
    """The kinds that observe the beam's size."""

    def spelling(self, kind: str) -> str:
        if kind in self.kinds:
            return self.kinds[kind]
        fitting = {ours for full, ours in self.kinds.items() if full.startswith(kind)}
        return fitting.pop() if len(fitting) == 1 and len(kind) > 2 else kind


ELEGANT = Dialect(
    elegant.convert_element,
    {
        **dict.fromkeys(("quadrupole", "kquadrupole"), "quad"),
        **dict.fromkeys(("sextupole", "ksextupole"), "sext"),
        **dict.fromkeys(("monitor", "hmonitor", "vmonitor"), "moni"),
        **dict.fromkeys(("drift", "edrift"), "drift"),
        **dict.fromkeys(("hkicker", "ehkick"), "hkick"),
        **dict.fromkeys(("vkicker", "evkick"), "vkick"),
        **dict.fromkeys(("kicker", "ekicker"), "kicker"),
        **{"sbend": "sben", "csbend": "csbend", "rbend": "rben", "solenoid": "sole"},
        **{"marker": "mark", "rcollimator": "rcol", "ecollimator": "ecol", "rfcavity": "rfca"},
    },
    {},
    ("watch",),
)
_BMAD_DEFAULTS: dict[str, dict[str, Any]] = {
    **{kind: {} for kind in ("marker", "monitor", "instrument", "hkicker", "vkicker")},
    **{kind: {"l": 0.0} for kind in ("drift", "pipe", "rcollimator", "ecollimator")},
    "quadrupole": {"l": 0.0, "k1": 0.0},
    "sextupole": {"l": 0.0, "k2": 0.0},
    "solenoid": {"l": 0.0, "ks": 0.0},
    "sbend": {"l": 0.0, "e1": 0.0},
    "lcavity": {"l": 0.0, "rf_frequency": 0.0, "cavity_type": "standing_wave"},
    "wiggler": {"l": 0.0, "l_period": 0.0},
}
BMAD = Dialect(
    bmad.convert_element,
    {kind: kind for kind in _BMAD_DEFAULTS},
    _BMAD_DEFAULTS,
    ("monitor", "instrument"),
)
_TAKEN_WITHOUT_SAYING = {"hkicker": {"l"}, "vkicker": {"l"}, "lcavity": {"cavity_type"}}


def convert(name: str, properties: dict[str, Any], dialect: Dialect) -> tuple[cheetah.Element, str]:
    """The element, and what was lost of it, if anything."""
    kind = dialect.spelling(properties["element_type"])
    completed = {**dialect.defaults.get(kind, {}), **properties, "element_type": kind}
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            element = dialect.convert(name, {name: completed}, False, dtype=torch.float64)
        except Exception as error:  # Cheetah's converters raise whatever they run into
            raise InputError(
                f"Cheetah cannot convert {name}: {_cause(properties, error)}"
            ) from None
    return element, _loss(kind, caught or [])


def _cause(properties: dict[str, Any], error: Exception) -> str:
    texts = [
        f"{k} = {v}" for k, v in properties.items() if isinstance(v, str) and k != "element_type"
    ]
    is_about_text = isinstance(error, TypeError) and texts
    return f"no number comes of {' or '.join(texts)}" if is_about_text else describe(error)


def _loss(kind: str, caught: list[warnings.WarningMessage]) -> str:
    categories = {warning.category for warning in caught}
    if UnknownElementWarning in categories:
        return f"Cheetah has no {kind}, and puts a drift in its place"
    if NoBeamPropertiesInLatticeWarning in categories:
        return f"Cheetah takes nothing from a {kind} element"
    named = {
        match[1] for warning in caught if (match := _IGNORED_PROPERTY.match(str(warning.message)))
    }
    ignored = sorted(named - _TAKEN_WITHOUT_SAYING.get(kind, set()))
    return f"Cheetah ignores {', '.join(ignored)} of a {kind}" if ignored else ""
