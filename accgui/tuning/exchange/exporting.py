"""Sends an archived run to a file of the kind that its suffix names, or to a logbook."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path

from accgui.documents import unknown
from accgui.errors import AccguiError, InputError, describe
from accgui.paths import home, write_atomically
from accgui.records.archive import Archive
from accgui.records.new_files import write_new_yaml
from accgui.records.runs import RunRecord
from accgui.tuning.exchange.outline import Outline
from accgui.tuning.exchange.report import render_report
from accgui.tuning.exchange.run_table import export_csv
from accgui.tuning.exchange.xopt_export import export_xopt
from accgui.tuning.routine import parse_routine
from accgui.workers import Progress, silent

LOGBOOK_GROUP = "accgui.logbooks"
_WRITERS: dict[str, Callable[[RunRecord, Path], None]] = {
    **dict.fromkeys((".csv", ".tsv", ".xlsx"), export_csv),
    **dict.fromkeys((".yaml", ".yml"), export_xopt),
}
_REPORT_SUFFIXES = (".html", ".htm")


@dataclass(frozen=True)
class LogbookEntry:
    """What a logbook plugin is called with. It may return the new entry's address."""

    title: str
    text: str
    """Plain text: the result, the best setting and the notes."""
    html: str
    """The whole report, as one file."""
    picture_png: bytes
    record: RunRecord


def export_run(run_id: int, path: Path, progress: Progress = silent) -> None:
    suffix = path.suffix.lower()
    if suffix in _REPORT_SUFFIXES:
        write_atomically(path, logbook_entry(run_id).html.encode())
    elif suffix in _WRITERS:
        with contextlib.closing(Archive()) as archive:
            _WRITERS[suffix](archive.run(run_id), path)
    else:
        raise InputError(f"{path}: the name must end in .csv, .tsv, .xlsx, .yaml or .html")


def warm_start_routine(record: RunRecord) -> Path:
    """Write a routine that tunes on from a run's data in a new run, on any machine."""
    routine = parse_routine(record.routine, f"run {record.id} has no routine")
    routine = routine.changed(warm_start=sorted({*routine.warm_start, record.id}), initial={})
    target = home() / "routines" / f"after-run-{record.id}.yaml"
    return write_new_yaml(target, [f"Starts from the data of run {record.id}."], routine.document())


def logbook_entry(run_id: int) -> LogbookEntry:
    from accgui.tuning.exchange.report_figure import draw_png

    with contextlib.closing(Archive()) as archive:
        record, writes = archive.run(run_id), archive.journal.writes(run_id)
    outline = Outline(record)
    picture = draw_png(outline)
    setting = [f"{name}: {start} → {best}" for name, start, best, _ in outline.setting_rows()]
    text = "\n".join([outline.detail(), *setting, record.notes]).strip()
    html = render_report(outline, writes, picture)
    return LogbookEntry(outline.title(), text, html, picture, record)


def logbook_names() -> list[str]:
    return sorted(entry_points(group=LOGBOOK_GROUP).names)


def post_to_logbook(run_id: int, logbook: str, progress: Progress = silent) -> str:
    """The plugin's receipt, such as the entry's address, or ""."""
    if logbook not in logbook_names():
        raise InputError(unknown("logbook", logbook, logbook_names()))
    entry = logbook_entry(run_id)
    progress(0.5, f"Posting to {logbook}")
    try:
        return str(entry_points(group=LOGBOOK_GROUP)[logbook].load()(entry) or "")
    except Exception as error:  # a site's code can raise anything
        raise AccguiError(f"the logbook {logbook} failed: {describe(error)}") from None
