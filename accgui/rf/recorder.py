"""Groups one cavity's alarms into events, archives them, and holds the latch."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from accgui.records.database import StorageError
from accgui.rf.events import Event, EventStore
from accgui.rf.pulses import Pulses
from accgui.rf.states import State

QUIET_S = 2.0
QUIET_PULSES = 3
"""An event ends after this long, and this many pulses, without an alarm."""
PULSES_BEFORE, PULSES_AFTER = 20, 40
STORM_EVENTS = 20
"""With this many unacknowledged, further alarms join the last, so the first is never lost."""
_MOST_CLIP_BYTES = 4_000_000
_SAVE_PERIOD_S = 1.0

Describe = Callable[[Pulses, float], Event]
"""Makes the event for one alarming pulse, at a time."""


def alarming(states: np.ndarray) -> np.ndarray:
    return (states >= State.FAULT) & (states <= State.WRONG_LENGTH)


class Recorder:
    def __init__(self, store: EventStore, describe: Describe) -> None:
        self.event: Event | None = None
        """The latest."""
        self.unacknowledged: set[int] = set()
        self.saves = 0
        self.problem = ""
        self.is_active = False
        self._store, self._describe = store, describe
        self._has_unsaved_alarm = False
        self._before: Pulses | None = None
        self._clip: Pulses | None = None
        self._first_alarm = 0
        self._room = 0
        self._quiet_pulses = 0
        self._saved: Event | None = None
        self._saved_at = 0.0
        self._clip_is_saved = True

    @property
    def is_latched(self) -> bool:
        return self.is_active or self._has_unsaved_alarm or bool(self.unacknowledged)

    def forget_unsaved(self) -> None:
        """An alarm that could not be archived is acknowledged here."""
        self._has_unsaved_alarm = False

    def record(self, pulses: Pulses, now: float) -> None:
        rows = np.flatnonzero(alarming(pulses.states))
        is_storm = self.event is not None and len(self.unacknowledged) >= STORM_EVENTS
        if len(rows) and not (self.is_active or is_storm):
            self._begin(pulses, int(rows[0]), now)
        else:
            self._extend_clip(pulses)
        if len(rows):
            self._count(pulses.scores[rows], now)
        self._quiet_pulses = pulses.number - 1 - rows[-1] if len(rows) else self._quiet_pulses
        self._quiet_pulses += 0 if len(rows) else pulses.number
        self._before = self._leading_up(pulses, pulses.number)

    def tick(self, now: float, has_pulses: bool = True) -> None:
        if self.event is None:
            return
        is_quiet = self._quiet_pulses >= QUIET_PULSES or not has_pulses
        if is_quiet and abs(now - self.event.ended) > QUIET_S:
            self.is_active = False
        if abs(now - self._saved_at) >= _SAVE_PERIOD_S:
            self.save(now)

    def save(self, now: float) -> None:
        if self.event is None or (self.event is self._saved and self._clip_is_saved):
            return
        self._saved_at = now
        try:
            number = self._store.save(self.event, None if self._clip_is_saved else self._clip)
        except StorageError as error:
            self.problem = f"RF events are not being archived: {error}"
            return
        if not self.event.id:
            self.unacknowledged.add(number)
        self._saved = self.event = replace(self.event, id=number)
        self._clip_is_saved, self._has_unsaved_alarm, self.problem = True, False, ""
        self.saves += 1

    def _leading_up(self, pulses: Pulses, end: int) -> Pulses:
        count = min(PULSES_BEFORE, max(1, _MOST_CLIP_BYTES // 3 // pulses.values[0].nbytes))
        earlier = [] if self._before is None or end >= count else [self._before]
        return Pulses.join([*earlier, pulses.rows(slice(end))]).rows(slice(-count, None)).copy()

    def _begin(self, pulses: Pulses, first: int, now: float) -> None:
        self.save(now)
        self._clip = self._leading_up(pulses, first)
        self._first_alarm = self._clip.number
        self._room = min(PULSES_AFTER, max(1, _MOST_CLIP_BYTES // 2 // pulses.values[0].nbytes))
        self.event = replace(self._describe(pulses.rows([first]), now), alarms=0)
        self._has_unsaved_alarm, self._saved_at = True, 0.0
        self._extend_clip(pulses.rows(slice(first, None)))

    def _extend_clip(self, pulses: Pulses) -> None:
        if not self._room or self._clip is None or self.event is None:
            return
        added = pulses.rows(slice(self._room))
        self._room -= added.number
        self._clip, self._clip_is_saved = Pulses.join([self._clip, added]), False
        own = self._clip.rows(slice(self._first_alarm, None))
        worst = self._describe(own.rows([worst_pulse(own)]), self.event.started)
        self.event = replace(
            self.event, state=worst.state, text=worst.text, signature=worst.signature
        )

    def _count(self, scores: np.ndarray, now: float) -> None:
        assert self.event is not None
        peak = float(np.fmax.reduce(scores, initial=self.event.peak_score))
        alarms = self.event.alarms + len(scores)
        self.event = replace(self.event, alarms=alarms, peak_score=peak, ended=now)
        self.is_active = True


def worst_pulse(pulses: Pulses) -> int:
    """The highest score among those that alarm, or among all if none does."""
    scores = np.nan_to_num(pulses.scores, nan=0.0)
    return int(np.lexsort((scores, alarming(pulses.states)))[-1])
