"""Extracts a region of a page as a standalone page with the same styling."""

from collections.abc import Callable
from html import escape

from pws_desktop.core.url import Url
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.markup.encoding import parse_html
from pws_desktop.markup.rewriter import rewrite_html

_STYLE_SELECTOR = "link[rel~=stylesheet i], style, base[href]"
# Ancestors are retained because CSS selectors refer to them, but generate no box.
_NO_BOX_STYLE = "display: contents !important"


def clip_region(tree: PageTree, element: int, format_url: Callable[[Url], str]) -> str:
    """Return a page with only `element`, without scripts or hidden inputs.

    It links to the site's assets.
    """
    html = tree.get_html(element)
    for ancestor in tree.iter_ancestors(element):
        tag = tree.get_tag(ancestor)
        retained_attributes = {
            name: tree.get_attribute(ancestor, name) for name in ("id", "class", "lang", "dir")
        }
        if tag not in ("html", "body", "table", "tbody", "tr"):
            retained_attributes["style"] = _NO_BOX_STYLE
        attributes = "".join(
            f' {name}="{escape(value)}"' for name, value in retained_attributes.items() if value
        )
        if tag == "html":
            html = "".join(map(tree.get_html, tree.select_elements(_STYLE_SELECTOR))) + html
        html = f"<{tag}{attributes}>{html}</{tag}>"
    page = parse_html(
        rewrite_html(f"<!doctype html>{html}", tree.url, lambda url, _role: format_url(url))
    )
    for hidden_input in page.css("input[type=hidden i]"):
        hidden_input.decompose()
    for link in page.css("a[href], area[href]"):
        if target := Url.try_parse(link.attrs.get("href") or ""):
            link.attrs["href"] = format_url(target)
    return page.html or ""
