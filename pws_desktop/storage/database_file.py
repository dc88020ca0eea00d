"""Opens a database file: connections, creation, migration and the read-only fallback."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock
from peewee import PeeweeException, SchemaManager

from pws_desktop.core.i18n import _
from pws_desktop.core.paths import BACKUP_DIRECTORY_NAME
from pws_desktop.storage import schema
from pws_desktop.storage.errors import (
    CorruptDatabaseError,
    LockedError,
    StorageError,
    UnavailableError,
    to_storage_error,
)
from pws_desktop.storage.lock_waiter import LockWaiter
from pws_desktop.storage.migrations import migrate_database
from pws_desktop.storage.pool import ConnectionPool
from pws_desktop.storage.read_only import ReadOnlySource
from pws_desktop.storage.requirements import require_supported_sqlite
from pws_desktop.storage.statements import build_insert

# The longest transaction of another process, a large import, takes seconds.
_BUSY_TIMEOUT_SECONDS = 60
# SQLite's own wait cannot be interrupted, so a write waits in pieces of this length.
ATTEMPT_SECONDS = 0.1
# How long a reader waits for a lock before it does without.
READER_TIMEOUT_SECONDS = 0.5
_PRAGMAS: tuple[tuple[str, int | str], ...] = (
    ("busy_timeout", _BUSY_TIMEOUT_SECONDS * 1000),
    ("foreign_keys", 1),
    # With WAL, a power failure can lose the last commits but cannot corrupt the file.
    ("synchronous", "normal"),
    ("trusted_schema", 0),
    # Otherwise each savepoint writes its modified pages to a temporary file.
    ("temp_store", "memory"),
    ("journal_size_limit", 32_000_000),
    # In 4 kB pages. Each checkpoint syncs to disk twice.
    ("wal_autocheckpoint", 4000),
)


class DatabaseFile:
    """The connections to one SQLite file. Raises `StorageError` for disk and file errors."""

    def __init__(self, path: Path, *, backup: bool = True, allow_read_only: bool = True) -> None:
        """Open or create `path`. An older format is migrated, after a backup if `backup`.

        With `allow_read_only`, a file that cannot be written to is still opened for reading.
        """
        require_supported_sqlite()
        self.path = path
        self.lock_waiter = LockWaiter()
        self.pool = ConnectionPool(str(path), _PRAGMAS)
        self._lock_timeout = int(dict(_PRAGMAS)["busy_timeout"]) / 1000
        self._backup = backup
        # Set while the file cannot be opened normally. Every write tries that again.
        self._read_only_source: ReadOnlySource | None = None
        self._temporary_copies = ExitStack()
        # Threads queue on this lock, which is faster and fairer than SQLite's busy handler.
        self.write_lock = threading.RLock()
        try:
            if allow_read_only:
                self._open_for_reading()
            else:
                self._initialize_file()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.pool.close_all()
        self._temporary_copies.close()

    @contextmanager
    def connect(self) -> Iterator[Any]:
        """Yield the peewee database with a connection open for this thread."""
        is_outermost = self.pool.is_closed()
        if is_outermost and self._read_only_source and self._read_only_source.is_outdated:
            self._refresh_source()
        try:
            try:
                self.pool.connect(reuse_if_open=True)
                yield self.pool
            finally:
                if is_outermost:
                    self.pool.close()
        except (PeeweeException, sqlite3.Error) as error:
            self._raise_storage_error(error)
            raise

    @property
    def is_read_only(self) -> bool:
        return self._read_only_source is not None

    def execute_sql(self, statement: str, parameters: Sequence[object] = ()) -> list[Any]:
        """Return the result rows of `statement`."""
        return self.run_statement(statement, parameters)[0]

    def run_statement(self, statement: str, parameters: Sequence[object]) -> tuple[list[Any], int]:
        """Return the result rows and the last inserted row ID."""
        if self.pool.is_closed():
            with self.connect():
                return self.run_statement(statement, parameters)
        # Bypasses `connect` and peewee, whose overhead exceeds the time of most statements.
        try:
            cursor = self.pool.connection().execute(statement, parameters)
            return cursor.fetchall(), cursor.lastrowid
        except sqlite3.Error as error:
            self._raise_storage_error(error)
            raise

    def _raise_storage_error(self, error: Exception) -> None:
        if storage_error := to_storage_error(error, self.path):
            raise storage_error from error

    def begin_with_retries(self, stack: ExitStack) -> None:
        attempt = partial(self.begin, stack, ATTEMPT_SECONDS)
        self.lock_waiter.retry_while_locked(attempt, LockedError, self._lock_timeout)

    def begin(self, stack: ExitStack, timeout: float) -> None:
        """Begin a write transaction, which ends with `stack`."""
        self.pool.renew_connection()
        self.execute_sql(f"PRAGMA busy_timeout = {timeout * 1000:.0f}")
        try:
            with self.connect() as db:
                stack.enter_context(db.atomic("IMMEDIATE"))
        finally:
            self.execute_sql(f"PRAGMA busy_timeout = {self._lock_timeout * 1000:.0f}")

    def _open_for_reading(self) -> None:
        try:
            self._probe_file(READER_TIMEOUT_SECONDS)
            self._initialize_file(READER_TIMEOUT_SECONDS)
        except UnavailableError:
            if not self._try_read_only_source():
                self._read_only_source = None
                self.pool.switch_target(str(self.path))
                self._wait_for_file()
                self._initialize_file()

    def _try_read_only_source(self) -> bool:
        # On failure, the caller reports why the file itself cannot be opened.
        with suppress(OSError, sqlite3.Error, UnavailableError):
            if self.path.stat().st_size:
                # Within a process, SQLite would share their `-shm` mapping with the source.
                self.pool.close_idle()
                source = self._temporary_copies.enter_context(closing(ReadOnlySource(self.path)))
                self._read_only_source = source
                self.pool.switch_target(source.uri)
                self._read_format_version()
                return True
        return False

    def _refresh_source(self) -> None:
        """Catch up with another process's changes. A writing thread is doing that already."""
        if self.write_lock.acquire(blocking=False):
            try:
                with suppress(OSError, sqlite3.Error):
                    source = ReadOnlySource(self.path)
                    self._read_only_source = self._temporary_copies.enter_context(closing(source))
                    self.pool.switch_target(source.uri)
            finally:
                self.write_lock.release()

    def open_for_writing(self) -> None:
        """Leave the read-only source, or raise the error that made it necessary."""
        self.pool.close_idle()
        self._wait_for_file()
        # A second instance migrates, so that this one's readers never see the older format.
        with closing(DatabaseFile(self.path, backup=self._backup, allow_read_only=False)) as other:
            other.lock_waiter = self.lock_waiter
            # A full disk or a read-only `-shm` mapping may show only now.
            with other._write():
                pass
        self._read_only_source = None
        self.pool.switch_target(str(self.path))

    def _wait_for_file(self) -> None:
        attempt = partial(self._probe_file, ATTEMPT_SECONDS)
        self.lock_waiter.retry_while_locked(attempt, LockedError, self._lock_timeout)

    def _probe_file(self, timeout: float) -> None:
        """Raise `UnavailableError` unless a normal connection can read the file."""
        # SQLite would give the `-shm` file the same mode, and that would block later writes.
        if self.path.exists() and not os.access(self.path, os.W_OK):
            raise UnavailableError(_("The space cannot be written to") + f" ({self.path})")
        try:
            with closing(sqlite3.connect(self.path, timeout=timeout)) as connection:
                connection.execute("PRAGMA user_version")
        except sqlite3.Error as error:
            self._raise_storage_error(error)
            raise

    def _initialize_file(self, migration_timeout: float | None = None) -> None:
        is_initialized = (
            self.execute_sql("PRAGMA journal_mode") == [("wal",)] and not self._is_empty()
        )
        if is_initialized and self._read_format_version() == schema.FORMAT_VERSION:
            return
        # An idle connection would block the migration of whichever process has the lock.
        self.pool.close_all()
        try:
            # Changing the journal mode fails immediately, ignoring the busy timeout, if another
            # process writes.
            with FileLock(self.path.with_suffix(".lock")):
                if self._is_empty():
                    self.execute_sql("PRAGMA auto_vacuum = incremental")
                    with self._write():
                        self._create_schema()
                if self._read_format_version() < schema.FORMAT_VERSION:
                    self._migrate(migration_timeout)
                self.execute_sql("PRAGMA journal_mode = wal")
        except OSError as error:
            reason = f" ({self.path}: {error.strerror})"
            raise UnavailableError(_("The space cannot be written to") + reason) from error

    def _migrate(self, timeout: float | None) -> None:
        self.pool.close_all()
        backup_directory = self.path.parent / BACKUP_DIRECTORY_NAME if self._backup else None
        try:
            migrate_database(self.path, backup_directory, timeout)
        except (sqlite3.Error, OSError) as error:
            cause = to_storage_error(error, self.path)
            if isinstance(cause, CorruptDatabaseError):
                raise cause from error
            message = _("The space could not be upgraded, and is unchanged: {reason}")
            error_type = UnavailableError if cause or isinstance(error, OSError) else StorageError
            raise error_type(message.format(reason=cause or error)) from error

    def _read_format_version(self) -> int:
        """Return the format version, or raise if the file is foreign or from a newer release."""
        [(application,)] = self.execute_sql("PRAGMA application_id")
        [(version,)] = self.execute_sql("PRAGMA user_version")
        if application != schema.APPLICATION_ID:
            raise StorageError(_("{path} is not a space’s database.").format(path=self.path))
        if version > schema.FORMAT_VERSION:
            raise StorageError(
                _(
                    "{path} has format {found}; this release reads up to {known}. Update the app."
                ).format(path=self.path, found=version, known=schema.FORMAT_VERSION)
            )
        return int(version)

    def _is_empty(self) -> bool:
        return not self.execute_sql("SELECT 1 FROM sqlite_schema LIMIT 1")

    def _create_schema(self) -> None:
        for model in schema.MODELS:
            SchemaManager(model, self.pool).create_all()
        for statement in schema.SCHEMA_STATEMENTS:
            self.execute_sql(statement)
        insert = build_insert(schema.CounterRow, name=schema.BLOB_BYTES)
        self.execute_sql(insert.sql, insert.parameters)
        self.execute_sql(f"PRAGMA application_id = {schema.APPLICATION_ID}")
        self.execute_sql(f"PRAGMA user_version = {schema.FORMAT_VERSION}")

    @contextmanager
    def _write(self) -> Iterator[None]:
        with self.connect(), ExitStack() as stack:
            self.begin_with_retries(stack)
            yield
