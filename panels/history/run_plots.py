"""One run's progress and knobs, or several runs' progress over one another."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtWidgets import QComboBox, QWidget

from accgui.formatting import with_unit
from accgui.records.wording import shortened
from accgui.shell.plots import Colour, Plot, pen, spans_decades
from accgui.shell.theme import theme
from accgui.shell.widgets import row
from accgui.tuning.exchange.outline import Outline

MAX_MARKERS = 2000
MAX_NAMED_KNOBS = 8
_MAX_KEY_LETTERS = 72
_SHORT_CURVE = 500
Key = list[tuple[str, Colour, str]]


class RunPlots(QWidget):
    """Both plots are drawn anew from their runs, so nothing of an earlier run can stay."""

    def __init__(self) -> None:
        super().__init__()
        self._outlines: Sequence[Outline] = ()
        self._sentence = ""
        self._chosen = ""
        self.quantity = QComboBox()
        self.quantity.setMaximumWidth(220)
        self.quantity.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.quantity.textActivated.connect(self._choose)
        self.progress = Plot(x="Evaluation")
        self.progress.title.hide()
        self.progress.header.insertWidget(0, self.quantity)
        self.knobs = Plot("Knobs", "Evaluation", "Set-point (% of range)")
        for plot in (self.progress, self.knobs):
            plot.item.getAxis("bottom").counts = True
        self.setLayout(row((self.progress, 3), (self.knobs, 2)))
        self.progress.themed(self._draw)

    def show_runs(self, outlines: Sequence[Outline], sentence: str = "") -> None:
        """`sentence` stands in for the plots when there is no run."""
        if [o.record.id for o in outlines] != [o.record.id for o in self._outlines]:
            self._chosen = ""
        self._outlines, self._sentence = outlines, sentence
        names = [name for each in outlines for name in [*each.outputs, *each.knobs]]
        names = sorted(dict.fromkeys(names), key=names.count, reverse=True)  # shared ones first
        if names != [self.quantity.itemText(index) for index in range(self.quantity.count())]:
            self.quantity.clear()
            self.quantity.addItems(names)
        self.quantity.setCurrentIndex(names.index(self._chosen) if self._chosen in names else 0)
        self._draw()

    def _choose(self, name: str) -> None:
        self._chosen = name
        self._draw()

    def _draw(self) -> None:
        outlines, name = self._outlines, self.quantity.currentText()
        for plot in (self.progress, self.knobs):
            plot.item.clear()
            plot.item.enableAutoRange()
        has_rows = any(each.record.evaluations for each in outlines)
        self.quantity.setVisible(has_rows)
        self.knobs.setVisible(has_rows and len(outlines) == 1 and outlines[0].vocs is not None)
        self.progress.show_empty("" if has_rows else self._sentence or "No evaluation was made.")
        if not has_rows:
            return
        self.progress.item.setLogMode(y=_is_log(name, outlines))
        self.progress.set_labels("Evaluation", _axis_label(name, outlines))
        if len(outlines) == 1:
            self.progress.set_key(self._draw_one(outlines[0], name))
            self.knobs.set_key(self._draw_knobs(outlines[0]))
        else:
            self.progress.set_key(self._draw_several(outlines, name))

    def _draw_one(self, outline: Outline, name: str) -> Key:
        values, feasible, record = outline.series(name), outline.feasible, outline.record
        key: Key = [("●", "accent", "measured")]
        self._markers(np.where(feasible, values, math.nan), "accent")
        if self._markers(np.where(feasible, math.nan, values), "muted", "x"):
            key.append(("✕", "muted", "infeasible"))
        if self._staircase(outline, name, 1):
            key.append(("━", 1, "best so far"))
        if record.best is not None:
            is_best = np.arange(len(values)) == record.best
            self._markers(np.where(is_best, values, math.nan), "text", "star", size=17)
            key.append(("★", "text", "best"))
        if outline.vocs and name in outline.vocs.constraints:
            limit = outline.vocs.constraints[name][1]
            self.progress.item.addLine(y=limit, pen=pen("warning", dashed=True))
            key.append(("╌", "warning", "limit"))
        for position in {mark.position for mark in record.marks}:
            self.progress.item.addLine(x=position + 0.5, pen=pen("muted", dashed=True))
        return key + [("┆", "muted", "event")] * bool(record.marks)

    def _draw_several(self, outlines: Sequence[Outline], name: str) -> Key:
        key: Key = []
        for index, outline in enumerate(outlines):
            if self._markers(outline.series(name), index, size=5, opacity=0.6):
                symbol = "━" if self._staircase(outline, name, index) else "●"
                key.append(
                    (symbol, index, f"{outline.record.id} {shortened(outline.record.name, 20)}")
                )
        return key

    def _draw_knobs(self, outline: Outline) -> Key:
        if outline.vocs is None:
            return []
        for index, knob in enumerate(outline.knobs):
            shares = outline.percent_of_range(knob)
            every = slice(None, None, 1 + len(shares) // MAX_MARKERS)
            self.knobs.item.plot(
                _steps(shares)[every], shares[every], pen=pen(index), connect="finite"
            )
        if len(outline.knobs) > MAX_NAMED_KNOBS or len("".join(outline.knobs)) > _MAX_KEY_LETTERS:
            return [("", "muted", f"all {len(outline.knobs)}; choose one on the left")]
        return [("━", index, shortened(knob, 24)) for index, knob in enumerate(outline.knobs)]

    def _markers(
        self,
        values: np.ndarray,
        colour: Colour,
        symbol: str = "o",
        size: int = 7,
        opacity: float = 1,
    ) -> bool:
        """Whether there was anything to mark. A very long run shows an even sample."""
        shown = np.flatnonzero(np.isfinite(values))
        shown = shown[:: 1 + len(shown) // MAX_MARKERS]
        style: dict[str, Any] = {"symbol": symbol, "size": size, "pen": None}
        if len(shown):
            brush = theme.colour(colour, opacity)
            self.progress.item.scatterPlot(shown + 1, values[shown], brush=brush, **style)
        return len(shown) > 0

    def _staircase(self, outline: Outline, name: str, colour: Colour) -> bool:
        so_far = outline.best_so_far(name)
        if so_far is not None:
            line = pen(colour, width=2 if len(so_far) < _SHORT_CURVE else 1)
            self.progress.item.plot(
                _steps(so_far), so_far, pen=line, stepMode="right", connect="finite"
            )
        return so_far is not None


def _steps(values: np.ndarray) -> np.ndarray:
    return np.arange(1, len(values) + 1)


def _is_log(name: str, outlines: Sequence[Outline]) -> bool:
    """As in Tuning. A limit's line knows no logarithms, so not for a constraint."""
    aims = [each.vocs for each in outlines]
    shrinks = all(
        v and v.objectives.get(name) == "MINIMIZE" and name not in v.constraints for v in aims
    )
    return shrinks and spans_decades(np.concatenate([each.series(name) for each in outlines]))


def _axis_label(name: str, outlines: Sequence[Outline]) -> str:
    units = dict.fromkeys(filter(None, (each.unit(name) for each in outlines)))
    return with_unit(shortened(name, 24), " or ".join(units))
