"""The status bar: the latest message, and the progress of long work with its Cancel."""

from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar

from accgui.shell.bridge import Bridge
from accgui.shell.widgets import box, button, label, row


class StatusBar(QStatusBar):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._jobs = bridge.jobs
        self.message = label(role="hint")
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._step = label()
        self._bar = QProgressBar()
        self._bar.setTextVisible(False)
        self._bar.setFixedSize(160, 10)
        self.cancel = button("Cancel", self._cancel_latest)
        self.cancel.setStyleSheet("padding: 1px 10px")
        self._work = box(row(self._step, self._bar, self.cancel))
        self.setSizeGripEnabled(False)
        self.setContentsMargins(8, 0, 8, 0)
        self.setMinimumHeight(28)
        self.addWidget(self.message, 1)
        self.addPermanentWidget(self._work)

    def refresh(self) -> None:
        self._work.setVisible(bool(self._jobs))
        if self._jobs:
            job = self._jobs[-1]
            others = f" (and {len(self._jobs) - 1} more)" if len(self._jobs) > 1 else ""
            self._step.setText(": ".join(filter(None, (job.title, job.step)))[:80] + others)
            self._bar.setMaximum(100 if job.share else 0)
            self._bar.setValue(round(100 * job.share))

    def _cancel_latest(self) -> None:
        if self._jobs:
            self._jobs[-1].cancel()
