"""Proposes a list from clicked elements, learns its locator, and locates its items."""

from collections import Counter
from collections.abc import Sequence
from copy import replace

from pws_desktop.locators.dom.context import (
    find_records,
    get_adjacent_text,
    get_heading_text,
    get_zone,
    list_record_titles,
)
from pws_desktop.locators.dom.paths import (
    compute_best_other_fit,
    get_element_path,
    get_signatures,
    get_step_names,
    get_steps,
    score_visible_matches,
    select_peers,
    strip_step_id,
)
from pws_desktop.locators.dom.structured_data import get_structured_data, get_value_key
from pws_desktop.locators.dom.tables import get_column_header
from pws_desktop.locators.dom.text_similarity import get_normalized_text, normalize_text
from pws_desktop.locators.dom.tree import INLINE_TAGS, PageTree
from pws_desktop.locators.exclusions import (
    apply_exclusions,
    expand_excluded_items,
    learn_exclusions,
)
from pws_desktop.locators.lists.completion import compute_agreement, remove_nested
from pws_desktop.locators.lists.empty_detection import is_list_empty, is_only_empty_notice
from pws_desktop.locators.lists.grouping import ListCandidate, find_list, get_record, is_subheading
from pws_desktop.locators.lists.recovery import (
    ListScorer,
    compute_best_wrong_list_score,
    compute_median_length,
    get_candidate_limit,
    get_item_labels,
    get_item_traits,
    is_record,
    recover_list,
)
from pws_desktop.locators.matches import LocatorMatch
from pws_desktop.locators.schema import (
    ElementPosition,
    ListBranch,
    ListLocatorData,
    to_locator,
)
from pws_desktop.locators.validation import parse_locator
from pws_desktop.locators.values.false_positives import (
    find_common_ancestor,
    is_false_positive,
    iter_reduced_trees,
    learn_false_positives,
)
from pws_desktop.models.fields import FieldState, Locator

_MAX_BRANCHES = 16
# The maximum lists distinguished on one path. A manual has hundreds, which differ only by heading.
_MAX_PEER_LISTS = 60
_MAX_DATA_PROPERTIES = 2
_MAX_SAMPLES = 5
_NEIGHBOUR_COUNT = 2
# The content score by which another list must lead to override a path match.
_OVERRIDE_MARGIN = 35


def propose_items(
    tree: PageTree, included: Sequence[int], excluded: Sequence[int] = ()
) -> list[int]:
    """Return the elements similar to `included`: titles for a title, cards for a card.

    Clicks on two parts of one card select the card.
    """
    items: list[int] = []
    for click in included:
        if any(tree.contains_element(item, click) for item in items):
            continue
        records = find_records(tree, items)
        shared_record = next((e for e in records if tree.contains_element(e, click)), None)
        candidate = _find_list_at(tree, click if shared_record is None else shared_record)
        rejected = {
            item
            for item in candidate.entries
            for e in excluded
            if tree.contains_element(get_record(tree, item, candidate.level), e)
            or tree.contains_element(e, item)
        }
        if rejected:
            rejected = expand_excluded_items(tree, candidate.entries, rejected, candidate.level)
        accepted = [
            item
            for item in candidate.entries
            if item not in rejected or any(tree.contains_element(item, e) for e in included)
        ]
        items = remove_nested(tree, [*items, *accepted])
    return items


def expand_to_records(tree: PageTree, items: Sequence[int]) -> list[int]:
    """Return the whole row or card around each item."""
    return find_records(tree, sorted(items))


def learn_list(tree: PageTree, items: Sequence[int]) -> Locator:
    included, remaining = set(items), sorted(items)
    branches: list[ListBranch] = []
    members: list[list[int]] = []
    while remaining and len(branches) < _MAX_BRANCHES:
        seed = _find_typical_item(tree, remaining)
        candidate = find_list(tree, seed, _find_data_lists(tree, seed))
        branches.append(_learn_branch(tree, candidate, seed, included))
        covered = {seed, *candidate.entries}
        members.append(sorted(covered))
        remaining = [e for e in remaining if e not in covered]
    # Also remove the items that the user excluded, or they would match as another list.
    all_items = sorted({e for branch_items in members for e in branch_items})
    for reduced_tree in iter_reduced_trees(
        tree, all_items, [find_common_ancestor(tree, branch_items) for branch_items in members]
    ):
        for n, (branch, branch_items) in enumerate(zip(branches, members, strict=True)):
            false_positives = learn_false_positives(
                tree, branch_items, reduced_tree, _locate_branch(reduced_tree, branch)[1]
            )
            branches[n] = replace(branch, false_positives=branch.false_positives + false_positives)
    return to_locator(ListLocatorData(tuple(branches)))


def locate_items(tree: PageTree, locator: Locator) -> LocatorMatch:
    locator_data = parse_locator(locator)
    branches = locator_data.branches if isinstance(locator_data, ListLocatorData) else ()
    outcomes = [_locate_branch(tree, branch) for branch in branches[:_MAX_BRANCHES]]
    states = {state for state, _items in outcomes}
    items = tuple(
        remove_nested(tree, [e for _state, branch_items in outcomes for e in branch_items])
    )
    if not items:
        is_empty = bool(states) and states != {FieldState.LOST}
        return LocatorMatch(FieldState.EMPTY if is_empty else FieldState.LOST)
    is_unchanged = states <= {FieldState.FOUND, FieldState.EMPTY}
    state = FieldState.FOUND if is_unchanged else FieldState.HEALED
    return LocatorMatch(state, items, tuple(map(tree.get_cell, items)))


def _find_list_at(tree: PageTree, click: int) -> ListCandidate:
    """Return the list at `click`. An inline element selects its whole line."""
    candidate = find_list(tree, click, _find_data_lists(tree, click))
    for ancestor in tree.get_ancestor_chain(click, 4)[1:]:
        if tree.tags[click] not in (*INLINE_TAGS, "p") and len(candidate.items) > 1:
            break
        wider = find_list(tree, ancestor, _find_data_lists(tree, ancestor))
        is_same_text = tree.get_text_length(ancestor) == tree.get_text_length(click)
        is_rare = 2 * len(candidate.items) <= len(wider.items) or len(candidate.items) == 1
        is_line = wider.level == 0 or wider.level < candidate.level
        has_more_items = len(wider.items) > (len(candidate.items) if is_same_text else 1)
        is_better = is_line and has_more_items and (is_same_text or is_rare)
        if is_better or (is_same_text and _is_redundant_wrapper(tree, candidate, wider)):
            candidate = wider
        click = ancestor
    return candidate


def _is_redundant_wrapper(tree: PageTree, inner: ListCandidate, wider: ListCandidate) -> bool:
    """Return whether the items are unnamed tags from an editor, which other pages may lack."""
    first = inner.items[0]
    is_unnamed = tree.tags[first] in ("span", "p") and not get_step_names(get_steps(tree)[first])
    return (
        is_unnamed
        and all(tree.parents[e] in wider.items for e in inner.items[:_MAX_SAMPLES])
        and (
            sum(map(tree.get_text_length, wider.items))
            <= sum(tree.get_text_length(e) + 1 for e in inner.items)
        )
    )


def _find_data_lists(tree: PageTree, element: int) -> list[list[str]]:
    key = get_value_key(tree, element)
    lists = [keys for keys in get_structured_data(tree).values() if len(keys) > 1 and key in keys]
    return sorted(lists, key=len, reverse=True)[:_MAX_DATA_PROPERTIES] if not key.isdigit() else []


def _find_typical_item(tree: PageTree, items: list[int]) -> int:
    """Return the first item with the most common signature."""
    signatures_by_element = get_signatures(tree)
    counts = Counter(signatures_by_element[e] for e in items)
    return max(items, key=lambda e: counts[signatures_by_element[e]])


def _learn_branch(
    tree: PageTree, candidate: ListCandidate, seed: int, included: set[int]
) -> ListBranch:
    items = [e for e in candidate.items if e in included] or [seed]
    record = get_record(tree, (candidate.items or items)[0], candidate.level)
    position = ElementPosition(
        # Ids differ between records, so only those above the record are useful.
        path=tuple(
            s if n > candidate.level else strip_step_id(s)
            for n, s in enumerate(get_element_path(tree, seed))
        ),
        zone=get_zone(tree, record),
        heading=get_heading_text(tree, record),
        is_hidden=tree.is_hidden(seed),
    )
    agreements = {
        name: compute_agreement(tree, [e for e in candidate.entries if e in included], keys)
        for name, keys in get_structured_data(tree).items()
        if 4 * len(keys) > len(items) and name[0] != "*" and len(keys) > 1 and not keys[0].isdigit()
    }
    best_properties = sorted(agreements, key=lambda name: -agreements[name])[:_MAX_DATA_PROPERTIES]
    samples = items[:: max(1, len(items) // _MAX_SAMPLES)][:_MAX_SAMPLES]
    branch = ListBranch(
        position=position,
        level=candidate.level,
        field_number=candidate.field_number,
        container_level=candidate.container_level,
        column=normalize_text(get_column_header(tree, seed)),
        label=get_adjacent_text(tree, record, -1),
        samples=tuple(get_normalized_text(tree, e) for e in samples),
        titles=tuple(
            t for e in samples if is_record(tree, e) for t in list_record_titles(tree, e)[:1]
        ),
        labels=get_item_labels(tree, seed),
        data_properties=tuple(name for name in best_properties if agreements[name] > 0.3),
        length=compute_median_length(tree, items),
        traits=get_item_traits(tree, items),
        exclusions=learn_exclusions(tree, candidate.entries, included, candidate.level),
    )
    path_scores = score_visible_matches(tree, position)
    lists = _find_lists_on_path(tree, branch, select_peers(path_scores))
    rank = next((n for n, other in enumerate(lists) if seed in other.items), 0)
    neighbours = (
        lists[max(0, rank - _NEIGHBOUR_COUNT) : rank] + lists[rank + 1 :][:_NEIGHBOUR_COUNT]
    )
    neighbour_headings = {
        get_heading_text(tree, get_record(tree, other.items[0], other.level))
        for other in neighbours
    }
    members = [
        *candidate.items,
        *(e for other in lists for e in other.items),
        *select_peers(path_scores),
    ]
    return replace(
        branch,
        position=replace(
            position,
            runner_up_percent=compute_best_other_fit(path_scores, members),
            rank=rank,
            count=len(lists),
        ),
        best_wrong_score=compute_best_wrong_list_score(tree, branch, candidate.entries),
        peer_headings=tuple(sorted(neighbour_headings - {position.heading, ""})),
        shares_heading=position.heading in neighbour_headings,
        peer_samples=tuple(get_normalized_text(tree, other.items[0]) for other in neighbours),
    )


def _find_lists_on_path(
    tree: PageTree, branch: ListBranch, peers: list[int]
) -> list[ListCandidate]:
    data_lists = ListScorer(tree, branch).data_lists
    if branch.column:
        peers = [e for e in peers if normalize_text(get_column_header(tree, e)) == branch.column]
    is_plain = "subheading" not in branch.traits

    def get_sort_key(peer: int) -> tuple[bool, bool, bool]:
        return (
            is_plain and is_subheading(tree, peer),
            get_heading_text(tree, peer) != branch.position.heading,
            get_normalized_text(tree, peer) not in branch.samples,
        )

    lists: list[ListCandidate] = []
    visited: set[int] = set()
    remaining_attempts = get_candidate_limit(tree, _MAX_PEER_LISTS)
    for peer in sorted(peers, key=get_sort_key):
        if peer in visited or (branch.length and not tree.get_text_length(peer)):
            continue
        candidate = find_list(tree, peer, data_lists, branch)
        is_new = visited.isdisjoint(candidate.items)
        visited.update(candidate.items)
        if candidate.items and is_new and candidate.field_number in (0, branch.field_number):
            lists.append(candidate)
        if not (remaining_attempts := remaining_attempts - 1):
            break
    return sorted(lists, key=lambda candidate: candidate.items[0])


def _locate_branch(tree: PageTree, branch: ListBranch) -> tuple[FieldState, list[int]]:
    scorer = ListScorer(tree, branch)
    peers = select_peers(
        score_visible_matches(tree, branch.position), branch.position.runner_up_percent
    )
    candidate = _choose_list(tree, branch, scorer, _find_lists_on_path(tree, branch, peers))
    state = FieldState.FOUND
    is_empty = candidate is None and is_list_empty(tree, branch)
    content_score = 0 if candidate is None else scorer.score_content(candidate.entries)
    if (candidate is None or (scorer.data_lists and content_score < _OVERRIDE_MARGIN)) and (
        recovered := recover_list(tree, branch)
    ):
        is_better = (
            bool(scorer.data_lists)
            and scorer.score_content(recovered.entries) > content_score + _OVERRIDE_MARGIN
        )
        if is_better or (candidate is None and not is_empty):
            candidate, state = recovered, FieldState.HEALED
    if candidate is None and is_empty:
        return FieldState.EMPTY, []
    if candidate is None or (branch.column and _is_other_column(tree, branch, candidate)):
        return FieldState.LOST, []
    if is_only_empty_notice(tree, candidate.items):
        return FieldState.EMPTY, []
    items = apply_exclusions(tree, candidate.entries, branch.exclusions, candidate.level)
    return (
        (FieldState.LOST, [])
        if is_false_positive(tree, items, branch.false_positives)
        else (state, items)
    )


def _is_other_column(tree: PageTree, branch: ListBranch, candidate: ListCandidate) -> bool:
    header = normalize_text(get_column_header(tree, candidate.items[0]))
    return bool(header) and branch.column not in header


def _choose_list(
    tree: PageTree, branch: ListBranch, scorer: ListScorer, lists: list[ListCandidate]
) -> ListCandidate | None:
    """Choose the target among `lists`, or None if only its former peers remain."""

    position = branch.position
    at_rank = lists[position.rank :][:1] if len(lists) == position.count else []
    remaining = [candidate for candidate in lists if not scorer.is_peer_list(candidate)]
    if len(remaining) == 1 and position.count == 1:
        return remaining[0]
    scores = [
        scorer.score_candidate(candidate) + _OVERRIDE_MARGIN / 3 * (candidate in at_rank)
        for candidate in remaining
    ]
    if not scores:
        return None
    best = remaining[scores.index(max(scores))]
    is_confirmed = scorer.score_content(best.entries) > _OVERRIDE_MARGIN / 3
    # With fewer lists under one heading, the target may be the one that was removed.
    is_shared = branch.shares_heading and len(remaining) < len(lists)
    is_confirmed |= scorer.has_expected_heading(best) and (
        len(lists) >= position.count or not is_shared
    )
    return best if is_confirmed or best in at_rank or position.count == 1 else None
