"""Sanitizes untrusted text for display in a label, a list or a terminal."""

import re

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _

# About three lines in the page list.
MAX_LINE_LENGTH = 400
MAX_NAME_LENGTH = 100
_INVALID_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_WHITESPACE_OR_CONTROL = re.compile(
    r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]+"
)


def sanitize_line(text: str, limit: int = MAX_LINE_LENGTH) -> str:
    """Return `text` as one line of at most `limit` characters, without control characters."""
    text = _WHITESPACE_OR_CONTROL.sub(" ", text.lstrip()[: 20 * limit]).strip()
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def strip_invalid_characters(text: str) -> str:
    """Remove characters that XML forbids, lone surrogates and terminal control codes."""
    return _INVALID_CHARACTERS.sub("", text)


def validate_name(text: str) -> str:
    """Return a sanitized user-chosen name. Raise PwsError if it is empty or too long."""
    if not 0 < len(name := sanitize_line(text)) <= MAX_NAME_LENGTH:
        message = _("A name must be one line of 1 to {most} characters.")
        raise PwsError(message.format(most=MAX_NAME_LENGTH))
    return name
