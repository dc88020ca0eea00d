"""Finds the list that contains a given element."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from statistics import median

from pws_desktop.locators.dom.context import (
    find_preceding_heading,
    list_headings,
    list_wrappers,
)
from pws_desktop.locators.dom.paths import (
    compute_step_similarity,
    get_step_names,
    get_step_tag,
    get_step_words,
    get_steps,
    strip_step_id,
)
from pws_desktop.locators.dom.structured_data import get_key_prefix, get_value_key
from pws_desktop.locators.dom.tables import find_enclosing_table, get_table_role
from pws_desktop.locators.dom.text_similarity import compute_length_ratio
from pws_desktop.locators.dom.tree import HEADING_TAGS, INLINE_TAGS, PageTree
from pws_desktop.locators.lists.completion import complete_items, compute_agreement
from pws_desktop.locators.schema import ListBranch

# The maximum levels between an item and its list, and those that groups may add.
_MAX_LEVELS = 9
_GROUP_LEVELS = 4
# Only a subheading, of at most this length, may separate the groups of one list.
_MAX_SUBHEADING_LENGTH = 70
# Groups are one list if records fill this fraction of their container, minus headings.
_MIN_DENSITY = 0.7
_SUBHEADING_WORDS = frozenset({"heading", "subheading", "header", "subheader", "divider"})
# Groups whose item lengths have a lower ratio than this are different lists.
_MIN_LENGTH_RATIO = 0.4
_ITEM_TAGS = frozenset({"li", "tr", "dt", "dd", "article", "option"})


@dataclass(frozen=True, slots=True)
class ListCandidate:
    items: list[int]
    level: int = 0  # steps from an item up to the repeating element
    field_number: int = 0  # 1-based index among similar elements in each record
    container_level: int = 0  # steps up to the container of all its groups, if it has several
    completed_items: list[int] | None = None

    @property
    def entries(self) -> list[int]:
        """`items` plus the items of other kinds that the structured data lists."""
        return self.completed_items or self.items


def find_list(
    tree: PageTree,
    seed: int,
    data_lists: Sequence[Sequence[str]] = (),
    branch: ListBranch | None = None,
) -> ListCandidate:
    """Return the elements that have the same role in their records as `seed`.

    `data_lists` are lists from structured data, which determine the list's extent. `branch` gives
    the levels at which records and groups repeat, for a page that may have only one of each.
    """
    chain = tree.get_ancestor_chain(seed, _MAX_LEVELS + _GROUP_LEVELS)
    if column := _find_table_list(tree, chain):
        return column
    field_number = 0
    repeat_level = _find_repeating_level(tree, chain, 0)
    if (
        repeat_level is not None
        and (record_level := _find_record_level(tree, chain, repeat_level)) is not None
    ):
        field_number = (
            _list_equivalent_elements(tree, chain, repeat_level + 1, repeat_level).index(seed) + 1
        )
        repeat_level = record_level
    level = repeat_level if branch is None else min(branch.level, len(chain) - 2)
    if level is None or level < 0:
        return ListCandidate([seed])
    extents = _list_extents(tree, chain, level, field_number)
    items = _merge_adjacent_groups(tree, seed, level, extents)
    for scope, wider_items in extents[1:] if branch else ():
        if branch and scope in chain[: branch.container_level + 1]:
            items = max(items, wider_items, key=len)
    for keys in data_lists:
        options = [items, *(extent for _scope, extent in extents)]
        options += [_trim_to_keys(tree, seed, option, keys) for option in options]
        best = max(options, key=lambda option: compute_agreement(tree, option, keys))
        # Data that lists only the first few entries must not truncate the list.
        is_truncated = len(best) < len(items) and _has_same_containers(tree, items, best, level)
        if compute_agreement(tree, best, keys) > 0.8 and not is_truncated:
            items = best
            break
    extent = next(
        (chain.index(scope) for scope, repeat_level in extents[1:] if repeat_level == items), 0
    )
    return ListCandidate(
        items,
        level,
        field_number,
        extent,
        complete_items(tree, items, data_lists[0]) if data_lists else items,
    )


def get_record(tree: PageTree, item: int, level: int) -> int:
    return tree.get_ancestor_chain(item, level + 1)[-1]


@lru_cache(maxsize=8192)
def is_similar_step(first: str, second: str) -> bool:
    """Return whether two steps could belong to two items of one list."""
    if get_step_tag(first) != get_step_tag(second):
        return False
    first, second = strip_step_id(first), strip_step_id(second)
    first_names, second_names = get_step_names(first), get_step_names(second)
    if not first_names or not second_names:
        return first_names == second_names or get_step_tag(first) in _ITEM_TAGS
    return (
        first_names <= second_names
        or second_names <= first_names
        or compute_step_similarity(first, second) >= 0.5
    )


def _find_table_list(tree: PageTree, chain: list[int]) -> ListCandidate | None:
    """In a data table, the items are the rows or the cells of one column."""
    table = find_enclosing_table(tree, chain[0])
    level = next((n for n, e in enumerate(chain) if get_table_role(tree, e) == "tr"), None)
    if table is None or level is None:
        return None
    if level == 0 and table.headers and table.rows:
        return ListCandidate(list(table.rows))
    if chain[level] not in table.rows:
        return None
    cells, rows, all_steps = table.rows[chain[level]], table.rows, get_steps(tree)
    if not table.headers:
        # A table without headers may spread each record over rows of several kinds.
        rows = {
            row: row_cells
            for row, row_cells in rows.items()
            if any(
                is_similar_step(all_steps[a], all_steps[b])
                for a, b in zip(cells, row_cells, strict=False)
            )
        }
    if level == 0:
        return ListCandidate(list(rows))
    if chain[level - 1] not in cells or (len(table.rows) < 2 and not table.headers):
        return None
    index = cells.index(chain[level - 1])
    items = list(dict.fromkeys(row[index] for row in rows.values() if index < len(row)))
    for example in reversed(chain[: level - 1]):
        items = [e for item in items for e in _list_similar_children(tree, item, example)[:1]]
    return ListCandidate(items, level) if chain[0] in items else None


def _list_similar_children(
    tree: PageTree, parent: int, example: int, is_item: bool = False
) -> list[int]:
    all_steps = get_steps(tree)
    step, is_hidden = all_steps[example], tree.is_hidden(example)
    children = [
        e
        for e in tree.children[parent]
        if is_similar_step(step, all_steps[e]) and tree.is_hidden(e) == is_hidden
    ]
    if is_item or len(children) < 2:
        return children
    # The fields of one record often share a class or two.
    kind = strip_step_id(step)
    return [e for e in children if strip_step_id(all_steps[e]) == kind] or children


def _list_equivalent_elements(
    tree: PageTree, chain: list[int], top_level: int, level: int, field_number: int = 0
) -> list[int]:
    """Descend from `chain[top_level]` by the same kinds of step that lead to the seed."""
    seed, records = chain[0], [chain[top_level]]
    for depth in range(top_level - 1, level - 1, -1):
        records = [
            e
            for parent in records
            for e in _list_similar_children(tree, parent, chain[depth], depth == level)
        ]
    items = []
    for record in records:
        descendants = [record]
        for depth in range(level - 1, -1, -1):
            descendants = [
                e
                for parent in descendants
                for e in _list_similar_children(tree, parent, chain[depth])
            ]
        descendants = [e for e in descendants if e == seed or _has_content(tree, e, seed)]
        items += descendants[field_number - 1 : field_number] if field_number else descendants
    return items


def _has_content(tree: PageTree, element: int, seed: int) -> bool:
    return tree.get_text_length(element) > 0 or not tree.get_text_length(seed)


def _find_repeating_level(tree: PageTree, chain: list[int], start: int) -> int | None:
    levels = range(start, min(len(chain) - 1, _MAX_LEVELS))
    all_steps, fallback_level = get_steps(tree), None
    for level in levels:
        others = [
            e
            for e in _list_equivalent_elements(tree, chain, level + 1, level)
            if e not in tree.get_subtree(chain[level])
        ]
        kind = strip_step_id(all_steps[chain[level]])
        if others and tree.tags[chain[level]] in _ITEM_TAGS:
            return level
        if any(strip_step_id(all_steps[get_record(tree, e, level)]) == kind for e in others):
            return level
        if others and fallback_level is None:
            fallback_level = level
    return fallback_level


def _find_record_level(tree: PageTree, chain: list[int], level: int) -> int | None:
    """Return the records' level if only the unnamed fields of one repeat at `level`."""
    tag = tree.tags[chain[level]]
    if tag in _ITEM_TAGS or get_step_names(strip_step_id(get_steps(tree)[chain[level]])):
        return None
    record_level = _find_repeating_level(tree, chain, level + 1)
    if record_level is None or record_level > level + 2:
        return None
    items = _list_equivalent_elements(tree, chain, record_level + 1, record_level)
    sizes = Counter(Counter(get_record(tree, e, record_level) for e in items).values())
    size, record_count = sizes.most_common(1)[0]
    is_regular = size > 1 and record_count > 1 and 2 * record_count > sizes.total()
    return record_level if is_regular and (tag in INLINE_TAGS or size < 5) else None


def _list_extents(
    tree: PageTree, chain: list[int], level: int, field_number: int
) -> list[tuple[int, list[int]]]:
    """Return (ancestor, items) for each ancestor that adds items to the list."""
    extents: list[tuple[int, list[int]]] = []
    for top_level in range(level + 1, min(len(chain), level + _GROUP_LEVELS + 2)):
        items = _list_equivalent_elements(tree, chain, top_level, level, field_number) or chain[:1]
        if not is_subheading(tree, chain[0]):
            non_headings = [e for e in items if not is_subheading(tree, e)]
            items = non_headings if 2 * len(non_headings) > len(items) else items
        if not extents or len(items) > len(extents[-1][1]):
            extents.append((chain[top_level], items))
    return extents


def is_subheading(tree: PageTree, item: int) -> bool:
    if not 0 < tree.get_text_length(item) <= _MAX_SUBHEADING_LENGTH:
        return False
    tags = {tree.tags[e] for e in list_wrappers(tree, item)}
    is_emphasized = "a" not in tags and not tags.isdisjoint({"b", "strong", "th", *HEADING_TAGS})
    has_heading_class = not _SUBHEADING_WORDS.isdisjoint(get_step_words(get_steps(tree)[item]))
    return is_emphasized or has_heading_class or tree.get_text(item).endswith(":")


def _merge_adjacent_groups(
    tree: PageTree, seed: int, level: int, extents: list[tuple[int, list[int]]]
) -> list[int]:
    """Include further groups while only their headings separate them."""
    scope, items = extents[0]
    if tree.tags[get_record(tree, seed, level)] == "p" and not _is_dense(tree, scope, items, level):
        return _get_section_items(tree, seed, items, level)
    for scope, wider_items in extents[1:]:
        if not _is_dense(tree, scope, wider_items, level) or not _has_similar_lengths(
            tree, items, wider_items
        ):
            return _get_section_items(tree, seed, wider_items, level, items)
        items = wider_items
    return items


def _has_similar_lengths(tree: PageTree, items: list[int], wider_items: list[int]) -> bool:
    others = set(wider_items).difference(items)
    if min(len(items), len(others)) < 4:
        return True
    lengths = (int(median(map(tree.get_text_length, group))) for group in (items, others))
    return compute_length_ratio(*lengths) >= _MIN_LENGTH_RATIO


def _is_dense(tree: PageTree, scope: int, items: list[int], level: int) -> bool:
    records = {get_record(tree, e, level) for e in items}
    records_length = sum(tree.get_text_length(e) + 1 for e in records)
    scope_headings = [e for e in list_headings(tree) if tree.contains_element(scope, e)]
    scope_headings = [
        e for e in scope_headings if records.isdisjoint(tree.get_ancestor_chain(e, _MAX_LEVELS))
    ]
    return records_length >= _MIN_DENSITY * (
        tree.get_text_length(scope) - sum(tree.get_text_length(e) + 1 for e in scope_headings)
    )


def _get_section_items(
    tree: PageTree, seed: int, items: list[int], level: int, required_items: Sequence[int] = ()
) -> list[int]:
    """Return the run of items around `seed` that no prose or major heading interrupts."""
    own_heading = find_preceding_heading(tree, get_record(tree, seed, level))
    rank = "h6" if own_heading is None else tree.tags[own_heading]
    required = set(required_items)
    sections = [items[:1]]
    for previous, item in pairwise(items):
        start, end = get_record(tree, previous, level), get_record(tree, item, level)
        between = tree.runs[tree.end_run[start] : tree.first_run[end]]
        heading = find_preceding_heading(tree, end)
        has_heading = heading is not None and heading >= tree.ends[start]
        tag = tree.tags[heading] if heading is not None and has_heading else "h7"
        is_major = tag < rank or (tag == rank and tag <= "h3")
        is_prose = sum(len(text) for _owner, text in between) > _MAX_SUBHEADING_LENGTH
        if (is_major or is_prose) and not {previous, item} <= required:
            sections.append([])
        sections[-1].append(item)
    return next((section for section in sections if seed in section), [seed])


def _trim_to_keys(tree: PageTree, seed: int, items: list[int], keys: Sequence[str]) -> list[int]:
    """Return `items` from the first to the last that matches one of `keys`."""
    expected_keys = set(map(get_key_prefix, keys))
    matching_indexes = [
        n
        for n, e in enumerate(items)
        if e == seed or get_key_prefix(get_value_key(tree, e)) in expected_keys
    ]
    return items[matching_indexes[0] : matching_indexes[-1] + 1] if matching_indexes else items


def _has_same_containers(tree: PageTree, items: list[int], subset: list[int], level: int) -> bool:
    """Return whether all `items` are in the same containers as those of `subset`."""
    records = [get_record(tree, e, level) for e in items]
    containers = {tree.parents[get_record(tree, e, level)] for e in subset}
    return tree.tags[records[0]] != "p" and all(tree.parents[e] in containers for e in records)
