"""Link text scores plus a periodic HITS or PageRank score over the latest pages."""

from abc import abstractmethod
from collections import deque
from collections.abc import Collection
from itertools import islice

import numpy as np
from scipy.sparse import csr_array  # type: ignore[import-untyped, unused-ignore]

from pws_desktop.crawler.scoring.classifier import PageClassifier
from pws_desktop.crawler.scoring.link_table import LinkTable
from pws_desktop.crawler.scoring.link_text import LinkTextScorer
from pws_desktop.ranking.pagerank import compute_pagerank
from pws_desktop.text.vectors import FloatArray, IndexArray, SparseMatrix

_MAX_PAGES = 500
_MAX_LINKS_PER_PAGE = 200
_HITS_ITERATIONS = 20
# The paper gives no value. This one gives the priority's components similar magnitudes.
_GRAPH_WEIGHT = 0.1


class _GraphScorer(LinkTextScorer):
    def __init__(self, links_table: LinkTable, classifier: PageClassifier) -> None:
        super().__init__(links_table, classifier)
        self._pages: deque[tuple[int, int, IndexArray]] = deque(maxlen=_MAX_PAGES)
        self._url_hashes: IndexArray = np.zeros(1, np.int64)
        self._ranks: FloatArray = np.zeros(1)

    def on_page_classified(self, page: str, links: Collection[str]) -> None:
        targets = np.fromiter(map(hash, islice(links, _MAX_LINKS_PER_PAGE)), np.int64)
        self._pages.append((self._classifier.page_table.last_number, hash(page), targets))

    def refresh_model(self) -> None:
        if not self._pages:
            return
        page_numbers, pages, targets = zip(*self._pages, strict=True)
        self._url_hashes, nodes = np.unique(np.concatenate([pages, *targets]), return_inverse=True)
        sources, size = nodes[: len(pages)], len(self._url_hashes)
        edges = np.repeat(sources, list(map(len, targets))), nodes[len(pages) :]
        interests = np.zeros(size)
        interests[sources] = self._classifier.page_table.interests[list(page_numbers)] + 1e-6
        ranks = self._compute_ranks(
            csr_array((np.ones(len(edges[0])), edges), (size, size)), interests
        )
        ranks[sources] = 0
        self._ranks = ranks / (ranks.max() or 1)

    def compute_components(self, rows: IndexArray) -> dict[str, FloatArray]:
        keys = self._links_table.url_hashes[rows]
        indexes = np.searchsorted(self._url_hashes, keys).clip(max=len(self._url_hashes) - 1)
        ranks = np.where(self._url_hashes[indexes] == keys, self._ranks[indexes], 0)
        return super().compute_components(rows) | {"rank": _GRAPH_WEIGHT * ranks}

    @abstractmethod
    def _compute_ranks(self, links: SparseMatrix, interests: FloatArray) -> FloatArray: ...


class HitsScorer(_GraphScorer):
    """Uses the authority score, since a frontier entry has no outgoing links yet."""

    def _compute_ranks(self, links: SparseMatrix, interests: FloatArray) -> FloatArray:
        hubs = interests
        for _iteration in range(_HITS_ITERATIONS):
            authorities: FloatArray = links.T @ hubs
            hubs = interests * (links @ authorities)
            hubs /= hubs.max() or 1
        return authorities


class PageRankScorer(_GraphScorer):
    """Personalized PageRank, with page interest as the teleport distribution."""

    def _compute_ranks(self, links: SparseMatrix, interests: FloatArray) -> FloatArray:
        return compute_pagerank(links, interests / interests.sum())
