"""The objective, one other reading and the knobs, against evaluation or time."""

from collections.abc import Callable

import numpy as np
from PySide6.QtWidgets import QCheckBox, QWidget

from accgui.panels.tuning.polling import Seen
from accgui.panels.tuning.session import Session
from accgui.panels.tuning.views.common import NameMenu, series
from accgui.panels.tuning.views.timelines import AXES, KnobPlot, OutputPlot
from accgui.shell.plots import spans_decades
from accgui.shell.widgets import box, column, row, set_tip
from accgui.tuning import plan
from accgui.tuning.state import RunState


class ProgressView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._seen, self._asked = session, Seen(), Seen()
        self.objective, self.other = OutputPlot(session), OutputPlot(session, names_marks=False)
        self.knobs = KnobPlot(session)
        self._plots = (self._draw_objective, self._draw_other, self.knobs.show_knobs)
        self._due: list[Callable[[RunState, str], None]] = []
        self.against = NameMenu("What the plots run against")
        self.log = QCheckBox("Log")
        set_tip(self.log, "A logarithmic axis, for values above zero")
        self._wants_log: bool | None = None
        self.log.clicked.connect(lambda is_on: setattr(self, "_wants_log", is_on))
        self.objective.header.addWidget(self.log)
        self.objective.header.addWidget(self.against)
        self._below = box(row((self.other, 1), (self.knobs, 1)))
        self.setLayout(column((self.objective, 3), (self._below, 2)))

    def draw(self) -> None:
        """A growing run updates one plot a frame, in turn: all three at once would miss a frame."""
        session = self._session
        state = session.state if session.state and session.state.record.evaluations else None
        menus = (self.against, self.objective.menu, self.other.menu, self.knobs.menu)
        asked = (
            state and state.record.id,
            session.cursor,
            self._wants_log,
            *(m.chosen for m in menus),
        )
        is_asked = self._asked.is_new(*asked, session.problem, session.runner)
        if self._seen.is_new(*session.plotted) or is_asked:
            self._due += [plot for plot in self._plots if plot not in self._due]
        if is_asked:
            for part in (self._below, self.log, self.against, self.objective.menu):
                part.setVisible(state is not None)
            self.objective.show_empty("" if state else self._invitation())
        while state and self._due:
            self._due.pop(0)(state, self.against.offer(AXES))
            if not is_asked:
                break

    def _draw_objective(self, state: RunState, axis: str) -> None:
        record = state.record
        recorded = [*record.units, *record.evaluations[0].values, *record.evaluations[-1].values]
        outputs = [*state.routine.vocs.outputs, *(n for n in recorded if n not in record.start)]
        name = self.objective.menu.offer(list(dict.fromkeys(outputs)))
        self.objective.show_output(state, name, axis, self._is_log(state, name))

    def _draw_other(self, state: RunState, axis: str) -> None:
        watched = _watched(state)
        self.other.setVisible(bool(watched))
        if watched:
            self.other.show_output(state, self.other.menu.offer(watched), axis, is_log=False)

    def _invitation(self) -> str:
        if self._session.runner:
            return "The first point will be the machine as found."
        return self._session.problem or "Press Start, and each evaluation appears here."

    def _is_log(self, state: RunState, name: str) -> bool:
        values = series(state, name)
        values = values[np.isfinite(values)]
        is_possible = len(values) > 0 and values.min() > 0
        shrinks = state.routine.vocs.objectives.get(name) == "MINIMIZE"
        helps = shrinks and spans_decades(values)
        self.log.setEnabled(bool(is_possible))
        self.log.setChecked(
            bool(is_possible and (self._wants_log or (self._wants_log is None and helps)))
        )
        return self.log.isChecked()


def _watched(state: RunState) -> list[str]:
    """What deserves a plot beside the objective's: constraints, other objectives and counters."""
    vocs = state.routine.vocs
    counters = sorted(
        state.routine.background, key=lambda n: vocs.objective not in plan.net_names(n)
    )
    return list(dict.fromkeys([*vocs.constraints, *list(vocs.objectives)[1:], *counters]))
