"""Rebuilds an SVG image from allowed elements, with no script and no external reference."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from selectolax.lexbor import LexborNode

from pws_desktop.core.errors import ItemError
from pws_desktop.markup.encoding import decode_body, parse_html
from pws_desktop.models.articles import ArticleImage
from pws_desktop.text.sanitization import strip_invalid_characters

SVG_MIME_TYPE = "image/svg+xml"
_MAX_BYTES = 2_000_000
_MAX_DEPTH = 100
# Animation elements are excluded, because they can set any attribute.
_TAG_NAMES = (
    "svg g defs symbol use switch style title desc path rect circle ellipse line polyline polygon "
    "text tspan textPath image marker pattern mask clipPath linearGradient radialGradient stop "
    "filter feBlend feColorMatrix feComposite feDropShadow feFlood feGaussianBlur feMerge "
    "feMergeNode feMorphology feOffset"
)
_TAGS = {name.lower(): name for name in _TAG_NAMES.split()} | {"a": "g"}
_ATTRIBUTE_NAME = re.compile(r"(?!on|xml|src)[a-z][a-z0-9-]*|xml:space", re.IGNORECASE)
_LOCAL_REFERENCE = re.compile(r"#|data:image/(png|jpeg|gif|webp);")
# A backslash could escape a letter of the other alternatives.
_EXTERNAL_CSS = re.compile(r"""\\|@import|(?:image-set|src)\(|url\((?!\s*["']?#)""", re.IGNORECASE)
_CSS_STATEMENT = re.compile(r"[^;{}]+")
_LENGTH = re.compile(r"(\d{1,5}(?:\.\d+)?)(px|pt|mm|cm|in|em|ex|)")
_PIXELS_BY_UNIT = {"pt": 4 / 3, "mm": 3.78, "cm": 37.8, "in": 96, "em": 16, "ex": 8}
_DEFAULT_SIZE = (300, 150)


def sanitize_svg(data: bytes, caption: str = "") -> ArticleImage | None:
    """Return None if `data` has no SVG element, or is too large or too deeply nested."""
    if len(data) > _MAX_BYTES:
        return None
    try:
        # The HTML parser expands no entities, and accepts an inline element with no namespace.
        source = parse_html(decode_body(f"{SVG_MIME_TYPE};charset=utf-8", data)[1]).css_first("svg")
    except ItemError:
        return None
    if source is None:
        return None
    root = Element("svg", xmlns="http://www.w3.org/2000/svg")
    _copy_content(source, root, 0)
    if not len(root):
        return None
    width, height = _get_size(root)
    root.attrib |= {"width": str(width), "height": str(height)}
    markup = strip_invalid_characters(ElementTree.tostring(root, encoding="unicode"))
    return ArticleImage(markup.encode(), SVG_MIME_TYPE, width, height, caption)


def _copy_content(source: LexborNode, target: Element, depth: int) -> None:
    target.attrib |= _filter_attributes(source)
    if target.tag == "style":
        target.text = _filter_css(source.text())
        return
    for node in source.iter(include_text=True) if depth < _MAX_DEPTH else ():
        tag = (node.tag or "").lower()
        if node.is_text_node and len(target):
            target[-1].tail = (target[-1].tail or "") + node.text()
        elif node.is_text_node:
            target.text = (target.text or "") + node.text()
        elif tag in _TAGS:
            _copy_content(node, SubElement(target, _TAGS[tag]), depth + 1)
        elif tag == "foreignobject" and target.tag != "switch":
            _add_label(node, target)


def _add_label(foreign_object: LexborNode, parent: Element) -> None:
    """Add the text of `foreign_object`, in which diagram tools put their labels."""
    x, y, width, height = (
        _parse_length(foreign_object.attributes.get(name)) for name in ("x", "y", "width", "height")
    )
    foreign_object.strip_tags(["script", "style"])
    position = {"x": f"{x + width / 2:g}", "y": f"{y + height / 2:g}"}
    alignment = {"text-anchor": "middle", "dominant-baseline": "central"}
    label = SubElement(parent, "text", position | alignment)
    label.text = " ".join(foreign_object.text(separator=" ").split())


def _filter_attributes(node: LexborNode) -> dict[str, str]:
    attributes = {}
    for name, raw_value in node.attributes.items():
        value = strip_invalid_characters(raw_value or "")
        if name.lower() in ("href", "xlink:href"):
            if _LOCAL_REFERENCE.match(value):
                attributes["href"] = value
        elif _ATTRIBUTE_NAME.fullmatch(name) and name.isascii():
            attributes[name] = _filter_css(value)
    return attributes


def _filter_css(css: str) -> str:
    return _CSS_STATEMENT.sub(
        lambda statement: "" if _EXTERNAL_CSS.search(statement[0]) else statement[0],
        strip_invalid_characters(css),
    )


def _get_size(root: Element) -> tuple[int, int]:
    view_box = re.split(r"[\s,]+", root.get("viewBox", "").strip())[2:]
    for lengths in ([root.get("width"), root.get("height")], view_box):
        if len(size := [round(_parse_length(length)) for length in lengths]) == 2 and all(size):
            return size[0], size[1]
    return _DEFAULT_SIZE


def _parse_length(length: str | None) -> float:
    match = _LENGTH.fullmatch((length or "").strip())
    return float(match[1]) * _PIXELS_BY_UNIT.get(match[2], 1) if match else 0
