"""Build search requests from keywords, removing anything that acts as a query operator."""

import re
from collections.abc import Mapping, Sequence
from urllib.parse import parse_qsl, quote, urlencode

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.http import Request, RequestPurpose

# Wikipedia rejects queries above 300 characters. The remainder is reserved for quotes and ORs.
_MAX_CHARACTERS = 180
_MAX_KEYWORDS = 16
# An estimate, not measured: a small index has few matches for more required words.
_MAX_REQUIRED_WORDS = 3

# Characters that some service treats as syntax. C++, C#, .NET and COVID-19 are unaffected.
_OPERATOR_CHARACTERS = re.compile(r'["“”„«»\\:!?*~^|<>=()\[\]{},\x00-\x1f\x7f\ud800-\udfff]')
_BOOLEAN_OPERATORS = {"AND", "OR", "NOT", "ANDNOT"}


def sanitize_keywords(keywords: Sequence[str]) -> list[str]:
    """Return `keywords` without operators, as many as fit in one query."""
    phrases: list[str] = []
    remaining_length = _MAX_CHARACTERS
    for keyword in keywords:
        phrase = _strip_operators(keyword)[:_MAX_CHARACTERS].strip()
        if phrase and phrase not in phrases and len(phrase) <= remaining_length:
            phrases.append(phrase)
            remaining_length -= len(phrase)
    if not phrases:
        raise PwsError(_("The keywords hold no word to search for."))
    return phrases[:_MAX_KEYWORDS]


def build_short_query(keywords: Sequence[str]) -> str:
    """For engines that require every term: the first keyword, plus more while short."""
    query, *others = sanitize_keywords(keywords)
    for phrase in others:
        if len(f"{query} {phrase}".split()) > _MAX_REQUIRED_WORDS:
            break
        query += f" {phrase}"
    return query


def split_query_words(keywords: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the first keyword's words as required, and the other words as optional."""
    first, *others = sanitize_keywords(keywords)
    required = first.lower().split()
    optional = dict.fromkeys(" ".join(others).lower().split())
    return required, [word for word in optional if word not in required]


def build_api_request(
    base_url: Url,
    path: str,
    parameters: Mapping[str, str | int],
    headers: Mapping[str, str] | None = None,
    defaults: Mapping[str, str] | None = None,
) -> Request:
    """Build a request for `path` under `base_url`, whose parameters override `defaults`."""
    base_parameters = dict(parse_qsl(base_url.without_fragment.partition("?")[2]))
    query = urlencode({**(defaults or {}), **base_parameters, **parameters}, quote_via=quote)
    url = Url.parse(f"{base_url.origin}{base_url.path.rstrip('/')}/{path}?{query}")
    return Request(url, RequestPurpose.API, headers or {})


def _strip_operators(keyword: str) -> str:
    words = (word.lstrip("+-") for word in _OPERATOR_CHARACTERS.sub(" ", keyword).split())
    return " ".join(
        word.lower() if word in _BOOLEAN_OPERATORS else word
        for word in words
        if any(map(str.isalnum, word))
    )
