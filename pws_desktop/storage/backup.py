"""Copy a database that is in use to a new file, and rows from one database to another."""

import sqlite3
import threading
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pws_desktop.storage import schema
from pws_desktop.storage.database import Database
from pws_desktop.storage.errors import CorruptDatabaseError, StorageError
from pws_desktop.storage.statements import to_sql_list
from pws_desktop.storage.store import Store

# Derived from each page's current version.
_DERIVED_MODELS = (schema.IndexEntryRow, schema.ShingleRow, schema.LinksRow)
_TRANSIENT_MODELS = (
    schema.VectorRow,
    schema.RankVectorRow,
    schema.CounterRow,
    schema.JobRow,
    schema.StepRow,
)
_CURRENT_BODIES = """SELECT page.id, key, digest FROM {0}.page
    JOIN {0}.page_version ON page_version.id = page.version_id
    JOIN {0}.blob ON blob.id = page_version.body_id"""
# An index entry also depends on what the user wrote about the page.
_ANNOTATIONS = "SELECT id, title, note, tags FROM {0}.page"


def write_full_backup(database: Database, path: Path, cancel_event: threading.Event) -> None:
    """Write a compacted copy or, if `database` is too damaged for that, a page-by-page copy."""
    try:
        with database.allow_cancellation(cancel_event):
            database.execute_sql("VACUUM INTO ?", [str(path)])
    except StorageError as error:
        # SQLite reports some kinds of corruption as a full disk.
        if not isinstance(error, CorruptDatabaseError) and _passes_quick_check(database):
            # The failure is on the target's disk, but the message names the source.
            raise StorageError(str(error).replace(str(database.path), str(path))) from error
        path.unlink(missing_ok=True)
        with database.connect() as db, closing(sqlite3.connect(path)) as target:
            db.connection().backup(target)


def write_incremental(database: Database, path: Path, base_digests: Collection[str] | None) -> None:
    """Copy every row, but leave the data of the blobs in `base_digests` (None: all) empty."""
    digests = to_sql_list(base_digests or ())
    is_external = "1" if base_digests is None else f"lower(hex(digest)) IN {digests.sql}"
    with (
        closing(Database(path, allow_read_only=False)) as small,
        _attach_database(small, database.path),
    ):
        for model in schema.MODELS:
            if model not in (schema.BlobRow, *_DERIVED_MODELS, *_TRANSIENT_MODELS):
                _copy_rows(small, model)
        small.execute_sql(
            "INSERT INTO main.blob (id, digest, data)"
            f" SELECT id, digest, iif({is_external}, x'', data) FROM other.blob",
            () if base_digests is None else digests.params,
        )
        new_pages = f"SELECT id FROM ({_CURRENT_BODIES.format('main')} WHERE length(data) > 0)"
        for model in _DERIVED_MODELS:
            _copy_rows(small, model, f"page_id IN ({new_pages})")
        # Ids of deleted rows must not be used again after a restore.
        small.execute_sql("DELETE FROM main.sqlite_sequence")
        small.execute_sql(
            "INSERT INTO main.sqlite_sequence (name, seq)"
            " SELECT name, seq FROM other.sqlite_sequence"
        )


def copy_derived_rows(database: Database, full_path: Path) -> None:
    """Complete an incremental database with the derived rows of unchanged versions."""
    unchanged, same_annotations = (
        f"SELECT id FROM ({query.format('main')} INTERSECT {query.format('other')})"
        for query in (_CURRENT_BODIES, _ANNOTATIONS)
    )
    with _attach_database(database, full_path):
        for model in _DERIVED_MODELS:
            present = f"SELECT page_id FROM main.{model._meta.table_name}"
            condition = f"page_id IN ({unchanged}) AND page_id NOT IN ({present})"
            if model is schema.LinksRow:
                condition += " AND id NOT IN (SELECT id FROM main.links)"
            if model is schema.IndexEntryRow:
                condition += f" AND page_id IN ({same_annotations})"
            _copy_rows(database, model, condition)


def restore_versions(store: Store, full_backup_path: Path | None) -> list[str]:
    """Add the page versions of the migrated `full_backup_path` to a format-1 small backup.

    Return the URLs whose latest version is still missing. Format 1 does not record which pages
    had a version, so one that was evicted after the full backup is listed too.
    """
    database = store.database
    fetched = "SELECT url FROM main.page AS new WHERE kilobytes IS NOT NULL"
    if full_backup_path is None:
        return [url for (url,) in database.execute_sql(fetched)]
    common_ids_sql = "(SELECT id FROM other.page JOIN main.page USING (id, key))"
    with _attach_database(database, full_backup_path):
        missing_rows = database.execute_sql(
            f"{fetched} AND NOT EXISTS (SELECT 1 FROM other.page AS old"
            " WHERE old.id = new.id AND old.key = new.key AND old.change_count >= new.change_count"
            " AND (old.version_id IS NOT NULL OR old.checked_at = new.checked_at))"
        )
        _copy_rows(database, schema.PageVersionRow, f"page_id IN {common_ids_sql}")
        _copy_rows(database, schema.AssetRow, "version_id IN (SELECT id FROM main.page_version)")
        _copy_rows(database, schema.ShingleRow, f"page_id IN {common_ids_sql}")
        _copy_rows(database, schema.LinksRow, f"page_id IN {common_ids_sql}")
        _copy_rows(
            database,
            schema.BlobRow,
            "id IN (SELECT body_id FROM main.page_version"
            " UNION SELECT text_id FROM main.page_version"
            " UNION SELECT body_id FROM main.asset)",
        )
        _copy_rows(
            database, schema.IndexEntryRow, "page_id IN (SELECT page_id FROM main.page_version)"
        )
        # The validators must match the restored version, or the server would report it unmodified.
        columns = "version_id, checked_at, etag, last_modified"
        database.execute_sql(
            f"UPDATE page SET ({columns}) ="
            f" (SELECT {columns} FROM other.page AS old WHERE old.id = page.id)"
            " WHERE id IN (SELECT page_id FROM main.page_version)"
        )
    return [url for (url,) in missing_rows]


def _passes_quick_check(database: Database) -> bool:
    try:
        return database.execute_sql("PRAGMA quick_check(1)") == [("ok",)]
    except CorruptDatabaseError:
        return False


@contextmanager
def _attach_database(database: Database, path: Path) -> Iterator[None]:
    """Attach `path` for one transaction, which reads a snapshot of it without a write lock."""
    with database.connect() as db:
        database.execute_sql("ATTACH ? AS other", [str(path)])
        try:
            with db.atomic():
                database.execute_sql("PRAGMA defer_foreign_keys = 1")
                yield
        finally:
            database.execute_sql("DETACH other")


def _copy_rows(database: Database, model: type[schema.Row], condition: str = "1") -> None:
    """Columns are named, because a migrated table orders them differently from a new one."""
    table = model._meta.table_name
    columns = ", ".join(f'"{name}"' for name in model._meta.columns)
    database.execute_sql(
        f'INSERT INTO main."{table}" ({columns})'
        f' SELECT {columns} FROM other."{table}" WHERE {condition}'
    )
