"""The one reader and writer of tables: CSV, TSV, columns of blanks, and xlsx."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from accgui.errors import InputError
from accgui.paths import write_atomically
from accgui.records.cells import is_ambiguous, meanings, proven_marks
from accgui.records.table_layout import Row, find_header, find_separator, split
from accgui.records.text import check_size, read_text

MAX_TEXT_BYTES = 200_000_000
MAX_WORKBOOK_BYTES = 100_000_000
"""Unpacked."""
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", *WORKBOOK_SUFFIXES)

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")


def read_table(path: Path) -> pd.DataFrame:
    """The table in a file, without its titles, comments and empty rows.

    A column of numbers holds floats, with NaN for an empty cell. In any other column, numbers
    are still floats and the rest stays text. Without a header, the columns are "column 1",
    "column 2" and so on, and `frame.attrs["has_header"]` is False.
    """
    rows, separator = _workbook_rows(path) if _is_workbook(path) else _text_rows(path)
    header, data = find_header(rows, separator)
    if not data:
        raise InputError(f"{path}: holds no rows of data")
    columns = _columns(path, header, data)
    frame = pd.DataFrame(_convert(path, columns, [row.line for row in data]))
    frame.attrs["has_header"] = header is not None
    return frame


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Write CSV, or TSV or xlsx by the suffix. No text in it can become a formula."""
    safe = frame.rename(columns=_defuse)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].map(_defuse)
    content = io.BytesIO()
    if path.suffix.lower() == ".xlsx":
        safe.to_excel(content, index=False)
    else:
        separator = "\t" if path.suffix.lower() == ".tsv" else ","
        safe.to_csv(content, sep=separator, index=False, lineterminator="\r\n")
    write_atomically(path, content.getvalue())


def _defuse(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _restore(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text, 1) else text


def _is_workbook(path: Path) -> bool:
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: this kind of workbook is not read; save it as xlsx or CSV")
    return path.suffix.lower() in WORKBOOK_SUFFIXES


def _text_rows(path: Path) -> tuple[list[Row], str]:
    text = read_text(path, MAX_TEXT_BYTES).rstrip("\x1a")
    if declared := re.match(r'"?sep=(.)"?(?=[\r\n])', text):  # Excel's own first line
        text = text[declared.end() :]
    try:
        separator = declared[1] if declared else find_separator(text)
        return list(split(text, separator)), separator
    except csv.Error as error:
        raise InputError(f"{path}: not a table, or a quote is never closed ({error})") from None


def _workbook_rows(path: Path) -> tuple[list[Row], str]:
    """The rows of the sheet that holds the most numbers."""
    check_size(path, MAX_WORKBOOK_BYTES)
    try:
        with zipfile.ZipFile(path) as packed:
            if sum(member.file_size for member in packed.infolist()) > MAX_WORKBOOK_BYTES:
                raise InputError(f"{path}: unpacks to more than 100 MB; save it as CSV")
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns of styles it skips
            sheets = pd.read_excel(path, None, header=None, dtype=object, na_filter=False)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets its zip and XML errors through as they are
        raise InputError(f"{path}: not an xlsx workbook, or damaged ({error})") from None
    grids = [sheet.to_numpy() for sheet in sheets.values()]
    grid = max(grids, key=lambda grid: sum(isinstance(cell, int | float) for cell in grid.flat))
    rows = (Row(line, list(map(_cell_text, cells))) for line, cells in enumerate(grid, start=1))
    return [row for row in rows if any(map(str.strip, row.cells))], "\t"


def _cell_text(cell: object) -> str:
    # The exponent keeps a true number such as 1.234 from being taken for a thousand.
    return f"{cell:.16e}" if isinstance(cell, float) else str(cell)


def _columns(path: Path, header: Sequence[str] | None, data: list[Row]) -> dict[str, np.ndarray]:
    width = len(header) if header else Counter(len(row.cells) for row in data).most_common(1)[0][0]
    grid = np.full((len(data), width), "", dtype=object)
    for index, (line, cells) in enumerate(data):
        if len(cells) > width and any(map(str.strip, cells[width:])):
            raise InputError(
                f"{path}, line {line}: {len(cells)} cells, but the table has {width} "
                "columns. If its numbers have decimal commas, separate the cells with semicolons"
            )
        grid[index, : len(cells)] = cells[:width]
    columns: dict[str, np.ndarray] = {}
    for heading, cells in zip(header or [""] * width, grid.T, strict=True):
        heading = _restore(heading.strip())
        if not heading and (not any(map(str.strip, cells)) or (header and _is_index(cells))):
            continue
        name = heading or f"column {len(columns) + 1}"
        if name in columns and not np.array_equal(columns[name], cells):
            raise InputError(f"{path}: two different columns are named '{name}'; rename one")
        columns[name] = cells
    return columns


def _is_index(cells: Sequence[str]) -> bool:
    """pandas numbers the rows in a column without a name."""
    return all(cell == str(index) for index, cell in enumerate(cells))


def _convert(path: Path, columns: dict[str, np.ndarray], lines: list[int]) -> dict[str, np.ndarray]:
    converted = {name: _plain_floats(cells) for name, cells in columns.items()}
    readings = {
        name: list(map(meanings, columns[name]))
        for name, floats in converted.items()
        if floats is None
    }
    marks = set().union(*map(proven_marks, readings.values()))
    if "," in marks:  # then "1.234" in another column may be a thousand
        readings = {
            name: readings.get(name) or list(map(meanings, columns[name])) for name in columns
        }
        marks = set().union(*map(proven_marks, readings.values()))
    elif any(floats is not None and np.any(floats % 1 > 0) for floats in converted.values()):
        marks = {"."}
    resolved = {
        name: _resolve(path, columns[name], column, proven_marks(column) or marks, lines)
        for name, column in readings.items()
    }
    return {name: resolved.get(name, floats) for name, floats in converted.items()}  # type: ignore[misc]


def _plain_floats(cells: np.ndarray) -> np.ndarray | None:
    try:
        return cells.astype(float)
    except ValueError:
        return None


def _resolve(
    path: Path,
    cells: np.ndarray,
    readings: list[dict[str, float]],
    marks: set[str],
    lines: list[int],
) -> np.ndarray:
    values: list[float | str] = []
    for cell, reading, line in zip(cells, readings, lines, strict=True):
        if not reading:
            values.append(_restore(cell.strip()))
        elif len(marks) == 1 or not is_ambiguous(reading) or not (marks or "," in cell):
            values.append(reading.get(min(marks, default="."), next(iter(reading.values()))))
        else:
            raise InputError(
                f"{path}, line {line}: '{cell}' could be {reading['.']:g} or {reading[',']:g}. "
                "Save the numbers with decimal points and no thousands separators"
            )
    return np.array(values, dtype=float if all(readings) else object)
