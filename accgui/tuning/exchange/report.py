"""A run as one HTML file for a logbook: no script, and nothing to fetch."""

import base64
from collections.abc import Iterable, Sequence
from html import escape

import yaml

from accgui.records.journal import Write
from accgui.tuning.exchange.outline import (
    EVENT_HEADINGS,
    SETTING_HEADINGS,
    WRITE_HEADINGS,
    Outline,
    write_cells,
)

MAX_ROWS = 1000
"""Of each long table."""
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1a1f27 }
body { max-width: 62em; margin: 2em auto; padding: 0 1em }
h1 { margin-bottom: 0 } h2, summary { font-size: 1.1em; font-weight: 600; margin: 1.2em 0 .4em }
.answer { font-size: 1.6em; color: #1565d8; margin: .1em 0 } .detail { color: #586374 }
.notes { white-space: pre-wrap } img { max-width: 100% } details { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: 3px 18px 3px 0; border-bottom: 1px solid #e2e6ec }
"""


def render_report(outline: Outline, writes: Sequence[Write], picture_png: bytes) -> str:
    record = outline.record
    picture = base64.b64encode(picture_png).decode()
    routine = yaml.safe_dump(
        record.routine, sort_keys=False, allow_unicode=True, default_flow_style=None
    )
    journal = [write_cells(write, record) for write in writes[:MAX_ROWS]]
    parts = [
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">',
        f"<title>{escape(record.name)}</title><style>{_STYLE}</style></head><body>",
        f"<h1>{escape(record.name)}</h1>",
        f'<p class="answer">{escape(outline.answer())}</p>',
        f'<p class="detail">{escape(outline.detail())}</p>',
        f'<img alt="The run against the evaluation number" src="data:image/png;base64,{picture}">',
        _section("Start and best", SETTING_HEADINGS, outline.setting_rows()),
        _section("Events", EVENT_HEADINGS, outline.event_rows()),
        f'<h2>Notes</h2><p class="notes">{escape(record.notes)}</p>' if record.notes else "",
        _evaluations(outline),
        _folded("Writes", WRITE_HEADINGS, journal, len(writes)),
        f"<details><summary>Routine</summary><pre>{escape(routine)}</pre></details>",
        "</body></html>\n",
    ]
    return "\n".join(filter(None, parts))


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>\n"

    return f"<table>\n{line('th', headings)}{''.join(line('td', row) for row in rows)}</table>"


def _section(title: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return f"<h2>{title}</h2>{_table(headings, rows)}" if rows else ""


def _folded(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]], total: int) -> str:
    count = f"{total:,}" if total <= MAX_ROWS else f"the first {MAX_ROWS:,} of {total:,}"
    content = f"<summary>{title} ({count})</summary>{_table(headings, rows)}"
    return f"<details>{content}</details>" if total else ""


def _evaluations(outline: Outline) -> str:
    evaluations = outline.record.evaluations
    rows = map(outline.evaluation_cells, range(min(len(evaluations), MAX_ROWS)))
    return _folded("Evaluations", outline.evaluation_headings(), rows, len(evaluations))
