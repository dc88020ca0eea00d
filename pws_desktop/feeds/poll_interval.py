"""Feed poll intervals, and the number of new entries to download."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from pws_desktop.core.backoff import compute_backoff

_MIN_INTERVAL = timedelta(minutes=30)
# Twice a day, so that a quiet feed's entries reach one of the next two morning editions.
_MAX_INTERVAL = timedelta(hours=12)
_DEFAULT_INTERVAL = timedelta(hours=2)
_MAX_BACKOFF = timedelta(days=1)
_RECENT_ENTRIES = 10
# An entry older than this when first seen is not recent.
MAX_RECENT_ENTRY_AGE = timedelta(days=7)
# Per poll: one day of a busy newspaper, and about one front page of a blog.
_MAX_DOWNLOADS, _MIN_DOWNLOADS = 200, 30


def estimate_poll_interval(dates: Sequence[datetime], now: datetime) -> timedelta:
    """Return half the mean gap between the latest `dates`, including the gap up to `now`."""
    recent_dates = sorted(date for date in dates if date <= now)[-_RECENT_ENTRIES:]
    if not recent_dates:
        return _DEFAULT_INTERVAL
    return min(max((now - recent_dates[0]) / len(recent_dates) / 2, _MIN_INTERVAL), _MAX_INTERVAL)


def compute_poll_delay(
    interval: timedelta | None, failure_count: int, max_age: float | None
) -> timedelta:
    """Return the larger of `interval` and `max_age`, or a backoff after failures."""
    if failure_count:
        return compute_backoff(failure_count, _MIN_INTERVAL, _MAX_BACKOFF)
    requested_delay = timedelta(seconds=min(max_age or 0, _MAX_INTERVAL.total_seconds()))
    return max(interval or _DEFAULT_INTERVAL, requested_delay)


def count_entries_to_download(dates: Sequence[datetime | None], now: datetime) -> int:
    """Return how many of the new entries with `dates`, newest first, are downloaded."""
    recent_count = sum(date is None or now - date <= MAX_RECENT_ENTRY_AGE for date in dates)
    return min(max(recent_count, _MIN_DOWNLOADS), _MAX_DOWNLOADS)
