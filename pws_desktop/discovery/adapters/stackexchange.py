"""Search the questions of one Stack Exchange site."""

from collections.abc import Sequence
from copy import replace
from datetime import timedelta

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.url import Url
from pws_desktop.discovery.adapters.base import MAX_RESULTS, EngineAdapter
from pws_desktop.discovery.adapters.queries import (
    build_api_request,
    build_short_query,
)
from pws_desktop.discovery.adapters.responses import (
    as_text,
    build_result,
    create_service_error,
    get_nested,
    parse_json_response,
    parse_results,
    try_parse_json,
)
from pws_desktop.markup.search_results import extract_snippet_text
from pws_desktop.models.engines import EngineResponse, EngineResult
from pws_desktop.models.http import Request, Response

_ERROR_CODE_BY_ID = {
    **dict.fromkeys((401, 402, 403, 405, 406), ErrorCode.BLOCKED),
    **dict.fromkeys((502, 503), ErrorCode.THROTTLED),
}
# The quota resets daily, so no backoff needs to be longer.
_SECONDS_PER_DAY = 24 * 60 * 60


class StackExchangeAdapter(EngineAdapter):
    title = "Stack Exchange"
    default_url = Url.parse("https://api.stackexchange.com")

    def build_request(self, base_url: Url, keywords: Sequence[str]) -> Request:
        parameters: dict[str, str | int] = {
            "q": build_short_query(keywords),
            "sort": "relevance",
            "order": "desc",
            "pagesize": MAX_RESULTS,
            "filter": "withbody",
        }
        return build_api_request(
            base_url, "2.3/search/advanced", parameters, defaults={"site": "stackoverflow"}
        )

    def parse_response(self, response: Response) -> EngineResponse:
        # Throttling is reported with status 400, so check the body before the status.
        error_payload = try_parse_json(response)
        if isinstance(error_id := get_nested(error_payload, "error_id"), int):
            error_code = _ERROR_CODE_BY_ID.get(error_id, ErrorCode.HTTP_ERROR)
            raise create_service_error(
                error_code,
                extract_snippet_text(as_text(get_nested(error_payload, "error_message"))),
            )
        payload = parse_json_response(response)
        backoff = _parse_backoff(payload)
        if backoff and not get_nested(payload, "items"):
            raise ItemError(ErrorCode.THROTTLED)
        return parse_results(get_nested(payload, "items"), _parse_question, backoff)


def _parse_backoff(payload: object) -> timedelta:
    seconds = (
        _SECONDS_PER_DAY
        if get_nested(payload, "quota_remaining") == 0
        else get_nested(payload, "backoff")
    )
    if isinstance(seconds, int | float) and seconds > 0:
        return timedelta(seconds=min(seconds, _SECONDS_PER_DAY))
    return timedelta()


def _parse_question(item: object) -> EngineResult | None:
    title, body = (
        extract_snippet_text(as_text(get_nested(item, name))) for name in ("title", "body")
    )
    result = build_result(get_nested(item, "link"), title, body)
    return result and replace(result, content=as_text(get_nested(item, "body")))
