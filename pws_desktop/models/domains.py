"""Domains of interest."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

_KEYWORD_SEPARATOR = re.compile(r"[,;\n，、；]")


@dataclass(frozen=True, slots=True)
class Domain:
    """A domain of interest. `label` is `name` with enough of its path to be unique."""

    id: int
    name: str
    label: str
    keywords: tuple[str, ...] = ()
    parent_ids: tuple[int, ...] = ()
    seeded_at: datetime | None = None
    refresh_interval: timedelta | None = None
    engines: tuple[str, ...] = ()
    # The taxonomy path to each parent that was linked by broadening or narrowing.
    edge_labels: tuple[tuple[int, str], ...] = ()

    @property
    def has_topic(self) -> bool:
        """Whether the domain expresses an interest, as opposed to only grouping pages."""
        return bool(self.keywords or self.seeded_at)

    def get_edge_label(self, parent_id: int) -> str:
        return dict(self.edge_labels).get(parent_id, "")

    @property
    def query(self) -> tuple[str, ...]:
        """The terms that are sent to search engines."""
        return self.keywords or (self.name,)


def split_keywords(text: str) -> tuple[str, ...]:
    """Split user-entered `text` into distinct keywords with normalized whitespace."""
    keywords = (" ".join(part.split()) for part in _KEYWORD_SEPARATOR.split(text))
    return tuple(dict.fromkeys(filter(None, keywords)))
