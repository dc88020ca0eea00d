"""Reduces and sanitizes the desktop reader mode HTML for a phone."""

import re
from collections.abc import Callable

import nh3
from markupsafe import Markup
from selectolax.lexbor import LexborNode

from pws_desktop.markup.encoding import parse_html
from pws_desktop.markup.srcset import rewrite_srcset

_ALLOWED_TAGS = nh3.ALLOWED_TAGS | {"section"}
_ALLOWED_ATTRIBUTES = {
    "*": {"id", "dir", "lang", "colspan", "rowspan", "start"},
    "a": {"href", "name"},
    "img": {"src", "alt", "width", "loading"},
}
_INDENT = re.compile(r"\n[ \t\r\n]+")


def sanitize_article_html(html: str, get_image_url: Callable[[str], str | None]) -> Markup:
    """Sanitize `html`. `get_image_url` returns an image's URL, or None if it was not saved."""
    main = parse_html(html).css_first("main")
    if main is None:
        return Markup()
    for image in main.css("img"):
        if url := next(filter(None, map(get_image_url, _list_image_sources(image))), None):
            image.attrs["src"], image.attrs["loading"] = url, "lazy"
        else:
            image.decompose()
    targets = {(link.attrs.get("href") or "")[1:] for link in main.css("a[href^='#']")}
    for node in main.css("[id]"):
        if node.attrs.get("id") not in targets:
            del node.attrs["id"]
    inner_html = main.inner_html or ""
    if main.css_first("pre") is None:
        inner_html = _INDENT.sub("\n", inner_html)
    clean = nh3.clean(
        inner_html,
        tags=_ALLOWED_TAGS,
        attributes=_ALLOWED_ATTRIBUTES,
        url_schemes={"http", "https", "mailto", "tel", "data"},
        link_rel=None,
    )
    return Markup(clean)


def _list_image_sources(image: LexborNode) -> list[str]:
    """List `srcset` candidates first, since `src` is often a placeholder."""
    sources: list[str] = []

    def record_source(url: str) -> str:
        sources.append(url)
        return url

    rewrite_srcset(image.attrs.get("srcset") or "", record_source)
    sources.reverse()  # Sites list the smallest first.
    record_source(image.attrs.get("src") or "")
    if image.parent and image.parent.tag == "picture":
        for source in image.parent.css("source"):
            rewrite_srcset(source.attrs.get("srcset") or "", record_source)
    return list(filter(None, sources))
