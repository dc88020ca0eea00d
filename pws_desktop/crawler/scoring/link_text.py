"""Score links by their text, and by the interest of their ancestor pages."""

import numpy as np

from pws_desktop.crawler.scoring.base import LinkScorer
from pws_desktop.text.vectors import FloatArray, IndexArray

# The paper gives no values. These give the priority's components similar magnitudes.
_CONTEXT_WEIGHT = 0.3
_SEED_WEIGHT = 2.0
_ANCESTOR_WEIGHT = 0.15
_GENERATIONS = 3
_GENERATION_DECAY = 0.5
_BOILERPLATE_PENALTY = 0.75


class LinkTextScorer(LinkScorer):
    """Compares a link's text, URL and context with the keywords and seed pages."""

    def compute_components(self, rows: IndexArray) -> dict[str, FloatArray]:
        links_table, topic_model = self._links_table, self._classifier.topic_model
        keywords, seeds, ratings = map(
            topic_model.weight_vectors.__getitem__, ("keywords", "starts", "ratings")
        )
        content_factor = 1 - _BOILERPLATE_PENALTY * links_table.boilerplate_counts[
            rows
        ] / np.maximum(links_table.link_counts[rows], 1)
        components: dict[str, FloatArray] = {"ratings": np.zeros(len(rows))}
        for name, texts, weight in (
            ("words", links_table.link_texts.names, 1 - _CONTEXT_WEIGHT),
            ("context", links_table.link_texts.contexts, _CONTEXT_WEIGHT),
        ):
            vectors = texts.drop_embeddings()[rows].apply_idf(topic_model.idf)
            similarity = vectors.score_terms(keywords) + _SEED_WEIGHT * vectors.score_terms(seeds)
            components[name] = weight * content_factor * similarity
            components["ratings"] += weight * _SEED_WEIGHT * vectors.score_terms(ratings)
        return components


class AncestorScorer(LinkTextScorer):
    """Adds the interest of the pages that led to the link, decayed by distance."""

    def compute_components(self, rows: IndexArray) -> dict[str, FloatArray]:
        page_table, referrers = self._classifier.page_table, self._links_table.referrers[rows]
        pages = referrers[np.arange(len(rows)), page_table.interests[referrers].argmax(axis=1)]
        total, weights = np.zeros(len(rows)), np.full(len(rows), 1e-9)
        for generation in range(_GENERATIONS):
            total += _GENERATION_DECAY**generation * page_table.interests[pages]
            weights += _GENERATION_DECAY**generation * (pages > 0)
            pages = page_table.entries["parent"][pages]
        return super().compute_components(rows) | {"sources": _ANCESTOR_WEIGHT * total / weights}
