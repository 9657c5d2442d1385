"""The console's end of the waveform process: asks it for news in a thread, and keeps the latest."""

import contextlib
import logging
import threading
import time
from typing import Any

from accgui.errors import AccguiError, CancelledError
from accgui.machine.waveforms import FeedOpener
from accgui.rf.library import Cavity
from accgui.rf.settings import Settings
from accgui.rf.states import State
from accgui.rf.views import Snapshot
from accgui.workers import Worker

_POLL_S = 0.1
_START_TIMEOUT_S = 120.0
_TIMEOUT_S = 30.0
_RETRY_S = 2.0
_STALE_S = 5.0
_PERMITTED = (State.NORMAL, State.DRIFT)

log = logging.getLogger(__name__)


class Link:
    def __init__(self, cavities: list[Cavity], open_feed: FeedOpener, settings: Settings) -> None:
        self.settings = settings
        self.shown = ""
        """The cavity whose pulses are wanted."""
        self._latest: tuple[float, Snapshot] | None = None
        self.detail: tuple[str, Snapshot] | None = None
        """A cavity's name, and the last snapshot that held its pulse."""
        self.problem = ""
        self._closing = threading.Event()
        self._worker = Worker("RF watch", "accgui.rf.watch:Watch", cavities, open_feed, settings)
        self._configured: tuple[int | None, Settings] | None = None
        threading.Thread(target=self._poll, name="RF link", daemon=True).start()

    @property
    def snapshot(self) -> Snapshot | None:
        """None while the process starts or does not answer: old news must not look normal."""
        latest = self._latest
        return latest[1] if latest and time.monotonic() - latest[0] < _STALE_S else None

    @property
    def pid(self) -> int | None:
        return self._worker.pid

    def call(self, method: str, *args: Any) -> Any:
        """Of the Watch. It waits, so it is for jobs."""
        return self._worker.call(method, *args, timeout_s=_START_TIMEOUT_S)

    def why_no_permit(self) -> str:
        if (snapshot := self.snapshot) is None:
            return "RF watch is not scoring"
        for cavity in snapshot.cavities:
            if cavity.is_latched:
                return f"{cavity.name} has an RF alarm"
            if cavity.state not in _PERMITTED:
                return f"{cavity.name}: {cavity.state.text}"
        return ""

    def close(self) -> None:
        self._closing.set()
        self._worker.close()
        self._latest = None

    def _poll(self) -> None:
        with contextlib.suppress(CancelledError):
            while not self._closing.wait(_RETRY_S if self.problem else _POLL_S):
                try:
                    self._ask()
                    self.problem = ""
                except CancelledError:
                    raise
                except AccguiError as error:
                    if str(error) != self.problem:
                        log.error("%s", error)
                    self._latest, self.problem = None, str(error)
                    self._worker.kill()

    def _ask(self) -> None:
        shown, detail = self.shown, self.detail
        known = detail[1].revision if detail and detail[0] == shown else -1
        timeout_s = _TIMEOUT_S if self.snapshot else _START_TIMEOUT_S
        self._configure()
        snapshot = self._worker.call("snapshot", shown, known, timeout_s=timeout_s)
        if snapshot.revision >= 0:
            self.detail = shown, snapshot
        if snapshot.problem and snapshot.problem != (self.snapshot and self.snapshot.problem):
            log.error("%s", snapshot.problem)
        self._latest = time.monotonic(), snapshot

    def _configure(self) -> None:
        """A restarted process has the settings that the first one began with."""
        wanted = self._worker.pid, self.settings
        if wanted != self._configured:
            self.call("configure", wanted[1])
            self._configured = wanted
