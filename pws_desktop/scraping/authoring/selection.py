"""Convert clicks on a page into selections, and selections into fields."""

import re
from collections.abc import Sequence
from copy import replace
from dataclasses import dataclass
from itertools import islice

from pws_desktop.core.i18n import _
from pws_desktop.locators import json_nodes
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.locators.json_nodes import is_json
from pws_desktop.locators.lists.columns import propose_table
from pws_desktop.locators.lists.locator import expand_to_records, propose_items
from pws_desktop.locators.locators import (
    learn_column,
    learn_list,
    learn_value,
    locate_column,
)
from pws_desktop.locators.name_inference import suggest_name
from pws_desktop.models.fields import Column, Field, FieldShape, ValueType
from pws_desktop.scraping.authoring import json_selection
from pws_desktop.scraping.authoring.recording import make_unique_name
from pws_desktop.scraping.replay.extraction import extract_field
from pws_desktop.text.sanitization import sanitize_line
from pws_desktop.text.value_parser import infer_value_type

# Two similar elements are as often a label and its value as a list.
_MIN_ITEMS_FOR_LIST = 3
_TEXT_SPAN_PATTERNS = (
    re.compile(r"[^\s\w(]?\d(?:[\d.,:/-]*\d)?%?"),
    re.compile(r"[^:|·•,]+"),
    re.compile(r"\w+"),
)
_MAX_SPANS_PER_PATTERN = 30
_TYPE_SAMPLE_SIZE = 10


@dataclass(frozen=True, slots=True)
class SelectionTarget:
    """An element, or a span of its text. `narrower` is the target before widening."""

    element: int
    text_span: tuple[int, int] | None = None
    narrower: SelectionTarget | None = None
    name: str = ""


@dataclass(frozen=True, slots=True)
class Selection:
    """`targets` has one entry for a value or list, and one per column for a table."""

    shape: FieldShape
    targets: tuple[SelectionTarget, ...]
    items: tuple[int, ...] = ()
    included: tuple[int, ...] = ()
    excluded: tuple[int, ...] = ()
    # The element of the first click.
    clicked_element: int = 0
    # JSON only: the nodes that the selection was widened from, latest first.
    narrower_nodes: tuple[int, ...] = ()


def start_selection(tree: PageTree, target: SelectionTarget, shape: FieldShape | None) -> Selection:
    """Start a selection at `target`. If `shape` is None, infer table, list or value."""
    start = _start_json_selection if is_json(tree) else _start_html_selection
    return replace(start(tree, target, shape), clicked_element=target.element)


def _start_json_selection(
    tree: PageTree, target: SelectionTarget, shape: FieldShape | None
) -> Selection:
    node = json_nodes.find_node(tree, target.element)
    target = replace(target, element=node)
    if shape in (FieldShape.VALUE, FieldShape.CLIP):
        return Selection(shape, (target,))
    is_table_preferred = shape is FieldShape.TABLE or (
        shape is None and json_nodes.is_container(tree, node)
    )
    if is_table_preferred and (table := json_selection.find_table(tree, node)):
        rows, columns = table
        targets = tuple(SelectionTarget(cell, name=name) for name, cell in columns)
        return Selection(FieldShape.TABLE, targets, tuple(rows))
    items = json_selection.find_list_items(tree, node)
    # APIs often wrap a single record in an array.
    is_single_record = len(items) == 1 and json_nodes.find_array_item(tree, items[0]) != items[0]
    if not items or (shape is None and is_single_record):
        return Selection(FieldShape.VALUE, (target,))
    return Selection(FieldShape.LIST, (replace(target, element=items[0]),), tuple(items))


def _start_html_selection(
    tree: PageTree, target: SelectionTarget, shape: FieldShape | None
) -> Selection:
    if shape in (FieldShape.VALUE, FieldShape.CLIP):
        return Selection(shape, (target,))
    if shape is not FieldShape.LIST and (table := propose_table(tree, target.element)):
        rows, columns = table
        return Selection(
            FieldShape.TABLE,
            tuple(SelectionTarget(cell, name=name) for name, cell in columns),
            tuple(rows),
        )
    items = tuple(propose_items(tree, [target.element]))
    if shape is None and len(items) < _MIN_ITEMS_FOR_LIST:
        return Selection(FieldShape.VALUE, (target,))
    return Selection(FieldShape.LIST, (target,), items or (target.element,), (target.element,))


def extend_selection(
    tree: PageTree, selection: Selection, element: int, *, is_correction: bool
) -> Selection | None:
    """Apply a further click to a list, or return None if `element` is unrelated.

    A click inside an item adds a column. With `is_correction`, it removes or adds an item.
    """
    if not selection.items:
        return None
    records = get_records(tree, selection)
    if is_json(tree):
        node = json_nodes.find_node(tree, element)
        if node in records and json_nodes.is_container(tree, node):
            return None
        is_column = json_selection.is_column(tree, records, node)
        return _with_column(tree, selection, records, node) if is_column else None
    index = next(
        (
            position
            for position, record in enumerate(records)
            if tree.contains_element(record, element)
        ),
        None,
    )
    if index is None:
        return _with_item(tree, selection, element, is_correction=is_correction)
    # An item with no inner element cannot yield a column, so a click on it removes it.
    is_bare_item = (
        selection.shape is FieldShape.LIST and element == selection.items[index] == records[index]
    )
    if is_correction or (is_bare_item and element != selection.targets[0].element):
        return _remove_item(tree, selection, index)
    return _with_column(tree, selection, records, element)


def _with_column(
    tree: PageTree, selection: Selection, records: tuple[int, ...], element: int
) -> Selection:
    if any(_is_same_column(tree, records, target.element, element) for target in selection.targets):
        return selection
    return replace(
        selection,
        shape=FieldShape.TABLE,
        items=records,
        targets=(*selection.targets, SelectionTarget(element)),
    )


def resize_selection(tree: PageTree, selection: Selection, *, wider: bool) -> Selection:
    """Widen or narrow the last target. Narrowing a leaf cycles through its text spans."""
    if is_json(tree):
        return _resize_json_selection(tree, selection, wider=wider)
    *others, old_target = selection.targets
    target = _widen_target(tree, old_target) if wider else _narrow_target(tree, old_target)
    if selection.shape is FieldShape.LIST and target.text_span is None:
        return start_selection(tree, target, FieldShape.LIST)
    is_outside = selection.items and not any(
        tree.contains_element(item, target.element) for item in selection.items
    )
    if is_outside and target.text_span is None:
        return selection
    shape = FieldShape.TABLE if selection.shape is FieldShape.LIST else selection.shape
    return replace(selection, shape=shape, targets=(*others, replace(target, name=old_target.name)))


def _resize_json_selection(tree: PageTree, selection: Selection, *, wider: bool) -> Selection:
    """Restart the selection at the enclosing container, or at the previous inner node."""
    node = json_nodes.find_node(tree, selection.clicked_element)
    new_node = (
        json_nodes.get_parent_node(tree, node)
        if wider
        else next(iter(selection.narrower_nodes), None)
    )
    if new_node is None:
        return selection
    new_selection = start_selection(
        tree,
        SelectionTarget(new_node),
        FieldShape.CLIP if selection.shape is FieldShape.CLIP else None,
    )
    return replace(
        new_selection,
        narrower_nodes=(node, *selection.narrower_nodes) if wider else selection.narrower_nodes[1:],
    )


def build_field(
    tree: PageTree, selection: Selection, name: str = "", existing_names: Sequence[str] = ()
) -> Field:
    """Return the field for `selection`, with inferred names and types."""
    target = selection.targets[0]
    if selection.items:
        name_element = _get_name_element(tree, selection)
        default_name = _("rows") if selection.shape is FieldShape.TABLE else _("items")
        field = Field(
            "",
            selection.shape,
            learn_list(tree, selection.items),
            columns=_build_columns(tree, selection),
        )
    else:
        name_element, default_name = (
            target.element,
            _("region") if selection.shape is FieldShape.CLIP else _("value"),
        )
        field = Field("", selection.shape, learn_value(tree, target.element, target.text_span))
    field = replace(
        field,
        name=name
        or make_unique_name(
            _suggest_element_name(tree, name_element) or default_name, existing_names
        ),
    )
    rows = extract_field(tree, field).rows[:_TYPE_SAMPLE_SIZE]

    def infer_column_type(index: int) -> ValueType:
        return infer_value_type([cell for row in rows if (cell := row[index])], tree.language)

    if field.columns:
        return replace(
            field,
            columns=tuple(
                replace(column, type=infer_column_type(column_index))
                for column_index, column in enumerate(field.columns)
            ),
        )
    return (
        field if selection.shape is FieldShape.CLIP else replace(field, type=infer_column_type(0))
    )


def _get_name_element(tree: PageTree, selection: Selection) -> int:
    """Return the element from which a list or table takes its name."""
    container = tree.get_parent(selection.items[0]) or 0
    if not is_json(tree):
        return container
    if selection.shape is FieldShape.LIST:
        return selection.items[0]
    are_parallel = not json_nodes.is_container(tree, selection.items[0])
    return (tree.get_parent(container) or 0) if are_parallel else container


def _suggest_element_name(tree: PageTree, element: int) -> str | None:
    return (json_selection.get_key_name if is_json(tree) else suggest_name)(tree, element)


def _build_columns(tree: PageTree, selection: Selection) -> tuple[Column, ...]:
    columns: list[Column] = []
    for target in selection.targets if selection.shape is FieldShape.TABLE else ():
        default_name = _("title") if tree.get_cell(target.element).link else _("column")
        name = target.name or _suggest_element_name(tree, target.element) or default_name
        locator = learn_column(tree, selection.items, target.element, target.text_span)
        columns.append(
            Column(
                make_unique_name(sanitize_line(name, 60), (column.name for column in columns)),
                locator,
            )
        )
    return tuple(columns)


def get_records(tree: PageTree, selection: Selection) -> tuple[int, ...]:
    """Return the enclosing row or card of each item of `selection`."""
    if is_json(tree):
        return json_selection.get_records(tree, selection.items)
    return (
        selection.items
        if selection.shape is FieldShape.TABLE
        else tuple(expand_to_records(tree, selection.items))
    )


def _is_same_column(
    tree: PageTree, records: Sequence[int], existing_element: int, element: int
) -> bool:
    if is_json(tree):
        return learn_column(tree, records, existing_element) == learn_column(tree, records, element)
    if not any(tree.contains_element(record, existing_element) for record in records):
        return False
    return (
        element
        in locate_column(tree, records, learn_column(tree, records, existing_element)).elements
    )


def _with_item(
    tree: PageTree, selection: Selection, element: int, *, is_correction: bool
) -> Selection | None:
    excluded = tuple(
        other for other in selection.excluded if not tree.contains_element(other, element)
    )
    included = (*(selection.included or selection.items[:1]), element)
    items = propose_items(tree, included, excluded)
    if selection.shape is FieldShape.TABLE:
        items = expand_to_records(tree, items)
    has_same_tag = any(
        tree.get_tag(other) == tree.get_tag(element)
        for other in (*selection.included, *selection.items[:1])
    )
    contains_element = any(tree.contains_element(item, element) for item in items)
    if contains_element and (is_correction or (has_same_tag and set(selection.items) < set(items))):
        return replace(selection, items=tuple(items), included=included, excluded=excluded)
    return selection if is_correction else None


def _remove_item(tree: PageTree, selection: Selection, index: int) -> Selection:
    item = selection.items[index]
    items = selection.items[:index] + selection.items[index + 1 :]
    if not items:
        return selection
    targets = tuple(
        _move_target(tree, selection.items, target, item) for target in selection.targets
    )
    included = (
        tuple(element for element in selection.included if not tree.contains_element(item, element))
        or items[:1]
    )
    return replace(
        selection,
        targets=targets,
        items=items,
        included=included,
        excluded=(*selection.excluded, item),
    )


def _move_target(
    tree: PageTree, items: Sequence[int], target: SelectionTarget, removed_item: int
) -> SelectionTarget:
    """If `target` is in `removed_item`, return the same column in another item."""
    if not tree.contains_element(removed_item, target.element):
        return target
    peers = locate_column(tree, items, learn_column(tree, items, target.element)).elements
    others = (
        element
        for element in peers
        if element is not None and not tree.contains_element(removed_item, element)
    )
    return SelectionTarget(next(others, target.element), name=target.name)


def _widen_target(tree: PageTree, target: SelectionTarget) -> SelectionTarget:
    if target.text_span:
        return SelectionTarget(target.element)
    # Skip ancestors that add no text, since selecting them changes nothing visible.
    larger = (
        ancestor
        for ancestor in tree.iter_ancestors(target.element)
        if tree.get_text_length(ancestor) > tree.get_text_length(target.element)
    )
    return (
        SelectionTarget(element, narrower=target)
        if (element := next(larger, None)) is not None
        else target
    )


def _narrow_target(tree: PageTree, target: SelectionTarget) -> SelectionTarget:
    if target.narrower:
        return target.narrower
    text = tree.get_text(target.element)
    spans = (
        (match.end() - len(match[0].lstrip()), match.start() + len(match[0].rstrip()))
        for pattern in _TEXT_SPAN_PATTERNS
        for match in islice(pattern.finditer(text), _MAX_SPANS_PER_PATTERN)
    )
    text_spans = [span for span in dict.fromkeys(spans) if 0 < span[1] - span[0] < len(text)]
    if not text_spans:
        return target
    next_index = text_spans.index(target.text_span) + 1 if target.text_span in text_spans else 0
    return SelectionTarget(target.element, text_spans[next_index % len(text_spans)])
