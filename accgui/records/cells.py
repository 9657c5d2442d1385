"""A table's cells: numbers as people and spreadsheets write them, and text that stays text."""

import math
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from accgui.errors import InputError

MISSING = frozenset({"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"})

_SPELLINGS = str.maketrans("−－．，\xa0\u202f’'D", "--.,    e")  # D is Fortran's exponent
_NUMBER = (
    r"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{0} ]\d{{3}})+)(?:[{1}]\d*)?|[{1}]\d+)(?:[eE][+-]?\d+)?"
)
_PATTERNS = {".": re.compile(_NUMBER.format(",", ".")), ",": re.compile(_NUMBER.format(".", ","))}
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_UNBOUNDED = re.compile(r"[+-]?(inf|infinity|nan)", re.IGNORECASE | re.ASCII)


def defuse(cell: object) -> object:
    """An apostrophe makes a spreadsheet take as text what it would take as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def restore(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text, 1) else text


def meanings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that fits it: "1,234" has two, and text has none."""
    text = cell.strip().translate(_SPELLINGS)
    if text.lower() in MISSING:
        return dict.fromkeys(".,", math.nan)
    if _UNBOUNDED.fullmatch(text):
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


def _is_ambiguous(reading: dict[str, float]) -> bool:
    return len({value for value in reading.values() if not math.isnan(value)}) == 2


def convert_columns(
    path: Path, columns: dict[str, np.ndarray], lines: list[int]
) -> dict[str, np.ndarray]:
    """Text to floats. A cell such as "1,234" goes by the rest of its column or table."""
    plain = {
        name: floats for name, cells in columns.items() if (floats := _floats(cells)) is not None
    }
    readings = {name: _readings(cells) for name, cells in columns.items() if name not in plain}
    marks = proven_marks(each for column in readings.values() for each in column.values())
    if "," in marks:  # then "1.234" in another column may be a thousand
        readings |= {name: _readings(columns[name]) for name in plain}
        marks = proven_marks(each for column in readings.values() for each in column.values())
    elif any(np.any(np.modf(floats)[0]) for floats in map(np.nan_to_num, plain.values())):
        marks = {"."}
    return {
        name: _resolve(path, cells, readings[name], marks, lines)
        if name in readings
        else plain[name]
        for name, cells in columns.items()
    }


def _floats(cells: np.ndarray) -> np.ndarray | None:
    try:
        return np.where(cells == "", "nan", cells).astype(float)
    except ValueError:
        return None


def _readings(cells: np.ndarray) -> dict[str, dict[str, float]]:
    return {cell: meanings(cell) for cell in dict.fromkeys(cells)}


def _resolve(
    path: Path,
    cells: np.ndarray,
    readings: dict[str, dict[str, float]],
    marks: set[str],
    lines: list[int],
) -> np.ndarray:
    marks = proven_marks(readings.values()) or marks
    mark = min(marks, default=".")
    values: dict[str, float | str] = {}
    for cell, reading in readings.items():
        if not reading:
            values[cell] = restore(cell.strip())
        elif len(marks) == 1 or not _is_ambiguous(reading) or not (marks or "," in cell):
            values[cell] = reading.get(mark, next(iter(reading.values())))
        else:
            raise InputError(
                f"{path}, line {lines[list(cells).index(cell)]}: '{cell}' could be "
                f"{reading['.']:g} or {reading[',']:g}. "
                "Save the numbers with decimal points and no thousands separators"
            )
    return np.array([values[cell] for cell in cells], float if all(readings.values()) else object)
