"""Decodes HTML character references in untrusted text."""

import html
import re

# Longer than any code point. `int` raises ValueError for thousands of digits.
_OVERLONG_REFERENCE = re.compile(r"&#[0-9]{32,};?")


def unescape_html(text: str) -> str:
    return html.unescape(_OVERLONG_REFERENCE.sub("\ufffd", text)) if "&" in text else text
