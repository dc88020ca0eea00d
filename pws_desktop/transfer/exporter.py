"""Exports bookmarks, OPML, WARC, JSON, or one page as a single file."""

import json
from collections.abc import Iterator
from copy import replace
from pathlib import Path

from pws_desktop.archive.domains import DomainService, get_domain_path
from pws_desktop.archive.viewer import PageViewer
from pws_desktop.core.files import replace_atomically, write_text
from pws_desktop.core.progress import Progress
from pws_desktop.feeds.subscriptions import FeedService
from pws_desktop.models.feeds import OpmlEntry
from pws_desktop.models.import_export import ArchivedPage, Bookmark, BookmarkFile, FolderPath
from pws_desktop.models.page_versions import PageSnapshot, PageVersion
from pws_desktop.models.pages import Page
from pws_desktop.storage.store import Store


class ExportService:
    """Each export method returns the number of pages or feeds written."""

    def __init__(
        self, store: Store, domains: DomainService, viewer: PageViewer, feeds: FeedService
    ) -> None:
        self._store = store
        self._domains = domains
        self._viewer = viewer
        self._feeds = feeds

    def export_bookmarks(self, path: Path, progress: Progress) -> int:
        from pws_desktop.formats.bookmarks.writer import serialize_bookmarks

        paths, pages = self._get_domain_paths(), list(self._iter_pages(progress))
        bookmarks = tuple(
            Bookmark(page.url, page.title, page.note, page.tags, page.added_at, folder)
            for page in pages
            for folder in _list_folder_paths(page, paths) or [()]
        )
        text = serialize_bookmarks(BookmarkFile(bookmarks, folders=tuple(sorted(paths.values()))))
        write_text(path, text)
        return len(pages)

    def export_opml(self, path: Path, _progress: Progress) -> int:
        """Write the subscriptions to `path`, omitting site descriptions used as feeds."""
        from pws_desktop.formats.feeds.opml import serialize_opml

        paths = self._get_domain_paths()
        entries = [
            OpmlEntry(
                subscription.feed.url,
                replace(subscription.options, title=subscription.title),
                paths.get(subscription.options.domain_id or 0, ()),
                subscription.feed.home_url,
            )
            for subscription in self._feeds.list_subscriptions()
            if not subscription.feed.site
        ]
        write_text(path, serialize_opml(entries))
        return len(entries)

    def export_warc(self, path: Path, progress: Progress) -> int:
        """Write all versions and assets to `path`, compressed if its suffix is .gz."""
        from pws_desktop.formats.warc.writer import write_warc

        versions, written_ids = self._store.page_versions, set()

        def iter_captures() -> Iterator[ArchivedPage]:
            for page in self._iter_pages(progress):
                for version in reversed(versions.list_for_page(page.id)):
                    if body := versions.get_body(version.id):
                        written_ids.add(page.id)
                        snapshot = PageSnapshot(
                            body, version.source, versions.get_assets(version.id)
                        )
                        yield ArchivedPage(page.url, snapshot, version.saved_at)

        with replace_atomically(path) as temporary_path, temporary_path.open("wb") as stream:
            write_warc(stream, iter_captures(), compress=path.suffix.lower() == ".gz")
        return len(written_ids)

    def export_json(self, path: Path, progress: Progress) -> int:
        """Write a JSON array with one object per page, including its main text."""
        paths, count = self._get_domain_paths(), 0
        with (
            replace_atomically(path) as temporary_path,
            temporary_path.open("w", encoding="utf-8") as stream,
        ):
            stream.write("[")
            for count, page in enumerate(self._iter_pages(progress), 1):
                record = {
                    "url": str(page.url),
                    "title": page.title,
                    "note": page.note,
                    "tags": page.tags,
                    "added": page.added_at.isoformat(timespec="seconds"),
                    "folders": _list_folder_paths(page, paths),
                    "pinned": page.pinned,
                    "saved": page.version and page.version.saved_at.isoformat(timespec="seconds"),
                    "text": page.version and self._store.page_versions.get_text(page.version.id),
                }
                stream.write(
                    ("\n" if count == 1 else ",\n") + json.dumps(record, ensure_ascii=False)
                )
            stream.write("\n]\n")
        return count

    def export_single_file(self, version: PageVersion, path: Path) -> int:
        with replace_atomically(path) as temporary_path:
            temporary_path.write_bytes(self._viewer.render_single_file(version))
        return 1

    def _get_domain_paths(self) -> dict[int, FolderPath]:
        domains = self._domains.get_all()
        return {domain.id: get_domain_path(domain, domains) for domain in domains.values()}

    def _iter_pages(self, progress: Progress) -> Iterator[Page]:
        page_ids = self._store.pages.list_oldest_first(None)
        for index, page in enumerate(self._store.pages.iter_pages(page_ids)):
            progress.update(index, len(page_ids))
            yield page


def _list_folder_paths(page: Page, paths: dict[int, FolderPath]) -> list[FolderPath]:
    return [paths[domain_id] for domain_id in sorted(page.domain_ids) if domain_id in paths]
