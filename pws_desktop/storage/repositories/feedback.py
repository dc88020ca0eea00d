"""Repository of page visits and ratings, and of the retention features derived from them."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any

from peewee import fn

from pws_desktop.models.pages import FetchHistory, RetentionFeatures
from pws_desktop.storage.database import Database
from pws_desktop.storage.repositories.duplicates import load_original_ids
from pws_desktop.storage.repositories.pages import (
    HISTORY_COLUMNS,
    build_correlated_domain_condition,
    build_domain_condition,
)
from pws_desktop.storage.schema import AppearanceRow, DomainRow, FeedbackRow, PageRow
from pws_desktop.storage.statements import Statement, aggregate_ids, prepare_query, to_sql_list

_IS_RATING = FeedbackRow.rating.is_null(False)


def _select_feedback(user_id: int, *columns: object) -> Any:
    return FeedbackRow.select(*columns).where(
        FeedbackRow.user == user_id, FeedbackRow.reset.is_null()
    )


def _select_ratings(user_id: int) -> Any:
    query = _select_feedback(user_id, FeedbackRow.page, FeedbackRow.rating, FeedbackRow.at)
    return query.where(_IS_RATING).order_by(FeedbackRow.id)


def _select_first_rating(user_id: int) -> Any:
    return _select_ratings(user_id).limit(1)


def _select_page_ratings(user_id: int, page_ids: Iterable[int]) -> Any:
    return _select_ratings(user_id).where(FeedbackRow.page.in_(to_sql_list(page_ids)))


class FeedbackRepository:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, user_id: int, page_id: int, rating: int | None, created_at: datetime) -> int:
        query = FeedbackRow.insert(user=user_id, page=page_id, rating=rating, at=created_at)
        return int(self._db.execute(query))

    def delete(self, entry_ids: Iterable[int]) -> None:
        self._db.execute(FeedbackRow.delete().where(FeedbackRow.id.in_(to_sql_list(entry_ids))))

    def get_last_visit_time(self, user_id: int, page_id: int) -> datetime | None:
        query = _select_feedback(user_id, FeedbackRow.at).where(
            ~_IS_RATING, FeedbackRow.page == page_id
        )
        visited_at: datetime | None = self._db.fetch_value(query.order_by(FeedbackRow.id.desc()))
        return visited_at

    def get_last_rating_ids(self, user_id: int, page_id: int) -> list[int]:
        """Return a list with the ID of the page's latest rating, or an empty list."""
        query = _select_feedback(user_id, FeedbackRow.id).where(
            _IS_RATING, FeedbackRow.page == page_id
        )
        return self._db.fetch_column(query.order_by(FeedbackRow.id.desc()).limit(1))

    def has_ratings(self, user_id: int) -> bool:
        return bool(self._db.fetch_rows(prepare_query(_select_first_rating, user_id)))

    def get_timed_ratings(
        self, user_id: int, page_ids: Iterable[int] | None = None
    ) -> dict[int, tuple[int, datetime]]:
        """Return the latest rating of each rated page, with its time."""
        if page_ids is None:
            rows = self._db.fetch_rows(prepare_query(_select_ratings, user_id))
        else:
            rows = self._db.fetch_rows(prepare_query(_select_page_ratings, user_id, list(page_ids)))
        return {page_id: (value, rated_at) for page_id, value, rated_at in rows}

    def get_ratings(self, user_id: int, page_ids: Iterable[int] | None = None) -> dict[int, int]:
        return {
            page_id: value
            for page_id, (value, _rated_at) in self.get_timed_ratings(user_id, page_ids).items()
        }

    def list_pages_rated_above(self, threshold: int) -> set[int]:
        """Return the IDs of pages whose latest rating by any user exceeds `threshold`."""
        query = FeedbackRow.select(FeedbackRow.user).distinct()
        return {
            page_id
            for user_id in self._db.fetch_column(query)
            for page_id, rating_value in self.get_ratings(user_id).items()
            if rating_value > threshold
        }

    def get_visits(
        self, user_id: int, since: datetime | None = None
    ) -> dict[int, tuple[int, datetime]]:
        """Return each page's visit count and last visit time."""
        last_visit_column = fn.MAX(FeedbackRow.at).python_value(FeedbackRow.at.python_value)
        query = _select_feedback(
            user_id, FeedbackRow.page, fn.COUNT(FeedbackRow.id), last_visit_column
        ).where(~_IS_RATING)
        if since is not None:
            query = query.where(FeedbackRow.at >= since)
        return {
            page_id: (count, visited_at)
            for page_id, count, visited_at in self._db.fetch_rows(query.group_by(FeedbackRow.page))
        }

    def list_pages_with_feedback(self, domain_ids: Collection[int]) -> set[int]:
        """Return the non-removed pages of `domain_ids` that any user has visited or rated."""
        query = FeedbackRow.select(FeedbackRow.page).distinct().join(PageRow, "CROSS JOIN")
        return set(
            self._db.fetch_column(
                query.where(
                    PageRow.id == FeedbackRow.page, build_correlated_domain_condition(domain_ids)
                )
            )
        )

    def list_retention_features(
        self,
        user_id: int,
        domain_ids: Collection[int] | None,
        since: datetime,
        extra_page_ids: Collection[int] | None = None,
    ) -> list[RetentionFeatures]:
        """Return the features of each page in `domain_ids` (None for all), oldest first.

        With `extra_page_ids`, only those pages and the pinned, rated, visited or engine-ranked
        ones.
        """
        positions = self._get_engine_positions(user_id, domain_ids)
        ratings, visits = self.get_ratings(user_id), self.get_visits(user_id, since)
        query = PageRow.select(PageRow.id, PageRow.pinned, PageRow.kilobytes, *HISTORY_COLUMNS)
        if extra_page_ids is None:
            query = query.where(build_domain_condition(domain_ids))
        else:
            pinned = self._db.fetch_value(
                aggregate_ids(Statement("SELECT id FROM page WHERE pinned"))
            )
            id_list = to_sql_list({*extra_page_ids, *pinned, *positions, *ratings, *visits})
            query = query.where(
                PageRow.id.in_(id_list), build_correlated_domain_condition(domain_ids)
            )
        return [
            RetentionFeatures(
                page_id,
                tuple(positions.get(page_id, ())),
                pinned,
                visits[page_id][0] if page_id in visits else 0,
                ratings.get(page_id),
                kilobytes,
                FetchHistory(*history),
            )
            for page_id, pinned, kilobytes, *history in self._db.fetch_rows(
                query.order_by(PageRow.id)
            )
        ]

    def list_prior_features(
        self, user_id: int, domain_ids: Collection[int] | None
    ) -> list[RetentionFeatures]:
        """Return engine positions and pins only, for the pages that have either."""
        positions = self._get_engine_positions(user_id, domain_ids)
        query = PageRow.select(PageRow.id).where(build_correlated_domain_condition(domain_ids))
        pinned = set(self._db.fetch_value(aggregate_ids(query.where(PageRow.pinned))))
        ranked_ids = self._db.fetch_column(query.where(PageRow.id.in_(to_sql_list(positions))))
        return [
            RetentionFeatures(page_id, tuple(positions.get(page_id, ())), page_id in pinned)
            for page_id in pinned.union(ranked_ids)
        ]

    def _get_engine_positions(
        self, user_id: int, domain_ids: Collection[int] | None
    ) -> dict[int, list[int]]:
        """Return each page's best position per engine, plus the positions of its duplicates."""
        query = (
            AppearanceRow.select(AppearanceRow.page, fn.MIN(AppearanceRow.position))
            .join(DomainRow)
            .where(DomainRow.user == user_id, DomainRow.removed_at.is_null())
            .group_by(AppearanceRow.page, AppearanceRow.engine)
        )
        if domain_ids is not None:
            query = query.where(DomainRow.id.in_(to_sql_list(domain_ids)))
        positions = defaultdict(list)
        for page_id, position in self._db.fetch_rows(query):
            positions[page_id].append(position)
        for page_id, original_id in load_original_ids(self._db).items():
            if page_id in positions:
                positions[original_id] += positions[page_id]
        return positions
