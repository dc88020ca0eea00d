import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.sample_pages import build_article
from tests.space_fixtures import CliRunner

PAGE_KEYS = {
    *("url", "title", "kept", "state", "versions", "duplicate_of", "domains", "score", "error")
}


def test_new_space_is_created_empty_at_requested_path(tmp_path):
    pws = CliRunner(tmp_path / "not" / "yet")
    assert pws.run_json("pages") == pws.run_json("domain", "list") == []
    assert (pws.directory / "space.db").is_file()


def test_new_space_has_keyless_engines_in_ready_state(tmp_path):
    engines = CliRunner(tmp_path / "new").run_json("engine", "list")
    kinds = {"wikipedia", "marginalia", "mwmbl", "hackernews", "arxiv", "stackexchange"}
    assert {engine["kind"] for engine in engines} == kinds
    assert {engine["state"] for engine in engines} == {"ready"}


def test_pws_space_variable_selects_space(pws):
    pws.run_json("domain", "add", "Énergie")
    result = subprocess.run(
        [sys.executable, "-m", "pws_desktop", "domain", "list", "--json"],
        env={**os.environ, "PWS_SPACE": str(pws.directory)},
        capture_output=True,
        check=True,
    )
    assert json.loads(result.stdout)["name"] == "Énergie"


def test_closed_space_can_be_moved(pws, site, tmp_path):
    url = site.put("/a", build_article("Tides", "The moon pulls."))
    pws.run_json("add", url)
    moved = CliRunner(shutil.move(pws.directory, tmp_path / "elsewhere"))
    assert moved.search_urls("moon") == [url]
    assert moved("check").exit_code == 0


def test_page_records_have_same_keys_in_every_command(pws, site):
    url = site.put("/a", build_article("Tides"))
    for command in (["add", url], ["pages"], ["show", url], ["refresh", "--all"]):
        [page] = pws.run_json(*command)
        assert page.keys() >= PAGE_KEYS
        assert (page["url"], page["title"], page["state"]) == (url, "Tides", "fresh")
        assert (page["kept"], page["versions"], page["error"]) == (True, 1, None)


def test_default_output_is_table(pws, site):
    url = site.put("/a", build_article("Tides"))
    header, row = pws("add", url).stdout.splitlines()
    assert header.split() == ["Title", "State", "Kept", "Address"]
    assert row.split() == ["Tides", "fresh", "yes", url]


def test_terminal_escape_sequences_are_stripped(pws, site):
    url = site.put("/a", build_article("Tides \x1b[2J", "The moon \x1b]0;owned\x07 pulls."))
    for command in (["add", url], ["show", url], ["search", "moon"], ["versions", url]):
        output = pws(*command).stdout
        assert "Tides" in output
        assert "\x1b" not in output


def test_dash_reads_urls_from_stdin(pws, site):
    urls = [site.put(f"/{name}", build_article(name)) for name in ("a", "b")]
    stdin_text = f"\ufeff{urls[0]}\r\n\r\n  {urls[1]}"
    assert [page["url"] for page in pws.run_json("add", "-", stdin=stdin_text)] == urls
    assert [page["title"] for page in pws.run_json("show", "-", stdin=stdin_text)] == ["a", "b"]


def test_dash_reads_queries_from_stdin_and_continues_after_invalid_one(pws, site):
    url = site.put("/a", build_article("Tides", "The moon pulls."))
    pws.run_json("add", url)
    records = pws.run_json("search", "-", stdin="added:soon\nmoon\nsun\n", exit_code=1)
    assert [record["query"] for record in records] == ["added:soon", "moon", "sun"]
    assert [len(record["results"]) for record in records] == [0, 1, 0]
    assert records[1]["results"][0].keys() >= {"url", "title", "snippet", "score"}


def test_partial_failure_saves_other_pages_and_reports_each_error(pws, site):
    valid_url, missing_url = site.put("/a", build_article("Tides")), site.origin + "/dead"
    result = pws("add", missing_url, "ftp://127.0.0.1/x", valid_url, "--json")
    assert result.exit_code == 1
    assert [(page["state"], page["kept"]) for page in result.records] == [
        ("gone", False),
        ("fresh", True),
    ]
    assert f"{missing_url}: The page is gone" in result.stderr
    assert "“ftp://127.0.0.1/x” is not an http" in result.stderr


@pytest.mark.parametrize(
    "command_line",
    [
        "frobnicate",
        "add",
        "domain",
        "pages --order colour",
        "search moon --limit -1",
        "start Energy --keep many",
        "engine add mine --kind telepathy",
        "page every sometimes http://127.0.0.1/",
        "export pictures out",
    ],
)
def test_usage_error_exits_with_2(pws, command_line):
    result = pws(*command_line.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert "usage:" in result.stderr


@pytest.mark.parametrize(
    ("command_line", "expected_message"),
    [
        ("--reader nobody pages", "no reader named “nobody”"),
        ("pages --domain Nowhere", "no domain named “Nowhere”"),
        ("start Nowhere", "no domain named “Nowhere”"),
        ("domain add Solar --parent Nowhere", "no domain named “Nowhere”"),
        ("domain restore Nowhere", "No deleted domain"),
        ("engine add mine --kind searxng", "needs the address"),
        ("engine off mine", "no engine named “mine”"),
        ("add javascript:alert(1)", "not an http"),
        ("add http://[", "not an http"),
        ("add \udcff", "not an http"),
        ("show http://127.0.0.1/a", "not in this space"),
        ("diff http://127.0.0.1/a", "not in this space"),
        ("search domain:Nowhere", "no domain named “Nowhere”"),
        ("job pause 7", "no job 7"),
        ("settings --budget-mb 0", "budget must be above 0"),
        ("settings --budget-mb nan", "budget must be above 0"),
        ("settings --delay -1", "delay must be"),
        ("import missing.html", "No such file"),
        ("import .", "directory"),
        ("export json missing/out.json", "No such file"),
        ("export json space/space.db", "own database"),
        ("backup missing/out.zip", "No such file"),
        ("restore missing.zip", "No such file"),
    ],
)
def test_invalid_input_exits_with_1_and_reports_cause(
    pws, command_line, expected_message, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    result = pws(*command_line.split(), "--json")
    assert result.exit_code == 1
    assert expected_message in result.stderr
    assert all("error" in record for record in result.records)


@pytest.mark.parametrize(
    "command_line",
    [
        "domain add caf\udce9 --keywords th\udce9",
        "domain restore caf\udce9",
        "engine add caf\udce9 --kind searxng --url http://127.0.0.1/caf\udce9",
        "search caf\udce9 site:caf\udce9",
        "suggest caf\udce9",
        "show http://127.0.0.1/caf\udce9",
    ],
)
def test_non_utf8_arguments_cause_no_traceback(pws, command_line):
    assert pws(*command_line.split(), "--json").exit_code in (0, 1)


def test_space_path_that_is_file_is_rejected(tmp_path):
    (tmp_path / "file").touch()
    result = CliRunner(tmp_path / "file")("pages")
    assert result.exit_code == 1
    assert "cannot be used as a space" in result.stderr


def test_pages_are_sorted_by_descending_score_or_date(pws, site):
    urls = [site.put(f"/{name}", build_article(name)) for name in "abc"]
    pws.run_json("add", *urls)
    pws.run_json("page", "unpin", urls[0], urls[2])
    assert list(pws.get_pages("--order", "added")) == urls[::-1]
    for order in ("interest", "retention"):
        pages = pws.run_json("pages", "--order", order)
        scores = [page["score"] for page in pages]
        assert scores == sorted(scores, reverse=True)
        assert pages[0]["url"] == urls[1]
