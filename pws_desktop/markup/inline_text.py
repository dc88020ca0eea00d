"""Rewrites a tree so that the concatenated text nodes of a block read as the block is displayed."""

from collections import defaultdict

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pws_desktop.markup.formulas import get_script_affixes, linearize_math

# A Unicode noncharacter that stands for a line break while white space is collapsed.
LINE_BREAK = "\ufdd0"

type NodesByTag = dict[str | None, list[LexborNode]]

_UNDISPLAYED_TAGS = (
    *("script", "style", "template", "title", "iframe", "noembed", "noframes", "datalist"),
    *("audio", "video", "rp"),
)
_FORMULA_WRAPPER_CLASSES = {"katex", "mwe-math-element", "MathJax", "MathJax_CHTML", "MathJax_SVG"}
_PERMALINK_TEXTS = {"¶", "#", "§", "🔗", "", "\u200b"}
_HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6", "dt", "caption", "figcaption")
_HIDDEN_SPANS = "span[hidden], span[style*='display:none'], span[style*='display: none']"
# A <noscript> with less text is a notice or a tracking pixel, not a version of the page.
_MIN_NOSCRIPT_LENGTH = 500


def normalize_inline_text(
    tree: LexborHTMLParser, body: LexborNode, *, keep_markup: bool
) -> NodesByTag:
    """Rewrite `body` in place, and return its elements by tag, some of which are now detached.

    With `keep_markup`, ruby, formulas, SVG and line breaks stay as elements for display.
    """
    nodes: NodesByTag = defaultdict(list)
    for node in body.traverse():
        nodes[node.tag].append(node)
    for script in nodes["script"]:
        if (script.attrs.get("type") or "").startswith("math/tex") and not nodes["math"]:
            script.insert_before(script.text())
    for tag in _UNDISPLAYED_TAGS:
        detach_nodes(nodes[tag])
    detach_nodes([node for node in nodes["noscript"] if _is_notice(node)])
    for formula in nodes["math"]:
        _replace_formula(formula, keep_markup=keep_markup)
    if nodes["span"]:
        detach_nodes(tree.css(_HIDDEN_SPANS))
    for tag in _HEADING_TAGS:
        for heading in nodes[tag]:
            _remove_permalink(heading)
    if not keep_markup:
        detach_nodes(nodes["rt"] + nodes["rtc"] + nodes["desc"])
        for line_break in nodes["br"]:
            line_break.insert_before(LINE_BREAK)
        for label in nodes["text"] + nodes["option"]:
            label.insert_after(" ")
        for node in reversed(nodes["sup"] + nodes["sub"]):
            prefix, suffix = get_script_affixes(node)
            node.insert_before(prefix)
            node.insert_after(suffix)
    return nodes


def detach_nodes(nodes: list[LexborNode]) -> None:
    """Detach `nodes`. They stay allocated, so one may be a descendant of another."""
    for node in nodes:
        node.decompose(recursive=False)


def _is_notice(noscript: LexborNode) -> bool:
    return len(" ".join(noscript.text().split())) < _MIN_NOSCRIPT_LENGTH


def _replace_formula(formula: LexborNode, *, keep_markup: bool) -> None:
    """Replace `formula` and its visual duplicate, which typesetting libraries put beside it."""
    wrapper, ancestor = formula, formula.parent
    for _level in range(3):
        if ancestor is None or not ancestor.is_element_node:
            break
        classes = (ancestor.attrs.get("class") or "").split()
        if ancestor.tag == "mjx-container" or _FORMULA_WRAPPER_CLASSES.intersection(classes):
            wrapper = ancestor
        ancestor = ancestor.parent
    if keep_markup:
        detach_nodes(formula.css("annotation, annotation-xml"))
        wrapper.insert_before(formula)
    else:
        text, previous = linearize_math(formula), wrapper.prev
        is_after_digit = previous is not None and previous.text()[-1:].isdigit()
        wrapper.insert_before(f" {text}" if is_after_digit else text)
    detach_nodes([wrapper])


def _remove_permalink(heading: LexborNode) -> None:
    for child in list(heading.iter()):
        if child.tag == "a" and (text := child.text().strip()) and text in _PERMALINK_TEXTS:
            detach_nodes([child])
