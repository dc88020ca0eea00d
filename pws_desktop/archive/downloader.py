"""The page pipeline: fetch, analyze, render, validate, then download the assets.

Saving, refreshing, crawling and browser capture all use these stages. Nothing is stored here.
"""

import base64
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from copy import replace
from dataclasses import dataclass
from functools import partial

from pws_desktop.archive.analysis import PageAnalysis, analyze_page, analyze_page_with
from pws_desktop.archive.assets import AssetDownloader, DownloadedAssets
from pws_desktop.archive.captive_portals import (
    PORTAL_STATUS,
    create_portal_error,
    is_captive_portal,
)
from pws_desktop.archive.parked_pages import detect_dead_domain
from pws_desktop.archive.script_detection import (
    is_challenge,
    is_placeholder,
    may_be_challenge,
    needs_rendering,
)
from pws_desktop.archive.soft_errors import PreviousVersion, detect_refusal, detect_soft_error
from pws_desktop.archive.staleness import parse_cache_headers
from pws_desktop.archive.writer import PageDownload, PageWriter, is_same_text
from pws_desktop.core.browser_protocol import HeadlessBrowserFactory
from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import ErrorCode, ErrorInfo, ItemError
from pws_desktop.core.executor import Executor
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.markup.mhtml import parse_mhtml
from pws_desktop.markup.pagination import append_page, find_second_page, may_be_paginated
from pws_desktop.markup.refresh_redirects import find_refresh_redirect
from pws_desktop.markup.rewriter import AssetRole, list_references
from pws_desktop.markup.text_extraction import extract_document
from pws_desktop.models.completeness import MissingContent
from pws_desktop.models.http import Request, Response
from pws_desktop.models.page_versions import DocumentType, PageSnapshot, Resource, VersionSource
from pws_desktop.models.pages import CacheHeaders, Page
from pws_desktop.network.http_client import HttpClient
from pws_desktop.storage.store import Store

_MAX_REFRESH_REDIRECTS = 5
# A refresh this quick leaves no time to read. A slower one is a redirect only on a short page.
_MAX_IMMEDIATE_DELAY_SECONDS = 1
_MAX_STUB_DELAY_SECONDS = 30
_MAX_STUB_LENGTH = 500
# Above the longest hardware reviews, which have about 40 pages.
_MAX_ARTICLE_PAGES = 50


@dataclass(frozen=True, slots=True)
class PageRequest:
    """The input of every stage. `page` is the stored page of `url`, if there is one."""

    url: Url
    page: Page | None
    cancel_event: threading.Event
    include_assets: bool = True
    # Minimum seconds since the host's last request. Overrides the setting.
    delay: float | None = None
    # The user asked for this page, so robots.txt does not apply.
    ignores_robots: bool = False
    # Whether any rel=next link may be fetched to test if it continues the article. Otherwise only
    # a link to the article's own URL with a page number is.
    check_next_links: bool = True
    # Sends the stored validators, so that `fetch_page` may raise NotModified.
    is_conditional: bool = False
    # Runs in the worker that analyzes the page. Its result is `PageDownload.extra_analysis`.
    extra_analyzer: Callable[[Resource, PageAnalysis], object] | None = None

    def to_http(self, url: Url) -> Request:
        """Return the HTTP request for `url`: the page itself, a redirect or a continuation."""
        return Request(url, delay=self.delay, ignores_robots=self.ignores_robots)


class NotModified(Exception):
    """The server confirmed the stored version with HTTP 304."""

    def __init__(self, cache_headers: CacheHeaders) -> None:
        super().__init__()
        self.cache_headers = cache_headers


class PageDownloader:
    """The stages that turn a PageRequest into a PageDownload."""

    def __init__(
        self,
        store: Store,
        http_client: HttpClient,
        page_writer: PageWriter,
        parser_executor: Executor,
        browser_factory: HeadlessBrowserFactory | None,
        clock: Clock,
    ) -> None:
        self._store = store
        self._http_client = http_client
        self._page_writer = page_writer
        self._parser_executor = parser_executor
        self._browser_factory = browser_factory
        self._clock = clock
        self._asset_downloader = AssetDownloader(store, http_client, parser_executor, clock)

    @property
    def can_render(self) -> bool:
        return self._browser_factory is not None

    def download_page(self, request: PageRequest) -> PageDownload:
        """Fetch, render if necessary, and validate the page, without its assets."""
        return self.finish_page(request, self.fetch_page(request))

    def fetch_page(self, request: PageRequest) -> PageDownload:
        """Fetch and analyze `request.url`. The result is neither rendered nor validated."""
        response = self._send_request(request)
        for _hop in range(_MAX_REFRESH_REDIRECTS):
            if (target := self._find_redirect_target(response)) is None:
                return self._analyze_response(request, response)
            response = self._http_client.get(request.to_http(target), request.cancel_event)
        detail = _("more than {count}").format(count=_MAX_REFRESH_REDIRECTS)
        raise ItemError(ErrorCode.TOO_MANY_REDIRECTS, detail)

    def analyze_snapshot(self, request: PageRequest, snapshot: PageSnapshot) -> PageDownload:
        """Extract the text, links and asset references of `snapshot` in a worker process."""
        page, with_assets = snapshot.page, request.include_assets
        if request.extra_analyzer:
            analysis, extra_analysis = self._parser_executor(
                partial(analyze_page_with, page, request.extra_analyzer, with_assets=with_assets)
            )
            return PageDownload(snapshot, analysis, with_assets, extra_analysis=extra_analysis)
        analysis = self._parser_executor(partial(analyze_page, page, with_assets=with_assets))
        return PageDownload(snapshot, analysis, with_assets)

    def analyze_mhtml(
        self, request: PageRequest, mhtml: bytes, url: Url, source: VersionSource
    ) -> PageDownload:
        """Parse and analyze a browser's `mhtml` snapshot of `url`."""
        snapshot = self._parser_executor(partial(parse_mhtml, mhtml, url, source))
        return self.analyze_snapshot(request, snapshot)

    def finish_page(self, request: PageRequest, download: PageDownload) -> PageDownload:
        """Render `download` if it needs that, which takes seconds, and validate the result."""
        if download.needs_rendering:
            try:
                download = self._render_page(request, download)
            except ItemError as error:
                if error.info.is_offline_error:
                    raise
                download = replace(download, needs_rendering=False, content_error=error.info)
        self.validate_page(request, download)
        return download

    def validate_page(self, request: PageRequest, download: PageDownload) -> None:
        """Raise ItemError if `download` is a login, consent, CAPTCHA, error or empty page."""
        if error := download.challenge_error:
            raise ItemError(error.code, error.detail)
        page, previous = request.page, None
        stored_missing_content = page.completeness.missing_content if page else None
        # An unrendered shell says nothing about what the page should contain.
        is_shell = stored_missing_content is MissingContent.RENDERING
        version = page.version if page and not is_shell else None
        if page and version and (text := self._page_writer.get_current_text(page)) is not None:
            if download.frame_urls and not download.has_changed_frames:
                # `text` includes the stored frames, but those of `download` are not fetched yet.
                body = self._store.page_versions.get_body(version.id)
                text = self._parser_executor(partial(extract_document, body)).text if body else text
            previous = PreviousVersion(version.url, version.title, text)
        document = download.analysis.document
        expected_text = f"{previous.title} {previous.text}" if previous else None
        if previous is None and page and page.imported and page.title:
            expected_text = page.title
        if error := detect_dead_domain(
            download.snapshot.page, document, request.url, expected_text
        ) or detect_soft_error(document, request.url, download.url, previous):
            raise ItemError(error.code, error.detail)
        if previous and download.missing_content not in (None, stored_missing_content):
            # A part of the page never replaces the whole.
            error = download.content_error or ErrorInfo(ErrorCode.NEEDS_BROWSER)
            raise ItemError(error.code, error.detail)

    def download_assets(self, request: PageRequest, download: PageDownload) -> PageDownload:
        """Return `download` with the assets that it references."""
        if not download.analysis.references:
            return replace(download, snapshot=replace(download.snapshot, assets={}))
        version = request.page.version if request.page else None
        downloaded = self._asset_downloader.download_assets(
            download.url,
            download.analysis.references,
            download.snapshot.assets,
            version.id if version else None,
            request.cancel_event,
        )
        snapshot = replace(download.snapshot, assets=downloaded.assets)
        return replace(
            self._analyze_frames(download, snapshot),
            snapshot=snapshot,
            fetched_at=download.fetched_at | downloaded.fetched_at,
            missing_asset_count=downloaded.missing_count,
        )

    def download_missing_assets(
        self, page: Resource, stored_assets: dict[str, Resource], cancel_event: threading.Event
    ) -> DownloadedAssets:
        """Download the assets of the stored `page` that are not in `stored_assets`."""
        references = self._parser_executor(partial(list_references, page, AssetRole.FRAME))
        return self._asset_downloader.download_assets(
            page.url, references, stored_assets, None, cancel_event
        )

    def _analyze_frames(self, download: PageDownload, snapshot: PageSnapshot) -> PageDownload:
        """Return `download` with the text of the frames among the assets of `snapshot`."""
        frames = {url: asset for url, asset in snapshot.assets.items() if "html" in asset.mime_type}
        if not frames:
            return download
        analyze = partial(analyze_page, snapshot.page, with_assets=True, frames=frames)
        try:
            return replace(download, analysis=self._parser_executor(analyze))
        except ItemError:
            # A frame that exceeds the nesting limit does not prevent saving the page.
            return download

    def _find_redirect_target(self, response: Response) -> Url | None:
        """Return the target of a refresh, unless it only leaves a full page after a while."""
        refresh = None if response.error else find_refresh_redirect(response)
        if refresh is None or refresh.delay_seconds > _MAX_STUB_DELAY_SECONDS:
            return None
        if refresh.delay_seconds > _MAX_IMMEDIATE_DELAY_SECONDS and response.body.strip():
            document = self._parser_executor(partial(extract_document, _to_resource(response)))
            if len(document.text) > _MAX_STUB_LENGTH:
                return None
        return refresh.target

    def _analyze_response(self, request: PageRequest, response: Response) -> PageDownload:
        if response.status == PORTAL_STATUS:
            raise create_portal_error()
        is_refused = may_be_challenge(response)
        if not is_refused:
            response.raise_for_status()
        page = _to_resource(response)
        download = self.analyze_snapshot(request, PageSnapshot(page, VersionSource.FETCHED))
        document = download.analysis.document
        if is_refused:
            if not is_challenge(response, document):
                response.raise_for_status()
            error = response.error or ErrorInfo(ErrorCode.BLOCKED, f"HTTP {response.status}")
            return replace(download, needs_rendering=True, challenge_error=error)
        version = request.page.version if request.page else None
        if not (version and version.title == document.title) and is_captive_portal(
            self._http_client, request.url, page, document, request.cancel_event
        ):
            raise create_portal_error()
        if needs_rendering(page, document):
            download = replace(
                download, needs_rendering=True, missing_content=MissingContent.RENDERING
            )
        elif document.document_type is DocumentType.HTML:
            download = self._join_pages(request, download)
        cache_headers = parse_cache_headers(response.headers, self._clock(), CacheHeaders())
        # Validators cover neither what scripts load, nor frames, nor an article's later pages.
        if (
            download.missing_content
            or download.has_same_origin_frames
            or download.snapshot.page != page
        ):
            cache_headers = replace(cache_headers, etag="", last_modified="")
        return replace(download, cache_headers=cache_headers)

    def _join_pages(self, request: PageRequest, download: PageDownload) -> PageDownload:
        """Append the later pages of a paginated article to `download`."""
        article, check_next_links = download.snapshot.page, request.check_next_links
        if not may_be_paginated(
            article, download.analysis.links, check_next_links=check_next_links
        ):
            return download
        url = self._parser_executor(
            partial(find_second_page, article, check_next_links=check_next_links)
        )
        visited_keys, next_page_error = {article.url.key}, None
        while url and url.key not in visited_keys:
            visited_keys.add(url.key)
            try:
                if len(visited_keys) > _MAX_ARTICLE_PAGES:
                    raise ItemError(ErrorCode.TOO_LARGE)
                response = self._http_client.get(request.to_http(url), request.cancel_event)
                response.raise_for_status()
                joined = self._parser_executor(
                    partial(append_page, article, _to_resource(response), len(visited_keys))
                )
            except ItemError as error:
                if error.info.is_offline_error:
                    raise
                # A dead link ends the article in a browser too.
                next_page_error = None if error.info.code is ErrorCode.GONE else error.info
                break
            article, url = joined or (article, None)
        if article is not download.snapshot.page:
            download = self.analyze_snapshot(request, PageSnapshot(article, VersionSource.FETCHED))
        missing_content = MissingContent.NEXT_PAGE if next_page_error else None
        return replace(download, missing_content=missing_content, content_error=next_page_error)

    def _send_request(self, request: PageRequest) -> Response:
        page, http_request = request.page, request.to_http(request.url)
        version = page.version if page and request.is_conditional else None
        if page and version and version.source is not VersionSource.RENDERED:
            validators = {
                "If-None-Match": page.cache_headers.etag,
                "If-Modified-Since": page.cache_headers.last_modified,
            }
            headers = {name: value for name, value in validators.items() if value}
            response = self._http_client.get(
                replace(http_request, headers=headers), request.cancel_event
            )
            if response.status != 304:
                return response
            # A 304 from a new redirect target does not validate the stored version.
            if response.url.without_fragment == version.url.without_fragment:
                raise NotModified(
                    parse_cache_headers(response.headers, self._clock(), page.cache_headers)
                )
        return self._http_client.get(http_request, request.cancel_event)

    def _render_page(self, request: PageRequest, download: PageDownload) -> PageDownload:
        """Return the page after running its scripts, if that changes its text."""
        if self._browser_factory is None:
            return download
        rate_limit_slot = self._http_client.acquire_slot(
            request.to_http(download.url), request.cancel_event
        )
        mhtml = render_to_mhtml(
            self._browser_factory, download.url, request.cancel_event, rate_limit_slot
        )
        rendered = self.analyze_mhtml(request, mhtml, download.url, VersionSource.RENDERED)
        text = rendered.analysis.document.text
        if download.challenge_error and detect_refusal(rendered.analysis.document):
            return replace(download, needs_rendering=False)
        if text and not is_same_text(download.analysis.document.text, text):
            download = replace(rendered, cache_headers=download.cache_headers)
        is_loading = is_placeholder(download.analysis.document)
        missing_content = MissingContent.RENDERING if is_loading else None
        return replace(download, needs_rendering=False, missing_content=missing_content)


def _to_resource(response: Response) -> Resource:
    return Resource(response.url, response.content_type, response.body)


def render_to_mhtml(
    browser_factory: HeadlessBrowserFactory,
    url: Url,
    cancel_event: threading.Event,
    rate_limit_slot: AbstractContextManager[None] | None = None,
) -> bytes:
    """Load `url` in a headless browser, and return it as MHTML after its scripts ran."""
    with browser_factory(cancel_event) as send_command:
        with rate_limit_slot or nullcontext():
            if error := send_command({"do": "open", "url": url.href}).get("error"):
                raise ItemError(ErrorCode.CONNECTION, error)
        return base64.b64decode(send_command({"do": "capture"})["mhtml"])
