"""How the model did on data that it was not fitted to."""

from statistics import NormalDist
from typing import Any

import numpy as np

from accgui.formatting import with_unit
from accgui.panels.whatif.scene import Answer, Subject, View
from accgui.shell import Console
from accgui.shell.plots import Plot
from accgui.shell.widgets import box, column, label, row, scrolling
from accgui.twin.surrogate.predictor import Z95, HeldOut, Predictor
from accgui.twin.surrogate.wording import accuracy

_LEVELS = np.r_[np.arange(5, 100, 5), 99]
_LOG_RATIO = 1000
_AXES = ("True", "Predicted")


class QualityView(View):
    title = "Quality"

    def __init__(self, console: Console, subject: Subject) -> None:
        super().__init__(console, subject)
        self._focus: int | None = None
        self.parity = Plot("Parity")
        self.parity.set_key([("●", "accent", "inside its interval"), ("✕", "warning", "outside")])
        self._diagonal = self.parity.curve("muted", dashed=True)
        self.inside = self.parity.points("accent", size=5, opacity=0.7)
        self.outside = self.parity.points("warning", "x", 8)
        self.coverage = Plot("Coverage", "Interval (%)", "Held-out points inside (%)")
        self.coverage.set_key([("━", "accent", "found"), ("┅", "muted", "ideal")])
        self.coverage.curve("muted", dashed=True).setData([0, 100], [0, 100])
        self.found = self.coverage.curve("accent", 2)
        self.verdict = label(role="heading", wrap=True)
        notes = scrolling(
            box(column(label(" ".join(subject.model.notes), "hint", wrap=True), None))
        )
        notes.setMaximumHeight(64)
        self.setLayout(column(self.verdict, (row((self.parity, 1), (self.coverage, 1)), 1), notes))

    @classmethod
    def suits(cls, model: Predictor) -> bool:
        return model.held_out is not None

    def draw(self, answer: Answer, result: Any) -> None:
        held_out, focus = self.subject.model.held_out, answer.scene.focus
        if held_out is None or focus == self._focus:
            return
        self._focus, output = focus, answer.scene.output
        self.verdict.setText(accuracy(self.subject.model)[focus])
        self.parity.set_labels(*(with_unit(f"{w} {output.name}", output.unit) for w in _AXES))
        self._draw_parity(held_out, focus)
        widths = (NormalDist().inv_cdf(0.5 + level / 200) for level in _LEVELS)
        self.found.setData(_LEVELS, [100 * held_out.coverage(width)[focus] for width in widths])

    def _draw_parity(self, held_out: HeldOut, focus: int) -> None:
        known = np.isfinite(held_out.measured[:, focus])
        true, predicted, std = (
            part[known, focus] for part in (held_out.measured, held_out.predicted, held_out.std)
        )
        is_inside = np.abs(true - predicted) <= Z95 * std
        self.inside.setData(true[is_inside], predicted[is_inside])
        self.outside.setData(true[~is_inside], predicted[~is_inside])
        ends = [true.min(), true.max()] if len(true) else [0, 1]
        self._diagonal.setData(ends, ends)
        is_log = bool(0 < _LOG_RATIO * ends[0] < ends[1])
        self.parity.item.setLogMode(is_log, is_log)
