"""Repository of duplicate groups, and of the shingle sketches that detect duplicates."""

import json
from collections.abc import Sequence

from pws_desktop.storage.database import Database
from pws_desktop.storage.schema import PageRow

# A hash shared by more pages is boilerplate; reading all its rows would make saving quadratic.
_MAX_PAGES_PER_HASH = 50


def load_original_ids(database: Database) -> dict[int, int]:
    """Map each duplicate's ID to its original's ID, excluding removed pages."""
    # Uses only indexes and returns one row, because every list and search runs it.
    [(pairs,)] = database.execute_sql(
        """WITH removed AS (SELECT id FROM page WHERE removed_at > 0)
           SELECT json_group_array(json_array(id, original_id)) FROM page
           WHERE original_id > 0 AND id NOT IN removed AND original_id NOT IN removed"""
    )
    return dict(json.loads(pairs))


class DuplicateRepository:
    def __init__(self, database: Database) -> None:
        self._db = database

    def get_original_ids(self) -> dict[int, int]:
        return load_original_ids(self._db)

    def set_sketch(self, page_id: int, sketch: Sequence[int]) -> None:
        """Replace the sketch of `page_id`, and remove the page from its duplicate group."""
        self.remove_from_group(page_id)
        self._db.execute_sql("DELETE FROM shingle WHERE page_id = ?", [page_id])
        self.add_sketch(page_id, sketch)

    def add_sketch(self, page_id: int, sketch: Sequence[int]) -> None:
        """Store the sketch of a page that has none."""
        self._db.execute_sql(
            "INSERT OR IGNORE INTO shingle (hash, page_id) SELECT value, ? FROM json_each(?)",
            [page_id, json.dumps(sketch)],
        )

    def find_candidates(
        self, page_id: int, sketch: Sequence[int], min_shared_hashes: int, limit: int
    ) -> list[int]:
        """Return up to `limit` other pages, ordered by the hashes they share with `sketch`."""
        rows = self._db.execute_sql(
            """SELECT holder.value FROM json_each(?) AS own, json_each((
                   SELECT json_group_array(page_id)
                   FROM (SELECT page_id FROM shingle WHERE hash = own.value LIMIT ?))) AS holder
               WHERE holder.value != ? GROUP BY 1 HAVING count(*) >= ?
               ORDER BY count(*) DESC, 1 LIMIT ?""",
            [json.dumps(sketch), _MAX_PAGES_PER_HASH, page_id, min_shared_hashes, limit],
        )
        return [row[0] for row in rows]

    def set_candidates(self, page_id: int, candidate_ids: Sequence[int]) -> None:
        """Queue `page_id` for comparison with `candidate_ids`."""
        self._db.execute_sql(
            "INSERT OR REPLACE INTO duplicate_candidate (page_id, candidate_ids) VALUES (?, ?)",
            [page_id, json.dumps(candidate_ids)],
        )

    def get_pending_candidates(self, limit: int) -> dict[int, list[int]]:
        statement = (
            "SELECT page_id, candidate_ids FROM duplicate_candidate ORDER BY page_id LIMIT ?"
        )
        return {
            page_id: json.loads(candidates_json)
            for page_id, candidates_json in self._db.execute_sql(statement, [limit])
        }

    def clear_candidates(self, page_id: int) -> None:
        self._db.execute_sql("DELETE FROM duplicate_candidate WHERE page_id = ?", [page_id])

    def get_original_id(self, page_id: int) -> int:
        rows = self._db.execute_sql(
            "SELECT coalesce(original_id, id) FROM page WHERE id = ?", [page_id]
        )
        return int(rows[0][0]) if rows else page_id

    def mark_duplicate(self, page_id: int, original_id: int) -> None:
        """Mark `page_id` and its duplicates as duplicates of `original_id`."""
        is_in_group = (PageRow.id == page_id) | (PageRow.original_id == page_id)
        self._db.execute(PageRow.update(original_id=original_id).where(is_in_group))

    def remove_from_group(self, page_id: int) -> None:
        """Remove `page_id` from its group. If it was the original, the oldest page replaces it."""
        self._db.execute_sql("UPDATE page SET original_id = NULL WHERE id = ?", [page_id])
        for (new_original_id,) in self._db.execute_sql(
            "SELECT id FROM page WHERE original_id = ? ORDER BY id LIMIT 1", [page_id]
        ):
            self._db.execute_sql(
                "UPDATE page SET original_id = nullif(?, id) WHERE original_id = ?",
                [new_original_id, page_id],
            )
