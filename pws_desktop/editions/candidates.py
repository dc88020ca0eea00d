"""Collect the candidates for a user's next edition from feed entries and new pages."""

import heapq
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from copy import replace
from datetime import UTC, datetime, timedelta

from pws_desktop.archive.domains import DomainService, get_domain_path
from pws_desktop.core.progress import Progress
from pws_desktop.editions.article_cache import ArticleCache
from pws_desktop.editions.inverted_index import StoryCandidate
from pws_desktop.interests.ranker import InterestRanker
from pws_desktop.models.domains import Domain
from pws_desktop.models.feeds import ReceivedEntry
from pws_desktop.models.interests import NEUTRAL_RATING
from pws_desktop.models.pages import Page
from pws_desktop.storage.store import Store

MAX_NEWS_AGE = timedelta(days=7)
_EPOCH = datetime.fromtimestamp(0, UTC)
# Extraction takes 25 ms per article, so only the most promising pages of each source are extracted.
_MIN_EXTRACTED_ARTICLES, _ARTICLES_PER_STORY = 300, 4
_NEUTRAL_INTEREST = 0.5


class CandidateCollector:
    """Collects the story candidates of one user."""

    def __init__(
        self,
        store: Store,
        article_cache: ArticleCache,
        domains: DomainService,
        ranker: InterestRanker,
        user_id: int,
    ) -> None:
        self._store, self._article_cache, self._domains = store, article_cache, domains
        self._ranker, self._user_id = ranker, user_id

    def get_domain_keywords(self) -> dict[tuple[str, ...], tuple[str, ...]]:
        """Return the keywords of each domain, keyed by its path."""
        domains = self._domains.get_all()
        return {
            get_domain_path(domain, domains): domain.query
            for domain in domains.values()
            if domain.has_topic
        }

    def collect_candidates(
        self, arrivals: Sequence[ReceivedEntry], now: datetime, story_count: int, progress: Progress
    ) -> tuple[list[StoryCandidate], list[StoryCandidate], dict[int, Page]]:
        """Return the candidates, the recently published stories, and the pages of both."""
        repository, domains = self._store.editions, self._domains.get_all()
        arrivals_by_page = {
            item.page_id: item
            for item in sorted(_demote_old_arrivals(arrivals), key=lambda entry: entry.is_must_read)
        }
        new_ids = {*repository.list_new_page_ids(domains, now - MAX_NEWS_AGE), *arrivals_by_page}
        new_ids -= repository.get_published_articles(self._user_id, _EPOCH).keys()
        ratings = self._store.feedback.get_ratings(self._user_id, new_ids)
        eligible_ids = sorted(
            page_id for page_id in new_ids if ratings.get(page_id, NEUTRAL_RATING) >= NEUTRAL_RATING
        )
        pages = [page for page in self._store.pages.get_many(eligible_ids) if not page.gone]
        interests = self._ranker.get_interest_scores(eligible_ids) if pages else {}
        pages = _select_top_pages(
            pages,
            arrivals_by_page,
            interests,
            max(_MIN_EXTRACTED_ARTICLES, _ARTICLES_PER_STORY * story_count),
        )
        extracted_ids, recent_ids = (
            self._article_cache.extract_articles(pages, progress),
            repository.get_published_articles(self._user_id, now - MAX_NEWS_AGE),
        )
        pages_by_id = {page.id: page for page in [*pages, *self._store.pages.get_many(recent_ids)]}
        articles = self._article_cache.get_article_texts(
            [*extracted_ids.values(), *recent_ids.values()]
        )

        def build_candidate(page: Page, article_id: int) -> StoryCandidate:
            article, arrival = articles[article_id], arrivals_by_page.get(page.id)
            published_at = (arrival and arrival.published_at) or article.date or page.added_at
            return StoryCandidate(
                page.id,
                article_id,
                article,
                _get_source_key(page, arrival),
                arrival.feed_title if arrival else "",
                min(published_at, now),
                interests.get(page.id, _NEUTRAL_INTEREST),
                bool(arrival and arrival.is_must_read),
                _get_domain_path(page, domains),
                arrival.location if arrival else None,
                (page.duplicate_of or page.url).href,
            )

        candidates, published = (
            [
                build_candidate(pages_by_id[page_id], article_ids[page_id])
                for page_id in sorted(article_ids)
                if page_id in pages_by_id
            ]
            for article_ids in (extracted_ids, recent_ids)
        )
        return candidates, published, pages_by_id


def _demote_old_arrivals(arrivals: Sequence[ReceivedEntry]) -> Iterator[ReceivedEntry]:
    """Clear `is_must_read` on entries much older than their feed's newest."""
    dated_feeds = sorted(
        (arrival.published_at, arrival.feed_id) for arrival in arrivals if arrival.published_at
    )
    newest = {feed_id: timestamp for timestamp, feed_id in dated_feeds}
    for arrival in arrivals:
        is_old = (
            arrival.published_at and newest[arrival.feed_id] - arrival.published_at > MAX_NEWS_AGE
        )
        yield replace(arrival, is_must_read=False) if is_old else arrival


def _get_source_key(page: Page, arrival: ReceivedEntry | None) -> str:
    return str(arrival.feed_id) if arrival else page.url.origin


def _get_domain_path(page: Page, domains: Mapping[int, Domain]) -> tuple[str, ...]:
    paths = (
        get_domain_path(domains[domain_id], domains)
        for domain_id in sorted(page.domain_ids)
        if domain_id in domains
    )
    return max(paths, key=len, default=())


def _select_top_pages(
    pages: list[Page],
    arrivals_by_page: Mapping[int, ReceivedEntry],
    interests: Mapping[int, float],
    count: int,
) -> list[Page]:
    """Return up to `count` pages, taking the best of each source in round-robin order."""

    def get_priority(page: Page) -> tuple[float, datetime]:
        arrival = arrivals_by_page.get(page.id)
        published_at = (arrival and arrival.published_at) or page.added_at
        return round(interests.get(page.id, _NEUTRAL_INTEREST), 1), published_at

    count_by_source, sort_keys = Counter[str](), {}
    for page in sorted(pages, key=get_priority, reverse=True):
        arrival = arrivals_by_page.get(page.id)
        count_by_source[source := _get_source_key(page, arrival)] += 1
        # An imported article may have a weight that forces its inclusion.
        may_be_forced = arrival.is_must_read if arrival else page.imported
        sort_keys[page.id] = not may_be_forced, count_by_source[source]
    return heapq.nsmallest(count, pages, key=lambda page: sort_keys[page.id])
