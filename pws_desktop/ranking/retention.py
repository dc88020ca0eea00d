"""Retention scores for eviction: the ranking of "Personal Web Space" (Chen, Liu and Sorenson)."""

import math
from collections.abc import Sequence
from statistics import fmean

from msgspec import Struct, field

from pws_desktop.models.interests import NEUTRAL_RATING
from pws_desktop.models.pages import FetchHistory, RetentionFeatures

# A pin outweighs the agreement of all default engines.
_PIN_VALUE = 7.0
# Three agreeing engines give a prior interest of 0.5.
_HALF_SUPPORT = 3.0
# Maximum contribution of reliability, as a fraction of the access probability. The paper's
# unweighted sum gives 1 to every reliable page, however uninteresting.
_RELIABILITY_WEIGHT = 0.5


class RetentionScore(Struct, frozen=True):
    """A page's retention score and its components. Comments give the paper's symbols."""

    engine_score: float = field(name="appearance")  # f
    user_score: float = field(name="attention")  # v
    rank: int = field(name="rank")  # k
    change_rate: float = field(name="change_rate")  # cf
    kilobytes: float = field(name="kilobytes")  # sz
    reliability: float = field(name="reliability")  # r

    @property
    def access_probability(self) -> float:  # p, by Zipf's law
        return 1 / self.rank

    @property
    def score(self) -> float:  # h
        probability = self.access_probability
        reliability_bonus = _RELIABILITY_WEIGHT * self.reliability * probability
        value = probability + reliability_bonus - probability * reliability_bonus
        return (1 - self.change_rate) * value / math.log(max(self.kilobytes, math.e))


def compute_engine_score(positions: Sequence[int]) -> float:
    """Return 1 per engine plus at most 0.5 for high `positions`, so agreement dominates."""
    if not positions:
        return 0.0
    return len(positions) + sum(1 / (1 + position) for position in positions) / len(positions)


def compute_user_score(features: RetentionFeatures) -> float:
    rating = 0 if features.rating is None else features.rating - NEUTRAL_RATING
    return _PIN_VALUE * features.pinned + math.log1p(features.visit_count) + rating


def compute_rank_score(features: RetentionFeatures) -> float:
    """Return the sort key of a page: 0 without engine results or user feedback."""
    return compute_engine_score(features.positions) + compute_user_score(features)


def compute_prior_interest(features: RetentionFeatures) -> float:
    """Return a content-independent interest from 0 to 1, from engines and the pin."""
    support = compute_engine_score(features.positions) + _PIN_VALUE * features.pinned
    return support / (support + _HALF_SUPPORT)


def compute_change_rate(history: FetchHistory) -> float:
    """Return the fraction of fetches with a changed text; below 1, as the first has none."""
    return history.change_count / history.success_count if history.success_count else 0.0


def compute_reliability(history: FetchHistory) -> float:
    """Return the Laplace-smoothed fraction of successful fetches."""
    return (history.success_count + 1) / (history.success_count + history.failure_count + 2)


def compute_dense_ranks(values: Sequence[float]) -> list[int]:
    """Rank `values` from 1 for the highest. Ties share a rank, and no rank is skipped."""
    rank_by_value = {value: rank for rank, value in enumerate(sorted(set(values), reverse=True), 1)}
    return [rank_by_value[value] for value in values]


def compute_retention_scores(
    page_features: Sequence[RetentionFeatures], default_kilobytes: float | None = None
) -> dict[int, RetentionScore]:
    """Score the pages of one domain. `default_kilobytes` defaults to their mean size."""
    score_pairs = [
        (compute_engine_score(features.positions), compute_user_score(features))
        for features in page_features
    ]
    ranks = compute_dense_ranks([compute_rank_score(features) for features in page_features])
    if default_kilobytes is None:
        default_kilobytes = fmean(
            [
                sized_features.kilobytes
                for sized_features in page_features
                if sized_features.kilobytes is not None
            ]
            or [0]
        )
    return {
        features.page_id: RetentionScore(
            *score_pair,
            rank,
            compute_change_rate(features.history),
            default_kilobytes if features.kilobytes is None else features.kilobytes,
            compute_reliability(features.history),
        )
        for features, score_pair, rank in zip(page_features, score_pairs, ranks, strict=True)
    }
