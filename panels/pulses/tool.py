"""The base of the tabs under the pulse."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from accgui.panels.pulses.session import Session
from accgui.shell.widgets import Item, tab_page


class Tool(QWidget):
    """It follows the session only while it shows, so that hidden tabs cost a drag nothing."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        session.changed.connect(self._follow_if_visible)

    def follow(self) -> None:
        """Show the session's present pulse and target."""

    def lay_out(self, *items: Item) -> None:
        self.setLayout(tab_page(*items))

    def showEvent(self, event: QShowEvent) -> None:
        self.follow()

    def _follow_if_visible(self) -> None:
        if self.isVisible():
            self.follow()
