"""The topic of a focused crawl."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class RatedExample:
    """A rated page. `terms` are its encoded term weights, and `target` is from -1 to 1."""

    url: str
    terms: bytes
    embedding: bytes | None
    target: float


@dataclass(frozen=True, slots=True)
class CrawlTopic:
    """Without `keywords`, the seed pages and the positive `examples` define the topic."""

    keywords: tuple[str, ...] = ()
    examples: tuple[RatedExample, ...] = ()
