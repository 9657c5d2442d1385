"""Gives an event its label, in the list of events or in its replay."""

from collections.abc import Sequence

from PySide6.QtWidgets import QComboBox

from accgui.rf.events import Event
from accgui.rf.kinds import USUAL_KINDS
from accgui.shell.widgets import set_tip


class LabelMenu(QComboBox):
    def __init__(self) -> None:
        super().__init__(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.setMinimumWidth(170)
        set_tip(self, "What kind of fault it was. Labels teach the suggestions for later events.")
        if line := self.lineEdit():
            line.setPlaceholderText("Label")

    def offer(self, label: str, events: Sequence[Event]) -> None:
        """The usual labels, and those that the events have been given."""
        own = sorted({each.label for each in events} - {"", *USUAL_KINDS})
        self.clear()
        self.addItems(["", *USUAL_KINDS, *own])
        self.setCurrentText(label)
