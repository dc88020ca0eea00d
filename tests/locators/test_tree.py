import pytest

from pws_desktop.core.errors import PwsError
from pws_desktop.core.url import Url
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.locators.name_inference import suggest_name


def build_tree(html):
    return PageTree(html, Url.parse("https://shop.test/a/"))


def test_cell_has_visible_text_link_and_lazy_image():
    tree = build_tree(
        '<html lang="de"><li><a href="b">Tea<b>pot</b></a><p>new\n <i hidden>x</i></p>'
        '<script>no</script><img src="data:," data-src="/t.png">'
    )
    cell = tree.get_cell(tree.select_elements("li")[0])
    assert (cell.text, tree.language) == ("Teapot new", "de")
    assert (cell.link.href, cell.image_url.path) == ("https://shop.test/a/b", "/t.png")


def test_nested_shadow_roots_are_children():
    inner = '<x-b><template shadowrootmode="open"><i>deep</i></template></x-b>'
    tree = build_tree(f'<x-a><template shadowrootmode="open">{inner}</template></x-a>')
    assert [tree.get_text(e) for e in tree.select_elements("x-a > x-b > i")] == ["deep"]


def test_invalid_css_selector_is_rejected_with_message():
    with pytest.raises(PwsError, match="not a CSS selector"):
        build_tree("").select_elements("a[")


@pytest.mark.parametrize(
    ("html", "name"),
    [
        ("<dl><dt>Bid:</dt><dd><b>1</b></dd></dl>", "Bid"),
        ("<table><tr><th>Name<th>Ask<tr><td>A<td><b>1</b></table>", "Ask"),
        ('<b itemprop="ratingValue">4</b>', "Rating value"),
        ('<b class="col-2 card__price">4</b>', "Price"),
        ('<b class="css-1x9fz">4</b>', ""),
    ],
)
def test_field_name_is_inferred_from_context(html, name):
    tree = build_tree(html)
    assert suggest_name(tree, tree.select_elements("b")[0]) == name
