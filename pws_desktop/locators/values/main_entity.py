"""Checks a value against the structured data of the page's main entity.

A page often shows one text twice, as a heading and as a name. While they are equal, a click does
not determine which was meant. When they diverge, the main entity's data is more stable.
"""

from collections import Counter

from pws_desktop.locators.dom.context import get_zone, list_wrappers
from pws_desktop.locators.dom.paths import get_step_tag
from pws_desktop.locators.dom.structured_data import (
    get_key_prefix,
    get_property_values,
    get_structured_data,
    get_value_key,
    to_value_key,
)
from pws_desktop.locators.dom.text_similarity import NORMALIZED_TEXT_LENGTH, compute_length_ratio
from pws_desktop.locators.dom.tree import HEADING_TAGS, PageTree
from pws_desktop.locators.schema import ElementFeatures, ValueLocatorData

# Elements with a lower length ratio to the matched value are skipped.
_MIN_LENGTH_RATIO = 0.15


def select_main_entity_properties(tree: PageTree, names: list[str]) -> tuple[str, ...]:
    """Return those of `names` that belong to the entity with the most data."""
    sizes: Counter[str] = Counter()
    for name, keys in get_structured_data(tree).items():
        if "." in name and not name.startswith(("*", "meta ")):
            sizes[name.partition(".")[0]] += len(keys)
    main_entity = max(sizes, key=sizes.__getitem__, default="")
    properties = [name for name in names if name.rpartition(".")[0] == main_entity != ""]
    return (f"{main_entity}.name",) if f"{main_entity}.name" in properties else tuple(properties)


def find_main_entity_element(
    tree: PageTree, locator_data: ValueLocatorData, element: int, is_on_path: bool
) -> int | None:
    """Return another visible element that matches the data, if `element` does not."""
    features = locator_data.features
    keys = {
        key
        for name in locator_data.main_entity_properties
        for key in get_property_values(tree, name)
    }
    if len(keys) != 1 or get_value_key(tree, element) in keys or not tree.get_text_length(element):
        return None
    (key,) = keys
    if is_on_path and _is_learned_text(key, features):
        return None
    was_heading = not HEADING_TAGS.isdisjoint(map(get_step_tag, features.wrappers))
    for other in range(len(tree)):
        if (
            compute_length_ratio(tree.get_text_length(other), tree.get_text_length(element))
            > _MIN_LENGTH_RATIO
            and not tree.is_hidden(other)
            and get_zone(tree, other) in ("", locator_data.position.zone)
            and get_value_key(tree, other) == key
        ):
            nested = list_wrappers(tree, other)
            if not was_heading or any(tree.tags[e] in HEADING_TAGS for e in nested):
                # A descendant may have the same text without the surrounding punctuation.
                matches = [e for e in tree.get_subtree(other) if get_value_key(tree, e) == key]
                return min(matches, key=tree.get_text_length)
    return None


def _is_learned_text(key: str, features: ElementFeatures) -> bool:
    """Unchanged structured data is no evidence against an element that has changed."""
    old_key = get_key_prefix(to_value_key(features.text))
    # Only the prefix of a long text is stored.
    return (
        key.startswith(old_key)
        if features.length >= NORMALIZED_TEXT_LENGTH
        else get_key_prefix(key) == old_key
    )
