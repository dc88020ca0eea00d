"""A minimal TF-IDF search index for the demo search engines."""

import math
import re
from collections import Counter
from collections.abc import Iterable

import Stemmer

from pws_desktop.demo.sites import DemoArticle

_WORD = re.compile(r"\w+")
# Operators are dropped like stop words: any remaining word is a match.
_STOP_WORDS = frozenset({"or", "and", "not", "a", "an", "the", "of", "in", "to", "for", "is"})


class DemoSearchIndex:
    def __init__(self, articles: Iterable[DemoArticle], title_weight: float) -> None:
        self.articles = tuple(articles)
        self._title_weight = title_weight
        self._title_terms = [set(_extract_terms(article.title)) for article in self.articles]
        self._term_counts = [
            Counter(_extract_terms(f"{article.title} {article.summary} {article.body.striptags()}"))
            for article in self.articles
        ]

    def search_articles(self, query: str) -> list[DemoArticle]:
        """Return the articles that contain any word of `query`, best first."""
        scores: dict[int, float] = {}
        for term in sorted(set(_extract_terms(query))):
            matching_indexes = [
                index for index, counts in enumerate(self._term_counts) if term in counts
            ]
            for index in matching_indexes:
                in_title = term in self._title_terms[index]
                frequency = self._term_counts[index][term] + self._title_weight * in_title
                idf = math.log1p(len(self.articles) / len(matching_indexes))
                scores[index] = scores.get(index, 0) + math.log1p(frequency) * idf
        return [self.articles[index] for index in sorted(scores, key=lambda n: -scores[n])]


def _extract_terms(text: str) -> list[str]:
    words = [word for word in _WORD.findall(text.casefold()) if word not in _STOP_WORDS]
    # A stemmer is not thread-safe.
    return list(Stemmer.Stemmer("english").stemWords(words))
