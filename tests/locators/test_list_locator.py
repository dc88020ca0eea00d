import json

import pytest

from pws_desktop.core.url import Url
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.locators.lists.columns import learn_column, locate_column, propose_table
from pws_desktop.locators.lists.locator import (
    expand_to_records,
    learn_list,
    locate_items,
    propose_items,
)
from pws_desktop.locators.validation import validate_locator

MENU = '<nav><ul><li><a href="/">Home</a><li><a href="/about">About</a></ul></nav>'


def build_tree(html):
    return PageTree(html, Url.parse("https://site.test/"))


def round_trip_locator(locator):
    validate_locator(locator := json.loads(json.dumps(locator)))
    return locator


def learn_locator(html, css, exclude_css=None):
    tree = build_tree(html)
    excluded = tree.select_elements(exclude_css)[:1] if exclude_css else ()
    return round_trip_locator(
        learn_list(tree, propose_items(tree, tree.select_elements(css)[:1], excluded))
    )


def get_state_and_texts(match):
    return match.state, [cell and cell.text for cell in match.cells]


def locate_texts(locator, html):
    return get_state_and_texts(locate_items(build_tree(html), locator))


def locate_column_texts(old, item_css, css, new):
    tree, new_tree = build_tree(old), build_tree(new)
    items = propose_items(tree, tree.select_elements(item_css)[:1])
    locator = round_trip_locator(learn_column(tree, items, tree.select_elements(css)[0]))
    elements = locate_items(new_tree, round_trip_locator(learn_list(tree, items))).elements
    return get_state_and_texts(locate_column(new_tree, elements, locator))


def build_list(names, attributes=""):
    return f"<ul {attributes}>" + "".join(f"<li>{name}</li>" for name in names) + "</ul>"


def build_cards(*products):
    inner = "".join(
        f'<div class="card"><h3><a href="/{name}">{name}</a></h3>{details_html}</div>'
        for name, details_html in products
    )
    return f'{MENU}<main><h1>Results</h1><div class="grid">{inner}</div></main>'


def build_price(amount):
    return f'<span class="price">${amount}</span><span class="stock">4 left</span>'


def build_table(headers, *rows):
    def build_row(cells, tag):
        return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in cells.split()) + "</tr>"

    body = "".join(build_row(row, "td") for row in rows)
    return (
        f"<table id=quotes><thead>{build_row(headers, 'th')}</thead><tbody>{body}</tbody></table>"
    )


CARDS = build_cards(
    ("Kettle", build_price(20)), ("Teapot", build_price(12)), ("Mug", build_price(4))
)
QUOTES = build_table("Symbol Bid Ask", "ACME 10.5 10.7", "BOLT 20.1 20.4")


def test_one_click_proposes_similar_items_and_two_card_parts_propose_cards():
    tree = build_tree(CARDS)
    titles = propose_items(tree, tree.select_elements("h3 a")[1:2])
    assert titles == tree.select_elements("h3 a")
    assert expand_to_records(tree, titles) == tree.select_elements(".card")
    assert propose_items(
        tree, [titles[0], tree.select_elements(".price")[0]]
    ) == tree.select_elements(".card")


def test_click_on_emphasized_word_proposes_list_items():
    tree = build_tree(build_list(["one <b>big</b> thing", "two", "three"]))
    assert propose_items(tree, tree.select_elements("b")) == tree.select_elements("li")


def test_list_spans_subheadings_but_excludes_menu():
    html = f"{MENU}<main><h3>Monday</h3>{build_list('ab')}<h3>Tuesday</h3>{build_list('cd')}</main>"
    assert locate_texts(learn_locator(html, "main li"), html) == ("found", list("abcd"))


def test_second_click_adds_items_with_different_markup():
    html = f'<div class="lead"><h2>Top</h2></div>{build_list("ab", "class=rest")}'
    tree = build_tree(html)
    items = propose_items(tree, [tree.select_elements("li")[0], tree.select_elements("h2")[0]])
    new = html.replace("Top", "New").replace(">a<", ">z<")
    assert locate_texts(round_trip_locator(learn_list(tree, items)), new) == (
        "found",
        ["New", "z", "b"],
    )


@pytest.mark.parametrize(
    ("old", "exclude_css", "new"),
    [
        (
            "<ul><li class=r>a<li class='r ad'>buy<li class=r>b</ul>",
            ".ad",
            "<ul><li class='r ad'>sale<li class=r>x<li class=r>y<li class='r ad'>more</ul>",
        ),
        (
            build_list(["a", "<i>Sponsored</i> buy", "b"]),
            "i",
            build_list(["x", "y", "<i>Sponsored</i> sale"]),
        ),
        (
            build_list(["a", "b", "c", "Total 3"]),
            "li:last-child",
            build_list(["x", "y", "Total 2"]),
        ),
        (build_list(["a", "skip", "b"]), "li:nth-child(2)", build_list(["skip", "x", "y"])),
        (
            f"<div><h3>New</h3>{build_list('ab')}<h3>Old</h3>{build_list('cd', 'id=o')}</div>",
            "#o",
            f"<div><h3>New</h3>{build_list('xy')}<h3>Old</h3>{build_list('abc', 'id=o')}</div>",
        ),
    ],
)
def test_exclusions_apply_to_changed_page(old, exclude_css, new):
    assert locate_texts(learn_locator(old, "li", exclude_css), new) == ("found", ["x", "y"])


def test_item_after_excluded_item_remains_when_excluded_item_is_removed():
    locator = learn_locator(build_list(["pinned", "a", "b"]), "li:nth-child(2)", "li")
    assert locate_texts(locator, build_list("ab")) == ("found", ["a", "b"])


def test_top_n_selection_stays_top_n():
    tree = build_tree(build_list("abcdefgh"))
    locator = round_trip_locator(learn_list(tree, tree.select_elements("li")[:2]))
    assert locate_texts(locator, build_list("zabcdefgh")) == ("found", ["z", "a"])


def test_unique_ids_do_not_split_items_or_fields():
    def build_rows(*names):
        items = (f'<li id="{n}"><i>x</i><b id="of-{n}">{n}</b></li>' for n in names)
        return f"<ul>{''.join(items)}</ul>"

    assert locate_column_texts(build_rows("a", "b"), "li", "b", build_rows("c", "a")) == (
        "found",
        ["c", "a"],
    )


def test_single_item_list_is_found():
    assert locate_texts(learn_locator(CARDS, "h3"), build_cards(("Jug", build_price(3)))) == (
        "found",
        ["Jug"],
    )


@pytest.mark.parametrize(
    "new",
    [
        build_cards(),
        build_cards().replace('"grid">', '"grid"><p>No results for “x”.</p>'),
        build_cards().replace('<div class="grid">', "<div><p>Sorry, no products found</p>"),
    ],
)
def test_list_without_items_is_empty(new):
    assert locate_texts(learn_locator(CARDS, ".card"), new) == ("empty", [])


def test_table_without_rows_is_empty():
    locator, empty_table = learn_locator(QUOTES, "tbody tr"), build_table("Symbol Bid Ask")
    assert locate_texts(locator, empty_table) == ("empty", [])
    note = empty_table.replace("<tbody>", "<tbody><tr><td colspan=3>No results</td></tr>")
    assert locate_texts(locator, note) == ("empty", [])


@pytest.mark.parametrize("new", ["", f"{MENU}<main><h1>Please log in</h1></main>"])
def test_list_is_lost_on_page_without_it(new):
    assert locate_texts(learn_locator(CARDS, ".card"), new) == ("lost", [])


def test_other_list_at_same_position_is_not_matched():
    def build_sections(**lists):
        text = "<p>" + "Some words about what follows. " * 4 + "</p>"
        return "".join(f"<div><h2>{k}</h2>{text}{build_list(v)}</div>" for k, v in lists.items())

    locator = learn_locator(build_sections(Gainers="abc", Losers="def"), "li")
    assert locate_texts(locator, build_sections(Losers="uv", Gainers="xy")) == ("found", ["x", "y"])
    assert locate_texts(locator, build_sections(Losers="uv")) == ("lost", [])


def test_list_with_all_new_items_heals_by_heading():
    def build_stories(names, markup):
        return "".join(markup.format(f'<a href="/{n}">A long story on {n}</a>') for n in names)

    old = f"{MENU}<h2>Latest news</h2><ul class=news>{build_stories('abc', '<li>{}</li>')}</ul>"
    latest_stories = build_stories("xy", "<article><h3>{}</h3><i>1h</i></article>")
    new = f"""{MENU}<aside><h2>Popular</h2>{build_stories("pq", "<p>{}</p>")}</aside>
        <section><h2>Latest news</h2>{latest_stories}"""
    assert locate_texts(learn_locator(old, ".news a"), new) == (
        "healed",
        ["A long story on x", "A long story on y"],
    )


def test_structured_data_adds_item_with_different_markup():
    steps = ["Open the case", "Swap the disk", "Close the case"]
    data = json.dumps({"@type": "HowTo", "step": [{"text": step} for step in steps]})
    html = f"""<script type="application/ld+json">{data}</script>
        <div>{build_list(steps[:2])}<p>{steps[2]}</p><p>Share this</p></div>"""
    assert locate_texts(learn_locator(html, "li"), html) == ("found", steps)


def test_missing_price_gives_empty_cell_and_extra_link_adds_no_row():
    new = build_cards(
        ("Jug", build_price(3)),
        ("Pan", '<span class="stock">2 left</span>'),
        ("Pot", '<a href="/reviews">Reviews</a>' + build_price(9)),
    )
    assert locate_column_texts(CARDS, ".card", ".price", new) == ("found", ["$3", None, "$9"])
    assert locate_column_texts(CARDS, ".card", "h3 a", new) == ("found", ["Jug", "Pan", "Pot"])
    assert locate_column_texts(CARDS, "h3 a", ".price", new) == ("found", ["$3", None, "$9"])


def test_unlabelled_fields_do_not_shift_into_missing_cell():
    def build_rows(*lines):
        return build_list(
            "".join(f"<span>{x}</span> " for x in build_row.split()) for build_row in lines
        )

    old, new = build_rows("Jug $3 40%", "Pan $5 10%"), build_rows("Pot $9 5%", "Cup 20%")
    assert locate_column_texts(old, "li", "span:nth-child(2)", new) == ("found", ["$9", None])


def test_column_missing_from_all_cards_is_lost():
    new = CARDS.replace('class="price">', "hidden>")
    assert locate_column_texts(CARDS, ".card", ".price", new) == ("lost", [None] * 3)


def test_columns_heal_with_their_cards():
    new = "<h1>Results</h1><ol>" + "".join(
        f'<li class=t><em>2 left</em> <b class=x>${cost}</b> <a href="/{name}">{name}</a></li>'
        for name, cost in [("Kettle", 21), ("Teapot", 13), ("Jug", 3)]
    )
    assert locate_column_texts(CARDS, ".card", ".price", new) == ("healed", ["$21", "$13", "$3"])
    assert locate_column_texts(CARDS, ".card", "h3 a", new) == (
        "healed",
        ["Kettle", "Teapot", "Jug"],
    )


def test_table_is_proposed_with_headers():
    tree = build_tree(QUOTES)
    rows, columns = propose_table(tree, tree.select_elements("th")[0])
    assert rows == tree.select_elements("tbody tr")
    named = [(name, tree.get_text(cell)) for name, cell in columns]
    assert named == [("Symbol", "ACME"), ("Bid", "10.5"), ("Ask", "10.7")]
    assert propose_table(build_tree(CARDS), 5) is None


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("<p>Ad</p>" + build_table("Ask Last Symbol Bid", "2 3 X 1"), ("found", ["1"])),
        (build_table("Symbol Ask Bid(USD)", "X 2 1"), ("healed", ["1"])),
        (build_table("Symbol Ask Bid-size", "X 2 900"), ("lost", [None])),
        (build_table("Symbol Ask", "X 2"), ("lost", [None])),
        (
            "<div class=quotes>"
            + "<div class=quote><b>ACME</b><p>Ask: <i>2</i></p><p>Bid: <i>1</i></p></div>" * 2,
            ("healed", ["1", "1"]),
        ),
    ],
)
def test_column_follows_its_header(new, expected):
    assert locate_column_texts(QUOTES, "tbody tr", "td:nth-child(2)", new) == expected


def test_cell_list_follows_its_header():
    locator = learn_locator(QUOTES, "td:nth-child(2)")
    assert locate_texts(locator, build_table("Ask Symbol Bid", "2 X 1", "4 Y 3")) == (
        "found",
        ["1", "3"],
    )
    assert locate_texts(locator, build_table("Symbol Ask", "X 2", "Y 4")) == ("lost", [])


def test_header_row_is_not_an_item_without_thead():
    table_html = QUOTES.replace("<thead>", "").replace("</thead><tbody>", "")
    assert locate_texts(learn_locator(table_html, "tr + tr"), table_html) == (
        "found",
        ["ACME 10.5 10.7", "BOLT 20.1 20.4"],
    )


def test_record_can_continue_in_next_row_or_element():
    story = "<tr><td class=title><a href=/{0}>{0}</a><tr><td class=sub><b>{1} points</b>"
    old, new = ("<table>" + "".join(map(story.format, x, "79", strict=True)) for x in ("ab", "xy"))
    assert locate_column_texts(old, "a", "b", new) == ("found", ["7 points", "9 points"])
    old, new = ("<dl>" + "".join(f"<dt>{n}<dd>is {n}" for n in x) for x in ("ab", "xy"))
    assert locate_column_texts(old, "dt", "dd", new) == ("found", ["is x", "is y"])


def test_sale_price_is_preferred_to_struck_out_price():
    sale = CARDS.replace(
        '<span class="price">$12', '<s class=price>$15</s><span class="price on">$9'
    )
    assert locate_column_texts(CARDS, ".card", ".price", sale) == ("found", ["$20", "$9", "$4"])
