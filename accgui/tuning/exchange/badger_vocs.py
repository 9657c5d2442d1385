"""The `vocs` block and the formulas of a Badger or Xopt file, in our terms."""

import math
import re
from typing import Any

from accgui.documents import validate
from accgui.errors import InputError
from accgui.machine.spec import RESERVED_NAMES
from accgui.records.wording import listed
from accgui.tuning.exchange.foreign import mapping, number, sequence
from accgui.tuning.formulas import Formula
from accgui.tuning.vocs import Vocs

_NUMPY_NAMES = {
    "absolute": "abs",
    "fabs": "abs",
    "minimum": "min",
    "maximum": "max",
    "pi": repr(math.pi),
}
_OF_SHOTS = re.compile(r"\b(?:nan)?(?:mean|average|median)\(\s*(`[^`]+`)\s*\)")
_POWER = re.compile(r"\b(square|power)\(((?:`[^`]+`|[^(),`])+)(?:,([^(),]+))?\)")


def find_vocs(document: dict[str, Any]) -> dict[str, Any]:
    """A template's generator holds only repr strings, and a new run has no top-level block."""
    blocks = (document.get("vocs"), mapping(document.get("generator")).get("vocs"))
    return next((block for block in map(mapping, blocks) if mapping(block.get("variables"))), {})


def convert_vocs(block: dict[str, Any], notices: list[str]) -> tuple[Vocs, bool]:
    """Each entry that we can use, and whether the file only explores, with no objective."""
    goals = mapping(block.get("objectives"))
    explored = [name for name, goal in goals.items() if "explore" in str(goal).lower()]
    goals = {name: goal for name, goal in goals.items() if name not in explored}
    observed = [str(name) for name in [*explored, *sequence(block.get("observables"))]]
    vocs: dict[str, Any] = {
        "variables": _usable("variables", mapping(block.get("variables")), notices),
        "objectives": _usable("objectives", goals, notices),
        "constraints": _usable("constraints", mapping(block.get("constraints")), notices),
        "constants": _constants(mapping(block.get("constants")), notices),
        "observables": [name for name in observed if name not in RESERVED_NAMES],
    }
    stand_ins = [*vocs["observables"], *vocs["constraints"]]
    only_explores = not goals and bool(stand_ins)
    if only_explores:
        vocs["objectives"] = {stand_ins[0]: "MINIMIZE"}
        notices.append(f"It explores without an objective; {stand_ins[0]} stands in for one.")
    for key in ("variables", "objectives"):
        if not vocs[key]:
            raise InputError(" ".join([f"vocs.{key}: none that can be used.", *notices[:2]]))
    return validate(Vocs, vocs, "vocs"), only_explores


def _usable(key: str, entries: dict[str, Any], notices: list[str]) -> dict[str, Any]:
    least = {"variables": {"x": [0, 1]}, "objectives": {"y": "MINIMIZE"}}
    usable = {}
    for name, entry in entries.items():
        try:
            validate(Vocs, least | {key: {name: entry}}, "")
            usable[name] = entry
        except InputError as error:
            notices.append(f"Dropped {error}.")
    return usable


def _constants(entries: dict[str, Any], notices: list[str]) -> dict[str, float]:
    values = {name: mapping(entry).get("value", entry) for name, entry in entries.items()}
    numbers = {
        name: number(value)
        for name, value in values.items()
        if not isinstance(value, bool) and not math.isnan(number(value))
    }
    if numbers:
        notices.append(f"Constants serve formulas, and are never written: {listed(numbers)}.")
    if others := [name for name in values if name not in numbers]:
        notices.append(f"Dropped constants that are not numbers: {listed(others)}.")
    return numbers


def convert_formulas(document: dict[str, Any], vocs: Vocs, notices: list[str]) -> dict[str, str]:
    """Badger's formula is an output's own name, or an entry of one of its three formula blocks."""
    texts = {name: name for name in [*vocs.outputs, *vocs.observables] if "`" in name}
    for key in ("formulas", "constraint_formulas", "observable_formulas"):
        for name, entry in mapping(document.get(key)).items():
            if text := _formula_text(entry):
                texts[name] = text
    formulas = {}
    for name, text in texts.items():
        text = re.sub(r"`[^`]+`|\b(?:np\.|numpy\.|math\.)?([A-Za-z_]\w*)", _our_name, text)
        text = _POWER.sub(lambda call: f"(({call[2]}) ** ({call[3] or 2}))", text)
        text, averages = _OF_SHOTS.subn(r"\1", text)
        try:
            if Formula(text).names != [name]:
                formulas[name] = text
        except ValueError as error:
            notices.append(f"Dropped the formula {name}: {error}. Write it anew under formulas.")
        else:
            if averages:
                notices.append(f"In {name}, the mean over the routine's shots is taken.")
    return formulas


def _formula_text(entry: Any) -> str:
    if isinstance(entry, str):
        return entry
    fields = mapping(entry)
    text = str(fields.get("formula_str") or fields.get("formula") or "")
    channels = {
        k: v for k, v in mapping(fields.get("variable_mapping")).items() if isinstance(v, str)
    }

    def channel(word: re.Match[str]) -> str:
        name = word[0].strip("`")
        return f"`{channels[name]}`" if name in channels else word[0]

    return re.sub(r"`[^`]+`|\w+", channel, text)


def _our_name(word: re.Match[str]) -> str:
    return _NUMPY_NAMES.get(word[1], word[1]) if word[1] else word[0]
