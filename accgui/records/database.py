"""A versioned SQLite file that threads and consoles can share."""

import contextlib
import logging
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from accgui.errors import AccguiError, InputError
from accgui.paths import set_aside
from accgui.records.backlog import Backlog

_BUSY_TIMEOUT_S = 10
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

log = logging.getLogger(__name__)


class StorageError(AccguiError):
    """The disk is full, or the file is locked or damaged."""


class Database:
    """`migrations[n]` is the SQL that takes format n to n + 1; format 0 is an empty file."""

    def __init__(
        self, path: Path, migrations: list[str], tell: Callable[[str], object] = log.error
    ) -> None:
        self.path = path
        self.backlog = Backlog(path)
        # Checking every page is too slow for each start, so damage that is met leaves this file.
        self._suspicion = Path(f"{path}.suspect")
        with self._plain_errors(), filelock.FileLock(f"{path}.lock", _BUSY_TIMEOUT_S):
            if self._is_damaged():
                tell(f"{path} is damaged, and was set aside as {self._set_aside().name}")
            self._suspicion.unlink(missing_ok=True)
            self._keep_open = self._prepare(migrations)
            self._inode = path.stat().st_ino

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing, and on the disk when the block ends. Readers never block a writer."""
        with self._plain_errors():
            # In the file that took its place, this console's ids would mean other runs.
            if not self.path.exists() or self.path.stat().st_ino != self._inode:
                raise StorageError(f"{self.path} was set aside or removed: restart accgui")
            with contextlib.closing(self._connect()) as connection, connection:
                yield connection

    def close(self) -> None:
        self._keep_open.close()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, _BUSY_TIMEOUT_S, check_same_thread=False)
        connection.row_factory = sqlite3.Row
        return connection

    def _is_damaged(self) -> bool:
        try:
            with contextlib.closing(self._connect()) as connection:
                connection.execute("SELECT count(*) FROM sqlite_master").fetchone()
                if not self._suspicion.exists():
                    return False
                return bool(connection.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok")
        except sqlite3.Error as error:
            if _means_damage(error):
                return True
            raise

    def _prepare(self, migrations: list[str]) -> sqlite3.Connection:
        """The connection stays open, which spares each transaction a checkpoint of the log."""
        with contextlib.ExitStack() as on_failure:
            connection = on_failure.enter_context(contextlib.closing(self._connect()))
            (found,) = connection.execute("PRAGMA user_version").fetchone()
            if found > len(migrations):
                raise InputError(f"{self.path} has format {found}: open it with a newer accgui")
            connection.execute("PRAGMA journal_mode = WAL")
            for version, script in enumerate(migrations[found:], start=found + 1):
                connection.executescript(
                    f"BEGIN; {script}; PRAGMA user_version = {version}; COMMIT"
                )
            connection.execute("SELECT count(*) FROM sqlite_master").fetchone()
            on_failure.pop_all()
            return connection

    def _set_aside(self) -> Path:
        target = set_aside(self.path)
        with contextlib.suppress(FileNotFoundError):
            Path(f"{self.path}-wal").rename(f"{target}-wal")
        Path(f"{self.path}-shm").unlink(missing_ok=True)  # another console may still have it open
        return target

    @contextlib.contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if not _means_damage(error):
                raise StorageError(f"{self.path}: {error}") from error
            with contextlib.suppress(OSError):
                self._suspicion.touch()
            raise StorageError(
                f"{self.path} is damaged: restart accgui, which will set it aside"
            ) from error


def _means_damage(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED  # the rest is a subcode
