"""Ranks page lists and search results by user interest and embedding similarity."""

import time
from collections.abc import Callable, Collection, Mapping

from pws_desktop.interests.embedding_service import EmbeddingService
from pws_desktop.interests.feedback_loader import FeedbackLoader
from pws_desktop.interests.profiles import ProfileCache
from pws_desktop.models.pages import PagePriors, RankedPages

# Weight of engine agreement and pins, which break near ties and order pages without content.
PRIOR_WEIGHT = 0.1
# The model is certain to stay loaded for this long after a search.
WARM_SECONDS = 55


class InterestRanker:
    """Implements the `InterestModel` and `SearchReranker` protocols."""

    def __init__(
        self,
        feedback_loader: FeedbackLoader,
        profiles: ProfileCache,
        embedding_service: EmbeddingService,
    ) -> None:
        self._feedback_loader = feedback_loader
        self._profiles = profiles
        self._embedding_service = embedding_service
        self._model_used_at = -float("inf")

    def has_ratings(self) -> bool:
        return self._feedback_loader.has_ratings()

    def rank_pages(self, domain_id: int | None, priors: PagePriors) -> RankedPages:
        from pws_desktop.ranking.score_blending import blend_scores

        return blend_scores(self._profiles.get_profile(domain_id), priors, PRIOR_WEIGHT)

    def get_interest_scores(self, page_ids: Collection[int]) -> Mapping[int, float]:
        """Return scores from 0 to 1 based on all feedback, or {} if there is none."""
        has_feedback = self.has_ratings() or self._feedback_loader.has_implicit_feedback()
        profile = self._profiles.get_profile(None, page_ids) if has_feedback else None
        return profile.rank_pages(page_ids) if profile else {}

    def get_implicit_scores(
        self, domain_id: int | None, page_ids: Collection[int]
    ) -> Mapping[int, float]:
        profile = self._feedback_loader.has_implicit_feedback() and self._profiles.get_profile(
            domain_id, page_ids
        )
        return profile.rank_pages(page_ids) if profile else {}

    def can_rerank(self) -> bool:
        return self._embedding_service.is_installed or self.has_ratings()

    def is_warm(self) -> bool:
        is_loaded = time.monotonic() - self._model_used_at < WARM_SECONDS
        return self._profiles.corpus_cache.is_warm and (
            is_loaded or not self._embedding_service.is_installed
        )

    def rerank_matches(
        self,
        matches: Mapping[int, float],
        query_text: str,
        domain_id: int | None,
        get_allowed_ids: Callable[[], Collection[int] | None],
    ) -> dict[int, float]:
        from pws_desktop.ranking.rank_fusion import fuse_rankings

        query_embedding = self._embedding_service.embed_query(query_text) if query_text else None
        if query_text:
            self._model_used_at = time.monotonic()
        profile = self._profiles.get_profile(domain_id) if self.has_ratings() else None
        corpus = (
            profile.corpus if profile else self._profiles.corpus_cache.get_corpus(allow_stale=True)
        )
        interests = profile.scores if profile else None
        return fuse_rankings(
            corpus,
            matches,
            query_embedding,
            get_allowed_ids() if query_embedding else None,
            interests,
        )

    def find_similar(self, page_id: int, limit: int) -> RankedPages:
        return dict(self._profiles.corpus_cache.get_similarity().find_similar(page_id, limit))
