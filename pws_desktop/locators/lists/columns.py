"""Learns and locates a field within each item of a list."""

from collections.abc import Sequence
from copy import replace

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.locators.dom.context import (
    extract_features,
    find_label,
    find_records,
    get_element_shape,
    get_zone,
)
from pws_desktop.locators.dom.paths import (
    PATH_LENGTH,
    compute_best_other_fit,
    get_step_names,
    get_step_tag,
    get_steps,
    score_path_matches,
    select_peers,
    strip_step_id,
)
from pws_desktop.locators.dom.tables import (
    DataTable,
    find_enclosing_cell,
    find_enclosing_table,
    get_column_header,
)
from pws_desktop.locators.dom.text_similarity import (
    compute_length_ratio,
    get_normalized_text,
    is_same_shape_type,
    normalize_text,
)
from pws_desktop.locators.dom.text_spans import extract_cell, extract_span, learn_span_rule
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.locators.lists.column_recovery import recover_column
from pws_desktop.locators.matches import LocatorMatch, create_empty_match
from pws_desktop.locators.schema import ColumnLocatorData, ElementPosition, to_locator
from pws_desktop.locators.validation import parse_locator
from pws_desktop.models.fields import FieldState, Locator

_MAX_SAMPLES = 4
_MAX_OTHERS = 12


def propose_table(tree: PageTree, element: int) -> tuple[list[int], list[tuple[str, int]]] | None:
    """Return the data rows of the table around `element`, and a (name, cell) per column."""
    table = find_enclosing_table(tree, element)
    if table is None or not table.rows:
        return None
    cells = max(table.rows.values(), key=lambda row: len(set(row)))
    if not table.headers and (len(table.rows) < 2 or len(cells) < 2):
        return None
    # A cell that spans rows is a child of only one of them, so it must come from that row.
    columns = {cell: table.headers[n] if table.headers else "" for n, cell in enumerate(cells)}
    return list(table.rows), [(name, cell) for cell, name in columns.items()]


def learn_column(
    tree: PageTree, items: Sequence[int], element: int, span: tuple[int, int] | None = None
) -> Locator:
    """Build a locator for `element`, which is in an item or in the same row or card."""
    is_outside = not any(tree.contains_element(item, element) for item in items)
    scopes = _get_item_scopes(tree, items, is_outside)
    scope = next((scope for scope in scopes if element in scope), None)
    if scope is None:
        raise PwsError(_("A column must lie within one of the list’s items."))
    header = normalize_text(get_column_header(tree, element))
    cell = find_enclosing_cell(tree, element)
    table, header_index = find_enclosing_table(tree, element), 0
    if header and table and cell is not None and (row := tree.parents[cell]) in scope:
        scope = tree.get_subtree(cell)
        header_index = table.names[: table.rows[row].index(cell)].count(header)
    else:
        header = ""
    chain = [e for e in tree.get_ancestor_chain(element, PATH_LENGTH) if e > scope.start]
    path = tuple(strip_step_id(get_steps(tree)[e]) for e in chain)
    path_scores = score_path_matches(tree, path, scope[1:])
    peers = select_peers(path_scores) if path else [element]
    rank = peers.index(element) if element in peers else 0
    others = [e for e in scope[1:] if e not in chain and not tree.contains_element(element, e)]
    locator_data = ColumnLocatorData(
        features=extract_features(tree, element),
        position=ElementPosition(
            path,
            compute_best_other_fit(path_scores, peers),
            rank,
            len(peers),
            get_zone(tree, element),
            is_hidden=tree.is_hidden(element),
        ),
        span_rule=learn_span_rule(tree.get_text(element), span),
        is_outside=is_outside,
        header=header,
        header_index=header_index,
        other_labels=_list_other_labels(tree, element, header),
        other_steps=tuple({strip_step_id(get_steps(tree)[e]): 0 for e in others})[:_MAX_OTHERS],
    )
    if not header and not _is_label_shared(tree, scopes, locator_data):
        locator_data = replace(
            locator_data,
            features=replace(locator_data.features, label="", has_explicit_label=False),
        )
    elif not header:
        locator_data = replace(
            locator_data, features=replace(locator_data.features, has_explicit_label=True)
        )
    locator_data = replace(
        locator_data, variants=_find_variant_steps(tree, items, scopes, locator_data)
    )
    matched_elements = [
        e for e in _find_column_elements(tree, items, scopes, locator_data)[1] if e is not None
    ]
    samples = tuple(get_normalized_text(tree, e) for e in matched_elements[:_MAX_SAMPLES])
    return to_locator(
        replace(locator_data, samples=samples, is_optional=len(matched_elements) < len(items))
    )


def locate_column(tree: PageTree, items: Sequence[int], locator: Locator) -> LocatorMatch:
    locator_data = parse_locator(locator)
    if not isinstance(locator_data, ColumnLocatorData):
        return create_empty_match(FieldState.LOST, len(items))
    if not items:
        return LocatorMatch(FieldState.EMPTY)
    scopes = _get_item_scopes(tree, items, locator_data.is_outside)
    state, elements = _find_column_elements(tree, items, scopes, locator_data)
    if state is FieldState.LOST and not (
        locator_data.header and _find_table_with_headers(tree, items[0])
    ):
        if locator_data.is_optional and _is_same_design(tree, scopes, locator_data):
            return create_empty_match(FieldState.EMPTY, len(items))
        if recovered := recover_column(tree, scopes, locator_data):
            state, elements = FieldState.HEALED, recovered
    cells = tuple(
        None if e is None else extract_cell(tree, e, locator_data.span_rule) for e in elements
    )
    if not any(cells):
        return create_empty_match(FieldState.LOST, len(items))
    if locator_data.features.length and not any(cell and cell.text for cell in cells):
        state = FieldState.EMPTY
    matched_elements = tuple(e if cell else None for e, cell in zip(elements, cells, strict=True))
    return LocatorMatch(state, matched_elements, cells)


def _get_item_scopes(tree: PageTree, items: Sequence[int], is_outside: bool) -> list[range]:
    """Return the range of elements that belongs to each item."""
    if not is_outside:
        return [tree.get_subtree(item) for item in items]
    ordered = sorted(items)
    records = (
        find_records(tree, ordered)
        if len(items) > 1
        else [tree.get_ancestor_chain(items[0], 3)[-1]]
    )
    # A record may continue in its next siblings, as a <dt> does in its <dd>.
    scopes = {
        item: range(
            record,
            max(record + 1, min(following, tree.ends[tree.get_ancestor_chain(record, 2)[-1]])),
        )
        for item, record, following in zip(ordered, records, [*records[1:], len(tree)], strict=True)
    }
    return [scopes[item] for item in items]


def _find_column_elements(
    tree: PageTree, items: Sequence[int], scopes: list[range], locator_data: ColumnLocatorData
) -> tuple[FieldState, list[int | None]]:
    state, elements = FieldState.FOUND, list[int | None]()
    for item, scope in zip(items, scopes, strict=True):
        if not locator_data.header:
            elements.append(_find_in_scope(tree, scope, locator_data))
            continue
        table = _find_table_with_headers(tree, item)
        own_cell = find_enclosing_cell(tree, item)
        row = (
            item
            if table and item in table.rows
            else -1
            if own_cell is None
            else tree.parents[own_cell]
        )
        index = _find_column_index(table, locator_data) if table else None
        cells = table.rows.get(row, []) if table else []
        if table is None or index is None or index >= len(cells):
            elements.append(None)
            continue
        element = _find_in_scope(tree, tree.get_subtree(cell := cells[index]), locator_data)
        if element is None and locator_data.position.count == 1 and not locator_data.other_steps:
            # the cell had no other content, so its markup does not matter
            element = cell
        if normalize_text(table.headers[index]) != locator_data.header:
            state = FieldState.HEALED
        elements.append(element)
    return (state if any(e is not None for e in elements) else FieldState.LOST), elements


def _find_table_with_headers(tree: PageTree, item: int) -> DataTable | None:
    table = find_enclosing_table(tree, item)
    return table if table and table.headers else None


def _find_column_index(table: DataTable, locator_data: ColumnLocatorData) -> int | None:
    """Find the column with the old header, or its only rewording: "Bid", "Bid (USD)"."""
    names = table.names
    exact_indexes = [n for n, name in enumerate(names) if name == locator_data.header]
    if exact_indexes:
        return exact_indexes[min(locator_data.header_index, len(exact_indexes) - 1)]
    old_words = set(locator_data.header.split())
    reworded_indexes = [
        n
        for n, name in enumerate(names)
        if name
        and name not in locator_data.other_labels
        and _is_reworded(old_words, set(name.split()))
    ]
    return reworded_indexes[0] if len(reworded_indexes) == 1 else None


def _is_reworded(old: set[str], new: set[str]) -> bool:
    # "Bid size" is not "Bid", so only a unit or a symbol may be added or removed.
    return (old < new or new < old) and all(len(word) <= 3 and word != "%" for word in old ^ new)


def _find_in_scope(tree: PageTree, scope: range, locator_data: ColumnLocatorData) -> int | None:
    features, position = locator_data.features, locator_data.position
    if not position.path:
        return scope.start
    visible = [e for e in scope[1:] if position.is_hidden or not tree.is_hidden(e)]
    if position.zone != "struck":
        visible = [e for e in visible if get_zone(tree, e) != "struck"]
    peers = select_peers(
        score_path_matches(tree, position.path, visible), position.runner_up_percent
    )
    peers = peers or [
        e for e in visible if strip_step_id(get_steps(tree)[e]) in locator_data.variants
    ]
    # An <a> without names matches a short path at any depth.
    if len(position.path) < PATH_LENGTH and len(peers) > 1:
        same_depth_peers = [
            e
            for e in peers
            if tree.get_ancestor_chain(e, len(position.path) + 1)[-1] <= scope.start
        ]
        peers = same_depth_peers or peers
    is_unchanged = len(peers) == position.count
    if features.has_explicit_label and not locator_data.header:
        labels = {e: find_label(tree, e) for e in peers}
        exact_matches = [e for e in peers if normalize_text(labels[e][0]) == features.label]
        is_only_peer = position.count == len(peers) == 1 and not labels[peers[0]][1]
        if len(exact_matches) == 1 or not (exact_matches or is_only_peer):
            return exact_matches[0] if exact_matches else None
    if is_unchanged and position.rank < len(peers):
        return peers[position.rank]
    if (span_rule := locator_data.span_rule) is not None:
        peers = [e for e in peers if extract_span(tree.get_text(e), span_rule) is not None]
    similar = [e for e in peers if is_same_shape_type(get_element_shape(tree, e), features.shape)]
    if "9" in features.shape and (position.count > 1 or len(similar) > 1):
        similar = [e for e in similar if get_element_shape(tree, e) == features.shape]
        return similar[0] if len(similar) == 1 or (similar and position.rank == 0) else None
    if len(peers) < position.count and position.rank > 0:
        return None
    if exact_matches := [e for e in similar if get_normalized_text(tree, e) == features.text]:
        return exact_matches[0]
    similar_length = [
        e for e in similar if compute_length_ratio(tree.get_text_length(e), features.length) > 0.4
    ] or similar
    return similar_length[min(position.rank, len(similar_length) - 1)] if similar_length else None


def _find_variant_steps(
    tree: PageTree, items: Sequence[int], scopes: list[range], locator_data: ColumnLocatorData
) -> tuple[str, ...]:
    """Return the steps of same-shaped numbers in items that lack the field."""
    features, path = locator_data.features, locator_data.position.path
    variants: dict[str, None] = {}
    for scope, element in zip(
        scopes, _find_column_elements(tree, items, scopes, locator_data)[1], strict=True
    ):
        for e in scope if element is None and path and "9" in features.shape else ():
            step = strip_step_id(get_steps(tree)[e])
            is_similar = (
                get_step_tag(step) == get_step_tag(path[0])
                and get_element_shape(tree, e) == features.shape
            )
            if is_similar and get_step_names(step) and step not in locator_data.other_steps:
                variants[step] = None
    return tuple(variants)[:_MAX_SAMPLES]


def _is_label_shared(tree: PageTree, scopes: list[range], locator_data: ColumnLocatorData) -> bool:
    """Return whether other items have the same label. If not, it is item content."""
    label = locator_data.features.label
    if not label or len(scopes) == 1:
        return locator_data.features.has_explicit_label
    sampled_scopes = scopes[:_MAX_OTHERS]
    labels = [
        normalize_text(find_label(tree, e)[0])
        for scope in sampled_scopes
        for e in select_peers(score_path_matches(tree, locator_data.position.path, scope[1:]))
    ]
    if locator_data.features.has_explicit_label:
        # Each <dd> of a glossary has a different <dt>.
        return not len(set(labels)) == len(labels) == len(sampled_scopes)
    return labels.count(label) >= max(2, len(sampled_scopes) * 0.75)


def _list_other_labels(tree: PageTree, element: int, header: str) -> tuple[str, ...]:
    table = find_enclosing_table(tree, element) if header else None
    return tuple(name for name in table.names if name != header)[:_MAX_OTHERS] if table else ()


def _is_same_design(tree: PageTree, scopes: list[range], locator_data: ColumnLocatorData) -> bool:
    present_steps = {
        strip_step_id(get_steps(tree)[e]) for scope in scopes[:_MAX_OTHERS] for e in scope
    }
    expected_steps = [
        step for step in locator_data.other_steps if get_step_names(step)
    ] or locator_data.other_steps
    return bool(expected_steps) and all(step in present_steps for step in expected_steps)
