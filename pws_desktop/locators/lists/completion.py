"""Completes a list from structured data, which includes items with irregular markup."""

from collections.abc import Sequence

from pws_desktop.locators.dom.structured_data import get_key_prefix, get_value_key
from pws_desktop.locators.dom.tree import PageTree

# Limits on the ancestor levels and the elements searched for missing entries.
_MAX_SEARCH_LEVELS = 3
_MAX_SEARCHED_ELEMENTS = 3000
# The fraction of entries that must be found before the data overrides the markup.
_MIN_COVERAGE = 0.8


def compute_agreement(tree: PageTree, items: Sequence[int], keys: Sequence[str]) -> float:
    """Return the Dice coefficient (0 to 1) of the texts of `items` and `keys`."""
    item_keys, data_keys = (
        {get_key_prefix(get_value_key(tree, e)) for e in items},
        set(map(get_key_prefix, keys)),
    )
    return (
        2 * len(item_keys & data_keys) / (len(item_keys) + len(data_keys))
        if item_keys and data_keys
        else 0.0
    )


def complete_items(tree: PageTree, items: list[int], keys: Sequence[str]) -> list[int]:
    """Return `items` plus nearby elements that match the `keys` that no item matches."""
    expected_keys = set(keys)
    missing = expected_keys - {get_value_key(tree, e) for e in items}
    if not missing or missing == expected_keys:
        return items
    container = next(
        e for e in (items[0], *tree.iter_ancestors(items[0])) if tree.contains_element(e, items[-1])
    )
    added: list[int] = []
    for scope in tree.get_ancestor_chain(container, _MAX_SEARCH_LEVELS + 1):
        if len(tree.get_subtree(scope)) > _MAX_SEARCHED_ELEMENTS or not missing:
            break
        matches = _find_elements_by_key(tree, scope, missing, tree.is_hidden(items[0]))
        missing -= {get_value_key(tree, e) for e in matches}
        added += matches
    if len(missing) > (1 - _MIN_COVERAGE) * len(expected_keys):
        return items
    # An added element may replace an item that it contains, but never one that contains it.
    return remove_nested(tree, [*items, *added])


def remove_nested(tree: PageTree, elements: Sequence[int]) -> list[int]:
    """Return `elements` in document order, without those nested in another."""
    result: list[int] = []
    for element in sorted(elements):
        if not result or not tree.contains_element(result[-1], element):
            result.append(element)
    return result


def _find_elements_by_key(tree: PageTree, scope: int, keys: set[str], is_hidden: bool) -> list[int]:
    """Return the first element for each key, without wrappers that add a bullet."""
    elements_by_key: dict[str, int] = {}
    for element in tree.get_subtree(scope):
        if tree.get_text_length(element) and tree.is_hidden(element) == is_hidden:
            key = get_value_key(tree, element)
            previous = elements_by_key.get(key)
            if key in keys and (previous is None or _is_unwrapped(tree, element, previous)):
                elements_by_key[key] = element
    return list(elements_by_key.values())


def unwrap_item(tree: PageTree, item: int) -> int:
    """Return the child of `item` that has its text without a bullet or checkbox, if any."""
    key = get_value_key(tree, item)
    children = (
        e for e in tree.children[item] if tree.get_text_length(e) and get_value_key(tree, e) == key
    )
    return next((e for e in children if _is_unwrapped(tree, e, item)), item)


def _is_unwrapped(tree: PageTree, inner: int, wrapper: int) -> bool:
    return tree.contains_element(wrapper, inner) and tree.get_text_length(
        inner
    ) < tree.get_text_length(wrapper)
