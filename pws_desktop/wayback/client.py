"""Requests to the Wayback Machine, within its rate limits."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from time import monotonic

from pws_desktop.core.errors import ErrorCode, ItemError, OperationCancelled
from pws_desktop.core.url import Url
from pws_desktop.models.http import Request, RequestPurpose, Response
from pws_desktop.models.page_versions import Resource
from pws_desktop.network.http_client import HttpClient
from pws_desktop.wayback import cdx
from pws_desktop.wayback.cdx import Capture

# Seconds between requests. The CDX server tolerates 24 a minute, and playback several times that.
QUERY_DELAY = 2.5
PLAYBACK_DELAY = 0.5
# Seconds for which all requests pause after each consecutive HTTP 429. Ignoring it leads to a ban.
BACKOFF_DELAYS: tuple[float, ...] = (60, 120, 240)
# About 200 kB of JSON.
MAX_ROWS = 2000


@dataclass(frozen=True, slots=True)
class Playback:
    """`resource` has the original URL, after any archived redirects."""

    resource: Resource
    captured_at: datetime


class WaybackClient:
    """Threads share it, so that one throttled request pauses all of them."""

    def __init__(self, http_client: HttpClient, get_service_url: Callable[[], str]) -> None:
        self._http_client = http_client
        self._get_service_url = get_service_url
        self._paused_until = 0.0

    def list_captures(
        self, url: Url, status_pattern: str, target_time: datetime, cancel_event: threading.Event
    ) -> list[Capture]:
        """Return captures whose status matches `status_pattern`, nearest `target_time` first."""

        def run_query(parameters: dict[str, str | int]) -> list[Capture]:
            query_url = cdx.build_query_url(
                self._get_service_url(),
                url,
                {"filter": f"statuscode:{status_pattern}", **parameters},
            )
            request = Request(query_url, RequestPurpose.API, delay=QUERY_DELAY)
            response = self._send_request(request, cancel_event)
            if response.status == 403:
                # The site's owner has had it excluded from the archive.
                raise ItemError(ErrorCode.NO_CAPTURE, "HTTP 403")
            if response.error:
                raise ItemError(ErrorCode.HTTP_ERROR, f"{query_url.host}: {response.error.detail}")
            return cdx.parse_captures(response.body)

        captures = run_query({"limit": MAX_ROWS})
        if len(captures) >= MAX_ROWS:
            # Rows are oldest first, so the limit may have cut off those near `target_time`.
            timestamp = cdx.format_timestamp(target_time)
            captures += run_query({"to": timestamp, "limit": -MAX_ROWS})
            captures += run_query({"from": timestamp, "limit": MAX_ROWS})
        return sorted(captures, key=lambda capture: abs(capture.captured_at - target_time))

    def fetch_capture(self, capture: Capture, cancel_event: threading.Event) -> Playback:
        """Return the archived response. The archive redirects to the nearest one that it has."""
        service_url = self._get_service_url()
        # REPLAY has a page's size limit, and is exempt from the archive's robots.txt.
        request = Request(
            cdx.build_playback_url(service_url, capture),
            RequestPurpose.REPLAY,
            delay=PLAYBACK_DELAY,
        )
        response = self._send_request(request, cancel_event)
        response.raise_for_status()
        if (final_capture := cdx.parse_playback_url(service_url, response.url)) is None:
            raise ItemError(ErrorCode.BAD_REDIRECT, response.url.host)
        resource = Resource(final_capture.url, response.content_type, response.body)
        return Playback(resource, final_capture.captured_at)

    def _send_request(self, request: Request, cancel_event: threading.Event) -> Response:
        backoff_delays = list(BACKOFF_DELAYS)
        while True:
            while (remaining := self._paused_until - monotonic()) > 0:
                if cancel_event.wait(remaining):
                    raise OperationCancelled
            try:
                response = self._http_client.get(request, cancel_event)
                # With Memento-Datetime, the status is the archived site's and not the archive's.
                if response.status == 429 and "memento-datetime" not in response.headers:
                    response.raise_for_status()
                return response
            except ItemError as error:
                if error.info.code is not ErrorCode.THROTTLED or not backoff_delays:
                    raise
            self._paused_until = monotonic() + backoff_delays.pop(0)
