"""Watches all of a machine's cavities from one thread. The panel hosts it in its own process."""

import collections
import contextlib
import logging
import sys
import threading
import time

import numpy as np

from accgui.errors import AccguiError, InputError, describe
from accgui.machine.waveforms import Feed, FeedOpener
from accgui.records.database import StorageError
from accgui.rf.cavity import CavityWatch
from accgui.rf.events import EventStore
from accgui.rf.library import Cavity
from accgui.rf.settings import Settings
from accgui.rf.views import Snapshot

ROUND_S = 0.2
"""Pulses are scored in rounds: batches cost far less than single pulses."""
_LEAST_REST_S = 0.01
_LATCH_PERIOD_S = 2.0
_SWITCH_INTERVAL_S = 0.001
"""EPICS' callbacks wait for Python's lock, and the IOC drops arrays while they do."""

log = logging.getLogger(__name__)


class Watch:
    def __init__(self, cavities: list[Cavity], open_feed: FeedOpener, settings: Settings) -> None:
        sys.setswitchinterval(_SWITCH_INTERVAL_S)
        self._machine = cavities[0].machine
        self._store = EventStore()
        self._cavities = {each.name: CavityWatch(each, self._store, settings) for each in cavities}
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._failure = ""
        self._latch_changes = 0
        self._read_latches()
        channels = [channel for each in cavities for channel in each.spec.channel_names]
        self._feed: Feed = open_feed(list(dict.fromkeys(channels)))
        self._thread = threading.Thread(target=self._run, name="RF watch", daemon=True)
        self._thread.start()

    def snapshot(self, shown: str = "", known_revision: int = -1) -> Snapshot:
        """Every cavity's status, with the pulse and history of one if they are new."""
        if self._failure:
            raise AccguiError(f"RF watch failed: {self._failure}")
        with self._lock:
            now, watches = time.monotonic(), self._cavities.values()
            snapshot = Snapshot(
                [watch.status(now) for watch in watches],
                self._feed.dropped,
                self._latch_changes + sum(watch.recorder.saves for watch in watches),
                next((w.recorder.problem for w in watches if w.recorder.problem), ""),
            )
            watch = self._cavities.get(shown)
            if watch is None or watch.history.revision == known_revision:
                return snapshot
            return snapshot._replace(
                pulse=watch.view(), trace=watch.history.trace(now), revision=watch.history.revision
            )

    def recent_pulses(self, cavity: str) -> np.ndarray:
        """Those of the last `learn_span_s` seconds."""
        with self._lock:
            watch = self._cavities[cavity]
            span_s = watch.settings.learn_span_s
            pulses = watch.recent.since(time.monotonic() - span_s)
        if pulses is None:
            raise InputError(f"{cavity} has sent no pulses in the last {span_s:g} s")
        return pulses

    def configure(self, settings: Settings) -> None:
        with self._lock:
            for watch in self._cavities.values():
                watch.configure(settings)

    def load_model(self, cavity: str) -> None:
        with self._lock:
            self._cavities[cavity].load_model()

    def acknowledged(self, everything: bool) -> None:
        """Release the latches of events that were acknowledged in the store."""
        with self._lock:
            for watch in self._cavities.values() if everything else ():
                watch.recorder.forget_unsaved()
            self._read_latches()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        for watch in self._cavities.values():
            watch.recorder.save(time.time())
        self._feed.close()
        self._store.close()

    def _run(self) -> None:
        latches_read_at = began = time.monotonic()
        try:
            while not self._closing.wait(max(_LEAST_REST_S, began + ROUND_S - time.monotonic())):
                began = time.monotonic()
                self._take_round()
                if time.monotonic() - latches_read_at > _LATCH_PERIOD_S:
                    latches_read_at = time.monotonic()
                    self.acknowledged(everything=False)
        except Exception as error:
            log.debug("RF watch failed", exc_info=error)
            self._failure = describe(error)

    def _take_round(self) -> None:
        by_channel = collections.defaultdict(list)
        for update in self._feed.take():
            by_channel[update.channel].append(update)
        now = time.monotonic()
        for watch in self._cavities.values():
            channels = watch.cavity.spec.channel_names
            with self._lock:
                watch.is_connected = all(map(self._feed.is_connected, channels))
                watch.take([update for name in channels for update in by_channel[name]], now)

    def _read_latches(self) -> None:
        """Another console, or a command, may have acknowledged an event."""
        with contextlib.suppress(StorageError):  # the latches then stay as they are
            events = self._store.unacknowledged(self._machine)
            for name, watch in self._cavities.items():
                own = {number for number, cavity in events.items() if cavity == name}
                self._latch_changes += own != watch.recorder.unacknowledged
                watch.recorder.unacknowledged = own
