import json

import pytest

from tests.sample_pages import build_article, build_pdf

BOOKMARKS_HTML = """<!DOCTYPE NETSCAPE-Bookmark-file-1>
<DL><p>
  <DT><A HREF="https://example.org/undated">Fish &amp; “chips” &lt;b&gt;</A>
  <DT><H3>Work</H3>
  <DL><p>
    <DT><H3>News</H3>
    <DL><p>
      <DT><A HREF="https://example.org/seconds" ADD_DATE="1260914469" TAGS="sea,moon">Seconds</A>
      <DD>Read before the regatta
    </DL><p>
    <DT><A HREF="https://example.org/micro?a=1&b=2" ADD_DATE="1260914469588170">Micro</A>
  </DL><p>
  <DT><H3>Home</H3>
  <DL><p>
    <DT><H3>News</H3>
    <DL><p><DT><A HREF="https://example.org/seconds">Seconds</A></DL><p>
    <DT><H3>Empty</H3>
    <DL><p></DL><p>
  </DL><p>
  <DT><A HREF="javascript:void(0)">Bookmarklet</A>
</DL><p>
"""


@pytest.fixture
def bookmarks_path(tmp_path):
    (tmp_path / "bookmarks.html").write_text(BOOKMARKS_HTML, encoding="utf-8")
    return tmp_path / "bookmarks.html"


def get_page_metadata(pws):
    return {
        url: (page["title"], sorted(page["domains"]), page["note"], page["tags"], page["added"])
        for url, page in pws.get_pages().items()
    }


def test_bookmarks_import_with_dates_folders_and_notes(pws, bookmarks_path):
    result = pws("import", bookmarks_path, "--no-fetch", "--json")
    assert (result.exit_code, result.records) == (0, [{"added": 3, "skipped": 1}])
    assert "not javascript:" in result.stderr
    pages = get_page_metadata(pws)
    assert pages["https://example.org/undated"][0] == "Fish & “chips” <b>"
    assert pages["https://example.org/micro?a=1&b=2"][4].startswith("2009-12-15")
    assert pages["https://example.org/seconds"] == (
        "Seconds",
        ["Home/News", "Work/News"],
        "Read before the regatta",
        ["sea", "moon"],
        "2009-12-15T22:01:09+00:00",
    )
    assert pws.search_urls("regatta") == ["https://example.org/seconds"]
    assert pws.run_json("job", "list") == []


@pytest.mark.parametrize("kind", ["bookmarks", "json"])
def test_pages_round_trip_through_export(pws, other_pws, bookmarks_path, tmp_path, kind):
    pws.run_json("import", bookmarks_path, "--no-fetch")
    pws.run_json("export", kind, tmp_path / "out")
    assert other_pws.run_json("import", tmp_path / "out", "--no-fetch") == [
        {"added": 3, "skipped": 0}
    ]
    assert get_page_metadata(other_pws) == get_page_metadata(pws)


def test_repeated_import_changes_nothing(pws, bookmarks_path):
    pws.run_json("import", bookmarks_path, "--no-fetch")
    before = get_page_metadata(pws), pws.run_json("domain", "list")
    assert pws.run_json("import", bookmarks_path, "--no-fetch") == [{"added": 0, "skipped": 4}]
    assert (get_page_metadata(pws), pws.run_json("domain", "list")) == before


@pytest.mark.parametrize("content", [b"", b"Dear diary", b"\x89PNG\r\n\x1a\n\0\0", b'{"a": ['])
def test_unreadable_file_is_an_error(pws, tmp_path, content):
    (tmp_path / "file.html").write_bytes(content)
    result = pws("import", tmp_path / "file.html", "--no-fetch", "--json")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "file.html" in result.stderr


def test_imported_pages_are_fetched_without_granting_private_origin(
    pws, site, create_site, tmp_path
):
    ungranted_site = create_site()
    pws.run_json("add", site.put("/", build_article("Home")))
    granted_url, ungranted_url = (
        site.put("/a", build_article("Tides", "The moon.")),
        ungranted_site.put("/b", build_article("b")),
    )
    (tmp_path / "in.html").write_text(
        f'<DL><DT><A HREF="{granted_url}">My regatta</A>'
        f'<DT><A HREF="{ungranted_url}">Other</A></DL>'
    )
    assert pws.run_json("import", tmp_path / "in.html", exit_code=1) == [{"added": 2, "skipped": 0}]
    assert pws.get_pages()[granted_url]["title"] == "My regatta"
    assert pws.search_urls("moon") == pws.search_urls("regatta") == [granted_url]
    assert "private address" in pws.get_pages()[ungranted_url]["error"]
    assert ungranted_site.requested_paths == []


def test_json_export_contains_main_text(pws, site, tmp_path):
    pws.run_json("export", "json", tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_bytes()) == []
    pws.run_json("add", site.put("/a", build_article("Tides", "The moon pulls.")))
    pws.run_json("export", "json", tmp_path / "out.json")
    [record] = json.loads((tmp_path / "out.json").read_bytes())
    assert record["text"].startswith("The moon pulls.")


@pytest.fixture
def saved_urls(pws, site):
    """Save a redirected page with an image and two versions, and a PDF."""
    site.put("/p.png", "picture", "image/png")
    article_url = site.add_redirect(
        "/old", site.put("/a", build_article("Tides", 'Moon <img src="p.png">'))
    )
    urls = [article_url, site.put("/t.pdf", build_pdf("Neap tides"), "application/pdf")]
    pws.run_json("add", *urls)
    site.put("/a", build_article("Tides", 'Sun <img src="p.png">'))
    pws.run_json("refresh", "--all")
    site.requests.clear()
    return urls


@pytest.mark.parametrize("name", ["out.warc", "out.warc.gz"])
def test_versions_and_assets_round_trip_through_warc(
    pws, other_pws, site, saved_urls, tmp_path, name
):
    pws.run_json("export", "warc", tmp_path / name)
    other_pws.run_json("import", tmp_path / name)
    assert other_pws.run_json("import", tmp_path / name)[0]["added"] == 0
    assert {url: page["versions"] for url, page in other_pws.get_pages().items()} == dict(
        zip(saved_urls, [2, 1], strict=True)
    )
    assert other_pws.run_json("diff", saved_urls[0]) == pws.run_json("diff", saved_urls[0])
    for url in saved_urls:
        pws.run_json("export", "page", url, tmp_path / "before")
        other_pws.run_json("export", "page", url, tmp_path / "after")
        assert (tmp_path / "after").read_bytes() == (tmp_path / "before").read_bytes()
    assert site.requested_paths == []


def test_importing_own_warc_adds_nothing(pws, saved_urls, tmp_path):
    pws.run_json("export", "warc", tmp_path / "out.warc")
    assert pws.run_json("import", tmp_path / "out.warc")[0]["added"] == 0


def test_truncated_warc_imports_complete_records_and_fails(pws, other_pws, saved_urls, tmp_path):
    pws.run_json("export", "warc", tmp_path / "out.warc")
    (tmp_path / "cut.warc").write_bytes((tmp_path / "out.warc").read_bytes()[:-100])
    assert other_pws("import", tmp_path / "cut.warc").exit_code == 1
    assert list(other_pws.get_pages()) == saved_urls[:1]


def test_older_capture_is_added_without_replacing_current_version(
    pws, other_pws, site, saved_urls, tmp_path
):
    pws.run_json("export", "warc", tmp_path / "out.warc")
    site.put("/a", build_article("Tides", "Stars"))
    other_pws.run_json("add", saved_urls[0])
    other_pws.run_json("import", tmp_path / "out.warc")
    [record] = other_pws.run_json("show", saved_urls[0])
    assert (record["versions"], record["text"].split()[0]) == (3, "Stars")
