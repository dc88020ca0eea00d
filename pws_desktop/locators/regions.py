"""Finds the page region that determines a field's match and its value."""

from collections.abc import Sequence

from pws_desktop.locators.dom.context import get_outermost_wrapper
from pws_desktop.locators.dom.paths import score_visible_matches
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.locators.schema import ListLocatorData
from pws_desktop.locators.validation import parse_locator
from pws_desktop.models.fields import Locator

# Descendants of these tags take their link, header or label from them.
_CONTEXT_TAGS = frozenset({"a", "table", "dl"})


def find_field_region(tree: PageTree, locator: Locator, matched_elements: Sequence[int]) -> int:
    """Return the element that contains `matched_elements`, their peers and their labels."""
    locator_data = parse_locator(locator)
    branches = (
        locator_data.branches if isinstance(locator_data, ListLocatorData) else (locator_data,)
    )
    members = [
        *matched_elements,
        *(e for branch in branches for e in score_visible_matches(tree, branch.position)),
    ]
    first, last = min(members), max(members)
    container = next(
        e for e in (first, *tree.iter_ancestors(first)) if tree.contains_element(e, last)
    )
    region = tree.get_ancestor_chain(get_outermost_wrapper(tree, container), 2)[-1]
    return min(
        (e for e in tree.iter_ancestors(region) if tree.tags[e] in _CONTEXT_TAGS), default=region
    )
