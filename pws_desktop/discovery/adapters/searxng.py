"""Search through a SearXNG metasearch instance."""

from collections.abc import Sequence

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.discovery.adapters.base import EngineAdapter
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
from pws_desktop.models.engines import EngineResponse, EngineResult
from pws_desktop.models.http import Request, Response


class SearxngAdapter(EngineAdapter):
    title = "SearXNG"

    def build_request(self, base_url: Url, keywords: Sequence[str]) -> Request:
        return build_api_request(
            base_url, "search", {"q": " ".join(sanitize_keywords(keywords)), "format": "json"}
        )

    def parse_response(self, response: Response) -> EngineResponse:
        if response.status == 403:
            advice = _(
                "HTTP 403: JSON may be off. Add “json” to search.formats "
                "in the instance’s settings.yml, and restart it"
            )
            raise ItemError(ErrorCode.BLOCKED, advice)
        payload = parse_json_response(response)
        if not get_nested(payload, "results") and (
            failures := as_list(get_nested(payload, "unresponsive_engines"))
        ):
            raise _create_upstream_error(failures)
        return parse_results(get_nested(payload, "results"), _parse_entry)


def _create_upstream_error(failures: list[object]) -> ItemError:
    """`failures` are (engine, reason) pairs. Non-English reasons are treated as blocks."""
    reasons = ", ".join(
        ": ".join(map(as_text, as_list(pair))) or as_text(pair) for pair in failures
    )
    error_code = (
        ErrorCode.THROTTLED if "too many requests" in reasons.lower() else ErrorCode.BLOCKED
    )
    return create_service_error(
        error_code, _("its engines did not answer: {reasons}").format(reasons=reasons)
    )


def _parse_entry(entry: object) -> EngineResult | None:
    return build_result(
        get_nested(entry, "url"), get_nested(entry, "title"), get_nested(entry, "content")
    )
