"""Counts, names and lists of names, short enough for a message or a label."""

from collections.abc import Iterable


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[object], most: int = 8) -> str:
    texts = [str(name) for name in names]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most} more" if len(texts) > most else "")


def shortened(text: str, most: int = 40) -> str:
    """It keeps both ends, because channel names tend to differ in either."""
    text, tail = " ".join(text.split()), most // 2
    return text if len(text) <= most else f"{text[: most - tail - 1]}…{text[-tail:]}"
