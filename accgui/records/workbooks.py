"""The rows of an xlsx workbook, as text. A formula gives the value that was saved with it."""

import contextlib
import warnings
import zipfile
from pathlib import Path
from typing import Any

from accgui.errors import InputError
from accgui.records.table_layout import Row
from accgui.records.text import check_size

MAX_BYTES = 100_000_000
"""Unpacked."""
MAX_CELLS = 10_000_000
"""Of a sheet, with the gaps in its rows, which a small file can make huge."""


def workbook_rows(path: Path) -> list[Row]:
    """Of the sheet that holds the most numbers."""
    import openpyxl

    check_size(path, MAX_BYTES)
    try:
        with zipfile.ZipFile(path) as packed:
            if sum(member.file_size for member in packed.infolist()) > MAX_BYTES:
                raise InputError(f"unpacks to more than {MAX_BYTES / 1e6:g} MB; save it as CSV")
        with (
            warnings.catch_warnings(action="ignore"),  # openpyxl warns of styles that it skips
            contextlib.closing(
                openpyxl.load_workbook(path, read_only=True, data_only=True)
            ) as book,
        ):
            return max(map(_read_sheet, book.worksheets), key=lambda sheet: sheet[0])[1]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Exception as error:  # openpyxl lets its zip and XML errors through as they are
        raise InputError(f"{path}: not an xlsx workbook, or damaged ({error})") from None


def _read_sheet(sheet: Any) -> tuple[int, list[Row]]:
    """How many numbers it holds, and its rows."""
    sheet.reset_dimensions()  # some programs save a wrong size
    too_large = InputError(f"the sheet {sheet.title} has more than {MAX_CELLS:,} cells")
    rows = []
    numbers = size = 0
    for line, cells in enumerate(sheet.values, start=1):
        size += len(cells) + 1
        if size > MAX_CELLS:
            raise too_large
        numbers += sum(isinstance(cell, int | float) for cell in cells)
        if any(texts := [_text(cell) for cell in cells]):
            rows.append(Row(line, texts))
    width = max((len(row.cells) for row in rows), default=0)
    if width * len(rows) > MAX_CELLS:
        raise too_large
    return numbers, [Row(line, [*cells, *[""] * (width - len(cells))]) for line, cells in rows]


def _text(cell: object) -> str:
    # The exponent keeps a true number such as 1.234 from being taken for a thousand.
    return "" if cell is None else f"{cell:.16e}" if isinstance(cell, float) else str(cell).strip()
