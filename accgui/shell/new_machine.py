"""The dialog that makes a first machine file from pasted channel names."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QLineEdit,
    QPlainTextEdit,
    QTableWidgetItem,
    QWidget,
)

from accgui.errors import InputError
from accgui.formatting import quantity
from accgui.machine import MachineSpec, save_machine
from accgui.machine.discovery import Found, Role, discover, draft_machine
from accgui.shell.console import Console
from accgui.shell.dialogs import Dialog, choose_file
from accgui.shell.widgets import STRETCH, Table, button, guard_wheel, label, row, set_look

_HEADINGS = ("Channel", "Now", "Role", "Name", "Unit", "Lowest", "Highest", "Largest step")
_ROLE, _NAME, _UNIT, _FIRST_NUMBER = 2, 3, 4, 5


class NewMachineDialog(Dialog):
    def __init__(self, parent: QWidget, console: Console) -> None:
        self._console = console
        self._found: list[Found] = []
        self.name = QLineEdit("my machine")
        self.pasted = QPlainTextEdit()
        self.pasted.setPlaceholderText("Paste channel names, each read-back after its set-point")
        self.pasted.setMaximumHeight(100)
        self.table = Table(_HEADINGS)
        self.table.setEditTriggers(QAbstractItemView.EditTrigger.AllEditTriggers)
        self.table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectItems)
        self.hint = label(
            "Connect reads each channel's limits and unit. Nothing is written.", "hint"
        )
        super().__init__(
            parent,
            "New machine",
            row(label("Name"), (self.name, 1), STRETCH),
            self.pasted,
            row(button("Connect", self._connect), (self.hint, 1)),
            (self.table, 1),
            action="Save and open…",
        )
        self.action.setEnabled(False)
        self.resize(1040, 560)

    def accept(self) -> None:
        """The dialog stays until the file is saved, so that nothing typed is lost."""
        try:
            rows = [self._edited(index) for index in range(len(self._found))]
            spec = draft_machine(self.name.text().strip(), rows)
        except InputError as error:
            self._say(str(error), "alarm")
        else:
            title, name = "Save the machine file", f"{spec.name}.yaml"
            choose_file(self, title, "*.yaml", lambda path: self._save(spec, path), save_as=name)

    def _save(self, spec: MachineSpec, path: Path) -> None:
        save_machine(spec, path)
        self._console.open_machine(path)
        self.close()

    def _connect(self) -> None:
        pasted = self.pasted.toPlainText()
        self._console.bridge.run("Reading the channels", lambda _: discover(pasted), self._show)

    def _show(self, found: list[Found]) -> None:
        self._found = found
        tones = ["" if entry.reading.is_usable else "warning" for entry in found]
        self.table.set_rows([_cells(entry) for entry in found], tones)
        for index, entry in enumerate(found):
            for column in range(_ROLE):
                self._cell(index, column).setFlags(Qt.ItemFlag.ItemIsEnabled)
            role = QComboBox()
            role.addItems(list(Role))
            role.setCurrentText(entry.role)
            self.table.setCellWidget(index, _ROLE, role)
        self.table.resizeColumnToContents(_ROLE)
        guard_wheel(self.table)
        self.action.setEnabled(True)
        connected = sum(entry.reading.is_connected for entry in found)
        self._say(f"{connected} of {len(found)} connected. Check each role and each knob's limits.")

    def _edited(self, index: int) -> Found:
        role = self.table.cellWidget(index, _ROLE)
        assert isinstance(role, QComboBox)
        low, high, step = (self._number(index, c) for c in range(_FIRST_NUMBER, len(_HEADINGS)))
        name, unit = (self._cell(index, column).text().strip() for column in (_NAME, _UNIT))
        found = replace(self._found[index], name=name, unit=unit, role=Role(role.currentText()))
        return replace(found, low=low, high=high, max_step=step)

    def _number(self, index: int, column: int) -> float | None:
        text = self._cell(index, column).text().strip()
        try:
            return float(text.replace("−", "-")) if text else None
        except ValueError:
            channel = self._found[index].channel
            raise InputError(f"{channel}: '{text}' is not a number like -1.5") from None

    def _cell(self, index: int, column: int) -> QTableWidgetItem:
        cell = self.table.item(index, column)
        assert cell is not None
        return cell

    def _say(self, text: str, tone: str = "") -> None:
        self.hint.setText(text)
        set_look(self.hint, tone=tone)


def _cells(entry: Found) -> list[str]:
    reading = entry.reading
    now = quantity(reading.value, digits=5) if reading.is_usable else reading.state
    limits = ["" if limit is None else repr(limit) for limit in (entry.low, entry.high)]
    return [entry.channel, now, "", entry.name, entry.unit, *limits, ""]
