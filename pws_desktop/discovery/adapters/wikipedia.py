"""Search Wikipedia through the MediaWiki action API."""

from collections.abc import Sequence
from functools import partial
from urllib.parse import quote

from pws_desktop.core.errors import ErrorCode
from pws_desktop.core.url import Url
from pws_desktop.discovery.adapters.base import MAX_RESULTS, EngineAdapter
from pws_desktop.discovery.adapters.queries import (
    build_api_request,
    sanitize_keywords,
)
from pws_desktop.discovery.adapters.responses import (
    as_list,
    as_text,
    build_result,
    create_service_error,
    get_nested,
    parse_json_response,
    parse_results,
)
from pws_desktop.markup.search_results import extract_snippet_text
from pws_desktop.models.engines import EngineResponse, EngineResult
from pws_desktop.models.http import Request, Response

_ERROR_CODE_BY_API_CODE = {
    "ratelimited": ErrorCode.THROTTLED,
    "maxlag": ErrorCode.THROTTLED,
    "cirrussearch-too-busy-error": ErrorCode.THROTTLED,
    "blocked": ErrorCode.BLOCKED,
    "permissiondenied": ErrorCode.BLOCKED,
    "readapidenied": ErrorCode.BLOCKED,
}
# Characters that MediaWiki leaves unescaped in links, so that these URLs equal its own.
_SAFE_IN_TITLE = ";@$!*(),/~:"


class WikipediaAdapter(EngineAdapter):
    title = "Wikipedia"
    default_url = Url.parse("https://en.wikipedia.org")

    def build_request(self, base_url: Url, keywords: Sequence[str]) -> Request:
        # Quotes disable stemming, so single words are not quoted.
        terms = (
            phrase if phrase.isalnum() else f'"{phrase}"' for phrase in sanitize_keywords(keywords)
        )
        parameters: dict[str, str | int] = {
            "action": "query",
            "list": "search",
            "srsearch": " OR ".join(terms),
            "srlimit": MAX_RESULTS,
            "srprop": "snippet",
            "format": "json",
            "formatversion": 2,
        }
        return build_api_request(base_url, "w/api.php", parameters)

    def parse_response(self, response: Response) -> EngineResponse:
        payload = parse_json_response(response)
        if error := get_nested(payload, "error"):
            error_code = _ERROR_CODE_BY_API_CODE.get(
                as_text(get_nested(error, "code")), ErrorCode.HTTP_ERROR
            )
            raise create_service_error(
                error_code, get_nested(error, "info") or get_nested(error, "code")
            )
        return parse_results(_get_entries(payload), partial(_parse_entry, response.url.origin))


def _get_entries(payload: object) -> object:
    """Return `search`, or for a generator query the sorted `pages` ([] without `query`)."""
    query = get_nested(payload, "query")
    if query is None and get_nested(payload, "batchcomplete") is not None:
        return []
    if pages := as_list(get_nested(query, "pages")):
        return sorted(pages, key=_get_page_index) + as_list(get_nested(query, "search"))
    return get_nested(query, "search")


def _get_page_index(page: object) -> int:
    index = get_nested(page, "index")
    return index if isinstance(index, int) else 0


def _parse_entry(origin: str, entry: object) -> EngineResult | None:
    title = as_text(get_nested(entry, "title")).strip()
    if not title:
        return None
    name = quote(title.replace(" ", "_"), _SAFE_IN_TITLE, errors="replace")
    return build_result(
        f"{origin}/wiki/{name}", title, extract_snippet_text(as_text(get_nested(entry, "snippet")))
    )
