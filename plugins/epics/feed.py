"""Array channels by low-level subscription: pyepics' `PV` formats every array as text."""

import collections
import functools
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from accgui.machine.waveforms import ArrayUpdate
from accgui.plugins.epics import library
from accgui.plugins.epics.library import ca, dbr

MAX_BACKLOG_BYTES = 128_000_000
_UPDATE_OVERHEAD_BYTES = 200


class EpicsFeed:
    def __init__(self, addresses: list[str], channels: Sequence[str]) -> None:
        library.start(addresses)
        self.dropped = 0
        self._lock = threading.Lock()
        self._backlog: collections.deque[ArrayUpdate] = collections.deque()
        self._backlog_bytes = 0
        self._chids = {name: ca.create_channel(name, connect=False) for name in channels}
        self._subscriptions: dict[str, Any] = {}
        ca.flush_io()

    def take(self) -> list[ArrayUpdate]:
        self._subscribe_to_new_connections()
        with self._lock:
            updates = list(self._backlog)
            self._backlog.clear()
            self._backlog_bytes = 0
        return updates

    def is_connected(self, channel: str) -> bool:
        library.attach_thread()
        return bool(ca.isConnected(self._chids[channel]))

    def close(self) -> None:
        library.attach_thread()
        while self._subscriptions:
            ca.clear_subscription(self._subscriptions.popitem()[1][2])
        self._chids = {}

    def _subscribe_to_new_connections(self) -> None:
        """Subscribing needs the channel's type. After that, it survives reconnections."""
        for name, chid in self._chids.items():
            if name not in self._subscriptions and self.is_connected(name):
                self._subscriptions[name] = ca.create_subscription(
                    chid,
                    use_time=True,
                    mask=dbr.DBE_VALUE,
                    callback=functools.partial(self._enqueue, name),
                )

    def _enqueue(self, channel: str, value: Any = (), timestamp: float = 0.0, **_: Any) -> None:
        update = ArrayUpdate(channel, np.atleast_1d(value), timestamp)
        with self._lock:
            self._backlog.append(update)
            self._backlog_bytes += update.values.nbytes + _UPDATE_OVERHEAD_BYTES
            while self._backlog_bytes > MAX_BACKLOG_BYTES:
                oldest = self._backlog.popleft()
                self._backlog_bytes -= oldest.values.nbytes + _UPDATE_OVERHEAD_BYTES
                self.dropped += 1
