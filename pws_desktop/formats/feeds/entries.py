"""Builds a feed entry from the fields that all feed formats share."""

import re
from collections.abc import Iterable

from selectolax.lexbor import LexborHTMLParser

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.markup.entities import unescape_html
from pws_desktop.models.feeds import FeedEntry, FeedItem
from pws_desktop.text.sanitization import MAX_LINE_LENGTH, MAX_NAME_LENGTH, sanitize_line
from pws_desktop.text.timestamps import parse_utc_timestamp

_MAX_ENTRIES = 10_000
# The longest magazine articles are about half of this.
_MAX_CONTENT_LENGTH = 300_000
_MAX_KEYWORDS = 20
_FALLBACK_TITLE_LENGTH = 80
# HTML lengths that yield a full summary: typically, and after a gallery or style sheet.
_SUMMARY_SOURCE_LENGTHS = (4 * MAX_LINE_LENGTH, 50 * MAX_LINE_LENGTH)
_BLOCK_TAG = re.compile(r"<(?=/?(?:p|br|div|li|h\d|t[dh]|blockquote|pre|figcaption|d[dt])\b)", re.I)
_IMAGE = re.compile(r"""<img\b[^<>]*?\ssrc=["']([^"'<>]+)[^<>]*""", re.IGNORECASE)
_TRACKING_PIXEL_OR_EMOJI = re.compile(r"""\s(?:width|height)=["']?[01]\b|emoji|smiley""")
_MAILBOX = re.compile(r"\S+@\S+\s+\((.+)\)")


def check_entry_count(count: int) -> None:
    if count > _MAX_ENTRIES:
        detail = _("more than {count} entries").format(count=_MAX_ENTRIES)
        raise ItemError(ErrorCode.TOO_LARGE, detail)


def extract_summary_text(html: str) -> str:
    """Return the start of the text of `html` as a single line."""
    if "<" not in html:
        return sanitize_line(unescape_html(html[: _SUMMARY_SOURCE_LENGTHS[-1]]))
    for length in _SUMMARY_SOURCE_LENGTHS:
        tree = LexborHTMLParser(_BLOCK_TAG.sub(" <", html[:length]))
        tree.strip_tags(["script", "style"])
        text = " ".join(tree.body.text().split()) if tree.body else ""
        if len(text) > MAX_LINE_LENGTH or len(html) <= length:
            break
    return sanitize_line(text[: MAX_LINE_LENGTH + 1])


def build_entry(
    *,
    link: Url | None,
    base_url: Url,
    guid: str,
    title: str,
    summary: str,
    content: str,
    author: str,
    date: str,
    keywords: Iterable[str],
    image: str,
) -> FeedEntry | None:
    """Return None for an empty entry. `summary` and `content` are HTML, the others text."""
    summary_text = extract_summary_text(summary) or extract_summary_text(content)
    title = sanitize_line(title) or sanitize_line(summary_text, _FALLBACK_TITLE_LENGTH)
    if not (title or link):
        return None
    content = (content or summary)[:_MAX_CONTENT_LENGTH]
    author = sanitize_line(author, MAX_NAME_LENGTH)
    unique_keywords = dict.fromkeys(sanitize_line(word, MAX_NAME_LENGTH) for word in keywords)
    image = image.strip() or _find_first_image(content)
    item = FeedItem(
        link or base_url,
        title,
        summary_text,
        content,
        mailbox[1] if (mailbox := _MAILBOX.fullmatch(author)) else author,
        parse_utc_timestamp(date),
        tuple(filter(None, unique_keywords))[:_MAX_KEYWORDS],
        Url.try_parse(image, base_url) if image else None,
    )
    return FeedEntry(item, guid.strip(), has_link=link is not None)


def _find_first_image(html: str) -> str:
    images = (
        image for image in _IMAGE.finditer(html) if not _TRACKING_PIXEL_OR_EMOJI.search(image[0])
    )
    return next((image[1].replace("&amp;", "&") for image in images), "")
