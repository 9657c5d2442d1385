"""What the panels share: the machine, the archive, background work, and news for one another."""

import logging
from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from accgui.errors import MachineError
from accgui.machine import MachineSpec, Setting, Station, load_machine
from accgui.machine.survey import connection_problem
from accgui.records.archive import Archive
from accgui.shell.bridge import Bridge, report
from accgui.shell.moves import show_arming, show_move
from accgui.workers import run_in_process

log = logging.getLogger(__name__)


class Console(QObject):
    """To tell the user something, log it: warnings and errors appear under the banner."""

    machine_changed = Signal()
    """`station` is a new one, or None. Its file and waveforms can be used at once."""
    machine_ready = Signal()
    """`station` has connected: its monitor shows values."""
    start_proposed = Signal(object)
    """A Setting for the tuning panel to try first."""
    routine_requested = Signal(object)
    """A routine file's Path, for the tuning panel to open."""
    run_requested = Signal(int, bool)
    """An archived run's id for the tuning panel, and whether to continue it or only show it."""
    archive_changed = Signal()

    def __init__(self, routine: str | None = None) -> None:
        super().__init__()
        self.bridge = Bridge()
        # Posted, as there is no window yet to show it.
        self.archive = Archive(tell=lambda text: self.bridge.post(lambda: log.error("%s", text)))
        self.station: Station | None = None
        self.is_ready = False
        self.machine_source = ""
        """The path or built-in name that `station` came from."""
        self.first_routine = routine
        """The routine named on the command line."""
        self.window: QWidget | None = None
        self._requests = 0

    def open_machine(self, source: str | Path) -> None:
        """Switch machines. If the file is bad, the present machine stays."""
        if self.station and (writer := self.station.gate.writer):
            log.error("%s is moving the machine: finish or stop it before switching", writer)
            return
        self._requests += 1
        request = self._requests

        def adopt(station: Station) -> None:
            if request != self._requests:
                station.close()
                return
            self._close_station("another machine was opened")
            self.station, self.machine_source = station, str(source)
            self.machine_changed.emit()
            self.bridge.run(
                f"Connecting to {station.spec.name}",
                lambda _: self._connect(station),
                lambda _: self._announce_ready(station),
            )

        self.bridge.run("Opening the machine", lambda _: self._build(load_machine(source)), adopt)

    def open_lattice(self, path: Path) -> None:
        """Make a simulated machine of a Cheetah, Elegant or Bmad file, and switch to it."""

        def switch(made: tuple[Path, list[str]]) -> None:
            machine, notices = made
            for notice in notices:
                log.info("%s: %s", path.name, notice)
            if notices:
                log.warning("%s: All messages lists what was dropped or assumed", path.name)
            self.open_machine(machine)

        target = "accgui.twin.lattice_machine:machine_from_lattice"
        self.bridge.run(
            f"Opening {path.name}", lambda p: run_in_process(target, path, progress=p), switch
        )

    def stop(self, reason: str = "Stop was pressed") -> None:
        if self.station:
            self.station.gate.disarm(reason)

    def with_arming(self, then: Callable[[], object] = bool) -> None:
        """Call `then` once armed. A live machine first shows what may move, and asks."""
        if not (self.station and self.is_ready):
            report(MachineError("no machine is connected yet"))
        elif self.station.gate.is_armed:
            then()
        else:
            show_arming(self.window, self.bridge, self.station, then)

    def request_move(
        self,
        target: Mapping[str, float],
        why: str,
        is_restore: bool = False,
        done: Callable[[Setting], object] = bool,
    ) -> None:
        """Show old → new, and move through the gate if the operator agrees.

        `why` is the dialog's title and the journal's entry. A restore needs no permits.
        """
        station = self.station

        def preview() -> None:
            if station is not None and station is self.station:
                show_move(self.window, self.bridge, station, dict(target), why, is_restore, done)

        self.with_arming(preview)

    def close(self) -> None:
        self._requests += 1
        self._close_station("the window was closed")
        self.bridge.close()

    def _build(self, spec: MachineSpec) -> Station:
        return Station(spec, self.archive.journal)

    def _connect(self, station: Station) -> None:
        station.connect()
        if problem := connection_problem(station):
            log.error("%s", problem)
        elif station.spec.is_simulator:
            station.gate.arm()

    def _announce_ready(self, station: Station) -> None:
        if station is self.station:
            self.is_ready = True
            self.machine_ready.emit()

    def _close_station(self, reason: str) -> None:
        self.is_ready = False
        if self.station:
            self.station.close(reason)
