"""A crawl's topic model, learned from keywords, start pages, ratings and fetched pages."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pws_desktop.crawler.scoring.feature_hashing import (
    HASH_COLUMNS,
    HashedTexts,
    LinkTexts,
    WeightVector,
)
from pws_desktop.crawler.scoring.weights import PAGE_WEIGHTS, compute_log_odds_terms, to_probability
from pws_desktop.text.terms import MAX_TERMS
from pws_desktop.text.vectors import BoolArray, FloatArray

# Limits on the training set, which keep the time per page constant.
_MAX_START_PAGES = 50
_MAX_RECENT_PAGES = 250
_MAX_LINK_EMBEDDINGS = 64
# Minimum probability that a start page is on the topic of the keywords.
_MIN_START_INTEREST = 0.7
# The IDF is smoothed with this many additional off-topic pages that contain no term.
_SMOOTHING_PAGES = 10


@dataclass(frozen=True, slots=True)
class CrawlSample:
    """A fetched page and the link that led to it. `index` is its position in the crawl."""

    index: int
    page: HashedTexts
    link: LinkTexts
    is_start: bool


class TopicModel:
    """A crawl's topic, as one weight vector per kind of evidence, set by `refresh_weights`.

    `positive_link_embeddings` and `negative_link_embeddings` are those of the latest links that did
    and did not lead to the topic.
    """

    def __init__(self, keywords: bytes, shape: bytes, embedding: bytes | None) -> None:
        self._keywords = HashedTexts.from_serialized([keywords], [embedding], MAX_TERMS)
        self.has_keywords = bool(keywords)
        self._uses_embeddings = embedding is not None or not keywords
        self._start_pages: list[CrawlSample] = []
        self._recent_pages: deque[CrawlSample] = deque(maxlen=_MAX_RECENT_PAGES)
        self._rated_pages, self._rating_targets = (
            HashedTexts.from_serialized([], [], MAX_TERMS),
            np.zeros(0),
        )
        self._rated_interest: Mapping[int, float] = {}
        self.idf: FloatArray = np.ones(HASH_COLUMNS, np.float32)
        self.weight_vectors: dict[str, WeightVector] = {}
        self.weight_vectors["keyword shapes"] = HashedTexts.from_serialized(
            [shape], [None], MAX_TERMS
        ).sum_rows(np.ones(1))
        self.refresh_weights()

    def add(self, sample: CrawlSample) -> None:
        is_permanent = sample.is_start and len(self._start_pages) < _MAX_START_PAGES
        (self._start_pages if is_permanent else self._recent_pages).append(sample)

    def set_ratings(
        self,
        pages: HashedTexts,
        rating_targets: Sequence[float],
        rated_interest: Mapping[int, float],
    ) -> None:
        """Set the rated `pages`. `rated_interest` has those of this crawl, by index."""
        self._rated_pages, self._rating_targets, self._rated_interest = (
            pages,
            np.array(rating_targets),
            rated_interest,
        )

    def predict_interest(self, pages: HashedTexts) -> FloatArray:
        """Return the probability that each of `pages` is on topic."""
        return self._compute_interest(self.compute_features(pages), pages)

    def compute_features(self, pages: HashedTexts) -> dict[str, FloatArray]:
        pages = pages.apply_idf(self.idf)
        return {
            f"{name} {kind}": values
            for name in ("keywords", "starts", "finds", "ratings")
            for kind, values in pages.project_onto(self.weight_vectors[name]).items()
        }

    def has_embedding(self, texts: HashedTexts) -> BoolArray:
        """Return a mask of the `texts` for which both the text and the topic are embedded."""
        topic_has_embedding = self._uses_embeddings and (
            self.has_keywords or self.weight_vectors["starts"].embedding.any()
        )
        flags: BoolArray = texts.has_embedding & topic_has_embedding
        return flags

    def refresh_weights(self) -> dict[int, float]:
        """Refit on the retained pages, and return their updated interest by index."""
        samples = [*self._start_pages, *self._recent_pages]
        unweighted_pages = HashedTexts.from_parts(
            [page_sample.page for page_sample in samples], MAX_TERMS
        )
        pages, rated_pages = (
            unweighted_pages.apply_idf(self.idf),
            self._rated_pages.apply_idf(self.idf),
        )
        is_start = np.array([page_sample.is_start for page_sample in samples], np.float32)
        rated_interest = np.array(
            [self._rated_interest.get(page_sample.index, np.nan) for page_sample in samples]
        )
        positive_weights = self._rating_targets.clip(0) * (not self.has_keywords)
        seed_weights = np.concatenate(
            [is_start * np.nan_to_num(rated_interest, nan=1), positive_weights]
        )
        self.weight_vectors["keywords"] = self._keywords.apply_idf(self.idf).compute_mean(
            np.ones(1)
        )
        self.weight_vectors["starts"] = HashedTexts.from_parts(
            [pages, rated_pages], MAX_TERMS
        ).compute_mean(seed_weights)
        self.weight_vectors["ratings"] = rated_pages.compute_mean(self._rating_targets, smoothing=1)
        self.weight_vectors["finds"] = self.weight_vectors["starts"]

        # Fetched pages are weighted by user input only, which prevents topic drift.
        interest = self._compute_interest(self.compute_features(unweighted_pages), unweighted_pages)
        interest = np.maximum(
            interest, is_start * (_MIN_START_INTEREST if self.has_keywords else 1.0)
        )
        interest = np.where(np.isnan(rated_interest), interest, rated_interest)
        if samples:
            self.weight_vectors["finds"] = pages.compute_mean(interest**2)
        self.weight_vectors["misses"] = pages.compute_mean((1 - interest) ** 2, smoothing=1)
        self._fit_terms(unweighted_pages.drop_embeddings(), interest)
        self._fit_links([page_sample.link for page_sample in samples], interest)
        return dict(
            zip((page_sample.index for page_sample in samples), interest.tolist(), strict=True)
        )

    def _fit_terms(self, pages: HashedTexts, interest: FloatArray) -> None:
        # The IDF counts off-topic pages only, because a good crawl makes the topic's terms
        # frequent.
        off_topic, presence = 1 - interest, pages.to_binary()
        document_frequency = presence.sum_rows(off_topic).terms
        page_count = np.float32(off_topic.sum() + _SMOOTHING_PAGES)
        is_keyword = self._keywords.drop_embeddings().to_binary().sum_rows(np.ones(1)).terms > 0
        # Keywords retain half of the maximum IDF. Otherwise a few false negatives would devalue
        # them, and all later pages would be misclassified too.
        max_frequency = np.where(is_keyword, np.sqrt(page_count), page_count)
        self.idf = np.log(page_count / np.minimum(document_frequency + 1, max_frequency))
        self.weight_vectors["mentions"] = presence.compute_mean(interest, smoothing=1)
        self.weight_vectors["other mentions"] = presence.compute_mean(off_topic, smoothing=1)
        self.weight_vectors["pages"] = pages.fit_weights(interest)

    def _fit_links(self, links: Sequence[LinkTexts], interest: FloatArray) -> None:
        """Fit the weights of the link features that led to on-topic pages."""
        names = HashedTexts.from_parts([link.names for link in links])
        self.weight_vectors["names"] = names.fit_weights(interest)
        self.weight_vectors["contexts"] = HashedTexts.from_parts(
            [link.contexts for link in links]
        ).fit_weights(interest)
        self.weight_vectors["shapes"] = HashedTexts.from_parts(
            [link.shapes for link in links]
        ).fit_weights(interest)
        self.positive_link_embeddings = names.embeddings[names.has_embedding & (interest > 0.5)][
            -_MAX_LINK_EMBEDDINGS:
        ]
        self.negative_link_embeddings = names.embeddings[names.has_embedding & (interest <= 0.5)][
            -_MAX_LINK_EMBEDDINGS:
        ]

    def _compute_interest(
        self, features: Mapping[str, FloatArray], pages: HashedTexts
    ) -> FloatArray:
        term_weights, embedding_weights = PAGE_WEIGHTS[self.has_keywords]
        return to_probability(
            compute_log_odds_terms(
                features, term_weights, embedding_weights, self.has_embedding(pages)
            )
        )
