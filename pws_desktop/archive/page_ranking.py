"""Sorts page lists and computes retention scores."""

from array import array
from collections.abc import Collection, Mapping
from datetime import timedelta
from itertools import islice
from typing import Protocol

from pws_desktop.archive.domains import DomainService
from pws_desktop.archive.pagerank_service import PageRankService
from pws_desktop.core.clock import Clock
from pws_desktop.models.changes import Change
from pws_desktop.models.pages import (
    Page,
    PageOrder,
    PagePriors,
    RankedPages,
    RetentionFeatures,
    sort_by_score,
)
from pws_desktop.ranking.retention import (
    RetentionScore,
    compute_dense_ranks,
    compute_prior_interest,
    compute_rank_score,
    compute_retention_scores,
)
from pws_desktop.storage.store import Store

_VISIT_WINDOW = timedelta(days=90)
# Smaller than any difference caused by engines, pins or visits.
_TIE_BREAK_WEIGHT = 1e-7
_ORDER_CHANGES = Change.PAGES | Change.DOMAINS | Change.INTERESTS | Change.VISITS | Change.VECTORS


class InterestModel(Protocol):
    """The learned interests of a user."""

    def has_ratings(self) -> bool: ...

    def rank_pages(self, domain_id: int | None, priors: PagePriors) -> RankedPages: ...

    def get_implicit_scores(
        self, domain_id: int | None, page_ids: Collection[int]
    ) -> Mapping[int, float]:
        """Return interest scores from 0 to 1, based on keywords and visits."""


class PageRankingService:
    """Orders pages by interest, retention, date or PageRank."""

    def __init__(
        self,
        store: Store,
        domains: DomainService,
        interest_model: InterestModel,
        pagerank: PageRankService,
        user_id: int,
        clock: Clock,
    ) -> None:
        self._store = store
        self._domains = domains
        self._interest_model = interest_model
        self._pagerank = pagerank
        self._user_id = user_id
        self._clock = clock
        self._priors_cache: tuple[object, dict[int | None, PagePriors]] = (None, {})

    def rank_pages(self, domain_id: int | None, order: PageOrder) -> RankedPages:
        if order is PageOrder.ADDED:
            return dict.fromkeys(
                self._store.pages.list_newest_first(self._domains.get_scope(domain_id))
            )
        if order is PageOrder.PAGERANK:
            return self._pagerank.rank_pages(domain_id)
        if order is PageOrder.RETENTION:
            return sort_by_score(
                {
                    page_id: retention.score
                    for page_id, retention in self.compute_retentions(domain_id).items()
                }
            )
        if self._interest_model.has_ratings():
            return self._interest_model.rank_pages(domain_id, self._get_priors(domain_id))
        return self._rank_without_ratings(domain_id)

    def get_revision(self) -> object:
        """Return a value that changes whenever `rank_pages` may, except for PageRank order."""
        counters = self._store.get_counters()
        # Feedback decays with its age in days.
        return self._clock().timestamp() // 3600, *(
            counters[str(kind.name)] for kind in _ORDER_CHANGES
        )

    def rank_engine_results(
        self, user_id: int, domain_id: int, page_ids: Collection[int]
    ) -> RankedPages:
        """Rank engine results `page_ids` by their number of engines, then by interest."""
        retention_by_id = self.compute_scope_retentions(user_id, {domain_id})
        result_ids = [page_id for page_id in retention_by_id if page_id in page_ids]
        if user_id != self._user_id or not self._interest_model.has_ratings():
            return sort_by_score(
                {page_id: retention_by_id[page_id].access_probability for page_id in result_ids}
            )
        interest_scores = self.rank_pages(domain_id, PageOrder.INTEREST)
        return sort_by_score(
            {
                result_id: int(retention_by_id[result_id].engine_score)
                + (interest_scores.get(result_id) or 0)
                for result_id in result_ids
            }
        )

    def compute_retentions(self, domain_id: int | None) -> dict[int, RetentionScore]:
        """Return retention within `domain_id`, or for None each page's best in any domain."""
        if domain_id is not None:
            return self.compute_scope_retentions(
                self._user_id, self._domains.get_subtree_ids(domain_id)
            )
        best_by_page = self.compute_scope_retentions(self._user_id, None)
        for user_id, scope_domain_id in self._list_user_domain_ids():
            for page_id, retention in self.compute_scope_retentions(
                user_id, {scope_domain_id}
            ).items():
                if page_id in best_by_page and retention.score > best_by_page[page_id].score:
                    best_by_page[page_id] = retention
        return best_by_page

    def compute_page_retention(self, page: Page, domain_id: int | None) -> RetentionScore | None:
        """Like `compute_retentions` for one `page`, without loading the unscored pages."""
        scopes = [(self._user_id, self._domains.get_scope(domain_id))]
        if domain_id is None:
            scopes += [
                (owner_id, {candidate_id})
                for owner_id, candidate_id in self._list_user_domain_ids()
                if candidate_id in page.domain_ids
            ]
        results = []
        for user_id, scope in scopes:
            scored_ids = {features.page_id for features in self._load_features(user_id, scope, ())}
            # One unscored page represents all of them, because they share a rank.
            unscored_ids = (
                candidate_id
                for candidate_id in self._store.pages.list_oldest_first(scope)
                if candidate_id not in scored_ids
            )
            page_features = self._load_features(user_id, scope, [page.id, *islice(unscored_ids, 1)])
            default_kilobytes = (
                None if page.version else self._store.pages.get_mean_kilobytes(scope)
            )
            results.append(compute_retention_scores(page_features, default_kilobytes).get(page.id))
        return max(filter(None, results), key=lambda retention: retention.score, default=None)

    def compute_access_probabilities(self) -> dict[int, float]:
        """Return each page's highest `access_probability` in any domain."""
        best_by_page: dict[int, float] = {}
        scopes = ((user_id, {domain_id}) for user_id, domain_id in self._list_user_domain_ids())
        for user_id, scope in ((self._user_id, None), *scopes):
            scores = self._compute_scores(self._load_features(user_id, scope, ()), scope)
            for page_id, probability in _to_access_probabilities(scores).items():
                best_by_page[page_id] = max(probability, best_by_page.get(page_id, 0))
        return best_by_page

    def compute_scope_retentions(
        self, user_id: int, domain_ids: set[int] | None
    ) -> dict[int, RetentionScore]:
        return compute_retention_scores(self._load_features(user_id, domain_ids))

    def _list_user_domain_ids(self) -> list[tuple[int, int]]:
        return [(user_id, domain.id) for user_id, domain in self._store.list_all_domains()]

    def _load_features(
        self,
        user_id: int,
        domain_ids: set[int] | None,
        extra_page_ids: Collection[int] | None = None,
    ) -> list[RetentionFeatures]:
        since = self._clock() - _VISIT_WINDOW
        return self._store.feedback.list_retention_features(
            user_id, domain_ids, since, extra_page_ids
        )

    def _compute_scores(
        self, scored_features: list[RetentionFeatures], domain_ids: set[int] | None
    ) -> dict[int, float]:
        scores = dict.fromkeys(self._store.pages.list_oldest_first(domain_ids), 0.0)
        scores.update(
            (features.page_id, compute_rank_score(features)) for features in scored_features
        )
        return scores

    def _rank_without_ratings(self, domain_id: int | None) -> RankedPages:
        """Rank by engines, pins and visits, with keywords breaking ties."""
        scope = self._domains.get_scope(domain_id)
        scored_features = self._load_features(self._user_id, scope, ())
        scores = self._compute_scores(scored_features, scope)
        # Engine results are already ordered, and loading a profile is slow.
        unranked_count = len(scores) - sum(bool(features.positions) for features in scored_features)
        implicit_scores = (
            self._interest_model.get_implicit_scores(domain_id, scores)
            if unranked_count > 1
            else {}
        )
        totals = {
            page_id: value + _TIE_BREAK_WEIGHT * implicit_scores.get(page_id, 0)
            for page_id, value in scores.items()
        }
        return sort_by_score(_to_access_probabilities(totals))

    def _get_priors(self, domain_id: int | None) -> PagePriors:
        """Return cached priors. Ratings do not invalidate them, so reordering is immediate."""
        counters = self._store.get_counters()
        revisions = counters["PAGES"], counters["DOMAINS"]
        if revisions != self._priors_cache[0]:
            self._priors_cache = revisions, {}
        if domain_id not in (cached_priors := self._priors_cache[1]):
            scope = self._domains.get_scope(domain_id)
            with self._store.read_snapshot():
                prior_features = self._store.feedback.list_prior_features(self._user_id, scope)
                page_ids = array("q", self._store.pages.list_oldest_first(scope))
            cached_priors[domain_id] = PagePriors(
                page_ids,
                {features.page_id: compute_prior_interest(features) for features in prior_features},
            )
        return cached_priors[domain_id]


def _to_access_probabilities(scores: Mapping[int, float]) -> dict[int, float]:
    ranks = compute_dense_ranks(list(scores.values()))
    return {page_id: 1 / rank for page_id, rank in zip(scores, ranks, strict=True)}
