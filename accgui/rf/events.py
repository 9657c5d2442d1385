"""The archive of RF events: one SQLite file of bounded size."""

import json
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from accgui.errors import InputError
from accgui.paths import home
from accgui.records.database import Database
from accgui.rf.kinds import Classifier
from accgui.rf.pulses import Pulses
from accgui.rf.states import State

MOST_EVENTS = 2000
MOST_BYTES = 200_000_000
EXPORT_FORMAT = 1
_MIGRATIONS = [
    """
    CREATE TABLE events (
        id INTEGER PRIMARY KEY AUTOINCREMENT, machine TEXT, cavity TEXT, found TEXT,
        bytes INTEGER DEFAULT 0, acknowledged REAL, label TEXT DEFAULT '', note TEXT DEFAULT '');
    CREATE TABLE clips (id INTEGER PRIMARY KEY, pulses BLOB)
    """
]
_OWN_COLUMNS = ("id", "machine", "cavity", "acknowledged", "label", "note")


@dataclass(frozen=True)
class Event:
    """One cavity's alarms that follow closely on one another."""

    machine: str
    cavity: str
    started: float
    ended: float
    state: State
    text: str
    """Where and how its worst archived pulse deviated."""
    alarms: int = 1
    peak_score: float = float("nan")
    threshold: float = float("nan")
    signals: list[str] = field(default_factory=list)
    sample_period_s: float | None = None
    model: tuple[str, int] | None = None
    """The name and version, in the model store, of the detector that raised it."""
    signature: list[float] = field(default_factory=list)
    id: int = 0
    acknowledged: float | None = None
    label: str = ""
    note: str = ""
    suggestion: str = ""
    """Worked out from the labels whenever events are read."""

    @property
    def kind(self) -> str:
        """The operator's word for it, or else the best one known."""
        if self.label or not self.state.is_deviation:
            return self.label or self.state.text
        return "fault" if self.suggestion in ("", "unknown") else f"probable {self.suggestion}"


class EventStore:
    def __init__(self, path: Path | None = None) -> None:
        self._database = Database(path or home() / "rf-events.sqlite", _MIGRATIONS)

    def close(self) -> None:
        self._database.close()

    def save(self, event: Event, clip: Pulses | None = None) -> int:
        """Add an event, or update what the watch has found. An operator's entries are kept."""
        found = {k: v for k, v in asdict(event).items() if k not in (*_OWN_COLUMNS, "suggestion")}
        with self._database.transaction() as sql:
            insert = "INSERT INTO events (machine, cavity) VALUES (?, ?)"
            number = event.id or sql.execute(insert, (event.machine, event.cavity)).lastrowid or 0
            update = "UPDATE events SET found = ? WHERE id = ?"
            exists = sql.execute(update, (json.dumps(found), number)).rowcount
            if exists and clip is not None:
                arrays = {k: np.ascontiguousarray(v) for k, v in clip._asdict().items()}
                content = safetensors.numpy.save(arrays)
                sql.execute("REPLACE INTO clips VALUES (?, ?)", (number, content))
                sql.execute("UPDATE events SET bytes = ? WHERE id = ?", (len(content), number))
                _prune(sql, number)
        return number

    def events(self, machine: str | None = None, limit: int = MOST_EVENTS) -> list[Event]:
        """Those not yet acknowledged, then the others, each with the newest first."""
        with self._database.transaction() as sql:
            rows = sql.execute(
                "SELECT * FROM events WHERE machine = coalesce(?, machine) "
                "ORDER BY acknowledged IS NOT NULL, id DESC LIMIT ?",
                (machine, limit),
            ).fetchall()
            labelled = sql.execute("SELECT * FROM events WHERE label != ''").fetchall()
        classifier = Classifier((event.signature, event.label) for event in map(_event, labelled))
        return [replace(e, suggestion=classifier.suggest(e.signature)) for e in map(_event, rows)]

    def event(self, number: int) -> Event:
        with self._database.transaction() as sql:
            row = sql.execute("SELECT * FROM events WHERE id = ?", (number,)).fetchone()
        if row is None:
            raise InputError(f"there is no RF event {number}")
        return _event(row)

    def clip(self, number: int) -> Pulses:
        """The pulses before and after the event's first alarm."""
        with self._database.transaction() as sql:
            row = sql.execute("SELECT pulses FROM clips WHERE id = ?", (number,)).fetchone()
        if row is None:
            raise InputError(f"there is no RF event {number}")
        return Pulses(**safetensors.numpy.load(row[0]))

    def unacknowledged(self, machine: str) -> dict[int, str]:
        """The cavity of each such event."""
        query = "SELECT id, cavity FROM events WHERE machine = ? AND acknowledged IS NULL"
        with self._database.transaction() as sql:
            return {row[0]: row[1] for row in sql.execute(query, (machine,))}

    def acknowledge(self, numbers: Sequence[int]) -> None:
        update = "UPDATE events SET acknowledged = ? WHERE id = ? AND acknowledged IS NULL"
        with self._database.transaction() as sql:
            sql.executemany(update, [(time.time(), number) for number in numbers])

    def annotate(self, number: int, label: str, note: str) -> None:
        self.event(number)
        with self._database.transaction() as sql:
            update = "UPDATE events SET label = ?, note = ? WHERE id = ?"
            sql.execute(update, (label.strip(), note.strip(), number))

    def export(self, number: int, path: Path) -> None:
        """As HDF5, which `accgui rf score` and the panel read."""
        import h5py

        event, clip = self.event(number), self.clip(number)
        with path.open("wb+") as content, h5py.File(content, "w") as file:
            for name, column in clip._asdict().items():
                file["pulses" if name == "values" else name] = column
            facts = asdict(event) | {"format": EXPORT_FORMAT, "state": event.state.text}
            facts |= {"model": str(event.model or ""), "state_names": [s.text for s in State]}
            file.attrs.update({name: fact for name, fact in facts.items() if fact is not None})


def _event(row: sqlite3.Row) -> Event:
    found: dict[str, Any] = json.loads(row["found"])
    found |= {"state": State(found["state"]), "model": found["model"] and tuple(found["model"])}
    return Event(**found, **{name: row[name] for name in _OWN_COLUMNS})


def _prune(sql: sqlite3.Connection, spared: int) -> None:
    """The oldest go first; those with a label or note last, and then the unacknowledged."""
    count, size = sql.execute("SELECT count(*), total(bytes) FROM events").fetchone()
    if count <= MOST_EVENTS and size <= MOST_BYTES:
        return
    candidates = sql.execute(
        "SELECT id, bytes FROM events WHERE id != ? "
        "ORDER BY label != '' OR note != '', acknowledged IS NULL, id",
        (spared,),
    ).fetchall()
    for number, its_size in candidates:
        if count <= MOST_EVENTS and size <= MOST_BYTES:
            break
        sql.execute("DELETE FROM events WHERE id = ?", (number,))
        sql.execute("DELETE FROM clips WHERE id = ?", (number,))
        count, size = count - 1, size - its_size
