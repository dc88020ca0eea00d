"""Renders stored page versions for offline display in a browser."""

import base64
import re
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

from pws_desktop.core.errors import ItemError, PwsError
from pws_desktop.core.executor import Executor
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.markup.content import extract_content
from pws_desktop.markup.encoding import decode_resource
from pws_desktop.markup.rewriter import AssetRole, UrlMapper, rewrite_resource
from pws_desktop.models.page_versions import DocumentType, PageVersion, Resource, ViewMode
from pws_desktop.storage.store import Store

if TYPE_CHECKING:
    from pws_desktop.text.diff import DiffSegment

# Each reference to an asset repeats its bytes, so a single file can far exceed the stored size.
MAX_SINGLE_FILE_BYTES = 500_000_000
# Stored version IDs start at 1.
_PREVIEW_VERSION_ID = 0
_CHARSET_TAG = b'<meta charset="utf-8">'
_OFFLINE_CSP_TAG = (
    b'<meta http-equiv="Content-Security-Policy" content="default-src data:; '
    b"style-src data: 'unsafe-inline'; script-src 'none'; form-action 'none'\">"
)
# An extracted article shorter than this fraction of the main text is truncated.
_MIN_ARTICLE_RATIO = 0.3


class PageViewer:
    """Serves stored versions and their assets with rewritten URLs."""

    def __init__(self, store: Store, parser_executor: Executor) -> None:
        self._versions = store.page_versions
        self._parser_executor = parser_executor
        self._preview: Resource | None = None

    def list_versions(self, page_id: int) -> list[PageVersion]:
        """Return the versions of `page_id`, newest first."""
        return self._versions.list_for_page(page_id)

    def diff_with_previous(self, version: PageVersion) -> list[DiffSegment]:
        """Return the diff of `version` against its predecessor, or itself if it is the first."""
        from pws_desktop.text.diff import collapse_unchanged, diff_texts

        versions = self.list_versions(version.page_id)
        previous_version = next(
            (older for newer, older in pairwise(versions) if newer.id == version.id), version
        )
        texts = self._read_content(previous_version), self._read_content(version)
        return collapse_unchanged(self._parser_executor(partial(diff_texts, *texts)))

    def get_body(self, version_id: int) -> Resource | None:
        return self._versions.get_body(version_id)

    def render_page(
        self, version_id: int, view_mode: ViewMode, rewrite_url: UrlMapper
    ) -> Resource | None:
        if version_id == _PREVIEW_VERSION_ID:
            return self._preview
        version, body = self._versions.get(version_id), self._versions.get_body(version_id)
        if version is None or body is None:
            return None
        if view_mode is ViewMode.CHANGES:
            return _render_internal_page(
                "changes.html", version, segments=self.diff_with_previous(version)
            )
        if view_mode is ViewMode.READING:
            return rewrite_resource(
                self._render_reader_mode(version, body), AssetRole.FRAME, rewrite_url
            )
        if version.document_type is DocumentType.TEXT:
            return _render_internal_page("text.html", version, text=decode_resource(body))
        return (
            rewrite_resource(body, AssetRole.FRAME, rewrite_url)
            if version.document_type is DocumentType.HTML
            else body
        )

    def render_asset(
        self, version_id: int, reference: str, role: AssetRole, rewrite_url: UrlMapper
    ) -> Resource | None:
        asset = self._versions.get_asset(version_id, reference)
        return asset and rewrite_resource(asset, role, rewrite_url)

    def render_single_file(self, version: PageVersion) -> bytes:
        """Return `version` as one self-contained file: HTML with inlined assets, or the PDF."""
        page = self._versions.get_body(version.id)
        if page is None:
            raise PwsError(_("This copy has been deleted."))
        if version.document_type is DocumentType.TEXT:
            page = _render_internal_page("text.html", version, text=decode_resource(page))
        get_asset = partial(self._versions.get_asset, version.id)
        return (
            page.body
            if version.document_type is DocumentType.PDF
            else inline_assets(page, get_asset)
        )

    def set_preview(self, page: Resource) -> int:
        """Serve the self-contained `page` under the returned reserved ID, until the next call."""
        self._preview = page
        return _PREVIEW_VERSION_ID

    def _read_content(self, version: PageVersion) -> str:
        body = (
            self._versions.get_body(version.id)
            if version.document_type is DocumentType.HTML
            else None
        )
        return (
            self._parser_executor(partial(extract_content, body))
            if body
            else self._versions.get_text(version.id)
        )

    def _render_reader_mode(self, version: PageVersion, body: Resource) -> Resource:
        text = self._versions.get_text(version.id)
        article = (
            self._parser_executor(
                partial(_extract_article, body, self._versions.get_frames(version.id))
            )
            if version.document_type is DocumentType.HTML
            else ""
        )
        is_complete = len(article) > _MIN_ARTICLE_RATIO * len(text)
        paragraphs = [] if is_complete else re.split(r"\n\s*\n", text)
        return _render_internal_page(
            "reader_mode.html",
            version,
            article=article if is_complete else "",
            paragraphs=paragraphs,
        )


def inline_assets(page: Resource, get_asset: Callable[[str], Resource | None]) -> bytes:
    """Return `page` with its assets inlined and a CSP that blocks all network access."""
    data_urls: dict[Url, str] = {}
    total_size = 0

    def resolve_url(url: Url, role: AssetRole) -> str:
        nonlocal total_size
        if url not in data_urls:
            data_urls[url] = "data:,"  # The result for a missing or recursive asset.
            if asset := get_asset(url.href):
                data_urls[url] = to_data_url(rewrite_resource(asset, role, resolve_url))
        total_size += len(data_urls[url])
        if total_size > MAX_SINGLE_FILE_BYTES:
            raise PwsError(_("As a single file, this page would be over 500 MB."))
        return data_urls[url]

    return rewrite_resource(page, AssetRole.FRAME, resolve_url).body.replace(
        _CHARSET_TAG, _CHARSET_TAG + _OFFLINE_CSP_TAG, 1
    )


def to_data_url(asset: Resource) -> str:
    content_type = re.sub(r"[^\w/+.;=-]", "", asset.content_type)
    return f"data:{content_type};base64,{base64.b64encode(asset.body).decode()}"


def _extract_article(body: Resource, frames: dict[str, Resource]) -> str:
    from pws_desktop.markup.reader_mode import extract_article_html

    try:
        return extract_article_html(body, frames)
    except ItemError:
        # A version from an earlier release may exceed the depth limit. Its stored text is shown.
        return ""


def _render_internal_page(template: str, version: PageVersion, **values: object) -> Resource:
    from pws_desktop.markup.templates import render_template

    return Resource(
        version.url,
        "text/html;charset=utf-8",
        render_template(template, version=version, **values).encode(),
    )
