"""Classify crawled pages by topic, and update their scores as the model improves."""

import logging
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from pws_desktop.core.errors import PwsError
from pws_desktop.core.executor import Executor
from pws_desktop.crawler.page_features import PageFeatures, extract_affixes, extract_link_features
from pws_desktop.crawler.scoring.feature_hashing import HashedTexts
from pws_desktop.crawler.scoring.link_table import LinkContext, build_link_texts
from pws_desktop.crawler.scoring.page_table import PageScoreTable
from pws_desktop.crawler.scoring.topic import CrawlTopic, RatedExample
from pws_desktop.crawler.scoring.topic_model import CrawlSample, TopicModel
from pws_desktop.interests.embedding_service import load_embedder
from pws_desktop.markup.anchors import Anchor
from pws_desktop.models.crawls import FrontierEntry
from pws_desktop.text.terms import MAX_TERMS, serialize_keyword_terms

_MAX_EXAMPLES = 200
# Refit the topic model when the page count has grown by this ratio, or by the maximum below.
_REFIT_GROWTH_RATIO = 0.04
_MAX_PAGES_BETWEEN_REFITS = 50
# Below this, the keywords are in another language, and their embedding is noise.
_MIN_FAMILIARITY = 0.3

_log = logging.getLogger(__name__)


class PageClassifier:
    """Scores pages. `revision` increases whenever the topic model is refitted."""

    def __init__(
        self, topic: CrawlTopic, model_path: Path | None, model_executor: Executor
    ) -> None:
        keywords, embedding = ", ".join(topic.keywords), None
        if model_path and keywords:
            try:
                embedding = model_executor(partial(_embed_keywords, model_path, keywords))
            except PwsError as error:
                _log.error("%s", error)
        affixes = extract_affixes(keywords, max_terms=MAX_TERMS)
        self.topic_model = TopicModel(serialize_keyword_terms(topic.keywords), affixes, embedding)
        self.page_table = PageScoreTable()
        self.last_page = HashedTexts.create_zeros(1, MAX_TERMS)
        self.revision = self._page_count_at_refit = 0
        self.set_examples(topic.examples)

    def set_examples(self, examples: Sequence[RatedExample]) -> None:
        self._rated_by_url = {example.url: (1 + example.target) / 2 for example in examples}
        page_numbers = self.page_table.get_page_numbers(self._rated_by_url).tolist()
        self._rated_by_number = dict(zip(page_numbers, self._rated_by_url.values(), strict=True))
        self._rated_by_number.pop(0, None)
        self.page_table.interests[list(self._rated_by_number)] = list(
            self._rated_by_number.values()
        )
        strongest = sorted(examples, key=lambda example: -abs(example.target))[:_MAX_EXAMPLES]
        pages = HashedTexts.from_serialized(
            [example.terms for example in strongest],
            [example.embedding for example in strongest],
            MAX_TERMS,
        )
        self.topic_model.set_ratings(
            pages, [example.target for example in strongest], self._rated_by_number
        )
        self._refit_model()

    def classify_page(
        self,
        entry: FrontierEntry,
        final_url: str,
        features: PageFeatures,
        links: Iterable[str],
        link_context: LinkContext | None,
    ) -> float:
        """Return the page's interest. A user rating overrides the model."""
        page_table, is_seed = self.page_table, not entry.source_url
        page_number = page_table.last_number + 1
        page = self.last_page = HashedTexts.from_serialized(
            [features.terms], [features.embedding], MAX_TERMS
        )
        rated_interest = self._rated_by_url.get(final_url, self._rated_by_url.get(entry.url))
        if rated_interest is not None:
            interest = self._rated_by_number[page_number] = rated_interest
        elif is_seed and not self.topic_model.has_keywords:
            interest = 1.0
        else:
            interest = float(self.topic_model.predict_interest(page)[0])
        page_table.add_page(
            (entry.url, final_url), entry.source_url, interest, page_table.get_page_numbers(links)
        )
        if link_context:
            page_table.add_reward(link_context.referrers, interest)
        if features.terms:
            link_texts = (
                link_context.link_texts
                if link_context
                else build_link_texts([extract_link_features(final_url, Anchor(entry.anchor_text))])
            )
            self.topic_model.add(CrawlSample(page_number, page, link_texts, is_seed))
        if page_number - self._page_count_at_refit >= min(
            _REFIT_GROWTH_RATIO * page_number, _MAX_PAGES_BETWEEN_REFITS
        ):
            self._refit_model()
        return interest

    def _refit_model(self) -> None:
        updated_interests = self.topic_model.refresh_weights()
        self.page_table.interests[list(updated_interests)] = list(updated_interests.values())
        self.revision += 1
        self._page_count_at_refit = self.page_table.last_number


def _embed_keywords(model_path: Path, keywords: str) -> bytes | None:
    query_embedding = load_embedder(model_path).embed_query(keywords)
    return (
        query_embedding.embedding
        if query_embedding and query_embedding.vocabulary_coverage >= _MIN_FAMILIARITY
        else None
    )
