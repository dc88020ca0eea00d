"""Crawl inputs from the space: the topic, ratings and already stored pages."""

import time
from contextlib import suppress
from itertools import islice

from pws_desktop.archive.domains import DomainService
from pws_desktop.archive.pages import PageService
from pws_desktop.core.url import Url
from pws_desktop.crawler.scoring.topic import CrawlTopic, RatedExample
from pws_desktop.interests.embedding_service import EmbeddingService
from pws_desktop.models.crawls import Crawl
from pws_desktop.models.interests import NEUTRAL_RATING, normalize_rating
from pws_desktop.models.page_versions import Resource
from pws_desktop.models.pages import Page, PageState
from pws_desktop.storage.blobs import CorruptBlobError
from pws_desktop.storage.store import Store

# How often a running crawl checks for new ratings.
_RATING_POLL_SECONDS = 0.5
_MAX_EXAMPLES = 300


class CrawlContext:
    """Provides a crawl with its topic, rated examples and stored pages."""

    def __init__(
        self,
        store: Store,
        domains: DomainService,
        pages: PageService,
        embeddings: EmbeddingService,
        crawl: Crawl,
    ) -> None:
        self._store, self._domains, self._pages, self._embeddings = (
            store,
            domains,
            pages,
            embeddings,
        )
        self._crawl, self._plan = crawl, crawl.plan
        self._has_topic = crawl.plan.domain_id is not None or not crawl.plan.same_site
        self._ratings: dict[int, int] = {}
        self._polled_at = time.monotonic()
        self._excluded_urls = self._load_off_topic_urls() if crawl.plan.new_pages_only else set()

    def get_topic(self) -> CrawlTopic | None:
        """Return None for a whole-site crawl. Without a domain, the seeds define the topic."""
        if not self._has_topic:
            return None
        domain = self._domains.get_all().get(self._plan.domain_id or 0)
        return CrawlTopic(
            domain.query if domain and domain.has_topic else (), self._load_examples() or ()
        )

    def poll_examples(self) -> tuple[RatedExample, ...] | None:
        """Return the examples if the ratings have changed, else None."""
        if not self._has_topic or time.monotonic() - self._polled_at < _RATING_POLL_SECONDS:
            return None
        self._polled_at = time.monotonic()
        return self._load_examples()

    def is_excluded(self, url: Url) -> bool:
        return url.href in self._excluded_urls

    def find_fresh_version(self, url: Url) -> Resource | None:
        """Return the fresh stored body of `url`, if the crawl looks for new pages only."""
        page = self._pages.find_by_url(url) if self._plan.new_pages_only else None
        if (
            page
            and page.version
            and self._pages.list_entries([page.id])[0].state is PageState.FRESH
        ):
            with suppress(CorruptBlobError):
                return self._store.page_versions.get_body(page.version.id)
        return None

    def _load_off_topic_urls(self) -> set[str]:
        crawls = self._store.crawls
        return {
            record.frontier_entry.url
            for other in crawls.list_for_user(self._crawl.user_id)
            if other.plan.domain_id == self._plan.domain_id and other.id != self._crawl.id
            for record in crawls.list_records(other.id)
            if not record.is_on_topic and record.error is None
        }

    def _load_examples(self) -> tuple[RatedExample, ...] | None:
        """Return the latest rated pages of the domain, or without one, of this crawl."""
        store, rated = self._store, self._store.feedback.get_timed_ratings(self._crawl.user_id)
        domain_ids = self._domains.get_scope(self._plan.domain_id) if rated else None

        def is_in_scope(page: Page) -> bool:
            if domain_ids:
                return not domain_ids.isdisjoint(page.domain_ids)
            return store.crawls.find_record(self._crawl.id, page.url.without_fragment) is not None

        non_neutral_ids = [
            page_id for page_id, (value, _at) in rated.items() if value != NEUTRAL_RATING
        ]
        latest = store.pages.get_many(
            sorted(non_neutral_ids, key=lambda page_id: rated[page_id][1], reverse=True)
        )
        pages = list(islice(filter(is_in_scope, latest), _MAX_EXAMPLES))
        ratings = {page.id: rated[page.id][0] for page in pages}
        if ratings == self._ratings:
            return None
        self._ratings = ratings
        self._embeddings.update_term_vectors()
        vectors = store.vectors.get_for_pages(ratings)
        return tuple(
            RatedExample(
                page.url.without_fragment, *vectors[page.id], normalize_rating(ratings[page.id])
            )
            for page in pages
            if page.id in vectors
        )
