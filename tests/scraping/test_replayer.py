from copy import replace

import pytest

from pws_desktop.core.errors import ErrorCode, PwsError
from pws_desktop.core.url import Url
from pws_desktop.models.fields import FieldShape, FieldState
from pws_desktop.scraping.navigation import build_navigation_graph
from pws_desktop.scraping.url_sanitizer import strip_session
from tests.scraping.recording_driver import run_and_get_rows, run_description

LOAF_ROW = ["LOAF", "23.72", "+0.12", "2,047,150", "23.69", "23.76"]


@pytest.mark.parametrize("has_direct_request", [False, True])
def test_replay_survives_banner_reordered_columns_and_reworded_links(
    space, demo_server, quotes_description, has_direct_request
):
    if has_direct_request:
        assert run_and_get_rows(space, "Quotes", symbol="LOAF") == [LOAF_ROW]
    demo_server.is_redesigned = True
    assert run_and_get_rows(space, "Quotes", symbol="LOAF") == [LOAF_ROW]


def test_multiple_input_values_yield_union(pws, quotes_description):
    input_args = ("--input", "symbol=LOAF SUNP", "--input", "symbol=SUNP TIDL")
    [record] = pws.run_json("site", "run", "Quotes", *input_args)
    [field] = record["fields"].values()
    assert [row["Symbol"] for row in field["value"]] == ["LOAF", "SUNP", "TIDL"]


def test_input_without_results_preserves_other_rows(space, shop_recorder):
    assert run_and_get_rows(space, "Shop", q=["zeppelin", "solar"]) == run_and_get_rows(
        space, "Shop", q="solar"
    )


def test_values_from_multiple_runs_stay_aligned(space, site, start_recording):
    for name, price in {"kelp": "£2", "dulse": "£2", "laver": "£5"}.items():
        site.put(f"/?q={name}", f"<h1>{name}</h1><p>Price: <b id=price>{price}</b></p>")
    start_recording(f"{site.origin}/?q=kelp").pick_field("h1", FieldShape.VALUE).pick_field(
        "b", FieldShape.VALUE
    ).save("Weed")
    result = run_and_get_rows(space, "Weed", q=["kelp", "dulse", "laver"])
    assert result == [["kelp", "£2"], ["dulse", "£2"], ["laver", "£5"]]


def test_choice_input_accepts_label_or_value(space, shop_recorder):
    lights = run_and_get_rows(space, "Shop", q="", category="lighting")
    assert lights == run_and_get_rows(space, "Shop", q="", category="c20")
    assert 0 < len(lights) < len(run_and_get_rows(space, "Shop", q=""))
    assert len(run_and_get_rows(space, "Shop", q="", in_stock="yes")) < len(
        run_and_get_rows(space, "Shop", q="")
    )


@pytest.mark.parametrize(
    ("name", "inputs", "message"),
    [
        ("Quotes", {"symbol": " "}, "“symbol” needs a value"),
        ("Quotes", {"ticker": "LOAF"}, "It has: symbol"),
        ("Quotes", {"symbol": list(map(str, range(101)))}, "more than 100 runs"),
        ("Shop", {"category": "Boats"}, "Solar power, Lighting"),
        ("Shop", {"in_stock": "perhaps"}, "yes or no"),
    ],
)
def test_invalid_inputs_are_rejected_before_any_request(
    space, demo_server, quotes_description, shop_recorder, name, inputs, message
):
    demo_server.requests.clear()
    with pytest.raises(PwsError, match=message):
        run_description(space, name, **inputs)
    assert not demo_server.requests


def test_failure_reports_step_and_page(pws, site, start_recording):
    site.put("/timetable", "<p id=first>06:10</p>")
    start_recording(site.put("/", "<a href=/timetable>Timetable</a>")).follow_link("a").pick_field(
        "p"
    ).save("Ferry")
    site.put("/", "<title>Closed for winter</title><p>See you in May.</p>")
    [record] = pws.run_json("site", "run", "Ferry", exit_code=1)
    assert [*record["fields"].values()] == [{"state": "failed", "value": None}]
    for part in ("Step 2", "“Timetable”", "redesigned", "“Closed for winter”", site.origin):
        assert part in record["error"]


def test_form_is_submitted_in_page_encoding(space, site, start_recording):
    def serve_shift_jis(path, html):
        return site.put(path, f"<meta charset=shift_jis>{html}".encode("shift_jis"))

    serve_shift_jis("/find?q=a", "<h1>なし</h1>")
    serve_shift_jis("/find?q=%93d%92r", "<h1>電池</h1>")
    start = serve_shift_jis(
        "/", "<main><form action=/find><input name=q><button>検索</button></form></main>"
    )
    start_recording(start).submit(q="a").pick_field("h1").save("Find")
    assert (
        run_and_get_rows(space, "Find", q="電池")
        == run_and_get_rows(space, "Find", q="電池")
        == [["電池"]]
    )


def test_post_requires_approval(pws, site, start_recording, posted_forms):
    form = "<main><form method=post action=/vote><input name=for><button>Vote</button></form>"
    site.put("/vote", "<h1>Thank you</h1>")
    start_recording(site.put("/", form)).submit(**{"for": "kelp"}).save("Vote", approved=False)
    posted_forms.clear()
    result = pws("site", "run", "Vote")
    assert (result.exit_code, posted_forms) == (1, [])
    assert "pws site approve" in result.stderr
    assert "POST /vote" in pws("site", "show", "Vote").stdout
    pws("site", "approve", "Vote")
    assert "Thank you" in pws("site", "run", "Vote").stdout
    assert posted_forms == [{"for": "kelp"}]


@pytest.mark.parametrize(("form", "button"), [("method=post", ""), ("", "formmethod=post")])
def test_form_changed_to_post_requires_approval(
    space, site, start_recording, posted_forms, form, button
):
    format_page = "<main><form {}><input name=q><button {}>Go</button></form>".format
    start_recording(site.put("/", format_page("", ""))).submit(q="a").save("Go", approved=False)
    site.put("/", format_page(form, button))
    assert (run_description(space, "Go").failure.error.code, posted_forms) == (
        ErrorCode.UNAPPROVED,
        [],
    )


@pytest.mark.parametrize("is_redesigned", [False, True])
def test_detail_fields_are_fetched_for_first_items(
    space, demo_server, start_recording, shop_recorder, is_redesigned
):
    [cards] = shop_recorder.draft.description.fields
    detail_recorder = start_recording(demo_server.get_url("shop", "/product/ST-1001")).pick_field(
        ".sku", FieldShape.VALUE
    )
    detail = replace(detail_recorder.draft.description.fields[0], detail_of=cards.name)
    shop_recorder.save("Details", fields=(cards, detail), max_detail_pages=4)
    demo_server.is_redesigned = is_redesigned
    skus = [sku for _name, _price, sku in run_and_get_rows(space, "Details")]
    assert [sku[:3] for sku in skus] == ["ST-"] * 4 + [""] * 2
    assert len(build_navigation_graph(space.sites.get_by_name("Details").description)) == 3


def test_missing_or_non_html_detail_page_yields_empty_cell(space, site, start_recording):
    links = "".join(f"<li><a href=/{name}>{name}</a></li>" for name in ("kelp", "gone", "paper"))
    site.put("/paper", b"%PDF-1.4", "application/pdf")
    detail_recorder = start_recording(
        site.put("/kelp", "<h1>Kelp</h1><p>Depth: <b id=depth>9 m</b>")
    ).pick_field("b")
    recorder = start_recording(site.put("/", f"<ul>{links}</ul>")).pick_field("a")
    [items], [depth] = recorder.draft.description.fields, detail_recorder.draft.description.fields
    recorder.save("Weeds", fields=(items, replace(depth, detail_of=items.name)))
    assert run_and_get_rows(space, "Weeds") == [["kelp", "9 m"], ["gone", ""], ["paper", ""]]
    site.put("/kelp", "<div>This page has moved to our new site.</div>")
    [result] = run_description(space, "Weeds").field_results
    assert (result.state, result.lost_part) == (FieldState.LOST, depth.name)


def test_description_works_as_search_engine(pws, demo_server, shop_recorder):
    pws.run_json("engine", "add", "Shop", "--kind", "site")
    pws.run_json("domain", "add", "Sun", "--keywords", "solar")
    pages = pws.run_json("start", "Sun", "--engine", "Shop", "--keep", 1)
    assert len(pages) == 16
    assert all("/product/" in page["url"] for page in pages)


def test_description_without_list_is_rejected_as_engine(pws, site):
    pws.run_json("site", "learn", "One", site.put("/", "<h1>One</h1>"), "--value", "title=h1")
    assert "a list of links" in pws("engine", "add", "One", "--kind", "site").stderr


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/a?PHPSESSID=9f3c1e&p=2", "/a?p=2"),
        ("/a;jsessionid=9F3C?p=2", "/a?p=2"),
        ("/a?user=ann&password=hunter2", "/a?user=ann"),
        ("/story?sid=4012", "/story?sid=4012"),
    ],
)
def test_url_sanitizer_removes_session_and_keeps_other_parameters(site, path, expected):
    assert strip_session(Url.parse(site.origin + path)) == site.origin + expected
