"""Renders a JSON response as HTML, so it can be displayed and scraped like a page."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, NoReturn

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url

# At these limits a tree takes a few seconds to build and display.
MAX_JSON_LENGTH = 5_000_000
MAX_JSON_VALUES = 50_000
# The maximum number of keys in a locator.
MAX_JSON_DEPTH = 32
_JSON_TYPE = re.compile(r"(application|text)/([\w.-]+\+)?json")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_URL = re.compile(r"https?://\S+")


class _JsonNumber(str):
    """A number's source text. A float would round long ids and drop the 0 of 1.50."""


class _JsonLine(NamedTuple):
    """A leaf, or the start of an array or an object."""

    kind: str
    # ASCII-escaped, so that HTML parsing does not alter it.
    key: str
    label: str
    text: str = ""
    link: str = ""
    size: int = 0
    is_flat: bool = False


def render_json_page(mime: str, text: str, url: Url) -> str | None:
    """Return the HTML for `text`, or None if it is not JSON. Accepts `text/plain` too."""
    is_declared = _JSON_TYPE.fullmatch(mime) is not None
    text = text.lstrip("\ufeff \t\r\n")
    if not is_declared and not (mime == "text/plain" and text.startswith(("{", "["))):
        return None
    if len(text) > MAX_JSON_LENGTH:
        _raise_too_large(_("JSON of more than {most} characters"), MAX_JSON_LENGTH)
    try:
        data = json.loads(
            text, parse_int=_JsonNumber, parse_float=_JsonNumber, parse_constant=lambda _name: None
        )
    except RecursionError:
        _raise_too_deep()
    except json.JSONDecodeError as error:
        if not is_declared:
            return None
        message = _("not JSON at line {line}, column {column}")
        raise ItemError(
            ErrorCode.MALFORMED, message.format(line=error.lineno, column=error.colno)
        ) from None
    line_iterator = _iter_lines(data, "", 0)
    # An array or object takes two lines, so this many suffice to detect the limit.
    lines = list(islice(line_iterator, 2 * MAX_JSON_VALUES + 2))
    if len(lines) - lines.count(None) > MAX_JSON_VALUES:
        _raise_too_large(_("JSON with more than {most} values"), MAX_JSON_VALUES)
    from pws_desktop.markup.templates import render_template

    return render_template("json.html", title=url.site + url.path.partition(";")[0], lines=lines)


def _iter_lines(value: object, key: str, depth: int) -> Iterator[_JsonLine | None]:
    """Yield lines in document order. None ends an array or an object."""
    if depth > MAX_JSON_DEPTH:
        _raise_too_deep()
    names = json.dumps(key), _replace_unprintable(key)
    if isinstance(value, dict):
        yield _JsonLine("object", *names, size=len(value))
        for name, child in value.items():
            yield from _iter_lines(child, name, depth + 1)
        yield None
    elif isinstance(value, list):
        is_flat = not any(isinstance(child, dict | list) for child in value)
        yield _JsonLine("array", *names, size=len(value), is_flat=is_flat)
        for index, child in enumerate(value):
            yield from _iter_lines(child, str(index), depth + 1)
        yield None
    elif isinstance(value, _JsonNumber):
        yield _JsonLine("number", *names, value)
    elif isinstance(value, str):
        text = _replace_unprintable(value)
        yield _JsonLine("string", *names, text, text if _URL.fullmatch(text) else "")
    else:
        yield _JsonLine("null" if value is None else "boolean", *names, json.dumps(value))


def _replace_unprintable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def _raise_too_deep() -> NoReturn:
    _raise_too_large(_("JSON nested more than {most} levels deep"), MAX_JSON_DEPTH)


def _raise_too_large(message: str, limit: int) -> NoReturn:
    raise ItemError(ErrorCode.TOO_LARGE, message.format(most=f"{limit:,}")) from None
