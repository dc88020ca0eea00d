"""Parses JSON Feed 1.0 and 1.1."""

import json
from html import escape
from typing import Any

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.formats.feeds.entries import build_entry, check_entry_count
from pws_desktop.models.feeds import FeedEntry, ParsedFeed
from pws_desktop.text.sanitization import sanitize_line


def parse_json_feed(text: str, url: Url) -> ParsedFeed:
    try:
        feed = json.loads(text, strict=False)
    except ValueError, RecursionError:
        raise ItemError(ErrorCode.NOT_A_FEED, _("its JSON is broken or cut short")) from None
    is_feed = "jsonfeed.org" in _get_text(feed, "version") or _get_text(feed, "title")
    if not is_feed or not isinstance(feed.get("items"), list):
        raise ItemError(ErrorCode.NOT_A_FEED, _("it is JSON of another kind"))
    check_entry_count(len(feed["items"]))
    entries = (_parse_entry(item, url, _format_authors(feed)) for item in feed["items"])
    home_url = _get_text(feed, "home_page_url")
    return ParsedFeed(
        sanitize_line(_get_text(feed, "title")),
        tuple(filter(None, entries)),
        Url.try_parse(home_url, url) if home_url else None,
    )


def _parse_entry(item: Any, base_url: Url, feed_author: str) -> FeedEntry | None:
    link, guid = _get_text(item, "url", "external_url"), _get_text(item, "id")
    paragraphs = filter(None, _get_text(item, "content_text").split("\n\n"))
    return build_entry(
        link=Url.try_parse(link, base_url) if link else Url.try_parse(guid),
        base_url=base_url,
        guid=guid,
        title=_get_text(item, "title"),
        summary=escape(_get_text(item, "summary")),
        content=_get_text(item, "content_html")
        or "".join(f"<p>{escape(p)}</p>" for p in paragraphs),
        author=_format_authors(item) or feed_author,
        date=_get_text(item, "date_published", "date_modified"),
        keywords=(tag for tag in _get_list(item, "tags") if isinstance(tag, str)),
        image=_get_text(item, "image", "banner_image"),
    )


def _format_authors(parent: Any) -> str:
    authors = _get_list(parent, "authors") or _get_list(parent, "author")
    return ", ".join(filter(None, (_get_text(author, "name") for author in authors)))


def _get_list(parent: Any, name: str) -> list[Any]:
    value = parent.get(name) if isinstance(parent, dict) else None
    return value if isinstance(value, list) else [value] if value else []


def _get_text(parent: Any, *names: str) -> str:
    values = (parent.get(name) for name in names) if isinstance(parent, dict) else ()
    texts = (str(value).strip() for value in values if isinstance(value, str | int | float))
    # JSON can encode a lone surrogate, which cannot be stored as UTF-8.
    return next(filter(None, texts), "").encode(errors="replace").decode()
