import csv

import pytest

FARE_PAGE = "<h1>Ferry</h1><dl><dt>Fare</dt><dd id=fare>{}</dd><dt>Boat</dt><dd>Puffin</dd></dl>"


@pytest.fixture
def learn_site(pws, site):
    """Return a function that learns the site "It" from HTML and returns its fields."""

    def learn_fields(html, *flags):
        return pws.run_json("site", "learn", "It", site.put("/", html), *flags)[0]["fields"]

    return learn_fields


def scrape_fields(pws, *flags, exit_code=0):
    return pws.run_json("site", "run", "It", *flags, exit_code=exit_code)[0]["fields"]


def build_list_html(items, next_href=""):
    list_items = "".join(f"<li>{item}</li>" for item in items)
    return f"<ul id=all>{list_items}</ul>" + (next_href and f"<a href={next_href}>Next</a>")


def test_field_state_is_found_healed_empty_or_lost_as_page_changes(pws, site, learn_site):
    assert learn_site(FARE_PAGE.format("£4.50"), "--value", "fare=#fare") == {
        "fare": {"state": "found", "value": "£4.50", "number": 4.5, "currency": "£"}
    }
    table = "<table><tr><th>Boat<td>Puffin<tr><th>Fare<td class=cost>£5.00</table>"
    for html, state, value in (
        (FARE_PAGE.format("£4.80"), "found", "£4.80"),
        (f"<p>Sale!</p><h1>Ferry</h1>{table}", "healed", "£5.00"),
        (FARE_PAGE.format(""), "empty", ""),
        ("<h1>Ferry</h1><p>No boats sail in winter.</p>", "lost", None),
    ):
        site.put("/", html)
        fare = scrape_fields(pws, exit_code=int(value is None))["fare"]
        assert (fare["state"], fare["value"]) == (state, value)


@pytest.mark.parametrize(
    ("response", "expected_message"),
    [
        ({"body": ""}, "blank page"),
        ({"body": FARE_PAGE.format("£9"), "status": 500}, "500"),
        ({"body": "{}", "content_type": "application/json"}, "application/json"),
        (None, "connection"),
    ],
)
def test_fetch_failure_marks_fields_failed(pws, site, learn_site, response, expected_message):
    learn_site(FARE_PAGE.format("£4.50"), "--value", "fare=#fare")
    site.put("/", **response) if response else site.stop()
    result = pws("site", "run", "It", "--json")
    assert result.records[0]["fields"] == {"fare": {"state": "failed", "value": None}}
    assert result.exit_code == 1
    assert expected_message in result.stderr


def test_url_option_does_not_modify_description(pws, create_site, learn_site):
    learn_site(FARE_PAGE.format("£4.50"), "--value", "fare=#fare")
    other_url = create_site().put("/b", FARE_PAGE.format("£7.00"))
    [record] = pws.run_json("site", "run", "It", "--url", other_url)
    assert (record["site"], record["url"]) == ("It", other_url)
    assert record["fields"]["fare"]["value"] == "£7.00"
    assert scrape_fields(pws)["fare"]["value"] == "£4.50"


@pytest.mark.parametrize(
    ("text", "language", "flags", "expected"),
    [
        ("$1,600.00", "en", (), 1600),
        ("1.299,00 €", "en", (), 1299),
        ("1\xa0299,50 €", "fr", (), 1299.5),
        ("₹ 1,299", "en", (), 1299),
        ("140.000", "de", (), 140_000),
        ("140.000", "en", (), 140),
        ("140.000", "en", ("--decimal-mark", ","), 140_000),
    ],
)
def test_number_parsing_uses_page_locale_unless_overridden(
    learn_site, text, language, flags, expected
):
    html = f"<html lang={language}>{FARE_PAGE.format(text)}"
    assert learn_site(html, "--value", "fare=#fare", *flags)["fare"]["number"] == expected


def test_list_item_with_missing_column_keeps_its_row(learn_site):
    cards = (
        "<h2><a href=/a>Kelp</a></h2><b class=price>£2</b>",
        "<h2><a href=/b>Dulse</a></h2>",
        "<h2><a href=/c>Laver</a></h2><b class=price>£5</b><a href=/guide>Guide</a>",
    )
    html = "".join(f"<div class=card>{card}</div>" for card in cards)
    flags = ("--list", "cards=.card", "--column", "name=h2 a", "--column", "price=.price")
    assert learn_site(html, *flags)["cards"]["value"] == [
        {"name": "Kelp", "price": "£2"},
        {"name": "Dulse", "price": None},
        {"name": "Laver", "price": "£5"},
    ]


def test_csv_output_escapes_formulas(pws, learn_site):
    cells = ("=1+1", "@SUM(A1)", "-2+3", "-4.5", 'a, "b"')
    body = "".join(f"<tr><td>row {n}<td>{cell}" for n, cell in enumerate(cells))
    learn_site(f"<table><tr><th>Name<th>Note{body}</table>", "--table", "notes=td")
    table = csv.DictReader(pws("site", "run", "It", "--csv").stdout.splitlines())
    assert [row["Note"] for row in table] == ["'=1+1", "'@SUM(A1)", "'-2+3", "-4.5", 'a, "b"']


def test_clip_keeps_styles_and_strips_scripts_and_session_tokens(learn_site):
    region = (
        "<p>Sunny</p><a href='/more?sid=9f3c1e77'>More</a><script>alert(1)</script>"
        "<input type=hidden name=token value=9f3c1e77>"
    )
    html = f"<style>p {{ color: red }}</style><h1>News</h1><div id=sky>{region}</div>"
    clipped = learn_site(html, "--clip", "sky=#sky")["sky"]["html"]
    parts = ("Sunny", "red", "/more", "News", "alert", "9f3c1e77")
    assert [part for part in parts if part in clipped] == ["Sunny", "red", "/more"]


def test_non_utf8_page_is_decoded(learn_site):
    html = "<meta charset=iso-8859-2><h1>mózg żółć</h1>".encode("iso-8859-2")
    assert learn_site(html, "--value", "title=h1")["title"]["value"] == "mózg żółć"


@pytest.mark.parametrize(
    ("second_page", "max_pages", "expected"),
    [
        (build_list_html("DEF", "/3"), 2, "ABCDEF"),
        (build_list_html("DEF", "/3"), 9, "ABCDEFGHI"),
        (build_list_html("DEF", "/"), 200, "ABCDEF"),
        (build_list_html("DEF", "/2"), 200, "ABCDEF"),
        (build_list_html("CCA"), 9, "ABCCCA"),
        (build_list_html("DEF") + "<button>Next</button>", 9, "ABCDEF"),
        ("<p>That is all.</p>", 9, "ABC"),
    ],
    ids=["limit", "end", "circle", "itself", "same-values", "no-link", "past-the-end"],
)
def test_pagination_stops_at_limit_last_page_or_cycle(
    site, learn_site, second_page, max_pages, expected
):
    site.put("/2", second_page)
    site.put("/3", build_list_html("GHI"))
    fields = learn_site(build_list_html("ABC", "/2"), "--list", "all=li", "--pages", max_pages)
    assert fields["all"]["value"] == list(expected)
    assert len(site.requests) <= 3


def test_record_repeated_on_next_page_is_deduplicated(site, learn_site):
    first, second = ([f"<a href=/{n}>{n}</a>" for n in names] for names in ("ABC", "CDE"))
    site.put("/2", build_list_html(second))
    fields = learn_site(build_list_html(first, "/2"), "--list", "all=li a", "--pages", 2)
    assert fields["all"]["value"] == list("ABCDE")


@pytest.mark.parametrize(
    ("flags", "exit_code", "expected_message"),
    [
        (("--value", "a=#none"), 1, "Nothing on the page matches"),
        (("--value", "a=[["), 1, "[["),
        (("--value", "a=h1", "--value", "a=dd"), 1, "used twice"),
        (("--column", "a=h1"), 1, "must follow a list"),
        (("--table", "a=h1"), 1, "not in a table"),
        (("--list", "a=dt", "--pages", "201"), 1, "200"),
        (("--value", "h1"), 2, "expected a name"),
    ],
)
def test_invalid_learn_options_are_rejected_and_save_nothing(
    pws, site, flags, exit_code, expected_message
):
    result = pws("site", "learn", "It", site.put("/", FARE_PAGE.format("£4")), *flags)
    assert (result.exit_code, pws.run_json("site", "list")) == (exit_code, [])
    assert expected_message in result.stderr


def test_commands_reject_removed_description(pws, learn_site):
    learn_site(FARE_PAGE.format("£4"), "--value", "fare=#fare")
    pws.run_json("site", "remove", "It")
    for command in ("run", "show", "approve", "remove"):
        assert "no site description named “It”" in pws("site", command, "It").stderr
