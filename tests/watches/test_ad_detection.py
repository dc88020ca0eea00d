import pytest

from pws_desktop.core.url import Url
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.locators.lists.locator import learn_list
from pws_desktop.locators.values.locator import learn_value
from pws_desktop.models.fields import Field, FieldShape
from pws_desktop.models.watches import FieldValues
from pws_desktop.scraping.replay.extraction import extract_field
from pws_desktop.watches.rules.evaluator import Observation, evaluate_rule
from pws_desktop.watches.rules.syntax import parse_rule


def build_tree(html):
    return PageTree(f"<h1>Town news</h1>{html}", Url.parse("https://site.test/"))


def build_item(title, extra="", name="", link='href="/x"', tag="li"):
    return f'<{tag} class="story {name}"><h3><a {link}>{title}</a></h3>{extra}</{tag}>'


def find_ad_indexes(items):
    tree = build_tree(f"<ul>{''.join(items)}</ul>")
    result = extract_field(
        tree, Field("news", FieldShape.LIST, learn_list(tree, tree.select_elements("h3 a")))
    )
    assert len(result.rows) == len(items)
    return [index for index, (cell,) in enumerate(result.rows) if cell.is_ad]


@pytest.mark.parametrize("tag", ["li", "div"])
@pytest.mark.parametrize(
    ("overrides", "is_ad"),
    [
        ({"extra": "<span>Sponsored</span>"}, True),
        ({"extra": "<small>[Ad]</small>"}, True),
        ({"extra": "<p>ANZEIGE</p>"}, True),
        ({"extra": "<p>Sponsored by Acme</p>"}, True),
        ({"title": "Sponsored: cheap flights"}, True),
        ({"name": "ad"}, True),
        ({"name": "story--sponsored"}, True),
        ({"link": 'href="/x" rel="nofollow sponsored"'}, True),
        ({"link": 'href="https://ad.doubleclick.net/click?1"'}, True),
        ({"title": "Ad-hoc networks"}, False),
        ({"title": "<b>Ad</b> blockers are back"}, False),
        ({"title": "Sponsored walk raises £500"}, False),
        ({"title": "Ad"}, False),
        ({"name": "job-ad"}, False),
        ({"name": "ad-hoc not-sponsored"}, False),
        ({"extra": "<span hidden>Sponsored</span>"}, False),
        ({"extra": '<div class="ad-slot"></div>'}, False),
    ],
)
def test_ad_is_flagged_when_only_title_is_selected(tag, overrides, is_ad):
    candidate = build_item(**{"title": "Cheap flights", "tag": tag} | overrides)
    stories = [build_item(f"Story {n}", tag=tag) for n in range(3)]
    assert find_ad_indexes([stories[0], candidate, *stories[1:]]) == [1] * is_ad


def test_classified_ads_list_has_no_flagged_rows():
    assert (
        find_ad_indexes([build_item(f"Sofa {n}", "<span>Anzeige</span>", "ad") for n in range(4)])
        == []
    )


def test_clip_change_ignores_ads_order_and_timestamps():
    def build_region(titles, check_index):
        items = [*map(build_item, titles), build_item(f"Buy {check_index}", "<span>Ad</span>")]
        return build_tree(
            f'<div id="box"><ul>{"".join(items)}</ul><div class="ad">Offer {check_index}</div>'
            f"<div><b>Advertisement</b><p>Deal {check_index}</p></div>"
            f"<p>Updated 12:0{check_index}</p></div>"
        )

    first_tree = build_region(["Fair", "Flood"], 0)
    field = Field(
        "box", FieldShape.CLIP, learn_value(first_tree, first_tree.select_elements("#box")[0])
    )
    rule_state, alert_lines = b"", []
    for check_index, titles in enumerate((["Fair", "Flood"], ["Flood", "Fair"], ["Flood", "Fire"])):
        field_result = extract_field(build_region(titles, check_index), field)
        assert f"Offer {check_index}" in field_result.rows[0][0].text
        observation = Observation(
            1, (FieldValues("box", FieldShape.CLIP, field_result.headings, field_result.rows),)
        )
        rule_state, lines = evaluate_rule(parse_rule("changed", {}, {}), 1, rule_state, observation)
        alert_lines.append(lines)
    assert alert_lines == [(), (), ("box: Flood Fair → Flood Fire",)]
