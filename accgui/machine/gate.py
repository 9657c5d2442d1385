"""The write gate: it decides whether a machine may be written to, and by whom."""

import contextlib
import logging
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Protocol

from accgui.errors import MachineError
from accgui.machine.backend import Backend, RunsSiteCode
from accgui.machine.claims import claim
from accgui.machine.machine import Machine
from accgui.machine.turn import GateClosedError, Turn
from accgui.records.journal import Outcome, Write

log = logging.getLogger(__name__)


class GateBusyError(MachineError):
    """Another writer holds the gate."""


class Journal(Protocol):
    def announce(self, writes: list[Write]) -> list[int]:
        """Store the writes durably before they are sent, and return their ids."""

    def settle(self, outcomes: Mapping[int, tuple[Outcome, float | None]]) -> None:
        """Store each write's outcome, and the set-point that was reached."""


class WriteGate:
    """Starts disarmed. Once `disarm` has returned, nothing more is sent."""

    def __init__(self, machine: Machine, backend: Backend, journal: Journal) -> None:
        self.machine = machine
        self.journal = journal
        self.armed_knobs: frozenset[str] = frozenset()
        self.on_disarm: list[Callable[[str], None]] = []
        self._backend = backend
        self._lock = threading.RLock()  # held only to send, or to change who may send
        self._claims = contextlib.ExitStack()
        self._turn: Turn | None = None
        self._disarm_count = 0

    @property
    def is_armed(self) -> bool:
        return bool(self.armed_knobs)

    @property
    def writer(self) -> str:
        """Who holds the gate now, or ""."""
        turn = self._turn
        return turn.writer if turn else ""

    @property
    def turn(self) -> Turn | None:
        return self._turn

    def arm(self, knobs: Iterable[str] | None = None) -> None:
        """Allow writes to these knobs too; by default, to all."""
        disarm_count = self._disarm_count
        spec = self.machine.spec
        names = list(spec.knobs if knobs is None else knobs)
        try:
            self._tell_site_code(is_armed=True)
            self.machine.setpoints(names)
            for travel in self.machine.travel(names).values():
                travel.require_writable()
            with self._lock:
                if disarm_count != self._disarm_count:
                    raise GateClosedError("stopped while arming")
                if not spec.is_simulator:
                    added = (spec.knobs[name].channel for name in set(names) - self.armed_knobs)
                    self._claims.enter_context(claim(added))
                self.armed_knobs |= set(names)
        finally:
            self._tell_site_code(self.is_armed)

    def disarm(self, reason: str) -> None:
        """Stop. Safe from any thread, and it never waits for the machine."""
        with self._lock:
            was_armed, self.armed_knobs = self.is_armed, frozenset()
            self._disarm_count += 1
            for listener in list(self.on_disarm):
                listener(reason)
            if self._turn:
                self._turn.end(reason)
            self._tell_site_code(is_armed=False)
            self._claims.close()
        if was_armed:
            log.info("Disarmed: %s", reason)

    def take_turn(self, writer: str, run_id: int | None = None) -> Turn:
        """Become the one writer, until the turn ends or the gate is disarmed."""
        with self._lock:
            if not self.is_armed:
                raise GateClosedError(f"{self.machine.spec.name} is read-only: arm it first")
            if self._turn:
                raise GateBusyError(f"{self._turn.writer} is moving the machine: pause it first")
            self._turn = Turn(self, self._backend, self._lock, writer, run_id)
            return self._turn

    def give_back(self, turn: Turn) -> None:
        """End a turn, and let the next writer in."""
        with self._lock:
            turn.end("the turn is over")
            if self._turn is turn:
                self._turn = None

    def _tell_site_code(self, is_armed: bool) -> None:
        if isinstance(self._backend, RunsSiteCode):
            self._backend.set_armed(is_armed)
