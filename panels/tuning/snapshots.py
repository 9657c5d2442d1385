"""Named snapshots of all the knobs."""

import logging
import time

from PySide6.QtWidgets import QAbstractItemView, QLineEdit, QWidget

from accgui.machine import Station
from accgui.records.archive import Snapshot
from accgui.shell import Console
from accgui.shell.dialogs import Dialog, present
from accgui.shell.widgets import Table, button, row

log = logging.getLogger(__name__)


def show_snapshots(parent: QWidget, console: Console) -> None:
    if station := console.station:
        console.bridge.run(
            "Reading the snapshots",
            lambda _: console.archive.snapshots(station.spec.name),
            lambda found: present(_SnapshotDialog(parent, console, station, found)),
        )


class _SnapshotDialog(Dialog):
    def __init__(
        self, parent: QWidget, console: Console, station: Station, snapshots: list[Snapshot]
    ) -> None:
        name = QLineEdit(placeholderText="A name for the setting as it is now")
        keep = button("Keep", self._keep)
        table = Table(["Name", "Taken", "Knobs"])
        title = f"Snapshots of {station.spec.name}"
        content = row((name, 1), keep), (table, 1)
        super().__init__(parent, title, *content, action="Restore…", on_accept=self._restore)
        self._console, self._station, self._snapshots = console, station, snapshots
        self._name, self._table = name, table
        table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        table.set_rows([_cells(snapshot) for snapshot in snapshots])
        table.selectRow(0)
        self.action.setEnabled(bool(snapshots))
        keep.setEnabled(False)
        name.textChanged.connect(lambda text: keep.setEnabled(bool(text.strip())))
        name.returnPressed.connect(keep.click)
        self.resize(560, 400)

    def _keep(self) -> None:
        name, station, archive = self._name.text().strip(), self._station, self._console.archive

        def take(_: object) -> None:
            setting = station.machine.setpoints(station.spec.knobs)
            archive.add_snapshot(station.spec.name, name, setting)
            log.info("The snapshot %s is kept", name)

        self._console.bridge.run("Taking the snapshot", take)
        self.reject()

    def _restore(self) -> None:
        if self._console.station is not self._station:
            log.error("That snapshot is of %s, which is no longer open", self._station.spec.name)
            return
        snapshot = self._snapshots[self._table.currentRow()]
        why = f"Restore the snapshot {snapshot.name}"
        self._console.request_move(snapshot.setting, why, is_restore=True)


def _cells(snapshot: Snapshot) -> tuple[str, ...]:
    taken = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(snapshot.time))
    return snapshot.name, taken, str(len(snapshot.setting))
