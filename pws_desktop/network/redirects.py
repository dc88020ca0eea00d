"""Resolves redirects, and decides which headers, cookies and body are forwarded."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.http import Request

if TYPE_CHECKING:
    from http.cookiejar import CookieJar

_REDIRECT_STATUSES = frozenset({301, 302, 303, 307, 308})
_BODY_PRESERVING_STATUSES = frozenset({307, 308})
_PERMANENT_STATUSES = frozenset({301, 308})
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[^\0\r\n\u0100-\U0010ffff]*")
_SCHEME = re.compile(r"(?!https?:)[a-z][a-z0-9+.-]{0,30}:", re.IGNORECASE | re.ASCII)


def is_redirect(status: int, headers: Mapping[str, str]) -> bool:
    return status in _REDIRECT_STATUSES and "location" in headers


class RedirectChain:
    """One request's state across redirects. Without a jar, its cookies are discarded after.

    Status 301, 302 and 303 turn a POST into a GET. 307 and 308 resend the body, within its origin.
    The request's own headers are dropped once a redirect leaves their origin.
    """

    def __init__(self, request: Request) -> None:
        for name, value in request.headers.items():
            if not (_HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value)):
                # The value may be an API key, so the message omits it.
                detail = _("the header “{name}” cannot be sent").format(name=name)
                raise ItemError(ErrorCode.INTERNAL, detail)
        self.url = request.url
        self.body = request.body
        self.ignores_robots = request.ignores_robots
        self._referrer = request.referrer
        self.moved_to: Url | None = None
        self._is_permanent = True
        self._jar = request.cookie_jar
        self._request_headers = {name.lower(): value for name, value in request.headers.items()}
        # Keyed by explicit port, since another port is often another service on the same host.
        self._temporary_jars: dict[int | None, CookieJar] = {}

    @property
    def has_persistent_jar(self) -> bool:
        return self._jar is not None

    @property
    def headers(self) -> Mapping[str, str]:
        if (jar := self._get_jar()) is None:
            return self._request_headers
        # The cookie modules are slow to import, and most requests have no jar.
        from pws_desktop.network.cookies import build_cookie_header

        if not (cookies := build_cookie_header(jar, self.url)):
            return self._request_headers
        pairs = filter(None, (self._request_headers.get("cookie"), cookies))
        return {**self._request_headers, "cookie": "; ".join(pairs)}

    @property
    def referrer_headers(self) -> Mapping[str, str]:
        """The Referer header under the browsers' default, strict-origin-when-cross-origin."""
        if (referrer := self._referrer) is None:
            return {}
        if referrer.origin == self.url.origin:
            return {"referer": referrer.without_fragment}
        is_downgrade = referrer.origin.startswith("https:") and self.url.origin.startswith("http:")
        # The name of a private host is not disclosed to a public one.
        if is_downgrade or (referrer.is_local and not self.url.is_local):
            return {}
        return {"referer": f"{referrer.origin}/"}

    def save_cookies(self, set_cookies: list[str]) -> None:
        if not set_cookies:
            return
        from pws_desktop.network.cookies import create_cookie_jar, store_cookies

        if (jar := self._get_jar()) is None:
            jar = self._temporary_jars[urlsplit(self.url.origin).port] = create_cookie_jar(())
        store_cookies(jar, self.url, set_cookies)

    def follow_redirect(self, status: int, location: str) -> None:
        reference = _decode_location(location)
        if self.url.fragment and "#" not in reference:
            reference += "#" + self.url.fragment
        target = Url.try_parse(reference, self.url)
        if target is None:
            scheme = _SCHEME.match(reference)
            raise ItemError(ErrorCode.BAD_REDIRECT, scheme[0] if scheme else _("it cannot be read"))
        if self.body is not None and status not in _BODY_PRESERVING_STATUSES:
            self.body = None
            self._request_headers.pop("content-type", None)
            self._request_headers.pop("content-length", None)
        if target.origin != self.url.origin:
            if self.body is not None:
                raise ItemError(ErrorCode.BAD_REDIRECT, _("it would send the form to another site"))
            # Drop them permanently: another origin must not direct requests that carry this one's
            # key.
            self._request_headers = {}
        self.url = target
        self._is_permanent &= status in _PERMANENT_STATUSES
        if self._is_permanent:
            self.moved_to = target

    def _get_jar(self) -> CookieJar | None:
        if self._jar is not None or not self._temporary_jars:
            return self._jar
        return self._temporary_jars.get(urlsplit(self.url.origin).port)


def _decode_location(location: str) -> str:
    """Headers are read as Latin-1, but servers send UTF-8 or bytes to be echoed unchanged."""
    try:
        return location.encode("latin-1").decode()
    except UnicodeError:
        return re.sub(r"[\x80-\xff]", lambda byte: quote(byte[0], encoding="latin-1"), location)
