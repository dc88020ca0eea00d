"""Tests for learning fields from JSON responses and replaying them after changes."""

import json
from copy import replace

import pytest

from pws_desktop.core.errors import PwsError
from pws_desktop.core.progress import Progress
from pws_desktop.core.url import Url
from pws_desktop.markup.json_tree import MAX_JSON_DEPTH, MAX_JSON_VALUES
from pws_desktop.models.fields import FieldShape, FieldState
from pws_desktop.scraping.authoring.css_import import SelectorSpec

SHOP = {
    "now": {"price": 1.234, "a/b": "<script>alert(1)</script>", "é\r\0": "odd"},
    "items": [
        {"name": "Lamp", "maker": None},
        {"name": "Desk", "maker": {"town": "Leeds"}, "stock": 0},
    ],
    "daily": {"day": ["Mon", "Tue", "Wed"], "low": [1, None, -3.5], "other": [7]},
}


@pytest.fixture
def learn_json(space, site):
    def learn_from_data(data, *clicks, mime="application/json"):
        text = data if isinstance(data, str) else json.dumps(data)
        url = Url.parse(site.put("/data", text, mime))
        named_clicks = [
            SelectorSpec(shape, f"f{n}", path) for n, (shape, path) in enumerate(clicks)
        ]
        return space.sites.create_from_selectors(
            "data", url, named_clicks, Progress(), max_pages=1, decimal_mark=""
        )

    return learn_from_data


@pytest.fixture
def replay_json(space, site):
    def serve_and_replay(data, mime="application/json"):
        site.put("/data", json.dumps(data), mime)
        return space.sites.run("data", {}, Progress())

    return serve_and_replay


def get_cell_texts(result):
    return [[cell and cell.text for cell in row] for row in result.field_results[0].rows]


@pytest.mark.parametrize(
    ("clicks", "rows"),
    [
        ([(FieldShape.VALUE, "/now/a~1b")], [["<script>alert(1)</script>"]]),
        ([(FieldShape.VALUE, "/now/é\r\0")], [["odd"]]),
        ([(FieldShape.VALUE, "/items/1/stock")], [["0"]]),
        ([(FieldShape.LIST, "/daily/low/0")], [["1"], [None], ["-3.5"]]),
        ([(FieldShape.LIST, "/items/1/maker/town")], [[None], ["Leeds"]]),
        ([(FieldShape.TABLE, "/items")], [["Lamp", None, None], ["Desk", "Leeds", "0"]]),
        ([(FieldShape.TABLE, "/daily")], [["Mon", "1"], ["Tue", None], ["Wed", "-3.5"]]),
        ([(FieldShape.LIST, "/items"), (None, "/items/0/name")], [["Lamp"], ["Desk"]]),
        ([(FieldShape.LIST, "/daily/day"), (None, "/daily/low/2")], [["1"], [None], ["-3.5"]]),
    ],
)
def test_json_pointer_selects_field_and_replay_matches(learn_json, replay_json, clicks, rows):
    assert get_cell_texts(learn_json(SHOP, *clicks)) == rows
    assert get_cell_texts(replay_json(dict(reversed(SHOP.items())))) == rows


def test_array_of_arrays_is_a_table(learn_json):
    assert get_cell_texts(learn_json([[1, 2], [3, 4]], (FieldShape.TABLE, "/"))) == [
        ["1", "2"],
        ["3", "4"],
    ]


@pytest.mark.parametrize(
    ("now", "state"),
    [
        ({"Price": 1.234, "prices": 1.234}, FieldState.LOST),
        ({"price": {"amount": 1.234}}, FieldState.LOST),
        ({"price": None}, FieldState.EMPTY),
        (None, FieldState.EMPTY),
    ],
)
def test_missing_key_is_lost_and_null_is_empty(learn_json, replay_json, now, state):
    learn_json(SHOP, (FieldShape.VALUE, "/now/price"))
    assert replay_json({"now": now}).field_results[0].state is state


def test_parallel_arrays_of_different_length_are_lost(learn_json, replay_json):
    learn_json(SHOP, (FieldShape.TABLE, "/daily"))
    assert (
        replay_json({"daily": {"day": ["Tue", "Wed"], "low": [4]}}).field_results[0].lost_part
        == "low"
    )


def test_html_response_instead_of_json_loses_fields(learn_json, replay_json):
    learn_json(SHOP, (FieldShape.VALUE, "/now/price"))
    assert replay_json(SHOP, "text/html").field_results[0].state is FieldState.LOST


@pytest.mark.parametrize("mime", ["application/geo+json", "text/plain"])
def test_numbers_preserve_source_text(learn_json, mime):
    result = learn_json("\ufeff[1.50, 12345678901234567890123]", (FieldShape.LIST, "/0"), mime=mime)
    assert get_cell_texts(result) == [["1.50"], ["12345678901234567890123"]]


@pytest.mark.parametrize(
    ("text", "error_message"),
    [
        ('{"a": 1', "not JSON at line 1, column 8"),
        ("[" * (MAX_JSON_DEPTH + 2) + "]" * (MAX_JSON_DEPTH + 2), "32 levels"),
        ("[" * 100_000, "32 levels"),
        (json.dumps([0] * MAX_JSON_VALUES), "50,000 values"),
        ('{"b": 1}', "Nothing on the page matches"),
    ],
    ids=["cut", "deep", "bottomless", "wide", "absent"],
)
def test_unparsable_response_is_rejected_with_reason(learn_json, text, error_message):
    with pytest.raises(PwsError, match=error_message):
        learn_json(text, (FieldShape.VALUE, "/a"))


def test_headless_browser_and_http_read_json_identically(learn_json, space, pws):
    learn_json(SHOP, (FieldShape.TABLE, "/items"))
    [http_record] = pws.run_json("site", "run", "data")
    space.sites.save(replace(space.sites.get_by_name("data"), needs_browser=True), replaces="data")
    assert pws.run_json("site", "run", "data") == [http_record]


def test_cli_parses_json_number_with_decimal_point(pws, site):
    url = site.put("/data", json.dumps(SHOP), "application/json")
    pws.run_json("site", "learn", "data", url, "--value", "price=/now/price")
    [record] = pws.run_json("site", "run", "data")
    assert record["fields"]["price"]["number"] == 1.234
