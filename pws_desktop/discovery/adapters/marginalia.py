"""Search Marginalia, an independent index of the non-commercial web."""

from collections.abc import Sequence

from pws_desktop.core.url import Url
from pws_desktop.discovery.adapters.base import MAX_RESULTS, EngineAdapter
from pws_desktop.discovery.adapters.queries import (
    build_api_request,
    split_query_words,
)
from pws_desktop.discovery.adapters.responses import (
    build_result,
    get_nested,
    parse_json_response,
    parse_results,
)
from pws_desktop.models.engines import EngineResponse, EngineResult
from pws_desktop.models.http import Request, Response

# Its index is built for short queries.
_MAX_WORDS = 10


class MarginaliaAdapter(EngineAdapter):
    title = "Marginalia"
    default_url = Url.parse("https://api2.marginalia-search.com")

    def build_request(self, base_url: Url, keywords: Sequence[str]) -> Request:
        required, optional = split_query_words(keywords)
        # Terms are required unless prefixed with a question mark.
        terms = required + [f"?{word}" for word in optional]
        query = " ".join(terms[:_MAX_WORDS])
        return build_api_request(
            base_url,
            "search",
            {"query": query, "count": MAX_RESULTS},
            headers={"API-Key": "public"},
        )

    def parse_response(self, response: Response) -> EngineResponse:
        return parse_results(get_nested(parse_json_response(response), "results"), _parse_entry)


def _parse_entry(entry: object) -> EngineResult | None:
    return build_result(
        get_nested(entry, "url"), get_nested(entry, "title"), get_nested(entry, "description")
    )
