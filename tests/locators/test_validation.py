import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pws_desktop.core.errors import PwsError
from pws_desktop.core.url import Url
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.locators.lists.columns import learn_column, locate_column
from pws_desktop.locators.lists.locator import learn_list, locate_items, propose_items
from pws_desktop.locators.validation import validate_locator
from pws_desktop.locators.values.locator import learn_value, locate_value

CARD = '<div class="card"><h3><a href="/{0}">{0}</a></h3><span class="price">${1}</span></div>'
CARDS = (
    "<main>"
    + "".join(map(CARD.format, ["Kettle", "Teapot", "Mug"], [20, 12, 4], strict=True))
    + "</main>"
)
QUOTES = "<table><tr><th>Symbol<th>Bid<tr><td>ACME<td>10.5<tr><td>BOLT<td>20.1</table>"


def build_tree(html):
    return PageTree(html, Url.parse("https://site.test/"))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"kind": ["value"]}, "kind"),
        ({"version": 2}, "newer version"),
        ({"css": "a"}, "unknown entry"),
        ({"look": 3}, "wrong type"),
        ({"title": "x" * 9999}, "too long"),
        ({"facts": ["x"] * 999}, "too many"),
        ({"place": {"rank": -1}}, "out of range"),
    ],
)
def test_malformed_locator_is_rejected_with_reason(overrides, message):
    with pytest.raises(PwsError, match=message):
        validate_locator({**learn_value(build_tree(CARDS), 5), **overrides})


@settings(max_examples=100, deadline=None, database=None)
@given(st.data())
def test_any_valid_locator_runs_without_error(data):
    def mutate_value(value):
        if isinstance(value, dict):
            return {
                k: mutate_value(v) for k, v in value.items() if data.draw(st.integers(0, 12)) != 7
            }
        if isinstance(value, list):
            return [mutate_value(entry) for entry in value if data.draw(st.integers(0, 4)) != 3]
        if type(value) is int:
            return data.draw(st.sampled_from([value, 0, 3, 10**9]))
        return data.draw(st.sampled_from([value, value, type(value)()]))

    tree = build_tree(CARDS + QUOTES)
    element = data.draw(st.integers(0, len(tree) - 1))
    items = propose_items(tree, [element])
    span = data.draw(st.sampled_from([None, (1, 2)]))
    locators = [learn_value(tree, element, span), learn_list(tree, items)]
    for locator in map(mutate_value, [*locators, learn_column(tree, items, items[0], span)]):
        try:
            validate_locator(locator)
        except PwsError:
            continue
        for target_tree in (tree, build_tree("<ul><li>a<li>b</ul>" + QUOTES)):
            locate_value(target_tree, locator)
            locate_items(target_tree, locator)
            locate_column(target_tree, target_tree.select_elements("li, tr, .card"), locator)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"look": {}}, "lacks its “place”"),
        ({"look": {"wrappers": ["x" * 501]}, "place": {}}, "“wrappers” is too long"),
        ({"look": {}, "place": {"path": ["x"] * 33}}, "“path” has too many"),
        ({"look": {}, "place": {"count": 10**30}}, "“count” is out of range"),
        ({"look": {}, "place": {"count": True}}, "“count” is of the wrong type"),
        ({"look": {}, "place": {"a`b": 1}}, "unknown entry, “a`b”"),
        ({"look": {}, "place": {"\ud800": 1}}, "unknown entry"),
        ({"keys": ["x"] * 33}, "“keys” has too many"),
        ({"keys": ["x" * 501]}, "“keys” is too long"),
    ],
)
def test_validation_error_names_nested_key(entries, message):
    with pytest.raises(PwsError, match=message):
        validate_locator({"kind": "value", "version": 1, **entries})
