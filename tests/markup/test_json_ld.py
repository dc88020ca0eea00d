import pytest

from pws_desktop.core.url import Url
from pws_desktop.locators.dom.structured_data import get_structured_data
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.markup.json_ld import parse_json_ld


@pytest.mark.parametrize(
    "wrapper", ["%s", "%s;", "//<![CDATA[\n%s\n//]]>", "/*<![CDATA[*/%s/*]]>*/", "<!-- %s -->"]
)
def test_wrapped_json_ld_is_parsed(wrapper):
    source = wrapper % '{"@type": "Offer", "price": 12.50}'
    assert parse_json_ld(source) == {"@type": "Offer", "price": "12.50"}
    html = f'<script type="application/ld+json">{source}</script>'
    assert "Offer.price" in get_structured_data(PageTree(html, Url.parse("https://site.test/")))


@pytest.mark.parametrize("source", ["", '{"a": ', "[" * 100_000], ids=range(3))
def test_invalid_json_ld_gives_none(source):
    assert parse_json_ld(source) is None
