"""JSON locators. They match by exact key path, so a moved value is not recovered."""

from collections.abc import Sequence
from typing import Any

from msgspec import field

from pws_desktop.locators import json_nodes
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.locators.json_nodes import KeyPath
from pws_desktop.locators.matches import LocatorMatch, create_empty_match
from pws_desktop.locators.schema import VERSION, LocatorStruct, Text, Texts, to_json_value
from pws_desktop.models.fields import Cell, FieldState, Locator
from pws_desktop.text.code_tables import CODE_TABLES


class JsonLocatorData(LocatorStruct, frozen=True):
    """`keys` is the path from the root to a value or array, or from an item to a column."""

    keys: Texts = field(name="keys")
    # The path from each list item to the extracted value.
    item_keys: Texts = field(name="inner", default=())
    # A column's `keys` lead from the root to an array parallel to the list's array.
    is_parallel: bool = field(name="is_parallel", default=False)
    # An array or an object was selected, not a scalar.
    is_container: bool = field(name="is_branch", default=False)
    # The path from the root to a text that is appended to each value.
    unit_keys: Texts = field(name="unit", default=())
    # The name of the code table that maps each value to a description.
    code_table: Text = field(name="codes", default="")


def is_json_locator(locator: Locator) -> bool:
    return "keys" in locator


def build_json_locator(kind: str, keys: KeyPath, **more: Any) -> Locator:
    return {"kind": kind, "version": VERSION, **to_json_value(JsonLocatorData(keys, **more))}


def learn_value(tree: PageTree, element: int) -> Locator:
    node = json_nodes.find_node(tree, element)
    return build_json_locator(
        "value",
        json_nodes.get_key_path(tree, node),
        is_container=json_nodes.is_container(tree, node),
    )


def learn_list(tree: PageTree, items: Sequence[int]) -> Locator:
    node = json_nodes.find_node(tree, items[0])
    item = json_nodes.find_array_item(tree, node) or node
    return build_json_locator(
        "list",
        json_nodes.get_key_path(tree, item)[:-1],
        item_keys=json_nodes.get_key_path(tree, node, item),
        is_container=json_nodes.is_container(tree, node),
    )


def learn_column(tree: PageTree, items: Sequence[int], element: int) -> Locator:
    node = json_nodes.find_node(tree, element)
    item = next((item for item in items if tree.contains_element(item, node)), None)
    keys = json_nodes.get_key_path(tree, node, item)
    return build_json_locator(
        "column",
        keys[:-1] if item is None else keys,
        is_parallel=item is None,
        is_container=json_nodes.is_container(tree, node),
    )


def locate_value(tree: PageTree, locator_data: JsonLocatorData) -> LocatorMatch:
    return _build_match(tree, locator_data, [json_nodes.resolve_key_path(tree, locator_data.keys)])


def locate_items(tree: PageTree, locator_data: JsonLocatorData) -> LocatorMatch:
    items = _get_array_items(tree, locator_data.keys)
    if not items:
        return LocatorMatch(FieldState.LOST if items is None else FieldState.EMPTY)
    item_nodes = [json_nodes.resolve_key_path(tree, locator_data.item_keys, item) for item in items]
    match = _build_match(tree, locator_data, item_nodes)
    if match.state is FieldState.LOST:
        return LocatorMatch(FieldState.LOST)
    # An empty item keeps its index, so that parallel arrays stay aligned.
    elements = tuple(element or item for element, item in zip(match.elements, items, strict=True))
    return LocatorMatch(FieldState.FOUND, elements, match.cells)


def locate_column(
    tree: PageTree, items: Sequence[int], locator_data: JsonLocatorData
) -> LocatorMatch:
    if not locator_data.is_parallel:
        starts = (json_nodes.find_node(tree, item) for item in items)
        return _build_match(
            tree,
            locator_data,
            [json_nodes.resolve_key_path(tree, locator_data.keys, start) for start in starts],
        )
    parallel_nodes = _get_array_items(tree, locator_data.keys)
    if parallel_nodes is None or len(parallel_nodes) != len(items):
        return create_empty_match(FieldState.LOST, len(items))
    return _build_match(tree, locator_data, parallel_nodes)


def _get_array_items(tree: PageTree, keys: KeyPath) -> list[int] | None:
    node = json_nodes.resolve_key_path(tree, keys)
    if node is None or json_nodes.get_node_type(tree, node) not in ("array", "null"):
        return None
    return json_nodes.list_child_nodes(tree, node)


def _build_match(
    tree: PageTree, locator_data: JsonLocatorData, candidates: Sequence[int | None]
) -> LocatorMatch:
    def has_expected_type(node: int) -> bool:
        is_null = json_nodes.get_node_type(tree, node) == "null"
        return is_null or json_nodes.is_container(tree, node) == locator_data.is_container

    matching_nodes = [
        node if node is not None and has_expected_type(node) else None for node in candidates
    ]
    unit = (
        json_nodes.resolve_key_path(tree, locator_data.unit_keys)
        if locator_data.unit_keys
        else None
    )
    if not any(matching_nodes) or (
        locator_data.unit_keys and (unit is None or json_nodes.is_container(tree, unit))
    ):
        return create_empty_match(FieldState.LOST, len(candidates))
    suffix = _get_node_text(tree, unit) if unit else ""
    cells = tuple(
        _build_cell(tree, node, locator_data.code_table, suffix) if node else None
        for node in matching_nodes
    )
    value_elements = tuple(
        node and json_nodes.get_value_element(tree, node) for node in matching_nodes
    )
    return LocatorMatch(FieldState.FOUND if any(cells) else FieldState.EMPTY, value_elements, cells)


def _get_node_text(tree: PageTree, node: int) -> str:
    return (
        ""
        if json_nodes.get_node_type(tree, node) == "null"
        else tree.get_text(json_nodes.get_value_element(tree, node))
    )


def _build_cell(tree: PageTree, node: int, code_table: str, unit: str) -> Cell | None:
    if not (text := _get_node_text(tree, node)):
        return None
    description = CODE_TABLES[code_table](text) if code_table else text
    return Cell(
        f"{description} {unit}".rstrip(),
        tree.get_link_url(json_nodes.get_value_element(tree, node)),
    )
