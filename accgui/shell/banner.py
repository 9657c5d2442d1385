"""The strip that says which machine this is and whether it can move, with Stop beside it."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton, QSizePolicy

from accgui.machine.survey import connection_problem
from accgui.shell.console import Console
from accgui.shell.widgets import GAP, button, label, row, set_look, set_tip

STOP_KEY = "F12"


class Banner(QFrame):
    def __init__(self, console: Console) -> None:
        super().__init__()
        self._console = console
        self.setProperty("role", "banner")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.name = label(role="headline")
        self.mode = label(role="mode")
        self.detail = label(role="hint")
        self.detail.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.arm = button("Arm…", console.with_arming, tip="Allow this console to move knobs")
        self.stop = button(f"STOP  {STOP_KEY}", bool, "stop", "Send nothing more, and disarm")
        self.stop.pressed.connect(lambda: console.stop())  # on the way down, not on release
        self.stop.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._alarms = row()
        self._alarm_buttons: list[QPushButton] = []
        self._shown: object = None
        layout = row(self.mode, self.name, (self.detail, 1), self._alarms, self.arm, self.stop)
        layout.setSpacing(2 * GAP)
        layout.setContentsMargins(GAP + 4, GAP - 2, GAP + 4, GAP)
        self.setLayout(layout)
        self.refresh()

    def set_alarms(self, alarms: Sequence[tuple[str, Callable[[], object]]]) -> None:
        """Each is its text, and what a click on it does."""
        while self._alarm_buttons:
            outdated = self._alarm_buttons.pop()
            outdated.hide()
            outdated.deleteLater()
        for text, on_click in alarms:
            brief = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, 380)
            self._alarm_buttons.append(button(f"▲ {brief.replace('&', '&&')}", on_click, tip=text))
            set_look(self._alarm_buttons[-1], tone="alarm")
            self._alarms.addWidget(self._alarm_buttons[-1])

    def refresh(self) -> None:
        state = self._describe()
        if state == self._shown:
            return
        self._shown = name, mode, tone, detail, is_problem, can_arm = state
        self.name.setText(name[:40])
        self.mode.setText(mode)
        self.detail.setText(detail)
        set_tip(self.detail, detail)
        set_look(self.detail, tone="alarm" if is_problem else "")
        for widget in (self, self.mode):
            set_look(widget, tone=tone)
        self.arm.setVisible(can_arm)

    def _describe(self) -> tuple[str, str, str, str, bool, bool]:
        station = self._console.station
        if station is None:
            return "", "NO MACHINE", "muted", "Open one from the Machine menu", False, False
        gate, is_ready = station.gate, self._console.is_ready
        if station.spec.is_simulator:
            mode, tone = "SIMULATOR", "accent"
            idle = "Nothing real can move" if gate.is_armed else "Stopped"
        elif gate.is_armed:
            mode, tone, idle = "LIVE · ARMED", "warning", "Knobs may move"
        else:
            mode, tone, idle = "LIVE · READ-ONLY", "muted", "Nothing is written until you arm it"
        problem = connection_problem(station)
        writer = gate.writer and f"In control: {gate.writer}"
        detail = (problem or writer or idle) if is_ready else "Connecting…"
        can_arm = is_ready and not gate.is_armed and bool(station.spec.knobs)
        return station.spec.name, mode, tone, detail, bool(problem), can_arm
