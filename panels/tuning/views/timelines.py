"""Plots against evaluation or time: one of an output, and one of the knobs."""

import itertools
import math
from typing import Any

import numpy as np
import pyqtgraph as pg

from accgui.panels.tuning.session import Session
from accgui.panels.tuning.views import common
from accgui.panels.tuning.views.common import NameMenu, PointPlot, scatter, series
from accgui.records.wording import shortened
from accgui.shell.plots import Colour, pen
from accgui.shell.theme import theme
from accgui.tuning import analysis, plan
from accgui.tuning.state import RunState

Key = list[tuple[str, Colour, str]]
AXES = ("Evaluation", "Time (s)")
_SCALED, _RAW = "All knobs, % of range", "All knobs, raw"
_MOST_MARKS = 20
_MOST_NAMED_KNOBS = 8
_AXIS_WIDTH_PX = 58
_GROWTH = 10


class TimelinePlot(PointPlot):
    """With a line at each mid-run change, and one at the picked evaluation."""

    def __init__(self, session: Session, menu_tip: str, names_marks: bool) -> None:
        super().__init__(session)
        self.menu = NameMenu(menu_tip)
        self.title.hide()
        self.header.insertWidget(0, self.menu)
        self.item.getAxis("left").setWidth(_AXIS_WIDTH_PX)
        self.marks: list[Any] = []
        self._names_marks = names_marks
        self._marked: list[tuple[float, str]] = []
        self.cursor_line = self.line("text", vertical=True, dashed=False)
        self.cursor_line.setOpacity(0.35)
        self.themed(self._paint_marks)

    def lay_axis(self, state: RunState, axis: str) -> np.ndarray:
        """Returns each evaluation's place along it."""
        record = state.record
        began = record.evaluations[0].time
        is_time = axis == AXES[1]
        self.item.getAxis("bottom").counts = not is_time
        numbers = np.arange(1.0, len(record.evaluations) + 1)
        x = np.array([each.time - began for each in record.evaluations]) if is_time else numbers
        marked = []
        for position, group in itertools.groupby(record.marks, lambda mark: mark.position):
            *_, last = together = list(group)
            text = " · ".join(mark.text for mark in together[-2:])
            marked.append((max(last.time - began, 0) if is_time else position + 0.5, text))
        if marked[-_MOST_MARKS:] != self._marked:
            self._marked = marked[-_MOST_MARKS:]
            self._paint_marks()
        cursor = self._session.cursor
        self.cursor_line.setVisible(cursor is not None)
        self.cursor_line.setValue(x[cursor or 0])
        right = max([x[-1], *(place for place, _ in marked)])
        if self._session.runner:  # room to grow into, so that the axis is seldom redrawn
            right = _GROWTH * math.ceil(right / _GROWTH)
        self.item.setXRange(x[0], max(right, 1 if is_time else _GROWTH), padding=0.03)
        return x

    def _paint_marks(self) -> None:
        while self.marks:
            self.item.removeItem(self.marks.pop())
        for place, text in self._marked:
            brief = text if len(text) <= 24 else f"{text[:23]}…"
            line = pg.InfiniteLine(place, pen=pen("muted", dashed=True))
            if self._names_marks:
                style = {"color": theme.colour("muted"), "anchors": [(1, 1), (1, 1)]}
                template = brief.replace("{", "{{").replace("}", "}}")
                line.label = pg.InfLineLabel(line, template, position=1, rotateAxis=(1, 0), **style)
            self.item.addItem(line, ignoreBounds=True)
            self.marks.append(line)


class OutputPlot(TimelinePlot):
    def __init__(self, session: Session, names_marks: bool = True) -> None:
        super().__init__(session, "The reading or formula to plot", names_marks)
        self._spread = pg.ErrorBarItem(x=np.empty(0), y=np.empty(0))
        self.item.addItem(self._spread, ignoreBounds=True)
        self.themed(lambda: self._spread.setData(pen=pen("accent", 3, opacity=0.35)))
        self.so_far = self.curve(1, width=2, stepMode="right", connect="finite")
        self.background = self.curve("muted", connect="finite")
        self.measured = self.points("accent")
        self.infeasible = self.points("muted", "x", 9)
        self.failed = self.points("warning", "t", 10)
        self.limit = self.line("warning")

    def show_output(self, state: RunState, name: str, axis: str, is_log: bool) -> None:
        if is_log != self.item.getAxis("left").logMode:
            self.item.setLogMode(y=is_log)
        self.set_labels(axis, common.titled(state, name))
        x, values, is_feasible = (
            self.lay_axis(state, axis),
            series(state, name),
            common.feasible(state),
        )
        key: Key = [("●", "accent", "measured")]
        scatter(self.measured, x, values, is_feasible)
        if scatter(self.infeasible, x, values, ~is_feasible):
            key.append(("✕", "muted", "infeasible"))
        floor = np.full(len(x), np.nanmin(values) if np.isfinite(values).any() else 0.0)
        if scatter(self.failed, x, floor, np.isnan(values)):
            key.append(("▼", "warning", "no reading"))
        key += self._draw_model(state, name, x, is_log)
        key += self._draw_background(state, name, x)
        key += self._draw_limit(state, name, is_log)
        self.place(x, values)
        self.set_key([*key, ("★", "text", "best")])

    def _draw_model(self, state: RunState, name: str, x: np.ndarray, is_log: bool) -> Key:
        vocs, is_objective = state.routine.vocs, name == state.routine.vocs.objective
        modelled = state.assessment.modelled if is_objective else ()
        known = [(place, e.low, e.high) for place, e in zip(x, modelled, strict=False) if e]
        places, low, high = np.array(known[-common.MOST_MARKERS :]).reshape(-1, 3).T
        if is_log:
            low, high = np.log10(np.maximum([low, high], 1e-300))
        self._spread.setData(x=places, y=low, top=high - low, bottom=np.zeros(len(low)))
        so_far = np.full(len(x), np.nan)
        if is_objective:
            values = analysis.modelled_objective(state)
            so_far = analysis.best_so_far(vocs, state.record.evaluations, values)
        has_trace = scatter(self.so_far, x, so_far)
        key: Key = [("┃", "accent", "model, 95 %")] * bool(known)
        return key + [("━", 1, "best so far")] * has_trace

    def _draw_background(self, state: RunState, name: str, x: np.ndarray) -> Key:
        derived = {n: plan.net_names(n) for n in state.routine.background}
        found = [names[1] for counter, names in derived.items() if name in (counter, names[0])]
        is_drawn = scatter(self.background, x, series(state, found[0] if found else ""))
        return [("─", "muted", "background")] * is_drawn

    def _draw_limit(self, state: RunState, name: str, is_log: bool) -> Key:
        routine = state.routine
        limit, word = routine.stop.target if name == routine.vocs.objective else None, "target"
        if name in routine.vocs.constraints:
            limit = routine.vocs.constraints[name][1]
            word = "critical limit" if name in routine.critical else "limit"
        is_shown = limit is not None and (limit > 0 or not is_log)
        self.limit.setVisible(is_shown)
        if limit is None or not is_shown:
            return []
        self.limit.setValue(math.log10(limit) if is_log else limit)
        return [("╌", "warning", word)]


class KnobPlot(TimelinePlot):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "The knobs to plot", names_marks=False)
        # One curve a colour, however many knobs there are.
        self.curves = [self.curve(n, connect="finite") for n in range(_MOST_NAMED_KNOBS)]
        self._bounds = self.line("muted"), self.line("muted")

    def show_knobs(self, state: RunState, axis: str) -> None:
        variables = state.routine.vocs.variables
        choice = self.menu.offer([_SCALED, _RAW, *variables])
        names, x = [choice] if choice in variables else list(variables), self.lay_axis(state, axis)
        is_scaled = choice == _SCALED
        traces = [
            100 * common.share_of_range(state, n) if is_scaled else series(state, n) for n in names
        ]
        for colour, curve in enumerate(self.curves):
            own = traces[colour::_MOST_NAMED_KNOBS]
            y = np.array([np.append(trace, np.nan) for trace in own]).ravel()
            curve.setData(np.tile(np.append(x, x[-1]), len(own)), y)
        bounds = (0, 100) if is_scaled else variables.get(choice)
        for line, bound in zip(self._bounds, bounds or (0, 0), strict=True):
            line.setVisible(bounds is not None)
            line.setValue(bound)
        self.place(x, traces[0] if len(names) == 1 else np.full(len(x), np.nan))
        units = " or ".join(dict.fromkeys(filter(None, map(state.record.units.get, names))))
        self.set_labels(axis, "% of range" if is_scaled else shortened(units, 24) or "Set-point")
        key: Key = [("━", n, shortened(name, 12)) for n, name in enumerate(names)]
        too_many: Key = [("", "muted", f"{len(names)} knobs: choose one to tell it apart")]
        self.set_key(key if len(names) <= _MOST_NAMED_KNOBS else too_many)
