"""Log-odds feature weights for a page's interest and a link's priority."""

from collections.abc import Mapping

import numpy as np

from pws_desktop.text.vectors import BoolArray, FloatArray

FeatureWeights = Mapping[str, float]
INTERCEPT = "base"

# Logistic regressions on crawls of half of the encyclopedia's topics, with each weight constrained
# to its expected sign. Those crawls have no ratings and no menus, so these weights were tuned
# manually. With an embedding, the positive features of a link's sources are doubled, which raises
# the harvest rate by 0.02. Each pair holds the weights without and with an embedding. PAGE_WEIGHTS
# is keyed by whether the topic has keywords.
PAGE_WEIGHTS: dict[bool, tuple[FeatureWeights, FeatureWeights]] = {
    True: (
        {
            INTERCEPT: -3.09,
            "keywords words": 23.6,
            "starts words": 6.02,
            "finds words": 7.79,
            "ratings words": 15.0,
        },
        {
            INTERCEPT: -3.57,
            "keywords words": 14.2,
            "keywords meaning": 3.02,
            "starts words": 5.32,
            "starts meaning": 3.43,
            "finds words": 1.45,
            "finds meaning": 3.84,
            "ratings words": 10.0,
            "ratings meaning": 5.0,
        },
    ),
    False: (
        {INTERCEPT: -3.58, "starts words": 20.9, "ratings words": 15.0},
        {
            INTERCEPT: -4.9,
            "starts words": 12.6,
            "starts meaning": 6.93,
            "finds words": 1.04,
            "finds meaning": 7.17,
            "ratings words": 10.0,
            "ratings meaning": 5.0,
        },
    ),
}
LINK_WEIGHTS: tuple[FeatureWeights, FeatureWeights] = (
    {
        INTERCEPT: -1.97,
        "words: keywords": 11.0,
        "words: finds": 12.6,
        "words: names": 3.22,
        "words: pages": 1.46,
        "words: common elsewhere": -0.764,
        "words: unknown": 0.0367,
        "words: length": -0.511,
        "words: shapes": 1.67,
        "words: keyword shapes": 0.515,
        "context: names": 0.519,
        "context: pages": 0.641,
        "context: contexts": 0.75,
        "sources: links": -0.273,
        "sources: record": 0.81,
        "sources: stress": 7.51,
        "context: all": 3.45,
        "context: company": 0.252,
        "place: aside": -2.0,
        "ratings: words": 15.0,
        "ratings: context": 10.0,
    },
    {
        INTERCEPT: -3.62,
        "words: keywords": 12.2,
        "words: finds": 18.3,
        "words: misses": -4.12,
        "words: names": 0.786,
        "words: pages": 1.11,
        "words: common elsewhere": -0.592,
        "words: unknown": -0.0408,
        "words: length": -0.12,
        "words: shapes": 0.753,
        "words: keyword shapes": 0.297,
        "meaning: keywords": 1.77,
        "meaning: finds": 3.74,
        "meaning: names": 12.8,
        "meaning: nearest find": 1.49,
        "context: pages": 2.05,
        "context: contexts": 0.382,
        "sources: interest": 0.384,
        "sources: elsewhere": -0.576,
        "sources: links": -0.109,
        "sources: record": 1.31,
        "sources: stress": 6.26,
        "context: all": 2.01,
        "place: aside": -2.0,
        "ratings: words": 15.0,
        "ratings: context": 10.0,
        "ratings: meaning": 6.0,
    },
)


def compute_log_odds_terms(
    features: Mapping[str, FloatArray],
    term_weights: FeatureWeights,
    embedding_weights: FeatureWeights,
    has_embedding: BoolArray,
) -> dict[str, FloatArray]:
    """Return each feature's log-odds term, with weights selected by `has_embedding`."""
    return {
        name: features.get(name, 1.0)
        * np.where(has_embedding, embedding_weights.get(name, 0.0), term_weights.get(name, 0.0))
        for name in {**term_weights, **embedding_weights}
    }


def to_probability(log_odds_terms: Mapping[str, FloatArray]) -> FloatArray:
    result: FloatArray = 1 / (1 + np.exp(-np.clip(sum(log_odds_terms.values()), -30, 30)))
    return result
