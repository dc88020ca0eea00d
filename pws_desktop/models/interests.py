"""A user's feedback, and the interest scores learned from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum

import msgspec
from msgspec import Struct

from pws_desktop.core.i18n import _

# Every rating is from 0 to MAX_RATING.
MAX_RATING = 10
NEUTRAL_RATING = 5
# Rating of a domain until the user sets one: creating a domain implies some interest.
DEFAULT_DOMAIN_RATING = 7


def normalize_rating(rating: int) -> float:
    """Scale `rating` to the range -1 to 1."""
    return (rating - NEUTRAL_RATING) / NEUTRAL_RATING


class Concept(Struct, frozen=True):
    """A taxonomy node. `name` is immutable, because ratings are stored under it."""

    name: str = msgspec.field(name="name")
    keywords: tuple[str, ...] = msgspec.field(name="keywords")
    parents: tuple[str, ...] = msgspec.field(name="parents")
    custom_title: str = msgspec.field(name="own_title", default="")

    @property
    def title(self) -> str:
        return self.custom_title or _(self.name)


class TopicKind(StrEnum):
    CONCEPT = "concept"
    DOMAIN = "domain"  # `name` is the domain ID
    WORD = "word"


@dataclass(frozen=True, slots=True)
class TopicKey:
    """Identifies a rateable concept, domain or word."""

    kind: TopicKind
    name: str


@dataclass(frozen=True, slots=True)
class TopicRating:
    value: int
    rated_at: datetime


@dataclass(frozen=True, slots=True)
class PageRating:
    """A page's current rating, from 0 to 10. Here and below, `weight` is from 0 to 1."""

    page_id: int
    value: int
    age: timedelta = timedelta()
    weight: float = 1.0


@dataclass(frozen=True, slots=True)
class PageVisits:
    """A page's visit count. `age` is the time since the last visit."""

    page_id: int
    count: int = 1
    age: timedelta = timedelta()
    weight: float = 1.0


@dataclass(frozen=True, slots=True)
class KeywordFeedback:
    """A topic with a `preference` from -1 to 1. It does not decay if `age` is None."""

    name: str
    words: tuple[str, ...]
    preference: float = 1.0
    embedding: bytes | None = field(default=None, repr=False)
    age: timedelta | None = None
    weight: float = 1.0


@dataclass(frozen=True, slots=True)
class UserFeedback:
    """A user's feedback. `overrides` maps words to weights from -1 to 1; 0 ignores one."""

    ratings: tuple[PageRating, ...] = ()
    visits: tuple[PageVisits, ...] = ()
    keywords: tuple[KeywordFeedback, ...] = ()
    overrides: Mapping[str, float] = field(default_factory=dict)


class WordWeight(Struct, frozen=True):
    """A word of the profile, with a `weight` from -1 to 1."""

    word: str = msgspec.field(name="word")
    weight: float = msgspec.field(name="weight")
    is_overridden: bool = msgspec.field(name="overridden", default=False)


@dataclass(frozen=True, slots=True)
class FeedbackContribution:
    """What one feedback item adds to a page's interest, in the unit of its components."""

    source: PageRating | PageVisits | KeywordFeedback
    amount: float


@dataclass(frozen=True, slots=True)
class InterestBreakdown:
    """A page's `score` from 0 to 1 (0.5 is neutral), monotonic in the four components' sum."""

    score: float
    from_words: float
    from_embedding: float
    from_overrides: float
    from_rating: float
    words: tuple[WordWeight, ...]
    contributions: tuple[FeedbackContribution, ...]


@dataclass(frozen=True, slots=True)
class QueryEmbedding:
    """A query's embedding, and the fraction of its words in the model's vocabulary."""

    embedding: bytes = field(repr=False)
    vocabulary_coverage: float = 1.0
