"""The one way from worker threads to the Qt thread."""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from accgui.errors import AccguiError, CancelledError, describe
from accgui.workers import Job, LatestOnly, Progress

log = logging.getLogger(__name__)


def report(error: BaseException, doing: str = "") -> None:
    """Show a failure to the user. The traceback of an unexpected one goes to the log file."""
    if not isinstance(error, AccguiError | OSError):
        log.debug("Unexpected failure", exc_info=error)
    log.error("%s%s", f"{doing}: " if doing else "", describe(error))


class Bridge(QObject):
    """`done` and `failed` are called in the Qt thread, and never after `close`."""

    _posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.jobs: list[Job] = []
        """Those that are running, and that show their progress in the status bar."""
        self._sliders: list[LatestOnly] = []
        self._closed = False
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def post(self, call: Callable[[], object]) -> None:
        """Call this in the Qt thread. Safe from any thread."""
        if not self._closed:
            self._posted.emit(call)

    def run(
        self,
        title: str,
        work: Callable[[Progress], Any],
        done: Callable[[Any], object] = bool,
        failed: Callable[[BaseException], object] = bool,
    ) -> Job:
        """Run `work(progress)` in a thread, with progress and Cancel in the status bar.

        A failure is shown to the user, then passed to `failed`; so is a cancel, silently.
        Work that needs torch calls `run_in_process` from there.
        """
        job = Job(title, work)
        self.jobs.append(job)

        def finish() -> None:
            self.jobs.remove(job)
            self._deliver(job.future, title, done, failed)

        job.future.add_done_callback(lambda _: self.post(finish))
        return job

    def latest_only(
        self, title: str, done: Callable[[Any], object]
    ) -> Callable[[Callable[[], Any]], None]:
        """A submit function for sliders and drags: new work replaces work that still waits."""
        thread = LatestOnly()
        self._sliders.append(thread)

        def submit(work: Callable[[], Any]) -> None:
            if not self._closed:
                thread.submit(work).add_done_callback(
                    lambda future: self.post(lambda: self._deliver(future, title, done, bool))
                )

        return submit

    def close(self) -> None:
        self._closed = True
        for job in self.jobs:
            job.cancel()
        for thread in self._sliders:
            thread.close()

    def _call(self, call: Callable[[], object]) -> None:
        if not self._closed:
            call()

    def _deliver(
        self,
        future: Future[Any],
        title: str,
        done: Callable[[Any], object],
        failed: Callable[[BaseException], object],
    ) -> None:
        if future.cancelled():
            return
        error = future.exception()
        if error is None:
            done(future.result())
            return
        if not isinstance(error, CancelledError):
            report(error, title)
        failed(error)
