"""Executes parsed search queries as SQL over pages and the full-text index."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import Any

from peewee import SQL, Column, NodeList, Table, fn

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
from pws_desktop.storage.database import Database
from pws_desktop.storage.repositories.pages import IS_NOT_REMOVED, build_domain_condition
from pws_desktop.storage.schema import PageRow, PageVersionRow
from pws_desktop.storage.statements import prepare_query
from pws_desktop.text.tokenizer import WORD_PREFIX, is_unspaced

# BM25 weights of the title, the body and the list of distinct words.
_BM25_WEIGHTS = (3.0, 1.0, 0.3)
# A repeated query word is weighted by its count, up to this limit.
_MAX_REPEATS = 3
_FULLTEXT = Table("fulltext").alias("fulltext")
_ROWID = Column(_FULLTEXT, "rowid")
# Removed pages stay in the index until they are purged.
_IS_NOT_REMOVED = SQL("+fulltext.rowid NOT IN (SELECT id FROM page WHERE removed_at > 0)")
_NO_LIMIT = -1

# Returns the IDs of the named domain and its descendants.
DomainResolver = Callable[[str], Collection[int]]


class SearchQueryExecutor:
    def __init__(self, database: Database) -> None:
        self._db = database

    def rank_pages(
        self,
        query: SearchQuery,
        domain_ids: Collection[int] | None,
        resolve_domain: DomainResolver,
        limit: int | None,
    ) -> dict[int, float]:
        """Return matching pages by descending BM25, or newest first if `query` has no words."""
        if isinstance(query.filter, Phrase) and not query.optional_phrases:
            # A single phrase needs only one lookup, for both filtering and ranking.
            query = SearchQuery(optional_phrases=(query.filter,))
        conditions = _build_conditions(query, domain_ids, resolve_domain)
        if not query.positive_phrases:
            return self._fetch_unranked(conditions, limit) if query.filter else {}
        if query.optional_phrases and set(query.optional_phrases) != set(query.positive_phrases):
            conditions.append(_build_match_condition(_build_or_expression(query.optional_phrases)))
        rows = self._fetch_matches(
            _select_best_matches, _build_or_expression(query.positive_phrases), conditions, limit
        )
        scores = {page_id: -value for page_id, value in rows}
        if not query.optional_phrases and (limit is None or len(scores) < limit):
            # "solar OR site:example.org" also matches pages that contain none of the words.
            unranked_ids = self._fetch_unranked(conditions, limit)
            scores |= {page_id: 0.0 for page_id in unranked_ids if page_id not in scores}
        return dict(list(scores.items())[:limit])

    def find_exact_matches(
        self,
        query: SearchQuery,
        domain_ids: Collection[int] | None,
        resolve_domain: DomainResolver,
        limit: int | None,
    ) -> list[int]:
        """Return the pages that contain every optional word verbatim, even in boilerplate."""
        phrases = [phrase for phrase in query.optional_phrases if not phrase.is_prefix]
        if not phrases or any(
            len(candidate.words) > 1 or is_unspaced(candidate.words[0]) for candidate in phrases
        ):
            return []
        expression = " AND ".join(f'"{WORD_PREFIX}{phrase.words[0]}"' for phrase in phrases)
        rows = self._fetch_matches(
            _select_newest_matches,
            expression,
            _build_conditions(query, domain_ids, resolve_domain),
            limit,
        )
        return [page_id for (page_id,) in rows]

    def filter_page_ids(
        self, query: SearchQuery, domain_ids: Collection[int] | None, resolve_domain: DomainResolver
    ) -> Collection[int] | None:
        """Return the pages that pass `domain_ids` and the filters, or None if unrestricted."""
        conditions = _build_conditions(query, domain_ids, resolve_domain)
        return self._fetch_unranked(conditions, None).keys() if conditions else None

    def _fetch_matches(
        self,
        build_query: Callable[[str, int], Any],
        expression: str,
        conditions: list[Any],
        limit: int | None,
    ) -> list[Any]:
        sql_limit = _NO_LIMIT if limit is None else limit
        if not conditions:
            return self._db.fetch_rows(prepare_query(build_query, expression, sql_limit))
        # The cross join makes SQLite iterate over the matches instead of the pages.
        joined = build_query(expression, sql_limit).join(PageRow, "CROSS JOIN")
        return self._db.fetch_rows(joined.where(PageRow.id == _ROWID, *conditions))

    def _fetch_unranked(self, conditions: list[Any], limit: int | None) -> dict[int, float]:
        query = PageRow.select(PageRow.id).where(IS_NOT_REMOVED, *conditions)
        return dict.fromkeys(
            self._db.fetch_column(query.order_by(PageRow.id.desc()).limit(limit)), 0.0
        )


def _build_conditions(
    query: SearchQuery, domain_ids: Collection[int] | None, resolve_domain: DomainResolver
) -> list[Any]:
    conditions = [] if domain_ids is None else [build_domain_condition(domain_ids)]
    return (
        [*conditions, _build_condition(query.filter, resolve_domain)]
        if query.filter
        else conditions
    )


def _build_condition(clause: Clause, resolve_domain: DomainResolver) -> Any:
    match clause:
        case Phrase():
            return _build_match_condition(_build_phrase_expression(clause))
        case AndClause(parts) | OrClause(parts):
            separator = " AND " if isinstance(clause, AndClause) else " OR "
            return NodeList(
                [_build_condition(part, resolve_domain) for part in parts], separator, parens=True
            )
        case NotClause(part):
            return ~_build_condition(part, resolve_domain)
        case SiteFilter(host):
            suffix = f".{host}"
            return (PageRow.site == host) | (fn.SUBSTR(PageRow.site, -len(suffix)) == suffix)
        case DomainFilter(name):
            return build_domain_condition(resolve_domain(name))
        case DateFilter(DateField.ADDED):
            return _build_date_condition(PageRow.added_at, clause)
        case DateFilter():
            saved_page_ids = PageVersionRow.select(PageVersionRow.page).where(
                _build_date_condition(PageVersionRow.saved_at, clause)
            )
            return PageRow.id.in_(saved_page_ids)


def _build_date_condition(column: Any, date_filter: DateFilter) -> Any:
    condition = column.is_null(False)
    if date_filter.start:
        condition &= column >= date_filter.start
    if date_filter.end:
        condition &= column < date_filter.end
    return condition


def _select_best_matches(expression: str, limit: int) -> Any:
    score = fn.bm25(SQL("fulltext"), *_BM25_WEIGHTS)
    return _select_matches(expression, score).order_by(score, _ROWID).limit(limit)


def _select_newest_matches(expression: str, limit: int) -> Any:
    return _select_matches(expression).order_by(_ROWID.desc()).limit(limit)


def _select_matches(expression: str, *extra_columns: Any) -> Any:
    matches = NodeList([SQL("fulltext MATCH"), expression])
    return _FULLTEXT.select(_ROWID, *extra_columns).where(matches, _IS_NOT_REMOVED)


def _build_match_condition(expression: str) -> Any:
    return PageRow.id.in_(SQL("(SELECT rowid FROM fulltext WHERE fulltext MATCH ?)", [expression]))


def _build_or_expression(phrases: Iterable[Phrase]) -> str:
    counts = Counter(map(_build_phrase_expression, phrases))
    return " OR ".join(
        part for part in counts for _repeat in range(min(counts[part], _MAX_REPEATS))
    )


def _build_phrase_expression(phrase: Phrase) -> str:
    """Return `phrase` in FTS5 syntax. The tokenizer has removed any quotation marks."""
    *leading_stems, last_stem = phrase.stems
    word = phrase.words[-1]
    is_character = len(word) == 1 and is_unspaced(word)
    forms = [f'"{" ".join([*leading_stems, last_stem])}"']
    if phrase.is_prefix or is_character:
        prefix_form = f'"{" ".join([*leading_stems, word])}"*'
        # A stem may be shorter than the prefix: "runn*" must match the unstemmed word "running".
        forms = (
            [prefix_form, *forms]
            if leading_stems or phrase.in_title
            else [prefix_form, f'"{WORD_PREFIX}{word}"*']
        )
    return f"{'title : ' if phrase.in_title else ''}({' OR '.join(forms)})"
