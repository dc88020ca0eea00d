"""Enforces the disk quota for page versions."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial

from pws_desktop.archive.page_ranking import PageRankingService
from pws_desktop.archive.pages import PageService
from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.models.changes import Change
from pws_desktop.models.interests import NEUTRAL_RATING
from pws_desktop.models.pages import Page
from pws_desktop.models.settings import UNDO_RETENTION, StorageUsage
from pws_desktop.storage.store import Store

# Eviction frees slightly more than required, because ranking all pages for each new one is slow.
_EVICTION_TARGET_RATIO = 0.98


class StorageQuota:
    """Evicts page versions to stay within the configured quota."""

    def __init__(
        self,
        store: Store,
        page_service: PageService,
        page_ranking: PageRankingService,
        clock: Clock,
    ) -> None:
        self._store = store
        self._page_service = page_service
        self._page_ranking = page_ranking
        self._clock = clock

    def get_usage(self) -> StorageUsage:
        return StorageUsage(
            self._store.page_versions.get_used_bytes(), self._store.settings.get().quota_bytes
        )

    def has_free_space(self, size: int) -> bool:
        usage = self.get_usage()
        return usage.used_bytes + size <= usage.quota_bytes

    def require_free_space(self, page: Page) -> None:
        """Raise before fetching `page` if the quota is full and nothing can be evicted."""
        usage = self.get_usage()
        if usage.is_full and not (
            self._list_removed_ids(timedelta())
            or self._list_old_versions()
            or self._list_eviction_candidates(page)
        ):
            raise ItemError(ErrorCode.QUOTA_EXCEEDED)

    def evict_for_page(self, page: Page, *, is_user_initiated: bool) -> None:
        """Evict versions for the newly stored `page`, or raise to roll back its transaction.

        If `is_user_initiated`, the page is retained even over the quota.
        """
        if not self._evict_versions(page) and not is_user_initiated:
            raise ItemError(ErrorCode.QUOTA_EXCEEDED)

    def apply_quota(self) -> None:
        """Purge expired removed pages and domains, and evict down to the quota."""
        with self._store.write():
            self._purge_removed(self._list_removed_ids(UNDO_RETENTION))
            self._store.domains.purge_removed(self._clock() - UNDO_RETENTION)
            self._evict_versions(None)
        self._store.release_free_pages()

    def _evict_versions(self, new_page: Page | None) -> bool:
        usage = self.get_usage()
        if usage.used_bytes <= usage.quota_bytes:
            return True
        for evict in self._plan_evictions(new_page):
            evict()
            if (
                self._store.page_versions.get_used_bytes()
                <= usage.quota_bytes * _EVICTION_TARGET_RATIO
            ):
                break
        return self._store.page_versions.get_used_bytes() <= usage.quota_bytes

    def _plan_evictions(self, new_page: Page | None) -> Iterator[Callable[[], None]]:
        """Yield evictions in order: deleted pages, old versions, then current versions.

        A later tier is entered only if the earlier ones left the space over its budget.
        """
        for page_id in self._list_removed_ids(timedelta()):
            # A deleted page with no version frees nothing, and so stays restorable.
            if self._store.page_versions.list_for_page(page_id):
                yield partial(self._purge_removed, [page_id])
        if self.has_free_space(0):
            return
        for version_id in self._list_old_versions():
            yield partial(self._delete_version, version_id)
        if self.has_free_space(0):
            return
        for page_id in self._list_eviction_candidates(new_page):
            for page in self._store.pages.get_many([page_id]):
                yield partial(self._page_service.delete_versions, page)

    def _list_old_versions(self) -> list[int]:
        liked = self._store.feedback.list_pages_rated_above(NEUTRAL_RATING)
        return self._store.page_versions.list_superseded(
            set(self._store.pages.list_evictable()) - liked
        )

    def _delete_version(self, version_id: int) -> None:
        with self._store.write(Change.PAGES):
            self._store.page_versions.delete([version_id])

    def _list_eviction_candidates(self, new_page: Page | None) -> list[int]:
        """Return evictable page IDs, lowest score first, excluding any that outrank `new_page`."""
        liked_ids = self._store.feedback.list_pages_rated_above(NEUTRAL_RATING)
        evictable = set(self._store.pages.list_evictable()) - liked_ids
        if not evictable:
            return []
        scores = {
            page_id: retention.score
            for page_id, retention in self._page_ranking.compute_retentions(None).items()
        }
        if new_page and not (new_page.pinned or new_page.imported or new_page.id in liked_ids):
            evictable = {page_id for page_id in evictable if scores[page_id] < scores[new_page.id]}
        evictable.discard(new_page.id if new_page else 0)
        return sorted(evictable, key=lambda page_id: (scores[page_id], page_id))

    def _list_removed_ids(self, min_age: timedelta) -> list[int]:
        return self._store.pages.list_removed_before(self._clock() - min_age)

    def _purge_removed(self, page_ids: list[int]) -> None:
        if page_ids:
            with self._store.write(Change.PAGES):
                versions = self._store.page_versions
                versions.delete(
                    version.id
                    for page_id in page_ids
                    for version in versions.list_for_page(page_id)
                )
                self._store.search_index.remove(page_ids)
                self._store.pages.delete(page_ids)
