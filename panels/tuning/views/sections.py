"""A sequence's sections, with the transmission of each."""

import math

from PySide6.QtWidgets import QAbstractItemView, QWidget

from accgui.panels.tuning import wording
from accgui.panels.tuning.polling import Seen
from accgui.panels.tuning.session import Session, archived_state
from accgui.panels.tuning.views.common import with_rows
from accgui.panels.tuning.views.timelines import AXES, OutputPlot
from accgui.shell.lazy_table import Cell, LazyTable
from accgui.shell.widgets import column, label, row
from accgui.tuning.routine import Routine
from accgui.tuning.sequence import SectionResult

HEADINGS = ("Section", "Knobs", "State", "Evaluations", "Transmission found", "Transmission tuned")


class SectionsView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._seen = session, Seen()
        self._results: list[SectionResult] = []
        self.table = LazyTable(shares_width=True)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.clicked.connect(lambda index: self._show_run(self._results[index.row()]))
        self.overall = label(role="heading")
        hint = label("Between runs, click a section to see its run on every tab", "hint")
        self.plot, self._plotted = OutputPlot(session), Seen()
        self.setLayout(column(row((self.overall, 1), hint), (self.table, 2), (self.plot, 3)))

    def draw(self) -> None:
        self._draw_table()
        if self._plotted.is_new(*self._session.plotted, self.plot.menu.chosen):
            state = with_rows(self._session)
            self.plot.show_empty("" if state else "Press Start, and each section appears here.")
            self.plot.menu.setVisible(state is not None)
            if state:
                name = self.plot.menu.offer([*state.routine.vocs.outputs, *state.routine.formulas])
                self.plot.show_output(state, name, AXES[0], is_log=False)

    def _draw_table(self) -> None:
        session, state = self._session, self._session.state
        sequence = session.subject.sequence if session.subject else None
        inputs = (sequence, session.sections, session.runner, state and state.record)
        if sequence is None or not self._seen.is_new(*inputs):
            return
        waiting = [SectionResult(section.name, None) for section in sequence.sections]
        self._results = results = session.sections.results if session.sections else waiting
        rows = [_cells(*pair) for pair in zip(sequence.sections, results, strict=True)]
        self.table.follow_rows(sequence.name, HEADINGS, len(rows), rows.__getitem__)
        share, done = wording.overall(results), sum(result.is_done for result in results)
        total = f" · overall transmission {wording.percent(share)}" * math.isfinite(share)
        self.overall.setText(f"{done} of {len(results)} sections tuned{total}")

    def _show_run(self, result: SectionResult) -> None:
        if result.record and self._session.runner is None:
            self._session.state = archived_state(result.record)


def _cells(section: Routine, result: SectionResult) -> list[Cell]:
    record = result.record
    texts = (
        result.name,
        str(len(section.active)),
        record.ending if record else "waiting",
        f"{len(record.evaluations) if record else 0} of {section.budget}",
        wording.percent(result.transmission(as_found=True)),
        wording.percent(result.transmission()),
    )
    tone = "muted" if record is None else "" if result.is_done else "accent"
    return [Cell(text, tone) for text in texts]
