"""Chooses among the elements on a value's path, or detects that none is the value."""

from collections.abc import Callable, Iterable
from copy import replace

from pws_desktop.locators.dom.context import (
    find_label,
    find_records,
    get_accessible_name,
    get_adjacent_text,
    get_element_shape,
    get_heading_text,
    get_path_suffix,
    list_record_titles,
)
from pws_desktop.locators.dom.paths import (
    get_signatures,
    get_step_names,
    get_steps,
    strip_step_id,
)
from pws_desktop.locators.dom.structured_data import (
    get_key_prefix,
    get_property_values,
    get_value_key,
    to_value_key,
)
from pws_desktop.locators.dom.tables import find_enclosing_cell, get_column_header
from pws_desktop.locators.dom.text_similarity import (
    get_normalized_text,
    is_next_page_text,
    is_same_shape_type,
    normalize_text,
)
from pws_desktop.locators.dom.text_spans import extract_span
from pws_desktop.locators.dom.tree import HEADING_TAGS, PageTree
from pws_desktop.locators.schema import ValueLocatorData

# Peers stored on each side: enough to detect that only the target was removed.
_NEIGHBOUR_COUNT = 2
# A link with shorter text is a control or a name; one with longer text is a headline.
_MIN_HEADLINE_LENGTH = 16
_RECORD_LEVELS = 4


def add_peer_features(
    tree: PageTree, locator_data: ValueLocatorData, element: int, peers: list[int]
) -> ValueLocatorData:
    """Return `locator_data` with the features that distinguish `element` from `peers`."""
    features = locator_data.features

    def list_neighbours(elements: list[int]) -> list[int]:
        index = elements.index(element)
        return [
            e
            for e in elements[max(0, index - _NEIGHBOUR_COUNT) : index + _NEIGHBOUR_COUNT + 1]
            if e != element
        ]

    def list_other_texts(texts: Iterable[str], own_text: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(text for text in texts if text and text != own_text))

    neighbours = list_neighbours(peers)
    locator_data = replace(
        locator_data,
        peer_texts=list_other_texts(
            (_get_element_name(tree, e) for e in neighbours), _get_element_name(tree, element)
        ),
        peer_labels=list_other_texts(
            (_get_normalized_label(tree, e) for e in neighbours), features.label
        ),
        peer_headings=list_other_texts(
            (get_heading_text(tree, e) for e in neighbours), locator_data.position.heading
        ),
    )
    if features.has_explicit_label:
        peers = [e for e in peers if _get_normalized_label(tree, e) == features.label]
    if _is_first_in_list(tree, element, peers) and not features.has_explicit_label:
        return replace(locator_data, is_first_in_list=True)
    if len(peers) == 1 and not features.has_explicit_label:
        peers = _list_row_counterparts(tree, element)
    records = _map_peers_to_records(tree, peers)
    if len(peers) == 1 and not get_column_header(tree, element):
        return locator_data
    peer_titles = [list_record_titles(tree, records[e], e) for e in list_neighbours(peers)]
    own_titles = list_record_titles(tree, records[element], element)
    used_titles = {
        text for e in peers if e != element for text in list_record_titles(tree, records[e], e)
    }
    title = next((text for text in own_titles if text not in used_titles), "")
    first_titles = (
        next((text for text in texts if text not in own_titles), "") for texts in peer_titles
    )
    return replace(locator_data, title=title, peer_titles=list_other_texts(first_titles, title))


def choose_peer(tree: PageTree, locator_data: ValueLocatorData, peers: list[int]) -> int | None:
    features = locator_data.features
    if is_pagination_locator(locator_data):
        forward = [e for e in peers if is_next_page_control(tree, e, locator_data)]
        return next(
            (
                e
                for e in forward
                if _get_element_name(tree, e) == (features.text or features.caption)
            ),
            None,
        )
    candidates, is_named = _filter_peers(tree, locator_data, peers)
    if len(peers) < locator_data.position.count and is_unchanged_in_data(tree, locator_data):
        candidates = [e for e in candidates if has_old_text(tree, e, locator_data)]
    if not candidates:
        return None
    if len(candidates) == 1 and (is_named or locator_data.position.count == 1):
        is_confident = is_named and (
            features.has_explicit_label or len(peers) >= locator_data.position.count
        )
        is_confident |= (
            is_named
            and "9" in features.shape
            and _has_same_adjacent_text(tree, locator_data, candidates[0], -1)
        )
        if len(peers) < locator_data.position.count and not get_column_header(tree, candidates[0]):
            # it shifted under the target's label
            is_confident &= _get_element_name(tree, candidates[0]) != locator_data.text_after
        return (
            candidates[0]
            if is_confident or not _is_former_neighbour(tree, locator_data, candidates[0])
            else None
        )
    for predicate in _build_predicates(tree, locator_data, peers):
        matches = list(filter(predicate, candidates))
        if len({_get_element_name(tree, e) for e in matches}) == 1 and not _is_former_neighbour(
            tree, locator_data, matches[0]
        ):
            at_rank = peers[locator_data.position.rank :][:1]
            return at_rank[0] if at_rank and at_rank[0] in matches else matches[0]
    return _choose_by_rank(tree, locator_data, peers, candidates)


def is_unchanged_in_data(tree: PageTree, locator_data: ValueLocatorData) -> bool:
    """Return whether the structured data still has the learned text."""
    old_key = get_key_prefix(to_value_key(locator_data.features.text))
    keys = [
        get_key_prefix(key)
        for name in locator_data.data_properties
        for key in get_property_values(tree, name)[:1]
    ]
    return (
        "9" not in locator_data.features.shape
        and bool(keys)
        and all(key == old_key for key in keys)
    )


def has_old_text(tree: PageTree, element: int, locator_data: ValueLocatorData) -> bool:
    return (get_normalized_text(tree, element), tree.get_text_length(element)) == (
        locator_data.features.text,
        locator_data.features.length,
    )


def is_pagination_locator(locator_data: ValueLocatorData) -> bool:
    features = locator_data.features
    names = [name for step in features.wrappers for name in get_step_names(step)]
    return (
        is_next_page_text(features.text)
        or is_next_page_text(features.caption)
        or "rel=next" in names
    )


def is_next_page_control(tree: PageTree, element: int, locator_data: ValueLocatorData) -> bool:
    """Return whether `element` is an enabled "Next" control."""
    chain = tree.get_ancestor_chain(element, 2)
    for e in chain:
        attributes = tree.attributes[e]
        is_disabled = "disabled" in attributes or attributes.get("aria-disabled") == "true"
        if is_disabled or "disabled" in (attributes.get("class") or "").split():
            return False
    if locator_data.features.link and tree.get_link_url(element) is None:
        return False
    has_rel_next = any("rel=next" in get_step_names(get_steps(tree)[e]) for e in chain)
    return (
        has_rel_next
        or is_next_page_text(get_normalized_text(tree, element))
        or is_next_page_text(get_accessible_name(tree, element))
    )


def _filter_peers(
    tree: PageTree, locator_data: ValueLocatorData, peers: list[int]
) -> tuple[list[int], bool]:
    """Filter `peers` by label and title, and return whether either matched.

    If the target is missing but its former neighbours are present, the value was removed. If they
    are missing too, this is another page of the same design, and names are not informative.
    """
    features, is_named = locator_data.features, False
    if features.has_explicit_label:
        labels = {e: find_label(tree, e) for e in peers}
        matches = [e for e in peers if normalize_text(labels[e][0]) == features.label]
        if not matches and locator_data.position.count == len(peers) == 1:
            label, is_explicit = labels[peers[0]]
            return (
                []
                if is_explicit and not _is_reworded(features.label, normalize_text(label))
                else peers
            ), False
        peers, is_named = matches, not locator_data.peer_titles and bool(locator_data.peer_labels)
    if locator_data.title:
        titles = {
            e: list_record_titles(tree, record, e)
            for e, record in _map_peers_to_records(tree, peers).items()
        }
        if matches := [e for e in peers if locator_data.title in titles[e]]:
            peers, is_named = matches, True
        elif any(set(locator_data.peer_titles).intersection(texts) for texts in titles.values()):
            return [], False
    if (
        not is_named
        and features.label
        and locator_data.peer_labels
        and not locator_data.is_first_in_list
    ):
        texts = {e: _get_normalized_label(tree, e) for e in peers}
        if matches := [e for e in peers if texts[e] == features.label]:
            peers = matches
        elif "9" in features.shape and set(locator_data.peer_labels).intersection(texts.values()):
            return [], False
        is_named = (
            len(matches) == 1
            and "9" in features.shape
            and "9" in get_element_shape(tree, matches[0])
        )
    if locator_data.peer_headings and not is_named and not locator_data.is_first_in_list:
        heading = locator_data.position.heading
        peers = [e for e in peers if get_heading_text(tree, e) == heading] or peers
    return peers, is_named


def _build_predicates(
    tree: PageTree, locator_data: ValueLocatorData, peers: list[int]
) -> list[Callable[[int], bool]]:
    """Return predicates that identify one peer, most reliable first."""
    features, span_rule = locator_data.features, locator_data.span_rule
    keys = {
        key for name in locator_data.data_properties for key in get_property_values(tree, name)[:1]
    }
    is_prose = "9" not in features.shape

    def count_matching_sides(e: int) -> int:
        if not is_same_shape_type(get_element_shape(tree, e), features.shape):
            return 0
        return _has_same_adjacent_text(tree, locator_data, e, -1) + _has_same_adjacent_text(
            tree, locator_data, e, 1
        )

    # The ranks to which it can have moved as peers were added or removed.
    position, count_delta = locator_data.position, len(peers) - locator_data.position.count
    near = set(
        peers[max(0, position.rank + min(0, count_delta)) : position.rank + max(0, count_delta) + 1]
    )

    predicates: list[Callable[[int], bool]] = []
    if span_rule is not None:
        predicates.append(lambda e: extract_span(tree.get_text(e), span_rule) is not None)
    if is_prose:
        predicates.append(lambda e: get_value_key(tree, e) in keys)
    if locator_data.is_first_in_list:
        return predicates
    if not count_delta:
        predicates.append(lambda e: e in near and count_matching_sides(e) == 2)
    if is_prose and (name := features.text or features.caption):
        predicates.append(lambda e: _get_element_name(tree, e) == name)
    if features.image:
        predicates.append(lambda e: get_path_suffix(tree.get_image_url(e)) == features.image)
    predicates.append(lambda e: (count_delta >= 0 or e in near) and count_matching_sides(e) == 2)
    if count_delta > 0:
        if not is_prose:
            predicates.append(lambda e: get_element_shape(tree, e) == features.shape)
        predicates.append(lambda e: count_matching_sides(e) == 1)
    return predicates


def _choose_by_rank(
    tree: PageTree, locator_data: ValueLocatorData, peers: list[int], candidates: list[int]
) -> int | None:
    position = locator_data.position
    if position.rank >= len(peers) or (element := peers[position.rank]) not in candidates:
        return None
    if tree.get_text_length(element) and not is_same_shape_type(
        get_element_shape(tree, element), locator_data.features.shape
    ):
        return (
            element
            if len(peers) == position.count
            and not _is_former_neighbour(tree, locator_data, element)
            else None
        )
    if len(peers) == position.count:
        is_prose = "9" not in locator_data.features.shape
        return (
            None
            if is_prose
            and not locator_data.is_first_in_list
            and _is_former_neighbour(tree, locator_data, element)
            else element
        )
    if locator_data.is_first_in_list:
        return (
            None
            if len(peers) < position.count and _is_former_neighbour(tree, locator_data, element)
            else element
        )
    # The first item of an otherwise new list, such as the results of another search.
    is_new = not any(_get_element_name(tree, e) in locator_data.peer_texts for e in peers)
    is_listed = bool(locator_data.peer_titles) or "9" not in locator_data.features.shape
    return element if position.rank == 0 and is_new and is_listed else None


def _has_same_adjacent_text(
    tree: PageTree, locator_data: ValueLocatorData, element: int, direction: int
) -> bool:
    expected = locator_data.text_before if direction < 0 else locator_data.text_after
    return get_adjacent_text(tree, element, direction) == expected


def _is_former_neighbour(tree: PageTree, locator_data: ValueLocatorData, element: int) -> bool:
    name = _get_element_name(tree, element)
    if not name or name == (locator_data.features.text or locator_data.features.caption):
        return False
    return name in (*locator_data.peer_texts, locator_data.text_before, locator_data.text_after)


def _is_first_in_list(tree: PageTree, element: int, peers: list[int]) -> bool:
    if (
        len(peers) < 3
        or peers[0] != element
        or tree.get_text_length(element) < _MIN_HEADLINE_LENGTH
    ):
        return False
    tags = {tree.tags[e] for e in (*tree.get_ancestor_chain(element, 2), *tree.children[element])}
    return not tags.isdisjoint({"a", "li", *HEADING_TAGS})


def _find_repeating_ancestor(tree: PageTree, element: int) -> int | None:
    """Return the enclosing row or card, identified by siblings with the same signature."""
    signatures_by_element = get_signatures(tree)
    for ancestor in tree.get_ancestor_chain(element, _RECORD_LEVELS)[1:]:
        siblings = tree.children[tree.parents[ancestor]] if ancestor else []
        is_record_like = tree.tags[ancestor] in ("li", "tr") or get_step_names(
            strip_step_id(get_steps(tree)[ancestor])
        )
        if is_record_like and any(
            signatures_by_element[e] == signatures_by_element[ancestor] and e != ancestor
            for e in siblings
        ):
            return ancestor
    return None


def _list_row_counterparts(tree: PageTree, element: int) -> list[int]:
    """Return the elements at the same offset in similar rows, whatever their classes."""
    record, signatures_by_element = _find_repeating_ancestor(tree, element), get_signatures(tree)
    if record is None:
        return [element]
    offset, size = element - record, len(tree.get_subtree(record))
    rows = [
        e
        for e in tree.children[tree.parents[record]]
        if signatures_by_element[e] == signatures_by_element[record]
    ]
    counterparts = [row + offset for row in rows if len(tree.get_subtree(row)) == size]
    return [e for e in counterparts if tree.tags[e] == tree.tags[element]]


def _map_peers_to_records(tree: PageTree, peers: list[int]) -> dict[int, int]:
    records = dict(zip(peers, find_records(tree, peers), strict=True))
    if len(peers) == 1:
        records[peers[0]] = (
            _find_repeating_ancestor(tree, peers[0]) or tree.get_ancestor_chain(peers[0], 2)[-1]
        )
    for peer in peers:
        if get_column_header(tree, peer) and (cell := find_enclosing_cell(tree, peer)) is not None:
            records[peer] = tree.parents[cell]
    return records


def _is_reworded(old: str, new: str) -> bool:
    """Return whether one label is a prefix of the other, as "Author" is of "Authors"."""
    return old.startswith(new) or new.startswith(old)


def _get_element_name(tree: PageTree, element: int) -> str:
    return get_normalized_text(tree, element) or get_accessible_name(tree, element)


def _get_normalized_label(tree: PageTree, element: int) -> str:
    return normalize_text(find_label(tree, element)[0])
