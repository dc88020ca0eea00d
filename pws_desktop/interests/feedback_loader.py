"""Loads the ratings, visits and keywords from which a profile is learned."""

from collections.abc import Collection
from copy import replace
from datetime import datetime, timedelta

from pws_desktop.archive.domains import DomainService
from pws_desktop.core.clock import Clock
from pws_desktop.interests.embedding_service import EmbeddingService
from pws_desktop.interests.taxonomy import Taxonomy
from pws_desktop.models.interests import (
    DEFAULT_DOMAIN_RATING,
    KeywordFeedback,
    PageRating,
    PageVisits,
    TopicKey,
    TopicKind,
    TopicRating,
    UserFeedback,
    normalize_rating,
)
from pws_desktop.storage.store import Store

# Weight of feedback from outside the domain being ranked.
_OUTSIDE_WEIGHT = 0.3


class FeedbackLoader:
    def __init__(
        self,
        store: Store,
        domains: DomainService,
        embedding_service: EmbeddingService,
        user_id: int,
        clock: Clock,
    ) -> None:
        self._store = store
        self._domains = domains
        self._embedding_service = embedding_service
        self._user_id = user_id
        self._clock = clock
        self._taxonomy = Taxonomy(store, user_id)

    def has_ratings(self) -> bool:
        """Return whether the user has rated any page or topic."""
        store = self._store
        return store.feedback.has_ratings(self._user_id) or bool(
            store.topic_ratings.get_current_ratings(self._user_id)
        )

    def has_implicit_feedback(self) -> bool:
        """Return whether there are domain keywords or visits, which are weaker than ratings."""
        has_keywords = any(domain.has_topic for domain in self._domains.get_all().values())
        return has_keywords or bool(self._store.feedback.get_visits(self._user_id))

    def load_feedback(self, domain_id: int | None, member_ids: Collection[int]) -> UserFeedback:
        """Return the user's feedback, weighted for `domain_id` and its `member_ids` if given."""
        now, feedback = self._clock(), self._store.feedback

        def get_page_weight(page_id: int) -> float:
            return 1.0 if domain_id is None or page_id in member_ids else _OUTSIDE_WEIGHT

        topic_ratings = self._store.topic_ratings.get_current_ratings(self._user_id)
        return UserFeedback(
            ratings=tuple(
                PageRating(page_id, value, _compute_age(timestamp, now), get_page_weight(page_id))
                for page_id, (value, timestamp) in feedback.get_timed_ratings(self._user_id).items()
            ),
            visits=tuple(
                PageVisits(page_id, count, _compute_age(timestamp, now), get_page_weight(page_id))
                for page_id, (count, timestamp) in feedback.get_visits(self._user_id).items()
            ),
            keywords=self._load_keywords(domain_id, topic_ratings, now),
            overrides={
                topic.name: normalize_rating(topic_rating.value)
                for topic, topic_rating in topic_ratings.items()
                if topic.kind is TopicKind.WORD
            },
        )

    def _load_keywords(
        self, domain_id: int | None, topic_ratings: dict[TopicKey, TopicRating], now: datetime
    ) -> tuple[KeywordFeedback, ...]:
        has_concept_ratings = any(topic.kind is TopicKind.CONCEPT for topic in topic_ratings)
        concepts = self._taxonomy.get_concepts() if has_concept_ratings else {}
        keyword_sets = [
            KeywordFeedback(
                concept.title,
                concept.keywords,
                normalize_rating(topic_rating.value),
                age=_compute_age(topic_rating.rated_at, now),
                weight=1.0 if domain_id is None else _OUTSIDE_WEIGHT,
            )
            for topic, topic_rating in topic_ratings.items()
            if topic.kind is TopicKind.CONCEPT and (concept := concepts.get(topic.name))
        ]
        for domain in self._domains.get_all().values():
            if domain.id == domain_id and domain.has_topic:
                keyword_sets.append(KeywordFeedback(domain.label, domain.query))
            elif domain_id is None and domain.has_topic:
                topic_rating = topic_ratings.get(TopicKey(TopicKind.DOMAIN, str(domain.id)))
                value = topic_rating.value if topic_rating else DEFAULT_DOMAIN_RATING
                keyword_sets.append(
                    KeywordFeedback(domain.label, domain.query, normalize_rating(value))
                )
        embeddings = self._embedding_service.embed_keywords(
            [", ".join(keywords.words) for keywords in keyword_sets]
        )
        return tuple(
            replace(keyword_set, embedding=embeddings.get(", ".join(keyword_set.words)))
            for keyword_set in keyword_sets
        )


def _compute_age(timestamp: datetime, now: datetime) -> timedelta:
    # In whole days, so that undoing a rating restores exactly the same scores.
    return timedelta(days=max((now - timestamp).days, 0))
