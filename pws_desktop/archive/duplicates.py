"""Groups mirrors, print views and excerpts under one original. Nothing is deleted."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from pws_desktop.archive.duplicate_check import PageContent, find_duplicates
from pws_desktop.core.errors import ItemError
from pws_desktop.core.executor import Executor
from pws_desktop.models.changes import Change
from pws_desktop.models.pages import Page, RankedPages
from pws_desktop.storage.blobs import CorruptBlobError
from pws_desktop.storage.store import Store
from pws_desktop.text.shingles import MAX_DUPLICATE_CANDIDATES, MIN_SHARED_HASHES, compute_sketch

# A text this many times longer becomes the original; otherwise the older page does.
_EXCERPT_LENGTH_RATIO = 1.25
# Large enough to keep the worker processes busy, and to cancel within a second.
_COMPARISON_THREADS, _COMPARISON_BATCH_SIZE = 6, 60


class DuplicateService:
    """Detects duplicate pages, and collapses them in page lists."""

    def __init__(self, store: Store, parser_executor: Executor) -> None:
        self._store = store
        self._repository = store.duplicates
        self._parser_executor = parser_executor

    def record_candidates(self, page_id: int, hashes: Sequence[int]) -> list[int]:
        """Store and return the pages that share `hashes`. Call in the saving transaction."""
        min_shared_hashes = min(MIN_SHARED_HASHES, len(hashes))
        candidate_ids = (
            self._repository.find_candidates(
                page_id, hashes, min_shared_hashes, MAX_DUPLICATE_CANDIDATES
            )
            if hashes
            else []
        )
        if candidate_ids:
            self._repository.set_candidates(page_id, candidate_ids)
        return candidate_ids

    def detect_duplicates(self, page_id: int, candidate_ids: Sequence[int]) -> None:
        """Compare `page_id` with `candidate_ids`. Slow, so call outside a transaction."""
        if candidate_ids:
            self._store_results({page_id: self._find_duplicates(page_id, candidate_ids)})

    def process_pending(self) -> bool:
        """Run one batch of pending comparisons, and return whether there were any."""
        if pending := self._repository.get_pending_candidates(_COMPARISON_BATCH_SIZE):
            with ThreadPoolExecutor(_COMPARISON_THREADS) as pool:
                duplicate_ids = pool.map(self._find_duplicates, pending, pending.values())
                self._store_results(dict(zip(pending, duplicate_ids, strict=True)))
        return bool(pending)

    def exclude_from_grouping(self, page_ids: Iterable[int]) -> None:
        """Remove `page_ids` from their duplicate groups, and never group them again."""
        with self._store.write(Change.PAGES):
            for page_id in page_ids:
                self._repository.remove_from_group(page_id)
                self._store.pages.update([page_id], is_never_duplicate=True)

    def include_in_grouping(self, page_ids: Iterable[int]) -> None:
        """Undo `exclude_from_grouping`."""
        for page in self._store.pages.get_many(page_ids):
            hashes = (
                compute_sketch(self._store.page_versions.get_text(page.version.id))
                if page.version
                else ()
            )
            with self._store.write(Change.PAGES):
                self._store.pages.update([page.id], is_never_duplicate=False)
                candidate_ids = self.record_candidates(page.id, hashes)
            self.detect_duplicates(page.id, candidate_ids)

    def group_duplicates(
        self, ranked_pages: RankedPages, *, expand_duplicates: bool = False
    ) -> RankedPages:
        """Put each group's original at the position of its best page.

        With `expand_duplicates`, the duplicates follow the original.
        """
        if not (original_ids := self._get_original_ids(ranked_pages)):
            return ranked_pages
        duplicates_by_original: dict[int, list[int]] = {}
        for duplicate_id, original_id in original_ids.items():
            duplicates_by_original.setdefault(original_id, []).extend(
                [duplicate_id] if expand_duplicates else []
            )
        grouped_pages: RankedPages = {}
        for page_id, score in ranked_pages.items():
            original_id = original_ids.get(page_id, page_id)
            for member_id in (original_id, *duplicates_by_original.pop(original_id, ())):
                grouped_pages.setdefault(member_id, score)
        return grouped_pages

    def list_grouped_ids(
        self, ranked_pages: RankedPages, *, expand_duplicates: bool = False
    ) -> list[int]:
        """Like `group_duplicates`, but without scores and several times faster."""
        if expand_duplicates:
            return list(self.group_duplicates(ranked_pages, expand_duplicates=True))
        return list(
            dict.fromkeys(
                map(
                    self._get_original_ids(ranked_pages).get,
                    ranked_pages,
                    ranked_pages,
                    strict=True,
                )
            )
        )

    def _get_original_ids(self, ranked_pages: RankedPages) -> dict[int, int]:
        originals = self._repository.get_original_ids().items()
        return {
            duplicate_id: original_id
            for duplicate_id, original_id in originals
            if duplicate_id in ranked_pages and original_id in ranked_pages
        }

    def _find_duplicates(self, page_id: int, candidate_ids: Sequence[int]) -> list[int]:
        with self._store.hold_connection():
            original_id = self._repository.get_original_id(page_id)
            ungrouped_ids = [
                candidate_id
                for candidate_id in candidate_ids
                if self._repository.get_original_id(candidate_id) != original_id
            ]
            pages = self._store.pages.get_many([page_id, *ungrouped_ids]) if ungrouped_ids else []
            contents = {page.id: content for page in pages if (content := self._load_content(page))}
        page_content = contents.pop(page_id, None)
        if page_content and contents:
            # A page that cannot be parsed stays ungrouped, and must not block the queue.
            with suppress(ItemError):
                return self._parser_executor(partial(find_duplicates, page_content, contents))
        return []

    def _store_results(self, duplicates_by_page: Mapping[int, Sequence[int]]) -> None:
        with self._store.write():
            for page_id, duplicate_ids in duplicates_by_page.items():
                for duplicate_id in duplicate_ids:
                    self._merge_groups(page_id, duplicate_id)
                self._repository.clear_candidates(page_id)

    def _load_content(self, page: Page) -> PageContent | None:
        if page.version is None or page.is_never_duplicate:
            return None
        with suppress(CorruptBlobError):
            if body := self._store.page_versions.get_body(page.version.id):
                return body, self._store.page_versions.get_text(page.version.id)
        return None

    def _merge_groups(self, *page_ids: int) -> None:
        with self._store.write(Change.PAGES):
            originals = self._store.pages.get_many(
                sorted({self._repository.get_original_id(page_id) for page_id in page_ids})
            )
            if len(originals) == 2:
                older_length, newer_length = (
                    len(self._store.page_versions.get_text(page.version.id)) if page.version else 0
                    for page in originals
                )
                original, duplicate = (
                    reversed(originals)
                    if newer_length > _EXCERPT_LENGTH_RATIO * older_length
                    else originals
                )
                self._repository.mark_duplicate(duplicate.id, original.id)
