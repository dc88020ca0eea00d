"""Tests for replaying descriptions in the headless browser."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from copy import replace
from pathlib import Path

import pytest

from pws_desktop.models.fields import FieldShape


def find_processes_with_variable(variable):
    matches = []
    for file in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            matches += [file] if variable in file.read_bytes() else []
    return matches


@pytest.mark.skipif(sys.platform != "linux", reason="It looks for processes in /proc.")
def test_scripted_page_replays_from_cli_and_leaves_no_process(pws, site, start_recording):
    format_page = (
        "<h1>The tide at Gullwick Quay, measured every hour</h1><p>Height: <b id=h>{}</b>".format
    )
    start_recording(site.put("/", format_page("1.0 m"))).pick_field("b", FieldShape.VALUE).save(
        "Tide"
    )
    site.put(
        "/", format_page("") + "<script>h.textContent = '4.2 m'; document.cookie = 'a=1'</script>"
    )
    environment = {**os.environ, "PWS_TEST_MARK": site.origin}
    process = subprocess.run(
        pws.build_command("site", "run", "Tide"), env=environment, capture_output=True, check=True
    )
    assert b"4.2 m" in process.stdout
    assert pws.run_json("site", "list")[0]["browser"] is True
    # Chromium's child processes exit asynchronously after their parent.
    while find_processes_with_variable(f"PWS_TEST_MARK={site.origin}".encode()):
        time.sleep(0.05)
    assert '"a", "1"' in (pws.directory / "browser" / "cookies.json").read_text()


@pytest.mark.parametrize(
    ("label", "button"),
    [
        ("Delete", "<button onclick=\"fetch('/', {method: 'POST', body: 'a=1'})\">Delete</button>"),
        ("", "<form method=post><input name=a value=1><button>Next</button></form>"),
    ],
    ids=["script", "form"],
)
def test_pagination_sends_no_post_without_approval(
    pws, space, site, start_recording, posted_forms, label, button
):
    items = "".join(f"<li>A letter from the harbour, number {n}</li>" for n in range(3))
    recorder = start_recording(site.put("/", f"<ul>{items}</ul>{button}")).pick_field("li")
    recorder.save("Mail", approved=False, max_pages=2, next_label=label)
    space.sites.save(replace(space.sites.get_by_name("Mail"), needs_browser=True), replaces="Mail")
    assert "awaits your approval" in pws("site", "run", "Mail").stderr
    assert not posted_forms


def test_imported_description_cannot_reach_private_origin_in_browser(
    pws, other_pws, site, start_recording, tmp_path
):
    start_recording(site.put("/", "<button>Show</button>")).click_element("button").save("Show")
    pws.run_json("site", "export", "Show", tmp_path / "show.json")
    other_pws.run_json("site", "import", tmp_path / "show.json")
    other_pws.run_json("site", "approve", "Show")
    site.requests.clear()
    assert "private address" in other_pws("site", "run", "Show").stderr
    assert not site.requests
