"""Load, serialize and attach an article's lead image and figures."""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import replace
from dataclasses import dataclass
from functools import partial

import msgspec

from pws_desktop.archive.preview import PreviewService
from pws_desktop.core.errors import PwsError
from pws_desktop.core.executor import Executor
from pws_desktop.core.url import Url
from pws_desktop.formats.articles.extractor import ArticleDraft
from pws_desktop.formats.articles.figures import is_same_image
from pws_desktop.markup.images import MIN_IMAGE_SIDE, decode_data_url, load_figure, scale_image
from pws_desktop.markup.svg import SVG_MIME_TYPE
from pws_desktop.models.articles import Article, ArticleImage, BlockKind
from pws_desktop.models.page_versions import Resource
from pws_desktop.models.pages import Page
from pws_desktop.storage.store import Store

# The lead image, and the figures by block index.
ArticleImages = tuple[ArticleImage | None, dict[int, ArticleImage]]

# Limits one article to about 10 MB. A later figure keeps its caption and its link.
_MAX_FIGURE_COUNT = 100
# A smaller image with no caption is an icon or a tracking pixel.
_MIN_FIGURE_SIDE = 33


def serialize_images(images: ArticleImages) -> bytes:
    return msgspec.msgpack.encode(images) if any(images) else b""


def deserialize_images(serialized: bytes) -> ArticleImages:
    if not serialized:
        return None, {}
    # Format 1 stores only the lead image.
    images = msgspec.msgpack.Decoder[ArticleImage | ArticleImages](ArticleImage | ArticleImages)
    decoded = images.decode(serialized)
    return (decoded, {}) if isinstance(decoded, ArticleImage) else decoded


def apply_images(article: Article, images: ArticleImages) -> Article:
    lead_image, figures = images
    body = []
    for index, block in enumerate(article.body):
        if (image := figures.get(index)) is None:
            body.append(block)
        elif block.text or max(image.width, image.height) >= _MIN_FIGURE_SIDE:
            body.append(replace(block, image=image, image_url=""))
    return replace(article, image=article.image or lead_image, body=tuple(body))


@dataclass(frozen=True, slots=True)
class ArticleImageLoader:
    """Reads images from a page's version. Fetches none for a page that was saved without assets."""

    store: Store
    previewer: PreviewService
    parser_executor: Executor

    def load_images(
        self, draft: ArticleDraft, page: Page, cancel_event: threading.Event
    ) -> ArticleImages:
        download = partial(self._download_images, page, cancel_event)
        figures = self._load_figures(draft.article, page, download)
        if draft.article.image:
            return None, figures
        return self._load_lead_image(draft, figures, page, download), figures

    def _load_figures(
        self, article: Article, page: Page, download: Callable[[list[Url]], Mapping[str, Resource]]
    ) -> dict[int, ArticleImage]:
        hrefs = [
            (index, block.image_url)
            for index, block in enumerate(article.body)
            if block.kind is BlockKind.FIGURE and block.image is None
        ][:_MAX_FIGURE_COUNT]
        bodies = {index: decode_data_url(href) for index, href in hrefs}
        missing_urls = {}
        for index, href in hrefs:
            if not bodies[index] and (url := Url.try_parse(href)):
                if asset := self._get_asset(page, url):
                    bodies[index] = asset.body
                else:
                    missing_urls[index] = Url.parse(url.without_fragment)
        downloads = download(list(missing_urls.values()))
        for index, url in missing_urls.items():
            bodies[index] = downloads[url.href].body if url.href in downloads else b""
        figures = {}
        for index, body in bodies.items():
            with suppress(PwsError):
                if body and (image := self.parser_executor(partial(load_figure, body))):
                    figures[index] = image
        return figures

    def _load_lead_image(
        self,
        draft: ArticleDraft,
        figures: Mapping[int, ArticleImage],
        page: Page,
        download: Callable[[list[Url]], Mapping[str, Resource]],
    ) -> ArticleImage | None:
        """Return the first usable candidate, after at most one download."""
        has_downloaded = False
        for url, caption in draft.images:
            for index, figure in figures.items():
                block = draft.article.body[index]
                if _can_lead(figure) and is_same_image(url.href, block.image_url):
                    return replace(figure, caption=block.text or caption)
            resource = self._get_asset(page, url)
            if resource is None and not has_downloaded:
                has_downloaded, resource = True, download([url]).get(url.href)
            with suppress(PwsError):
                if resource and (
                    image := self.parser_executor(partial(scale_image, resource, caption))
                ):
                    return image
        return None

    def _get_asset(self, page: Page, url: Url) -> Resource | None:
        with suppress(PwsError):
            if page.version:
                return self.store.page_versions.get_asset(page.version.id, url.without_fragment)
        return None

    def _download_images(
        self, page: Page, cancel_event: threading.Event, urls: list[Url]
    ) -> Mapping[str, Resource]:
        with suppress(PwsError):
            if urls and (page.version is None or page.version.has_assets):
                return self.previewer.download_images(urls, cancel_event)
        return {}


def _can_lead(image: ArticleImage) -> bool:
    # Mail clients and thumbnails need a raster image.
    return image.mime_type != SVG_MIME_TYPE and min(image.width, image.height) >= MIN_IMAGE_SIDE
