"""Refuse HTML whose tree would take quadratic time or memory to build.

The parser searches its stack of open elements at each tag, and cannot be interrupted. Which tags
stay open depends on all of HTML's error recovery, so the parser itself measures the depth, on
pieces that are too short to be slow.
"""

import re

from selectolax.lexbor import LexborHTMLParser

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.i18n import _

# Four times the depth at which browsers stop nesting.
MAX_DEPTH = 2048
# Earlier releases kept pages up to this depth, and those copies must still open.
MAX_STORED_DEPTH = 20_000

_CHUNK_TAG_COUNT = 2000
_CHUNK = re.compile(rf"(?:[^<]*+<[^<]*+){{{_CHUNK_TAG_COUNT}}}+")
# The parser reopens each unclosed formatting element in every later block. Escaping and implied
# tags alone make the serialized tree less than this many times as long as the source.
_MAX_EXPANSION = 20
_MAX_UNCHECKED_FORMATTING_COUNT = 100
_FORMATTING_TAG = re.compile(
    r"<(/?)(?:b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)[\s/>]", re.IGNORECASE
)
# The parser compares each attribute with all earlier ones of its tag.
_MAX_ATTRIBUTE_COUNT = 5000
_ATTRIBUTE = r"""[\s/]*+[^\s/<>=]++(?:=(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]*+))?+"""
_OVERSIZED_TAG = re.compile(
    rf"<[a-zA-Z][\w-]*+\s(?=[^<]{{{_MAX_ATTRIBUTE_COUNT}}})"
    rf"(?:{_ATTRIBUTE}){{{_MAX_ATTRIBUTE_COUNT}}}+"
)
# A chunk may end inside a comment or a script, where the probe would be text.
_RAW_TEXT_ENDS = "--></script></style></textarea></title></iframe></xmp></noembed></noframes>"
_PROBE_TAG = "pws-probe"
# Selectors do not reach into a template, and <object> nests in the same way.
_TEMPLATE_TAG = re.compile(r"<(/?)template(?=[\s/>])", re.IGNORECASE)


def refuse_deep_nesting(html: str, max_depth: int = MAX_DEPTH) -> None:
    """Raise `ItemError` if more than `max_depth` elements are open after any chunk of `html`."""
    # Splitting is several times faster than the patterns, which most pages then skip.
    pieces = html.split("<")
    if max(map(len, pieces)) > _MAX_ATTRIBUTE_COUNT and _OVERSIZED_TAG.search(html):
        detail = _("a tag has more than {count} attributes").format(count=_MAX_ATTRIBUTE_COUNT)
        raise ItemError(ErrorCode.TOO_LARGE, detail)
    depth_estimate = chunk_count = start = 0
    whole_chunk_count = (len(pieces) - 1) // _CHUNK_TAG_COUNT
    while chunk_count < whole_chunk_count and (chunk := _CHUNK.match(html, start)):
        start, chunk_count = chunk.end(), chunk_count + 1
        # A chunk lacks its context, so the whole prefix is measured at each doubling too.
        is_checkpoint = chunk_count.bit_count() == 1
        if not is_checkpoint:
            depth_estimate += _measure_open_depth(LexborHTMLParser(_append_probe(chunk[0])))
        if is_checkpoint or depth_estimate > max_depth:
            depth_estimate = _check_prefix(html[:start], max_depth)
    # A few hundred tags suffice to make a huge tree, even after the last whole chunk.
    slashes = _FORMATTING_TAG.findall(html)
    if slashes.count("") - slashes.count("/") > _MAX_UNCHECKED_FORMATTING_COUNT:
        _check_prefix(html, max_depth)


def _check_prefix(html: str, max_depth: int) -> int:
    """Return the depth at the end of `html`, or raise `ItemError` if it exceeds a limit."""
    tree = LexborHTMLParser(_append_probe(html))
    depth = _measure_open_depth(tree)
    if depth > max_depth or len(tree.html or "") > _MAX_EXPANSION * len(html):
        raise ItemError(ErrorCode.TOO_LARGE, _("its elements are nested too deeply"))
    return depth


def _append_probe(html: str) -> str:
    return _TEMPLATE_TAG.sub(r"<\1object", html) + f"{_RAW_TEXT_ENDS}<{_PROBE_TAG}>"


def _measure_open_depth(tree: LexborHTMLParser) -> int:
    """Return the depth of the probe element, or 0 if it was parsed as text."""
    node, depth = tree.css_first(_PROBE_TAG), 0
    while node is not None:
        node, depth = node.parent, depth + 1
    return depth
