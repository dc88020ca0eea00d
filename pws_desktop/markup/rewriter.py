"""Rewrites the references in HTML and CSS, and removes active content and consent banners.

The same pass is used to list the assets to fetch, to display a saved page, and to export it.
"""

import base64
import re
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto

from selectolax.lexbor import LexborNode

from pws_desktop.core.url import Url
from pws_desktop.markup.consent import may_have_consent_banner, remove_consent_banners
from pws_desktop.markup.encoding import decode_resource, parse_html
from pws_desktop.markup.nesting import MAX_STORED_DEPTH
from pws_desktop.markup.serialization import iter_scopes, serialize_page
from pws_desktop.markup.srcset import rewrite_srcset
from pws_desktop.models.page_versions import Resource


class AssetRole(Enum):
    """How a reference is used, which determines whether it can contain references."""

    STYLESHEET = auto()
    FRAME = auto()
    MEDIA = auto()


# Maps an asset's URL (without its fragment) to the URL to write instead.
UrlMapper = Callable[[Url, AssetRole], str]

_CSS_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_CSS_TOKEN = re.compile(
    rf"""/\*.*?(?:\*/|\Z)|@namespace[^;]*+|(?P<charset>@charset[^;]*+;)
    |(?P<lead>@import\s*+)?url\(\s*+(?P<url>{_CSS_STRING}|(?:[^()"'\s\\]|\\.)*+)\s*+\)
    |(?P<bare>@import\s*+|image-set\(\s*+|(?<=\dx,)\s*+)(?P<string>{_CSS_STRING})|{_CSS_STRING}""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_CSS_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,5})\s?|(.))", re.DOTALL)

_ACTIVE_CONTENT_SELECTOR = (
    "script, base, meta[http-equiv], meta[charset], link:not([rel~=stylesheet i]), applet"
)
_IMAGE_ATTRIBUTES = {
    "img": "src",
    "input": "src",
    "video": "poster",
    "body": "background",
    "table": "background",
    "td": "background",
    "th": "background",
}
_FRAME_ATTRIBUTES = {"iframe": "src", "frame": "src", "embed": "src", "object": "data"}
_LAZY_SRC_ATTRIBUTES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-echo")
_LAZY_SRCSET_ATTRIBUTES = ("data-srcset", "data-lazy-srcset")
_REMOVED_ATTRIBUTES = {"integrity", "crossorigin", "ping", "loading", "formaction", "action"}
_MAX_INLINE_FRAME_DEPTH = 3
_SPRITE_USE = re.compile(r'(<use [^>]*?href=")data:image/svg[^,"]*;base64,((?:[\w+/=]{4})*+)(?=#)')
_HIDDEN_STYLE = "position:absolute;width:0;height:0;overflow:hidden"


def rewrite_resource(resource: Resource, role: AssetRole, map_url: UrlMapper) -> Resource:
    """Return `resource` with its references replaced. Rewritten text is UTF-8."""
    if role is AssetRole.STYLESHEET:
        css = rewrite_css(decode_resource(resource), resource.url, map_url)
        return Resource(resource.url, "text/css;charset=utf-8", css.encode(errors="replace"))
    if role is AssetRole.FRAME and _is_html(resource):
        html = rewrite_html(decode_resource(resource), resource.url, map_url)
        return Resource(resource.url, "text/html;charset=utf-8", html.encode(errors="replace"))
    return resource


def list_references(resource: Resource, role: AssetRole) -> dict[Url, AssetRole]:
    """Return the assets that `resource` references directly."""
    roles_by_url: dict[Url, AssetRole] = {}

    def record_reference(url: Url, asset_role: AssetRole) -> str:
        roles_by_url.setdefault(url, asset_role)
        return ""

    rewrite_resource(resource, role, record_reference)
    return roles_by_url


def _is_html(resource: Resource) -> bool:
    return (
        "html" in resource.mime_type
        or not resource.mime_type
        or "octet-stream" in resource.mime_type
    )


def rewrite_css(css: str, base_url: Url, map_url: UrlMapper) -> str:
    def replace_token(token: re.Match[str]) -> str:
        if token["charset"]:
            return ""
        quoted = token["url"] or token["string"]
        if not quoted:
            return token[0]
        prefix = token["lead"] or token["bare"] or ""
        reference = _CSS_ESCAPE.sub(
            _decode_css_escape, quoted[1:-1] if quoted[0] in "\"'" else quoted
        )
        role = AssetRole.STYLESHEET if prefix.startswith("@") else AssetRole.MEDIA
        new_url = _rewrite_reference(reference, base_url, role, map_url)
        return token[0] if new_url == reference else f'{prefix}url("{new_url}")'

    return _CSS_TOKEN.sub(replace_token, css)


def _decode_css_escape(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else escape[2]


def _rewrite_reference(reference: str, base_url: Url, role: AssetRole, map_url: UrlMapper) -> str:
    prefix = reference.strip()[:5].lower()
    if not prefix or prefix.startswith("#") or (prefix == "data:" and role is not AssetRole.FRAME):
        return reference
    url = Url.try_parse(reference, base_url)
    # Only Internet Explorer reads .eot fonts.
    if url is None or url.path.endswith(".eot"):
        return "about:blank"
    new_url = map_url(Url(url.without_fragment, url.without_fragment), role)
    return f"{new_url}#{url.fragment}" if url.fragment else new_url


def rewrite_html(html: str, url: Url, map_url: UrlMapper, depth: int = 0) -> str:
    tree = parse_html(html, MAX_STORED_DEPTH)
    base_tag = tree.css_first("base[href]")
    base_url = (Url.try_parse(base_tag.attrs.get("href") or "", url) if base_tag else None) or url
    if may_have_consent_banner(html):
        remove_consent_banners(tree)
    for scope in iter_scopes(tree):
        # Remove the innermost nodes first, because removing a node frees its descendants.
        for node in reversed(scope.css(_ACTIVE_CONTENT_SELECTOR)):
            node.decompose()
        for node in scope.css("*"):
            if attributes := node.attributes:
                _remove_active_attributes(node, attributes)
                _rewrite_link(node, attributes, url, base_url)
                _rewrite_references(node, attributes, base_url, map_url, depth)
        for node in scope.css("style"):
            css = rewrite_css(node.text(), base_url, map_url)
            for child in list(node.iter(include_text=True)):
                child.decompose()
            node.insert_child(css)
    html = serialize_page(tree, html)
    return html if depth else _inline_svg_sprites(html, base_url, map_url)


def _inline_svg_sprites(html: str, base_url: Url, map_url: UrlMapper) -> str:
    """Inline SVG sprites, because browsers reject a `use` element with a data URL."""
    for encoded in dict.fromkeys(use[2] for use in _SPRITE_USE.finditer(html)):
        with suppress(ValueError):
            sprite = rewrite_html(base64.b64decode(encoded).decode(), base_url, map_url, depth=1)
            html += f'<div style="{_HIDDEN_STYLE}">{sprite}</div>'
    return _SPRITE_USE.sub(r"\1", html)


def _remove_active_attributes(node: LexborNode, attributes: dict[str, str | None]) -> None:
    for name in attributes:
        if (name.startswith("on") and name != "open") or name in _REMOVED_ATTRIBUTES:
            del node.attrs[name]


def _rewrite_link(
    node: LexborNode, attributes: dict[str, str | None], url: Url, base_url: Url
) -> None:
    if node.tag not in ("a", "area") or (href := attributes.get("href")) is None:
        return
    if "target" in attributes and attributes["target"] in ("_blank", "_new"):
        del node.attrs["target"]
    target = Url.try_parse(href, base_url)
    if target is None:
        if not href.startswith(("mailto:", "tel:")):
            node.attrs["href"] = "#"
    elif (
        target.without_fragment == url.without_fragment
        and "#" in target.href
        and target.key == url.key
    ):
        node.attrs["href"] = "#" + target.fragment
    else:
        node.attrs["href"] = target.href


def _rewrite_references(
    node: LexborNode,
    attributes: dict[str, str | None],
    base_url: Url,
    map_url: UrlMapper,
    depth: int,
) -> None:
    def rewrite_attribute(name: str, role: AssetRole, reference: str | None = None) -> None:
        if reference := reference or attributes.get(name):
            node.attrs[name] = _rewrite_reference(reference, base_url, role, map_url)

    def get_first_attribute(names: tuple[str, ...]) -> str | None:
        return next(filter(None, map(attributes.get, names)), None)

    tag = node.tag or ""
    if "(" in (style := attributes.get("style") or ""):
        node.attrs["style"] = rewrite_css(style, base_url, map_url)
    if tag in _IMAGE_ATTRIBUTES:
        rewrite_attribute(
            _IMAGE_ATTRIBUTES[tag],
            AssetRole.MEDIA,
            get_first_attribute(_LAZY_SRC_ATTRIBUTES) if tag == "img" else None,
        )
    if tag in ("img", "source"):
        if srcset := get_first_attribute((*_LAZY_SRCSET_ATTRIBUTES, "srcset")):
            node.attrs["srcset"] = rewrite_srcset(
                srcset,
                lambda reference: _rewrite_reference(reference, base_url, AssetRole.MEDIA, map_url),
            )
        if (
            tag == "img"
            and get_first_attribute(_LAZY_SRC_ATTRIBUTES + _LAZY_SRCSET_ATTRIBUTES)
            and attributes.get("class")
        ):
            # Lazy loaders hide an image with these classes until their script has run.
            node.attrs["class"] = re.sub(
                r"(?<!\S)lazy(load)?(?!\S)", "lazyloaded loaded", attributes["class"] or ""
            )
    elif tag == "link":
        rewrite_attribute("href", AssetRole.STYLESHEET)
    elif tag in ("image", "use", "feImage"):
        rewrite_attribute("href", AssetRole.MEDIA)
        rewrite_attribute("xlink:href", AssetRole.MEDIA)
    elif tag in _FRAME_ATTRIBUTES:
        rewrite_attribute(
            _FRAME_ATTRIBUTES[tag], AssetRole.FRAME, get_first_attribute(_LAZY_SRC_ATTRIBUTES)
        )
        if srcdoc := attributes.get("srcdoc"):
            is_too_deep = depth >= _MAX_INLINE_FRAME_DEPTH
            node.attrs["srcdoc"] = (
                "" if is_too_deep else rewrite_html(srcdoc, base_url, map_url, depth + 1)
            )
