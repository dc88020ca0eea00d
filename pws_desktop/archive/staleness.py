"""Decides whether a version needs a refresh, in the marking order of "Personal Web Space"."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from enum import Enum, auto

from pws_desktop.archive.freshness import estimate_change_interval
from pws_desktop.models.domains import Domain
from pws_desktop.models.pages import CacheHeaders, Page

_MAX_AGE = re.compile(r'(?<![\w-])max-age\s*=\s*"?(\d{1,12})')
_NO_CACHE = re.compile(r"\bno-(store|cache(?!=))")


class Staleness(Enum):
    PAST_MAX_AGE = auto()
    UNDER_MIN_AGE = auto()
    EXPIRED = auto()
    PAST_INTERVAL = auto()
    FRESH = auto()

    @property
    def is_stale(self) -> bool:
        return self not in (Staleness.UNDER_MIN_AGE, Staleness.FRESH)


def get_configured_interval(page: Page, domains: Mapping[int, Domain]) -> timedelta | None:
    """Return the refresh interval set for `page`, or else the shortest of its domains."""
    return page.refresh_interval or get_domain_interval(page.domain_ids, domains)


def get_domain_interval(
    domain_ids: Iterable[int], domains: Mapping[int, Domain]
) -> timedelta | None:
    """Return the shortest interval of `domain_ids`. A domain without one inherits its parents'."""
    intervals, seen, pending = [], set(), list(domain_ids)
    while pending:
        if (domain := domains.get(pending.pop())) and domain.id not in seen:
            seen.add(domain.id)
            if domain.refresh_interval:
                intervals.append(domain.refresh_interval)
            else:
                pending += domain.parent_ids
    return min(intervals, default=None)


def get_staleness(page: Page, interval: timedelta | None, now: datetime) -> Staleness:
    """Return why `page` does or does not need a refresh. `interval` is the user's setting."""
    # A clock that was set back must not keep a version fresh until it has caught up.
    age, cache_headers = abs(now - (page.checked_at or page.added_at)), page.cache_headers
    if cache_headers.max_age is not None and age.total_seconds() >= cache_headers.max_age:
        return Staleness.PAST_MAX_AGE
    # HTTP has no minimum age, so max-age serves as one. The user's interval overrides it.
    if cache_headers.max_age is not None and interval is None:
        return Staleness.UNDER_MIN_AGE
    if (
        cache_headers.max_age is None
        and cache_headers.expires_at is not None
        and now >= cache_headers.expires_at
    ):
        return Staleness.EXPIRED
    if age >= (interval or estimate_change_interval(page.history)):
        return Staleness.PAST_INTERVAL
    return Staleness.FRESH


def parse_cache_headers(
    headers: Mapping[str, str], now: datetime, previous: CacheHeaders
) -> CacheHeaders:
    """Parse `headers`. Values that are absent, as in a 304, are taken from `previous`."""
    cache_control = headers.get("cache-control", "").lower()
    max_age = previous.max_age
    if _NO_CACHE.search(cache_control):
        max_age = 0
    elif max_age_match := _MAX_AGE.search(cache_control):
        max_age = float(max_age_match[1])
    return CacheHeaders(
        etag=headers.get("etag", previous.etag),
        last_modified=headers.get("last-modified", previous.last_modified),
        max_age=max_age,
        expires_at=_parse_expires(headers["expires"], now) if "expires" in headers else None,
    )


def _parse_expires(text: str, now: datetime) -> datetime:
    with suppress(ValueError, OverflowError):
        expires_at = parsedate_to_datetime(text)
        expires_at = expires_at if expires_at.tzinfo else expires_at.replace(tzinfo=UTC)
        return min(max(expires_at, now), now + timedelta(days=3650))
    # HTTP treats an invalid date, usually "0", as already expired.
    return now
