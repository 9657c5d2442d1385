"""Keeps what a full disk has refused, and stores it once there is room."""

import atexit
import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path

from accgui.errors import AccguiError

_RETRY_S = 0.5

log = logging.getLogger(__name__)


class Backlog:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._waiting: list[Callable[[], object]] = []
        self._lock = threading.Lock()

    def add(self, store: Callable[[], object]) -> None:
        """`store` is called again and again, until it raises no AccguiError."""
        with self._lock:
            self._waiting.append(store)
            if len(self._waiting) > 1:
                return
            atexit.register(self._try_a_last_time)
        log.error("%s cannot be written. What it lacks is kept while accgui is open", self._path)
        threading.Thread(target=self._keep_trying, name="backlog", daemon=True).start()

    def _keep_trying(self) -> None:
        time.sleep(_RETRY_S)
        while not self._flush():
            time.sleep(_RETRY_S)
        log.info("%s is complete again", self._path)

    def _try_a_last_time(self) -> None:
        if not self._flush():
            log.error("%s still cannot be written, and lacks its latest entries", self._path)

    def _flush(self) -> bool:
        with self._lock:
            try:
                while self._waiting:
                    self._waiting[0]()
                    del self._waiting[0]
            except AccguiError:
                return False
            atexit.unregister(self._try_a_last_time)
            return True
