"""The fitted errors, with their uncertainties."""

from typing import Any

from accgui.panels.whatif.scene import Answer, Subject
from accgui.panels.whatif.twin import wording
from accgui.panels.whatif.twin.base import TwinView
from accgui.shell import Console
from accgui.shell.widgets import Table, column, label
from accgui.twin.calibration.report import FittedError, Knowledge, Report

_HEADINGS = ("Error", "Fitted (95 %)", "Before the fit", "What the readings say")


class ErrorsView(TwinView):
    title = "Errors"

    def __init__(self, console: Console, subject: Subject) -> None:
        super().__init__(console, subject)
        self._report: Report | None = None
        self.findings = label(wrap=True)
        self.table = Table(_HEADINGS)
        self.setLayout(column(self.header, self.findings, (self.table, 1)))

    def draw(self, answer: Answer, result: Any) -> None:
        self.draw_header()
        if (report := self.twin.report) is self._report:
            return
        self._report, errors = report, wording.in_order(report)
        self.findings.setText(wording.findings(report))
        self.table.set_rows([_cells(error) for error in errors], [_tone(error) for error in errors])


def _cells(error: FittedError) -> tuple[str, ...]:
    return error.title, wording.amount(error), wording.prior(error), wording.knowledge(error)


def _tone(error: FittedError) -> str:
    if error.is_reversed:
        return "warning"
    if error.is_significant:
        return "accent"
    return "muted" if error.knowledge in (Knowledge.WEAK, Knowledge.UNFELT) else ""
