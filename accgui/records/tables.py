"""The one reader and writer of tables: CSV, TSV, columns of blanks, and xlsx."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from accgui.errors import InputError
from accgui.paths import write_atomically
from accgui.records.cells import convert_columns, defuse, meanings, proven_marks, restore
from accgui.records.table_layout import (
    SAMPLE_CELLS,
    SAMPLE_ROWS,
    Row,
    each_line,
    find_header,
    find_separator,
    split,
)
from accgui.records.text import read_text
from accgui.records.workbooks import workbook_rows

MAX_TEXT_BYTES = 200_000_000
MAX_CELLS = 50_000_000
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", *WORKBOOK_SUFFIXES)

_DECIMAL_COMMAS = str.maketrans(",.", ".?")  # a point may then group thousands: not for numpy


def read_table(path: Path) -> pd.DataFrame:
    """The table in a file, without its titles, comments and empty rows.

    A column of numbers holds floats, with NaN for an empty cell. In any other column, numbers
    are still floats and the rest stays text. Without a header, the columns are "column 1",
    "column 2" and so on, and `frame.attrs["has_header"]` is False.
    """
    if _is_workbook(path):
        return _frame(path, workbook_rows(path), "\t")
    text = read_text(path, MAX_TEXT_BYTES).rstrip("\x1a")
    if declared := re.match(r'"?sep=(.)"?(?=[\r\n])', text):  # Excel's own first line
        text = text[declared.end() :]
    separator = declared[1] if declared else find_separator(text)
    try:
        plain = _all_numbers(path, text, separator)
        return plain if plain is not None else _frame(path, _text_rows(text, separator), separator)
    except csv.Error as error:
        raise InputError(f"{path}: not a table: {error}") from None


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Write CSV, or TSV or xlsx by the suffix. No text in it can become a formula."""
    safe = frame.rename(columns=defuse)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].map(defuse)
    content = io.BytesIO()
    if path.suffix.lower() == ".xlsx":
        safe.to_excel(content, index=False)
    else:
        separator = "\t" if path.suffix.lower() == ".tsv" else ","
        safe.to_csv(content, sep=separator, index=False, lineterminator="\r\n")
    write_atomically(path, content.getvalue())


def _is_workbook(path: Path) -> bool:
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: this kind of workbook is not read; save it as xlsx or CSV")
    return path.suffix.lower() in WORKBOOK_SUFFIXES


def _frame(path: Path, rows: list[Row], separator: str) -> pd.DataFrame:
    header, data = find_header(rows, separator)
    if not data:
        raise InputError(f"{path}: holds no rows of data")
    columns = _columns(path, header, data)
    frame = pd.DataFrame(convert_columns(path, columns, [row.line for row in data]))
    frame.attrs["has_header"] = header is not None
    return frame


def _all_numbers(path: Path, text: str, separator: str) -> pd.DataFrame | None:
    """The usual large table, read by numpy in a fraction of the time and memory; else None."""
    head = list(itertools.islice(split(text, separator), SAMPLE_ROWS))
    if len(head) < SAMPLE_ROWS or not (data := find_header(head, separator)[1]):
        return None
    lines: Iterable[str] = itertools.islice(each_line(text), data[0].line - 1, None)
    first_cells = (cell for row in data for cell in row.cells[:SAMPLE_CELLS])
    if proven_marks(map(meanings, first_cells)) == {","}:
        lines = (line.translate(_DECIMAL_COMMAS) for line in lines)
    try:
        numbers = np.loadtxt(lines, delimiter=separator.strip(" ") or None, comments=None, ndmin=2)
        start = _frame(path, head, separator)
    except (ValueError, InputError):
        return None
    if numbers.shape[1] != start.shape[1]:
        return None
    frame = pd.DataFrame(numbers, columns=start.columns, copy=False)
    frame.attrs = start.attrs
    return frame


def _text_rows(text: str, separator: str) -> list[Row]:
    rows = list(split(text, separator))
    swallowed = rows[-1].cells[-1].strip() if rows else ""
    if len(swallowed.splitlines()) > 1 and not text.rstrip().endswith('"'):
        raise csv.Error(f"the quote before '{swallowed.splitlines()[0][:30]}' is never closed")
    return rows


def _columns(path: Path, header: Sequence[str] | None, data: list[Row]) -> dict[str, np.ndarray]:
    width = len(header) if header else Counter(len(row.cells) for row in data).most_common(1)[0][0]
    if len(data) * width > MAX_CELLS:
        raise InputError(f"{path}: more than {MAX_CELLS:,} cells")
    grid = np.full((len(data), width), "", dtype=object)
    for index, (line, row) in enumerate(data):
        if len(row) > width and any(map(str.strip, row[width:])):
            raise InputError(
                f"{path}, line {line}: {len(row)} cells, but the table has {width} "
                "columns. If its numbers have decimal commas, separate the cells with semicolons"
            )
        grid[index, : len(row)] = row[:width]
    columns: dict[str, np.ndarray] = {}
    for heading, cells in zip(header or [""] * width, grid.T, strict=True):
        heading = restore(heading.strip())
        if not heading and (not any(map(str.strip, cells)) or (header and _is_index(cells))):
            continue
        name = heading or f"column {len(columns) + 1}"
        if name in columns and not np.array_equal(columns[name], cells):
            raise InputError(f"{path}: two different columns are named '{name}'; rename one")
        columns[name] = cells
    return columns


def _is_index(cells: Iterable[str]) -> bool:
    """pandas numbers the rows in a column without a name."""
    return all(cell == str(index) for index, cell in enumerate(cells))
