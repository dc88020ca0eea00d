"""Infers rules from the items that the user removed, to exclude similar items."""

from collections.abc import Sequence
from copy import replace
from itertools import takewhile

from pws_desktop.locators.dom.context import get_heading_text
from pws_desktop.locators.dom.paths import get_step_names, get_steps, strip_step_id
from pws_desktop.locators.dom.text_similarity import get_normalized_text, is_numeric, normalize_text
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.locators.lists.grouping import get_record
from pws_desktop.locators.schema import ExclusionRules

_MAX_RULES = 32
# Removing more trailing items than this means "the top N", not "without the totals".
_MAX_FOOTERS = 3
# A badge such as "Sponsored" is short, and near the start of its item.
_BADGE_LENGTH = 16
_MAX_INSPECTED_NODES = 40


def learn_exclusions(
    tree: PageTree, proposed: Sequence[int], included: set[int], level: int
) -> ExclusionRules:
    """Describe each excluded item by its markup, else its group, else text and position."""
    excluded = [e for e in proposed if e not in included]
    if not excluded:
        return ExclusionRules()
    included_items = [e for e in proposed if e in included]
    included_markers = set().union(*(_get_markers(tree, e, level) for e in included_items))
    included_headings = {_get_group_heading(tree, e, level) for e in included_items} | {""}
    markers: list[str] = []
    headings: list[str] = []
    texts: dict[int, str] = {}
    for item in excluded:
        unique_markers = [
            marker for marker in _get_markers(tree, item, level) if marker not in included_markers
        ]
        if (
            heading := _get_group_heading(tree, item, level)
        ) not in included_headings and _is_separate_group(tree, item, included_items, level):
            headings.append(heading)
        elif unique_markers:
            markers.append(
                next((marker for marker in unique_markers if marker in markers), unique_markers[0])
            )
        else:
            texts[item] = get_normalized_text(tree, item)
    # A header or total row stays at its end of the list while its text changes.
    end_counts = [
        sum(1 for _ in takewhile(texts.__contains__, sequence))
        for sequence in (proposed, proposed[::-1])
    ]
    rules = ExclusionRules(_limit_rules(markers), _limit_rules(headings))
    if len(texts) == end_counts[1] > _MAX_FOOTERS:
        return replace(rules, limit=len(included_items))
    if len(texts) > _MAX_RULES >= len(included_items):
        return replace(
            rules,
            allowed_texts=_limit_rules([get_normalized_text(tree, e) for e in included_items]),
        )
    edge_texts = (
        _limit_rules(
            [get_normalized_text(tree, e) for e in (*included_items[:1], *included_items[-1:])]
        )
        if any(end_counts)
        else ()
    )
    return replace(
        rules,
        texts=_limit_rules([*texts.values()]),
        leading_count=end_counts[0],
        trailing_count=end_counts[1],
        edge_texts=edge_texts,
    )


def apply_exclusions(
    tree: PageTree, items: Sequence[int], rules: ExclusionRules, level: int
) -> list[int]:
    if rules == ExclusionRules():
        return list(items)
    markers = set(rules.markers)
    if not any(get_normalized_text(tree, e) in rules.texts for e in items):
        end_items = {
            *items[: rules.leading_count],
            *items[max(0, len(items) - rules.trailing_count) :],
        }
        items = [
            e
            for e in items
            if e not in end_items or get_normalized_text(tree, e) in rules.edge_texts
        ]
    included = [
        e
        for e in items
        if get_normalized_text(tree, e) not in rules.texts
        and (not rules.allowed_texts or get_normalized_text(tree, e) in rules.allowed_texts)
        and _get_group_heading(tree, e, level) not in rules.headings
        and (not markers or markers.isdisjoint(_get_markers(tree, e, level)))
    ]
    return included[: rules.limit or None]


def expand_excluded_items(
    tree: PageTree, items: list[int], excluded: set[int], level: int
) -> set[int]:
    """Return `excluded` plus the items that share a minority marker with one of them."""
    markers = {e: _get_markers(tree, e, level) for e in items}
    result = set(excluded)
    for item in excluded:
        for marker in markers[item]:
            marked_items = [e for e in items if marker in markers[e]]
            if 2 * len(marked_items) <= len(items):
                result.update(marked_items)
                break
    return result


def _get_markers(tree: PageTree, item: int, level: int) -> dict[str, None]:
    """Return the classes and roles of the record and its relatives, then its badges."""
    record, all_steps = get_record(tree, item, level), get_steps(tree)
    elements = (
        *tree.get_ancestor_chain(record, 3),
        *tree.get_subtree(record)[1:_MAX_INSPECTED_NODES],
    )
    names = [name for e in elements for name in sorted(get_step_names(strip_step_id(all_steps[e])))]
    runs = tree.runs[tree.first_run[record] : tree.end_run[record]][:_MAX_INSPECTED_NODES]
    badges = [
        f"“{normalize_text(text)}”"
        for owner, text in (runs if len(runs) > 1 else ())
        if len(text) <= _BADGE_LENGTH and not is_numeric(text) and tree.tags[owner] != "a"
    ]
    return dict.fromkeys([*names, *badges])


def _get_group_heading(tree: PageTree, item: int, level: int) -> str:
    """Return the heading above the item's container, not the previous item's title."""
    return get_heading_text(tree, tree.get_ancestor_chain(item, level + 2)[-1])


def _is_separate_group(tree: PageTree, item: int, included: list[int], level: int) -> bool:
    container = tree.get_ancestor_chain(item, level + 2)[-1]
    return not any(tree.contains_element(container, e) for e in (included[0], included[-1]))


def _limit_rules(texts: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, texts)))[:_MAX_RULES]
