"""Decide whether a URL parameter or path segment may be a credential, by name and by value."""

import re
from urllib.parse import unquote

from pws_desktop.scraping.url_sanitizer import is_secret_name

_CREDENTIAL_NAME = re.compile(
    r"(?!(sort|order|group)[_-]?key)[\w.-]*(key|token|secret|signature|credentials?|jwt|hmac"
    r"|pass(w(or)?d|code|phrase)|sess(ion)?([_-]?id)?|[cx]srf|nonce|e-?mail)\d*"
    r"|([\w.-]*[_.-])?(sid|sig|o?auth|pass|pwd?|pin|otp|authorization|bearer|ticket|licen[cs]e)"
    r"|(app|application|client|api|access|auth)[_-]?(id|code)|api|ak|ssid|oscsid|zenid"
    r"|aspsessionid\w*|x-(amz|goog)-[\w-]+",
    re.IGNORECASE,
)
# With a short number as the value, these identify a story or an application.
_SERIAL_PARAMETER = re.compile(r"(sid|session|app_?id)=\d{1,7}", re.IGNORECASE)
# Names that select content. Their values are often short random identifiers, such as a video's.
_CONTENT_NAME = re.compile(
    r"id|p|page|q|query|s|search|v|t|title|item|product|sku|asin|article|story|topic|category|tag"
    r"|sort|order|lang|symbol|city|date|(item|product|article|story|topic)_?id",
    re.IGNORECASE,
)
_KEY_FORMAT = re.compile(
    r"\b(eyJ[\w-]{4,}|[sprw]k[_-](live|test|proj)[_-]|sk-[\w-]{20}|gh[pousr]_\w{8}|github_pat_"
    r"|glpat-|xox[a-z]-|AKIA[A-Z0-9]{12}|AIza[\w-]{20}|bot\d+:[\w-]{8})"
)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_CLASS_CHANGE = re.compile(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z])")
# A publisher's "some-head-line-<hash>".
_SLUG = re.compile(r"([A-Za-z]?[a-z]{1,15}[-_]|\d{1,4}[-_]){3}")
# The segment after one of these is a credential, or else a public hash.
_CREDENTIAL_PREFIX = re.compile(r"(api|access|auth)?[_-]?(key|token|secret)|auth", re.IGNORECASE)
_HASH_PREFIXES = frozenset({"commit", "commits", "blob", "tree", "channel", "paper", "hash"})

# Most keys have 16 characters or more, and most public identifiers in paths fewer than 20.
_MIN_SHORT_KEY_LENGTH, _MIN_KEY_LENGTH, _MIN_PATH_KEY_LENGTH = 10, 16, 20
# Random base 62 changes class at 45% of its characters, and CamelCase at about 20%.
_MIN_CLASS_CHANGE_RATIO = 0.3


def is_content_parameter(name: str) -> bool:
    return _CONTENT_NAME.fullmatch(name) is not None


def is_secret_parameter(name: str, value: str) -> bool:
    """`name` and `value` may be percent-encoded, and `value` may be another URL."""
    name, value = unquote(name), unquote(unquote(value))
    if _SERIAL_PARAMETER.fullmatch(f"{name}={value}"):
        return False
    nested_names = re.findall(r"(?<![\w.-])([\w.-]+)[\"']?[=:]", value)
    min_length = _MIN_KEY_LENGTH if is_content_parameter(name) else _MIN_SHORT_KEY_LENGTH
    return (
        any(map(_is_credential_name, [*re.findall(r"[\w.-]+", name), *nested_names]))
        or re.search(r"://[^/]*@", value) is not None
        or _UUID.search(value) is not None
        or _is_random(value, min_length)
        or _is_random(name, _MIN_PATH_KEY_LENGTH if value else _MIN_KEY_LENGTH)
    )


def is_secret_segment(segment: str, previous_segment: str, *, is_strict: bool) -> bool:
    """Unless `is_strict`, the usual forms of an article's public identifier are not secret."""
    segment = unquote(segment)
    if _KEY_FORMAT.search(segment):
        return True
    if _CREDENTIAL_PREFIX.fullmatch(previous_segment) and (
        is_strict or not re.fullmatch(r"[a-z_.-]*|\d{1,7}", segment)
    ):
        return bool(segment)
    if is_strict and _UUID.search(segment):
        return True
    if _SLUG.match(segment) or previous_segment in _HASH_PREFIXES:
        return False
    if is_strict:
        return _is_random(segment, _MIN_KEY_LENGTH)
    return _is_random(_UUID.sub("", segment), _MIN_PATH_KEY_LENGTH)


def _is_credential_name(name: str) -> bool:
    return len(name) <= 64 and (is_secret_name(name) or bool(_CREDENTIAL_NAME.fullmatch(name)))


def _is_random(text: str, min_length: int) -> bool:
    """Return whether `text` holds a generated string of at least `min_length` characters."""
    long_runs = re.findall(f"[A-Za-z0-9]{{{max(min_length, _MIN_KEY_LENGTH)},}}", text)
    return (
        _KEY_FORMAT.search(text) is not None
        or any(not (run.isdigit() or run.isalpha()) for run in long_runs)
        or any(
            len(_CLASS_CHANGE.findall(run)) >= _MIN_CLASS_CHANGE_RATIO * len(run)
            for run in re.findall(f"[A-Za-z0-9_-]{{{min_length},}}", text)
        )
    )
