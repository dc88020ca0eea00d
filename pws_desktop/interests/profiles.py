"""Caches a user's profiles until their feedback or the corpus changes."""

import threading
from collections.abc import Collection
from typing import TYPE_CHECKING

from cachetools import LRUCache

from pws_desktop.archive.domains import DomainService
from pws_desktop.interests.corpus_cache import CorpusCache
from pws_desktop.interests.feedback_loader import FeedbackLoader
from pws_desktop.models.interests import UserFeedback
from pws_desktop.storage.store import Store

if TYPE_CHECKING:
    from pws_desktop.ranking.profile import InterestProfile
    from pws_desktop.ranking.similarity import Similarity

# Total over all cached profiles, each of which takes 32 bytes per page.
_MAX_CACHED_SCORES = 500_000
_MIN_CACHED_PROFILES = 2

type _CacheEntry = tuple[UserFeedback, InterestProfile | None]


class ProfileCache:
    def __init__(
        self,
        store: Store,
        domains: DomainService,
        feedback_loader: FeedbackLoader,
        corpus_cache: CorpusCache,
    ) -> None:
        self._store, self._domains, self._feedback_loader = store, domains, feedback_loader
        self.corpus_cache = corpus_cache
        self._lock = threading.Lock()
        self._cached_similarity: Similarity | None = None
        self._cached_profiles: LRUCache[int | None, _CacheEntry] = LRUCache(_MIN_CACHED_PROFILES)

    def get_profile(
        self, domain_id: int | None, member_ids: Collection[int] | None = None
    ) -> InterestProfile | None:
        """Return the profile of `domain_id`, or the user's. `member_ids` avoids a lookup."""
        from pws_desktop.ranking.profile import build_profile

        if member_ids is None:
            scope = self._domains.get_scope(domain_id)
            member_ids = self._store.feedback.list_pages_with_feedback(scope) if scope else ()
        feedback = self._feedback_loader.load_feedback(domain_id, member_ids)
        with self._lock:
            if (
                similarity := self.corpus_cache.get_similarity(allow_stale=True)
            ) is not self._cached_similarity:
                capacity = _MAX_CACHED_SCORES // (len(similarity.corpus) + 1)
                self._cached_profiles = LRUCache(max(capacity, _MIN_CACHED_PROFILES))
                self._cached_similarity = similarity
            cached = self._cached_profiles.get(domain_id)
            if cached is None or cached[0] != feedback:
                cached = feedback, build_profile(similarity, feedback)
            self._cached_profiles[domain_id] = cached
            return cached[1]
