"""Topic-sensitive PageRank with freshness, for the "Key pages" order and search boosts."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from itertools import islice

from pws_desktop.archive.domains import DomainService
from pws_desktop.archive.freshness import estimate_freshness
from pws_desktop.archive.rank_vectors import RankVectorCache
from pws_desktop.core.clock import Clock
from pws_desktop.models.pages import FetchHistory, Page, RankedPages, sort_by_score
from pws_desktop.models.rank_vectors import GLOBAL_TOPIC_ID, RankBoost
from pws_desktop.storage.store import Store

# Not fitted. Links raise a search score by at most 10%, which only breaks near ties.
_MAX_SEARCH_BOOST = 0.1
_BOOSTED_RESULT_COUNT = 100
# Fraction of its rank that a certainly outdated version retains.
_STALE_RANK_FACTOR = 0.5
# The topic weights of a query or page come from the domains of this many nearest pages.
_NEIGHBOR_COUNT = 20
_MAX_TOPICS = 5
# Minimum weight of the global vector, so that pages far from all domains are ordered too.
_GLOBAL_TOPIC_WEIGHT = 0.1

# Takes a page ID and a limit, and returns the most similar pages with their similarity.
SimilarPageFinder = Callable[[int, int], RankedPages]


class PageRankService:
    """Ranks pages by a weighted mix of per-domain PageRank vectors."""

    def __init__(
        self,
        store: Store,
        domains: DomainService,
        find_similar: SimilarPageFinder,
        user_id: int,
        clock: Clock,
    ) -> None:
        self.vectors = RankVectorCache(store, domains, user_id)
        self._store = store
        self._domains = domains
        self._find_similar = find_similar
        self._user_id = user_id
        self._clock = clock
        self._cached_neighbors: tuple[int | None, RankedPages] = (None, {})

    def rank_pages(
        self, domain_id: int | None, reference_page: Page | None = None, *, blocking: bool = True
    ) -> RankedPages:
        """Rank the pages of `domain_id`, or all pages by the topics of `reference_page`.

        Unless `blocking`, the stored vectors are used without being updated.
        """
        if (
            blocking
            and domain_id is None
            and reference_page
            and self._cached_neighbors[0] != reference_page.id
        ):
            self._cached_neighbors = (
                reference_page.id,
                self._find_similar(reference_page.id, _NEIGHBOR_COUNT),
            )
        topic_weights = self._get_topic_weights(domain_id, reference_page)
        if blocking:
            self.vectors.update(topic_weights)
        scores = dict.fromkeys(
            self._store.pages.list_newest_first(self._domains.get_scope(domain_id)), 0.0
        )
        for topic_id, weight in topic_weights.items():
            vector = self.vectors.get_stored_vector(topic_id)
            for page_id, rank in zip(vector.page_ids, vector.ranks, strict=True):
                if page_id in scores:
                    scores[page_id] += weight * rank
        for page_id, probability in self._estimate_freshness(scores).items():
            scores[page_id] *= _compute_rank_factor(probability)
        return sort_by_score(scores)

    def is_ready(self, domain_id: int | None, reference_page: Page | None) -> bool:
        """Return whether `rank_pages` gives the same result without `blocking`."""
        has_neighbors = (
            domain_id is not None
            or reference_page is None
            or self._cached_neighbors[0] == reference_page.id
        )
        return has_neighbors and self.vectors.is_up_to_date(
            self._get_topic_weights(domain_id, reference_page)
        )

    def apply_search_boost(
        self, scores: Mapping[int, float], domain_id: int | None
    ) -> dict[int, float]:
        """Return search `scores`, best first, boosted by link authority and freshness."""
        top_scores = dict(islice(scores.items(), _BOOSTED_RESULT_COUNT))
        topic_weights = (
            {domain_id: 1.0}
            if domain_id
            else self._compute_topic_weights(dict(islice(top_scores.items(), _NEIGHBOR_COUNT)))
        )
        boosted_scores = {
            page_id: top_scores[page_id] * (1 + rank_boost.boost)
            for page_id, rank_boost in self._compute_rank_boosts(top_scores, topic_weights).items()
        }
        return {
            **dict.fromkeys(sort_by_score(top_scores | boosted_scores), 0.0),
            **scores,
            **boosted_scores,
        }

    def get_rank_boost(self, page: Page, domain_id: int | None) -> RankBoost | None:
        """Return the boost of `page`, or None if no other page links to it."""
        topic_weights = (
            {domain_id: 1.0} if domain_id else self._compute_topic_weights({page.id: 1.0})
        )
        return self._compute_rank_boosts([page.id], topic_weights).get(page.id)

    def _compute_rank_boosts(
        self, page_ids: Collection[int], topic_weights: Mapping[int, float]
    ) -> dict[int, RankBoost]:
        vectors = [
            (self.vectors.get_stored_vector(topic_id), weight)
            for topic_id, weight in topic_weights.items()
        ]
        authorities = {
            page_id: authority
            for page_id in page_ids
            if (
                authority := sum(
                    weight * vector.get_authority(page_id) for vector, weight in vectors
                )
            )
        }
        probabilities = dict.fromkeys(authorities, 1.0) | self._estimate_freshness(authorities)
        return {
            linked_id: RankBoost(
                value,
                probabilities[linked_id],
                _MAX_SEARCH_BOOST * value * _compute_rank_factor(probabilities[linked_id]),
            )
            for linked_id, value in authorities.items()
        }

    def _get_topic_weights(
        self, domain_id: int | None, reference_page: Page | None
    ) -> dict[int, float]:
        if domain_id is not None or reference_page is None:
            return {domain_id or GLOBAL_TOPIC_ID: 1.0}
        cached_page_id, neighbors = self._cached_neighbors
        return self._compute_topic_weights(
            {**(neighbors if cached_page_id == reference_page.id else {}), reference_page.id: 1.0}
        )

    def _compute_topic_weights(self, similarities: Mapping[int, float | None]) -> dict[int, float]:
        """Weight each topic by the `similarities` of its pages. The weights sum to 1."""
        topics: dict[int, list[int]] = defaultdict(list)
        for page_id, topic_id in self._store.links.list_memberships(self._user_id, similarities):
            topics[page_id].append(topic_id)
        votes: dict[int, float] = defaultdict(float)
        for page_id, similarity in similarities.items():
            page_topics = topics[page_id] or [GLOBAL_TOPIC_ID]
            for topic_id in page_topics if similarity and similarity > 0 else ():
                votes[topic_id] += (similarity or 0) / len(page_topics)
        top_topics = sorted(votes, key=lambda topic_id: -votes[topic_id])[:_MAX_TOPICS]
        total = sum(votes[topic_id] for topic_id in top_topics)
        topic_weights = {
            topic_id: (1 - _GLOBAL_TOPIC_WEIGHT) * votes[topic_id] / total
            for topic_id in top_topics
        }
        topic_weights[GLOBAL_TOPIC_ID] = (
            topic_weights.get(GLOBAL_TOPIC_ID, 0) + 1 - sum(topic_weights.values())
        )
        return topic_weights

    def _estimate_freshness(self, page_ids: Collection[int]) -> dict[int, float]:
        """Return the probability of being up to date, for the pages that may be outdated."""
        return {
            page_id: 0.0
            if gone
            else _estimate_fresh_probability(change_count, changed_days, unchanged_days, days)
            for page_id, gone, change_count, changed_days, unchanged_days, days in (
                self._store.links.list_aged_pages(page_ids, self._clock())
            )
        }


def _compute_rank_factor(fresh_probability: float) -> float:
    return _STALE_RANK_FACTOR + (1 - _STALE_RANK_FACTOR) * fresh_probability


# The day counts are rounded, so many pages share a cache entry.
@lru_cache(maxsize=16_384)
def _estimate_fresh_probability(
    change_count: int, changed_days: float, unchanged_days: float, days: int
) -> float:
    history = FetchHistory(
        change_count=change_count, changed_days=changed_days, unchanged_days=unchanged_days
    )
    return estimate_freshness(history, days)
