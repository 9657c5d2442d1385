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
from accgui.plugins.epics.records import PVA

MAX_BACKLOG_BYTES = 64_000_000
_MOST_BYTES_A_TAKE = 12_000_000
"""A backlog is handed over in parts, since the taker makes copies."""
_UPDATE_OVERHEAD_BYTES = 200


class EpicsFeed:
    def __init__(self, addresses: list[str], channels: Sequence[str]) -> None:
        library.start(addresses)
        self.dropped = 0
        self._lock = threading.Lock()
        self._backlog: collections.deque[ArrayUpdate] = collections.deque()
        self._backlog_bytes = 0
        self._chids = {
            name: ca.create_channel(name, connect=False)
            for name in channels
            if not name.startswith(PVA)
        }
        self._subscriptions: dict[str, Any] = {}
        ca.flush_io()
        self._pva_connected = {name: False for name in channels if name.startswith(PVA)}
        self._pva = None
        if self._pva_connected:
            from accgui.plugins.epics.pv_access import ArraySubscriptions  # opens sockets

            names = [name.removeprefix(PVA) for name in self._pva_connected]
            self._pva = ArraySubscriptions(addresses, names, self._receive_pva)

    def take(self) -> list[ArrayUpdate]:
        self._subscribe_to_new_connections()
        updates = []
        with self._lock:
            left_bytes = max(0, self._backlog_bytes - _MOST_BYTES_A_TAKE)
            while self._backlog_bytes > left_bytes:
                updates.append(self._pop_oldest())
        return updates

    def is_connected(self, channel: str) -> bool:
        if channel in self._pva_connected:
            return self._pva_connected[channel]
        library.attach_thread()
        return bool(ca.isConnected(self._chids[channel]))

    def close(self) -> None:
        library.attach_thread()
        while self._subscriptions:
            ca.clear_subscription(self._subscriptions.popitem()[1][2])
        self._chids = {}
        if self._pva:
            self._pva.close()
            self._pva = None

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

    def _receive_pva(self, name: str, value: Any, stamp: float) -> None:
        self._pva_connected[PVA + name] = value is not None
        if value is not None:
            self._enqueue(PVA + name, value, stamp)

    def _enqueue(self, channel: str, value: Any = (), timestamp: float = 0.0, **_: Any) -> None:
        update = ArrayUpdate(channel, np.atleast_1d(value), timestamp)
        with self._lock:
            self._backlog.append(update)
            self._backlog_bytes += update.values.nbytes + _UPDATE_OVERHEAD_BYTES
            while self._backlog_bytes > MAX_BACKLOG_BYTES:
                self._pop_oldest()
                self.dropped += 1

    def _pop_oldest(self) -> ArrayUpdate:
        oldest = self._backlog.popleft()
        self._backlog_bytes -= oldest.values.nbytes + _UPDATE_OVERHEAD_BYTES
        return oldest
