"""Numbers as people and spreadsheets write them in a table's cells."""

import math
import re
from collections.abc import Iterable

MISSING = frozenset({"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"})

_SPELLINGS = str.maketrans({"−": "-", "\xa0": " ", "\u202f": " ", "’": " ", "'": " ", "D": "e"})
_NUMBER = (
    r"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{0} ]\d{{3}})+)(?:[{1}]\d*)?|[{1}]\d+)(?:[eE][+-]?\d+)?"
)
_PATTERNS = {".": re.compile(_NUMBER.format(",", ".")), ",": re.compile(_NUMBER.format(".", ","))}


def meanings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that fits it: "1,234" has two, and text has none."""
    text = cell.strip().translate(_SPELLINGS)
    if text.lower() in MISSING:
        return dict.fromkeys(".,", math.nan)
    if text.lower().lstrip("+-") in ("inf", "infinity", "nan") and text[1] not in "+-":
        return dict.fromkeys(".,", float(text))
    return {
        mark: float(text.replace(grouping, "").replace(" ", "").replace(",", "."))
        for mark, grouping in (".,", ",.")
        if _PATTERNS[mark].fullmatch(text)
    }


def is_number(cell: str) -> bool:
    return cell.strip().lower() not in MISSING and bool(meanings(cell))


def proven_marks(readings: Iterable[dict[str, float]]) -> set[str]:
    """The decimal marks of the cells that can be read in one way only."""
    return {mark for reading in readings if len(reading) == 1 for mark in reading}


def is_ambiguous(reading: dict[str, float]) -> bool:
    return (
        len(reading) == 2
        and abs(reading["."]) != abs(reading[","])
        and reading["."] == reading["."]
    )
