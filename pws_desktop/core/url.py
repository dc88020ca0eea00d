"""The URL type: http(s) only, parsed according to the WHATWG URL standard."""

import re
from typing import Self

import ada_url
from msgspec import Struct, field

from pws_desktop.core.errors import PwsError
from pws_desktop.core.hosts import is_private_host
from pws_desktop.core.i18n import _

# Web servers commonly refuse request lines above 8 KB.
MAX_LENGTH = 8192

_TRACKING_PARAMETER = re.compile(
    r"(utm_[^=]*|fbclid|gclid|gclsrc|dclid|gbraid|wbraid|msclkid|yclid|twclid|ttclid|igshid"
    r"|mc_cid|mc_eid|mkt_tok|_ga|_gl|_hsenc|_hsmi|srsltid|ref_src)(=|$)",
    re.IGNORECASE,
)
_PERCENT_ESCAPE = re.compile(r"%([0-9a-fA-F]{2})")
_SAFE_TO_UNESCAPE = re.compile(r"[A-Za-z0-9\-._~()'!*,:@]")
_SCHEMELESS_URL = re.compile(r"([\w-]+(\.[\w-]+)+|localhost|\[[0-9a-fA-F:]+\])(:\d+)?([/?#]|$)")
_AUTHORITY = re.compile(r"(https?://)([^/]*@)?")


class Url(Struct, frozen=True, eq=False):
    """An absolute URL. `href` is its normalized form, and never holds a password."""

    href: str = field(name="href")
    original_text: str = field(name="given")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Url) and self.href == other.href

    def __ne__(self, other: object) -> bool:
        # `Struct` defines its own, which would compare identities.
        return not self == other

    def __hash__(self) -> int:
        return hash(self.href)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Parse `text` as an absolute URL, preserving its spelling for display."""
        text = text.strip()
        url = cls.try_parse(text)
        if url is None:
            truncated_text = text if len(text) <= 80 else text[:80] + "…"
            raise PwsError(
                _("“{text}” is not an http or https address.").format(text=truncated_text)
            )
        is_safe_text = text.isprintable() and "@" not in text and _AUTHORITY.match(text)
        return cls(url.href, text) if is_safe_text else url

    @classmethod
    def from_user_input(cls, text: str) -> Self:
        """Parse user-entered `text`, adding a scheme if it has none."""
        text = text.strip()
        if _SCHEMELESS_URL.match(text) and (http_url := cls.try_parse("http://" + text)):
            text = ("http://" if http_url.is_local else "https://") + text
        return cls.parse(text)

    @classmethod
    def try_parse(cls, reference: str, base: Url | None = None) -> Self | None:
        """Resolve `reference` against `base`, or return None if it is not an http(s) URL."""
        if len(reference) > MAX_LENGTH:
            return None
        try:
            href = (
                ada_url.join_url(base.href, reference) if base else ada_url.normalize_url(reference)
            )
        except ValueError:
            return None
        authority_match = _AUTHORITY.match(href)
        if authority_match is None:
            return None
        href = authority_match[1] + href[authority_match.end() :]
        return cls(href, href)

    @property
    def origin(self) -> str:
        """Scheme, host and port."""
        return self.href[: self.href.index("/", len("https://"))]

    @property
    def host(self) -> str:
        authority = self.origin.partition("://")[2]
        if authority.startswith("["):
            return authority[1 : authority.index("]")]
        return authority.partition(":")[0]

    @property
    def site(self) -> str:
        """The host without a leading "www."."""
        return self.host.removeprefix("www.")

    @property
    def path(self) -> str:
        return self.without_fragment[len(self.origin) :].partition("?")[0]

    @property
    def without_fragment(self) -> str:
        """The URL without its fragment, as requested from the server."""
        return self.href.partition("#")[0]

    @property
    def fragment(self) -> str:
        return self.href.partition("#")[2]

    @property
    def is_local(self) -> bool:
        """Whether the host is loopback or private, determined without a DNS lookup."""
        return is_private_host(self.host)

    @property
    def key(self) -> str:
        """The canonical form: URLs with equal keys identify the same page."""
        location, _separator, query = self.without_fragment.partition("?")
        key = _PERCENT_ESCAPE.sub(_normalize_escape, location)
        if parameters := [
            pair for pair in query.split("&") if pair and not _TRACKING_PARAMETER.match(pair)
        ]:
            key += "?" + "&".join(parameters)
        # Single-page apps route by the fragment.
        if self.fragment.startswith(("/", "!")) and self.fragment.strip("/!"):
            key += "#" + self.fragment
        return key

    def __str__(self) -> str:
        return self.original_text


def _normalize_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16))
    return character if _SAFE_TO_UNESCAPE.match(character) else escape[0].upper()
