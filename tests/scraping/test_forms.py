import pytest

from pws_desktop.core.url import Url
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.scraping.replay.forms import parse_form, parse_forms

URL = Url.parse("https://shop.test/a/page?x=1")


def parse_first_form(html):
    return parse_forms(PageTree(html, URL))[0]


@pytest.mark.parametrize(
    ("controls_html", "expected"),
    [
        ("<input name=a><input type=HIDDEN name=t value=9><input value=x>", "a= t=9"),
        ("<input type=checkbox name=a><input type=checkbox name=b checked>", "b=on"),
        ("<input type=radio name=a value=1><input type=radio name=a value=2 checked>", "a=2"),
        ("<select name=a><option title='x>y'>One<option>Two</select>", "a=One"),
        ("<select name=a multiple><option selected>1<option>2<option selected>3", "a=1 a=3"),
        ("<textarea name=a>x\n&lt;y&gt;</textarea>", "a=x\r\n<y>"),
        ("<input name=a disabled><fieldset disabled><input name=b></fieldset>", ""),
        ("<input type=submit name=a><input type=file name=b><input name=c form=other>", ""),
        ("</form><input name=a form=f><input name=b>", "a="),
    ],
)
def test_form_submits_same_pairs_as_browser(controls_html, expected):
    assert (
        " ".join(map("=".join, parse_first_form(f"<form id=f>{controls_html}").build_form_data({})))
        == expected
    )


def test_unselected_radio_group_submits_nothing():
    form = parse_first_form(
        "<form><input type=radio name=a value=1><input type=radio name=a value=2>"
    )
    assert form.build_form_data({form.controls[0]: ""}) == []


def test_form_between_table_rows_owns_their_controls():
    html = "<table><form><tr><td><input name=a></td></tr></form></table><input name=b>"
    assert parse_first_form(html).build_form_data({}) == [("a", "")]


def test_submit_button_adds_value_and_overrides_action():
    buttons = "<button name=do value=buy formaction=buy formmethod=post></button><input type=image>"
    tree = PageTree(f"<base href=/b/><form>{buttons}</form>", URL)
    [form] = parse_forms(tree)
    buy_form, image_form = (parse_form(tree, form.element, button) for button in form.buttons)
    assert (buy_form.action.path, buy_form.is_post, buy_form.build_form_data({})) == (
        "/b/buy",
        True,
        [("do", "buy")],
    )
    assert (image_form.action.href, image_form.is_post) == (URL.href, False)
    assert image_form.build_form_data({}) == [("x", "0"), ("y", "0")]


def test_accept_charset_sets_form_encoding():
    assert parse_first_form("<form accept-charset='nonsense, UTF-8'>").encoding == "utf-8"


def test_control_labels_come_from_label_or_placeholder():
    form = parse_first_form(
        "<form><label for=a>Town: *</label><input id=a><label>Size <select><option>S</select>"
        "</label><input placeholder=Street>"
    )
    assert [control.label for control in form.controls] == ["Town", "Size", "Street"]
