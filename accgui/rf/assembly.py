"""From array updates to whole pulses: splits batches, pairs channels, and counts what is lost."""

import collections
from collections.abc import Sequence

import numpy as np

from accgui.machine.waveforms import ArrayUpdate, WaveformSpec
from accgui.rf.pulses import Pulses
from accgui.rf.states import State

_FLOAT32_WRAP = 2**24
_MOST_WAITING = 2000
"""Pulses that one channel may be ahead of its partners."""
_NEVER_PROCESSED_BEFORE = 7e8
"""EPICS stamps a record that was never processed with 1990."""

_Part = tuple[float, float, np.ndarray]
"""One channel's share of a pulse: what it is paired by, its stamp, and its values."""


class Assembler:
    def __init__(self, spec: WaveformSpec) -> None:
        self.lost = 0
        self._spec = spec
        self._shape = (len(spec.signals), spec.samples)
        self._waiting: dict[str, collections.deque[_Part]] = {
            channel: collections.deque() for channel in spec.channel_names
        }
        self._heard: set[str] = set()
        self._last_id: float | None = None
        self._count = 0
        self._period_s = 1 / spec.rate if spec.rate else 0.0
        self._last_stamps: dict[str, float] = {}

    def add(self, updates: Sequence[ArrayUpdate]) -> Pulses | None:
        """The pulses that these updates complete. An array of a wrong length gives one of NaN."""
        parts: list[Pulses] = []
        whole: list[tuple[np.ndarray, float]] = []
        for update in updates:
            is_first = update.channel not in self._heard
            self._heard.add(update.channel)
            if is_first and (not update.values.size or 0 < update.stamp < _NEVER_PROCESSED_BEFORE):
                continue
            if (rows := self._split(update.values)) is None:
                parts += [*self._join(whole), self._wrong_length(update.stamp)]
                whole = []
            elif len(self._waiting) == 1:
                whole.append((rows, update.stamp))
            else:
                self._queue(update, rows)
        parts += self._join(whole)
        if paired := self._pair():
            keys, stamps, values = map(np.array, zip(*paired, strict=True))
            parts.append(self._pulses(values, keys, stamps))
        return Pulses.join(parts) if parts else None

    def _split(self, values: np.ndarray) -> np.ndarray | None:
        length = self._spec.values_per_pulse
        if not values.size or values.size % length or values.dtype.kind not in "iuf":
            return None
        return values.reshape(-1, length).astype(np.result_type(values, np.float32), copy=False)

    def _join(self, arrays: list[tuple[np.ndarray, float]]) -> list[Pulses]:
        """From the rows and stamps of arrays that hold all the signals."""
        if not arrays:
            return []
        values = np.concatenate([rows[:, self._spec.pulse_id :] for rows, _ in arrays])
        ids = np.concatenate([rows[:, 0] for rows, _ in arrays])
        stamps = np.array([stamp for _, stamp in arrays]).repeat([len(rows) for rows, _ in arrays])
        return [self._pulses(values, ids, stamps)]

    def _wrong_length(self, stamp: float) -> Pulses:
        values = np.full((1, *self._shape), np.nan, np.float32)
        pulse = Pulses.unscored(values, np.array([-1]), np.array([stamp]))
        pulse.states[0] = State.WRONG_LENGTH
        return pulse

    def _pulses(self, values: np.ndarray, ids: np.ndarray, stamps: np.ndarray) -> Pulses:
        if self._spec.pulse_id:
            ids = np.where(np.abs(ids) < 2.0**62, ids, -1).astype(np.int64)
            self._count_gaps(ids[ids >= 0])
        else:
            ids = self._count + np.arange(len(values))
        self._count += len(values)
        return Pulses.unscored(values.reshape(-1, *self._shape), ids, stamps)

    def _count_gaps(self, ids: np.ndarray) -> None:
        """Ids may wrap at 2²⁴. Any other step back is a restart of the source."""
        if not len(ids):
            return
        steps = np.diff(ids, prepend=ids[0] if self._last_id is None else self._last_id)
        steps[(steps < -0.99 * _FLOAT32_WRAP) & (steps > -_FLOAT32_WRAP)] += _FLOAT32_WRAP
        self.lost += int(np.sum(steps[steps > 1] - 1))
        self._last_id = ids[-1]

    def _queue(self, update: ArrayUpdate, rows: np.ndarray) -> None:
        waiting = self._waiting[update.channel]
        if self._spec.pulse_id:
            waiting.extend((row[0], update.stamp, row[1:]) for row in rows if np.isfinite(row[0]))
            return
        waiting.extend((update.stamp, update.stamp, row) for row in rows)
        interval = update.stamp - self._last_stamps.get(update.channel, np.inf)
        self._last_stamps[update.channel] = update.stamp
        if interval > 0 and not self._spec.rate:
            known = self._period_s or interval
            self._period_s = known + 0.05 * (min(interval, 2 * known) - known)

    def _pair(self) -> list[_Part]:
        """By id, or else by stamps within half a period. A part with no partner is lost."""
        queues = list(self._waiting.values())
        tolerance = 0.0 if self._spec.pulse_id else self._period_s / 2
        paired = []
        while all(queues):
            keys = [queue[0][0] for queue in queues]
            if max(keys) - min(keys) <= tolerance:
                parts = [queue.popleft() for queue in queues]
                paired.append((*parts[0][:2], np.concatenate([part[2] for part in parts])))
            else:
                # After a wrap or a clock step, the orphan is the one whose successors fall back.
                stepped = [q for q in queues if q[0][0] == max(keys) and q[-1][0] < q[0][0]]
                self._drop(stepped[0] if stepped else queues[keys.index(min(keys))])
        for queue in queues:
            while len(queue) > _MOST_WAITING:
                self._drop(queue)
        return paired

    def _drop(self, queue: collections.deque[_Part]) -> None:
        queue.popleft()
        self.lost += not self._spec.pulse_id  # else the gap in the ids counts it
