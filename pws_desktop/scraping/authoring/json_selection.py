"""Derive lists and tables from a clicked node of a JSON response, by structure alone."""

from collections.abc import Iterator, Sequence

from pws_desktop.locators import json_nodes
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.text.sanitization import sanitize_line

# A table of wide records starts with this many columns; clicks add more.
_MAX_INITIAL_COLUMNS = 30
_SAMPLED_ITEMS = 50


def get_key_name(tree: PageTree, element: int) -> str:
    """Return the nearest enclosing object key, skipping array indexes."""
    node = json_nodes.find_node(tree, element)
    while (container := json_nodes.get_parent_node(tree, node)) is not None:
        if json_nodes.get_node_type(tree, container) == "object":
            return sanitize_line(json_nodes.get_node_key(tree, node), 60)
        node = container
    return ""


def find_list_items(tree: PageTree, node: int) -> list[int]:
    """Return the node at the same key path in each item of the array at or above `node`."""
    if json_nodes.get_node_type(tree, node) == "array":
        return json_nodes.list_child_nodes(tree, node)
    if (item := json_nodes.find_array_item(tree, node)) is None:
        return []
    keys = json_nodes.get_key_path(tree, node, item)
    peers = (json_nodes.resolve_key_path(tree, keys, other) for other in get_records(tree, [item]))
    # The clicked node comes first, since other items may have null at this path.
    return [node, *(peer for peer in peers if peer not in (None, node) and peer)]


def get_records(tree: PageTree, items: Sequence[int]) -> tuple[int, ...]:
    item = json_nodes.find_array_item(tree, items[0])
    return tuple(items if item is None else json_nodes.list_child_nodes(tree, tree.parents[item]))


def find_table(tree: PageTree, node: int) -> tuple[list[int], list[tuple[str, int]]] | None:
    """Return the rows, and a (name, cell) per column, of the table that contains `node`."""
    if json_nodes.get_node_type(tree, node) == "object" and (
        table := _find_parallel_table(tree, node)
    ):
        return table
    item = json_nodes.find_array_item(tree, node)
    is_row = item == node and not any(
        json_nodes.is_container(tree, member) for member in json_nodes.list_child_nodes(tree, node)
    )
    if json_nodes.get_node_type(tree, node) == "array" and not is_row:
        array = node
    elif item is not None:
        array = tree.parents[item]
    else:
        return None
    rows = json_nodes.list_child_nodes(tree, array)
    if columns := _infer_record_columns(tree, rows):
        return rows, columns
    container = json_nodes.get_parent_node(tree, array)
    return _find_parallel_table(tree, container, array) if container and rows else None


def is_column(tree: PageTree, records: Sequence[int], node: int) -> bool:
    """Return whether `node` is in one of `records`, or in an array parallel to theirs."""
    array = tree.parents[records[0]]
    if node != array and tree.contains_element(array, node):
        return True
    node_container = json_nodes.get_parent_node(tree, node)
    container = json_nodes.get_parent_node(tree, array)
    return bool(container) and node_container in _list_scalar_arrays(
        tree, container or 0, len(records)
    )


def _infer_record_columns(tree: PageTree, rows: Sequence[int]) -> list[tuple[str, int]]:
    cells: dict[json_nodes.KeyPath, int] = {}
    for row in rows[:_SAMPLED_ITEMS]:
        for leaf in _iter_leaves(tree, row):
            cells.setdefault(json_nodes.get_key_path(tree, leaf, row), leaf)
    # A null where other rows have an object is not a column.
    prefixes = {keys[:length] for keys in cells for length in range(len(keys))}
    columns = [(".".join(keys), leaf) for keys, leaf in cells.items() if keys not in prefixes]
    return columns[:_MAX_INITIAL_COLUMNS]


def _iter_leaves(tree: PageTree, node: int) -> Iterator[int]:
    for member in json_nodes.list_child_nodes(tree, node):
        if json_nodes.get_node_type(tree, member) == "object":
            yield from _iter_leaves(tree, member)
        elif not json_nodes.is_container(tree, member):
            yield member


def _find_parallel_table(
    tree: PageTree, container: int, reference_array: int | None = None
) -> tuple[list[int], list[tuple[str, int]]] | None:
    first = reference_array or next(iter(_list_scalar_arrays(tree, container)), None)
    arrays = (
        _list_scalar_arrays(tree, container, len(json_nodes.list_child_nodes(tree, first)))
        if first
        else []
    )
    if len(arrays) < 2:
        return None
    columns = [
        (json_nodes.get_node_key(tree, array), json_nodes.list_child_nodes(tree, array)[0])
        for array in arrays
    ]
    return json_nodes.list_child_nodes(tree, arrays[0]), columns[:_MAX_INITIAL_COLUMNS]


def _list_scalar_arrays(tree: PageTree, container: int, length: int | None = None) -> list[int]:
    """Return the arrays of scalars in the object `container`, optionally of `length`."""
    if json_nodes.get_node_type(tree, container) != "object":
        return []
    return [
        member
        for member in json_nodes.list_child_nodes(tree, container)
        if json_nodes.get_node_type(tree, member) == "array"
        and (items := json_nodes.list_child_nodes(tree, member))
        and length in (None, len(items))
        and not any(json_nodes.is_container(tree, item) for item in items)
    ]
