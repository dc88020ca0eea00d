"""Repository of feed subscriptions and the entries received through them."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from msgspec.structs import astuple

from pws_desktop.models.articles import Location
from pws_desktop.models.feeds import Feed, FeedSubscription, ReceivedEntry, SubscriptionOptions
from pws_desktop.storage.database import Database
from pws_desktop.storage.repositories.feeds import FEED_COLUMNS
from pws_desktop.storage.repositories.pages import IS_NOT_REMOVED
from pws_desktop.storage.schema import FeedEntryRow, FeedRow, PageRow, SubscriptionRow
from pws_desktop.storage.statements import build_insert, build_update, prepare_query

_Row = SubscriptionRow


class SubscriptionRepository:
    def __init__(self, database: Database) -> None:
        self._db = database

    def list_for_user(self, user_id: int) -> list[FeedSubscription]:
        return list(
            map(_build_subscription, self._db.fetch_rows(prepare_query(_select_for_user, user_id)))
        )

    def list_removed(self, user_id: int) -> list[FeedSubscription]:
        return list(
            map(
                _build_subscription, self._db.fetch_rows(_select_for_user(user_id, is_removed=True))
            )
        )

    def find_by_feed(self, user_id: int, feed_id: int) -> FeedSubscription | None:
        return next(
            map(
                _build_subscription,
                self._db.fetch_rows(prepare_query(_select_for_feed, user_id, feed_id)),
            ),
            None,
        )

    def add(self, user_id: int, feed_id: int, first_entry_id: int, now: datetime) -> int:
        """Insert a subscription, replacing any removed subscription to the same feed."""
        query = "DELETE FROM subscription WHERE user_id = ? AND feed_id = ?"
        self._db.execute_sql(query, [user_id, feed_id])
        return self._db.execute(
            build_insert(
                _Row, user=user_id, feed=feed_id, first_entry_id=first_entry_id, added_at=now
            )
        )

    def set_options(self, subscription_id: int, options: SubscriptionOptions) -> None:
        self._db.execute(
            build_update(
                _Row,
                [subscription_id],
                title=options.title,
                domain=options.domain_id,
                location=astuple(options.location) if options.location else (),
                is_must_read=options.is_must_read,
            )
        )

    def get_first_entry_id(self, subscription_id: int) -> int:
        query = "SELECT first_entry_id FROM subscription WHERE id = ?"
        return int(self._db.execute_sql(query, [subscription_id])[0][0])

    def set_removed(self, subscription_ids: Iterable[int], removed_at: datetime | None) -> None:
        self._db.execute(build_update(_Row, subscription_ids, removed_at=removed_at))

    def purge_removed(self, removed_before: datetime) -> None:
        self._db.execute(_Row.delete().where(_Row.removed_at <= removed_before))

    def merge_feeds(self, feed_id: int, target_feed_id: int, first_entry_id: int) -> None:
        """Move the subscribers of `feed_id` to `target_feed_id`, and delete `feed_id`."""
        self._db.execute_sql(
            "UPDATE OR REPLACE subscription SET feed_id = ?1, first_entry_id = ?2"
            " WHERE feed_id = ?3 AND user_id NOT IN"
            " (SELECT user_id FROM subscription WHERE feed_id = ?1 AND removed_at IS NULL)",
            [target_feed_id, first_entry_id, feed_id],
        )
        self._db.execute_sql("DELETE FROM feed WHERE id = ?", [feed_id])

    def list_domain_ids(self, feed_id: int) -> list[int]:
        rows = self._db.execute_sql(
            "SELECT domain_id FROM subscription"
            " WHERE feed_id = ? AND domain_id IS NOT NULL AND removed_at IS NULL",
            [feed_id],
        )
        return [domain_id for (domain_id,) in rows]

    def list_received_entries(self, user_id: int, since: datetime) -> list[ReceivedEntry]:
        """Return entries received from `since` on. Older entries date from the subscription."""
        subscriptions_by_id = {
            subscription.id: subscription for subscription in self.list_for_user(user_id)
        }
        return [
            ReceivedEntry(
                page_id,
                subscription.feed.id,
                subscription.title,
                max(seen_at, added_at),
                published_at,
                subscription.options.is_must_read,
                subscription.options.location,
            )
            for subscription_id, added_at, page_id, seen_at, published_at in self._db.fetch_rows(
                _select_received_entries(user_id, since)
            )
            if (subscription := subscriptions_by_id.get(subscription_id))
        ]


def _select_for_user(user_id: int, *, is_removed: bool = False) -> Any:
    columns = _Row.id, _Row.title, _Row.domain, _Row.location, _Row.is_must_read
    query = _Row.select(*columns, *FEED_COLUMNS).join(FeedRow)
    return query.where(_Row.user == user_id, _Row.removed_at.is_null(not is_removed)).order_by(
        _Row.id
    )


def _select_for_feed(user_id: int, feed_id: int) -> Any:
    return _select_for_user(user_id).where(_Row.feed == feed_id)


def _select_received_entries(user_id: int, since: datetime) -> Any:
    entry_columns = FeedEntryRow.page, FeedEntryRow.seen_at, FeedEntryRow.published_at
    query = _Row.select(_Row.id, _Row.added_at, *entry_columns)
    return (
        query.join(FeedEntryRow, on=FeedEntryRow.feed == _Row.feed)
        .join(PageRow)
        .where(_Row.user == user_id, FeedEntryRow.id >= _Row.first_entry_id, IS_NOT_REMOVED)
        .where((FeedEntryRow.seen_at >= since) | (_Row.added_at >= since))
        .order_by(FeedEntryRow.dated_at.desc(), FeedEntryRow.id.desc())
    )


def _build_subscription(row: Sequence[Any]) -> FeedSubscription:
    subscription_id, title, domain_id, location, is_must_read, *feed_columns = row
    options = SubscriptionOptions(
        title, domain_id, Location(*location) if location else None, is_must_read
    )
    return FeedSubscription(subscription_id, Feed(*feed_columns), options)
