"""The archive of runs, snapshots and writes: one SQLite file."""

import contextlib
import json
import logging
import sqlite3
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import filelock

from accgui.errors import InputError
from accgui.paths import home
from accgui.records.database import Database
from accgui.records.journal import WriteJournal
from accgui.records.runs import Ending, Evaluation, Mark, RunRecord, Status

_MIGRATIONS = [
    """
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, machine TEXT, routine TEXT, start TEXT,
        units TEXT, best INTEGER, ending TEXT, reason TEXT, notes TEXT, started REAL);
    CREATE TABLE evaluations (
        run_id INTEGER, position INTEGER, time REAL, status TEXT, origin TEXT, note TEXT,
        numbers TEXT, PRIMARY KEY (run_id, position)) WITHOUT ROWID;
    CREATE TABLE marks (run_id INTEGER, position INTEGER, text TEXT, time REAL);
    CREATE INDEX marks_of_run ON marks (run_id);
    CREATE TABLE writes (
        id INTEGER PRIMARY KEY, time REAL, machine TEXT, knob TEXT, channel TEXT, "before" REAL,
        target REAL, who TEXT, why TEXT, run_id INTEGER, outcome TEXT, reached REAL);
    CREATE INDEX writes_of_run ON writes (run_id);
    CREATE TABLE snapshots (
        id INTEGER PRIMARY KEY, machine TEXT, name TEXT, setting TEXT, time REAL);
    CREATE TABLE imports (fingerprint TEXT PRIMARY KEY, run_id INTEGER) WITHOUT ROWID
    """
]
_JSON_FIELDS = ("routine", "start", "units")
_PLAIN_FIELDS = ("name", "machine", "best", "ending", "reason", "notes", "started")
_SUMMARIES = """
    SELECT runs.*, best.numbers AS best_numbers,
        (SELECT max(position) + 1 FROM evaluations WHERE run_id = runs.id) AS count
    FROM runs LEFT JOIN evaluations AS best ON best.run_id = runs.id AND best.position = runs.best
    ORDER BY started DESC, id DESC
"""
_MAX_ID = 2**63 - 1

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Snapshot:
    name: str
    setting: dict[str, float]
    time: float


@dataclass(frozen=True)
class RunSummary:
    header: RunRecord
    """The run without its evaluations and marks."""
    count: int
    """Of evaluations."""
    best_values: dict[str, float]


class Archive:
    def __init__(self, path: Path | None = None, tell: Callable[[str], object] = log.error) -> None:
        """`tell` hears of a damaged file that was set aside."""
        self.database = Database(path or home() / "archive.sqlite", _MIGRATIONS, tell)
        self.journal = WriteJournal(self.database)

    def close(self) -> None:
        self.database.close()

    def add_run(self, record: RunRecord) -> RunRecord:
        """Store a run with all that it holds so far, and return it with its id."""
        with self.database.transaction() as sql:
            return _insert(sql, record)

    def add_imported(self, record: RunRecord, fingerprint: str) -> int:
        """Store a run under the fingerprint of its file, once, and return its id."""
        with self.database.transaction() as sql:
            sql.execute("BEGIN IMMEDIATE")  # another console may be importing the same folder
            run_id = _imported(sql, fingerprint) or _insert(sql, record).id
            sql.execute("INSERT OR IGNORE INTO imports VALUES (?, ?)", (fingerprint, run_id))
        return run_id

    def find_imported(self, fingerprint: str) -> int | None:
        with self.database.transaction() as sql:
            return _imported(sql, fingerprint)

    def summaries(self) -> list[RunSummary]:
        """Every run, newest first."""
        with self.database.transaction() as sql:
            rows = sql.execute(_SUMMARIES).fetchall()
        return [
            RunSummary(_header(row), row["count"] or 0, json.loads(row["best_numbers"] or "{}"))
            for row in rows
        ]

    def annotate(self, run_id: int, name: str | None = None, notes: str | None = None) -> None:
        """Change a run's name or notes. It is safe while the run goes on."""
        if name is not None and not name.strip():
            raise InputError("a run's name must not be empty")
        with self.database.transaction() as sql:
            _header_row(sql, run_id)
            sql.execute(
                "UPDATE runs SET name = coalesce(?, name), notes = coalesce(?, notes) WHERE id = ?",
                (name, notes, run_id),
            )

    def revision(self) -> int:
        """Changes whenever any thread or console has stored something. It costs one `stat`."""
        log_file = Path(f"{self.database.path}-wal")
        return log_file.stat().st_mtime_ns if log_file.exists() else 0

    def update_run(self, record: RunRecord, stored: RunRecord) -> None:
        """Store what `record` has gained since it was `stored`."""
        with self.database.transaction() as sql:
            _store(sql, record, stored)

    def run(self, run_id: int) -> RunRecord:
        with self.database.transaction() as sql:
            sql.execute("BEGIN")  # one view of a run that is still growing
            header = _header_row(sql, run_id)
            rows = sql.execute(
                "SELECT * FROM evaluations WHERE run_id = ? ORDER BY position", (run_id,)
            ).fetchall()
            marks = sql.execute(
                "SELECT position, text, time FROM marks WHERE run_id = ? ORDER BY rowid", (run_id,)
            ).fetchall()
        return replace(
            _header(header),
            evaluations=tuple(_evaluation(row) for row in rows),
            marks=tuple(Mark(*mark) for mark in marks),
        )

    def in_use(self, run_id: int) -> filelock.BaseFileLock:
        """The lock that a live run holds. The system frees it when that console dies."""
        folder = self.database.path.parent / "running"
        return filelock.FileLock(folder / f"{run_id}.lock", timeout=0, thread_local=False)

    @contextlib.contextmanager
    def live_run(self, record: RunRecord) -> Iterator[RunRecord]:
        """Hold a run as this console's own, and give it as stored. A new run is added."""
        with contextlib.ExitStack() as held:
            # Locked before it is committed, or another console would take it for interrupted.
            with self.database.transaction() as sql:
                run_id = record.id or _insert(sql, record).id
                try:
                    held.enter_context(self.in_use(run_id).acquire(timeout=1))
                except filelock.Timeout:
                    raise InputError(f"run {run_id} is running in another console") from None
            yield self.run(run_id)

    def find_interrupted(self) -> list[RunRecord]:
        """Mark the runs whose console was killed, and return those not marked before."""
        with self.database.transaction() as sql:
            rows = sql.execute("SELECT id FROM runs WHERE ending = ?", (Ending.RUNNING,)).fetchall()
        found = []
        for (run_id,) in rows:
            try:
                with self.in_use(run_id):
                    stored = self.run(run_id)
                    if stored.ending is Ending.RUNNING:
                        reason = "the console stopped without ending the run"
                        found.append(replace(stored, ending=Ending.INTERRUPTED, reason=reason))
                        self.update_run(found[-1], stored)
            except filelock.Timeout:
                continue
        return found

    def add_snapshot(self, machine: str, name: str, setting: dict[str, float]) -> None:
        with self.database.transaction() as sql:
            sql.execute(
                "INSERT INTO snapshots (machine, name, setting, time) VALUES (?, ?, ?, ?)",
                (machine, name, json.dumps(setting), time.time()),
            )

    def snapshots(self, machine: str) -> list[Snapshot]:
        """Newest first. A name used again keeps the older snapshot too."""
        with self.database.transaction() as sql:
            rows = sql.execute(
                "SELECT * FROM snapshots WHERE machine = ? ORDER BY id DESC", (machine,)
            ).fetchall()
        return [Snapshot(row["name"], json.loads(row["setting"]), row["time"]) for row in rows]


def _header_row(sql: sqlite3.Connection, run_id: int) -> sqlite3.Row:
    key = run_id if abs(run_id) <= _MAX_ID else None
    row: sqlite3.Row | None = sql.execute("SELECT * FROM runs WHERE id = ?", (key,)).fetchone()
    if row is None:
        raise InputError(f"there is no run {run_id} in the archive")
    return row


def _imported(sql: sqlite3.Connection, fingerprint: str) -> int | None:
    row = sql.execute("SELECT run_id FROM imports WHERE fingerprint = ?", (fingerprint,)).fetchone()
    return row["run_id"] if row else None


def _insert(sql: sqlite3.Connection, record: RunRecord) -> RunRecord:
    record = replace(record, id=sql.execute("INSERT INTO runs DEFAULT VALUES").lastrowid or 0)
    _store(sql, record, RunRecord("", "", {}))
    return record


def _store(sql: sqlite3.Connection, record: RunRecord, stored: RunRecord) -> None:
    is_new = stored.id != record.id
    for name in (*_JSON_FIELDS, *_PLAIN_FIELDS):
        value = getattr(record, name)
        if is_new or value != getattr(stored, name):
            encoded = json.dumps(value) if name in _JSON_FIELDS else value
            sql.execute(f"UPDATE runs SET {name} = ? WHERE id = ?", (encoded, record.id))  # noqa: S608
    known = stored.evaluations
    sql.executemany(
        "INSERT OR REPLACE INTO evaluations VALUES (?, ?, ?, ?, ?, ?, ?)",
        (
            (record.id, index, row.time, row.status, row.origin, row.note, json.dumps(row.values))
            for index, row in enumerate(record.evaluations)
            if index >= len(known) or row is not known[index]
        ),
    )
    sql.executemany(
        "INSERT INTO marks VALUES (?, ?, ?, ?)",
        ((record.id, m.position, m.text, m.time) for m in record.marks[len(stored.marks) :]),
    )


def _header(row: sqlite3.Row) -> RunRecord:
    fields: dict[str, Any] = {name: row[name] for name in ("id", *_PLAIN_FIELDS)}
    fields |= {name: json.loads(row[name]) for name in _JSON_FIELDS}
    fields["ending"] = Ending(row["ending"])
    return RunRecord(**fields)


def _evaluation(row: sqlite3.Row) -> Evaluation:
    values = json.loads(row["numbers"])
    return Evaluation(values, Status(row["status"]), row["origin"], row["note"], row["time"])
