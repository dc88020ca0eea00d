"""The full-text index, updated in the same transaction as the page."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from peewee import chunked

from pws_desktop.models.documents import IndexEntry
from pws_desktop.storage.blobs import decompress_bytes
from pws_desktop.storage.codecs import compress_entry
from pws_desktop.storage.database import Database
from pws_desktop.storage.schema import IndexEntryRow, PageRow
from pws_desktop.storage.statements import prepare_query, to_sql_list
from pws_desktop.text.tokenizer import WORD_PREFIX

_INSERT_SQL = "INSERT INTO fulltext (rowid, title, body, words) VALUES (?, ?, ?, ?)"
_DELETE_SQL = (
    "INSERT INTO fulltext (fulltext, rowid, title, body, words) VALUES ('delete', ?, ?, ?, ?)"
)
_DELETE_BATCH_SIZE = 500
_MAX_CHARACTER = "\U0010ffff"


class SearchIndex:
    def __init__(self, database: Database) -> None:
        self._db = database

    def put(self, page_id: int, entry: IndexEntry) -> None:
        self.put_all({page_id: entry})

    def put_all(
        self,
        entries: Mapping[int, IndexEntry],
        compressed_entries: Mapping[int, bytes] | None = None,
    ) -> None:
        """Index `entries`. `compressed_entries` has any precomputed `compress_entry` results."""
        self._replace_entries(entries.keys(), entries, compressed_entries or {})

    def remove(self, page_ids: Iterable[int]) -> None:
        for batch in chunked(sorted(set(page_ids)), _DELETE_BATCH_SIZE):
            self._replace_entries(batch, {}, {})

    def _replace_entries(
        self,
        page_ids: Collection[int],
        new_entries: Mapping[int, IndexEntry],
        compressed_entries: Mapping[int, bytes],
    ) -> None:
        old_entries = self.get_entries(page_ids)
        for page_id in old_entries:
            self._db.execute_sql("DELETE FROM index_entry WHERE page_id = ?", [page_id])
        for page_id, entry in new_entries.items():
            compressed = compressed_entries.get(page_id) or compress_entry(entry)
            self._db.execute_sql(
                "INSERT INTO index_entry (page_id, data) VALUES (?, ?)", [page_id, compressed]
            )
        # FTS5 flushes a segment whenever a rowid decreases or another table is modified in between.
        # This order produces one segment for the whole batch.
        for page_id in sorted(page_ids):
            if page_id in old_entries:
                self._db.execute_sql(_DELETE_SQL, [page_id, *_to_columns(old_entries[page_id])])
            if page_id in new_entries:
                self._db.execute_sql(_INSERT_SQL, [page_id, *_to_columns(new_entries[page_id])])

    def rebuild_fulltext(self) -> None:
        """Rebuild the FTS5 table from the stored entries."""
        with self._db.connect() as db:
            self._db.execute_sql("INSERT INTO fulltext (fulltext) VALUES ('delete-all')")
            for page_id, compressed in db.execute_sql("SELECT page_id, data FROM index_entry"):
                self._db.execute_sql(
                    _INSERT_SQL, [page_id, *_to_columns(_decompress_entry(compressed))]
                )

    def get_entries(self, page_ids: Iterable[int]) -> dict[int, IndexEntry]:
        rows = self._db.fetch_rows(prepare_query(_select_entries, list(page_ids)))
        return {page_id: _decompress_entry(compressed) for page_id, compressed in rows}

    def list_unindexed_page_ids(self) -> list[int]:
        indexed = IndexEntryRow.select(IndexEntryRow.page)
        return self._db.fetch_column(PageRow.select(PageRow.id).where(PageRow.id.not_in(indexed)))

    def has_stem(self, stem: str) -> bool:
        return bool(
            self._db.execute_sql(
                "SELECT 1 FROM fulltext WHERE fulltext MATCH ? LIMIT 1", [f'"{stem}"']
            )
        )

    def count_words_with_prefix(self, prefix: str) -> dict[str, int]:
        """Return the page count of each indexed word that starts with `prefix`."""
        lower_bound = WORD_PREFIX + prefix
        return self._select_word_counts(
            "term >= ? AND term < ?", [lower_bound, lower_bound + _MAX_CHARACTER]
        )

    def count_words(self, words: Iterable[str]) -> dict[str, int]:
        """Return the page count of each of `words` that is indexed."""
        term_list = to_sql_list(WORD_PREFIX + word for word in words)
        return self._select_word_counts(f"term IN {term_list.sql}", term_list.params)

    def _select_word_counts(self, condition: str, parameters: list[str]) -> dict[str, int]:
        rows = self._db.execute_sql(
            f"SELECT term, doc FROM vocabulary WHERE {condition}", parameters
        )
        return {term.removeprefix(WORD_PREFIX): page_count for term, page_count in rows}


def _select_entries(page_ids: Iterable[int]) -> Any:
    return IndexEntryRow.select(IndexEntryRow.page, IndexEntryRow.data).where(
        IndexEntryRow.page.in_(to_sql_list(page_ids))
    )


def _to_columns(entry: IndexEntry) -> tuple[str, str, str]:
    return entry.title, entry.body, entry.words


def _decompress_entry(compressed: bytes) -> IndexEntry:
    return IndexEntry(*decompress_bytes(compressed).decode().split("\n"))
