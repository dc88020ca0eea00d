"""Full-text search over the pages of a space."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Protocol

from pws_desktop.archive.domains import DomainService
from pws_desktop.archive.duplicates import DuplicateService
from pws_desktop.archive.pagerank_service import PageRankService
from pws_desktop.core.i18n import _
from pws_desktop.models.pages import Page, PageGrouping, PageListEntry, RankedPages
from pws_desktop.models.queries import SearchQuery, Snippet
from pws_desktop.storage.store import Store
from pws_desktop.text.snippets import Highlighter

# Extra matches to allow for collapsed duplicates, and many more for semantic reranking.
_EXTRA_MATCHES = 50
_RERANK_MATCHES = 1000
# Words that more pages contain only outside their main text belong to a site's menus.
_MAX_BOILERPLATE_MATCHES = 10


class SearchReranker(Protocol):
    """Reranks matches by embedding and interest, and adds semantically similar pages."""

    def can_rerank(self) -> bool: ...

    def is_warm(self) -> bool:
        """Return whether `rerank_matches` can run without loading the model or corpus."""

    def rerank_matches(
        self,
        matches: Mapping[int, float],
        query_text: str,
        domain_id: int | None,
        get_allowed_ids: Callable[[], Collection[int] | None],
    ) -> dict[int, float]: ...


@dataclass(frozen=True, slots=True)
class SearchResults:
    """Search results. `is_preliminary` means that a blocking search would rerank them."""

    query: SearchQuery
    ranked_pages: RankedPages
    is_preliminary: bool = False


class SearchService:
    def __init__(
        self,
        store: Store,
        domains: DomainService,
        duplicates: DuplicateService,
        reranker: SearchReranker,
        pagerank: PageRankService,
    ) -> None:
        self._store = store
        self._domains = domains
        self._duplicates = duplicates
        self._reranker = reranker
        self._pagerank = pagerank

    def search_pages(
        self,
        text: str,
        domain_id: int | None = None,
        limit: int = 20,
        *,
        is_typing: bool = False,
        blocking: bool = True,
    ) -> SearchResults:
        from pws_desktop.text.query_parser import parse_query  # Whoosh takes 0.1 s to import.

        query, query_executor = parse_query(text, is_typing=is_typing), self._store.search_queries
        query_arguments = query, self._domains.get_scope(domain_id), self._resolve_domain
        can_rerank = bool(query.positive_phrases) and self._reranker.can_rerank()
        should_rerank = can_rerank and (blocking or self._reranker.is_warm())
        scores = query_executor.rank_pages(
            *query_arguments, limit + (_RERANK_MATCHES if should_rerank else _EXTRA_MATCHES)
        )
        exact_match_ids = query_executor.find_exact_matches(
            *query_arguments, _MAX_BOILERPLATE_MATCHES + 1 if scores else limit
        )
        has_multiple_matches = len(scores) > 1
        if should_rerank:
            get_allowed_ids = (
                scores.keys
                if query.is_literal
                else partial(query_executor.filter_page_ids, *query_arguments)
            )
            scores = self._reranker.rerank_matches(
                scores, query.free_text, domain_id, get_allowed_ids
            )
            # The corpus of a large space reflects a deletion with some delay.
            existing_ids = set(self._store.pages.filter_existing(scores))
            scores = {
                match_id: score for match_id, score in scores.items() if match_id in existing_ids
            }
        if has_multiple_matches and query.positive_phrases:
            scores = self._pagerank.apply_search_boost(scores, domain_id)
        if len(exact_match_ids) == 1:
            # The only exact match ranks above the pages that merely share a stem.
            scores = {
                exact_match_ids[0]: 0.0,
                **scores,
                exact_match_ids[0]: max(scores.values(), default=0.0),
            }
        elif len(exact_match_ids) <= _MAX_BOILERPLATE_MATCHES or not scores:
            scores |= {page_id: 0.0 for page_id in exact_match_ids if page_id not in scores}
        ranked_pages = dict(islice(self._duplicates.group_duplicates(dict(scores)).items(), limit))
        return SearchResults(query, ranked_pages, is_preliminary=can_rerank and not should_rerank)

    def build_snippets(self, query: SearchQuery, pages: Iterable[Page]) -> dict[int, Snippet]:
        highlighter, pages = Highlighter(query.positive_phrases), list(pages)
        texts = self._store.page_versions.get_texts(
            page.version.id for page in pages if page.version
        )
        return {
            page.id: highlighter.build_snippet(_get_snippet_text(page, texts)) for page in pages
        }

    def _resolve_domain(self, name: str) -> set[int]:
        return self._domains.get_subtree_ids(self._domains.get_by_name(name).id)


def _get_snippet_text(page: Page, texts: Mapping[int, str]) -> str:
    text = texts.get(page.version.id, "") if page.version else page.summary
    return f"{page.note} {text}" if page.note else text


def group_entries(
    entries: Iterable[PageListEntry], grouping: PageGrouping
) -> dict[str, list[PageListEntry]]:
    """Group `entries`, ordered by best page. A page in several domains is in each group."""
    groups: dict[str, list[PageListEntry]] = {}
    for entry in entries:
        domain_names = entry.domains or (_("In no domain"),)
        for name in (entry.page.url.site,) if grouping is PageGrouping.SITE else domain_names:
            groups.setdefault(name, []).append(entry)
    return groups
