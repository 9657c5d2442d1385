"""What the twin's tabs share: its verdict, and the choice of readings that it is fitted to."""

from PySide6.QtWidgets import QCheckBox, QComboBox

from accgui.panels.whatif.scene import Subject, View
from accgui.panels.whatif.twin import wording
from accgui.records.wording import shortened
from accgui.shell import Console
from accgui.shell.widgets import label, row, set_look, set_tip
from accgui.twin.calibration.evidence import ALL_RUNS, LATEST_RUN, NO_RUN, Choice
from accgui.twin.calibration.model import Twin
from accgui.twin.surrogate.predictor import Predictor

_STANDING_CHOICES = {LATEST_RUN: "the latest run", ALL_RUNS: "all recent runs", NO_RUN: "no run"}


class TwinView(View):
    def __init__(self, console: Console, subject: Subject) -> None:
        super().__init__(console, subject)
        assert isinstance(subject.model, Twin)
        self.twin = subject.model
        self.verdict = label(role="heading", wrap=True)
        set_tip(self.verdict, "The worst reading's rms residual. For a position, 1 % is 10 µm.")
        self.runs = QComboBox()
        self.live = QCheckBox("and live")
        set_tip(self.live, "Also learn from the machine's readings as they come, and as it drifts")
        self._listed: dict[int, str] = {}
        self.header = row((self.verdict, 1), label("Fit to"), self.runs, self.live)
        self.draw_header()
        self.runs.activated.connect(self._choose)
        self.live.clicked.connect(self._choose)

    @classmethod
    def suits(cls, model: Predictor) -> bool:
        return isinstance(model, Twin)

    def draw_header(self) -> None:
        twin = self.twin
        text, tone = wording.verdict(twin.report)
        self.verdict.setText(text)
        set_look(self.verdict, tone=tone)
        if self.runs.view().isVisible():
            return  # the user is choosing
        runs = {run.id: f"run {run.id}: {shortened(run.name, 16)}" for run in twin.runs}
        if (listed := _STANDING_CHOICES | runs) != self._listed:
            self._listed = listed
            self.runs.clear()
            for choice, title in listed.items():
                self.runs.addItem(title, choice)
        self.runs.setCurrentIndex(max(0, self.runs.findData(twin.choice.run)))
        self.live.setChecked(twin.choice.follows_live)

    def _choose(self) -> None:
        self.twin.choice = Choice(self.runs.currentData(), self.live.isChecked())
