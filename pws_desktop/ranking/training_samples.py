"""Converts ratings, visits and keywords to weighted training samples."""

from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise

from pws_desktop.models.interests import (
    NEUTRAL_RATING,
    KeywordFeedback,
    PageRating,
    PageVisits,
    UserFeedback,
)

# Not fitted: the benchmarks have no dates.
HALF_LIFE = timedelta(days=90)
# A dislike generalizes less than a like. At 1, mean average precision falls by 0.02.
_NEGATIVE_TARGET_SCALE = 0.4
# Any number of visits has less effect than a rating of 7.
_VISIT_TARGET = 0.4
_MAX_VISIT_WEIGHT = 0.25


@dataclass(frozen=True, slots=True)
class TrainingSample:
    """Pages similar to `source` should score `target`, from -1 to 1."""

    source: PageRating | PageVisits | KeywordFeedback
    target: float
    weight: float


def to_rating_target(rating: PageRating) -> float:
    """Scale `rating` to the range -1 to 1."""
    return (rating.value - NEUTRAL_RATING) / NEUTRAL_RATING


def build_training_samples(feedback: UserFeedback) -> list[TrainingSample]:
    """Return samples by descending weight. Any rating overrides its page's visits."""
    rated_ids = {rating.page_id for rating in feedback.ratings}
    raw_samples: list[tuple[PageRating | PageVisits | KeywordFeedback, float, float]] = [
        *(
            (rating, to_rating_target(rating), abs(to_rating_target(rating)))
            for rating in feedback.ratings
        ),
        *(
            (keywords, keywords.preference, abs(keywords.preference))
            for keywords in feedback.keywords
        ),
        *(
            (visits, _VISIT_TARGET, _MAX_VISIT_WEIGHT * visits.count / (visits.count + 1))
            for visits in feedback.visits
            if visits.page_id not in rated_ids
        ),
    ]
    raw_samples = [row for row in raw_samples if row[2] * row[0].weight > 0]
    decay_factors = _compute_decay_factors(
        {source.age for source, *_values in raw_samples if source.age is not None}
    )
    samples = [
        TrainingSample(
            source,
            target if target > 0 else _NEGATIVE_TARGET_SCALE * target,
            weight * source.weight * decay_factors[source.age],
        )
        for source, target, weight in raw_samples
    ]
    return sorted(
        (candidate for candidate in samples if candidate.weight > 0),
        key=lambda sample: -sample.weight,
    )


def _compute_decay_factors(ages: set[timedelta]) -> dict[timedelta | None, float]:
    """Return each age's decay factor: 1 for the newest, and at most halved per gap."""
    ordered = sorted(ages)
    factors: dict[timedelta | None, float] = dict.fromkeys([None, *ordered[:1]], 1.0)
    for newer, older in pairwise(ordered):
        factors[older] = factors[newer] * 0.5 ** min((older - newer) / HALF_LIFE, 1)
    return factors
