"""Remove session ids and secrets from URLs."""

import re
from urllib.parse import parse_qsl, urlencode

from pws_desktop.core.url import Url

_SESSION_NAMES = (
    r"sid|\w*sess(ion)?([_-]?(id|key|token))?|cfid|cftoken|_?[cx]srf\w*|nonce|\w*passw(or)?d|pwd?"
)
_SECRET_NAMES = r"[\w-]*(token|secret|signature)|auth[nz]?|((api|access|auth)[_-]?)?key|sig"
# Short numbers are not session ids: "sid=12" is a story id and "session=3" a conference session.
_SHORT_NUMERIC_ID = re.compile(r"(sid|session)=\d{1,7}", re.IGNORECASE)
_PATH_SESSION_ID = re.compile(r";\w*sess\w*=[^/?#]*|/\(S\(\w+\)\)", re.IGNORECASE)


def is_secret_name(name: str) -> bool:
    return re.fullmatch(f"{_SESSION_NAMES}|{_SECRET_NAMES}", name, re.IGNORECASE) is not None


def strip_session(url: Url) -> str:
    return _strip_parameters(url, _SESSION_NAMES)


def strip_secrets(url: Url) -> str:
    return _strip_parameters(url, f"{_SESSION_NAMES}|{_SECRET_NAMES}")


def get_clean_path(url: Url) -> str:
    """Return the path of `url` without an embedded session id."""
    return _PATH_SESSION_ID.sub("", url.path)


def parse_query(url: Url, encoding: str = "utf-8") -> list[tuple[str, str]]:
    return parse_qsl(
        url.without_fragment.partition("?")[2], keep_blank_values=True, encoding=encoding
    )


def replace_query_values(url: Url, values: dict[str, str]) -> Url:
    """Return `url` with the parameters in `values` replaced, and the others unchanged."""
    location, _separator, query = url.without_fragment.partition("?")

    def replace_pair(pair: str) -> str:
        for name, old in parse_qsl(pair, keep_blank_values=True):
            if values.get(name, old) != old:
                return urlencode({name: values[name]})
        return pair

    if not query:
        return url
    fragment = f"#{url.fragment}" if url.fragment else ""
    return Url.parse(f"{location}?{'&'.join(map(replace_pair, query.split('&')))}{fragment}")


def _strip_parameters(url: Url, name_pattern: str) -> str:
    def is_public(pair: str) -> bool:
        is_match = re.fullmatch(name_pattern, pair.partition("=")[0], re.IGNORECASE)
        return bool(pair) and (not is_match or _SHORT_NUMERIC_ID.fullmatch(pair) is not None)

    query = "&".join(filter(is_public, url.without_fragment.partition("?")[2].split("&")))
    fragment = "" if "token=" in url.fragment else url.fragment
    return (
        url.origin + get_clean_path(url) + (query and f"?{query}") + (fragment and f"#{fragment}")
    )
