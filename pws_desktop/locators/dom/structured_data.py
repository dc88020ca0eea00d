"""Extracts a page's structured data: JSON-LD, microdata, meta tags and the title.

Sites maintain this data for search engines, so it usually survives a redesign. It is only used to
identify a visible element, and is never returned instead of one.
"""

import re
from collections import defaultdict

from pws_desktop.locators.dom.text_similarity import NUMBER, is_numeric
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.markup.entities import unescape_html
from pws_desktop.markup.json_ld import parse_json_ld
from pws_desktop.text.tokenizer import fold_text

StructuredData = dict[str, list[str]]

# Embedded product feeds can be huge, and their later nodes do not describe the page.
_MAX_NODES = 5000
_MAX_NAME_LENGTH = 120
_MAX_CURRENCY_LETTERS = 3
# A key is a text's first letters plus its letter count, for up to a long paragraph.
_KEY_PREFIX_LENGTH = 40
_MAX_TEXT_LENGTH = 1500
_METADATA_TAGS = frozenset({"meta", "script", "title"})
_NON_ALPHANUMERIC = re.compile(r"[\W_]+")
_TAG = re.compile(r"<[^<>]*>")
_TITLE_SEPARATOR = re.compile(r" [-|–—·•:»]+ |[|\uff5c]")
_ZERO_DECIMALS = re.compile(r"[.,]00?$|(?<=[.,]\d)0$")
_NON_DIGIT = re.compile(r"\D")


def get_structured_data(tree: PageTree) -> StructuredData:
    """Return the value keys for each property name, such as "Product.offers.price"."""
    return tree.get_cached(_extract_structured_data)


def to_value_key(text: str) -> str:
    """Return a key that ignores punctuation, and is equal for "$1,299.00" and 1299."""
    if (number := _extract_number(text)) and sum(map(str.isalpha, text)) <= _MAX_CURRENCY_LETTERS:
        return number
    letters = _NON_ALPHANUMERIC.sub("", fold_text(text[:_MAX_TEXT_LENGTH]))
    return (
        letters
        if len(letters) <= _KEY_PREFIX_LENGTH
        else f"{letters[:_KEY_PREFIX_LENGTH]}+{len(letters)}"
    )


def get_candidate_keys(text: str) -> set[str]:
    """Return the keys that may represent `text`: "120 reviews" may be just 120."""
    return {to_value_key(text), _extract_number(text)} - {""}


def _extract_number(text: str) -> str:
    numbers = NUMBER.findall(text) if is_numeric(text) else []
    return _NON_DIGIT.sub("", _ZERO_DECIMALS.sub("", numbers[0])) if len(numbers) == 1 else ""


def get_key_prefix(key: str) -> str:
    """Return `key` without its length suffix, to compare only the start of long texts."""
    return key.partition("+")[0]


def get_value_key(tree: PageTree, element: int) -> str:
    keys = tree.get_cached(_create_key_cache)
    if element not in keys:
        keys[element] = to_value_key(tree.get_text(element, _MAX_TEXT_LENGTH))
    return keys[element]


def _create_key_cache(_tree: PageTree) -> dict[int, str]:
    return {}


def get_property_values(tree: PageTree, name: str) -> list[str]:
    """Return the keys for `name`, or else for the same property of another type."""
    structured_data = get_structured_data(tree)
    return structured_data.get(name) or structured_data.get("*." + name.partition(".")[2], [])


def _extract_structured_data(tree: PageTree) -> StructuredData:
    raw: StructuredData = defaultdict(list)
    # The stack of open item scopes, each with the element at which it ends.
    scopes = [(len(tree), "")]
    for element, tag in enumerate(tree.tags):
        attributes = tree.attributes[element]
        if not (tag in _METADATA_TAGS or "itemprop" in attributes or "itemscope" in attributes):
            continue
        while scopes[-1][0] <= element:
            scopes.pop()
        scope = scopes[-1][1]
        if (name := attributes.get("itemprop")) and scope:
            name = f"{scope}.{name.partition(' ')[0]}"[:_MAX_NAME_LENGTH]
            text = attributes.get("content") or tree.get_text(element, _MAX_TEXT_LENGTH)
            if "itemscope" in attributes:
                scope = name
            else:
                raw["item " + _normalize_property_name(name)].append(text)
        elif "itemscope" in attributes:
            scope = (attributes.get("itemtype") or "Thing").rpartition("/")[2]
        elif tag == "meta" and (name := attributes.get("property") or attributes.get("name")):
            raw["meta " + name].append(attributes.get("content") or "")
        elif tag == "script" and "ld+json" in (attributes.get("type") or ""):
            _add_json_ld(tree.get_source_text(element), raw)
        elif tag == "title" and "title" not in raw:
            raw["title"].append(" ".join(tree.get_source_text(element).split()))
        scopes.append((tree.ends[element], scope))
    for name in ("title", "meta og:title"):
        if raw.get(name):
            pieces = _TITLE_SEPARATOR.split(raw[name][0])
            raw[name] = pieces[:1]
            raw[name + " end"] = pieces[1:][-1:]
    structured_data: StructuredData = defaultdict(list)
    for name, texts in raw.items():
        if "?" not in name and len(name) <= _MAX_NAME_LENGTH:
            keys = [key for text in texts if (key := to_value_key(text))]
            structured_data[name.removeprefix("item ")] = (
                structured_data.get(name.removeprefix("item ")) or keys
            )
    for name, keys in list(structured_data.items()):
        if "." in name:
            structured_data.setdefault("*." + name.partition(".")[2], keys)
    return dict(structured_data)


def _normalize_property_name(name: str) -> str:
    """Treat `author: "X"` and `author: {name: "X"}` alike, since sites switch forms."""
    type_name, _dot, property_path = name.partition(".")
    segments = [key for key in property_path.split(".") if key not in ("itemListElement", "item")]
    if len(segments) > 1 and segments[-1] in ("name", "text", "@value"):
        segments.pop()
    return ".".join([type_name, *segments])


def _add_json_ld(source: str, structured_data: StructuredData) -> None:
    stack: list[tuple[str, object]] = [("", parse_json_ld(source))]
    leaves: list[tuple[str, str]] = []
    names_by_id: dict[str, str] = {}
    for _count in range(_MAX_NODES):
        if not stack:
            break
        name, node = stack.pop()
        if isinstance(node, str):
            leaves.append((name, node))
        elif isinstance(node, list):
            stack += [(name, entry) for entry in reversed(node)]
        elif isinstance(node, dict):
            if isinstance(node.get("@id"), str) and isinstance(node.get("name"), str):
                names_by_id[node["@id"]] = node["name"]
            stack += reversed(_list_properties(name, node))
    # A block that repeats an earlier one must not duplicate its lists.
    block: StructuredData = defaultdict(list)
    for name, text in leaves:
        text = names_by_id.get(text, "") if name.endswith("@id") else text
        if text and not text.startswith(("http:", "https:")):
            text = _TAG.sub(" ", unescape_html(unescape_html(text[: 2 * _MAX_TEXT_LENGTH])))
            block[_normalize_property_name(name.removesuffix(".@id"))].append(
                " ".join(text.split())
            )
    for name, texts in block.items():
        if structured_data[name] != texts:
            structured_data[name] += texts


def _list_properties(name: str, node: dict[str, object]) -> list[tuple[str, object]]:
    if "@graph" in node:
        return [("", node["@graph"])]
    if name and "@id" in node and node.keys() <= {"@id", "@type"}:
        return [(name + ".@id", node["@id"])]
    kind = node.get("@type")
    kind = kind[0] if isinstance(kind, list) and kind else kind
    # An entry's name only summarizes its `text` property.
    has_text = bool(name) and "text" in node
    name = name or (kind if isinstance(kind, str) else "Thing")
    return [
        (f"{name}.{key}"[:_MAX_NAME_LENGTH], value)
        for key, value in node.items()
        if key not in ("@type", "@id", "@context") and not (key == "name" and has_text)
    ]
