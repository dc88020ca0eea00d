import json

import pytest

from pws_desktop.core.url import Url
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.locators.validation import validate_locator
from pws_desktop.locators.values.locator import learn_value, locate_value

BANNER = '<div class="promo"><p>Save <span>$5.00</span> today</p></div>'
LOST = ("lost", None)


def build_tree(html):
    return PageTree(html, Url.parse("https://shop.test/a/?session=SECRET"))


def learn_locator(html, css, substring=None):
    tree = build_tree(html)
    element = tree.select_elements(css)[0]
    start = tree.get_text(element).index(substring or "")
    span = (start, start + len(substring)) if substring else None
    locator = json.loads(json.dumps(learn_value(tree, element, span)))
    validate_locator(locator)
    return locator


def locate_text(locator, html):
    match = locate_value(build_tree(html), locator)
    return match.state, match.cells[0] and match.cells[0].text


def build_shop_page(
    price='<span class="price">$19.99</span>', header_html="", stock="Only 3 left", head=""
):
    others = "".join(
        f'<li class="card"><a href="/{name}">{name}</a><span class="price">{cost}</span></li>'
        for name, cost in [("Teapot", "$12.00"), ("Mug", "$4.50"), ("Tray", "$8.25")]
    )
    return f"""{head}<nav><a href="/">Home</a><span class="cart">$0.00</span></nav>{header_html}
        <main><div class="product"><h1>Steel kettle</h1><div class="buy">{price}
        <span class="shipping">$3.00</span></div><p class="stock">{stock}</p></div>
        <h2>You may also like</h2><ul>{others}</ul></main>"""


def build_offer_json_ld(price):
    data = {"@type": "Product", "name": "Steel kettle", "offers": {"price": price}}
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def build_quotes_table(rows, order=(0, 1, 2), header_html="", header_tag="th"):
    def build_row(values, tag):
        return "<tr>" + "".join(f"<{tag}>{values[n]}</{tag}>" for n in order) + "</tr>"

    body = "".join(build_row(values, "td") for values in rows)
    header_row = build_row(("Symbol", "Bid", "Ask"), header_tag)
    return f"{header_html}<h1>Quotes</h1><table>{header_row}{body}</table>"


OLD_QUOTES = [("ACME", "10.5", "10.7"), ("BOLT", "20.1", "20.4"), ("CORE", "30.0", "30.2")]
NEW_QUOTES = [("ACME", "11.5", "11.7"), ("BOLT", "21.1", "21.4"), ("CORE", "31.0", "31.2")]


def test_deeply_nested_page_needs_no_recursion():
    html = "<div>" * 3000 + "<b>7</b>"
    assert locate_text(learn_locator(html, "b"), html.replace("7", "8")) == ("found", "8")


@pytest.mark.parametrize("header_html", ["", BANNER])
def test_changed_price_is_found(header_html):
    new = build_shop_page('<span class="price sale">$17.49</span>', header_html)
    assert locate_text(learn_locator(build_shop_page(), ".buy .price"), new) == ("found", "$17.49")


@pytest.mark.parametrize("head", ["", build_offer_json_ld(19.99)])
def test_removed_price_is_lost_and_sibling_is_not_matched(head):
    assert (
        locate_text(
            learn_locator(build_shop_page(head=head), ".buy .price"), build_shop_page("", head=head)
        )
        == LOST
    )


def test_blank_price_is_empty_and_blank_page_is_lost():
    locator = learn_locator(build_shop_page(), ".buy .price")
    assert locate_text(locator, build_shop_page('<span class="price"></span>')) == ("empty", "")
    assert locate_text(locator, "") == LOST


def test_structured_data_selects_new_price_over_old():
    prices = "<b class=x1>$19.99</b><b class=x2>$15.00</b><i>$3.00</i>"
    new = f"{build_offer_json_ld(15)}<section>{prices}</section>"
    assert locate_text(
        learn_locator(build_shop_page(head=build_offer_json_ld(19.99)), ".buy .price"), new
    ) == ("healed", "$15.00")


def test_entity_name_is_followed_when_heading_diverges():
    def build_product(heading, name):
        json_ld = build_offer_json_ld(1).replace("Steel kettle", name)
        return f"{json_ld}<h1>{heading}</h1><h2>{name}</h2>"

    locator = learn_locator(build_product("Steel kettle", "Steel kettle"), "h1")
    assert locate_text(locator, build_product("Buy a teapot today", "Teapot")) == (
        "healed",
        "Teapot",
    )
    assert locate_text(locator, build_product("Copper kettle", "Steel kettle")) == (
        "found",
        "Copper kettle",
    )


def test_changed_value_is_preferred_to_other_element_with_old_text():
    html = "<p>North</p><p>{}</p><p>South</p><p>Open</p>"
    locator = learn_locator(html.format("Open"), "p:nth-child(2)")
    assert locate_text(locator, html.format("Closed")) == ("found", "Closed")


def test_renamed_class_heals_by_shared_words():
    cards = "".join(f'<div><h3>{n}</h3><b class="tile-price">${n}.00</b></div>' for n in "123")
    new = f"""<header><h1>Steel kettle</h1><del class="old-price">$19.99</del>
        <strong class="productPrice">$16.00</strong></header><section>{cards}</section>"""
    assert locate_text(learn_locator(build_shop_page(), ".buy .price"), new) == ("healed", "$16.00")


@pytest.mark.parametrize(
    "new",
    [
        "<table><tr><th>Wind</th><td>9 km/h</td><tr><th>Humidity</th><td>71%</td></table>",
        "<p>Wind: 9 km/h</p><p>Humidity: 71%</p>",
        "<div><div><b>12%</b><small>Rain</small></div><div><b>71%</b><small>Humidity</small></div>",
    ],
)
def test_value_follows_its_label_across_layouts(new):
    old = "<dl><dt>Humidity</dt><dd>64%</dd><dt>Rain</dt><dd>10%</dd></dl>"
    assert locate_text(learn_locator(old, "dd"), new) == ("healed", "71%")


@pytest.mark.parametrize(
    "row",
    [
        "<tr><td>{}</td><td>{}</td></tr>",
        "<tr><th>{}</th><td>{}</td></tr>",
        "<tr><td><b>{1}</b> <span>{0}</span></td></tr>",
    ],
)
def test_labelled_value_survives_reordering_and_is_lost_without_label(row):
    def build_profile(**values):
        return "<table>" + "".join(row.format(*pair) for pair in values.items()) + "</table>"

    old = build_profile(Posts=5, Followers=120, Following=80)
    locator = learn_locator(
        old, "tr:nth-child(2) b" if "<b>" in row else "tr:nth-child(2) td:last-child"
    )
    assert locate_text(locator, build_profile(Followers=121, Likes=3, Following=81, Posts=6)) == (
        "found",
        "121",
    )
    assert locate_text(locator, build_profile(Posts=6, Following=81)) == LOST
    assert locate_text(locator, build_profile(Posts=6, Likes=9, Following=81)) == LOST


@pytest.mark.parametrize("header_tag", ["th", "td"])
def test_table_cell_follows_its_row_and_column(header_tag):
    locator = learn_locator(
        build_quotes_table(OLD_QUOTES, header_tag=header_tag), "tr:nth-child(3) td:nth-child(2)"
    )
    moved = build_quotes_table(
        [NEW_QUOTES[1], NEW_QUOTES[2], NEW_QUOTES[0]], (2, 0, 1), BANNER, header_tag
    )
    assert locate_text(locator, moved) == ("found", "21.1")
    assert locate_text(locator, build_quotes_table(NEW_QUOTES[::2], header_tag=header_tag)) == LOST
    assert (
        locate_text(locator, build_quotes_table(NEW_QUOTES, (0, 2), header_tag=header_tag)) == LOST
    )


def test_cell_for_different_row_key_is_found_at_same_position():
    locator = learn_locator(build_quotes_table(OLD_QUOTES[:1]), "td:nth-child(2)")
    assert locate_text(locator, build_quotes_table(NEW_QUOTES[2:], (0, 2, 1))) == ("found", "31.0")


def test_table_cell_heals_when_table_becomes_cards():
    cards = "".join(
        f"<article><h3>{name}</h3><dl><dt>Ask</dt><dd>{ask}</dd><dt>Bid</dt><dd>{bid}</dd></dl>"
        "</article>"
        for name, bid, ask in NEW_QUOTES
    )
    locator = learn_locator(build_quotes_table(OLD_QUOTES), "tr:nth-child(3) td:nth-child(2)")
    assert locate_text(locator, cards) == ("healed", "21.1")


def test_grid_price_follows_its_product():
    locator = learn_locator(build_shop_page(), ".card:nth-child(2) .price")
    swapped = build_shop_page().replace("Teapot", "#").replace("Mug", "Teapot").replace("#", "Mug")
    assert locate_text(locator, swapped) == ("found", "$12.00")
    assert locate_text(locator, build_shop_page().replace("Mug", "Jug")) == LOST
    assert (
        locate_text(locator, build_shop_page().replace('<span class="price">$4.50</span>', ""))
        == LOST
    )


def test_first_headline_is_located_by_position():
    def build_news(*numbers):
        stories = (f'<li><a href="/{n}">Story about subject {n}</a></li>' for n in numbers)
        return f"<h2>Latest</h2><ul>{''.join(stories)}</ul>"

    locator = learn_locator(build_news(*"abcd"), "a")
    assert locate_text(locator, build_news(*"zabc")) == ("found", "Story about subject z")
    assert locate_text(locator, build_news(*"bcd")) == LOST


def test_unlabelled_value_is_not_confused_with_similar_banner():
    locator = learn_locator("<h1>Level</h1><p>42</p><p>Updated hourly</p>", "p")
    new = "<p>We use cookies</p><h1>Level</h1><p>43</p><p>Updated hourly</p>"
    assert locate_text(locator, new) == ("found", "43")
    assert locate_text(locator, "<h1>Level</h1><p>Updated hourly</p>") == LOST


@pytest.mark.parametrize(
    ("stock", "expected"),
    [
        ("Only 1,200 left", ("found", "1,200")),
        ("Order in 2 hours: just 7 left!", ("found", "7")),
        ("Back in 5 days", LOST),
    ],
)
def test_text_span_is_located_by_surrounding_words(stock, expected):
    assert (
        locate_text(learn_locator(build_shop_page(), ".stock", "3"), build_shop_page(stock=stock))
        == expected
    )


def test_next_link_is_found_on_each_page_and_lost_on_last():
    def build_pager(*names):
        return "<div class=pager>" + "".join(f'<a href="?p={n}">{n}</a> ' for n in names) + "</div>"

    for first in (build_pager("Next"), build_pager(2, 3, "Next")):
        locator = learn_locator(first, "a:last-child")
        assert locate_text(locator, build_pager("Previous", 1, 3, "Next")) == ("found", "Next")
        assert locate_text(locator, build_pager("Previous")) == LOST
        assert locate_text(locator, build_pager("Previous", 1, 2)) == LOST
        assert locate_text(locator, '<ul><li><a href="?p=3">Older posts →</a>')[0] == "healed"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            '<p><button aria-label="Share"></button><button id=it aria-label="Search"></button>',
            '<nav><button title="Search" id=here><svg/></button><button title="Share"></button>',
        ),
        (
            '<p><img id=it alt="Radar" src="/r1.png"><img alt="Logo" src="/l.png">',
            '<figure><img src="/l.png"><img id=here alt="Radar" src="/r2.png"></figure>',
        ),
        (
            "<form><input name=user><input id=it name=q><input type=submit value=Go>",
            "<form><div><input name=user></div><div><input id=here class=wide name=q></div>",
        ),
        (
            "<form><input type=submit value=Clear><input id=it type=submit value=Go>",
            "<form><div><input id=here type=submit value=Go><input type=submit value=Clear>",
        ),
        (
            '<ul><li><a href="/a">About</a><li><a id=it href="/q">Quotes</a></ul>',
            '<nav><a id=here href="/markets">Quotes</a><a href="/a">About</a></nav>',
        ),
    ],
)
def test_controls_and_images_are_relocated(old, new):
    tree = build_tree(new)
    assert locate_value(tree, learn_locator(old, "#it")).elements == (
        tree.select_elements("#here")[0],
    )


def test_locator_omits_queries_form_values_and_picker_attributes():
    html = """<form data-pws-id="SECRET"><input name=token value=SECRET><textarea>SECRET</textarea>
        <a href="/x;id=SECRET?k=SECRET" data-key=SECRET>see /x?k=SECRET 5</a>
        <img src="/p.png?k=SECRET"><input type=submit value=SECRET></form>"""
    tree = build_tree(html)
    locators = [learn_value(tree, e) for e in range(len(tree))] + [learn_locator(html, "a", "5")]
    assert "secret" not in json.dumps(locators).lower()


@pytest.mark.parametrize(
    ("start", "row"),
    [
        ("<table><tr><th>Name<th>Change", "<tr><td>{}<td class={}>{}"),
        ("<ul>", "<li><i>{}</i><b class={}>{}</b>"),
    ],
)
def test_value_dependent_class_does_not_select_another_row(start, row):
    old = start + row.format("ACME", "gain", "+1%") + row.format("BOLT", "loss", "-2%")
    new = start + row.format("ACME", "loss", "-3%") + row.format("BOLT", "gain", "+4%")
    assert locate_text(learn_locator(old, ".gain"), new)[1] == "-3%"


def test_price_heals_between_previous_siblings_and_skips_struck_out_price():
    new = build_shop_page(
        '<del><span class="price">$19.99</span></del> <ins class="now">$8.00</ins>'
    )
    assert locate_text(learn_locator(build_shop_page(), ".buy .price"), new) == ("healed", "$8.00")


@pytest.mark.parametrize("heading", ["404 Not Found", "Sign in"])
def test_error_page_heading_is_not_matched(heading):
    assert locate_text(learn_locator(build_shop_page(), "h1"), f"<h1>{heading}</h1>") == LOST


@pytest.mark.parametrize(
    "name",
    [
        "Pea soup",
        "Slow roasted shoulder of lamb with rosemary, garlic and a warm salad of beans",
        "A b c of a pie in a pan, as my ma or my pa do it on a day off at sea in a fog",
    ],
)
@pytest.mark.parametrize("edit", ["{} with saffron", "New: {}", "Toast"])
def test_heading_at_same_position_overrides_stale_structured_data(name, edit):
    def build_recipe(heading):
        data = json.dumps({"@type": "Recipe", "name": name})
        return f"""<script type="application/ld+json">{data}</script>
            <main><h1 class="title">{heading}</h1><p>Serves four.</p><h2>{name}</h2></main>"""

    edited = edit.format(name)
    assert locate_text(learn_locator(build_recipe(name), "h1"), build_recipe(edited)) == (
        "found",
        edited,
    )
