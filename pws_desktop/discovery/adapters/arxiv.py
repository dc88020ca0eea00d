"""Search arXiv through its Atom API."""

from collections.abc import Sequence
from datetime import timedelta
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.url import Url
from pws_desktop.discovery.adapters.base import MAX_RESULTS, EngineAdapter
from pws_desktop.discovery.adapters.queries import (
    build_api_request,
    sanitize_keywords,
)
from pws_desktop.discovery.adapters.responses import (
    build_result,
    check_status,
    create_format_error,
    create_service_error,
    parse_results,
)
from pws_desktop.models.engines import EngineResponse, EngineResult
from pws_desktop.models.http import Request, Response

_ATOM = "{http://www.w3.org/2005/Atom}"
# From arXiv's terms of use.
_REQUEST_INTERVAL = timedelta(seconds=3)


class ArxivAdapter(EngineAdapter):
    title = "arXiv"
    default_url = Url.parse("https://export.arxiv.org")

    def build_request(self, base_url: Url, keywords: Sequence[str]) -> Request:
        query = " OR ".join(f'all:"{phrase}"' for phrase in sanitize_keywords(keywords))
        return build_api_request(
            base_url,
            "api/query",
            {"search_query": query, "max_results": MAX_RESULTS, "sortBy": "relevance"},
        )

    def parse_response(self, response: Response) -> EngineResponse:
        entries = _parse_entries(response.body)
        # The API reports an error as an ordinary entry, with status 200 or 400.
        if entries and response.status in (200, 400) and _is_error(entries[0]):
            raise create_service_error(ErrorCode.HTTP_ERROR, entries[0].findtext(f"{_ATOM}summary"))
        check_status(response)
        if entries is not None:
            return parse_results(entries, _parse_entry, _REQUEST_INTERVAL)
        if response.body.lstrip().startswith(b"Rate exceeded"):
            raise ItemError(ErrorCode.THROTTLED)
        raise create_format_error(response)


def _parse_entries(body: bytes) -> list[Element] | None:
    try:
        feed = fromstring(body)
    # defusedxml raises ValueError for forbidden XML; LookupError is an unknown encoding.
    except ParseError, ValueError, LookupError:
        return None
    return feed.findall(f"{_ATOM}entry") if feed.tag == f"{_ATOM}feed" else None


def _is_error(entry: Element) -> bool:
    return "/api/errors" in entry.findtext(f"{_ATOM}id", "")


def _parse_entry(entry: Element) -> EngineResult | None:
    link = entry.find(f"{_ATOM}link[@rel='alternate']")
    url = entry.findtext(f"{_ATOM}id") if link is None else link.get("href")
    return build_result(url, entry.findtext(f"{_ATOM}title"), entry.findtext(f"{_ATOM}summary"))
