"""Repository of page term vectors and embeddings, deleted with the page's index entry."""

from collections.abc import Iterable, Mapping

from pws_desktop.storage.database import Database
from pws_desktop.storage.schema import PhraseRow
from pws_desktop.storage.statements import Statement, aggregate_ids, to_sql_list

_NOT_REMOVED_SQL = "page_id NOT IN (SELECT id FROM page WHERE removed_at > 0)"


class VectorRepository:
    def __init__(self, database: Database) -> None:
        self._db = database
        # Packed terms by page id, which could not be stored. They count as if they had been.
        self.unsaved_terms: Mapping[int, bytes] = {}

    def list_pages_without_terms(self) -> list[int]:
        rows = self._db.execute_sql(
            "SELECT id FROM page WHERE id NOT IN (SELECT page_id FROM vector)"
        )
        return [row[0] for row in rows]

    def put_terms(self, terms: Mapping[int, bytes]) -> None:
        for page_id, serialized in terms.items():
            self._db.execute_sql(
                "INSERT OR IGNORE INTO vector (page_id, terms, is_embedded) VALUES (?, ?, 0)",
                [page_id, serialized],
            )

    def get_pending_vector_ids(self, first_page_id: int = 0, limit: int = -1) -> dict[int, int]:
        """Map page IDs, ascending, to the IDs of their vectors that are not yet embedded."""
        return dict(
            self._db.execute_sql(
                "SELECT page_id, id FROM vector WHERE is_embedded = 0"
                f" AND page_id >= ? AND {_NOT_REMOVED_SQL} ORDER BY page_id LIMIT ?",
                [first_page_id, limit],
            )
        )

    def put_embedding(self, vector_id: int, embedding: bytes | None) -> None:
        """Store `embedding`, or None if the model cannot embed the page.

        Does nothing if the page has changed, because `vector_id` then no longer exists.
        """
        self._db.execute_sql(
            "UPDATE vector SET embedding = ?, is_embedded = 1 WHERE id = ?", [embedding, vector_id]
        )

    def list_all(self) -> list[tuple[int, bytes, bytes | None]]:
        """Return (page ID, terms, embedding) of each non-removed page, by page ID."""
        rows = self._db.execute_sql(
            f"SELECT page_id, terms, embedding FROM vector"
            f" WHERE {_NOT_REMOVED_SQL} ORDER BY page_id"
        )
        if not (unsaved := self.unsaved_terms):
            return rows
        present_ids = self._db.fetch_value(
            aggregate_ids(Statement("SELECT id FROM page WHERE coalesce(removed_at, 0) <= 0"))
        )
        missing_ids = (unsaved.keys() & present_ids) - {row[0] for row in rows}
        return sorted([*rows, *((key, unsaved[key], None) for key in missing_ids)])

    def get_for_pages(self, page_ids: Iterable[int]) -> dict[int, tuple[bytes, bytes | None]]:
        page_ids, unsaved = list(page_ids), self.unsaved_terms
        found: dict[int, tuple[bytes, bytes | None]]
        found = {page_id: (unsaved[page_id], None) for page_id in page_ids if page_id in unsaved}
        id_list = to_sql_list(page_ids)
        statement = f"SELECT page_id, terms, embedding FROM vector WHERE page_id IN {id_list.sql}"
        return found | {
            page_id: (terms, embedding)
            for page_id, terms, embedding in self._db.execute_sql(statement, id_list.params)
        }

    def get_version(self) -> tuple[object, ...]:
        """Return a value that changes with `list_all`, even if a restore has reused IDs."""
        [row] = self._db.execute_sql(
            """SELECT (SELECT max(id) FROM vector), (SELECT count(*) FROM vector),
               (SELECT count(*) FROM vector WHERE is_embedded = 0),
               (SELECT group_concat(id) FROM page WHERE removed_at > 0),
               (SELECT terms FROM vector ORDER BY id DESC LIMIT 1)"""
        )
        return (*row, *self.unsaved_terms.items())

    def get_phrase_embeddings(self, texts: Iterable[str]) -> dict[str, bytes | None]:
        query = PhraseRow.select(PhraseRow.text, PhraseRow.embedding)
        return dict(self._db.fetch_rows(query.where(PhraseRow.text.in_(to_sql_list(texts)))))

    def put_phrase_embeddings(self, embeddings: Mapping[str, bytes | None]) -> None:
        rows = ({"text": text, "embedding": embedding} for text, embedding in embeddings.items())
        self._db.insert_rows(PhraseRow, rows, "replace")
