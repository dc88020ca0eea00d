"""Repository of feeds and their entries."""

from collections.abc import Iterable
from dataclasses import fields
from datetime import datetime
from typing import Any

from pws_desktop.core.url import Url
from pws_desktop.models.feeds import EntryDigests, Feed, FeedItem
from pws_desktop.storage.blobs import decompress_bytes
from pws_desktop.storage.codecs import compress_bytes
from pws_desktop.storage.database import Database
from pws_desktop.storage.repositories.pages import IS_NOT_REMOVED
from pws_desktop.storage.repositories.users import ACTIVE_USER_IDS
from pws_desktop.storage.schema import FeedEntryRow, FeedRow, PageRow, SubscriptionRow
from pws_desktop.storage.statements import build_insert, build_update, prepare_query, to_sql_list

FEED_COLUMNS = [getattr(FeedRow, field.name) for field in fields(Feed)]


def build_feed_key(url: Url, site: str = "") -> str:
    return f"site:{site}" if site else url.key


class FeedRepository:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, url: Url, site: str = "", home_url: Url | None = None) -> int:
        """Return the ID of the feed at `url`, inserting it if it does not exist."""
        if existing_feed := self.find_by_url(url, site):
            return existing_feed.id
        return self._db.execute(
            build_insert(
                FeedRow, key=build_feed_key(url, site), url=url, site=site, home_url=home_url
            )
        )

    def get(self, feed_id: int) -> Feed | None:
        return next(
            (Feed(*row) for row in self._db.fetch_rows(prepare_query(_select_by_id, feed_id))), None
        )

    def find_by_url(self, url: Url, site: str = "") -> Feed | None:
        return next(
            (
                Feed(*row)
                for row in self._db.fetch_rows(
                    prepare_query(_select_by_key, build_feed_key(url, site))
                )
            ),
            None,
        )

    def list_all(self) -> list[Feed]:
        return [Feed(*row) for row in self._db.fetch_rows(FeedRow.select(*FEED_COLUMNS))]

    def list_due(self, now: datetime) -> list[Feed]:
        """Return the subscribed feeds that are due at `now`.

        A `checked_at` after `now` means that the clock was set back, and counts as due.
        """
        subscribed_ids = SubscriptionRow.select(SubscriptionRow.feed)
        subscribed_ids = subscribed_ids.where(SubscriptionRow.user.in_(ACTIVE_USER_IDS))
        is_due = FeedRow.due_at.is_null() | (FeedRow.due_at <= now) | (FeedRow.checked_at > now)
        query = FeedRow.select(*FEED_COLUMNS).where(
            is_due, FeedRow.id.in_(subscribed_ids.where(SubscriptionRow.removed_at.is_null()))
        )
        return [Feed(*row) for row in self._db.fetch_rows(query)]

    def update(self, feed_id: int, **values: object) -> None:
        self._db.execute(build_update(FeedRow, [feed_id], **values))

    def set_url(self, feed_id: int, url: Url) -> None:
        self.update(feed_id, key=build_feed_key(url), url=url)

    def rename_site(self, old_name: str, new_name: str) -> None:
        query = "UPDATE OR IGNORE feed SET site = ?, key = 'site:' || ? WHERE site = ?"
        self._db.execute_sql(query, [new_name, new_name, old_name])

    def purge_expired(self, before: datetime) -> None:
        """Delete feeds without subscribers, and the content of old entries that have own pages."""
        subscribed = SubscriptionRow.select(SubscriptionRow.feed)
        self._db.execute(FeedRow.delete().where(FeedRow.id.not_in(subscribed)))
        self._db.execute_sql(
            "UPDATE feed_entry SET content = NULL WHERE content IS NOT NULL AND seen_at < ?"
            " AND NOT is_part",
            [before.timestamp()],
        )

    def get_entry_digests(self, feed_id: int) -> dict[EntryDigests, int]:
        rows = self._db.execute_sql(
            "SELECT guid_digest, link_digest, title_date_digest, id"
            " FROM feed_entry WHERE feed_id = ?",
            [feed_id],
        )
        return {
            EntryDigests(guid_digest, link_digest, title_date_digest): entry_id
            for guid_digest, link_digest, title_date_digest, entry_id in rows
        }

    def find_existing_keys(self, feed_id: int, urls: Iterable[Url]) -> set[str]:
        """Return the keys of those of `urls` that are already entries of `feed_id`."""
        keys = to_sql_list(url.key for url in urls)
        rows = self._db.execute_sql(
            f"SELECT key FROM page WHERE key IN {keys.sql} AND EXISTS"
            " (SELECT 1 FROM feed_entry WHERE page_id = page.id AND +feed_id = ?)",
            [*keys.params, feed_id],
        )
        return {key for (key,) in rows}

    def add_entry(
        self,
        feed_id: int,
        page_id: int,
        digests: EntryDigests,
        item: FeedItem,
        now: datetime,
        *,
        needs_download: bool,
        is_inline: bool,
    ) -> None:
        self._db.execute(
            build_insert(
                FeedEntryRow,
                feed=feed_id,
                page=page_id,
                seen_at=now,
                dated_at=item.published_at or now,
                is_download_pending=needs_download,
                is_part=is_inline,
                **_to_columns(digests, item),
            )
        )

    def update_entry(self, entry_id: int, digests: EntryDigests, item: FeedItem) -> None:
        self._db.execute(build_update(FeedEntryRow, [entry_id], **_to_columns(digests, item)))

    def get_items(self, page_ids: Iterable[int]) -> dict[int, FeedItem]:
        """Return the feed item of each of `page_ids`. The earliest entry wins."""
        return {
            page_id: FeedItem(
                url,
                title,
                summary,
                decompress_bytes(content).decode() if content else "",
                *other_columns,
            )
            for page_id, url, title, summary, content, *other_columns in self._db.fetch_rows(
                prepare_query(_select_items, list(page_ids))
            )
        }

    def list_all_page_ids(self) -> set[int]:
        """Return the IDs of the pages that came from any feed."""
        rows = self._db.execute_sql(
            "SELECT DISTINCT page_id FROM feed_entry WHERE page_id IS NOT NULL"
        )
        return {page_id for (page_id,) in rows}

    def list_page_ids(self, feed_ids: Iterable[int], first_entry_id: int = 0) -> list[int]:
        """Return the IDs of the pages of `feed_ids`, newest first."""
        query = FeedEntryRow.select(FeedEntryRow.page).join(PageRow)
        query = query.where(
            FeedEntryRow.feed.in_(to_sql_list(feed_ids)),
            FeedEntryRow.id >= first_entry_id,
            IS_NOT_REMOVED,
        )
        ordered = query.order_by(FeedEntryRow.dated_at.desc(), FeedEntryRow.id.desc())
        return list(dict.fromkeys(self._db.fetch_column(ordered)))

    def get_first_current_entry_id(self, feed: Feed) -> int:
        """Return the lowest ID of the entries that `feed` contained at its last poll."""
        latest_sql = "SELECT id FROM feed_entry WHERE feed_id = ? ORDER BY id DESC LIMIT ?"
        return int(
            self._db.execute_sql(
                f"SELECT min(id) FROM ({latest_sql})", [feed.id, feed.entry_count]
            )[0][0]
            or 0
        )

    def list_pending_downloads(self, limit: int) -> list[tuple[int, int | None, float]]:
        """Return (entry ID, page ID, Unix time) of entries to download, newest first."""
        return self._db.execute_sql(
            "SELECT id, page_id, dated_at FROM feed_entry WHERE is_download_pending AND feed_id IN"
            " (SELECT feed_id FROM subscription WHERE removed_at IS NULL)"
            " ORDER BY dated_at DESC LIMIT ?",
            [limit],
        )

    def clear_pending_downloads(self, entry_ids: Iterable[int]) -> None:
        self._db.execute(build_update(FeedEntryRow, entry_ids, is_download_pending=False))


def _to_columns(digests: EntryDigests, item: FeedItem) -> dict[str, object]:
    return {
        "guid_digest": digests.guid_digest,
        "link_digest": digests.link_digest,
        "title_date_digest": digests.title_date_digest,
        "title": item.title,
        "summary": item.summary,
        "content": compress_bytes(item.content.encode()) if item.content else None,
        "author": item.author,
        "published_at": item.published_at,
        "keywords": item.keywords,
        "image_url": item.image_url,
    }


def _select_by_id(feed_id: int) -> Any:
    return FeedRow.select(*FEED_COLUMNS).where(FeedRow.id == feed_id)


def _select_by_key(key: str) -> Any:
    return FeedRow.select(*FEED_COLUMNS).where(FeedRow.key == key)


def _select_items(page_ids: Iterable[int]) -> Any:
    item_columns = (getattr(FeedEntryRow, field.name) for field in fields(FeedItem)[1:])
    query = FeedEntryRow.select(FeedEntryRow.page, PageRow.url, *item_columns).join(PageRow)
    return query.where(FeedEntryRow.page.in_(to_sql_list(page_ids))).order_by(
        FeedEntryRow.id.desc()
    )
