"""Downloads the nearest good capture of a page, with its assets, from the Wayback Machine."""

import threading
from copy import replace
from datetime import datetime

from pws_desktop.archive.assets import AssetDownloader
from pws_desktop.archive.downloader import PageDownloader, PageRequest
from pws_desktop.archive.writer import PageDownload
from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.executor import Executor
from pws_desktop.core.url import Url
from pws_desktop.models.page_versions import PageSnapshot, Resource, VersionSource
from pws_desktop.models.pages import Page
from pws_desktop.network.http_client import HttpClient
from pws_desktop.storage.store import Store
from pws_desktop.wayback.cdx import Capture
from pws_desktop.wayback.client import WaybackClient
from pws_desktop.wayback.selection import CaptureQuality, find_nearest_index, rate_capture

# Redirects are a fallback for a page that the archive has only under the address that it moved to.
_STATUS_PATTERNS = ("200", "30[12378]")
# These say nothing about a capture, so they must not be reported as "no good capture".
_TRANSIENT_CODES = (ErrorCode.CONNECTION, ErrorCode.TIMEOUT, ErrorCode.HTTP_ERROR)
_FATAL_CODES = (ErrorCode.OFFLINE, ErrorCode.NO_NETWORK, ErrorCode.THROTTLED)


class CaptureDownloader:
    def __init__(
        self,
        store: Store,
        http_client: HttpClient,
        client: WaybackClient,
        page_downloader: PageDownloader,
        parser_executor: Executor,
        clock: Clock,
    ) -> None:
        self._client = client
        self._page_downloader = page_downloader
        self._asset_arguments = store, http_client, parser_executor, clock

    def download_nearest(
        self, page: Page, cancel_event: threading.Event
    ) -> tuple[PageDownload, datetime]:
        """Return the good capture nearest to `page.added_at`, and its time, or raise ItemError."""
        request = PageRequest(page.url, None, cancel_event)
        transient_errors: list[ItemError] = []
        for status_pattern in _STATUS_PATTERNS:
            # `key` omits tracking parameters, under which the archive has no capture.
            captures = self._client.list_captures(
                Url.parse(page.url.key), status_pattern, page.added_at, cancel_event
            )
            captures = _drop_duplicates(captures, is_redirect=status_pattern != "200")
            if result := self._select_capture(page, request, captures, transient_errors):
                download, captured_at = result
                return self._download_assets(download, captured_at, cancel_event), captured_at
        raise transient_errors[0] if transient_errors else ItemError(ErrorCode.NO_CAPTURE)

    def _select_capture(
        self,
        page: Page,
        request: PageRequest,
        captures: list[Capture],
        transient_errors: list[ItemError],
    ) -> tuple[PageDownload, datetime] | None:
        results: dict[int, tuple[PageDownload, datetime]] = {}
        # Otherwise the title is that of the stored copy, which is a parking page.
        title = page.title if page.has_custom_title or page.version is None else ""

        def rate_index(index: int) -> CaptureQuality:
            try:
                playback = self._client.fetch_capture(captures[index], request.cancel_event)
                snapshot = PageSnapshot(playback.resource, VersionSource.WAYBACK)
                download = self._page_downloader.analyze_snapshot(request, snapshot)
            except ItemError as error:
                if error.info.code in _FATAL_CODES:
                    raise
                if error.info.code in _TRANSIENT_CODES:
                    transient_errors.append(error)
                return CaptureQuality.INVALID
            quality = rate_capture(playback.resource, download.analysis.document, page.url, title)
            if quality is not CaptureQuality.INVALID:
                results[index] = download, playback.captured_at
            return quality

        index = find_nearest_index(len(captures), rate_index)
        return None if index is None else results[index]

    def _download_assets(
        self, download: PageDownload, captured_at: datetime, cancel_event: threading.Event
    ) -> PageDownload:
        downloader = _ArchivedAssetDownloader(*self._asset_arguments)
        downloader.client, downloader.captured_at = self._client, captured_at
        downloaded = downloader.download_assets(
            download.url, download.analysis.references, {}, None, cancel_event
        )
        snapshot = replace(download.snapshot, assets=downloaded.assets)
        return replace(download, snapshot=snapshot, missing_asset_count=downloaded.missing_count)


class _ArchivedAssetDownloader(AssetDownloader):
    client: WaybackClient
    captured_at: datetime
    _fatal_codes = _FATAL_CODES

    def _fetch_asset(
        self,
        url: Url,
        page_url: Url | None,
        previous_version_id: int | None,
        cancel_event: threading.Event,
    ) -> tuple[Resource, datetime]:
        if url.is_local:
            raise ItemError(ErrorCode.PRIVATE_ORIGIN)
        try:
            playback = self.client.fetch_capture(Capture(url, self.captured_at), cancel_event)
        except ItemError as error:
            # Unlike a live 404, this does not mean that the original page lacked the asset.
            if error.info.code is ErrorCode.GONE:
                raise ItemError(ErrorCode.NO_CAPTURE) from error
            raise
        return playback.resource, playback.captured_at


def _drop_duplicates(captures: list[Capture], *, is_redirect: bool) -> list[Capture]:
    """Return the first of `captures` for each content."""
    captures_by_key: dict[object, Capture] = {}
    for capture in captures:
        # Redirects to different targets often have the same body, and so the same digest.
        captures_by_key.setdefault(capture if is_redirect else capture.digest, capture)
    return list(captures_by_key.values())
