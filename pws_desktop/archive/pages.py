"""Registers, looks up, pins and removes pages, and assigns them to domains."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta

from pws_desktop.archive.domains import DomainService
from pws_desktop.archive.staleness import get_configured_interval, get_staleness
from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.changes import Change
from pws_desktop.models.documents import IndexEntry
from pws_desktop.models.domains import Domain
from pws_desktop.models.pages import NewPage, Page, PageListEntry, PageState
from pws_desktop.storage.store import Store
from pws_desktop.text.tokenizer import build_index_entry

# Repeated openings of a page within this interval count as one visit.
_MIN_VISIT_INTERVAL = timedelta(minutes=30)


class PageService:
    """CRUD operations on the pages of a space."""

    def __init__(self, store: Store, domains: DomainService, user_id: int, clock: Clock) -> None:
        self._store = store
        self._domains = domains
        self._user_id = user_id
        self._clock = clock

    def register_pages(self, pages: Sequence[NewPage], domain_id: int | None = None) -> list[int]:
        """Insert those of `pages` that are new, and return the IDs of all in the same order."""
        with self._store.write(Change.PAGES):
            ids_by_key = self._store.pages.get_ids_by_key(page.url for page in pages)
            new_pages: dict[str, NewPage] = {}
            for page in pages:
                if page.url.key not in ids_by_key:
                    new_pages.setdefault(page.url.key, page)
            self._store.pages.insert_pages(new_pages.values(), self._clock())
            ids_by_key |= self._store.pages.get_ids_by_key(page.url for page in new_pages.values())
            entries = {
                ids_by_key[key]: build_metadata_entry(page) for key, page in new_pages.items()
            }
            self._store.search_index.put_all(entries)
            page_ids = [ids_by_key[page.url.key] for page in pages]
            if domain_id is not None:
                self._store.pages.add_to_domain(domain_id, page_ids)
        return page_ids

    def find_by_url(self, url: Url) -> Page | None:
        """Return the page at `url`, or else one that redirects to it, or None."""
        pages = self._store.pages
        matches = pages.get_many(
            [*pages.get_ids_by_key([url]).values(), *pages.list_redirecting_to(url)]
        )
        return next(iter(matches), None)

    def get_ids(self, urls: Sequence[Url]) -> list[int]:
        ids_by_key = self._store.pages.get_ids_by_key(urls)
        return [ids_by_key[url.key] for url in urls if url.key in ids_by_key]

    def get_ratings(self, page_ids: Iterable[int]) -> dict[int, int]:
        """Return the user's rating of each of `page_ids` that has one."""
        entries = self.list_entries(page_ids)
        return {entry.page.id: entry.rating for entry in entries if entry.rating is not None}

    def require_by_url(self, url: Url) -> Page:
        if page := self.find_by_url(url):
            return page
        raise PwsError(_("{url} is not in this space.").format(url=url))

    def list_entries(self, page_ids: Iterable[int]) -> list[PageListEntry]:
        domains, pages = self._domains.get_all(), self._store.pages.get_many(page_ids)
        ratings = self._store.feedback.get_ratings(self._user_id, (page.id for page in pages))
        return [
            PageListEntry(
                page,
                self._get_state(page, domains),
                tuple(
                    domains[domain_id].label
                    for domain_id in sorted(page.domain_ids)
                    if domain_id in domains
                ),
                ratings.get(page.id),
            )
            for page in pages
        ]

    def get_text(self, page: Page) -> str:
        return self._store.page_versions.get_text(page.version.id) if page.version else ""

    def count_by_domain(self) -> dict[int | None, int]:
        """Return each domain's page count with its descendants, and the total under None."""
        pages = self._store.pages
        direct_counts = pages.count_by_domain()
        counts: dict[int | None, int] = {None: pages.count_pages()}
        for domain_id, subtree_ids in self._domains.get_subtrees().items():
            counts[domain_id] = (
                pages.count_pages(subtree_ids)
                if len(subtree_ids) > 1
                else direct_counts.get(domain_id, 0)
            )
        return counts

    def set_pinned(self, page_ids: Iterable[int], pinned: bool) -> list[int]:
        """Pin or unpin `page_ids`, and return the IDs that changed."""
        with self._store.write(Change.PAGES):
            changed_ids = [
                page.id for page in self._store.pages.get_many(page_ids) if page.pinned != pinned
            ]
            self._store.pages.update(changed_ids, pinned=pinned)
        return changed_ids

    def add_to_domain(self, page_ids: Iterable[int], domain_id: int) -> list[int]:
        """Add `page_ids` to `domain_id`, and return the IDs that changed."""
        with self._store.write(Change.PAGES):
            changed_ids = [
                page.id
                for page in self._store.pages.get_many(page_ids)
                if domain_id not in page.domain_ids
            ]
            self._store.pages.add_to_domain(domain_id, changed_ids)
        return changed_ids

    def remove_from_domain(self, page_ids: Iterable[int], domain_id: int) -> list[int]:
        """Remove `page_ids` from `domain_id`, and return the IDs that changed."""
        with self._store.write(Change.PAGES):
            changed_ids = [
                page.id
                for page in self._store.pages.get_many(page_ids)
                if domain_id in page.domain_ids
            ]
            self._store.pages.remove_from_domain(domain_id, changed_ids)
        return changed_ids

    def record_visit(self, page_id: int) -> None:
        now = self._clock()
        last_visit_at = self._store.feedback.get_last_visit_time(self._user_id, page_id)
        if last_visit_at is None or abs(now - last_visit_at) > _MIN_VISIT_INTERVAL:
            self._store.try_write(
                lambda: self._store.feedback.add(self._user_id, page_id, None, now), Change.VISITS
            )

    def remove(self, page_ids: Sequence[int]) -> None:
        """Soft-delete `page_ids`. Their versions are retained for a time to allow undo."""
        with self._store.write(Change.PAGES):
            self._store.pages.update(page_ids, removed_at=self._clock())

    def restore_pages(self, page_ids: Sequence[int]) -> None:
        with self._store.write(Change.PAGES):
            self._store.pages.update(page_ids, removed_at=None)

    def restore_by_url(self, url: Url) -> int:
        page_id = self._store.pages.get_ids_by_key([url]).get(url.key)
        if page_id is None:
            raise PwsError(_("{url} is not among the deleted pages.").format(url=url))
        self.restore_pages([page_id])
        return page_id

    def delete_versions(self, page: Page) -> None:
        """Delete the versions of `page`, retaining its URL, title and summary."""
        with self._store.write(Change.PAGES):
            self._store.page_versions.delete(
                version.id for version in self._store.page_versions.list_for_page(page.id)
            )
            self._store.pages.update([page.id], version_id=None)
            self._store.duplicates.set_sketch(page.id, ())
            self._store.search_index.put(page.id, build_metadata_entry(page))

    def set_refresh_interval(self, page_ids: Iterable[int], interval: timedelta | None) -> None:
        with self._store.write(Change.PAGES):
            self._store.pages.update(page_ids, refresh_interval=interval or None)

    def _get_state(self, page: Page, domains: Mapping[int, Domain]) -> PageState:
        if page.gone:
            return PageState.GONE
        if page.version is None:
            return PageState.UNFETCHED
        if not page.completeness.is_complete:
            return PageState.INCOMPLETE
        is_stale = get_staleness(
            page, get_configured_interval(page, domains), self._clock()
        ).is_stale
        return PageState.STALE if is_stale else PageState.FRESH


def build_metadata_entry(page: NewPage | Page) -> IndexEntry:
    """Return the index entry of a page that has no version."""
    return build_index_entry(page.title, f"{page.summary} {page.note} {' '.join(page.tags)}")


def add_annotations(entry: IndexEntry, page: Page, fetched_title: str) -> IndexEntry:
    """Return `entry` extended with the user's title, note and tags of `page`."""
    title = page.title if page.has_custom_title and page.title != fetched_title else ""
    return entry + build_index_entry(title, f"{page.note} {' '.join(page.tags)}")
