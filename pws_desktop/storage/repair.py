"""Make a restored database consistent: refill its blobs, and drop what cannot be recovered."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from pws_desktop.core.i18n import _
from pws_desktop.storage import schema
from pws_desktop.storage.database import Database
from pws_desktop.storage.integrity import find_invalid_entries, is_valid_blob
from pws_desktop.storage.statements import build_insert, to_sql_list

# Returns the packed data stored under a digest, unverified, or None.
type BlobReader = Callable[[bytes], bytes | None]


@contextmanager
def open_blob_reader(path: Path) -> Iterator[BlobReader]:
    """Read blobs from a database of any format, even a corrupt one, without changing it."""
    with ExitStack() as resources:
        connection = None
        with suppress(sqlite3.Error):
            # Immutable, so that no WAL or lock file appears. Callers verify what they read.
            connection = sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)
            resources.enter_context(closing(connection))
            connection.execute("PRAGMA writable_schema = 1")

        def read_blob(digest: bytes) -> bytes | None:
            if connection is not None:
                with suppress(sqlite3.Error, MemoryError, UnicodeDecodeError):
                    query = "SELECT CAST(data AS BLOB) FROM blob WHERE digest = ?"
                    for (data,) in connection.execute(query, [digest]):
                        return bytes(data or b"")
            return None

        yield read_blob


def refill_blobs(
    database: Database, digests: dict[int, bytes], read_blob: BlobReader
) -> dict[int, bytes]:
    """Fill the blobs in `digests` from `read_blob`, and return those that are still invalid."""
    remaining = {}
    with database.write():
        for blob_id, digest in digests.items():
            if is_valid_blob(digest, data := read_blob(digest)):
                database.execute_sql("UPDATE blob SET data = ? WHERE id = ?", [data, blob_id])
            else:
                remaining[blob_id] = digest
    return remaining


def drop_unrecoverable_rows(
    database: Database, invalid_blob_ids: Iterable[int]
) -> tuple[list[str], list[str]]:
    """Return the URL of each version that was dropped, and a finding for each other loss."""
    with database.write():
        database.execute_sql("PRAGMA defer_foreign_keys = 1")
        blob_ids = to_sql_list(invalid_blob_ids)
        database.execute_sql(f"DELETE FROM blob WHERE id IN {blob_ids.sql}", blob_ids.params)
        lost_urls = _drop_incomplete_versions(database)
        findings = [*_drop_incomplete_assets(database), *_drop_orphans(database)]
        page_ids = to_sql_list(find_invalid_entries(database))
        database.execute_sql(
            f"DELETE FROM index_entry WHERE page_id IN {page_ids.sql}", page_ids.params
        )
        database.execute_sql(
            "DELETE FROM blob WHERE id NOT IN (SELECT body_id FROM page_version"
            " UNION SELECT text_id FROM page_version UNION SELECT body_id FROM asset)"
        )
        database.execute_sql(
            "REPLACE INTO counter (name, value) SELECT ?, coalesce(sum(length(data)), 0) FROM blob",
            [schema.BLOB_BYTES],
        )
    return lost_urls, findings


def _drop_incomplete_versions(database: Database) -> list[str]:
    is_incomplete = (
        "body_id NOT IN (SELECT id FROM blob) OR text_id NOT IN (SELECT id FROM blob)"
        " OR page_id NOT IN (SELECT id FROM page)"
    )
    has_no_version = (
        "version_id IS NOT NULL"
        " AND NOT EXISTS (SELECT 1 FROM page_version"
        " WHERE id = page.version_id AND page_id = page.id)"
    )
    rows = database.execute_sql(f"SELECT url FROM page WHERE {has_no_version}")
    rows += database.execute_sql(f"DELETE FROM page_version WHERE {is_incomplete} RETURNING url")
    for table in ("index_entry", "shingle", "links"):
        database.execute_sql(
            f"DELETE FROM {table} WHERE page_id IN (SELECT id FROM page WHERE {has_no_version})"
        )
    # An older version takes over. Without validators, the next refresh downloads the page.
    database.execute_sql(
        "UPDATE page SET etag = '', last_modified = '', (version_id, checked_at) ="
        " (SELECT id, saved_at FROM page_version WHERE page_id = page.id"
        " ORDER BY saved_at DESC, id DESC)"
        f" WHERE {has_no_version}"
    )
    return [str(url) for (url,) in rows]


def _drop_incomplete_assets(database: Database) -> Iterator[str]:
    for version_id, reference in database.execute_sql(
        "DELETE FROM asset WHERE body_id NOT IN (SELECT id FROM blob)"
        " RETURNING version_id, reference"
    ):
        for (url,) in database.execute_sql(
            "UPDATE page_version SET missing_asset_count = coalesce(missing_asset_count, 0) + 1,"
            " retry_count = 0, retry_at = 0 WHERE id = ? RETURNING url",
            [version_id],
        ):
            message = _("Missing asset of {url}: {asset}")
            yield message.format(url=str(url).partition("\n")[0], asset=reference)


def _drop_orphans(database: Database) -> Iterator[str]:
    """Delete rows whose parent row is lost. A lost user is recreated instead."""
    foreign_keys = [field for model in schema.MODELS for field in model._meta.refs]
    counts: Counter[str] = Counter()
    for field in sorted(foreign_keys, key=lambda field: field.rel_model is not schema.UserRow):
        table, column = field.model._meta.table_name, field.column_name
        parent = f'SELECT "{field.rel_field.column_name}" FROM "{field.rel_model._meta.table_name}"'
        is_orphan = f'"{column}" IS NOT NULL AND "{column}" NOT IN ({parent})'
        if field.rel_model is schema.UserRow:
            query = f'SELECT DISTINCT {column} FROM "{table}" WHERE {is_orphan}'
            for (user_id,) in database.execute_sql(f"{query} AND typeof({column}) = 'integer'"):
                database.execute(
                    build_insert(schema.UserRow, id=user_id, name=f"recovered-{user_id}")
                )
        if field.null:
            database.execute_sql(f'UPDATE "{table}" SET "{column}" = NULL WHERE {is_orphan}')
        else:
            counts[table] += len(
                database.execute_sql(f'DELETE FROM "{table}" WHERE {is_orphan} RETURNING 1')
            )
    for table, count in (+counts).items():
        message = _("Rows of “{table}” that referred to lost rows were dropped: {count}.")
        yield message.format(table=table, count=count)


def has_user_content(database: Database) -> bool:
    names = ("page", "domain", "site", "watch", "board", "subscription")
    return any(database.execute_sql(f"SELECT 1 FROM {name} LIMIT 1") for name in names)
