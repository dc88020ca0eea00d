"""Extract each page's article once for all users, and attach its images on publication."""

import logging
import threading
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import msgspec
from cachetools import LRUCache

from pws_desktop.archive.preview import PreviewService
from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import ItemError, PwsError
from pws_desktop.core.executor import Executor
from pws_desktop.core.i18n import _
from pws_desktop.core.progress import Progress
from pws_desktop.editions.article_images import (
    ArticleImageLoader,
    apply_images,
    deserialize_images,
    serialize_images,
)
from pws_desktop.formats.articles.extractor import ArticleDraft, extract_article
from pws_desktop.models.articles import Article
from pws_desktop.models.feeds import FeedItem
from pws_desktop.models.pages import Page
from pws_desktop.scraping.known_secrets import load_redactor
from pws_desktop.storage.blobs import CorruptBlobError
from pws_desktop.storage.store import Store

# Enough to keep two worker processes busy, and to overlap image downloads.
_THREAD_COUNT = 6
_MAX_CACHED_DRAFTS = 2000

_log = logging.getLogger(__name__)


class ArticleCache:
    """Extracts, stores and caches the article of each page."""

    def __init__(
        self, store: Store, previewer: PreviewService, parser_executor: Executor, clock: Clock
    ) -> None:
        self._store, self._repository = store, store.editions
        self._parser_executor, self._clock = parser_executor, clock
        self._image_loader = ArticleImageLoader(store, previewer, parser_executor)
        self._drafts: LRUCache[int, ArticleDraft] = LRUCache(_MAX_CACHED_DRAFTS)
        self._drafts_lock = threading.Lock()

    def get_page_article(self, page_id: int, cancel_event: threading.Event) -> Article:
        """Return the page's article. It stores nothing, so it works on a read-only space."""
        if not (pages := self._store.pages.get_many([page_id])):
            raise PwsError(_("This page has been deleted."))
        if (article_id := self._repository.get_article_ids([page_id]).get(page_id)) is None:
            draft = self._extract_draft(
                pages[0], self._store.feeds.get_items([page_id]).get(page_id)
            )
        elif self._repository.get_images([article_id]):
            return self.get_articles([article_id])[article_id]
        else:
            draft = self._load_drafts([article_id])[article_id]
        return apply_images(
            draft.article, self._image_loader.load_images(draft, pages[0], cancel_event)
        )

    def extract_articles(self, pages: Collection[Page], progress: Progress) -> dict[int, int]:
        """Extract any missing articles, and return the article ids by page id."""
        article_ids = self._repository.get_article_ids(page.id for page in pages)
        if not (pending_pages := [page for page in pages if page.id not in article_ids]):
            return article_ids
        items = self._store.feeds.get_items([page.id for page in pending_pages])

        def extract_page(page: Page) -> None:
            progress.update(progress.done + 1, len(pending_pages))
            draft = msgspec.msgpack.encode(self._extract_draft(page, items.get(page.id)))
            with self._store.write():
                self._repository.add_article(
                    page.id, page.version.id if page.version else 0, draft, self._clock()
                )

        progress.update(0, len(pending_pages))
        with ThreadPoolExecutor(_THREAD_COUNT) as pool:
            list(pool.map(extract_page, pending_pages))
        return self._repository.get_article_ids(page.id for page in pages)

    def get_article_texts(self, article_ids: Collection[int]) -> dict[int, Article]:
        """Return the articles by id, without the images that were attached later."""
        return {
            article_id: draft.article
            for article_id, draft in self._load_drafts(article_ids).items()
        }

    def get_articles(self, article_ids: Collection[int]) -> dict[int, Article]:
        articles = self.get_article_texts(article_ids)
        for article_id, serialized in self._repository.get_images(article_ids).items():
            articles[article_id] = apply_images(
                articles[article_id], deserialize_images(serialized)
            )
        return articles

    def attach_images(self, pages: dict[int, Page], progress: Progress) -> None:
        """Store the final images of each article. `pages` is keyed by article id."""
        drafts = self._load_drafts(pages.keys() - self._repository.get_images(pages).keys())

        def store_images(article_id: int) -> None:
            progress.update(0, 0)
            images = self._image_loader.load_images(
                drafts[article_id], pages[article_id], progress.cancel_event
            )
            with self._store.write():
                self._repository.set_image(article_id, serialize_images(images))

        with ThreadPoolExecutor(_THREAD_COUNT) as pool:
            list(pool.map(store_images, drafts))

    def _extract_draft(self, page: Page, item: FeedItem | None) -> ArticleDraft:
        extract = partial(extract_article, url=page.url, title=page.title, summary=page.summary)
        try:
            body = self._store.page_versions.get_body(page.version.id) if page.version else None
            frames = self._store.page_versions.get_frames(page.version.id) if page.version else {}
            return self._parser_executor(partial(extract, body, item, frames=frames))
        except (CorruptBlobError, ItemError) as error:
            message = _("Only the summary of “{title}” is used. {reason}")
            # The heading of a page with no title is its URL.
            text = message.format(title=page.display_title, reason=error)
            _log.error(load_redactor(self._store).redact_text(text))
        return extract(None, None)

    def _load_drafts(self, article_ids: Collection[int]) -> dict[int, ArticleDraft]:
        with self._drafts_lock:
            drafts = {key: self._drafts[key] for key in article_ids if key in self._drafts}
        if missing_ids := [key for key in article_ids if key not in drafts]:
            for key, serialized in self._repository.get_drafts(missing_ids).items():
                drafts[key] = msgspec.msgpack.decode(serialized, type=ArticleDraft)
            with self._drafts_lock:
                self._drafts.update(drafts)
        return {key: drafts[key] for key in article_ids if key in drafts}
