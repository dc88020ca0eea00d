"""Learns and applies the locator of a single value."""

from copy import replace

from pws_desktop.locators.dom.context import (
    extract_features,
    get_adjacent_text,
    get_heading_text,
    get_outermost_wrapper,
    get_zone,
    list_wrappers,
)
from pws_desktop.locators.dom.paths import (
    ANY_NAMES,
    compute_best_other_fit,
    get_element_path,
    score_visible_matches,
    select_peers,
)
from pws_desktop.locators.dom.structured_data import get_candidate_keys, get_structured_data
from pws_desktop.locators.dom.tables import find_enclosing_cell, get_column_header
from pws_desktop.locators.dom.text_similarity import get_normalized_text, is_error_heading
from pws_desktop.locators.dom.text_spans import extract_cell, extract_span, learn_span_rule
from pws_desktop.locators.dom.tree import HEADING_TAGS, PageTree
from pws_desktop.locators.matches import LocatorMatch, create_empty_match
from pws_desktop.locators.schema import ElementPosition, ValueLocatorData, to_locator
from pws_desktop.locators.validation import parse_locator
from pws_desktop.locators.values.false_positives import (
    is_false_positive,
    iter_reduced_trees,
    learn_false_positives,
)
from pws_desktop.locators.values.main_entity import (
    find_main_entity_element,
    select_main_entity_properties,
)
from pws_desktop.locators.values.peers import add_peer_features, choose_peer
from pws_desktop.locators.values.recovery import compute_best_wrong_value_score, recover_value
from pws_desktop.models.fields import Cell, FieldState, Locator

_MAX_DATA_PROPERTIES = 6
# A property with more values than this is a list, which may contain any value.
_MAX_VALUES_PER_PROPERTY = 3


def learn_value(tree: PageTree, element: int, text_span: tuple[int, int] | None = None) -> Locator:
    """Build a locator for `element`, or only for `text_span` of its text."""
    text = tree.get_text(element)
    span_rule = learn_span_rule(text, text_span)
    position = ElementPosition(
        path=_get_value_path(tree, element),
        zone=get_zone(tree, element),
        heading=get_heading_text(tree, element),
        is_hidden=tree.is_hidden(element),
    )
    path_scores = score_visible_matches(tree, position)
    peers = select_peers(path_scores)
    if element not in peers:
        peers = sorted([*peers, element])
    runner_up_percent = min(
        compute_best_other_fit(path_scores, peers), round(100 * path_scores.get(element, 1)) - 1
    )
    if position.zone != "struck":
        peers = [e for e in peers if get_zone(tree, e) != "struck"]
    features = extract_features(tree, element)
    properties = _find_matching_properties(
        tree, (span_rule and extract_span(text, span_rule)) or text
    )
    is_prose = span_rule is None and "9" not in features.shape
    main_entity_properties = (
        select_main_entity_properties(tree, properties)[:_MAX_DATA_PROPERTIES] if is_prose else ()
    )
    locator_data = ValueLocatorData(
        features=features,
        position=replace(
            position,
            runner_up_percent=runner_up_percent,
            rank=peers.index(element),
            count=len(peers),
        ),
        span_rule=span_rule,
        data_properties=tuple(dict.fromkeys([*main_entity_properties, *properties]))[
            :_MAX_DATA_PROPERTIES
        ],
        main_entity_properties=main_entity_properties,
        text_before=get_adjacent_text(tree, element, -1),
        text_after=get_adjacent_text(tree, element, 1),
    )
    locator_data = add_peer_features(tree, locator_data, element, peers)
    if locator_data.is_first_in_list or locator_data.peer_titles:
        # It is a list item, which may match the main entity by coincidence.
        locator_data = replace(locator_data, main_entity_properties=())
    locator_data = replace(
        locator_data, best_wrong_score=compute_best_wrong_value_score(tree, locator_data, element)
    )
    false_positives = (
        false_positive
        for reduced_tree in iter_reduced_trees(
            tree, [element], [get_outermost_wrapper(tree, element)]
        )
        for false_positive in learn_false_positives(
            tree,
            [element],
            reduced_tree,
            _list_matched_elements(_locate_candidate(reduced_tree, locator_data)),
        )
    )
    return to_locator(replace(locator_data, false_positives=tuple(dict.fromkeys(false_positives))))


def locate_value(tree: PageTree, locator: Locator) -> LocatorMatch:
    locator_data = parse_locator(locator)
    if not isinstance(locator_data, ValueLocatorData):
        return create_empty_match(FieldState.LOST, 1)
    match = _locate_candidate(tree, locator_data)
    is_wrong_match = is_false_positive(
        tree, _list_matched_elements(match), locator_data.false_positives
    )
    return create_empty_match(FieldState.LOST, 1) if is_wrong_match else match


def _list_matched_elements(match: LocatorMatch) -> list[int]:
    return [e for e in match.elements if e is not None and match.state is not FieldState.EMPTY]


def _locate_candidate(tree: PageTree, locator_data: ValueLocatorData) -> LocatorMatch:
    peers = select_peers(
        score_visible_matches(tree, locator_data.position), locator_data.position.runner_up_percent
    )
    if locator_data.position.zone != "struck":
        peers = [e for e in peers if get_zone(tree, e) != "struck"]
    element = choose_peer(tree, locator_data, peers)
    cell = None if element is None else extract_cell(tree, element, locator_data.span_rule)
    if element is not None and cell is not None:
        state = FieldState.EMPTY if _is_empty_value(cell, locator_data) else FieldState.FOUND
    elif recovered := recover_value(tree, locator_data):
        state, (element, cell) = FieldState.HEALED, recovered
    else:
        return create_empty_match(FieldState.LOST, 1)
    if _is_error_page(tree, element, locator_data):
        return create_empty_match(FieldState.LOST, 1)
    if (
        other := find_main_entity_element(tree, locator_data, element, state is FieldState.FOUND)
    ) is not None:
        return LocatorMatch(FieldState.HEALED, (other,), (tree.get_cell(other),))
    return LocatorMatch(state, (element,), (cell,))


def _is_error_page(tree: PageTree, element: int, locator_data: ValueLocatorData) -> bool:
    features = locator_data.features
    is_heading = any(tree.tags[e] in HEADING_TAGS for e in list_wrappers(tree, element))
    was_content = (
        "9" not in features.shape
        and not features.has_explicit_label
        and not is_error_heading(features.text)
    )
    return is_heading and was_content and is_error_heading(get_normalized_text(tree, element))


def _get_value_path(tree: PageTree, element: int) -> tuple[str, ...]:
    """Under a column header, ignore classes up to the row: they vary, as "gain", "loss"."""
    path, cell = get_element_path(tree, element), find_enclosing_cell(tree, element)
    if cell is None or not get_column_header(tree, element):
        return path
    chain = tree.get_ancestor_chain(element, len(path))
    fills_cell = tree.get_text_length(element) == tree.get_text_length(cell)
    wildcard_elements = chain[0 if fills_cell else chain.index(cell) : chain.index(cell) + 2]
    return tuple(
        f"{tree.tags[e]} {ANY_NAMES}" if e in wildcard_elements else step
        for e, step in zip(chain, path, strict=True)
    )


def _is_empty_value(cell: Cell, locator_data: ValueLocatorData) -> bool:
    features = locator_data.features
    return not cell.text and (
        features.length > 0 or (bool(features.image) and cell.image_url is None)
    )


def _find_matching_properties(tree: PageTree, text: str) -> list[str]:
    text_keys = get_candidate_keys(text)
    names = [
        name
        for name, keys in get_structured_data(tree).items()
        if text_keys.intersection(keys[:1])
        and len(set(keys)) <= _MAX_VALUES_PER_PROPERTY
        and name[0] != "*"
    ]
    return sorted(names, key=lambda name: name.count("."))
