"""Integrity checks of a space's database."""

import sqlite3
import threading
from collections.abc import Iterator
from functools import partial

from pws_desktop.core.errors import OperationCancelled
from pws_desktop.core.i18n import _
from pws_desktop.storage.blobs import compute_digest, decompress_bytes
from pws_desktop.storage.database import Database
from pws_desktop.storage.errors import CorruptDatabaseError, StorageError
from pws_desktop.storage.schema import BLOB_BYTES, MODELS

_REFERENCING_URLS_SQL = """SELECT DISTINCT url FROM page_version
    WHERE ? IN (body_id, text_id) OR id IN (SELECT version_id FROM asset WHERE body_id = ?)
    LIMIT 3"""


def check_integrity(
    database: Database, cancel_event: threading.Event, *, may_write: bool = False
) -> list[str]:
    """Return a message for each integrity problem, or an empty list if there is none."""
    problems: list[str] = []
    try:
        with database.allow_cancellation(cancel_event):
            if find_mismatched_tables(database):
                raise CorruptDatabaseError(database.path)
            problems += _check_file(database)
            problems += _check_invariants(database)
            problems += _check_blobs(database, cancel_event)
            _check_fulltext_index(database, may_write)
    except CorruptDatabaseError as error:
        # A full disk or a lock is not corruption, and propagates.
        problems.append(error.summary)
    return problems


def _check_file(database: Database) -> Iterator[str]:
    for (message,) in database.execute_sql("PRAGMA integrity_check(10)"):
        if message != "ok":
            yield _("The database file is damaged: {finding}").format(finding=message)
    for table in {row[0] for row in database.execute_sql("PRAGMA foreign_key_check")}:
        yield _("Rows of “{table}” refer to rows that are missing.").format(table=table)


def _check_invariants(database: Database) -> Iterator[str]:
    for violation_sql, message in (
        (
            "SELECT 1 FROM page WHERE version_id IS NOT NULL"
            " AND NOT EXISTS (SELECT 1 FROM page_version"
            " WHERE id = page.version_id AND page_id = page.id)",
            _("A page’s copy is missing."),
        ),
        (
            "SELECT id FROM page WHERE id NOT IN (SELECT page_id FROM index_entry)"
            " OR id NOT IN (SELECT id FROM fulltext_docsize)"
            " UNION SELECT id FROM fulltext_docsize WHERE id NOT IN (SELECT id FROM page)",
            _("The search index does not match the pages."),
        ),
        (
            f"SELECT 1 FROM counter WHERE name = '{BLOB_BYTES}'"
            " AND value != (SELECT total(length(data)) FROM blob)",
            _("The count of bytes in use is wrong."),
        ),
    ):
        if database.execute_sql(f"{violation_sql} LIMIT 1"):
            yield message


def _check_blobs(database: Database, cancel_event: threading.Event) -> Iterator[str]:
    for blob_id in find_invalid_blobs(database, cancel_event):
        urls = [
            row[0].partition("\n")[0]
            for row in database.execute_sql(_REFERENCING_URLS_SQL, [blob_id] * 2)
        ]
        yield _("A saved copy is damaged: {urls}").format(urls=", ".join(urls))
    if find_invalid_entries(database):
        yield _("The search index is damaged.")


def _check_fulltext_index(database: Database, may_write: bool) -> None:
    """FTS5's own check needs the write lock. From SQLite 3.44, `integrity_check` includes it."""
    database.execute_sql("SELECT 1 FROM fulltext WHERE fulltext MATCH 'a' LIMIT 1")
    check = partial(
        database.execute_sql, "INSERT INTO fulltext (fulltext) VALUES ('integrity-check')"
    )
    if may_write:
        with database.write():
            check()
    elif sqlite3.sqlite_version_info < (3, 44):
        database.try_write(check)


def find_mismatched_tables(database: Database) -> list[str]:
    """Return the tables that lack a column of their model."""
    return [
        model._meta.table_name
        for model in MODELS
        if model._meta.columns.keys()
        - {row[1] for row in database.execute_sql(f'PRAGMA table_info("{model._meta.table_name}")')}
    ]


def find_invalid_blobs(database: Database, cancel_event: threading.Event) -> dict[int, bytes]:
    """Return the digest, by id, of each blob whose data does not match it."""
    digests = {}
    with database.connect() as db:
        for blob_id, digest, data in db.execute_sql(
            "SELECT id, CAST(digest AS BLOB), CAST(data AS BLOB) FROM blob"
        ):
            if cancel_event.is_set():
                raise OperationCancelled
            if not is_valid_blob(digest, data):
                digests[blob_id] = digest
    return digests


def find_invalid_entries(database: Database) -> list[int]:
    """Return the ids of the pages whose index entry cannot be decompressed."""
    with database.connect() as db:
        rows = db.execute_sql("SELECT page_id, CAST(data AS BLOB) FROM index_entry")
        return [page_id for page_id, packed in rows if _try_decompress(packed) is None]


def is_valid_blob(digest: bytes, packed: object) -> bool:
    return (data := _try_decompress(packed)) is not None and compute_digest(data) == digest


def _try_decompress(data: object) -> bytes | None:
    try:
        return decompress_bytes(data) if isinstance(data, bytes) else None
    except StorageError:
        return None


def has_valid_structure(database: Database, cancel_event: threading.Event) -> bool:
    """Return whether the schema and the b-trees are intact, whatever the rows hold."""
    with database.allow_cancellation(cancel_event):
        return not find_mismatched_tables(database) and database.execute_sql(
            "PRAGMA integrity_check(1)"
        ) == [("ok",)]
