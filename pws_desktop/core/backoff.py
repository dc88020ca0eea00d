"""Exponential backoff between retries."""

from datetime import timedelta

# Prevents a timedelta overflow after many failures.
_MAX_DOUBLINGS = 10


def compute_backoff(failure_count: int, initial: timedelta, maximum: timedelta) -> timedelta:
    """Return `initial`, doubled for each failure after the first, and capped at `maximum`."""
    return min(initial * (1 << min(max(failure_count - 1, 0), _MAX_DOUBLINGS)), maximum)
