"""Turns the rows of a Badger run, an Xopt dump or a table into a run. Every row is kept."""

import contextlib
import math
import statistics
from dataclasses import replace
from datetime import datetime
from typing import Any

from accgui.records.runs import Ending, Evaluation, RunRecord, Status
from accgui.records.wording import listed
from accgui.tuning.analysis import best_index
from accgui.tuning.exchange.foreign import number
from accgui.tuning.routine import Routine

_CLOCKS = ("timestamp_raw", "timestamp", "time")
_PLAUSIBLE_STAMPS = (1e8, 1e10)  # s since 1970; anything else is some other kind of time
_BOOKKEEPING = ("xopt_error", "xopt_error_str", "xopt_runtime", "xopt_candidate_idx", "live")
_OUR_TEXTS = ("status", "origin", "note")


def convert_run(
    rows: list[dict[str, Any]], routine: Routine | None, name: str, saved: float, notices: list[str]
) -> RunRecord:
    """`saved` is the time for a file whose rows have none."""
    clocks = [key for key in _CLOCKS if any(_stamp(row.get(key)) for row in rows)]
    stamps = [_stamp(row.get(clocks[0])) if clocks else None for row in rows]
    time = started = next(filter(None, stamps), saved)
    evaluations = []
    for row, stamp in zip(rows, stamps, strict=True):
        time = stamp or time
        evaluations.append(_evaluation(row, time, routine, {*clocks, *_BOOKKEEPING}))
    record = RunRecord(name, "", {}, evaluations=tuple(evaluations), started=started)
    notices += _column_notices(rows, {*record.columns, *clocks, *_BOOKKEEPING, *_OUR_TEXTS})
    if not clocks:
        notices.append("The rows have no times, so all bear the time when the file was saved.")
    if routine:
        start = {knob: evaluations[0][knob] for knob in routine.vocs.variables}
        start = start if math.isfinite(sum(start.values())) else {}
        is_exploration = routine.finish == "start"  # its objective is only a stand-in
        best = None if is_exploration else best_index(routine, evaluations, start)
        record = replace(record, routine=routine.document(), start=start, best=best)
    return replace(record, ending=Ending.IMPORTED)


def _stamp(cell: Any) -> float | None:
    with contextlib.suppress(ValueError, OverflowError):
        if math.isnan(number(cell)):
            cell = datetime.fromisoformat(str(cell)).timestamp()
    return number(cell) if _PLAUSIBLE_STAMPS[0] < number(cell) < _PLAUSIBLE_STAMPS[1] else None


def _value(cell: Any) -> float:
    """A list holds the shots of one evaluation."""
    if not isinstance(cell, list):
        return number(cell)
    shots = [shot for shot in map(number, cell) if not math.isnan(shot)]
    return statistics.fmean(shots) if shots else math.nan


def _evaluation(
    row: dict[str, Any], time: float, routine: Routine | None, skipped: set[str]
) -> Evaluation:
    numbers = {name: _value(cell) for name, cell in row.items() if name not in skipped}
    values = {name: value for name, value in numbers.items() if not math.isnan(value)}
    status, note = _verdict(row, values, routine)
    origin = row.get("origin")
    return Evaluation(values, status, origin if isinstance(origin, str) else "imported", note, time)


def _verdict(
    row: dict[str, Any], values: dict[str, float], routine: Routine | None
) -> tuple[Status, str]:
    if row.get("status") in list(Status):
        return Status(row["status"]), row["note"] if isinstance(row.get("note"), str) else ""
    if row.get("xopt_error") in (True, "True", "true"):
        traceback = str(row.get("xopt_error_str") or "").strip() or "the evaluation failed"
        return Status.FAILED, traceback.splitlines()[-1]
    if routine is None:
        return Status.OK, ""
    vocs = routine.vocs
    if missing := [name for name in [*vocs.variables, *vocs.outputs] if name not in values]:
        return Status.FAILED, f"no value for {listed(missing)}"
    if broken := [name for name in routine.critical if vocs.excess(name, values[name]) > 0]:
        return Status.CRITICAL, f"{listed(broken)} is beyond its limit"
    return Status.OK, ""


def _column_notices(rows: list[dict[str, Any]], kept: set[str]) -> list[str]:
    names = dict.fromkeys(name for row in rows for name in row)
    lists = [n for n in names if n in kept and any(isinstance(row.get(n), list) for row in rows)]
    texts = [name for name in names if name not in kept]
    notices = [f"Each list of shots became its mean: {listed(lists)}."] * bool(lists)
    return notices + [f"Dropped columns that hold no numbers: {listed(texts)}."] * bool(texts)
