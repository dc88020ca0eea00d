"""Size limits and timeouts for requests. Sizes are in bytes and times in seconds."""

from dataclasses import dataclass

from pws_desktop.models.http import RequestPurpose

MB = 1_000_000
DAY = 24 * 3600.0


@dataclass(frozen=True, slots=True)
class RequestLimits:
    # PDFs count as pages, and a scanned report can be tens of megabytes.
    max_page_bytes: int = 50 * MB
    max_asset_bytes: int = 20 * MB
    max_api_bytes: int = 5 * MB
    max_redirects: int = 10

    connect_timeout: float = 10.0
    read_timeout: float = 20.0
    # Covers all redirects and retries of one request, but not rate limiting delays.
    total_timeout: float = 60.0

    # RFC 9309 requires parsing at least 500 KiB, and refetching daily.
    max_robots_bytes: int = 512 * 1024
    robots_ttl: float = DAY
    # Long enough that a failing server does not get one request per queued page.
    robots_error_ttl: float = 30.0

    # A longer Crawl-delay would block a thread for minutes.
    max_crawl_delay: float = 30.0
    # Assets are fetched in a burst, as a browser does.
    asset_delay: float = 0.05

    # One delay per retry.
    retry_delays: tuple[float, ...] = (0.5, 1.5)
    # For a longer Retry-After, requests to the origin fail instead of waiting.
    max_retry_wait: float = 10.0
    # An erroneous Retry-After date must not block a site permanently.
    max_retry_after: float = DAY

    def get_max_bytes(self, purpose: RequestPurpose) -> int:
        if purpose in (RequestPurpose.PAGE, RequestPurpose.REPLAY, RequestPurpose.FEED):
            return self.max_page_bytes
        return self.max_asset_bytes if purpose is RequestPurpose.ASSET else self.max_api_bytes
