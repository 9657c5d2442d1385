"""Work in a thread."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from accgui.errors import CancelledError

Progress = Callable[[float, str], None]
"""Takes the share done (0 to 1) and the present step. Raises CancelledError once cancelled."""


def silent(share: float, step: str) -> None:
    """The progress of work that nobody watches."""


def part_of(progress: Progress, begin: float, end: float) -> Progress:
    """Progress for a stage that fills only `begin` to `end` of the whole."""
    return lambda share, step: progress(begin + share * (end - begin), step)


class Job:
    """Calls `work(progress)` in a new thread."""

    def __init__(self, title: str, work: Callable[[Progress], Any]) -> None:
        self.title = title
        self.share = 0.0
        self.step = ""
        self.future: Future[Any] = Future()
        self._cancelled = threading.Event()
        # A daemon, so that work stuck in a library cannot hang the exit.
        threading.Thread(target=self._run, args=(work,), name=title, daemon=True).start()

    def cancel(self) -> None:
        self._cancelled.set()

    def _report(self, share: float, step: str) -> None:
        if self._cancelled.is_set():
            raise CancelledError(f"{self.title}: cancelled")
        self.share, self.step = share, step

    def _run(self, work: Callable[[Progress], Any]) -> None:
        try:
            self.future.set_result(work(self._report))
        except Exception as error:
            self.future.set_exception(error)


class LatestOnly:
    """One thread for sliders and drags: a new request replaces the one that still waits."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="latest-only")
        self._waiting: Future[Any] = Future()

    def submit(self, work: Callable[[], Any]) -> Future[Any]:
        self._waiting.cancel()
        self._waiting = self._thread.submit(work)
        return self._waiting

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
