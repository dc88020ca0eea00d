"""Displays unsaved HTML, such as a clipped region, as safely as a stored version."""

import threading
from collections.abc import Iterable

from pws_desktop.archive.assets import AssetDownloader
from pws_desktop.archive.viewer import PageViewer, inline_assets
from pws_desktop.core.url import Url
from pws_desktop.markup.rewriter import AssetRole, list_references
from pws_desktop.models.page_versions import Resource

_HTML_CONTENT_TYPE = "text/html;charset=utf-8"


class PreviewService:
    def __init__(self, asset_downloader: AssetDownloader, viewer: PageViewer) -> None:
        self._asset_downloader = asset_downloader
        self._viewer = viewer

    def prepare_preview(self, html: str, url: Url, cancel_event: threading.Event) -> int:
        """Inline the assets of `html`, and return the version ID that the viewer serves it as."""
        return self._viewer.set_preview(
            Resource(url, _HTML_CONTENT_TYPE, self.embed_assets(html, url, cancel_event))
        )

    def embed_assets(self, html: str, url: Url, cancel_event: threading.Event) -> bytes:
        """Return `html` with its assets inlined."""
        page = Resource(url, _HTML_CONTENT_TYPE, html.encode(errors="replace"))
        assets = self._asset_downloader.download_assets(
            url, list_references(page, AssetRole.FRAME), {}, None, cancel_event
        ).assets
        return inline_assets(page, assets.get)

    def download_images(
        self, urls: Iterable[Url], cancel_event: threading.Event
    ) -> dict[str, Resource]:
        return self._asset_downloader.download_assets(
            None, dict.fromkeys(urls, AssetRole.MEDIA), {}, None, cancel_event
        ).assets
