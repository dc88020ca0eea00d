"""Search Hacker News through the Algolia API."""

from collections.abc import Sequence
from functools import partial

from pws_desktop.core.url import Url
from pws_desktop.discovery.adapters.base import MAX_RESULTS, EngineAdapter
from pws_desktop.discovery.adapters.queries import (
    build_api_request,
    split_query_words,
)
from pws_desktop.discovery.adapters.responses import (
    as_text,
    build_result,
    get_nested,
    parse_json_response,
    parse_results,
)
from pws_desktop.markup.search_results import extract_snippet_text
from pws_desktop.models.engines import EngineResponse, EngineResult
from pws_desktop.models.http import Request, Response

_DEFAULT_URL = Url.parse("https://hn.algolia.com")


class HackerNewsAdapter(EngineAdapter):
    title = "Hacker News"
    default_url = _DEFAULT_URL

    def build_request(self, base_url: Url, keywords: Sequence[str]) -> Request:
        required, optional = split_query_words(keywords)
        parameters: dict[str, str | int] = {
            "query": " ".join(required + optional),
            "tags": "story",
            "hitsPerPage": MAX_RESULTS,
        }
        if optional:
            parameters["optionalWords"] = ",".join(optional)
        return build_api_request(base_url, "api/v1/search", parameters)

    def parse_response(self, response: Response) -> EngineResponse:
        # Algolia hosts only the index, whereas a mirror also serves the discussion pages.
        origin = response.url.origin
        forum_origin = "https://news.ycombinator.com" if origin == _DEFAULT_URL.origin else origin
        return parse_results(
            get_nested(parse_json_response(response), "hits"), partial(_parse_hit, forum_origin)
        )


def _parse_hit(forum_origin: str, hit: object) -> EngineResult | None:
    url, item_id = get_nested(hit, "url"), as_text(get_nested(hit, "objectID"))
    # A text post has no URL, so link to its discussion page.
    if not url and item_id.isdecimal():
        url = f"{forum_origin}/item?id={item_id}"
    return build_result(
        url, get_nested(hit, "title"), extract_snippet_text(as_text(get_nested(hit, "story_text")))
    )
