"""Decides when an incomplete version is retried in the background."""

from datetime import datetime, timedelta

from pws_desktop.core.backoff import compute_backoff
from pws_desktop.models.completeness import Completeness, MissingContent

# Wikimedia's image servers admit a few requests from a client without a contact every 10 seconds.
_INITIAL_DELAY = timedelta(seconds=15)
_MAX_DELAY = timedelta(days=1)
# Consecutive retries without progress. After these, only refreshes try again.
_MAX_RETRY_COUNT = 8


def get_retry_time(completeness: Completeness, retry_count: int, now: datetime) -> datetime | None:
    """Return the time of the next retry, with a delay that quadruples, or None for no retry."""
    # A site that refused the page itself is not asked again before the next refresh.
    is_retryable = completeness.missing_asset_count or completeness.missing_content in (
        MissingContent.RENDERING,
        MissingContent.NEXT_PAGE,
    )
    if not is_retryable or retry_count >= _MAX_RETRY_COUNT:
        return None
    return now + compute_backoff(2 * retry_count + 1, _INITIAL_DELAY, _MAX_DELAY)
