"""Navigates the HTML rendering of JSON. A node is the element of one JSON value."""

import json
from collections.abc import Sequence

from pws_desktop.locators.dom.tree import PageTree

KeyPath = tuple[str, ...]


def is_json(tree: PageTree) -> bool:
    return tree.get_attribute(0, "data-json-reply") is not None and tree.get_cached(_find_root) > 0


def get_node_type(tree: PageTree, node: int) -> str:
    return tree.get_attribute(node, "data-kind") or ""


def is_container(tree: PageTree, node: int) -> bool:
    return get_node_type(tree, node) in ("object", "array")


def get_node_key(tree: PageTree, node: int) -> str:
    encoded_key = tree.get_attribute(node, "data-key") or ""
    try:
        return (
            str(json.loads(f'"{encoded_key[1:-1]}"')) if "\\" in encoded_key else encoded_key[1:-1]
        )
    except ValueError:
        return encoded_key


def find_node(tree: PageTree, element: int) -> int:
    """Return the node that contains `element`."""
    enclosing_nodes = (
        e for e in (element, *tree.iter_ancestors(element)) if get_node_type(tree, e)
    )
    return next(enclosing_nodes, tree.get_cached(_find_root))


def get_value_element(tree: PageTree, node: int) -> int:
    """Return the element that displays a leaf's value without its key."""
    return node if is_container(tree, node) or not tree.children[node] else tree.children[node][-1]


def list_child_nodes(tree: PageTree, node: int) -> list[int]:
    return [child for child in tree.children[node] if get_node_type(tree, child)]


def get_parent_node(tree: PageTree, node: int) -> int | None:
    parent = tree.parents[node]
    return parent if parent >= 0 and get_node_type(tree, parent) else None


def find_array_item(tree: PageTree, node: int) -> int | None:
    """Return the nearest array item that is `node` or contains it."""
    while (parent_node := get_parent_node(tree, node)) is not None:
        if get_node_type(tree, parent_node) == "array":
            return node
        node = parent_node
    return None


def get_key_path(tree: PageTree, node: int, start: int | None = None) -> KeyPath:
    keys = []
    while node != start and (parent_node := get_parent_node(tree, node)) is not None:
        keys.append(get_node_key(tree, node))
        node = parent_node
    return tuple(reversed(keys))


def resolve_key_path(tree: PageTree, keys: Sequence[str], start: int | None = None) -> int | None:
    """Return the node at `keys`, or a null node on the way to it."""
    node = tree.get_cached(_find_root) if start is None else start
    for key in keys:
        if get_node_type(tree, node) == "null":
            break
        child = next(
            (m for m in list_child_nodes(tree, node) if get_node_key(tree, m) == key), None
        )
        if child is None:
            return None
        node = child
    return node


def resolve_pointer(tree: PageTree, pointer: str) -> int | None:
    """Return the node for a JSON Pointer (RFC 6901). A lone "/" may denote the root."""
    keys = tuple(key.replace("~1", "/").replace("~0", "~") for key in pointer.split("/")[1:])
    node = resolve_key_path(tree, keys)
    if node is not None and get_key_path(tree, node) == keys:
        return node
    return tree.get_cached(_find_root) if pointer == "/" else None


def _find_root(tree: PageTree) -> int:
    return next((e for e in range(len(tree)) if get_node_type(tree, e)), 0)
