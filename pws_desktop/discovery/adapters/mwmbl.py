"""Search Mwmbl, a volunteer-crawled web index."""

from collections.abc import Sequence

from pws_desktop.core.url import Url
from pws_desktop.discovery.adapters.base import EngineAdapter
from pws_desktop.discovery.adapters.queries import (
    build_api_request,
    build_short_query,
)
from pws_desktop.discovery.adapters.responses import (
    as_list,
    as_text,
    build_result,
    get_nested,
    parse_json_response,
    parse_results,
)
from pws_desktop.models.engines import EngineResponse, EngineResult
from pws_desktop.models.http import Request, Response


class MwmblAdapter(EngineAdapter):
    title = "Mwmbl"
    default_url = Url.parse("https://api.mwmbl.org")

    def build_request(self, base_url: Url, keywords: Sequence[str]) -> Request:
        # Mwmbl omits a page unless its title, extract or URL contains most query words.
        return build_api_request(base_url, "api/v1/search/", {"s": build_short_query(keywords)})

    def parse_response(self, response: Response) -> EngineResponse:
        return parse_results(parse_json_response(response), _parse_entry)


def _parse_entry(entry: object) -> EngineResult | None:
    return build_result(
        get_nested(entry, "url"),
        _join_text_runs(get_nested(entry, "title")),
        _join_text_runs(get_nested(entry, "extract")),
    )


def _join_text_runs(runs: object) -> str:
    """Concatenate `runs`, the bold and plain segments of a text."""
    return "".join(as_text(get_nested(run, "value")) for run in as_list(runs))
