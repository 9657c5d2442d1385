"""The base of every dockable panel. Panels are found through the `accgui.panels` entry point."""

from pathlib import Path
from typing import ClassVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from accgui.shell.console import Console


class Panel(QWidget):
    """It may be built before or after `console.station` exists, and must not block or use torch."""

    title: ClassVar[str] = "Panel"

    attention_wanted = Signal()
    """Brings the panel to the front."""
    alarm_changed = Signal(str)
    """Text for the banner, seen even while the panel is hidden; "" clears it."""

    def __init__(self, console: Console) -> None:
        super().__init__()
        self.console = console

    def refresh(self) -> None:
        """Draw the latest state, if it is new. Called about 30 times a second while visible."""

    def open_file(self, path: Path) -> bool:
        """Take a dropped file or folder, and say whether it was this panel's kind."""
        return False

    def shut_down(self) -> None:
        """End this panel's threads and processes, within a second."""
