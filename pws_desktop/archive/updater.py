"""Runs the pipeline for one stored page. A version is replaced only by a validated one."""

import threading
from contextlib import suppress
from copy import replace

from pws_desktop.archive.downloader import NotModified, PageDownloader, PageRequest
from pws_desktop.archive.quota import StorageQuota
from pws_desktop.archive.writer import PageDownload, PageWriter, is_same_text
from pws_desktop.core.errors import ErrorCode, ErrorInfo, ItemError
from pws_desktop.markup.content import Difference
from pws_desktop.markup.templates import render_template
from pws_desktop.models.completeness import MissingContent
from pws_desktop.models.jobs import JobOptions
from pws_desktop.models.page_versions import PageSnapshot, Resource, VersionSource
from pws_desktop.models.pages import CacheHeaders, Page
from pws_desktop.storage.store import Store
from pws_desktop.text.tokenizer import tokenize_stems

# An HTTP fetch replaces a browser capture if it has this fraction of the capture's words.
_MIN_CAPTURE_OVERLAP = 0.97


class PageUpdater:
    """Downloads a page, and decides whether the result is stored."""

    def __init__(
        self, store: Store, downloader: PageDownloader, page_writer: PageWriter, quota: StorageQuota
    ) -> None:
        self._store = store
        self._downloader = downloader
        self._page_writer = page_writer
        self._quota = quota

    def save_page(self, page: Page, options: JobOptions, cancel_event: threading.Event) -> None:
        """Download or refresh `page`. An error is recorded on the page and raised."""
        if not page.is_fetchable:
            return
        try:
            if page.version is None and not options.is_user_initiated:
                self._quota.require_free_space(page)
            self._download_and_store(page, options, cancel_event)
        except ItemError as error:
            has_substitute = self._save_syndicated_text(page, error.info, options, cancel_event)
            # At a full quota, an automatically added page is expected to have no version.
            if error.info.code is not ErrorCode.QUOTA_EXCEEDED or page.version or page.imported:
                self._page_writer.record_failure(page, error.info)
            if not has_substitute:
                raise

    def complete_page(self, page: Page, options: JobOptions, cancel_event: threading.Event) -> None:
        """Retry what the current version lacks. For missing assets, the page is not fetched."""
        if page.completeness.missing_content in (
            MissingContent.RENDERING,
            MissingContent.NEXT_PAGE,
        ):
            self.save_page(page, options, cancel_event)
        else:
            self._add_missing_assets(page, cancel_event)

    def save_capture(self, page: Page, mhtml: bytes, cancel_event: threading.Event) -> None:
        """Save the capture `mhtml`, preferring an equivalent HTTP fetch, which is refreshable."""
        request = PageRequest(page.url, page, cancel_event, ignores_robots=True)
        download = self._downloader.analyze_mhtml(request, mhtml, page.url, VersionSource.CAPTURED)
        with suppress(ItemError):
            download = _select_capture_or_fetch(download, self._downloader.fetch_page(request))
        download = self._downloader.download_assets(request, download)
        self._page_writer.save_version(page.id, download, None, is_user_initiated=True)

    def _download_and_store(
        self, page: Page, options: JobOptions, cancel_event: threading.Event
    ) -> None:
        stored_text = self._page_writer.get_current_text(page)
        # Saving a page again manually replaces its version even if the page is unchanged.
        is_forced = stored_text is None or (options.is_user_initiated and options.include_assets)
        version = None if is_forced else page.version
        request = PageRequest(
            page.url,
            page,
            cancel_event,
            include_assets=version.has_assets if version else options.include_assets,
            ignores_robots=options.is_user_initiated or page.pinned,
            is_conditional=version is not None and not version.completeness.missing_content,
        )
        try:
            download = self._downloader.download_page(request)
        except NotModified as response:
            self._confirm_version(page, response.cache_headers, cancel_event)
            return
        if version and version.completeness.missing_content and not download.missing_content:
            # The whole page supersedes a part of it, which is no earlier version of its content.
            download = replace(download, equivalent_version_id=version.id)
        elif version:
            difference = self._page_writer.compare_with_version(version, download.snapshot.page)
            if difference is not Difference.CONTENT and download.has_same_origin_frames:
                download = self._downloader.download_assets(request, download)
                if not is_same_text(stored_text, download.analysis.document.text):
                    download = replace(download, has_changed_frames=True)
                    self._downloader.validate_page(request, download)
                    difference = Difference.CONTENT
            # An archive's capture cannot be fetched again, so a new menu must not replace it.
            if difference is Difference.NONE or (
                difference is Difference.BOILERPLATE and version.source is VersionSource.IMPORTED
            ):
                self._confirm_version(page, download.cache_headers, cancel_event)
                return
            if difference is Difference.BOILERPLATE:
                download = replace(download, equivalent_version_id=version.id)
        download = self._downloader.download_assets(request, download)
        self._page_writer.save_version(
            page.id, download, None, is_user_initiated=options.is_user_initiated
        )
        if error := download.content_error:
            raise ItemError(error.code, error.detail)

    def _confirm_version(
        self, page: Page, cache_headers: CacheHeaders, cancel_event: threading.Event
    ) -> None:
        self._page_writer.mark_unchanged(page, cache_headers)
        self._add_missing_assets(page, cancel_event)

    def _add_missing_assets(self, page: Page, cancel_event: threading.Event) -> None:
        versions, version = self._store.page_versions, page.version
        if (
            version
            and page.completeness.missing_asset_count
            and (body := versions.get_body(version.id))
        ):
            downloaded = self._downloader.download_missing_assets(
                body, versions.get_assets(version.id), cancel_event
            )
            self._page_writer.add_assets(page, version.id, downloaded)

    def _save_syndicated_text(
        self, page: Page, error: ErrorInfo, options: JobOptions, cancel_event: threading.Event
    ) -> bool:
        """Store a feed's or an engine's text for a page that failed, and return True if any."""
        if page.version or error.is_offline_error or error.code is ErrorCode.QUOTA_EXCEEDED:
            return False
        item = self._store.feeds.get_items([page.id]).get(page.id)
        content = (item and item.content) or self._store.page_versions.get_engine_content(page.id)
        # The failed attempt may have stored a part of the page.
        if not content or self._store.page_versions.list_for_page(page.id):
            return False
        html = render_template("syndicated_page.html", title=page.title, content=content)
        body = Resource(page.url, "text/html;charset=utf-8", html.encode(errors="replace"))
        request = PageRequest(page.url, page, cancel_event, options.include_assets)
        try:
            snapshot = PageSnapshot(body, VersionSource.SYNDICATED)
            download = self._downloader.analyze_snapshot(request, snapshot)
            download = replace(download, missing_content=MissingContent.PAGE)
            download = self._downloader.download_assets(request, download)
            self._page_writer.save_version(page.id, download, None, is_user_initiated=False)
        except ItemError:
            return False  # The page's own error is the one to report.
        return True


def _select_capture_or_fetch(capture: PageDownload, fetched: PageDownload) -> PageDownload:
    """Return `fetched` if it has nearly all the words of `capture`, or else `capture`."""
    words, document = set(tokenize_stems(capture.analysis.document.text)), fetched.analysis.document
    missing_words = words.difference(tokenize_stems(document.all_text or document.text))
    if (
        fetched.challenge_error
        or not words
        or len(missing_words) > (1 - _MIN_CAPTURE_OVERLAP) * len(words)
    ):
        return capture
    # The captured images are reused, because some may require the browser's login.
    images = {
        reference: asset
        for reference, asset in capture.snapshot.assets.items()
        if asset.mime_type.startswith("image/")
    }
    snapshot = replace(fetched.snapshot, assets=images)
    # The browser showed that scripts add nothing.
    missing_content = None if fetched.needs_rendering else fetched.missing_content
    return replace(
        fetched, snapshot=snapshot, needs_rendering=False, missing_content=missing_content
    )
