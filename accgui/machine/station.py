"""One connected machine, with its gate and its monitor."""

import functools
from collections.abc import Mapping
from types import TracebackType
from typing import Self

from accgui.errors import InputError
from accgui.machine.backend import Backend, HasFaults, HasWaveforms, RunsSiteCode, open_backend
from accgui.machine.gate import Journal, WriteGate
from accgui.machine.machine import Machine, Setting
from accgui.machine.monitor import Monitor
from accgui.machine.side_writes import authorise
from accgui.machine.spec import MachineSpec
from accgui.machine.waveforms import FeedOpener
from accgui.workers import Progress, silent


class Station:
    """Built without waiting; `connect`, or a `with` block, waits. It starts disarmed."""

    def __init__(self, spec: MachineSpec, journal: Journal, backend: Backend | None = None) -> None:
        self.spec = spec
        self._backend = backend or open_backend(spec)
        self.machine = Machine(spec, self._backend)
        self.gate = WriteGate(self.machine, self._backend, journal)
        self.monitor = Monitor(self.gate)
        self.site_code = self._backend if isinstance(self._backend, RunsSiteCode) else None
        if self.site_code:
            self.site_code.put_behind(functools.partial(authorise, self.gate))

    def __enter__(self) -> Self:
        try:
            self.connect()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    @property
    def faults(self) -> HasFaults | None:
        return self._backend if isinstance(self._backend, HasFaults) else None

    def connect(self) -> None:
        self._backend.connect()
        self.monitor.start()

    def feed_opener(self) -> FeedOpener:
        if not isinstance(self._backend, HasWaveforms):
            raise InputError(f"the {self.spec.backend} backend has no waveforms")
        return self._backend.feed_opener()

    def move(
        self,
        target: Mapping[str, float],
        why: str,
        expected: Mapping[str, float] | None = None,
        is_restore: bool = False,
        progress: Progress = silent,
    ) -> Setting:
        """An operator's move through the gate. Only a restore goes on without the permits."""

        def check() -> None:
            progress(0, "moving")
            if not is_restore:
                self.machine.next_permit_scan()()
                self.machine.require_permits()

        with self.gate.take_turn("operator") as turn:
            check()
            return turn.move(target, why, expected, between_steps=check)

    def close(self, reason: str = "the machine was closed") -> None:
        self.gate.disarm(reason)
        self.monitor.close()
        self._backend.close()
