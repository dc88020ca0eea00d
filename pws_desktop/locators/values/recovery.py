"""Recovers a value whose path no longer matches, if one candidate clearly scores best."""

from copy import replace

from pws_desktop.locators.dom.context import (
    list_wrappers,
)
from pws_desktop.locators.dom.paths import (
    get_step_tag,
    is_design_unchanged,
)
from pws_desktop.locators.dom.structured_data import get_value_key
from pws_desktop.locators.dom.text_spans import extract_cell
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.locators.schema import ValueLocatorData
from pws_desktop.locators.values.peers import (
    has_old_text,
    is_unchanged_in_data,
)
from pws_desktop.locators.values.scoring import (
    MIN_MARGIN,
    MIN_SCORE,
    ValueScorer,
    extract_value_after_label,
)
from pws_desktop.models.fields import Cell


def recover_value(tree: PageTree, locator_data: ValueLocatorData) -> tuple[int, Cell] | None:
    ranked = ValueScorer(tree, locator_data).rank_candidates()
    if not ranked:
        return None
    score, element = ranked[0]
    min_score = MIN_SCORE
    has_learned_text = (
        has_old_text(tree, element, locator_data) and "9" not in locator_data.features.shape
    )
    if not has_learned_text and is_design_unchanged(tree, locator_data.position.path):
        # The design is unchanged, so the value may have been removed while similar ones remain.
        min_score = max(min_score, locator_data.best_wrong_score + 2 * MIN_MARGIN)
        if is_unchanged_in_data(tree, locator_data):
            return None
    second_score = next((p for p, e in ranked if not _is_same_value(tree, e, element)), 0)
    if score < min_score or score - second_score < MIN_MARGIN:
        return None
    tag = "".join(map(get_step_tag, locator_data.position.path[:1]))
    element = next((e for e in list_wrappers(tree, element) if tree.tags[e] == tag), element)
    cell = extract_cell(tree, element, locator_data.span_rule)
    if cell is not None and (
        value := extract_value_after_label(tree, element, locator_data.features)
    ):
        cell = cell if locator_data.span_rule else replace(cell, text=value)
    return None if cell is None else (element, cell)


def compute_best_wrong_value_score(
    tree: PageTree, locator_data: ValueLocatorData, element: int
) -> int:
    """Return the score of the best wrong element, on the page being learned."""
    ranked = ValueScorer(tree, replace(locator_data, data_properties=())).rank_candidates()
    return max(0, next((p for p, e in ranked if not _is_same_value(tree, e, element)), 0))


def _is_same_value(tree: PageTree, first: int, second: int) -> bool:
    if tree.contains_element(first, second) or tree.contains_element(second, first):
        return True
    if tree.get_text_length(first):
        return get_value_key(tree, first) == get_value_key(tree, second)
    cell = tree.get_cell(first)
    return cell != Cell("") and cell == tree.get_cell(second)
