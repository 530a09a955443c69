"""`history.sqlite3`. Each piece of work has its own connection, so any thread may call."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from filelock import BaseFileLock, Timeout

from tpsgui.store import migrations
from tpsgui.store.salvage import salvage
from tpsgui.system.errors import UserError
from tpsgui.system.files import damaged_name, keep_aside, replacing
from tpsgui.system.paths import data_dir
from tpsgui.system.privacy import PRIVATE_FILE, make_file, private_lock

Found = TypeVar("Found")
Work = Callable[[sqlite3.Connection], Found]

BUSY_TIMEOUT_S = 10.0
_REPAIR_TIMEOUT_S = 3600.0
_ERASE = "PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)"
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class _DamageError(Exception):
    pass


class _SalvageUnderWayError(Exception):
    pass


@contextmanager
def _naming_damage() -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE_CODES:
            raise _DamageError(error) from error
        raise


def _in_memory(source: sqlite3.Connection | None) -> sqlite3.Connection:
    """In today's schema, for reading a history that is missing or cannot be migrated in place."""
    copy = sqlite3.connect(":memory:", isolation_level=None)
    if source:
        source.backup(copy)
    migrations.migrate(copy)
    return copy


class Database:
    def __init__(self, notify: Callable[[str], None]) -> None:
        self.path = data_dir() / "history.sqlite3"
        self._notify = notify
        self._is_rewritten = False

    def read(self, work: Work[Found]) -> Found:
        """`work` sees one moment of the database. Reading creates no file."""
        return self._run(work, writing=False)

    def write(self, work: Work[Found]) -> Found:
        """`work` is one transaction, on disk on return. It runs again if damage turns up."""
        return self._run(work, writing=True)

    def empty_log(self) -> None:
        """Deleted rows are zeroed in the database, but linger in its log until this."""
        self._run(lambda db: db.executescript(_ERASE), writing=True)

    def _run(self, work: Work[Found], writing: bool) -> Found:
        try:
            with suppress(_DamageError, _SalvageUnderWayError):
                return self._attempt(work, writing, has_salvage_lock=False)
            with self._salvage_lock(_REPAIR_TIMEOUT_S):
                try:  # another thread or process may have salvaged it by now
                    return self._attempt(work, writing, has_salvage_lock=True)
                except _DamageError as damage:
                    self._salvage(str(damage))
                return self._attempt(work, writing, has_salvage_lock=True)
        except (OSError, sqlite3.Error, msgspec.DecodeError, _DamageError) as error:
            verb = "save to" if writing else "read"
            raise UserError(f"Cannot {verb} {self.path}: {self._cause(error)}.") from error

    def _attempt(self, work: Work[Found], writing: bool, has_salvage_lock: bool) -> Found:
        with (
            _naming_damage(),
            self._guarding_log() as guard,
            closing(self._open(writing)) as connection,
        ):
            with connection:
                try:
                    connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
                finally:
                    if writing and not has_salvage_lock:
                        self._give_way_to_salvage()
                result = work(connection)
            guard.close()
            return result

    @contextmanager
    def _guarding_log(self) -> Iterator[ExitStack]:
        """The last connection to close folds the log into the file, unless it is read-only.

        So one that is stays open until the file has proved to be neither newer nor damaged.
        """
        with ExitStack() as guard:
            if self._beside("-wal").exists() and self.path.exists():
                self._checked_version(guard.enter_context(closing(self._connect("mode=ro"))))
            yield guard

    def _open(self, writing: bool) -> sqlite3.Connection:
        if writing:
            make_file(self.path)  # SQLite gives its log the same mode
        elif not self.path.exists():
            return _in_memory(None)
        has_log = self._beside("-wal").exists()
        # In a read-only folder SQLite cannot make its log, and nobody can be writing.
        frozen = not (writing or has_log or os.access(self.path.parent, os.W_OK))
        connection = self._connect("mode=ro&immutable=1" if frozen else "mode=rwc")
        try:
            is_old = self._checked_version(connection) < len(migrations.MIGRATIONS)
            if frozen and is_old:
                with closing(connection):
                    return _in_memory(connection)
            for setting in ("secure_delete = ON", "foreign_keys = ON", "synchronous = FULL"):
                connection.execute(f"PRAGMA {setting}")
            if is_old:
                with self._lock(_REPAIR_TIMEOUT_S):  # SQLite would not wait for a long migration
                    connection.execute("PRAGMA journal_mode = WAL")
                    migrations.migrate(connection)
            if not (frozen or self._is_rewritten):
                self._rewrite_once(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _rewrite_once(self, connection: sqlite3.Connection) -> None:
        """Spare room in a migrated file can hold old secrets, so the file is written afresh.

        Only that turns auto_vacuum on, so after a crash or a full disk it is tried again.
        """
        self._is_rewritten = True
        if not connection.execute("PRAGMA auto_vacuum").fetchone()[0]:
            with suppress(sqlite3.OperationalError), self._lock(_REPAIR_TIMEOUT_S):
                connection.executescript(f"PRAGMA auto_vacuum = INCREMENTAL; VACUUM; {_ERASE}")

    def _connect(self, query: str, path: Path | None = None) -> sqlite3.Connection:
        address = f"{(path or self.path).as_uri()}?{query}"
        return sqlite3.connect(address, timeout=BUSY_TIMEOUT_S, isolation_level=None, uri=True)

    def _checked_version(self, connection: sqlite3.Connection) -> int:
        version = migrations.version_of(connection)
        if version > len(migrations.MIGRATIONS):
            raise UserError(
                f"{self.path} is from a newer tpsgui and was left untouched. Upgrade tpsgui."
            )
        # Read together, since another process may be creating the tables right now.
        query = "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
        version, tables = connection.execute(query).fetchone()
        if version < 0 or bool(version) != bool(tables):
            raise _DamageError("it is not a tpsgui history")
        return int(version)

    def _give_way_to_salvage(self) -> None:
        """A commit between a salvage's copy and its swap would be lost."""
        try:
            with self._salvage_lock(0):
                return
        except Timeout:
            raise _SalvageUnderWayError from None

    def _salvage(self, damage: str) -> None:
        """The swap goes through SQLite, so other processes' open connections stay valid."""
        kept = self._keep_original()
        reading = "mode=ro" if Path(f"{kept}-wal").exists() else "mode=ro&immutable=1"
        scratch = self._beside(".salvaged")
        scratch.unlink(missing_ok=True)  # left by a salvage that was killed
        make_file(scratch)
        make_file(self.path)
        with ExitStack() as stack:
            stack.callback(scratch.unlink, missing_ok=True)
            damaged = stack.enter_context(closing(self._connect(reading, kept)))
            fresh = stack.enter_context(closing(self._connect("mode=rwc", scratch)))
            fresh.executescript("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF")
            account = salvage(damaged, fresh)
            live = stack.enter_context(closing(self._connect("mode=rwc")))
            with self._lock(BUSY_TIMEOUT_S):
                live.execute("PRAGMA journal_mode = WAL")
                fresh.backup(live)
        self._notify(f"The history was damaged ({damage}). {account} The original is now {kept}.")

    def _keep_original(self) -> Path:
        try:
            with _naming_damage(), self._guarding_log(), closing(self._connect("mode=rw")) as live:
                self._checked_version(live)
                live.executescript("BEGIN IMMEDIATE; ROLLBACK")  # waits out a commit under way
                kept = damaged_name(self.path)
                with (
                    replacing(kept, PRIVATE_FILE) as scratch,
                    closing(sqlite3.connect(scratch)) as copy,
                ):
                    live.backup(copy)  # page by page, the bad ones too
        except _DamageError:  # it does not even open, so no process can be using it
            kept = keep_aside(self.path)
            for suffix in ("-wal", "-shm"):
                if self._beside(suffix).exists():
                    self._beside(suffix).rename(f"{kept}{suffix}")
        return kept

    def _salvage_lock(self, timeout_s: float) -> BaseFileLock:
        return private_lock(self.path.with_suffix(".salvage.lock"), timeout_s)

    def _beside(self, suffix: str) -> Path:
        return self.path.with_name(self.path.name + suffix)

    def _lock(self, timeout_s: float) -> BaseFileLock:
        return private_lock(self.path.with_suffix(".lock"), timeout_s)

    def _cause(self, error: Exception) -> str:
        if isinstance(error, OSError):
            return error.strerror or str(error).rstrip(".")
        if self.path.parent.is_dir() and not os.access(self.path.parent, os.W_OK):
            return "its folder is read-only"
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        return {
            sqlite3.SQLITE_FULL: "the disk is full",
            sqlite3.SQLITE_IOERR: "the disk is full or failing",
            sqlite3.SQLITE_BUSY: "another program keeps it locked",
            sqlite3.SQLITE_READONLY: "it is read-only",
        }.get(code, str(error))
