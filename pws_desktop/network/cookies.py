"""Stores cookies in `http.cookiejar`, and converts them to and from `Cookie` values."""

import re
import urllib.request
from collections.abc import Iterable
from email.message import Message
from http import cookiejar
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any
from urllib.parse import quote, unquote

from pws_desktop.core.url import Url
from pws_desktop.models.http import Cookie

# The jar would store `nas` as `nas.local`, which is another host. `.invalid` is reserved.
_DOTLESS_SUFFIX = ".dotless.invalid"
_IPV4 = re.compile(r"[\d.]+")
_DOMAIN_ATTRIBUTE = re.compile(r";\s*domain\s*=[^;]*", re.IGNORECASE)
_HTTP_ONLY_ATTRIBUTE = re.compile(r";\s*httponly\s*(?=;|$)", re.IGNORECASE)
_INVALID_CHARACTERS = re.compile(r"[\0\r\n;\u0100-\U0010ffff]")
# The maximum cookie size that browsers accept.
_MAX_COOKIE_BYTES = 4096


class _StrictCookiePolicy(DefaultCookiePolicy):
    def __init__(self) -> None:
        # By default a host-only cookie is also sent to subdomains, and one can be set for `.co.uk`.
        super().__init__(strict_ns_domain=self.DomainStrictNonDomain, strict_domain=True)

    def return_ok(self, cookie: cookiejar.Cookie, request: urllib.request.Request) -> bool:
        pair = cookie.name + (cookie.value or "")
        is_valid = len(pair) <= _MAX_COOKIE_BYTES and not _INVALID_CHARACTERS.search(pair)
        return is_valid and super().return_ok(cookie, request)


class _SetCookieResponse:
    """The part of the response interface that `CookieJar.extract_cookies` uses."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._headers = Message()
        for line in lines:
            self._headers["Set-Cookie"] = line

    def info(self) -> Message:
        return self._headers


def create_cookie_jar(cookies: Iterable[Cookie]) -> CookieJar:
    jar = CookieJar(_StrictCookiePolicy())
    for cookie in cookies:
        includes_subdomains = cookie.domain.startswith(".")
        jar.set_cookie(
            cookiejar.Cookie(
                version=0,
                name=cookie.name,
                value=cookie.value,
                port=None,
                port_specified=False,
                domain="." * includes_subdomains + _to_jar_domain(cookie.domain.removeprefix(".")),
                domain_specified=includes_subdomains,
                domain_initial_dot=includes_subdomains,
                path=cookie.path or "/",
                path_specified=True,
                secure=cookie.secure,
                expires=None if cookie.expires is None else int(cookie.expires),
                discard=cookie.expires is None,
                comment=None,
                comment_url=None,
                rest={"HttpOnly": ""} if cookie.http_only else {},
            )
        )
    return jar


def list_cookies(jar: CookieJar) -> list[Cookie]:
    """Return the unexpired cookies in `jar`."""
    return [
        Cookie(
            name=cookie.name,
            value=cookie.value or "",
            domain=unquote(cookie.domain.removesuffix(_DOTLESS_SUFFIX)),
            path=cookie.path,
            secure=cookie.secure,
            http_only=cookie.has_nonstandard_attr("HttpOnly"),
            expires=None if cookie.expires is None else float(cookie.expires),
        )
        for cookie in jar
        if not cookie.is_expired()
    ]


def build_cookie_header(jar: CookieJar, url: Url) -> str:
    """Return the Cookie header value for `url`, or an empty string."""
    request = _create_urllib_request(url)
    # Apply the same policy to a jar that `create_cookie_jar` did not create.
    jar.set_policy(_StrictCookiePolicy())
    jar.add_cookie_header(request)
    return request.get_header("Cookie", "")


def store_cookies(jar: CookieJar, url: Url, lines: Iterable[str]) -> None:
    if "." not in url.host or _IPV4.fullmatch(url.host):
        # Such a host has no parent domain, so its cookies are host-only.
        lines = (_DOMAIN_ATTRIBUTE.sub("", line) for line in lines)
    # The jar matches this attribute case-sensitively.
    response: Any = _SetCookieResponse(
        _HTTP_ONLY_ATTRIBUTE.sub("; HttpOnly", line) for line in lines
    )
    jar.set_policy(_StrictCookiePolicy())
    jar.extract_cookies(response, _create_urllib_request(url))


def _create_urllib_request(url: Url) -> urllib.request.Request:
    scheme = url.origin.partition(":")[0]
    return urllib.request.Request(f"{scheme}://{_to_jar_domain(url.host)}{url.path}")


def _to_jar_domain(host: str) -> str:
    return (host if "." in host else quote(host.strip("[]")) + _DOTLESS_SUFFIX).lower()
