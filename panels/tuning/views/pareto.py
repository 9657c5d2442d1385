"""Two objectives against one another, with the points that no other beats."""

import numpy as np
from PySide6.QtWidgets import QWidget

from accgui.panels.tuning.polling import Seen
from accgui.panels.tuning.session import Session
from accgui.panels.tuning.views import common
from accgui.panels.tuning.views.common import NameMenu, PointPlot, scatter, series, titled
from accgui.records.wording import shortened
from accgui.shell.widgets import column, label
from accgui.tuning import analysis


class ParetoView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._seen = session, Seen()
        self.plot = plot = PointPlot(session)
        self._up, self._across = NameMenu("Up the side"), NameMenu("Along the bottom")
        plot.title.hide()
        for position, part in enumerate((self._up, label("against"), self._across)):
            plot.header.insertWidget(position, part)
        self._beaten = plot.points("muted", opacity=0.7)
        self._infeasible = plot.points("muted", "x", 9)
        self.front = plot.points("accent", size=11)
        self.setLayout(column(plot))

    def draw(self) -> None:
        session = self._session
        if not self._seen.is_new(*session.plotted, self._up.chosen, self._across.chosen):
            return
        state = common.with_rows(session)
        self.plot.show_empty("" if state else "The trade-off appears with the first evaluation.")
        if state is None:
            return
        vocs = state.routine.vocs
        across = self._across.offer(list(vocs.objectives))
        up = self._up.offer([name for name in vocs.objectives if name != across])
        x, y, is_feasible = series(state, across), series(state, up), common.feasible(state)
        on_front = np.isin(np.arange(len(x)), analysis.pareto_front(vocs, state.record.evaluations))
        scatter(self.front, x, y, on_front)
        scatter(self._beaten, x, y, is_feasible & ~on_front)
        has_infeasible = scatter(self._infeasible, x, y, ~is_feasible)
        self.plot.place(x, y)
        self.plot.set_labels(titled(state, across), titled(state, up))
        key = [("●", "accent", "unbeaten"), ("●", "muted", "beaten")]
        key += [("✕", "muted", "infeasible")] * has_infeasible
        self.plot.set_key([*key, ("★", "text", f"best {shortened(vocs.objective, 24)}")])
