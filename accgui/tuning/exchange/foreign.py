"""Small helpers for Badger's and Xopt's files, in which any key may be missing, null or odd."""

import math
from typing import Any


def mapping(value: Any) -> dict[str, Any]:
    return {str(key): member for key, member in value.items()} if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | dict) else []


def number(value: Any) -> float:
    """NaN for what is no finite number. YAML reads 1e-05 as text, so text is tried too."""
    try:
        converted = float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
    return converted if math.isfinite(converted) else math.nan


def table_rows(table: Any) -> list[dict[str, Any]]:
    """The rows of `{column: {row: cell}}`, `{column: [cell]}` or `[{column: cell}]`, in order."""
    if isinstance(table, list):
        return [mapping(row) for row in table]
    rows: dict[str, dict[str, Any]] = {}
    for name, cells in mapping(table).items():
        for key, cell in enumerate(cells) if isinstance(cells, list) else mapping(cells).items():
            rows.setdefault(str(key), {})[name] = cell
    are_numbered = not any(math.isnan(number(key)) for key in rows)
    return [rows[key] for key in (sorted(rows, key=number) if are_numbered else rows)]
