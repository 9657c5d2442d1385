"""Text for a terminal."""

from collections.abc import Iterable, Sequence

_WIDEST_PADDING = 40


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A line a row, whatever a name holds."""
    lines = [[one_line(cell) for cell in cells] for cells in [headings, *rows]]
    widths = [min(_WIDEST_PADDING, max(map(len, cells))) for cells in zip(*lines, strict=True)]
    for cells in lines:
        print("  ".join(map(str.ljust, cells, widths)).rstrip())


def one_line(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)
