"""Parses Whoosh's query syntax into a `Query` that the storage layer can execute."""

import re
import warnings
from collections.abc import Iterable, Iterator
from copy import replace
from typing import Any

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.queries import (
    AndClause,
    Clause,
    DateField,
    DateFilter,
    DomainFilter,
    NotClause,
    OrClause,
    Phrase,
    SearchQuery,
    SiteFilter,
)
from pws_desktop.text.dates import parse_date_range
from pws_desktop.text.stopwords import STOP_WORDS
from pws_desktop.text.tokenizer import is_unspaced, stem_word, tokenize_words

# Whoosh has invalid escape sequences, which cause warnings when it is first compiled.
with warnings.catch_warnings(action="ignore"):
    from whoosh.qparser import QueryParser, plugins, syntax

# A pasted page of prose fits. SQLite rejects expressions nested much deeper than these allow.
MAX_QUERY_LENGTH = 5000
MAX_OPERATORS = 100
MAX_DEPTH = 8

_FIELD_PATTERN = r"(?<![^\s(-])(?P<text>title|site|domain|added|kept|date):"
_DATE_FIELDS = {"added": DateField.ADDED, "date": DateField.ADDED, "kept": DateField.SAVED}
_OPERATOR = re.compile(rf'\b(AND|OR|NOT|ANDNOT)\b|"[^"]+"|(?<!\S)-\w|{_FIELD_PATTERN}')
_QUOTED = re.compile('"[^"]*"')
# Typed queries are rarely half as long.
_MIN_PROSE_WORDS = 12
_CURLY_QUOTES = str.maketrans("“”„", '"""')

SyntaxNode = Any  # Whoosh has no type annotations.


class _ImplicitGroup(syntax.GroupNode):  # type: ignore[misc]
    """Clauses with no operator between them."""


_PARSER = QueryParser(
    None,
    None,
    group=_ImplicitGroup,
    plugins=[
        plugins.WhitespacePlugin(),
        plugins.FieldsPlugin(_FIELD_PATTERN),
        plugins.PhrasePlugin(),
        plugins.RangePlugin(),
        plugins.GroupPlugin(),
        plugins.GtLtPlugin(r"(?<=:)(?P<rel><=|>=|<|>)"),
        plugins.OperatorsPlugin(
            Not=r"(?<![^\s(])(NOT(?=[\s(])|-(?=[^\W\d]|[\"(]))", AndMaybe=None, Require=None
        ),
    ],
)


def parse_query(text: str, *, is_typing: bool = False) -> SearchQuery:
    """Parse a search query. With `is_typing`, the last word also matches as a prefix."""
    text = text.encode(errors="replace").decode().translate(_CURLY_QUOTES)
    if len(text) > MAX_QUERY_LENGTH or len(_OPERATOR.findall(text)) > MAX_OPERATORS:
        raise PwsError(
            _("A search can hold {length} characters and {operators} operators at most.").format(
                length=MAX_QUERY_LENGTH, operators=MAX_OPERATORS
            )
        )
    unquoted = _QUOTED.sub(" ", text)
    if len(unquoted.split()) >= _MIN_PROSE_WORDS and not _OPERATOR.search(unquoted):
        # In a pasted paragraph, quotation marks are punctuation, not a phrase operator.
        text = text.replace('"', " ")
    if not _OPERATOR.search(text):
        # With no operator, brackets are punctuation, however many there are.
        text = re.sub(r"[()]", " ", text)
    if text.count("(") > MAX_OPERATORS:
        raise _create_depth_error()
    query = _parse_implicit_group(_PARSER.process(text), depth=0)
    if is_typing and query.optional_phrases and (prefix_phrase := _get_prefix_phrase(text)):
        return replace(query, optional_phrases=(*query.optional_phrases, prefix_phrase))
    return query


def _create_depth_error() -> PwsError:
    return PwsError(_("A search can nest brackets {depth} deep at most.").format(depth=MAX_DEPTH))


def _get_prefix_phrase(text: str) -> Phrase | None:
    *before, last = text.split()
    is_plain = (
        last.isalnum() and text.endswith(last) and not _OPERATOR.search(" ".join(before[-1:]))
    )
    # A one-letter prefix matches too many words to be useful.
    return (
        _parse_phrase(last + "*")
        if is_plain and len(last) > 1 and not _OPERATOR.match(last)
        else None
    )


def _parse_implicit_group(group: SyntaxNode, depth: int) -> SearchQuery:
    """Plain words only affect ranking, as in a web search; all other clauses filter."""
    optional: list[Phrase] = []
    required, raw_words = [], []
    for node in _flatten_group(group):
        if isinstance(node, syntax.WordNode) and node.fieldname is None:
            optional += _parse_optional_phrases(node.text)
            raw_words.append(node.text)
        elif isinstance(node, syntax.RangeNode) and node.fieldname is None:
            optional += [
                p
                for word in f"{node.start} {node.end}".split()
                for p in _parse_optional_phrases(word)
            ]
        elif clause := _parse_clause(node, depth + 1):
            required.append(clause)
    significant = [p for p in optional if p.is_prefix or not STOP_WORDS.issuperset(p.words)]
    return SearchQuery(
        tuple(significant or optional), _join_clauses(AndClause, required), " ".join(raw_words)
    )


def _flatten_group(group: SyntaxNode) -> Iterator[SyntaxNode]:
    """Yield the clauses of `group`, merging nested groups of the same operator."""
    for node in group:
        yield from _flatten_group(node) if type(node) is type(group) else [node]


def _parse_clause(node: SyntaxNode, depth: int) -> Clause | None:
    if not isinstance(node, syntax.GroupNode):
        return _parse_leaf(node)
    if depth > 2 * MAX_DEPTH:
        raise _create_depth_error()
    if isinstance(node, _ImplicitGroup):
        query = _parse_implicit_group(node, depth)
        return _join_clauses(
            AndClause, [_join_clauses(OrClause, query.optional_phrases), query.filter]
        )
    parts = [_parse_clause(child, depth + 1) for child in _flatten_group(node)]
    if isinstance(node, syntax.NotGroup):
        return _negate_clause(_join_clauses(OrClause, parts))
    if isinstance(node, syntax.AndNotGroup) and parts:
        return _join_clauses(AndClause, [parts[0], *map(_negate_clause, parts[1:])])
    return _join_clauses(OrClause if isinstance(node, syntax.OrGroup) else AndClause, parts)


def _negate_clause(clause: Clause | None) -> Clause | None:
    return NotClause(clause) if clause else None


def _join_clauses(
    kind: type[AndClause | OrClause], clauses: Iterable[Clause | None]
) -> Clause | None:
    present = tuple(filter(None, clauses))
    return kind(present) if len(present) > 1 else next(iter(present), None)


def _parse_leaf(node: SyntaxNode) -> Clause | None:
    field = getattr(node, "fieldname", None)
    if field in _DATE_FIELDS:
        return _parse_date_clause(_DATE_FIELDS[field], node)
    text: str = getattr(node, "text", "")
    if field == "site":
        url = Url.try_parse(text if "://" in text else "http://" + text.lstrip("*."))
        return SiteFilter(url.site if url else text)
    if field == "domain":
        return DomainFilter(text)
    phrase = _parse_phrase(text)
    return replace(phrase, in_title=True) if phrase and field == "title" else phrase


def _parse_date_clause(field: DateField, node: SyntaxNode) -> DateFilter:
    if not isinstance(node, syntax.RangeNode):
        return DateFilter(field, *parse_date_range(node.text))
    start = parse_date_range(node.start)[1 if node.startexcl else 0] if node.start else None
    end = parse_date_range(node.end)[0 if node.endexcl else 1] if node.end else None
    return DateFilter(field, start, end)


def _parse_phrase(text: str) -> Phrase | None:
    phrase_words = tuple(tokenize_words(text))
    is_prefix = text.endswith("*") and text[-2:-1].isalnum()
    return (
        Phrase(phrase_words, tuple(map(stem_word, phrase_words)), is_prefix=is_prefix)
        if phrase_words
        else None
    )


def _parse_optional_phrases(chunk: str) -> list[Phrase]:
    """Parse one typed word. In an unspaced script it may be a sentence, so add its bigrams."""
    phrase = _parse_phrase(chunk)
    if phrase is None:
        return []
    if len(phrase.words) == 1 or not any(map(is_unspaced, phrase.words)):
        return [phrase]
    return [phrase, *(Phrase((word,), (stem_word(word),)) for word in phrase.words)]
