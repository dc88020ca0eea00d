import json

import pytest

from pws_desktop.core.url import Url
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.locators.lists.locator import learn_list, locate_items
from pws_desktop.locators.validation import validate_locator
from pws_desktop.locators.values.locator import learn_value, locate_value
from pws_desktop.models.fields import FieldState

BANNER = "<p>Closed on Sunday</p>"
FRUIT = ["Apples", "Pears", "Plums", "Cherries"]


def build_tree(*parts):
    return PageTree(f"<main class=shop>{''.join(parts)}</main>", Url.parse("https://site.test/"))


def build_list(name, texts):
    return f"<ul class={name}>" + "".join(f"<li>{text}</li>" for text in texts) + "</ul>"


def round_trip_locator(locator):
    validate_locator(locator := json.loads(json.dumps(locator)))
    return locator


def learn_stock_locator(*others):
    tree = build_tree(build_list("stock", FRUIT), *others)
    return round_trip_locator(learn_list(tree, tree.select_elements(".stock li")))


def get_texts(match):
    return [cell.text for cell in match.cells if cell]


def test_removed_list_is_not_replaced_by_known_false_positive():
    offers = f"<div class=offers>{build_list('cheap', [*FRUIT[:3], 'Nuts'])}</div>"
    locator = learn_stock_locator(offers)
    assert locate_items(build_tree(BANNER, offers), locator).state is FieldState.LOST
    del locator["branches"][0]["stand_ins"]
    assert "Nuts" in get_texts(locate_items(build_tree(BANNER, offers), locator))


@pytest.mark.parametrize("name", ["stock", "goods"])
def test_changed_list_is_found_despite_false_positive(name):
    offers = f"<div class=offers>{build_list('cheap', [*FRUIT[:2], 'Nuts'])}</div>"
    match = locate_items(
        build_tree(build_list(name, [*FRUIT, "Figs"]), offers), learn_stock_locator(offers)
    )
    assert get_texts(match) == [*FRUIT, "Figs"]


def test_identical_list_can_replace_removed_list():
    duplicate_html = f"<div class=narrow>{build_list('copy', FRUIT)}</div>"
    assert (
        get_texts(locate_items(build_tree(duplicate_html), learn_stock_locator(duplicate_html)))
        == FRUIT
    )


def test_removed_value_is_not_replaced_by_known_false_positive():
    other = "<div><p>Keep jobs in <code class=path>/etc/cron.d/</code> only.</p></div>"
    tree = build_tree("<h2>Jobs</h2><p>See <code class=path>/etc/cron.d</code> now.</p>", other)
    locator = round_trip_locator(learn_value(tree, tree.select_elements("code")[0]))
    new_tree = build_tree(BANNER, "<h2>Jobs</h2><p>See now.</p>", other)
    assert get_texts(locate_value(tree, locator)) == ["/etc/cron.d"]
    assert locate_value(new_tree, locator).state is FieldState.LOST
    del locator["stand_ins"]
    assert get_texts(locate_value(new_tree, locator)) == ["/etc/cron.d/"]


def test_removing_elements_does_not_mutate_original_tree():
    tree = build_tree(build_list("stock", FRUIT), BANNER)
    assert tree.copy_without(tree.select_elements("ul, li")).get_text(0) == "Closed on Sunday"
    assert "Apples" in tree.get_html(0)
