"""Parse search engine responses without assuming their status, format or structure."""

import json
import re
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.discovery.adapters.base import MAX_RESULTS
from pws_desktop.models.engines import EngineResponse, EngineResult
from pws_desktop.models.http import Response
from pws_desktop.text.sanitization import sanitize_line

# An error's detail must fit on one line of the window with its message.
_MAX_DETAIL_LENGTH = 200
_HTML_TAG = re.compile(rb"<(!doctype html|html|head|body|script|form)\b", re.IGNORECASE)


def create_service_error(error_code: ErrorCode, message: object) -> ItemError:
    """Return an error with the service's own `message` as its detail."""
    return ItemError(error_code, sanitize_line(as_text(message), _MAX_DETAIL_LENGTH))


def check_status(response: Response) -> None:
    # Search services return 503 when shedding load.
    if response.status == 503:
        raise ItemError(ErrorCode.THROTTLED, "HTTP 503")
    response.raise_for_status()


def create_format_error(response: Response) -> ItemError:
    """Return the error for a body that is not in the service's format."""
    start = response.body[:1024].lstrip(b"\xef\xbb\xbf \t\r\n")
    if start.startswith(b"<") and _HTML_TAG.search(start):
        return ItemError(
            ErrorCode.BLOCKED, _("a web page, perhaps a CAPTCHA, came instead of data")
        )
    return ItemError(ErrorCode.MALFORMED)


def try_parse_json(response: Response) -> object:
    try:
        return json.loads(response.body.decode("utf-8-sig", "replace"))
    except ValueError, RecursionError:
        return None


def parse_json_response(response: Response) -> object:
    check_status(response)
    if (payload := try_parse_json(response)) is None:
        raise create_format_error(response)
    return payload


def get_nested(value: object, *keys: str) -> object:
    """Look up `keys` in nested dicts. Return None if the structure differs."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def build_result(raw_url: object, title: object, summary: object) -> EngineResult | None:
    if (url := Url.try_parse(as_text(raw_url))) is None:
        return None
    return EngineResult(
        url, sanitize_line(as_text(title)) or url.href, sanitize_line(as_text(summary))
    )


def parse_results(
    entries: object,
    parse_entry: Callable[[Any], EngineResult | None],
    retry_after: timedelta = timedelta(),
) -> EngineResponse:
    """Parse `entries`, skipping invalid ones. Raise if none is valid, unless it is []."""
    results: dict[str, EngineResult] = {}
    for entry in as_list(entries):
        if result := parse_entry(entry):
            results.setdefault(result.url.key, result)
        if len(results) == MAX_RESULTS:
            break
    if not results and entries != []:
        raise ItemError(ErrorCode.MALFORMED)
    return EngineResponse(tuple(results.values()), retry_after)
