"""Parses the JSON-LD in a script element."""

import json
import re

# Sites wrap the JSON in CDATA or HTML comments, themselves inside JavaScript comments.
_WRAPPER_START = re.compile(r"(?:\s|//|/\*|\*/|<!\[CDATA\[|<!--)*+")
_DECODER = json.JSONDecoder(strict=False, parse_float=str, parse_int=str)


def parse_json_ld(source: str) -> object:
    """Return the first JSON value in `source`, with numbers as strings, or None if invalid."""
    try:
        return _DECODER.raw_decode(_WRAPPER_START.sub("", source, count=1))[0]
    except ValueError, RecursionError:
        return None
