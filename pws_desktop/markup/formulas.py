"""Linearizes MathML, superscripts and subscripts, so that 1/2 and 10^6 keep their values."""

import re

from selectolax.lexbor import LexborNode

_MAX_DEPTH = 50
_ANNOTATION_TAGS = {"annotation", "annotation-xml", "mphantom", "mprescripts", "none"}
# The operator before each operand after the first.
_OPERATORS_BY_TAG = {
    "mfrac": "/",
    "msup": "^",
    "msub": "_",
    "msubsup": "_^",
    "mover": "^",
    "munder": "_",
    "munderover": "_^",
}
_SEPARATORS_BY_TAG = {"mtable": "; ", "mtr": ", "}
_SINGLE_TERM = re.compile(r"[\d.,]+|[^\W\d]+|\S|\([^()]*\)")
_SIGNED_TERM = re.compile(r"[-+−]?[\w.]+|\S|\([^()]*\)")
_INVISIBLE_OPERATORS = re.compile("[\u2061-\u2064]")
# Ordinal suffixes, trademarks and reference marks are raised only by typographic convention.
_TYPOGRAPHIC_SUPERSCRIPT = re.compile(r"st|nd|rd|th|[eè]r?e?s?|[eè]me|TM|SM|\W+|\[.*\]", re.DOTALL)
_WHOLE_PRICE = re.compile(r"[$€£¥₹]\s?\d[\d,]*$")


def linearize_math(node: LexborNode, depth: int = 0) -> str:
    """Return the MathML element `node` as one line, without its annotations."""
    tag = node.tag or ""
    children = [
        child
        for child in node.iter(include_text=True)
        if child.tag not in _ANNOTATION_TAGS
        and (child.is_element_node or (child.text_content or "").strip())
    ]
    if node.is_text_node or depth > _MAX_DEPTH:
        return _INVISIBLE_OPERATORS.sub("", node.text().strip())
    parts = [linearize_math(child, depth + 1) for child in children]
    if (operators := _OPERATORS_BY_TAG.get(tag)) and len(parts) == len(operators) + 1:
        first, *others = map(_parenthesize, parts)
        return first + "".join(map(str.__add__, operators, others, strict=True))
    if tag == "mroot" and len(parts) == 2:
        return f"{_parenthesize(parts[0])}^(1/{_parenthesize(parts[1])})"
    if tag == "mfenced":
        opening, closing = node.attrs.get("open", "("), node.attrs.get("close", ")")
        return f"{opening or ''}{', '.join(parts)}{closing or ''}"
    for index in range(1, len(parts)):
        # Without the space, the mixed number 3 1/2 would read 31/2.
        needs_space = children[index - 1].tag in _OPERATORS_BY_TAG or parts[index][:1].isdigit()
        if needs_space and parts[index - 1][-1:].isalnum() and parts[index][:1].isalnum():
            parts[index] = f" {parts[index]}"
    text = _SEPARATORS_BY_TAG.get(tag, "").join(parts)
    if tag == "math" and not text:
        return node.attrs.get("alttext") or node.text()
    if tag == "mtext":
        return f" {text} "
    return f"√{_parenthesize(text)}" if tag == "msqrt" else text


def _parenthesize(term: str) -> str:
    return term if not term or _SINGLE_TERM.fullmatch(term) else f"({term})"


def get_script_affixes(node: LexborNode) -> tuple[str, str]:
    """Return the texts that go before and after the `sup` or `sub` element `node`."""
    text, previous = node.text().strip(), node.prev
    base = previous.text()[-20:] if previous else ""
    if not text or _TYPOGRAPHIC_SUPERSCRIPT.fullmatch(text):
        return "", ""
    if node.tag == "sub":
        # Chemical formulas are written and searched for as H2O.
        operator = "" if text.isdigit() and not base[-1:].isdigit() else "_"
    elif node.css_first("a") is not None:
        return "[", "]"
    elif len(text) == 2 and text.isdigit() and _WHOLE_PRICE.search(base):
        return ".", ""
    else:
        operator = "" if text[0] in ".," else "^"
    if not _SIGNED_TERM.fullmatch(text):
        return f"{operator}(", ")"
    following = node.next
    is_before_digit = following is not None and following.text()[:1].isdigit()
    return operator, " " if is_before_digit else ""
