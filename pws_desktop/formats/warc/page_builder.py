"""Assembles WARC captures into pages with their assets."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterator
from datetime import timedelta
from operator import attrgetter

from pws_desktop.core.errors import ItemError, PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.formats.warc.captures import WarcCapture
from pws_desktop.formats.warc.payloads import check_size, load_payload
from pws_desktop.markup.rewriter import AssetRole, list_references
from pws_desktop.markup.text_extraction import detect_document_type
from pws_desktop.models.import_export import ArchivedPage, SkippedItem
from pws_desktop.models.page_versions import PageSnapshot, Resource, VersionSource
from pws_desktop.models.settings import MEGABYTE

MAX_ASSETS_SIZE = 200 * MEGABYTE  # per page
MAX_REDIRECTS = 10
# A crawler follows a redirect immediately. A later capture of the target is a separate visit.
_MAX_REDIRECT_DELAY = timedelta(minutes=5)
_PAGE_TYPES = {"text/html", "application/xhtml+xml", "application/pdf", "text/plain"}
_UNKNOWN_TYPES = {"", "application/octet-stream"}


class WarcPageBuilder:
    """Builds pages from one file's captures, resolving revisits and redirects."""

    def __init__(self, captures: list[WarcCapture], listed_pages: set[Url | None]) -> None:
        self._listed_pages = listed_pages
        self._skipped: dict[str, str] = {}
        self._captures = sorted(captures, key=attrgetter("date"))
        self._captures_by_url: dict[tuple[str, str], list[WarcCapture]] = defaultdict(list)
        for capture in self._captures:
            url = capture.requested_url if capture.page_id else capture.url
            self._captures_by_url[capture.page_id, url.without_fragment].append(capture)
        self._resolve_revisits()
        self._trace_redirects()

    def iter_pages(self) -> Iterator[ArchivedPage | SkippedItem]:
        candidates = list(filter(self._is_page_candidate, self._captures))
        embedded = self._find_embedded_urls(candidates)
        for capture in candidates:
            is_listed = capture.is_page or capture.requested_url in self._listed_pages
            if (is_listed or capture.requested_url.without_fragment not in embedded) and (
                page := self._load_page(capture)
            ):
                assets = {
                    url.without_fragment: asset
                    for url, _role, asset in self._iter_assets(capture, page)
                }
                yield ArchivedPage(
                    capture.requested_url,
                    PageSnapshot(page, VersionSource.IMPORTED, assets),
                    capture.date,
                )
        yield from (
            SkippedItem(description, reason) for description, reason in self._skipped.items()
        )

    def _resolve_revisits(self) -> None:
        originals = {
            identifier: item
            for item in self._captures
            if item.payload
            for identifier in item.identifiers
        }
        for capture in self._captures:
            if capture.payload:
                # A later revisit that gives only the URL refers to this capture.
                originals |= dict.fromkeys((*capture.identifiers, capture.url.href), capture)
                continue
            identifiers = capture.identifiers or (capture.url.href,)
            if original := next(filter(None, map(originals.get, identifiers)), None):
                capture.payload = original.payload
                if capture.status == 304:
                    capture.status, capture.location = original.status, original.location
                    capture.content_type = original.content_type

    def _trace_redirects(self) -> None:
        """Set each capture's `requested_url` to the start of its redirect chain."""
        pending_redirects: dict[str, WarcCapture] = {}
        for capture in self._captures:
            if capture.page_id:
                continue
            redirect = pending_redirects.pop(capture.url.without_fragment, None)
            if redirect and capture.date - redirect.date <= _MAX_REDIRECT_DELAY:
                capture.requested_url = redirect.requested_url
            if capture.location:
                pending_redirects[capture.location.without_fragment] = capture
        for target, redirect in pending_redirects.items():
            if ("", target) not in self._captures_by_url:
                reason = _("It redirects to an address that is not in the archive.")
                self._skipped[redirect.requested_url.href] = reason

    def _is_page_candidate(self, capture: WarcCapture) -> bool:
        if capture.is_page is not None:
            return capture.is_page
        if capture.requested_url.path in ("/robots.txt", "/favicon.ico"):
            return False
        mime = Resource(capture.url, capture.content_type, b"").mime_type
        is_readable = mime in _PAGE_TYPES | _UNKNOWN_TYPES
        # Include errors, so that loading them reports the reason.
        return capture.status >= 400 or (capture.status in (200, 206) and is_readable)

    def _find_embedded_urls(self, candidates: list[WarcCapture]) -> set[str]:
        """Return the URLs that pages use as frames or assets."""
        embedded: set[str] = set()
        for capture in candidates:
            # Skipping known frames retains one of two pages that embed each other.
            if capture.page_id or capture.requested_url.without_fragment in embedded:
                continue
            if page := self._load_page(capture):
                embedded.update(
                    url.without_fragment
                    for url, role, _asset in self._iter_assets(capture, page)
                    # A mistake such as <img src="/"> must not exclude the home page.
                    if (role is AssetRole.FRAME or not url.path.endswith("/"))
                    and url.without_fragment
                    not in (capture.requested_url.without_fragment, capture.url.without_fragment)
                )
        return embedded

    def _load_page(self, capture: WarcCapture) -> Resource | None:
        page = self._load_resource(capture)
        if page and not capture.is_page and page.mime_type in _UNKNOWN_TYPES:
            try:
                detect_document_type(page)
            except ItemError:
                return None
        return page

    def _load_resource(self, capture: WarcCapture) -> Resource | None:
        try:
            return load_payload(capture)
        except PwsError as error:
            self._skipped[capture.requested_url.href] = str(error)
            return None

    def _iter_assets(
        self, capture: WarcCapture, page: Resource
    ) -> Iterator[tuple[Url, AssetRole, Resource]]:
        seen: set[Url] = set()
        size = 0
        pending = deque([(page, AssetRole.FRAME)])
        while pending:
            try:
                for url, role in list_references(*pending.popleft()).items():
                    asset_capture = (
                        None if url in seen else self._find_nearest_capture(url, capture)
                    )
                    seen.add(url)
                    if asset_capture and (asset := self._load_resource(asset_capture)):
                        size += len(asset.body)
                        check_size(size, MAX_ASSETS_SIZE)
                        pending.append((asset, role))
                        yield url, role, asset
            except ItemError as error:
                self._skipped[_("Some assets of {url}").format(url=capture.requested_url)] = str(
                    error
                )
                if size > MAX_ASSETS_SIZE:
                    return

    def _find_nearest_capture(self, url: Url, page: WarcCapture) -> WarcCapture | None:
        """Return the capture of `url` closest in time to `page`, following redirects."""
        for _hop in range(MAX_REDIRECTS + 1):
            captures = self._captures_by_url.get((page.page_id, url.without_fragment), [])
            index = bisect_left(captures, page.date, key=attrgetter("date"))
            # A failed attempt is often followed by a successful one, so check a few on each side.
            nearby_captures = [
                item for item in captures[max(index - 3, 0) : index + 3] if not item.is_page
            ]
            if not nearby_captures:
                return None
            best = min(
                nearby_captures, key=lambda item: (_is_unusable(item), abs(item.date - page.date))
            )
            if best.location is None:
                return best
            url = best.location
        return None


def _is_unusable(capture: WarcCapture) -> bool:
    """Return True, which sorts last, for an incomplete response or a self-redirect."""
    if capture.location:
        return capture.location.without_fragment == capture.url.without_fragment
    return not (capture.status == 200 and capture.payload and capture.payload.is_complete)
