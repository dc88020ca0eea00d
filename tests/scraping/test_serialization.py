import json
import random
import re

import pytest

from pws_desktop.core.errors import PwsError
from pws_desktop.models.site_descriptions import Credentials
from tests.scraping.recording_driver import run_and_get_rows, run_description

EDGE_CASE_VALUES = (
    None,
    True,
    -1,
    0,
    10**12,
    1.5,
    "",
    "\0\x1b[2J",
    "{0}",
    "x" * 600,
    "[",
    [],
    {},
    [[]],
)
ENUM_VALUES = ("open", "submit", "follow", "password", "choice", "list", "value", "clip", "table")


@pytest.fixture
def exported_path(pws, quotes_description, tmp_path):
    pws.run_json("site", "export", "Quotes", tmp_path / "quotes.json")
    return tmp_path / "quotes.json"


def test_description_round_trips_without_granting_private_origin(
    pws, other_pws, demo_server, exported_path, tmp_path
):
    other_pws.run_json("site", "import", exported_path)
    other_pws.run_json("site", "export", "Quotes", tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == exported_path.read_text()
    demo_server.requests.clear()
    assert "private address" in other_pws("site", "run", "Quotes").stderr
    assert not demo_server.requests
    assert pws.run_json("site", "import", exported_path)[0]["name"] == "Quotes 2"
    assert pws("site", "run", "Quotes 2").stdout == pws("site", "run", "Quotes").stdout


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_file_with_bom_and_crlf_imports(pws, exported_path, encoding):
    exported_path.write_text(exported_path.read_text("utf-8"), encoding, newline="\r\n")
    pws.run_json("site", "import", exported_path)


def test_approval_is_not_exported(pws, other_pws, seeds_description, tmp_path):
    pws.run_json("site", "export", "Seeds", tmp_path / "seeds.json")
    assert other_pws.run_json("site", "import", tmp_path / "seeds.json")[0]["approved"] is False


def test_exports_backups_and_database_contain_no_credentials_or_session(
    pws, space, demo_server, seeds_description, tmp_path
):
    space.credentials.put(demo_server.get_url("club").origin, Credentials("member", "practice"))
    run_and_get_rows(space, "Seeds")
    [cookie] = space.credentials.load_cookies()
    pws.run_json("site", "export", "Seeds", tmp_path / "seeds.json")
    pws.run_json("backup", tmp_path / "backup")
    texts = (tmp_path / "seeds.json").read_text() + pws("site", "run", "Seeds", "--json").stdout
    assert not re.search(r'"member"|practice|sid=|[0-9a-f]{16}', texts)
    for file in (tmp_path / "backup", *pws.directory.glob("space.db*")):
        assert not re.search(f'"member"|"practice"|sid=|{cookie.value}'.encode(), file.read_bytes())


def test_export_omits_secret_inputs_and_keeps_others(pws, space, site, start_recording, tmp_path):
    inputs_html = (
        "<input name=author><input name=api_key><input type=hidden name=token value=t0k3n>"
    )
    site.put("/", f"<main><form>{inputs_html}<button>Go</button></form>")
    start_recording(f"{site.origin}/?access_token=s3cr3t").submit(
        author="Verne", api_key="k3y"
    ).save("Books")
    assert "t0k3n" not in repr(space.sites.get_by_name("Books"))
    pws.run_json("site", "export", "Books", tmp_path / "books.json")
    matches = re.findall("Verne|s3cr3t|k3y|t0k3n", (tmp_path / "books.json").read_text())
    assert set(matches) == {"Verne"}
    pws.run_json("site", "import", tmp_path / "books.json")
    assert "“api_key” needs a value" in pws("site", "run", "Books 2").stderr


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(?s).*", "", "malformed"),
        ("(?s).+", "[]", "not a site description"),
        pytest.param("(?s).+", "[" * 100_000, "nested too deeply", id="deep"),
        pytest.param("^", " " * 2_000_000, "larger than 2 MB", id="large"),
        ('"format": 1', '"format": 7', "format 7"),
        ('"most_pages": 1', '"most_pages": 9999', "1 to 200 pages"),
        ('"most_pages": 1', '"most_pages": NaN', "malformed"),
        ('"url": "http', '"url": "file', "file"),
        ('"move": "open"', '"move": "follow"', "first step"),
        ('"widget": "text"', '"widget": "password"', "login"),
        ('"name": "Last"', '"name": "Bid"', "used twice"),
        ('"name": "Quotes"', r'"name": "\\ud800"', "malformed"),
        ('"name": "Quotes"', r'"name": "a\\nb"', "one line"),
    ],
)
def test_invalid_file_is_rejected_with_reason(pws, exported_path, old, new, message):
    exported_path.write_text(re.sub(old, new, exported_path.read_text("utf-8"), count=1), "utf-8")
    result = pws("site", "import", exported_path)
    assert (result.exit_code, len(pws.run_json("site", "list"))) == (1, 1)
    assert "quotes.json" in result.stderr
    assert message in result.stderr


def iter_json_entries(node):
    """Yield `(container, key)` for every entry of `node`, recursively."""
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from iter_json_entries(node[key])


def test_mutated_file_is_rejected_or_replays_safely(space, demo_server, exported_path):
    rng, valid_json, replay_count = random.Random(5), exported_path.read_text("utf-8"), 0
    for _round in range(100):
        document = json.loads(valid_json)
        entries = list(iter_json_entries(document))
        container, key = rng.choice(entries)
        same_type_values = [
            h[k] for h, k in entries if type(h[k]) is type(container[key]) and k != "url"
        ]
        container[key] = json.loads(
            json.dumps(
                rng.choice(rng.choice([EDGE_CASE_VALUES, ENUM_VALUES, same_type_values or [""]]))
            )
        )
        exported_path.write_text(json.dumps(document))
        try:
            run_description(space, space.sites.import_file(exported_path).description.name)
        except PwsError:
            continue
        replay_count += 1
    assert replay_count > 10
    assert {(method, host) for method, host, _path in demo_server.requests} == {("GET", "quotes")}
