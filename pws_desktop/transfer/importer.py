"""Imports bookmarks, OPML, article XML and WARC files."""

from collections import defaultdict
from collections.abc import Sequence
from copy import replace
from dataclasses import dataclass, field
from functools import partial
from itertools import batched
from pathlib import Path

from pws_desktop.archive.analysis import analyze_page
from pws_desktop.archive.domains import DomainService
from pws_desktop.archive.pages import PageService, add_annotations, build_metadata_entry
from pws_desktop.archive.save_service import SavePageService
from pws_desktop.archive.writer import PageDownload, PageWriter, is_same_text
from pws_desktop.core.errors import ItemError, PwsError
from pws_desktop.core.executor import Executor
from pws_desktop.core.files import translate_os_errors
from pws_desktop.core.i18n import _
from pws_desktop.core.progress import Progress
from pws_desktop.feeds.subscriptions import FeedService
from pws_desktop.markup.content import Difference
from pws_desktop.models.changes import Change
from pws_desktop.models.import_export import (
    ArchivedPage,
    Bookmark,
    BookmarkFile,
    SavedText,
    SkippedItem,
)
from pws_desktop.models.jobs import JobKind
from pws_desktop.models.page_versions import PageSnapshot, Resource, VersionSource
from pws_desktop.models.pages import NewPage, Page
from pws_desktop.storage.store import Store
from pws_desktop.text.sanitization import sanitize_line

# Small enough that other writers and the page list run several times per second.
_PAGE_BATCH_SIZE = 500
_HEAD_BYTES = 4096


@dataclass(slots=True)
class ImportResult:
    added_count: int = 0
    skipped: list[SkippedItem] = field(default_factory=list)
    # The job that fetches the imported pages, if any.
    job_id: int | None = None
    is_feed_import: bool = False


class ImportService:
    """Detects a file's format and imports its pages or feeds."""

    def __init__(
        self,
        store: Store,
        page_service: PageService,
        domains: DomainService,
        page_writer: PageWriter,
        save_service: SavePageService,
        feeds: FeedService,
        parser_executor: Executor,
    ) -> None:
        self._store = store
        self._page_service = page_service
        self._domains = domains
        self._page_writer = page_writer
        self._save_service = save_service
        self._feeds = feeds
        self._parser_executor = parser_executor

    def import_file(self, path: Path, progress: Progress, *, fetch: bool = True) -> ImportResult:
        """Import `path` in any supported format. Its origins are not added to the allowlist."""
        from pws_desktop.formats.articles.etel_xml import is_article_xml
        from pws_desktop.formats.bookmarks.parser import MAX_FILE_SIZE, parse_bookmarks
        from pws_desktop.formats.feeds.opml import is_opml
        from pws_desktop.formats.warc.reader import is_warc

        with translate_os_errors(path), path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
            if is_warc(head):
                return self._import_warc(path, progress)
            data = head + file.read(MAX_FILE_SIZE)
        try:
            if is_opml(data):
                return self._import_feeds(data, fetch)
            if is_article_xml(data):
                return self._import_articles(data, progress)
            bookmarks = self._parser_executor(partial(parse_bookmarks, data))
        except PwsError as error:
            raise PwsError(f"{path.name}: {error}") from None
        result, unfetched = self._import_bookmarks(bookmarks, progress)
        if fetch and unfetched:
            result.job_id = self._save_service.submit_downloads(
                JobKind.IMPORT, sanitize_line(path.name), unfetched
            )
        return result

    def _import_feeds(self, data: bytes, fetch: bool) -> ImportResult:
        from pws_desktop.formats.feeds.opml import parse_opml

        entries, skipped = self._parser_executor(partial(parse_opml, data))
        added = []
        with self._store.write():
            domain_ids = self._domains.ensure_paths(
                dict.fromkeys(entry.folder for entry in entries)
            )
            for entry in entries:
                options = replace(entry.options, domain_id=domain_ids.get(entry.folder))
                if subscription := self._feeds.add_without_fetching(
                    entry.url, entry.home_url, options
                ):
                    added.append(subscription)
                else:
                    skipped.append(SkippedItem(str(entry.url), _("You have this feed already")))
            job_id = self._feeds.refresh_feeds(added) if fetch and added else None
        return ImportResult(len(added), skipped, job_id, is_feed_import=True)

    def _import_bookmarks(
        self, file: BookmarkFile, progress: Progress
    ) -> tuple[ImportResult, list[Page]]:
        result, unfetched = ImportResult(skipped=list(file.skipped)), []
        domain_ids = self._domains.ensure_paths(
            dict.fromkeys([*file.folders, *(bookmark.folder for bookmark in file.bookmarks)])
        )
        bookmarks_by_key = defaultdict(list)
        for bookmark in file.bookmarks:
            bookmarks_by_key[bookmark.url.key].append(bookmark)
        groups = list(bookmarks_by_key.values())
        for index, batch in enumerate(batched(groups, _PAGE_BATCH_SIZE, strict=False)):
            done_count = index * _PAGE_BATCH_SIZE
            progress.update(done_count, len(groups))
            with self._store.write():
                page_ids = self._register_pages(
                    [_merge_bookmarks(group) for group in batch], result
                )
                ids_by_folder = defaultdict(list)
                for page_id, group in zip(page_ids, batch, strict=True):
                    for bookmark in group:
                        ids_by_folder[bookmark.folder].append(page_id)
                for folder in ids_by_folder.keys() & domain_ids.keys():
                    self._store.pages.add_to_domain(domain_ids[folder], ids_by_folder[folder])
                groups_by_id = dict(zip(page_ids, batch, strict=True))
                pinned_ids = [key for key in page_ids if any(b.pinned for b in groups_by_id[key])]
                self._page_service.set_pinned(pinned_ids, True)
            for page in self._store.pages.get_many(page_ids):
                # A restored text has no markup or images, so its page is fetched too.
                if page.version is None:
                    unfetched.append(page)
                if saved := next(filter(None, (b.saved_text for b in groups_by_id[page.id])), None):
                    progress.update(done_count, len(groups))
                    self._restore_text(page, saved)
        return result, unfetched

    def _restore_text(self, page: Page, saved: SavedText) -> None:
        """Store `saved` as a plain-text version of `page`, unless a version has that text."""
        versions = self._store.page_versions
        texts = versions.get_texts(
            version.id for version in versions.list_for_page(page.id)
        ).values()
        if any(is_same_text(text, saved.text) for text in texts):
            return
        body = Resource(page.url, "text/plain; charset=utf-8", saved.text.encode(errors="replace"))
        analysis = self._parser_executor(partial(analyze_page, body, with_assets=False))
        analysis = replace(analysis, document=replace(analysis.document, title=page.title))
        download = PageDownload(PageSnapshot(body, VersionSource.IMPORTED), analysis)
        self._page_writer.save_version(page.id, download, saved.saved_at, is_user_initiated=True)

    def _register_pages(self, pages: Sequence[NewPage], result: ImportResult) -> list[int]:
        """Register `pages`. An existing page only gains the metadata that it lacks."""
        with self._store.write(Change.PAGES):
            existing_pages = self._store.pages.get_many(
                self._page_service.get_ids([page.url for page in pages])
            )
            result.added_count += len(pages) - len(existing_pages)
            result.skipped += [
                SkippedItem(str(existing_page.url), _("It is already in the space"))
                for existing_page in existing_pages
            ]
            existing_ids = set(
                self._store.pages.get_ids_by_key(page.url for page in pages).values()
            )
            page_ids = self._page_service.register_pages(pages)
            self._store.pages.update(page_ids, imported=True, removed_at=None)
            new_pages_by_id = dict(zip(page_ids, pages, strict=True))
            for page in self._store.pages.get_many(existing_ids):
                self._merge_metadata(page, new_pages_by_id[page.id])
        return page_ids

    def _merge_metadata(self, page: Page, new_page: NewPage) -> None:
        should_replace_title = new_page.has_custom_title and not page.has_custom_title
        merged_page = replace(
            page,
            title=new_page.title if should_replace_title else page.title,
            has_custom_title=page.has_custom_title or should_replace_title,
            note=page.note
            if new_page.note in page.note
            else f"{page.note}\n{new_page.note}".strip(),
            tags=tuple(dict.fromkeys(page.tags + new_page.tags)),
        )
        if merged_page != page:
            fields = ("title", "has_custom_title", "note", "tags")
            self._store.pages.update(
                [page.id], **{name: getattr(merged_page, name) for name in fields}
            )
            entry = build_metadata_entry(merged_page)
            if page.version:
                entry = add_annotations(
                    self._store.search_index.get_entries([page.id])[page.id],
                    merged_page,
                    page.version.title,
                )
            self._store.search_index.put(page.id, entry)

    def _import_articles(self, data: bytes, progress: Progress) -> ImportResult:
        from pws_desktop.transfer.article_files import import_articles

        def register_page(page: NewPage) -> int:
            return self._register_pages([page], ImportResult())[0]

        outcomes = list(
            import_articles(
                data, progress, register_page, self._store, self._page_writer, self._parser_executor
            )
        )
        return ImportResult(outcomes.count(None), list(filter(None, outcomes)))

    def _import_warc(self, path: Path, progress: Progress) -> ImportResult:
        from pws_desktop.formats.warc.reader import read_warc

        result = ImportResult()
        for index, item in enumerate(read_warc(path)):
            progress.update(index, 0)
            if isinstance(item, SkippedItem):
                result.skipped.append(item)
                continue
            try:
                if self._import_capture(item):
                    result.added_count += 1
                else:
                    result.skipped.append(
                        SkippedItem(str(item.url), _("It is already in the space"))
                    )
            except ItemError as error:
                result.skipped.append(SkippedItem(str(item.url), str(error), is_data_loss=True))
        return result

    def _import_capture(self, capture: ArchivedPage) -> bool:
        """Store a capture as a version, unless the page has one with the same content."""
        analysis = self._parser_executor(
            partial(analyze_page, capture.snapshot.page, with_assets=False)
        )
        [page_id] = self._register_pages(
            [NewPage(capture.url, added_at=capture.saved_at)], ImportResult()
        )
        repository, text = self._store.page_versions, analysis.document.text
        versions = repository.list_for_page(page_id)
        # Only adjacent versions are compared, because a page can revert to an earlier text.
        earlier_versions = [version for version in versions if version.saved_at <= capture.saved_at]
        neighbours = earlier_versions[:1] + versions[: len(versions) - len(earlier_versions)][-1:]
        differences = (
            self._page_writer.compare_with_version(c, capture.snapshot.page) for c in neighbours
        )
        if any(difference is not Difference.CONTENT for difference in differences):
            return False
        if versions and not text.strip():
            return False
        download = PageDownload(capture.snapshot, analysis)
        self._page_writer.save_version(page_id, download, capture.saved_at, is_user_initiated=True)
        return True


def _merge_bookmarks(occurrences: Sequence[Bookmark]) -> NewPage:
    url = occurrences[0].url
    # Browsers use the URL as the title of an untitled bookmark.
    titles = (
        sanitize_line(occurrence.title)
        for occurrence in occurrences
        if occurrence.title not in (url.href, str(url))
    )
    title = next(filter(None, titles), "")
    return NewPage(
        url,
        title,
        added_at=min(filter(None, (bookmark.added_at for bookmark in occurrences)), default=None),
        note="\n".join(dict.fromkeys(filter(None, (bookmark.note for bookmark in occurrences)))),
        tags=tuple(dict.fromkeys(tag for bookmark in occurrences for tag in bookmark.tags)),
        has_custom_title=bool(title),
    )
