"""The plots of a report, as one picture."""

import io
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from accgui.formatting import with_unit
from accgui.records.wording import shortened
from accgui.tuning.exchange.outline import Outline

MAX_OUTPUTS = 4
MAX_NAMED_KNOBS = 20
_ACCENT = "#1565d8"
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a dollar in a name is a dollar
    "axes.grid": True,
    "grid.alpha": 0.25,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
}


def draw_png(outline: Outline) -> bytes:
    """Each objective and constraint against the evaluation, then the knobs."""
    names = (outline.vocs.outputs if outline.vocs else outline.outputs)[:MAX_OUTPUTS]
    count = max(1, len(names) + bool(outline.vocs))
    steps = np.arange(1, len(outline.record.evaluations) + 1)
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(9, 0.6 + 2.3 * count), dpi=120, layout="constrained")
        plots = figure.subplots(count, sharex=True, squeeze=False)[:, 0]
        for axes, name in zip(plots, names, strict=False):
            _draw_output(axes, outline, name, steps)
        if outline.vocs:
            _draw_knobs(plots[-1], outline, steps)
        plots[-1].set_xlabel("Evaluation")
        plots[-1].xaxis.set_major_locator(MaxNLocator(integer=True))
        picture = io.BytesIO()
        figure.savefig(picture, format="png")
    return picture.getvalue()


def _draw_output(axes: Axes, outline: Outline, name: str, steps: np.ndarray) -> None:
    values, feasible, record = outline.series(name), outline.feasible, outline.record
    axes.plot(steps[feasible], values[feasible], "o", color=_ACCENT, markersize=4, label="measured")
    if np.isfinite(values[~feasible]).any():
        axes.plot(
            steps[~feasible], values[~feasible], "x", color="grey", label="beyond a constraint"
        )
    if (so_far := outline.best_so_far(name)) is not None:
        axes.step(steps, so_far, where="post", color="#0b8a7e", label="best so far")
    if record.best is not None:
        axes.plot(
            steps[record.best], values[record.best], "*", color="black", markersize=12, label="best"
        )
    if outline.vocs and name in outline.vocs.constraints:
        axes.axhline(
            outline.vocs.constraints[name][1], color="#9a6200", linestyle="--", label="limit"
        )
    for index, mark in enumerate(record.marks):
        label = None if index else "event"
        axes.axvline(mark.position + 0.5, color="grey", linestyle=":", linewidth=1, label=label)
    axes.set_ylabel(with_unit(shortened(name, 32), outline.unit(name)))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _draw_knobs(axes: Axes, outline: Outline, steps: np.ndarray) -> None:
    lines = [
        axes.plot(steps, outline.percent_of_range(knob), "-" if index < 10 else "--", linewidth=1)[
            0
        ]
        for index, knob in enumerate(outline.knobs)
    ]
    axes.set_ylabel("Set-point (% of range)")
    if len(lines) <= MAX_NAMED_KNOBS:
        names = [shortened(knob, 32) for knob in outline.knobs]
        axes.legend(
            lines, names, loc="upper left", bbox_to_anchor=(1, 1), ncols=1 + (len(lines) > 10)
        )
