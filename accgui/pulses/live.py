"""Follows a waveform channel of kind `profile`. Only the newest pulse counts: this is a display."""

import contextlib
import logging
import threading
import time
from collections.abc import Iterator

import numpy as np

from accgui.errors import AccguiError, InputError, MachineError, describe
from accgui.machine import MachineSpec, Station
from accgui.machine.waveforms import WaveformSpec
from accgui.pulses.preprocessing import preprocess
from accgui.pulses.shapes import Pulse
from accgui.records.archive import Archive

_POLL_S = 0.1

log = logging.getLogger(__name__)


def profile_names(machine: MachineSpec) -> list[str]:
    return [name for name, spec in machine.waveforms.items() if spec.kind == "profile"]


def follow(machine: MachineSpec, name: str = "") -> Iterator[Pulse]:
    """Each new pulse of the named profile, or the first. Ends with an error if it falls silent."""
    names = profile_names(machine)
    if not names or name not in ("", *names):
        raise InputError(
            f"{machine.name}: no waveform {name and repr(name) + ' '}of kind 'profile'"
        )
    with contextlib.closing(Station(machine, Archive().journal)) as station:
        for news in _listen(station, name or names[0], threading.Event()):
            if isinstance(news, MachineError):
                raise news
            if isinstance(news, Pulse):
                yield news
            else:
                log.warning("%s", news)


class Follower:
    """Listens in a thread. `latest` is the newest pulse, or else a sentence on what is wrong."""

    def __init__(self, station: Station, name: str) -> None:
        self.latest: Pulse | str | None = None
        self._stopped = threading.Event()
        self._thread = threading.Thread(
            target=self._run, args=(station, name), name="live profile", daemon=True
        )
        self._thread.start()

    def close(self) -> None:
        self._stopped.set()
        self._thread.join(0.5)

    def _run(self, station: Station, name: str) -> None:
        try:
            for news in _listen(station, name, self._stopped):
                self.latest = news if isinstance(news, Pulse) else str(news)
        except Exception as error:
            self.latest = describe(error)


def _listen(station: Station, name: str, stopped: threading.Event) -> Iterator[Pulse | AccguiError]:
    spec = station.spec.waveforms[name]
    channel = spec.channel_names[0]
    patience_s = station.spec.timeout + 1 / (spec.rate or 1)
    with contextlib.closing(station.feed_opener()([channel])) as feed:
        heard, has_spoken = time.monotonic(), False
        while not stopped.wait(_POLL_S):
            is_overdue = time.monotonic() - heard > patience_s
            if updates := feed.take():
                heard, has_spoken = time.monotonic(), True
                try:
                    yield _last_pulse(name, spec, updates[-1].values)
                except InputError as error:
                    yield error
            elif (has_spoken or is_overdue) and not feed.is_connected(channel):
                yield MachineError(f"{channel} is disconnected")
            elif is_overdue:
                yield MachineError(f"{channel} has sent nothing for over {patience_s:.0f} s")


def _last_pulse(name: str, spec: WaveformSpec, values: np.ndarray) -> Pulse:
    size = spec.values_per_pulse
    if not values.size or values.size % size or values.dtype.kind not in "iuf":
        channel = spec.channel_names[0]
        raise InputError(f"{channel} sent {values.size} values, and a pulse is {size} numbers")
    first_signal = values[-size:][spec.pulse_id :][: spec.samples]
    period_ps = 1e12 * (spec.sample_period or 0)
    return preprocess(
        first_signal, period_ps * np.arange(spec.samples) if period_ps else None, name
    )
