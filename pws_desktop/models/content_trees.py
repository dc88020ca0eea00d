"""A page's main content as a labelled tree, for duplicate detection."""

from dataclasses import dataclass

HEADING_LABEL = "heading"

# The stems of a sentence, in order.
Sentence = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class ContentNode:
    """An inner node that spans the sentences from `start` to `end` (exclusive)."""

    label: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class ContentTree:
    """The leaf sentences in document order, and the inner nodes in post-order.

    The page template is identified by `layout`, its element types, and by `boilerplate_texts`, the
    first and last texts of its menus and footer.
    """

    sentences: tuple[Sentence, ...] = ()
    nodes: tuple[ContentNode, ...] = ()
    layout: frozenset[str] = frozenset()
    boilerplate_texts: frozenset[str] = frozenset()

    @property
    def heading(self) -> Sentence:
        """The first sentence of the first heading, or an empty tuple."""
        starts = (node.start for node in self.nodes if node.label == HEADING_LABEL)
        return next((self.sentences[start] for start in starts), ())

    @property
    def size(self) -> int:
        """The number of nodes, counting each word as one."""
        return sum(map(len, self.sentences)) + len(self.nodes)
