"""HTTP requests, responses, cookies and the network policy."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING

from pws_desktop.core.errors import ErrorCode, ErrorInfo, ItemError
from pws_desktop.core.url import Url

if TYPE_CHECKING:
    from http.cookiejar import CookieJar

_ERROR_CODE_BY_STATUS = {
    401: ErrorCode.BLOCKED,
    403: ErrorCode.BLOCKED,
    404: ErrorCode.GONE,
    410: ErrorCode.GONE,
    429: ErrorCode.THROTTLED,
    451: ErrorCode.BLOCKED,
}


class RequestPurpose(Enum):
    """The type of a request, which selects its politeness rules and limits."""

    PAGE = auto()
    ASSET = auto()
    API = auto()
    FEED = auto()  # intended for programs, so robots.txt is not checked
    REPLAY = auto()  # a step that the user recorded


@dataclass(frozen=True, slots=True)
class Cookie:
    name: str
    value: str = field(repr=False)
    # A leading dot includes subdomains.
    domain: str
    path: str = "/"
    secure: bool = False
    http_only: bool = False
    # Unix time, or None for a session cookie.
    expires: float | None = None

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.domain, self.path, self.name


@dataclass(frozen=True, slots=True)
class Request:
    url: Url
    purpose: RequestPurpose = RequestPurpose.PAGE
    headers: Mapping[str, str] = field(default_factory=dict)
    # Any body, even an empty one, makes the request a POST. The caller sets Content-Type.
    body: bytes | None = field(default=None, repr=False)
    # Read and updated at every redirect. Excluded from repr, which would show cookie values.
    cookie_jar: CookieJar | None = field(default=None, repr=False)
    # Minimum seconds since the host's last request. Overrides the setting, also on loopback.
    delay: float | None = None
    # For a page that the user asked for, since robots.txt addresses crawlers.
    ignores_robots: bool = False
    # The page that references `url`. The Referer header is derived from it at each redirect.
    referrer: Url | None = None


@dataclass(frozen=True, slots=True)
class Response:
    """A final response: `url` is the URL after redirects; header names are lowercase."""

    url: Url
    status: int
    headers: Mapping[str, str]
    body: bytes = field(repr=False)
    # The last URL reached through permanent redirects only.
    permanent_url: Url | None = None

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "")

    @property
    def error(self) -> ErrorInfo | None:
        if 200 <= self.status < 300:
            return None
        return ErrorInfo(
            _ERROR_CODE_BY_STATUS.get(self.status, ErrorCode.HTTP_ERROR), f"HTTP {self.status}"
        )

    def raise_for_status(self) -> None:
        if error := self.error:
            raise ItemError(error.code, error.detail)


@dataclass(frozen=True, slots=True)
class NetworkPolicy:
    """Restrictions that apply to both the HTTP client and the embedded browser."""

    offline: bool = False
    # Origins that the user entered, which may therefore be private or loopback.
    allowed_origins: frozenset[str] = frozenset()
    # Minimum seconds between two page requests to one host.
    delay: float = 1.0
    loopback_delay: float = 0.0
