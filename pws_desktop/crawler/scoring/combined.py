"""Estimate the probability that a link is on topic, from all available features."""

from collections.abc import Collection

import numpy as np

from pws_desktop.crawler.scoring.base import LinkScorer
from pws_desktop.crawler.scoring.classifier import PageClassifier
from pws_desktop.crawler.scoring.feature_hashing import HashedTexts, LinkTexts
from pws_desktop.crawler.scoring.link_table import LinkTable
from pws_desktop.crawler.scoring.weights import LINK_WEIGHTS, compute_log_odds_terms, to_probability
from pws_desktop.text.vectors import FloatArray, IndexArray, compute_cosines

# Weights of the three links on either side, since similar links are adjacent.
_NEIGHBOUR_KERNEL = np.array([0.3, 0.5, 1, 0, 1, 0.5, 0.3])
_PRIOR_INTEREST = 0.4
# Link count assumed for a referrer that is not a page, such as a sitemap.
_DEFAULT_LINK_COUNT = 50
# Prior for a page's success rate: two fetched links with a quarter of the page's own interest.
_PRIOR_TRIES, _PRIOR_REWARD = 2, 0.5


class CombinedScorer(LinkScorer):
    """A linear model over features named "reason: measurement"."""

    def __init__(self, links_table: LinkTable, classifier: PageClassifier) -> None:
        super().__init__(links_table, classifier)
        # Accumulated over all links to each frontier entry.
        self._anchor_relevance, self._context_scores, self._neighbour_scores = np.zeros(
            (3, links_table.capacity), np.float32
        )
        self._neighbour_interest: dict[str, float] = {}

    def on_page_classified(self, page: str, links: Collection[str]) -> None:
        page_table = self._classifier.page_table
        page_numbers = page_table.get_page_numbers(links)
        centered_interests = (page_table.interests[page_numbers] - _PRIOR_INTEREST) * (
            page_numbers > 0
        )
        radius = len(_NEIGHBOUR_KERNEL) // 2
        smoothed = np.convolve(np.append(centered_interests, [0]), _NEIGHBOUR_KERNEL)[
            radius : radius + len(links)
        ]
        self._neighbour_interest = dict(zip(links, smoothed.tolist(), strict=True))

    def on_links_added(self, rows: IndexArray, link_texts: LinkTexts) -> None:
        classifier, links_table, topic_model = (
            self._classifier,
            self._links_table,
            self._classifier.topic_model,
        )
        new_rows = rows[links_table.link_counts[rows] == 0]
        self._anchor_relevance[new_rows] = self._context_scores[new_rows] = self._neighbour_scores[
            new_rows
        ] = 0
        # A link whose words are prominent in a relevant page likely leads to a similar page.
        page = classifier.last_page.apply_idf(topic_model.idf).sum_rows(np.ones(1))
        anchor_relevance = link_texts.names.apply_idf(topic_model.idf).score_terms(page)
        anchor_relevance *= classifier.page_table.interests[classifier.page_table.last_number]
        self._anchor_relevance[rows] = np.maximum(self._anchor_relevance[rows], anchor_relevance)
        contexts = link_texts.contexts.apply_idf(topic_model.idf)
        for name in ("keywords", "finds"):
            self._context_scores[rows] += contexts.score_terms(topic_model.weight_vectors[name])
        self._neighbour_scores[rows] += [
            self._neighbour_interest[links_table.entries[row].url] for row in rows.tolist()
        ]

    def compute_components(self, rows: IndexArray) -> dict[str, FloatArray]:
        has_embedding = self._classifier.topic_model.has_embedding(
            self._links_table.link_texts.names
        )[rows]
        components: dict[str, FloatArray] = {}
        for feature_name, values in compute_log_odds_terms(
            self.compute_features(rows), *LINK_WEIGHTS, has_embedding
        ).items():
            reason = feature_name.partition(":")[0]
            components[reason] = components.get(reason, 0) + values
        return components

    def compute_priority(self, components: dict[str, FloatArray]) -> FloatArray:
        return to_probability(components)

    def compute_features(self, rows: IndexArray) -> dict[str, FloatArray]:
        link_texts = self._links_table.link_texts[rows]
        return (
            self._compute_word_features(link_texts)
            | self._compute_embedding_features(link_texts.names)
            | self._compute_context_features(link_texts.contexts)
            | self._compute_referrer_features(rows)
        )

    def _compute_word_features(self, link_texts: LinkTexts) -> dict[str, FloatArray]:
        topic_model, shapes = self._classifier.topic_model, link_texts.shapes
        directions, names = topic_model.weight_vectors, link_texts.names.apply_idf(topic_model.idf)
        on_topic_mentions, off_topic_mentions = (
            directions[name].terms[names.columns] for name in ("mentions", "other mentions")
        )
        return {
            f"words: {name}": names.score_terms(directions[name])
            for name in ("keywords", "starts", "finds", "misses", "names", "pages")
        } | {
            "words: common elsewhere": names.compute_row_means(np.sqrt(off_topic_mentions)),
            "words: unknown": names.compute_row_means(
                (on_topic_mentions + off_topic_mentions == 0).astype(on_topic_mentions.dtype)
            ),
            "words: length": np.log(names.term_counts),
            "words: shapes": shapes.score_terms(directions["shapes"]) / np.sqrt(shapes.term_counts),
            "words: keyword shapes": np.sqrt(shapes.score_terms(directions["keyword shapes"])),
            "ratings: words": names.score_terms(directions["ratings"]),
        }

    def _compute_embedding_features(self, names: HashedTexts) -> dict[str, FloatArray]:
        topic_model = self._classifier.topic_model
        return {
            f"meaning: {name}": names.score_embeddings(topic_model.weight_vectors[name])
            for name in ("keywords", "starts", "finds", "names")
        } | {
            "meaning: nearest find": compute_cosines(
                names.embeddings, topic_model.positive_link_embeddings
            ).max(1, initial=0),
            "meaning: nearest miss": compute_cosines(
                names.embeddings, topic_model.negative_link_embeddings
            ).max(1, initial=0),
            "ratings: meaning": names.score_embeddings(topic_model.weight_vectors["ratings"]),
        }

    def _compute_context_features(self, contexts: HashedTexts) -> dict[str, FloatArray]:
        topic_model = self._classifier.topic_model
        contexts = contexts.apply_idf(topic_model.idf)
        return {
            f"context: {name}": contexts.score_terms(topic_model.weight_vectors[name])
            for name in ("names", "pages", "contexts")
        } | {"ratings: context": contexts.score_terms(topic_model.weight_vectors["ratings"])}

    def _compute_referrer_features(self, rows: IndexArray) -> dict[str, FloatArray]:
        links_table = self._links_table
        page_numbers, link_counts = links_table.referrers[rows], links_table.link_counts[rows]
        referrers = self._classifier.page_table.entries[page_numbers]
        count, is_linked = np.maximum(np.count_nonzero(page_numbers, axis=1), 1), link_counts > 0
        interest = referrers["interest"].sum(axis=1) / count
        log_out_degree = np.log1p(referrers["links"]).sum(axis=1) / count
        rewards = referrers["reward"] + _PRIOR_REWARD * referrers["interest"]
        return {
            "sources: interest": interest,
            "sources: elsewhere": np.log1p((1 - interest) * link_counts),
            "sources: links": np.where(is_linked, log_out_degree, np.log(_DEFAULT_LINK_COUNT)),
            "sources: record": (rewards / (referrers["tried"] + _PRIOR_TRIES)).sum(axis=1) / count,
            "sources: stress": self._anchor_relevance[rows] * is_linked,
            "context: all": self._context_scores[rows] * is_linked / np.maximum(link_counts, 1),
            "context: company": self._neighbour_scores[rows] * is_linked / (link_counts + 1),
            "place: aside": links_table.boilerplate_counts[rows] / np.maximum(link_counts, 1),
        }
