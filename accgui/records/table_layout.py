"""Finds the separator, the header and the rows of data among a file's titles and comments."""

import contextlib
import csv
import itertools
import re
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from accgui.records.cells import is_number, meanings

SAMPLE_ROWS = 200
SAMPLE_CELLS = 40
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_SEPARATORS = ("\t", ";", "|", ",", " ")
_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?]|##)|//|%|```)")  # "#DIV/0!" is a bad cell
_FAILED = re.compile(r"#[A-Z/0]+[!?]")  # as in #DIV/0!
_UNIT = re.compile(
    r"[\[(].*[\])]|[-%]?|a\.?u\.?|deg|°C?|counts?|dBm?"
    r"|[fpnuµμmckMG]?(m|s|A|V|W|T|G|C|K|Hz|eV|rad)(/\w+(\^?-?\d)?)?|1/m(\^?2|²)?"
)


class Row(NamedTuple):
    line: int
    cells: Sequence[str]


def each_line(text: str) -> Iterator[str]:
    return (line[0] for line in _LINE.finditer(text))


def split(text: str, separator: str) -> Iterator[Row]:
    """The rows that hold anything. A space as the separator stands for any run of blanks."""
    lines = each_line(text)
    if separator == " ":
        lines = (" ".join(line.split()) + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        if any(map(str.strip, cells)):
            yield Row(reader.line_num, cells)


def is_comment(row: Row) -> bool:
    return _COMMENT.match(row.cells[0]) is not None


def find_separator(text: str) -> str:
    return max(_SEPARATORS, key=lambda separator: _merit(_sample(text, separator), separator))


def _sample(text: str, separator: str) -> list[Row]:
    rows: list[Row] = []
    with contextlib.suppress(csv.Error):  # a wide row is one huge cell to a wrong separator
        for row in itertools.filterfalse(is_comment, split(text, separator)):
            rows.append(row)
            if len(rows) == SAMPLE_ROWS or len(rows) * len(row.cells) > 100_000:
                break
    return rows or [Row(0, [""])]


def _merit(rows: list[Row], separator: str) -> tuple[float, ...]:
    """The best separator cuts the header as it cuts the data, and leaves the least text."""
    data = rows[len(rows) // 2 :]  # titles come first
    width = statistics.mode(len(row.cells) for row in data)
    cells = [cell for row in data for cell in row.cells[:SAMPLE_CELLS] if cell]
    numeric = sum(map(is_number, cells)) / max(1, len(cells))
    texts = list(itertools.takewhile(_is_text, rows[: len(rows) // 2]))
    is_headed = not texts or len(texts[-1].cells) == width
    # Tabs and semicolons are hardly ever part of a value, as commas and spaces are.
    is_certain = width > 1 and separator in "\t;|"
    return is_certain, width > 1 or numeric > 0.8, numeric + is_headed / 4, width


def find_header(rows: list[Row], separator: str) -> tuple[Sequence[str] | None, list[Row]]:
    """The header, if there is one, and the rows of data."""
    body = [row for row in rows if not is_comment(row)]
    if not body:
        return None, []
    sample = body[:SAMPLE_ROWS]
    width = Counter(_filled(row) for row in reversed(sample)).most_common(1)[0][0]
    numbers = [sum(map(is_number, row.cells[:SAMPLE_CELLS])) for row in sample]
    usual = statistics.median_high(numbers[len(numbers) // 2 :])
    first_data = next(index for index, count in enumerate(numbers) if count >= usual)
    if _counts_columns(body[first_data]):
        return body[first_data].cells, body[first_data + 1 :]
    above = body[: first_data if usual else 10]
    headers = [row for row in above if _is_text(row) and _filled(row) * 2 > width]
    if not headers:
        data = list(itertools.dropwhile(lambda row: _is_title(row, width), body))
        return _loose_header(rows, data, separator), data
    named = [row for row in headers if not _is_units(row)] or headers[:1]
    header = max(reversed(named) if usual else named, key=lambda row: _fitness(row, width))
    below = body[body.index(header) + 1 :]
    if below and _is_units(below[0]):
        below = below[1:]
    return header.cells, [row for row in below if row.cells != header.cells]


def _fitness(row: Row, width: int) -> tuple[int, int]:
    """As a header. A row of data with a failed cell can look like one, but holds more values."""
    cells = map(str.strip, row.cells[:SAMPLE_CELLS])
    values = sum(bool(cell and meanings(cell)) or bool(_FAILED.fullmatch(cell)) for cell in cells)
    return min(_filled(row), width), -values


def _filled(row: Row) -> int:
    return sum(1 for cell in row.cells if cell.strip())


def _is_text(row: Row) -> bool:
    cells = [cell for cell in row.cells[:SAMPLE_CELLS] if cell.strip()]
    return sum(not meanings(cell) for cell in cells) * 2 > len(cells)


def _is_title(row: Row, width: int) -> bool:
    return not meanings(row.cells[0]) and _filled(row) * 2 <= max(width, 2)


def _is_units(row: Row) -> bool:
    return all(_UNIT.fullmatch(cell.strip()) for cell in row.cells)


def _counts_columns(row: Row) -> bool:
    """pandas heads the columns of a bare array with 0, 1, 2, …"""
    cells = row.cells[1:] if row.cells[0] == "" else row.cells
    return len(cells) > 7 and all(cell == str(index) for index, cell in enumerate(cells))


def _loose_header(rows: list[Row], data: list[Row], separator: str) -> list[str] | None:
    """A header in a comment, as numpy writes it, or one set out with blanks over tabs."""
    above = [row for row in rows[:SAMPLE_ROWS] if data and row.line < data[0].line]
    if not above:
        return None
    line = separator.join(above[-1].cells).lstrip("#%/ \t")
    names = line.split(separator if separator in line or separator != "\t" else None)
    is_header = all(map(str.strip, names[1:])) and not any(map(is_number, names))
    return names if is_header and len(names) == len(data[0].cells) else None
