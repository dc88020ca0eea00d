"""Watch sources that read the local archive: a domain's best new pages, a saved search."""

from copy import replace
from datetime import datetime, timedelta
from itertools import islice

from pws_desktop.archive.domains import DomainService
from pws_desktop.archive.page_ranking import PageRankingService
from pws_desktop.archive.pages import PageService
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.models.fields import Cell, FieldShape, FieldState, ValueType
from pws_desktop.models.interests import NEUTRAL_RATING
from pws_desktop.models.pages import PageOrder
from pws_desktop.models.watches import FieldValues, WatchSource, WatchSourceKind
from pws_desktop.search.service import SearchService
from pws_desktop.watches.results import SourceResult

_MAX_PAGES = 20
_MAX_NEW_PAGE_AGE = timedelta(days=7)
_MAX_CANDIDATES = 200
_PAGES_FIELD = FieldValues(
    "pages", FieldShape.TABLE, {"title": ValueType.TEXT, "site": ValueType.TEXT}
)
LOCAL_SOURCE_SCHEMA = {_PAGES_FIELD.name: _PAGES_FIELD}


class LocalSourceService:
    def __init__(
        self,
        domains: DomainService,
        pages: PageService,
        ordering: PageRankingService,
        search: SearchService,
    ) -> None:
        self._domains, self._pages, self._ordering, self._search = domains, pages, ordering, search

    def get_title(self, source: WatchSource) -> str:
        """Return the display name of `source`. Raise if its domain does not exist."""
        if source.kind is WatchSourceKind.DOMAIN:
            return self._domains.get(int(source.name)).name
        if not source.name.strip():
            raise PwsError(_("A saved search needs some words."))
        return source.name

    def fetch_source(self, source: WatchSource, now: datetime) -> SourceResult:
        title = self.get_title(source)
        if source.kind is WatchSourceKind.DOMAIN:
            page_ids = self._list_best_new_pages(int(source.name), now)
        else:
            page_ids = list(self._search.search_pages(source.name, limit=_MAX_PAGES).ranked_pages)
        pages = [entry.page for entry in self._pages.list_entries(page_ids)]
        rows = tuple((Cell(page.display_title, page.url), Cell(page.url.site)) for page in pages)
        return SourceResult(
            {_PAGES_FIELD.name: FieldState.FOUND if rows else FieldState.EMPTY},
            (replace(_PAGES_FIELD, rows=rows),),
            title=title,
            is_authoritative=True,
            # Use the shortest allowed interval, since a local source needs no request.
            refresh_hint=timedelta(seconds=1),
        )

    def _list_best_new_pages(self, domain_id: int, now: datetime) -> list[int]:
        """Return the last week's pages by interest, or the latest pages if there are none."""
        latest = islice(self._ordering.rank_pages(domain_id, PageOrder.ADDED), _MAX_CANDIDATES)
        entries = [
            entry
            for entry in self._pages.list_entries(latest)
            if not entry.page.duplicate_of
            and (entry.rating is None or entry.rating >= NEUTRAL_RATING)
        ]
        recent = [entry for entry in entries if now - entry.page.added_at < _MAX_NEW_PAGE_AGE]
        new_ids = {entry.page.id for entry in recent or entries[:_MAX_PAGES]}
        ranked_ids = self._ordering.rank_pages(domain_id, PageOrder.INTEREST)
        return list(islice((page_id for page_id in ranked_ids if page_id in new_ids), _MAX_PAGES))
