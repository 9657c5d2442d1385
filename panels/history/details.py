"""The tabs under the plots: settings, evaluations, events, the journal of writes, and notes."""

from collections.abc import Sequence

from PySide6.QtWidgets import QCheckBox, QTabWidget

from accgui.panels.history.notes import NotesEditor
from accgui.records.journal import Write
from accgui.shell import Console
from accgui.shell.lazy_table import LazyTable
from accgui.shell.widgets import set_tip
from accgui.tuning.exchange.outline import (
    EVENT_HEADINGS,
    SETTING_HEADINGS,
    WRITE_HEADINGS,
    Outline,
    comparison,
    write_cells,
)

MAX_WRITES = 5000


class Details(QTabWidget):
    def __init__(self, console: Console) -> None:
        super().__init__()
        self.settings, self.evaluations, self.events, self.writes = (LazyTable() for _ in range(4))
        self.notes = NotesEditor(console)
        self.all_writes = QCheckBox("All writes")
        set_tip(self.all_writes, "The whole journal: every run, and the moves made outside runs")
        for page in (self.settings, self.evaluations, self.events, self.writes, self.notes):
            self.addTab(page, "")
        self.setCornerWidget(self.all_writes)
        self.all_writes.clicked.connect(lambda: self.setCurrentWidget(self.writes))

    def show_runs(self, outlines: Sequence[Outline], writes: Sequence[Write]) -> None:
        """`writes` are oldest first."""
        one = outlines[0] if len(outlines) == 1 else None
        record = one.record if one else None
        if one:
            self.settings.show_list(SETTING_HEADINGS, one.setting_rows())
            count = len(one.record.evaluations)
            self.evaluations.show_rows(one.evaluation_headings(), count, one.evaluation_cells)
        else:
            names = [f"{each.record.id} {each.record.name}" for each in outlines]
            self.settings.show_list(["At the best point", *names], comparison(outlines))
            self.evaluations.show_list((), ())
        self.events.show_list(EVENT_HEADINGS, one.event_rows() if one else ())
        self.writes.show_rows(
            WRITE_HEADINGS, len(writes), lambda i: write_cells(writes[-1 - i], record)
        )
        self.notes.show_run(record)
        latest = "latest " if len(writes) == MAX_WRITES else ""
        tabs = (
            ("Start and best" if one else "Side by side", bool(outlines)),
            ("Evaluations", one is not None),
            (f"Events ({self.events.content.count})", one is not None),
            (f"Writes ({latest}{len(writes):,})", len(outlines) < 2 or self.all_writes.isChecked()),
            ("Notes" + " •" * bool(one and one.record.notes), one is not None),
        )
        for index, (title, _) in enumerate(tabs):
            self.setTabText(index, title)
        self._show_tabs([is_shown for _, is_shown in tabs])

    def _show_tabs(self, wanted: list[bool]) -> None:
        if wanted != [self.isTabVisible(index) for index in range(self.count())]:
            for index, is_shown in enumerate(wanted):
                self.setTabVisible(index, is_shown)
            self.setCurrentIndex(wanted.index(True))
