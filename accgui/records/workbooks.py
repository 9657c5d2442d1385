"""The rows of an xlsx workbook, as text. A formula gives the value that was saved with it."""

import contextlib
import warnings
import zipfile
from pathlib import Path
from typing import Any

from accgui.errors import InputError
from accgui.records.packing import check_ratio, unpacked_size
from accgui.records.table_layout import Row
from accgui.records.text import check_size

MAX_BYTES = 100_000_000
"""Unpacked."""
MAX_CELLS = 10_000_000
"""With the gaps in its rows, which a small file can make huge."""
_HARMLESS_BYTES = 2_000_000
_EXCELS_ROWS = 2**20

Sheet = list[tuple[int, tuple[object, ...]]]
"""Each row that has cells, with its number."""


def workbook_rows(path: Path) -> list[Row]:
    """Of the sheet that holds the most numbers."""
    import openpyxl

    check_size(path, MAX_BYTES)
    try:
        with zipfile.ZipFile(path) as packed:
            unpacked_bytes = unpacked_size(packed)
        if unpacked_bytes > MAX_BYTES:
            raise InputError(f"unpacks to more than {MAX_BYTES / 1e6:g} MB; save it as CSV")
        check_ratio(unpacked_bytes, path.stat().st_size, _HARMLESS_BYTES)
        with (
            warnings.catch_warnings(action="ignore"),  # openpyxl warns of styles that it skips
            contextlib.closing(
                openpyxl.load_workbook(path, read_only=True, data_only=True)
            ) as book,
        ):
            return _as_text(max(_read_sheets(book), key=_count_numbers))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Exception as error:  # openpyxl lets its zip and XML errors through as they are
        raise InputError(f"{path}: not an xlsx workbook, or damaged ({error})") from None


def _read_sheets(book: Any) -> list[Sheet]:
    """Sizes are checked before any cell is looked at. No real workbook of MAX_BYTES has more."""
    sheets: list[Sheet] = []
    size = 0
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs save a wrong size
        sheets.append([])
        for line, cells in enumerate(sheet.values, start=1):
            size += len(cells) + 1
            if line > _EXCELS_ROWS:
                raise InputError(f"the sheet {sheet.title} has more than {_EXCELS_ROWS:,} rows")
            _check_cells(size)
            if cells:
                sheets[-1].append((line, cells))
    return sheets


def _check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise InputError(f"it has more than {MAX_CELLS:,} cells")


def _count_numbers(sheet: Sheet) -> int:
    return sum(isinstance(cell, int | float) for _, cells in sheet for cell in cells)


def _as_text(sheet: Sheet) -> list[Row]:
    every_row = (Row(line, [_text(cell) for cell in cells]) for line, cells in sheet)
    rows = [row for row in every_row if any(row.cells)]
    width = max((len(row.cells) for row in rows), default=0)
    _check_cells(width * len(rows))
    return [Row(line, [*cells, *[""] * (width - len(cells))]) for line, cells in rows]


def _text(cell: object) -> str:
    # The exponent keeps a true number such as 1.234 from being taken for a thousand.
    return "" if cell is None else f"{cell:.16e}" if isinstance(cell, float) else str(cell).strip()
