"""Distinguishes a list that is currently empty from one that cannot be found."""

from collections.abc import Sequence

from pws_desktop.locators.dom.context import get_adjacent_text, get_heading_text, get_zone
from pws_desktop.locators.dom.paths import (
    get_step_names,
    get_step_words,
    get_steps,
    score_path_matches,
    select_peers,
)
from pws_desktop.locators.dom.tables import find_enclosing_table
from pws_desktop.locators.dom.text_similarity import get_normalized_text, is_no_results_notice
from pws_desktop.locators.dom.tree import HEADING_TAGS, PageTree
from pws_desktop.locators.schema import ListBranch

# An empty-state notice may replace the container, or one or two of its wrappers.
_NOTICE_LEVELS = 4
# A candidate with more elements than this contains more than a notice.
_MAX_ELEMENTS = 300
_MAX_CANDIDATES = 20


def is_list_empty(tree: PageTree, branch: ListBranch) -> bool:
    path = branch.position.path[branch.level + 1 :]
    containers = select_peers(score_path_matches(tree, path))
    if any(
        _is_expected_container(tree, e, branch, len(containers)) and _has_no_items(tree, e)
        for e in containers
    ):
        return True
    for level in range(_NOTICE_LEVELS):
        for candidate in select_peers(score_path_matches(tree, path[level:]))[:_MAX_CANDIDATES]:
            for element in tree.get_subtree(candidate)[:_MAX_ELEMENTS]:
                is_in_zone = get_zone(tree, element) == branch.position.zone
                if _is_empty_notice(tree, element) and is_in_zone and not tree.is_hidden(element):
                    return get_heading_text(tree, element) not in branch.peer_headings
    return False


def is_only_empty_notice(tree: PageTree, items: Sequence[int]) -> bool:
    return len(items) == 1 and _is_empty_notice(tree, items[0])


def _is_empty_notice(tree: PageTree, element: int) -> bool:
    has_empty_class = (
        "empty" in get_step_words(get_steps(tree)[element]) and tree.get_text_length(element) > 0
    )
    return has_empty_class or is_no_results_notice(tree, element)


def _is_expected_container(tree: PageTree, container: int, branch: ListBranch, count: int) -> bool:
    is_named = any(
        get_step_names(get_steps(tree)[e]) for e in tree.get_ancestor_chain(container, 2)
    )
    if count == branch.position.count == 1 and is_named:
        return True
    texts = {get_heading_text(tree, container), get_adjacent_text(tree, container, -1)}
    texts.update(get_normalized_text(tree, e) for e in tree.children[container][:1])
    return not texts.isdisjoint({branch.position.heading, branch.label} - {""})


def _has_no_items(tree: PageTree, container: int) -> bool:
    """Return whether `container` has only a heading or a table header."""
    if tree.tags[container] == "tbody" and (table := find_enclosing_table(tree, container)):
        return not table.rows
    headings_length = sum(
        tree.get_text_length(e) + 1
        for e in tree.children[container]
        if tree.tags[e] in HEADING_TAGS
    )
    return (
        tree.get_text_length(container) <= headings_length and tree.get_image_url(container) is None
    )
