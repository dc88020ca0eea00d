"""Remove credentials from URLs and from text, before either leaves the computer."""

import re
from collections.abc import Iterable, Iterator
from copy import replace
from dataclasses import dataclass, fields, is_dataclass
from enum import Enum
from typing import Any, cast
from urllib.parse import quote, unquote

from msgspec import Struct

from pws_desktop.models.site_descriptions import SiteDescription
from pws_desktop.scraping.secret_detection import (
    is_content_parameter,
    is_secret_parameter,
    is_secret_segment,
)

REDACTED = "REDACTED"

# A URL or a bare query, in plain text or in HTML that may be escaped more than once.
_URL_IN_TEXT = re.compile(
    r"(?:https?://|\?(?=[\w.%-]{1,64}=))"
    r"(?:(?!&(?:amp;)*(?:quot|lt|gt|#34|#39);)[^\s<>\"“”«»])+",
    re.IGNORECASE,
)
_URL_PARTS = re.compile(r"(?:(https?://)(?:[^/?#]*@)?([^/?#]*))?([^?#]*)(.*)", re.I | re.DOTALL)
_PARAMETER = re.compile(r"(&(?:amp;)*|[?#;])([^?#&;]*)")
# ASP.NET's session without cookies.
_SESSION_SEGMENT = re.compile(r"/\((?:[A-Z]\([\w-]+\))+\)(?=/|$)", re.IGNORECASE)
# A word, a short number or a date also occurs in text that has nothing to do with the key.
_COMMON_VALUE = re.compile(r".{0,5}|[A-Z]?[a-z]{0,11}|[\d.:-]{0,10}", re.DOTALL)


def redact_url(url: str, *, is_strict: bool = False) -> str:
    """Remove userinfo and secret parameters, and replace secret path segments with REDACTED.

    `is_strict` is for a URL that the user configured, whose path is likelier to hold a key.
    """
    origin, path, suffix = _split_url(url)
    segments = [
        REDACTED if is_secret else segment
        for segment, is_secret in _classify_segments(path, is_strict)
    ]
    location, mark, fragment = suffix.partition("#")
    route, query_mark, fragment_query = fragment.partition("?")
    if route.startswith(("/", "!/")):
        route = "/".join(
            REDACTED if is_secret else segment
            for segment, is_secret in _classify_segments(route, is_strict)
        )
        fragment = mark + route + _filter_parameters(query_mark + fragment_query)
    else:
        fragment = _filter_parameters(mark + fragment)
    return origin + "/".join(segments) + _filter_parameters(location) + fragment


def minimize_url(url: str) -> str:
    """Return `url` strictly redacted, with no fragment and only parameters that select content."""
    location, _mark, query = redact_url(url.partition("#")[0], is_strict=True).partition("?")
    pairs = re.split("[&;?]", query)
    kept_pairs = [pair for pair in pairs if is_content_parameter(pair.partition("=")[0])]
    return f"{location}?{'&'.join(kept_pairs)}" if kept_pairs else location


def find_secrets(url: str) -> Iterator[str]:
    """Yield the values that strict redaction takes out of `url`."""
    _origin, path, suffix = _split_url(url)
    yield from (segment for segment, is_secret in _classify_segments(path, True) if is_secret)
    for _separator, pair in _PARAMETER.findall(suffix):
        name, _equals, value = pair.partition("=")
        if is_secret_parameter(name, value):
            yield value or name


def find_description_secrets(description: SiteDescription) -> Iterator[str]:
    yield from find_secrets(description.final_url)
    for step in description.steps:
        yield from find_secrets(step.url)
    for site_input in description.inputs:
        if not site_input.choices and is_secret_parameter(
            site_input.control_name, site_input.default
        ):
            yield site_input.default


@dataclass(frozen=True, slots=True)
class Redactor:
    """It redacts every URL, and also `secrets` wherever they occur, since sites echo keys."""

    secrets: tuple[str, ...] = ()

    @classmethod
    def from_secrets(cls, values: Iterable[str]) -> Redactor:
        spellings = {
            spelling
            for value in values
            if not _COMMON_VALUE.fullmatch(value)
            for spelling in (value, unquote(value), quote(unquote(value), safe=""))
        }
        return cls(tuple(sorted(spellings, key=lambda value: (-len(value), value))))

    def redact_text(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, REDACTED)
        return _URL_IN_TEXT.sub(_redact_match, text)

    def redact_value[T](self, value: T) -> T:
        """Redact each string in `value`, through structs, dataclasses, tuples, lists and dicts."""
        result: Any = value
        if isinstance(value, Enum):
            return value
        if isinstance(value, str):
            result = self.redact_text(value)
        elif isinstance(value, tuple | list):
            result = type(value)(map(self.redact_value, value))
        elif isinstance(value, dict):
            result = {key: self.redact_value(item) for key, item in value.items()}
        elif isinstance(value, Struct) or is_dataclass(value):
            names = getattr(value, "__struct_fields__", None) or [f.name for f in fields(result)]
            result = replace(result, **{n: self.redact_value(getattr(value, n)) for n in names})
        return cast(T, result)


def _redact_match(match: re.Match[str]) -> str:
    url = match[0].rstrip(".,:;!?)]'’")
    return redact_url(url) + match[0][len(url) :]


def _split_url(url: str) -> tuple[str, str, str]:
    """Return the origin without userinfo, the path, and the query with the fragment."""
    match = _URL_PARTS.fullmatch(url)
    assert match is not None
    scheme, host, path, suffix = match.groups("")
    # Matrix parameters, as in ";jsessionid=1".
    path = re.sub(r";[^/]*", lambda m: _filter_parameters(m[0]), path)
    return scheme + host, _SESSION_SEGMENT.sub("", path), suffix


def _classify_segments(path: str, is_strict: bool) -> Iterator[tuple[str, bool]]:
    """Yield each segment of `path` with whether it is secret."""
    segments = path.split("/")
    for previous, segment in zip(["", *segments], segments, strict=False):
        is_secret = is_secret_segment(segment, previous, is_strict=is_strict)
        pairs = re.findall(r"(?<![\w.-])([\w.-]+)=([^&,]*)", segment)
        yield segment, is_secret or any(is_secret_parameter(*pair) for pair in pairs)


def _filter_parameters(text: str) -> str:
    """Return `text`, which starts with a separator or is empty, without its secret parameters."""
    kept_text = ""
    for separator, pair in _PARAMETER.findall(text):
        name, _equals, value = pair.partition("=")
        # Too little of a truncated value may be left to classify it.
        is_truncated = pair.endswith("…")
        if not (is_truncated or REDACTED in pair or is_secret_parameter(name, value)):
            kept_text += (separator if kept_text else text[0]) + pair
    return kept_text
