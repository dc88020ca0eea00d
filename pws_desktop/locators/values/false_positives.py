"""Records the elements that would match if a target were removed, to reject them later.

Learning removes the target from a copy of the page and locates it again. Any match coexisted with
the target, so it is a false positive for as long as its markup stays the same.
"""

from collections.abc import Iterator, Sequence
from copy import replace
from zlib import crc32

from pws_desktop.locators.dom.context import (
    get_accessible_name,
    get_adjacent_text,
    get_heading_text,
)
from pws_desktop.locators.dom.paths import get_element_path, get_signatures, strip_step_id
from pws_desktop.locators.dom.text_similarity import get_normalized_text
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.locators.schema import FalsePositive

_MAX_SAMPLES = 3
# Each simulated removal parses the page again, which would block the picker on larger pages.
_MAX_ELEMENTS = 20_000


def iter_reduced_trees(tree: PageTree, *removals: Sequence[int]) -> Iterator[PageTree]:
    """Yield a copy of `tree` without each group of elements in `removals`."""
    if len(tree) <= _MAX_ELEMENTS:
        for removal in dict.fromkeys(map(tuple, removals)):
            if removal and all(tree.tags[e] not in ("html", "body") for e in removal):
                yield tree.copy_without(removal)


def find_common_ancestor(tree: PageTree, items: Sequence[int]) -> int:
    return next(
        (e for e in tree.iter_ancestors(min(items)) if tree.contains_element(e, max(items))), 0
    )


def learn_false_positives(
    tree: PageTree, targets: Sequence[int], reduced_tree: PageTree, matches: Sequence[int]
) -> tuple[FalsePositive, ...]:
    """Describe `matches` in `reduced_tree`, unless they duplicate `targets`."""
    if not matches or _collect_texts(tree, targets) == _collect_texts(reduced_tree, matches):
        return ()
    samples = matches[:: max(1, len(matches) // _MAX_SAMPLES)][:_MAX_SAMPLES]
    false_positive = FalsePositive(
        _compute_path_checksum(reduced_tree, matches[0]),
        tuple(_get_element_name(reduced_tree, e) for e in samples),
    )
    same_path_target = next(
        (e for e in targets if _compute_path_checksum(tree, e) == false_positive.path_checksum),
        None,
    )
    if same_path_target is not None:
        return (replace(false_positive, peer_count=_count_same_signature(tree, same_path_target)),)
    # It may have shifted under the target's label or heading, which then do not identify it.
    before, heading = (
        get_adjacent_text(reduced_tree, matches[0], -1),
        get_heading_text(reduced_tree, matches[0]),
    )
    if before != get_adjacent_text(tree, targets[0], -1):
        false_positive = replace(false_positive, text_before=before)
    if heading != get_heading_text(tree, targets[0]) and len(targets) > 1:
        false_positive = replace(false_positive, heading=heading)
    return (false_positive,)


def is_false_positive(
    tree: PageTree, matches: Sequence[int], false_positives: Sequence[FalsePositive]
) -> bool:
    return bool(matches) and any(
        _matches_false_positive(tree, matches, false_positive) for false_positive in false_positives
    )


def _matches_false_positive(
    tree: PageTree, matches: Sequence[int], false_positive: FalsePositive
) -> bool:
    first = matches[0]
    if _compute_path_checksum(tree, first) != false_positive.path_checksum:
        return False
    names = {_get_element_name(tree, e) for e in matches}
    has_same_text = 2 * sum(text in names for text in false_positive.texts) > len(
        false_positive.texts
    )
    if false_positive.peer_count:
        # If no peer was removed, the target has only changed to its neighbour's former text.
        return has_same_text and _count_same_signature(tree, first) < false_positive.peer_count
    return (
        has_same_text
        or "" != false_positive.text_before == get_adjacent_text(tree, first, -1)
        or "" != false_positive.heading == get_heading_text(tree, first)
    )


def _collect_texts(tree: PageTree, elements: Sequence[int]) -> set[str]:
    return {tree.get_text(e) or get_accessible_name(tree, e) for e in elements}


def _get_element_name(tree: PageTree, element: int) -> str:
    return get_normalized_text(tree, element) or get_accessible_name(tree, element)


def _compute_path_checksum(tree: PageTree, element: int) -> str:
    path = "/".join(map(strip_step_id, get_element_path(tree, element)))
    return f"{crc32(path.encode(errors='replace')):08x}"


def _count_same_signature(tree: PageTree, element: int) -> int:
    signatures_by_element = get_signatures(tree)
    return signatures_by_element.count(signatures_by_element[element])
