"""What a stored run comes to, in the words and numbers that History, reports and commands share."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property

import numpy as np
import pydantic

from accgui.formatting import quantity, setpoint, with_unit
from accgui.records.journal import Write
from accgui.records.runs import Ending, Evaluation, RunRecord
from accgui.records.wording import counted, shortened
from accgui.tuning.analysis import is_complete, violation
from accgui.tuning.vocs import Vocs

WRITE_HEADINGS = ("Time", "Machine", "Knob", "From", "To", "Outcome", "Who", "Why")
EVENT_HEADINGS = ("Time", "After evaluation", "Event")
SETTING_HEADINGS = ("Name", "Start", "Best", "Range or aim")


def local_time(stamp: float, seconds: bool = False) -> str:
    return datetime.fromtimestamp(stamp).isoformat(" ", "seconds" if seconds else "minutes")


def write_cells(write: Write, run: RunRecord | None) -> list[str]:
    """A journal entry under WRITE_HEADINGS. The journal has no units, but a run may know them."""
    unit = run.units.get(write.knob, "") if run and run.machine == write.machine else ""
    values = [f"{value:.8g} {unit}".rstrip() for value in (write.before, write.target)]
    when = local_time(write.time, seconds=True)
    return [when, write.machine, write.knob, *values, write.outcome, write.who, write.why]


class Outline:
    """It copes with any stored run: one without a routine, rows or a best point too."""

    def __init__(self, record: RunRecord) -> None:
        self.record = record
        self._series: dict[str, np.ndarray] = {}
        try:
            self.vocs: Vocs | None = Vocs.model_validate(record.routine.get("vocs"))
        except pydantic.ValidationError:
            self.vocs = None
        self.knobs = list(self.vocs.variables if self.vocs else record.start)

    @cached_property
    def outputs(self) -> list[str]:
        """Objectives and constraints first, then the other readings."""
        leading = self.vocs.outputs if self.vocs else []
        names = dict.fromkeys([*leading, *self.record.columns])
        return [name for name in names if name not in self.knobs]

    @property
    def best(self) -> Evaluation | None:
        return None if self.record.best is None else self.record.evaluations[self.record.best]

    @property
    def first(self) -> Evaluation | None:
        return next((row for row in self.record.evaluations if row.is_measured), None)

    def unit(self, name: str) -> str:
        return self.record.units.get(name, "")

    def text(self, name: str, values: Mapping[str, float] | None) -> str:
        """One of the values, with its unit. A knob has enough digits to be dialled in."""
        value = (values or {}).get(name)
        if self.vocs and name in self.vocs.variables:
            return setpoint(value, self.vocs.variables[name], self.unit(name))
        return quantity(value, self.unit(name), digits=4)

    @property
    def has_feasible_best(self) -> bool:
        return self.record.best is not None and bool(self.feasible[self.record.best])

    def answer(self) -> str:
        """Such as "size 13.2 → 0.800 mm", as measured."""
        if not (self.vocs and self.best and self.first):
            return counted(len(self.record.evaluations), "evaluation")
        name = self.vocs.objective
        first, best = self.first[name], self.best[name]
        digits = next(
            (d for d in range(3, 10) if abs(best - first) > 10 ** (2 - d) * abs(first)), 3
        )
        change = f"{quantity(first, '', digits)} → {quantity(best, self.unit(name), digits)}"
        return f"{shortened(name)} {change}" + ", constraints not met" * (
            not self.has_feasible_best
        )

    def title(self) -> str:
        return f"{shortened(self.record.name)}: {self.answer()}"

    def detail(self) -> str:
        record = self.record
        failed = sum(not row.is_measured for row in record.evaluations)
        count = counted(len(record.evaluations), "evaluation")
        ending = f"{record.ending}: {record.reason}" if record.reason else record.ending
        says_it_all = record.ending is Ending.IMPORTED or record.reason.startswith(record.ending)
        parts = [
            f"Run {record.id}",
            record.machine,
            local_time(record.started),
            f"{count}, {failed} without a measurement" if failed else count,
            record.reason if says_it_all else ending,
        ]
        return " · ".join(filter(None, parts))

    @cached_property
    def feasible(self) -> np.ndarray:
        rows, vocs = self.record.evaluations, self.vocs
        usable = np.array([is_complete(vocs, r) if vocs else r.is_measured for r in rows], bool)
        return usable & (violation(vocs, rows) == 0) if vocs else usable

    def series(self, name: str) -> np.ndarray:
        if name not in self._series:
            values = np.array(self.record.column(name), dtype=float)
            self._series[name] = np.where(np.isfinite(values), values, math.nan)
        return self._series[name]

    def prepared(self) -> "Outline":
        """Go through all the rows now, so that another thread can draw at once."""
        for name in [*self.outputs[:1], *self.knobs]:
            self.series(name)
        self.feasible.any()
        return self

    def best_so_far(self, name: str) -> np.ndarray | None:
        """Of an objective, among the feasible points; None for any other name."""
        if not self.vocs or name not in self.vocs.objectives or self.record.best is None:
            return None
        sign = self.vocs.sign(name)
        gains = np.where(self.feasible, sign * self.series(name), math.nan)
        return sign * np.fmax.accumulate(gains)

    def percent_of_range(self, knob: str) -> np.ndarray:
        low, high = self.vocs.variables[knob] if self.vocs else (math.nan, math.nan)
        return 100 * (self.series(knob) - low) / (high - low)

    def setting_rows(self) -> list[list[str]]:
        """Name, start, best, and the range or goal, for each knob, objective and constraint."""
        start = (self.first.values if self.first else {}) | self.record.start
        best = self.best.values if self.best else None
        return [
            [name, self.text(name, start), self.text(name, best), self._aim(name)]
            for name in [*(self.vocs.outputs if self.vocs else []), *self.knobs]
        ]

    def evaluation_headings(self) -> list[str]:
        names = [with_unit(name, self.unit(name)) for name in [*self.outputs, *self.knobs]]
        return ["No.", "Time", "Status", *names, "Chosen by", "Note"]

    def evaluation_cells(self, index: int) -> list[str]:
        row = self.record.evaluations[index]
        number = f"{index + 1} ★" if index == self.record.best else str(index + 1)
        values = [quantity(row[name], digits=6) for name in [*self.outputs, *self.knobs]]
        return [number, local_time(row.time, True)[-8:], row.status, *values, row.origin, row.note]

    def event_rows(self) -> list[list[str]]:
        marks = self.record.marks
        return [[local_time(mark.time, True), str(mark.position), mark.text] for mark in marks]

    def _aim(self, name: str) -> str:
        if not self.vocs:
            return ""
        if name in self.vocs.variables:
            low, high = self.vocs.variables[name]
            return f"{low:.6g} to {high:.6g} {self.unit(name)}".replace("-", "−").rstrip()
        if name in self.vocs.objectives:
            return "as high as possible" if self.vocs.sign(name) > 0 else "as low as possible"
        side, limit = self.vocs.constraints[name]
        return f"{'below' if side == 'LESS_THAN' else 'above'} {quantity(limit, self.unit(name))}"


def verdict(outlines: Sequence[Outline]) -> str:
    """Which run did best, if they had the same aim."""
    rivals = [(o, o.vocs, o.best) for o in outlines if o.vocs and o.best and o.has_feasible_best]
    aims = {(v.objective, v.sign(v.objective), each.unit(v.objective)) for each, v, _ in rivals}
    if len(aims) != 1:
        return (
            "These runs have different aims" if aims else "None of these runs has a feasible best"
        )
    name, sign, unit = aims.pop()
    winner, _, best = max(rivals, key=lambda rival: sign * rival[2][name])
    run = f"run {winner.record.id}, {shortened(winner.record.name)}"
    return f"Best {shortened(name)}: {quantity(best[name], unit)} in {run}"


def comparison(outlines: Sequence[Outline]) -> list[list[str]]:
    """A row for each objective, constraint and knob: its name, then each run's best value."""
    outputs = [name for each in outlines if each.vocs for name in each.vocs.outputs]
    knobs = [name for each in outlines for name in each.knobs]
    return [
        [name, *(each.text(name, each.best.values if each.best else None) for each in outlines)]
        for name in dict.fromkeys([*outputs, *knobs])
    ]
