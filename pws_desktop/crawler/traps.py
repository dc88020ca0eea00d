"""Filter a crawl's links, and detect crawler traps as pages arrive."""

import calendar
import re
from collections import Counter, defaultdict
from collections.abc import Collection
from zlib import crc32

from msgspec import Struct, field

from pws_desktop.core.errors import ErrorCode, ErrorInfo
from pws_desktop.core.url import Url
from pws_desktop.models.crawls import SkipReason
from pws_desktop.scraping.url_sanitizer import strip_session

_NON_PAGE_EXTENSION = re.compile(
    r"\.(png|jpe?g|gif|svgz?|webp|avif|ico|bmp|tiff?|css|m?js|map|woff2?|ttf|otf|eot|zip|gz|tgz|bz2"
    r"|xz|zst|7z|rar|tar|exe|msi|dmg|iso|deb|rpm|apk|jar|whl|bin|mp[34]|m4[av]|ogg|opus|flac|wav"
    r"|avi|mov|mkv|webm|docx?|xlsx?|pptx?|od[tsp]|epub|ics|rss|atom|inv)$",
    re.IGNORECASE,
)
_SESSION_ID_DELIMITER = re.compile(r"[?;(]")
_MAX_PATH_DEPTH = 25
_MAX_SEGMENT_REPEATS = 3
# A generated session token: a long run of digits, or of letters and digits.
_TOKEN = re.compile(r"(?<![\w-])(?=[\w-]*\d)[A-Za-z0-9]{8}[\w-]*")
_DIGITS = re.compile(r"\d+")
_CALENDAR_URL = re.compile(
    r"calend|kalend|agenda|month|year|week|\bda(y|te)\b|(?<!\d)(19|2\d)\d\d[-/]\d", re.I
)
_WORDS = re.compile(r"[^\W\d_]{3,}")
_MONTHS = frozenset(name.lower() for name in calendar.month_name[1:])
_DATE_WORDS = _MONTHS | {
    name.lower() for name in (*calendar.month_abbr, *calendar.day_name, *calendar.day_abbr)
}
# Maximum text length of an empty calendar page.
_MAX_EMPTY_CALENDAR_LENGTH = 4000
# Number of consecutive occurrences after which a URL pattern is blocked.
_DUPLICATE_THRESHOLD, _EMPTY_CALENDAR_THRESHOLD, _COSTLY_ERROR_THRESHOLD, _HOST_ERROR_THRESHOLD = (
    2,
    4,
    3,
    8,
)
_COSTLY_ERROR_CODES = (
    ErrorCode.TOO_MANY_REDIRECTS,
    ErrorCode.TOO_LARGE,
    ErrorCode.TIMEOUT,
    ErrorCode.PRIVATE_ORIGIN,
)
_HOST_ERROR_CODES = (
    *_COSTLY_ERROR_CODES,
    ErrorCode.CONNECTION,
    ErrorCode.UNKNOWN_HOST,
    ErrorCode.TLS,
    ErrorCode.THROTTLED,
)


class PageSignature(Struct, frozen=True):
    """A page's digest and, if it may be a calendar, the hashes of its non-date words."""

    digest: bytes = field(name="digest")
    word_hashes: frozenset[int] | None = field(name="words", default=None)


def compute_signature(url: Url, digest: bytes, text: str) -> PageSignature:
    if len(text) > _MAX_EMPTY_CALENDAR_LENGTH or not _DIGITS.search(url.href, len(url.origin)):
        return PageSignature(digest)
    words = set(_WORDS.findall(text.lower()))
    # "May" is also a verb.
    if not _CALENDAR_URL.search(url.href, len(url.origin)) and words.isdisjoint(_MONTHS - {"may"}):
        return PageSignature(digest)
    return PageSignature(digest, frozenset(crc32(word.encode()) for word in words - _DATE_WORDS))


class TrapDetector:
    """Detects crawler traps. If `origins` is set, other origins are dropped silently."""

    def __init__(self, granted: Collection[str], origins: set[str] | None) -> None:
        self._granted, self.origins = granted, origins
        self.detected: dict[SkipReason, tuple[int, str]] = {}
        self._first_url_by_digest: dict[bytes, str] = {}
        self._word_hashes_by_pattern: dict[str, frozenset[int]] = {}
        self._violation_counts = Counter[tuple[SkipReason, str]]()
        # Blocked origins, directory patterns and URL patterns.
        self._blocked_patterns: dict[str, SkipReason] = {}
        # For URLs with tokens: the number of distinct contents per masked URL, and the token
        # positions that produced duplicates.
        self._distinct_content_counts = Counter[str]()
        self._duplicates_by_token_position = defaultdict[str, set[str]](set)

    def filter_link(self, href: str) -> str | None:
        """Return the normalized URL for `href`, or None to drop the link."""
        url = Url(href, href)
        origin = url.origin
        if (self.origins is not None and origin not in self.origins) or _NON_PAGE_EXTENSION.search(
            url.path
        ):
            return None
        if origin not in self._granted and url.is_local:
            self.record_trap(SkipReason.PRIVATE, href)
            return None
        if _is_endless_path(url):
            self.record_trap(SkipReason.ENDLESS_PATH, href)
            return None
        if _SESSION_ID_DELIMITER.search(href) and (clean_href := strip_session(url)) != href:
            if len(clean_href) < len(href.rstrip("?&")):
                self.record_trap(SkipReason.SESSION_IDS, clean_href)
            url = Url(clean_href, clean_href)
        return url.key if "?" in url.href else url.href

    def is_allowed(self, url: Url) -> bool:
        """Check `url` just before its fetch, since traps may be detected after queuing."""
        if not self._blocked_patterns and not self._duplicates_by_token_position:
            return True
        for pattern in (
            url.origin,
            _get_directory_pattern(url),
            _get_url_pattern(url),
            _mask_tokens(url),
        ):
            if trap := self._blocked_patterns.get(pattern):
                self.record_trap(trap, url.href)
                return False
        if self._is_session_duplicate(url):
            self.record_trap(SkipReason.SESSION_IDS, url.href)
            return False
        return True

    def record_page(self, url: Url, signature: PageSignature) -> bool:
        """Record a fetched page, and return whether to follow its links."""
        for pattern in (
            (url.origin, _get_directory_pattern(url), _get_url_pattern(url))
            if self._violation_counts
            else ()
        ):
            self._violation_counts.pop((SkipReason.FAILING, pattern), None)
        if (
            first_url := self._first_url_by_digest.setdefault(signature.digest, url.href)
        ) != url.href:
            self._record_duplicate(url, Url(first_url, first_url))
            return False
        if (masked_url := _mask_tokens(url)) != url.without_fragment:
            self._distinct_content_counts[masked_url] += 1
        if signature.word_hashes is not None:
            url_pattern = _get_url_pattern(url)
            if signature.word_hashes == self._word_hashes_by_pattern.get(url_pattern):
                self._count_violation(SkipReason.CALENDAR, url_pattern, _EMPTY_CALENDAR_THRESHOLD)
            else:
                self._violation_counts.pop((SkipReason.CALENDAR, url_pattern), None)
                self._word_hashes_by_pattern[url_pattern] = signature.word_hashes
        return True

    def record_failure(self, url: Url, error_info: ErrorInfo) -> None:
        if error_info.code is ErrorCode.PRIVATE_ORIGIN:
            self.record_trap(SkipReason.PRIVATE, url.href)
        # At the site root, the directory pattern would block the whole site.
        if error_info.code in _COSTLY_ERROR_CODES:
            pattern = (
                _get_directory_pattern(url) if url.path.count("/") > 1 else _get_url_pattern(url)
            )
            self._count_violation(SkipReason.FAILING, pattern, _COSTLY_ERROR_THRESHOLD)
        if error_info.code in _HOST_ERROR_CODES:
            self._count_violation(SkipReason.FAILING, url.origin, _HOST_ERROR_THRESHOLD)

    def record_trap(self, trap: SkipReason, href: str) -> None:
        count, first_url = self.detected.get(trap, (0, href))
        self.detected[trap] = count + 1, first_url

    def _count_violation(self, trap: SkipReason, pattern: str, threshold: int) -> None:
        self._violation_counts[trap, pattern] += 1
        if self._violation_counts[trap, pattern] >= threshold:
            self._blocked_patterns[pattern] = trap

    def _record_duplicate(self, url: Url, first_url: Url) -> None:
        if _mask_tokens(url) != _mask_tokens(first_url):
            # A directory and its index page are not a trap.
            if url.href.rpartition("/")[0] != first_url.href.rpartition("/")[0]:
                self.record_trap(SkipReason.SAME_PAGE, url.href)
            if _get_url_pattern(url) == _get_url_pattern(first_url) and _CALENDAR_URL.search(
                url.href, len(url.origin)
            ):
                self._count_violation(
                    SkipReason.CALENDAR, _get_url_pattern(url), _EMPTY_CALENDAR_THRESHOLD
                )
            return
        self.record_trap(SkipReason.SESSION_IDS, url.href)
        # A token that has ever distinguished two pages is an id; two ids may both give the same
        # error page.
        if self._distinct_content_counts[_mask_tokens(url)] == 1:
            self._count_violation(
                SkipReason.SESSION_IDS, _mask_tokens(url), _DUPLICATE_THRESHOLD + 1
            )
            self._duplicates_by_token_position[_get_token_position(url)].add(_mask_tokens(url))

    def _is_session_duplicate(self, url: Url) -> bool:
        """A token position that gave duplicates on two pages is irrelevant on all others."""
        is_token_irrelevant = (
            len(self._duplicates_by_token_position.get(_get_token_position(url), ()))
            >= _DUPLICATE_THRESHOLD
        )
        return is_token_irrelevant and self._distinct_content_counts[_mask_tokens(url)] == 1


def _is_endless_path(url: Url) -> bool:
    segments = (
        url.without_fragment[len(url.origin) :].replace("?", "/").replace("&", "/").split("/")
    )
    if len(segments) <= _MAX_SEGMENT_REPEATS + 1:
        return False
    repeats = Counter(
        segment for segment in segments if segment and not segment.isdigit()
    ).most_common(1)
    return url.path.count("/") > _MAX_PATH_DEPTH or any(
        count > _MAX_SEGMENT_REPEATS for _segment, count in repeats
    )


def _get_directory_pattern(url: Url) -> str:
    return url.origin + _DIGITS.sub("0", url.path.rpartition("/")[0]) + "/*"


def _get_url_pattern(url: Url) -> str:
    return url.origin + _DIGITS.sub("0", url.without_fragment[len(url.origin) :])


def _mask_tokens(url: Url) -> str:
    return url.origin + _TOKEN.sub("…", url.without_fragment[len(url.origin) :])


def _get_token_position(url: Url) -> str:
    """Return the origin and the parameter name or path that precedes the first token."""
    return url.origin + " " + re.split(r"[?&;]", _mask_tokens(url).partition("…")[0])[-1]
