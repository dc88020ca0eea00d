"""Load the contents of the page list. Runs on worker threads."""

from collections.abc import Iterable, Sequence
from copy import replace
from dataclasses import dataclass, field
from functools import lru_cache, partial

from pws_desktop.app import Space
from pws_desktop.core.i18n import _, ngettext
from pws_desktop.gui.common import formatting
from pws_desktop.gui.pages.page_model import ROW_BATCH_SIZE, PageListLine, PageListRow, RowLoader
from pws_desktop.models.jobs import JobKind
from pws_desktop.models.pages import Page, PageGrouping, PageListEntry, PageOrder
from pws_desktop.models.queries import SearchQuery, Snippet
from pws_desktop.search.service import group_entries
from pws_desktop.text.sanitization import sanitize_line

_MAX_SEARCH_RESULTS = 200
_MAX_SIMILAR_PAGES = 50
# Each cached list takes 4 MB at 100,000 pages.
_CACHE_SIZE = 4


@dataclass(frozen=True, slots=True)
class PageListRequest:
    """The domain, order and query that select the pages to list."""

    domain_id: int | None = None
    order: PageOrder = PageOrder.INTEREST
    query: str = ""
    is_typing: bool = False
    grouping: PageGrouping | None = None
    similar_to: Page | None = None
    shows_duplicates: bool = False
    # The page that was open when the list was selected. Its domains rank first in the global
    # PageRank order.
    anchor_page: Page | None = None

    @property
    def is_search(self) -> bool:
        return bool(self.query.strip())


@dataclass(frozen=True, slots=True)
class PageListContent:
    """A loaded list. `empty_text` is displayed if there are no `lines`."""

    lines: Sequence[PageListLine] = ()
    load_rows: RowLoader = lambda _lines: {}
    rows: dict[int, PageListRow] = field(default_factory=dict)
    summary: str = ""
    empty_text: str = ""
    correction: str | None = None
    is_provisional: bool = False


class PageOrderCache:
    """Caches the most recent page orderings, which are slow to compute in a large space."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._cached_order = lru_cache(_CACHE_SIZE)(self._compute_order)

    def get_lines(self, request: PageListRequest) -> tuple[Sequence[PageListLine], int]:
        """Return the lines for `request`, and the page count including hidden duplicates."""
        revision = self._space.page_ranking.get_revision()
        return self._cached_order(
            request.domain_id, request.order, request.shows_duplicates, revision
        )

    def _compute_order(
        self, domain_id: int | None, order: PageOrder, shows_duplicates: bool, _revision: object
    ) -> tuple[Sequence[PageListLine], int]:
        ranked_pages = self._space.page_ranking.rank_pages(domain_id, order)
        return self._space.duplicates.list_grouped_ids(
            ranked_pages, expand_duplicates=shows_duplicates
        ), len(ranked_pages)


def load_page_list(
    space: Space,
    order_cache: PageOrderCache,
    request: PageListRequest,
    first_visible: int,
    *,
    blocking: bool,
) -> PageListContent:
    content, query, ranked_pages = PageListContent(), None, None
    if request.is_search:
        search_results = space.search.search_pages(
            request.query, None, _MAX_SEARCH_RESULTS, is_typing=request.is_typing, blocking=blocking
        )
        ranked_pages, query = search_results.ranked_pages, search_results.query
        content = PageListContent(
            correction=space.completions.suggest_correction(request.query, query),
            is_provisional=search_results.is_preliminary,
        )
    elif request.similar_to:
        ranked_pages = space.ranker.find_similar(request.similar_to.id, _MAX_SIMILAR_PAGES)
        # Drop the page itself and its duplicates, which are trivially the most similar.
        grouped_duplicates = space.duplicates.group_duplicates(
            {request.similar_to.id: None, **ranked_pages}
        )
        ranked_pages = dict(list(grouped_duplicates.items())[1:])
    elif request.order is PageOrder.PAGERANK:
        is_ready = blocking or space.pagerank.is_ready(request.domain_id, request.anchor_page)
        ranked_pages = space.pagerank.rank_pages(
            request.domain_id, request.anchor_page, blocking=blocking
        )
        content = PageListContent(is_provisional=not is_ready)
    if ranked_pages is None:
        lines, total = order_cache.get_lines(request)
    else:
        lines, total = (
            space.duplicates.list_grouped_ids(
                ranked_pages, expand_duplicates=request.shows_duplicates
            ),
            len(ranked_pages),
        )
    summary = formatting.format_page_count(len(lines))
    if (count := total - len(lines)) and not request.is_search:
        duplicates_text = ngettext("{count} duplicate", "{count} duplicates", count).format(
            count=count
        )
        summary = f"{summary} · {duplicates_text}"
    if request.anchor_page and not (request.is_search or request.similar_to):
        anchor_text = _("around “{title}”").format(
            title=sanitize_line(request.anchor_page.display_title, 24)
        )
        summary = f"{summary} · {anchor_text}"
    if request.is_search and len(lines) == _MAX_SEARCH_RESULTS:
        summary = _("The best {count} pages").format(count=_MAX_SEARCH_RESULTS)
    if ranked_pages and request.is_search and request.grouping:
        groups = group_entries(space.pages.list_entries(ranked_pages), request.grouping).items()
        lines = [line for name, group in groups for line in _build_group_lines(name, group)]
    load_rows = partial(_load_rows, space, query)
    rows = load_rows(lines[first_visible : first_visible + ROW_BATCH_SIZE // 2])
    empty_text = "" if lines or content.is_provisional else _get_empty_text(space, request)
    return replace(
        content, lines=lines, load_rows=load_rows, rows=rows, summary=summary, empty_text=empty_text
    )


def _build_group_lines(name: str, group: Iterable[PageListEntry]) -> list[PageListLine]:
    return [name, *(entry.page.id for entry in group)]


def _load_rows(
    space: Space, query: SearchQuery | None, lines: Sequence[PageListLine]
) -> dict[int, PageListRow]:
    entries = space.pages.list_entries(line for line in lines if isinstance(line, int))
    snippets = (
        space.search.build_snippets(query, (entry.page for entry in entries)) if query else {}
    )
    return {
        entry.page.id: PageListRow(
            entry,
            snippets.get(entry.page.id)
            or Snippet(sanitize_line(entry.page.note) or entry.page.summary),
        )
        for entry in entries
    }


def _get_empty_text(space: Space, request: PageListRequest) -> str:
    if request.is_search:
        return _("No page in your space matches. Try fewer or other words.")
    if request.similar_to:
        return _("No other page in your space is like it.")
    if request.domain_id is None:
        return _("Pages that you keep will be listed here.")
    domain = space.domains.get(request.domain_id)
    seed_jobs = (
        candidate
        for candidate in space.jobs.list_jobs()
        if candidate.kind is JobKind.SEED_DOMAIN and candidate.name == domain.label
    )
    job = next(seed_jobs, None)
    if job is None:
        return _("Nothing here yet. Press Find Pages, or open a page and press Keep.")
    if job.is_waiting_for_network:
        return _("The engines will be asked when there is a network.")
    if job.is_open:
        return _("Asking the engines…")
    if errors := [
        f"{step.task.name}: {step.error}" for step in space.jobs.list_failed_steps(job.id)
    ]:
        return "\n\n".join([_("Not every engine answered."), *errors])
    return _("The engines found nothing. Press Find Pages and try other keywords.")
