"""The base class of link scorers."""

from abc import ABC, abstractmethod
from collections.abc import Collection

import numpy as np

from pws_desktop.crawler.scoring.classifier import PageClassifier
from pws_desktop.crawler.scoring.feature_hashing import LinkTexts
from pws_desktop.crawler.scoring.link_table import LinkTable
from pws_desktop.text.vectors import FloatArray, IndexArray


class LinkScorer(ABC):
    """Computes the priority of frontier entries."""

    def __init__(self, links_table: LinkTable, classifier: PageClassifier) -> None:
        self._links_table = links_table
        self._classifier = classifier

    @abstractmethod
    def compute_components(self, rows: IndexArray) -> dict[str, FloatArray]:
        """Return the named components of the priority of `rows`."""

    def compute_priority(self, components: dict[str, FloatArray]) -> FloatArray:
        """Combine `components` into a priority from 0 to 1."""
        first, *others = components.values()
        priority: FloatArray = np.tanh(sum(others, first).clip(0))
        return priority

    def on_page_classified(self, page: str, links: Collection[str]) -> None:  # noqa: B027
        """Receive all `links` of `page`, including the visited ones."""

    def on_links_added(self, rows: IndexArray, link_texts: LinkTexts) -> None:  # noqa: B027
        """Receive the texts of the last classified page's links to `rows`."""

    def refresh_model(self) -> None:  # noqa: B027
        """Run the updates that are too costly per page. All entries are then rescored."""
