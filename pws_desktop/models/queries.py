"""Parsed search queries and result snippets."""

import re
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

_ORDINARY_WORD = re.compile(r"[^\W\d_]{3,}[,.?!]*")


@dataclass(frozen=True, slots=True)
class Phrase:
    """Normalized words that must be adjacent, and their stems. Often a single word."""

    words: tuple[str, ...]
    stems: tuple[str, ...]
    in_title: bool = False
    is_prefix: bool = False


@dataclass(frozen=True, slots=True)
class SiteFilter:
    host: str


@dataclass(frozen=True, slots=True)
class DomainFilter:
    name: str


class DateField(StrEnum):
    ADDED = "added"
    SAVED = "kept"


@dataclass(frozen=True, slots=True)
class DateFilter:
    field: DateField
    start: datetime | None
    end: datetime | None


@dataclass(frozen=True, slots=True)
class AndClause:
    clauses: tuple[Clause, ...]


@dataclass(frozen=True, slots=True)
class OrClause:
    clauses: tuple[Clause, ...]


@dataclass(frozen=True, slots=True)
class NotClause:
    clause: Clause


Clause = Phrase | SiteFilter | DomainFilter | DateFilter | AndClause | OrClause | NotClause


@dataclass(frozen=True, slots=True)
class SearchQuery:
    """A page must match `filter` and, if there are any, one of `optional_phrases`."""

    optional_phrases: tuple[Phrase, ...] = ()
    filter: Clause | None = None
    # The optional phrases as entered, for the embedding model.
    free_text: str = ""

    @property
    def is_literal(self) -> bool:
        """Whether the query is a code or exact spelling, unsuited to semantic search."""
        words = self.free_text.split()
        return len(words) <= 2 and not all(map(_ORDINARY_WORD.fullmatch, words))

    @property
    def positive_phrases(self) -> tuple[Phrase, ...]:
        """The phrases that are used for ranking and snippets."""
        return self.optional_phrases + _collect_positive_phrases(self.filter)


def _collect_positive_phrases(clause: Clause | None) -> tuple[Phrase, ...]:
    if isinstance(clause, AndClause | OrClause):
        return tuple(
            phrase for part in clause.clauses for phrase in _collect_positive_phrases(part)
        )
    return (clause,) if isinstance(clause, Phrase) else ()


@dataclass(frozen=True, slots=True)
class Snippet:
    """Plain text and the spans of it that match the query."""

    text: str
    match_spans: tuple[tuple[int, int], ...] = ()
