"""A run, or a sequence of runs, at work in its own thread."""

from collections.abc import Callable
from concurrent.futures import wait

from accgui.machine import Station
from accgui.tuning.run import Run
from accgui.tuning.sequence import SequenceRun
from accgui.workers import Job

_PATIENCE_S = 0.8


class Runner:
    """It stays out of the status bar: a Cancel there could hide a run that still writes."""

    def __init__(
        self, work: Run | SequenceRun, execute: Callable[[], object], station: Station
    ) -> None:
        self.station = station
        self._work = work
        self._earlier = work.run if isinstance(work, SequenceRun) else None
        self.future = Job("Tuning", lambda _: execute()).future

    @property
    def run(self) -> Run | None:
        """None while a sequence is before its first section."""
        run = self._work if isinstance(self._work, Run) else self._work.run
        return None if run is self._earlier else run

    def stop(self, reason: str) -> None:
        """As Stop does, and then wait a moment for the run to archive its ending."""
        if not self.future.done():
            self.station.gate.disarm(reason)
            wait([self.future], _PATIENCE_S)
