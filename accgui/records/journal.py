"""The journal of writes: who moved what, when, from where to where, why, and how it went."""

import math
import sqlite3
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum

from accgui.records.database import Database, StorageError


class Outcome(StrEnum):
    UNKNOWN = "unknown"
    """Journalled, and the console died before it knew more."""
    NOT_SENT = "not sent"
    UNCONFIRMED = "unconfirmed"
    CONFIRMED = "confirmed"


@dataclass(frozen=True, slots=True)
class Write:
    machine: str
    knob: str
    channel: str
    before: float
    target: float
    who: str
    why: str
    run_id: int | None = None
    time: float = field(default_factory=time.time)
    outcome: str = Outcome.UNKNOWN
    reached: float | None = None


_COLUMNS = tuple(Write.__dataclass_fields__)
_INSERT = f"INSERT INTO writes ({', '.join(_COLUMNS)}) VALUES (:{', :'.join(_COLUMNS)})"  # noqa: S608


class WriteJournal:
    def __init__(self, database: Database) -> None:
        self._database = database

    def announce(self, writes: list[Write]) -> list[int]:
        with self._database.transaction() as sql:
            return [sql.execute(_INSERT, asdict(write)).lastrowid or 0 for write in writes]

    def settle(self, outcomes: Mapping[int, tuple[Outcome, float | None]]) -> None:
        rows = [(outcome, reached, key) for key, (outcome, reached) in outcomes.items()]

        def store() -> None:
            with self._database.transaction() as sql:
                sql.executemany("UPDATE writes SET outcome = ?, reached = ? WHERE id = ?", rows)

        try:
            store()
        except StorageError:  # meanwhile the writes stay on record, as "unknown"
            self._database.backlog.add(store)

    def writes(self, run_id: int | None = None, limit: int = -1) -> list[Write]:
        """The latest writes, of one run or of all, oldest first."""
        with self._database.transaction() as sql:
            rows = sql.execute(
                "SELECT * FROM writes WHERE :run IS NULL OR run_id = :run "
                "ORDER BY id DESC LIMIT :limit",
                {"run": run_id, "limit": limit},
            ).fetchall()
        return [_write(row) for row in reversed(rows)]


def _write(row: sqlite3.Row) -> Write:
    fields = {column: row[column] for column in _COLUMNS}
    fields |= {key: math.nan for key in ("before", "target") if row[key] is None}  # SQL has no NaN
    return Write(**fields)
