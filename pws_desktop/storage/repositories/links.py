"""Repository of outgoing links and PageRank vectors. Links are deleted with the version."""

from collections.abc import Collection, Iterator
from datetime import datetime

from pws_desktop.models.rank_vectors import RankVector
from pws_desktop.storage.database import Database
from pws_desktop.storage.statements import to_sql_list

_PAGE_BATCH_SIZE = 2000


class LinkRepository:
    def __init__(self, database: Database) -> None:
        self._db = database

    def put(self, page_id: int, serialized: bytes) -> None:
        """Store the result of `serialize_links` for `page_id`."""
        self._db.execute_sql(
            "INSERT OR REPLACE INTO links (page_id, data) SELECT ?1, ?2"
            " WHERE NOT EXISTS (SELECT 1 FROM links WHERE page_id = ?1 AND data = ?2)",
            [page_id, serialized],
        )

    def has_data(self) -> bool:
        return bool(
            self._db.execute_sql("SELECT 1 FROM links UNION ALL SELECT 1 FROM rank_vector LIMIT 1")
        )

    def list_page_keys(self) -> list[tuple[int, str, str | None, str]]:
        """Return the ID, key, redirect target key and site of each non-removed page."""
        return self._db.execute_sql(
            "SELECT id, key, landing_key, site FROM page WHERE removed_at IS NULL ORDER BY id"
        )

    def iter_batches(self) -> Iterator[list[tuple[int, bytes]]]:
        last_page_id = 0
        while rows := self._db.execute_sql(
            "SELECT page_id, data FROM links WHERE page_id > ? ORDER BY page_id LIMIT ?",
            [last_page_id, _PAGE_BATCH_SIZE],
        ):
            yield rows
            last_page_id = rows[-1][0]

    def get_graph_version(self) -> str:
        """Return a string that changes with the link graph, but not on a check or pin."""
        [row] = self._db.execute_sql(
            """SELECT (SELECT max(id) FROM links), (SELECT count(*) FROM links),
               (SELECT max(id) FROM page), (SELECT count(*) FROM page),
               (SELECT group_concat(id) FROM page WHERE removed_at > 0),
               (SELECT group_concat(id || '>' || original_id) FROM page WHERE original_id > 0),
               (SELECT group_concat(id || landing_key) FROM page WHERE landing_key > '')"""
        )
        return repr(row)

    def get_membership_versions(self) -> dict[int, str]:
        """Return, for each non-empty domain, a string that changes with its pages."""
        return dict(
            self._db.execute_sql(
                "SELECT domain_id, group_concat(page_id) FROM membership GROUP BY 1"
            )
        )

    def list_memberships(self, user_id: int, page_ids: Collection[int]) -> list[tuple[int, int]]:
        """Return (page ID, domain ID) for each of `page_ids` and each of its domains."""
        id_list = to_sql_list(page_ids)
        return self._db.execute_sql(
            "SELECT page_id, domain_id FROM membership CROSS JOIN domain ON domain.id = domain_id"
            f" WHERE page_id IN {id_list.sql} AND user_id = ? AND removed_at IS NULL",
            [*id_list.params, user_id],
        )

    def list_aged_pages(
        self, page_ids: Collection[int], now: datetime
    ) -> list[tuple[int, bool, int, float, float, int]]:
        """Return those of `page_ids` that are gone or were last checked at least a day ago.

        Each row is (ID, is gone, change count, changed days, unchanged days, days since the check).
        """
        id_list = to_sql_list(page_ids)
        return self._db.execute_sql(
            """SELECT id, gone, change_count, round(changed_days, 1), round(unchanged_days),
               CAST((? - checked_at) / 86400 AS INTEGER) AS days FROM page"""
            f" WHERE id IN {id_list.sql} AND (gone OR version_id AND days > 0)",
            [now.timestamp(), *id_list.params],
        )

    def get_vector(self, user_id: int, topic_id: int) -> RankVector:
        rows = self._db.execute_sql(
            "SELECT data FROM rank_vector WHERE user_id = ? AND topic = ?", [user_id, topic_id]
        )
        return RankVector.from_bytes(rows[0][0] if rows else b"")

    def get_vector_versions(self, user_id: int) -> dict[int, str]:
        return dict(
            self._db.execute_sql(
                "SELECT topic, version FROM rank_vector WHERE user_id = ?", [user_id]
            )
        )

    def put_vector(self, user_id: int, topic_id: int, version: str, serialized: bytes) -> None:
        self._db.execute_sql(
            "INSERT OR REPLACE INTO rank_vector (user_id, topic, version, data)"
            " VALUES (?, ?, ?, ?)",
            [user_id, topic_id, version, serialized],
        )

    def delete_vector(self, user_id: int, topic_id: int) -> None:
        self._db.execute_sql(
            "DELETE FROM rank_vector WHERE user_id = ? AND topic = ?", [user_id, topic_id]
        )
