"""Views that list the pages of a search or a domain."""

from itertools import islice

from flask import Response, abort, jsonify, request

from pws_desktop.app import Space
from pws_desktop.archive.domains import get_domain_path
from pws_desktop.core.errors import PwsError
from pws_desktop.models.pages import PageGrouping, PageOrder
from pws_desktop.search.service import group_entries
from pws_desktop.server.responses import create_empty_response, render_page

_PAGE_SIZE = 30
_MAX_RESULTS = 40
_MAX_QUERY_LENGTH = 500


class ListViews:
    def __init__(self, space: Space) -> None:
        self._space = space

    def show_search(self) -> Response:
        space, text = self._space, _get_query_text()
        default_grouping = PageGrouping.DOMAIN if space.domains.get_all() else PageGrouping.SITE
        grouping = request.args.get("by", default_grouping, type=PageGrouping)
        context: dict[str, object] = {"groups": {}, "correction": None, "error_message": ""}
        try:
            if text.strip():
                result = space.search.search_pages(text, limit=_MAX_RESULTS)
                entries = space.pages.list_entries(result.ranked_pages)
                context["groups"] = group_entries(entries, grouping)
                context["snippets"] = space.search.build_snippets(
                    result.query, (e.page for e in entries)
                )
                context["correction"] = space.completions.suggest_correction(text, result.query)
        except PwsError as error:
            context["error_message"] = str(error)
        recent_searches = [] if text else space.completions.list_completions("")
        return render_page(
            "search",
            text=text,
            grouping=grouping,
            recent_searches=recent_searches,
            max_query_length=_MAX_QUERY_LENGTH,
            **context,
        )

    def list_completions(self) -> Response:
        return jsonify(self._space.completions.list_completions(_get_query_text()))

    def record_search(self) -> Response:
        self._space.completions.record_search(_get_query_text())
        return create_empty_response()

    def show_domains(self) -> Response:
        domains = self._space.domains.get_all()
        paths = {key: get_domain_path(domain, domains) for key, domain in domains.items()}
        tree = sorted(paths.items(), key=lambda item: [name.casefold() for name in item[1]])
        return render_page("domains", tree=tree, counts=self._space.pages.count_by_domain())

    def show_pages(self, domain_id: int | None = None) -> Response:
        space = self._space
        domain = None if domain_id is None else space.domains.get_all().get(domain_id) or abort(404)
        order = request.args.get("order", PageOrder.INTEREST, type=PageOrder)
        listing = space.duplicates.group_duplicates(space.page_ranking.rank_pages(domain_id, order))
        start = min(max(request.args.get("from", 0, type=int), 0), len(listing))
        end = start + _PAGE_SIZE
        return render_page(
            "pages",
            domain=domain,
            order=order,
            entries=space.pages.list_entries(islice(listing, start, end)),
            next_offset=end if end < len(listing) else None,
        )


def _get_query_text() -> str:
    return request.values.get("q", "")[:_MAX_QUERY_LENGTH]
