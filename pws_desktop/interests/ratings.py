"""Records a user's ratings of pages, concepts, domains and words in append-only logs."""

from collections.abc import Mapping, Sequence

from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.models.changes import Change
from pws_desktop.models.interests import MAX_RATING, NEUTRAL_RATING, Concept, TopicKey, TopicKind
from pws_desktop.storage.store import Store
from pws_desktop.text.tokenizer import tokenize_words

_MIN_SUGGESTED_RATING = 7
_MAX_SUGGESTED_CONCEPTS = 6


class RatingService:
    """Methods that add ratings return the log entry IDs, which undo them exactly."""

    def __init__(self, store: Store, user_id: int, clock: Clock) -> None:
        self._store = store
        self._user_id = user_id
        self._clock = clock

    def rate_pages(self, page_ids: Sequence[int], value: int) -> list[int]:
        _validate_rating(value)
        with self._store.write(Change.INTERESTS):
            return [
                self._store.feedback.add(self._user_id, page_id, value, self._clock())
                for page_id in page_ids
            ]

    def delete_page_ratings(self, entry_ids: Sequence[int]) -> None:
        with self._store.write(Change.INTERESTS):
            self._store.feedback.delete(entry_ids)

    def delete_last_rating(self, page_id: int) -> None:
        self.delete_page_ratings(self._store.feedback.get_last_rating_ids(self._user_id, page_id))

    def get_topic_ratings(self, kind: TopicKind) -> dict[str, int]:
        topic_ratings = self._store.topic_ratings.get_current_ratings(self._user_id)
        return {
            topic.name: topic_rating.value
            for topic, topic_rating in topic_ratings.items()
            if topic.kind is kind
        }

    def rate_topics(self, values: Mapping[TopicKey, int | None]) -> list[int]:
        """Rate topics and words. None clears a rating, and 5 makes the profile ignore a word."""
        with self._store.write(Change.INTERESTS):
            return [
                self._store.topic_ratings.add(
                    self._user_id, _normalize_topic(topic), _validate_rating(value), self._clock()
                )
                for topic, value in values.items()
            ]

    def delete_topic_ratings(self, entry_ids: Sequence[int]) -> None:
        with self._store.write(Change.INTERESTS):
            for entry_id in entry_ids:
                self._store.topic_ratings.delete(entry_id)

    def reset(self) -> None:
        """Deactivate all of the user's ratings and visits."""
        with self._store.write(Change.INTERESTS):
            self._store.topic_ratings.reset(self._user_id)

    def undo_reset(self) -> None:
        with self._store.write(Change.INTERESTS):
            if not self._store.topic_ratings.undo_reset(self._user_id):
                raise PwsError(_("There is no reset to undo."))


def select_top_concepts(
    ratings: Mapping[str, int], concepts: Mapping[str, Concept]
) -> list[Concept]:
    """Return the concepts to suggest as domains. A highly rated child replaces its parent."""
    liked = [
        concepts[name]
        for name in ratings
        if name in concepts and ratings[name] >= _MIN_SUGGESTED_RATING
    ]
    parent_names = {parent for concept in liked for parent in concept.parents}
    leaf_concepts = (concept for concept in liked if concept.name not in parent_names)
    return sorted(leaf_concepts, key=lambda concept: -ratings[concept.name])[
        :_MAX_SUGGESTED_CONCEPTS
    ]


def _validate_rating(value: int | None) -> int | None:
    if value is not None and not 0 <= value <= MAX_RATING:
        message = _("A rating is from 0 to {top}, with {neutral} neutral.")
        raise PwsError(message.format(top=MAX_RATING, neutral=NEUTRAL_RATING))
    return value


def _normalize_topic(topic: TopicKey) -> TopicKey:
    if topic.kind is not TopicKind.WORD:
        return topic
    if len(tokens := tokenize_words(topic.name)) != 1:
        raise PwsError(_("“{text}” is not a single word.").format(text=topic.name))
    return TopicKey(topic.kind, tokens[0])
