"""Suggests a field name for a selected element."""

import re

from pws_desktop.core.i18n import _
from pws_desktop.locators.dom.context import (
    find_label,
    get_element_shape,
    get_outermost_wrapper,
    list_wrappers,
)
from pws_desktop.locators.dom.paths import get_steps
from pws_desktop.locators.dom.tree import HEADING_TAGS, PageTree
from pws_desktop.text.sanitization import sanitize_line

# Fits a column header in the preview.
_NAME_LENGTH = 40
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# Layout and style words, which do not describe the value.
_GENERIC_WORDS = frozenset(
    {"col", "row", "cell", "item", "text", "value", "inner", "outer", "wrap", "wrapper", "box"}
    | {"container", "content", "flex", "grid", "block", "inline", "left", "right", "center"}
    | {"bold", "font", "small", "large", "muted", "primary", "secondary", "btn", "css", "span"}
    | {"main", "field", "data", "list", "card", "gray", "grey", "red", "green", "blue", "white"}
)


def suggest_name(tree: PageTree, element: int) -> str:
    label, is_explicit = find_label(tree, element)
    if is_explicit:
        return _format_name(label)
    context = [
        *list_wrappers(tree, element),
        *tree.get_ancestor_chain(get_outermost_wrapper(tree, element), 2)[1:],
    ]
    own_names = [name for e in context[:-1] for name in get_steps(tree)[e].split()[1:]]
    for prefix in ("itemprop=", "data-field=", "name="):
        for name in own_names:
            if name.startswith(prefix):
                return _format_name(" ".join(_WORD.findall(name.removeprefix(prefix))).lower())
    if name := _derive_name_from_classes(own_names):
        return name
    if any(tree.tags[e] in HEADING_TAGS for e in context[:-1]):
        return _("Title")
    if label and "9" in get_element_shape(tree, element) and len(label.split()) <= 2:
        return _format_name(label)
    return _derive_name_from_classes(get_steps(tree)[context[-1]].split()[1:])


def _derive_name_from_classes(names: list[str]) -> str:
    for name in names:
        # Generated class names mix digits and letters.
        if name[0] in ".#" and not re.search(r"\d|^.(sc|css|jsx)-", name):
            words = [word.lower() for word in _WORD.findall(name.rpartition("__")[2])]
            if specific_words := [
                word for word in words if len(word) > 2 and word not in _GENERIC_WORDS
            ]:
                return _format_name(" ".join(specific_words[-2:]))
    return ""


def _format_name(text: str) -> str:
    name = sanitize_line(text, _NAME_LENGTH).strip(" :\uff1a*")
    return name[:1].upper() + name[1:]
