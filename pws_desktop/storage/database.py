"""Transactions, queries and commit notifications on a SQLite database."""

import sqlite3
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from peewee import PeeweeException, chunked

from pws_desktop.core.errors import OperationCancelled
from pws_desktop.models.changes import Change
from pws_desktop.storage.database_file import ATTEMPT_SECONDS, READER_TIMEOUT_SECONDS, DatabaseFile
from pws_desktop.storage.errors import (
    UnavailableError,
)
from pws_desktop.storage.statements import Statement

# Keeps a statement under SQLite's limit of 32,766 parameters.
_INSERT_BATCH_SIZE = 500


class Database:
    """Runs transactions and queries. A `query` is a peewee query or a `Statement`."""

    def __init__(self, path: Path, *, backup: bool = True, allow_read_only: bool = True) -> None:
        """Open or create `path`. See `DatabaseFile` for the options."""
        self._file = DatabaseFile(path, backup=backup, allow_read_only=allow_read_only)
        self.path, self.lock_waiter = path, self._file.lock_waiter
        self.connect = self._file.connect
        self._write_lock = self._file.write_lock
        self._was_write_skipped = False
        self._commit_condition = threading.Condition()
        self.commit_count = 0

    def close(self) -> None:
        self._file.close()

    @contextmanager
    def write(self, change: Change = Change.NOTHING) -> Iterator[None]:
        """Run a write transaction, or a savepoint if nested, and record `change`."""
        with self._write_lock:
            if self._file.is_read_only:
                self._file.open_for_writing()
            with self._transaction(change, self._file.begin_with_retries):
                yield

    def try_write(self, action: Callable[[], object], change: Change = Change.NOTHING) -> bool:
        """Run `action` in a transaction, or return False soon if the space cannot be written to.

        For what reading stores on the side, such as caches and history.
        """
        while not self._write_lock.acquire(timeout=ATTEMPT_SECONDS):
            if self.lock_waiter.is_waiting:
                return False
        try:
            if self._file.is_read_only:
                return False
            timeout = 0 if self._was_write_skipped else READER_TIMEOUT_SECONDS
            with self._transaction(change, partial(self._file.begin, timeout=timeout)):
                action()
        except UnavailableError:
            if self._file.pool.in_transaction():
                raise
            self._was_write_skipped = True
            return False
        finally:
            self._write_lock.release()
        return True

    @contextmanager
    def _transaction(self, change: Change, begin: Callable[[ExitStack], None]) -> Iterator[None]:
        with self.connect() as db:
            is_outermost = not db.in_transaction()
            with ExitStack() as stack:
                if is_outermost:
                    begin(stack)
                    self._was_write_skipped = False
                else:
                    stack.enter_context(db.atomic())
                yield
                for kind in change:
                    db.execute_sql(
                        "INSERT INTO counter (name, value) VALUES (?, 1)"
                        " ON CONFLICT DO UPDATE SET value = value + 1",
                        [kind.name],
                    )
        if is_outermost:
            with self._commit_condition:
                self.commit_count += 1
                self._commit_condition.notify_all()

    @contextmanager
    def read_snapshot(self) -> Iterator[None]:
        """Run several queries against one consistent snapshot."""
        with self.connect() as db, db.atomic():
            yield

    def lock_writes(self) -> AbstractContextManager[object]:
        """Block writes by this process's other threads, without starting a transaction."""
        return self._write_lock

    @contextmanager
    def allow_cancellation(self, cancel_event: threading.Event) -> Iterator[None]:
        """Make running statements raise `OperationCancelled` once `cancel_event` is set."""
        with self.connect() as db:
            db.connection().set_progress_handler(cancel_event.is_set, 10_000)
            try:
                yield
            except PeeweeException, sqlite3.Error:
                if cancel_event.is_set():
                    raise OperationCancelled from None
                raise
            finally:
                db.connection().set_progress_handler(None, 0)

    def execute(self, query: Any) -> int:
        """Execute a write `query`, and return the new row ID if it is an INSERT.

        A peewee UPDATE or DELETE returns its row count.
        """
        if isinstance(query, Statement):
            return self._file.run_statement(query.sql, query.parameters)[1]
        with self.connect() as db:
            result: int = query.execute(db)
            return result

    def insert_rows(
        self, model: Any, rows: Iterable[dict[str, Any]], on_conflict: str = ""
    ) -> None:
        for batch in chunked(rows, _INSERT_BATCH_SIZE):
            query = model.insert_many(batch)
            self.execute(query.on_conflict(on_conflict) if on_conflict else query)

    def fetch_rows(self, query: Any) -> list[Any]:
        """Return the rows of `query` as tuples of Python values."""
        if not isinstance(query, Statement):
            with self.connect() as db:
                return list(query.tuples().execute(db))
        rows, converters = self.execute_sql(query.sql, query.parameters), query.converters
        if not any(converters):
            return rows
        return [
            tuple(
                [
                    convert(value) if convert else value
                    for convert, value in zip(converters, row, strict=True)
                ]
            )
            for row in rows
        ]

    def fetch_column(self, query: Any) -> list[Any]:
        return [row[0] for row in self.fetch_rows(query)]

    def fetch_value(self, query: Any) -> Any:
        """Return the first column of the first row of `query`, or None if it has no rows."""
        rows = self.fetch_rows(query if isinstance(query, Statement) else query.limit(1))
        return rows[0][0] if rows else None

    def execute_sql(self, statement: str, parameters: Sequence[object] = ()) -> list[Any]:
        """Execute raw SQL, for statements that peewee cannot express or builds too slowly."""
        return self._file.run_statement(statement, parameters)[0]

    def get_counters(self) -> Counter[str]:
        """A counter has no row until its first change, and reads as 0."""
        return Counter(dict(self.execute_sql("SELECT name, value FROM counter")))

    def release_free_pages(self) -> None:
        """Return the database's free pages to the file system."""
        with self._write_lock, self.connect() as db:
            if self.execute_sql("PRAGMA freelist_count")[0][0]:
                # The pragma runs to completion only through `executescript`.
                db.connection().executescript("PRAGMA incremental_vacuum")

    def wait_for_commit(self, commit_count: int, timeout: float) -> None:
        """Wait up to `timeout` seconds for this process to exceed `commit_count` commits."""
        with self._commit_condition:
            self._commit_condition.wait_for(lambda: self.commit_count > commit_count, timeout)
