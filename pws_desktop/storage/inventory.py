"""Summarize a database, so that two backups can be compared without extracting them."""

import hashlib
from collections.abc import Collection

from msgspec import Struct, field

from pws_desktop.storage.database import Database
from pws_desktop.storage.statements import to_sql_list

# The tables of what a user creates. Every format has them.
_USER_TABLES = (
    "page",
    "page_version",
    "domain",
    "feedback",
    "site",
    "watch",
    "board",
    "subscription",
)
# Rows that rarely change within one space, and rarely coincide between spaces. Best first.
_IDENTITY_QUERIES = (
    "SELECT id, key, added_at FROM page",
    "SELECT id, feed_id, added_at FROM subscription",
    "SELECT id, name FROM domain",
    "SELECT id, name FROM site",
)


class Inventory(Struct, frozen=True):
    """Digests are hexadecimal. `external_digests` are those of blobs stored without data."""

    row_counts: dict[str, int] = field(name="row_counts")
    last_row_ids: dict[str, int] = field(name="last_row_ids")
    row_hashes: list[list[str]] = field(name="row_hashes")
    stored_digests: list[str] = field(name="stored_digests")
    external_digests: list[str] = field(name="external_digests")

    def is_unrelated_to(self, previous: Inventory) -> bool:
        """Return whether `previous` has content, and none of it is in this database."""
        for hashes, previous_hashes in zip(self.row_hashes, previous.row_hashes, strict=False):
            if previous_hashes:
                return set(hashes).isdisjoint(previous_hashes)
        return False

    def supersedes(self, previous: Inventory) -> bool:
        """Return whether this is a later state of `previous`, with no mass deletion between."""
        return (
            not self.is_unrelated_to(previous)
            and all(self.last_row_ids.get(k, 0) >= v for k, v in previous.last_row_ids.items())
            and all(2 * self.row_counts.get(k, 0) > v for k, v in previous.row_counts.items() if v)
        )


def read_inventory(database: Database) -> Inventory:
    sequences = dict(database.execute_sql("SELECT name, seq FROM sqlite_sequence"))
    digest_query = "SELECT lower(hex(digest)) FROM blob WHERE (length(data) > 0) = ?"
    return Inventory(
        row_counts={
            table: database.execute_sql(f"SELECT count(*) FROM {table}")[0][0]
            for table in _USER_TABLES
        },
        last_row_ids={table: sequences.get(table, 0) for table in _USER_TABLES},
        row_hashes=[
            [hashlib.blake2b(repr(row).encode(), digest_size=8).hexdigest() for row in rows]
            for rows in map(database.execute_sql, _IDENTITY_QUERIES)
        ],
        stored_digests=[digest for (digest,) in database.execute_sql(digest_query, [True])],
        external_digests=[digest for (digest,) in database.execute_sql(digest_query, [False])],
    )


def measure_blob_bytes(database: Database, excluded_digests: Collection[str]) -> int:
    digests = to_sql_list(excluded_digests)
    query = f"SELECT total(length(data)) FROM blob WHERE lower(hex(digest)) NOT IN {digests.sql}"
    return int(database.execute_sql(query, digests.params)[0][0])
