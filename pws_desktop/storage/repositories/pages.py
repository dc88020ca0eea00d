"""Repository of pages and their domain memberships."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from datetime import datetime
from itertools import islice
from typing import Any

from peewee import JOIN, SQL, chunked, fn

from pws_desktop.core.url import Url
from pws_desktop.models.page_versions import VersionSource
from pws_desktop.models.pages import CacheHeaders, FetchHistory, NewPage, Page
from pws_desktop.storage.database import Database
from pws_desktop.storage.repositories.page_versions import VERSION_COLUMNS, build_version
from pws_desktop.storage.schema import AppearanceRow, MembershipRow, PageRow, PageVersionRow
from pws_desktop.storage.statements import (
    Statement,
    aggregate_ids,
    build_insert,
    build_update,
    prepare_query,
    to_sql_list,
)

_PAGE_FIELDS = (
    "id", "url", "title", "summary", "added_at", "pinned", "imported", "gone", "error",
    "checked_at", "attempted_at", "refresh_interval", "note", "tags", "has_custom_title",
    "is_never_duplicate",
)  # fmt: skip
_CACHE_HEADER_FIELDS = [field.name for field in fields(CacheHeaders)]
_HISTORY_FIELDS = [field.name for field in fields(FetchHistory)]
HISTORY_COLUMNS = [getattr(PageRow, name) for name in _HISTORY_FIELDS]
_PAGE_BATCH_SIZE = 500
IS_NOT_REMOVED = PageRow.removed_at.is_null()

# For index-only queries, where `IS_NOT_REMOVED` would read every page row.
_NOT_REMOVED_SQL = "NOT IN (SELECT id FROM page WHERE removed_at > 0)"


def build_domain_condition(domain_ids: Iterable[int] | None) -> Any:
    """Return a condition for the non-removed pages of `domain_ids` (None for all)."""
    if domain_ids is None:
        return IS_NOT_REMOVED
    members = MembershipRow.select(MembershipRow.page)
    return IS_NOT_REMOVED & PageRow.id.in_(
        members.where(MembershipRow.domain.in_(to_sql_list(domain_ids)))
    )


def build_correlated_domain_condition(domain_ids: Iterable[int] | None) -> Any:
    """Like `build_domain_condition`, but faster when only a few pages are tested."""
    if domain_ids is None:
        return IS_NOT_REMOVED
    memberships = MembershipRow.select(MembershipRow.domain).where(MembershipRow.page == PageRow.id)
    return IS_NOT_REMOVED & fn.EXISTS(
        memberships.where((MembershipRow.domain + 0).in_(to_sql_list(domain_ids)))
    )


class PageRepository:
    def __init__(self, database: Database) -> None:
        self._db = database

    def get_many(self, page_ids: Iterable[int], *, include_removed: bool = False) -> list[Page]:
        """Return the existing pages among `page_ids`, in the same order."""
        page_ids = list(page_ids)
        rows = self._db.fetch_rows(
            prepare_query(_select_all_pages if include_removed else _select_active_pages, page_ids)
        )
        pages_by_id = {row[0]: _build_page(row) for row in rows}
        return [pages_by_id[page_id] for page_id in page_ids if page_id in pages_by_id]

    def iter_pages(self, page_ids: Iterable[int]) -> Iterator[Page]:
        """Like `get_many`, but loads the pages in batches to limit memory use."""
        for batch in chunked(page_ids, _PAGE_BATCH_SIZE):
            yield from self.get_many(batch)

    def get_by_id(self, page_id: int) -> Page | None:
        return next(iter(self.get_many([page_id])), None)

    def find_by_url(self, url: Url) -> Page | None:
        rows = self._db.execute_sql("SELECT id FROM page WHERE key = ?", [url.key])
        return self.get_by_id(rows[0][0]) if rows else None

    def get_ids_by_key(self, urls: Iterable[Url]) -> dict[str, int]:
        """Map the keys of `urls` to page IDs, including removed pages."""
        keys = to_sql_list(url.key for url in urls)
        return dict(
            self._db.execute_sql(f"SELECT key, id FROM page WHERE key IN {keys.sql}", keys.params)
        )

    def list_redirecting_to(self, url: Url) -> list[int]:
        """Return the IDs of the pages whose URL redirects to `url`."""
        return self._select_ids(PageRow.landing_key == url.key)

    def insert_pages(self, pages: Iterable[NewPage], now: datetime) -> list[int]:
        return [
            self._db.execute(
                build_insert(
                    PageRow,
                    key=page.url.key,
                    url=page.url,
                    site=page.url.site,
                    title=page.title,
                    summary=page.summary,
                    note=page.note,
                    tags=page.tags,
                    has_custom_title=page.has_custom_title,
                    added_at=page.added_at or now,
                )
            )
            for page in pages
        ]

    def update(self, page_ids: Iterable[int], **values: Any) -> None:
        for group, names in (("cache_headers", _CACHE_HEADER_FIELDS), ("history", _HISTORY_FIELDS)):
            if group_value := values.pop(group, None):
                values.update({name: getattr(group_value, name) for name in names})
        self._db.execute(build_update(PageRow, page_ids, **values))

    def delete(self, page_ids: Iterable[int]) -> None:
        self._db.execute(PageRow.delete().where(PageRow.id.in_(to_sql_list(page_ids))))

    def list_oldest_first(self, domain_ids: Iterable[int] | None) -> list[int]:
        """Return the non-removed page IDs of `domain_ids` (None for all), ascending."""
        return sorted(
            self._db.fetch_value(aggregate_ids(Statement(*_build_page_ids_sql(domain_ids))))
        )

    def filter_existing(self, page_ids: Iterable[int]) -> list[int]:
        return self._select_ids(IS_NOT_REMOVED, PageRow.id.in_(to_sql_list(page_ids)))

    def list_newest_first(self, domain_ids: Iterable[int] | None) -> list[int]:
        condition = (
            SQL(f"id {_NOT_REMOVED_SQL}")
            if domain_ids is None
            else build_domain_condition(domain_ids)
        )
        query = PageRow.select(PageRow.id).where(condition)
        query = query.order_by(PageRow.added_at.desc(), PageRow.id.desc())
        return list(self._db.fetch_value(aggregate_ids(query)))

    def list_refreshable(self, domain_ids: Iterable[int] | None) -> list[int]:
        """Return the IDs of saved pages, and of pinned or imported pages that failed."""
        has_failed = (PageRow.pinned | PageRow.imported) & PageRow.error.is_null(False)
        return self._select_ids(
            build_domain_condition(domain_ids), PageRow.version_id.is_null(False) | has_failed
        )

    def list_failed(self, domain_ids: Iterable[int] | None) -> list[int]:
        return self._select_ids(build_domain_condition(domain_ids), PageRow.error.is_null(False))

    def list_unfetched(self, domain_ids: Iterable[int] | None) -> list[int]:
        return self._select_ids(build_domain_condition(domain_ids), PageRow.version_id.is_null())

    def list_with_refresh_interval(self, domain_ids: Iterable[int]) -> list[int]:
        """Return the IDs of saved pages that have their own interval or are in `domain_ids`."""
        has_interval = PageRow.refresh_interval.is_null(False) | build_domain_condition(domain_ids)
        return self._select_ids(IS_NOT_REMOVED, PageRow.version_id.is_null(False), has_interval)

    def _select_ids(self, *conditions: Any) -> list[int]:
        return sorted(
            self._db.fetch_value(aggregate_ids(PageRow.select(PageRow.id).where(*conditions)))
        )

    def list_removed_before(self, cutoff: datetime) -> list[int]:
        return self._select_ids(PageRow.removed_at <= cutoff)

    def list_evictable(self) -> list[int]:
        """Return the IDs of saved pages that can be refetched and are not pinned or imported."""
        irreplaceable = PageVersionRow.select(PageVersionRow.page).where(
            PageVersionRow.source.in_(
                [VersionSource.CAPTURED, VersionSource.IMPORTED, VersionSource.WAYBACK]
            )
        )
        return self._db.fetch_column(
            PageRow.select(PageRow.id).where(
                IS_NOT_REMOVED,
                PageRow.version_id.is_null(False),
                ~(PageRow.pinned | PageRow.imported | PageRow.gone),
                PageRow.id.not_in(irreplaceable),
            )
        )

    def count_pages(self, domain_ids: Iterable[int] | None = None) -> int:
        statement, parameters = _build_page_ids_sql(domain_ids)
        return int(self._db.execute_sql(f"SELECT count(*) FROM ({statement})", parameters)[0][0])

    def get_mean_kilobytes(self, domain_ids: Iterable[int] | None) -> float:
        query = PageRow.select(fn.AVG(PageRow.kilobytes)).where(build_domain_condition(domain_ids))
        return float(self._db.fetch_value(query) or 0)

    def count_by_domain(self) -> dict[int, int]:
        """Return each domain's count of non-removed pages, excluding subdomains."""
        return dict(
            self._db.execute_sql(
                f"SELECT domain_id, count(*) FROM membership WHERE +page_id {_NOT_REMOVED_SQL}"
                " GROUP BY domain_id"
            )
        )

    def add_to_domain(self, domain_id: int, page_ids: Iterable[int]) -> None:
        rows = ({"domain": domain_id, "page": page_id} for page_id in page_ids)
        self._db.insert_rows(MembershipRow, rows, "ignore")

    def remove_from_domain(self, domain_id: int, page_ids: Iterable[int]) -> None:
        self._db.execute(
            MembershipRow.delete().where(
                MembershipRow.domain == domain_id, MembershipRow.page.in_(to_sql_list(page_ids))
            )
        )

    def set_engine_results(self, domain_id: int, engine: str, page_ids: Sequence[int]) -> None:
        """Replace the results of `engine` for `domain_id` with `page_ids`."""
        conditions = AppearanceRow.domain == domain_id, AppearanceRow.engine == engine
        self._db.execute(AppearanceRow.delete().where(*conditions))
        rows = (
            {"domain": domain_id, "engine": engine, "page": page_id, "position": position}
            for position, page_id in enumerate(page_ids, 1)
        )
        self._db.insert_rows(AppearanceRow, rows, "ignore")

    def list_engine_results(self, domain_id: int, engines: Iterable[str] | None = None) -> set[int]:
        query = AppearanceRow.select(AppearanceRow.page).where(AppearanceRow.domain == domain_id)
        if engines is not None:
            query = query.where(AppearanceRow.engine.in_(to_sql_list(engines)))
        return set(self._db.fetch_column(query))


def _build_page_ids_sql(domain_ids: Iterable[int] | None) -> tuple[str, list[object]]:
    if domain_ids is None:
        return f"SELECT id FROM page INDEXED BY page_original_id WHERE id {_NOT_REMOVED_SQL}", []
    id_list = to_sql_list(domain_ids)
    return (
        "SELECT DISTINCT +page_id AS id FROM membership"
        f" WHERE domain_id IN {id_list.sql} AND +page_id {_NOT_REMOVED_SQL}",
        id_list.params,
    )


def _select_all_pages(page_ids: Iterable[int]) -> Any:
    versions, other_page = PageVersionRow.alias(), PageRow.alias()
    other_pages = other_page.select(other_page.url).where(other_page.removed_at.is_null())
    domains = MembershipRow.select(fn.JSON_GROUP_ARRAY(MembershipRow.domain))
    query = PageRow.select(
        *(getattr(PageRow, name) for name in (*_PAGE_FIELDS, *_CACHE_HEADER_FIELDS)),
        *HISTORY_COLUMNS,
        *VERSION_COLUMNS,
        versions.select(fn.COUNT(versions.id)).where(versions.page == PageRow.id),
        fn.JSON(domains.where(MembershipRow.page == PageRow.id)).coerce(False),
        other_pages.where(other_page.id == PageRow.original_id),
        other_pages.select(fn.COUNT(other_page.id)).where(other_page.original_id == PageRow.id),
    ).join(PageVersionRow, JOIN.LEFT_OUTER, on=PageVersionRow.id == PageRow.version_id)
    return query.where(PageRow.id.in_(to_sql_list(page_ids)))


def _select_active_pages(page_ids: Iterable[int]) -> Any:
    return _select_all_pages(page_ids).where(IS_NOT_REMOVED)


def _build_page(row: Sequence[Any]) -> Page:
    values = iter(row)

    def take_values(count: int) -> list[Any]:
        return list(islice(values, count))

    page_fields = dict(zip(_PAGE_FIELDS, take_values(len(_PAGE_FIELDS)), strict=True))
    cache_headers, history = (
        CacheHeaders(*take_values(len(_CACHE_HEADER_FIELDS))),
        FetchHistory(*take_values(len(HISTORY_COLUMNS))),
    )
    version_columns = take_values(len(VERSION_COLUMNS))
    version_count, domain_ids_json, original_url, duplicate_count = values
    return Page(
        **page_fields,
        cache_headers=cache_headers,
        history=history,
        version=build_version(version_columns) if version_columns[0] else None,
        version_count=version_count,
        duplicate_of=PageRow.url.python_value(original_url),
        duplicate_count=duplicate_count,
        domain_ids=tuple(json.loads(domain_ids_json)),
    )
