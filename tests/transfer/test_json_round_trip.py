import json

import pytest

RECORDS = [
    {
        "url": "http://example.org/kept",
        "title": "Gezeiten, “Ebbe” & <Flut>",
        "note": "First line\nSecond line",
        "tags": ["sea, tides", "two words"],
        "added": "2020-01-02T03:04:05+00:00",
        "folders": [["Science", "A/B"], ["Travel"]],
        "pinned": True,
        "saved": "2021-02-03T04:05:06+00:00",
        "text": "The moon pulls the sea.\n\n  <b>Zweiter</b> Absatz: 潮汐.",
    },
    {
        "url": "http://example.org/unfetched",
        "title": "",
        "note": "",
        "tags": [],
        "added": "2020-02-02T03:04:05+00:00",
        "folders": [],
        "pinned": False,
        "saved": None,
        "text": None,
    },
]


def export_records(pws, path):
    pws.run_json("export", "json", path)
    return json.loads(path.read_text("utf-8"))


@pytest.mark.parametrize("import_count", [1, 2])
def test_import_restores_every_exported_key(pws, tmp_path, import_count):
    (tmp_path / "in.json").write_text(json.dumps(RECORDS))
    for _index in range(import_count):
        pws.run_json("import", tmp_path / "in.json", "--no-fetch")
    assert export_records(pws, tmp_path / "out.json") == RECORDS
    assert pws.search_urls("moon") == [RECORDS[0]["url"]]
    assert pws.get_pages()[RECORDS[0]["url"]]["versions"] == 1
    assert pws("check").exit_code == 0


def test_export_of_fetched_page_round_trips(pws, other_pws, site, tmp_path):
    pws.run_json("add", site.put("/a", "<title>Tides</title><p>The moon pulls the sea."))
    expected = export_records(pws, tmp_path / "first.json")
    other_pws.run_json("import", tmp_path / "first.json", "--no-fetch")
    assert export_records(other_pws, tmp_path / "second.json") == expected
    pws.run_json("import", tmp_path / "first.json", "--no-fetch")
    assert [page["versions"] for page in pws.get_pages().values()] == [1]
