"""A dock for each panel, which contains that panel's failures."""

from importlib.metadata import EntryPoint, entry_points

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDockWidget, QWidget

from accgui.errors import describe
from accgui.shell.bridge import report
from accgui.shell.console import Console
from accgui.shell.panel import Panel
from accgui.shell.widgets import (
    GAP,
    STRETCH,
    box,
    button,
    column,
    guard_wheel,
    label,
    row,
    scrolling,
)

# Titles are needed before a panel is imported, and entry points have no order.
_BUILT_IN = {
    "tuning": "Tuning",
    "rf": "RF watch",
    "whatif": "What-if",
    "pulses": "Pulse shapes",
    "history": "History",
}


def panel_entry_points() -> list[EntryPoint]:
    rank = {name: position for position, name in enumerate(_BUILT_IN)}
    found = entry_points(group="accgui.panels")
    return sorted(found, key=lambda entry: (rank.get(entry.name, len(rank)), entry.name))


class PanelDock(QDockWidget):
    alarm_changed = Signal()

    def __init__(self, entry: EntryPoint, console: Console) -> None:
        super().__init__(_BUILT_IN.get(entry.name, entry.name))
        self.setObjectName(entry.name)
        self.panel: Panel | None = None
        self.alarm = ""
        self._entry = entry
        self._no_title = box(row())
        self._console = console
        self.is_in_view = False
        self.visibilityChanged.connect(lambda is_in_view: setattr(self, "is_in_view", is_in_view))
        self._say("Loading…")

    def load(self) -> None:
        try:
            panel = self._entry.load()(self._console)
            self.setWindowTitle(panel.title)
        except Exception as error:
            self._fail(error)
            return
        self.panel = panel
        guard_wheel(panel)
        panel.setContentsMargins(GAP + 4, GAP, GAP + 4, GAP)
        panel.attention_wanted.connect(self.bring_forward)
        panel.alarm_changed.connect(self._set_alarm)
        self._replace_content(scrolling(panel))

    def refresh(self) -> None:
        if self.panel and self.is_in_view:
            try:
                self.panel.refresh()
            except Exception as error:
                self.shut_down()
                self._fail(error)

    def show_title(self, is_shown: bool) -> None:
        """A tab already names its panel, and can be dragged."""
        if is_shown != (self.titleBarWidget() is None):
            self.setTitleBarWidget(None if is_shown else self._no_title)  # type: ignore[arg-type]

    def bring_forward(self) -> None:
        self.show()
        self.raise_()

    def shut_down(self) -> None:
        panel, self.panel = self.panel, None
        if panel:
            try:
                panel.shut_down()
            except Exception as error:
                report(error, f"Closing {self.windowTitle()}")

    def _set_alarm(self, text: str) -> None:
        self.alarm = text
        self.alarm_changed.emit()

    def _fail(self, error: Exception) -> None:
        report(error, f"The {self.windowTitle()} panel failed")
        self._say(f"This panel failed. The others go on.\n{describe(error)}", can_restart=True)

    def _say(self, text: str, can_restart: bool = False) -> None:
        sentence = label(text, "hint", wrap=True)
        sentence.setAlignment(Qt.AlignmentFlag.AlignCenter)
        actions = [row(STRETCH, button("Restart the panel", self.load), STRETCH)] * can_restart
        self._replace_content(box(column(STRETCH, sentence, *actions, STRETCH)))

    def _replace_content(self, content: QWidget) -> None:
        if previous := self.widget():
            previous.deleteLater()
        self.setWidget(content)
