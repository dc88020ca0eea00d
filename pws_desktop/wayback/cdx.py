"""Builds and parses the Wayback Machine's CDX queries and playback URLs."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import urlencode

import msgspec

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.page_versions import WAYBACK_TIMESTAMP_FORMAT

_FIELDS = ("timestamp", "original", "digest")
# A proxy may merge the slashes after the scheme.
_PLAYBACK_PATH = re.compile(r"/web/(\d{14})(?:[a-z]{2}_)?/(https?):/+(.+)")


@dataclass(frozen=True, slots=True)
class Capture:
    """`url` is the captured spelling. The index ignores the scheme and a leading "www."."""

    url: Url
    captured_at: datetime
    digest: str = ""


def format_timestamp(timestamp: datetime) -> str:
    return timestamp.astimezone(UTC).strftime(WAYBACK_TIMESTAMP_FORMAT)


def build_query_url(service_url: str, url: Url, parameters: dict[str, str | int]) -> Url:
    # A literal trailing "*" would request every URL with that prefix.
    target = re.sub(r"\*$", "%2A", url.without_fragment)
    query = urlencode({"url": target, "output": "json", "fl": ",".join(_FIELDS), **parameters})
    return _parse_service_url(f"{service_url}/cdx/search/cdx?{query}")


def build_playback_url(service_url: str, capture: Capture) -> Url:
    """`id_` requests the original bytes, without the archive's toolbar and rewritten links."""
    timestamp = format_timestamp(capture.captured_at)
    return _parse_service_url(f"{service_url}/web/{timestamp}id_/{capture.url.without_fragment}")


def parse_playback_url(service_url: str, url: Url) -> Capture | None:
    """Return the capture that `url` plays back, or None if it is not a playback URL."""
    match = _PLAYBACK_PATH.fullmatch(url.without_fragment.removeprefix(service_url))
    return _parse_capture(match[1], f"{match[2]}://{match[3]}") if match else None


def parse_captures(body: bytes) -> list[Capture]:
    """Parse a JSON response, whose first row names the fields. Invalid rows are skipped."""
    try:
        header, *rows = msgspec.json.decode(body.strip() or b"[]", type=list[list[str]]) or [[]]
        indexes = [header.index(name) for name in _FIELDS] if rows else []
    except msgspec.DecodeError, ValueError:
        raise ItemError(ErrorCode.MALFORMED, _("it is not a list of captures")) from None
    return [
        capture
        for row in rows
        if len(row) == len(header) and (capture := _parse_capture(*(row[i] for i in indexes)))
    ]


def _parse_capture(timestamp: str, original: str, digest: str = "") -> Capture | None:
    try:
        captured_at = datetime.strptime(timestamp, WAYBACK_TIMESTAMP_FORMAT).replace(tzinfo=UTC)
    except ValueError:
        return None
    url = Url.try_parse(original)
    return Capture(url, captured_at, digest) if url else None


def _parse_service_url(text: str) -> Url:
    if url := Url.try_parse(text):
        return url
    raise ItemError(ErrorCode.NO_CAPTURE, _("the address is too long"))
