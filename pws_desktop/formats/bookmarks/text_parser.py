"""Parses plain-text URL lists: bare URLs, URLs with a title, and Markdown links."""

import re

from pws_desktop.core.i18n import _
from pws_desktop.formats.bookmarks.collector import BookmarkCollector

_COMMENT_PREFIXES = ("#", "//", ";", "```")
# Repeated groups are atomic, since Python before 3.11.5 matches possessive ones wrongly.
_BULLET = re.compile(r"(?>(?:(?:[-*+•>]|\d{1,6}[.)]|\[[ xX]\])\s++)*)")
_TRAILING_COMMENT = re.compile(r"\s#\s.*")
_LINK = re.compile(
    r"""\[(?P<title>(?>(?:[^\[\]]++|\[[^\[\]]*+\])*))\]
        \(<?(?P<target>(?>(?:[^\s()<>\[]++|\([^\s()]*+\)|\[(?![^\s\[\]]*+\]\())+))>?
        (?:\s++"[^"]*+")?\)
    |(?P<bare>
        (?:(?<![\w+-])[a-z][\w+-]*+://|(?<![\w./@-])www\.|^(?:mailto|javascript|about|data):
        # With no scheme, only a line's first word is taken for a host.
        |^["'<]?(?:(?>(?:[\w-]++\.)+)[^\W\d_]{2}[\w-]*+|localhost|\d++(?:\.\d++){3})(?![\w@]))
        (?>(?:[^\s<>"“”,;|]++|[,;|](?!https?://))*))""",
    re.IGNORECASE | re.VERBOSE,
)
_TITLE_DELIMITERS = ' \t-–—|:,;<>"“”'
_OPENING_DELIMITERS = {")": "(", "]": "[", "'": "'", "’": "‘", "`": "`", "*": "*"}


def parse_text_bookmarks(text: str, collector: BookmarkCollector) -> None:
    for line in map(str.strip, text.splitlines()):
        if not line or line.startswith(_COMMENT_PREFIXES):
            continue
        line = _BULLET.sub("", line, count=1)
        links = list(_LINK.finditer(line))
        if not links:
            collector.skip_entry(line, _("It has no web address."))
        adjacent_text = ""
        if len(links) == 1:
            adjacent_text = _TRAILING_COMMENT.sub("", _LINK.sub(" ", line)).strip(_TITLE_DELIMITERS)
            adjacent_text = adjacent_text if any(map(str.isalnum, adjacent_text)) else ""
        for link in links:
            if link["bare"]:
                collector.add(_strip_punctuation(link["bare"]), adjacent_text)
            else:
                collector.add(link["target"], link["title"], adjacent_text)


def _strip_punctuation(url: str) -> str:
    """Strip sentence punctuation, but keep the bracket of `/wiki/Mercury_(planet)`."""
    url = url.lstrip("\"'<").rstrip(".,;:!。，")
    if (opening := _OPENING_DELIMITERS.get(url[-1])) and opening not in url[:-1]:
        return url[:-1].rstrip(".,;:!")
    return url
