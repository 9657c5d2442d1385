"""Everything logged under `accgui` reaches the user here: the log, and the strip for problems."""

import logging
import time
from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDockWidget, QFrame, QPlainTextEdit, QSizePolicy

from accgui.shell.bridge import Bridge
from accgui.shell.widgets import GAP, button, label, row, set_look, set_tip

_LOG_LINES = 2000
_LONGEST_STRIP_TEXT = 400


class _Forwarder(logging.Handler):
    def __init__(self, bridge: Bridge, receive: Callable[[int, str], None]) -> None:
        super().__init__(logging.INFO)
        self._bridge, self._receive = bridge, receive

    def emit(self, record: logging.LogRecord) -> None:
        level, text = record.levelno, record.getMessage()
        self._bridge.post(lambda: self._receive(level, text))


class ProblemStrip(QFrame):
    """The latest warning or error, until it is dismissed."""

    def __init__(self, show_log: Callable[[], object]) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.text = label()
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = row((self.text, 1), button("All messages", show_log), button("Dismiss", self.hide))
        layout.setContentsMargins(GAP + 4, GAP // 2, GAP + 4, GAP // 2)
        self.setLayout(layout)
        self.hide()

    def say(self, level: int, text: str) -> None:
        tone = "alarm" if level >= logging.ERROR else "warning"
        self.text.setText(f"▲ {text[:_LONGEST_STRIP_TEXT]}")
        set_tip(self.text, text)
        set_look(self.text, tone=tone)
        set_look(self, tone=tone)
        self.show()


class MessageLog(QDockWidget):
    message = Signal(str)

    def __init__(self, bridge: Bridge) -> None:
        super().__init__("Messages")
        self.setObjectName("messages")
        self.lines = QPlainTextEdit()
        self.lines.setReadOnly(True)
        self.lines.setMaximumBlockCount(_LOG_LINES)
        self.setWidget(self.lines)
        self.strip = ProblemStrip(self.show)
        self._handler = _Forwarder(bridge, self._receive)
        logging.getLogger("accgui").setLevel(logging.DEBUG)
        logging.getLogger("accgui").addHandler(self._handler)

    def detach(self) -> None:
        logging.getLogger("accgui").removeHandler(self._handler)

    def _receive(self, level: int, text: str) -> None:
        kind = f"{logging.getLevelName(level).lower()}: " if level >= logging.WARNING else ""
        line = f"{time.strftime('%H:%M:%S')}  {kind}{text}"
        self.lines.appendPlainText(line)
        self.message.emit(line)
        if level >= logging.WARNING:
            self.strip.say(level, text)
