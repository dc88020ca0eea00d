"""Traverses and serializes a parsed page so that a browser parses it to the same tree."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

_DOCTYPE = re.compile(r"(?>(?:\s++|<\?[^>]*>|<!--(?>.*?-->))*)(<!doctype[^>]*>)", re.I | re.S)


def iter_scopes(tree: LexborHTMLParser) -> Iterator[LexborHTMLParser | LexborNode]:
    """Yield the document and each of its templates, which contain shadow trees."""
    pending: list[LexborHTMLParser | LexborNode] = [tree]
    while pending:
        scope = pending.pop()
        yield scope
        pending += scope.template_fragments()


def serialize_page(tree: LexborHTMLParser, source: str) -> str:
    """Return `tree`, which was parsed from `source`, as HTML that declares UTF-8."""
    for scope in iter_scopes(tree):
        for node in scope.css("pre, textarea"):
            # The parser drops one leading newline, and the serializer does not restore it.
            first_child = node.first_child
            if first_child and first_child.is_text_node and first_child.text().startswith("\n"):
                first_child.insert_before("\n")
    # Copy the doctype from the source, since its identifiers select the quirks mode.
    doctype = _DOCTYPE.match(source)
    root = tree.root.html if tree.root else ""
    return f'{doctype[1] if doctype else ""}<meta charset="utf-8">{root}'
