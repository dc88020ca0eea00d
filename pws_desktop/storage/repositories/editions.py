"""Repository of editions, their articles and their candidate pages."""

import json
from collections.abc import Iterable
from copy import replace
from datetime import datetime

import msgspec

from pws_desktop.models.editions import Edition
from pws_desktop.models.page_versions import VersionSource
from pws_desktop.storage.blobs import compress_bytes, decompress_bytes
from pws_desktop.storage.database import Database
from pws_desktop.storage.schema import ArticleRow, EditionRow, EditionStoryRow
from pws_desktop.storage.statements import build_insert, to_sql_list


class EditionRepository:
    def __init__(self, database: Database) -> None:
        self._db = database

    def list_new_page_ids(self, domain_ids: Iterable[int], since: datetime) -> list[int]:
        """Return the saved pages added after `since` to `domain_ids`, or manually to no domain.

        Imported bookmarks are excluded.
        """
        id_list = to_sql_list(domain_ids)
        statement = f"""SELECT page.id
            FROM page JOIN page_version ON page_version.id = page.version_id
            WHERE added_at > ? AND removed_at IS NULL
            AND (NOT imported OR page_version.source = ?) AND (
              EXISTS (SELECT 1 FROM membership
                WHERE page_id = page.id AND domain_id IN {id_list.sql})
              OR (pinned OR imported)
                 AND NOT EXISTS (SELECT 1 FROM membership WHERE page_id = page.id))"""
        parameters = [since.timestamp(), VersionSource.IMPORTED, *id_list.params]
        return [row[0] for row in self._db.execute_sql(statement, parameters)]

    def get_article_ids(self, page_ids: Iterable[int]) -> dict[int, int]:
        """Map each of `page_ids` to the article extracted from its current version."""
        id_list = to_sql_list(page_ids)
        statement = f"""SELECT page.id, article.id FROM page JOIN article ON page_id = page.id
            AND article.version_id = coalesce(page.version_id, 0) WHERE page.id IN {id_list.sql}"""
        return dict(self._db.execute_sql(statement, id_list.params))

    def get_article_version_id(self, article_id: int) -> int:
        """Return the id of the version that the article was read from, or 0 if it had none."""
        query = ArticleRow.select(ArticleRow.version_id).where(ArticleRow.id == article_id)
        return int(self._db.fetch_value(query) or 0)

    def add_article(self, page_id: int, version_id: int, draft: bytes, now: datetime) -> None:
        row = {
            "page_id": page_id,
            "version_id": version_id,
            "draft": compress_bytes(draft),
            "read_at": now,
        }
        self._db.insert_rows(ArticleRow, [row], "ignore")

    def get_drafts(self, article_ids: Iterable[int]) -> dict[int, bytes]:
        query = ArticleRow.select(ArticleRow.id, ArticleRow.draft)
        rows = self._db.fetch_rows(query.where(ArticleRow.id.in_(to_sql_list(article_ids))))
        return {article_id: decompress_bytes(bytes(draft)) for article_id, draft in rows}

    def get_images(self, article_ids: Iterable[int]) -> dict[int, bytes]:
        """Return the images of those of `article_ids` whose image lookup has run."""
        id_list = to_sql_list(article_ids)
        statement = f"SELECT id, image FROM article WHERE id IN {id_list.sql} AND image NOT NULL"
        return dict(self._db.execute_sql(statement, id_list.params))

    def set_image(self, article_id: int, image: bytes) -> None:
        """Store `image` unless one is set, so that a built edition never changes."""
        statement = "UPDATE article SET image = ? WHERE id = ? AND image IS NULL"
        self._db.execute_sql(statement, [image, article_id])

    def add(
        self, user_id: int, edition: Edition, page_article_ids: Iterable[tuple[int, int]]
    ) -> Edition:
        """Store `edition`. `page_article_ids` covers each story and each of its duplicates."""
        edition_id = self._db.execute(
            build_insert(
                EditionRow,
                user=user_id,
                built_at=edition.built_at,
                document=compress_bytes(msgspec.json.encode(edition)),
                stories=len(edition.stories),
            )
        )
        statement = """INSERT OR IGNORE INTO edition_story (edition_id, page_id, article_id)
            SELECT ?, value ->> 0, value ->> 1 FROM json_each(?)"""
        self._db.execute_sql(statement, [edition_id, json.dumps(list(page_article_ids))])
        return replace(edition, id=edition_id)

    def get(self, user_id: int, edition_id: int) -> Edition | None:
        statement = "SELECT document FROM edition WHERE id = ? AND user_id = ?"
        for (document,) in self._db.execute_sql(statement, [edition_id, user_id]):
            return replace(
                msgspec.json.decode(decompress_bytes(document), type=Edition), id=edition_id
            )
        return None

    def list_summaries(self, user_id: int) -> list[tuple[int, datetime, int]]:
        """Return the ID, build time and story count of each edition, newest first."""
        query = EditionRow.select(EditionRow.id, EditionRow.built_at, EditionRow.stories)
        return self._db.fetch_rows(
            query.where(EditionRow.user == user_id).order_by(EditionRow.id.desc())
        )

    def get_published_articles(self, user_id: int, since: datetime) -> dict[int, int]:
        """Map each page in the user's editions after `since` to its article ID."""
        statement = """SELECT page_id, article_id FROM edition_story JOIN edition ON id = edition_id
            WHERE user_id = ? AND built_at > ?"""
        return dict(self._db.execute_sql(statement, [user_id, since.timestamp()]))

    def get_latest_id(self, user_id: int) -> int:
        return (
            self._db.execute_sql("SELECT max(id) FROM edition WHERE user_id = ?", [user_id])[0][0]
            or 0
        )

    def purge_expired(self, editions_before: datetime, articles_before: datetime) -> None:
        self._db.execute(EditionRow.delete().where(EditionRow.built_at < editions_before))
        is_unused = ArticleRow.id.not_in(EditionStoryRow.select(EditionStoryRow.article))
        self._db.execute(ArticleRow.delete().where(ArticleRow.read_at < articles_before, is_unused))
