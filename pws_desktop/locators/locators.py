"""Learns and applies locators: by key path in JSON, and by features in HTML.

A locator learned on one kind of page never matches on the other.
"""

from collections.abc import Sequence

from pws_desktop.locators import json_locator
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.locators.json_nodes import is_json
from pws_desktop.locators.lists import columns
from pws_desktop.locators.lists import locator as list_locator
from pws_desktop.locators.matches import LocatorMatch, create_empty_match
from pws_desktop.locators.validation import parse_json_locator
from pws_desktop.locators.values import locator as value_locator
from pws_desktop.models.fields import FieldState, Locator

Span = tuple[int, int]


def learn_value(tree: PageTree, element: int, span: Span | None = None) -> Locator:
    if is_json(tree):
        return json_locator.learn_value(tree, element)
    return value_locator.learn_value(tree, element, span)


def learn_list(tree: PageTree, items: Sequence[int]) -> Locator:
    return (json_locator.learn_list if is_json(tree) else list_locator.learn_list)(tree, items)


def learn_column(
    tree: PageTree, items: Sequence[int], element: int, span: Span | None = None
) -> Locator:
    if is_json(tree):
        return json_locator.learn_column(tree, items, element)
    return columns.learn_column(tree, items, element, span)


def locate_value(tree: PageTree, locator: Locator) -> LocatorMatch:
    if is_json(tree) != json_locator.is_json_locator(locator):
        return create_empty_match(FieldState.LOST, 1)
    if is_json(tree):
        return json_locator.locate_value(tree, parse_json_locator(locator))
    return value_locator.locate_value(tree, locator)


def locate_items(tree: PageTree, locator: Locator) -> LocatorMatch:
    if is_json(tree) != json_locator.is_json_locator(locator):
        return LocatorMatch(FieldState.LOST)
    if is_json(tree):
        return json_locator.locate_items(tree, parse_json_locator(locator))
    return list_locator.locate_items(tree, locator)


def locate_column(tree: PageTree, items: Sequence[int], locator: Locator) -> LocatorMatch:
    if is_json(tree) != json_locator.is_json_locator(locator):
        return create_empty_match(FieldState.LOST, len(items))
    if is_json(tree):
        return json_locator.locate_column(tree, items, parse_json_locator(locator))
    return columns.locate_column(tree, items, locator)
