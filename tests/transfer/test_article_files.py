from copy import replace

from pws_desktop.formats.articles.etel_xml import parse_articles, serialize_article
from tests.formats.test_etel_xml import LEGACY_XML, build_full_article
from tests.sample_pages import build_article


def test_imported_article_is_searchable_and_exports_unchanged(pws, tmp_path):
    original = build_full_article()
    (file := tmp_path / "in.xml").write_bytes(serialize_article(original))
    assert pws.run_json("import", file) == [{"added": 1, "skipped": 0}]
    assert pws.run_json("import", file) == [{"added": 0, "skipped": 1}]
    assert pws.search_urls("moonlight") == [original.url]
    assert pws("export", "article", original.url, tmp_path / "out.xml").exit_code == 0
    assert parse_articles((tmp_path / "out.xml").read_bytes()) == [original]


def test_reimported_article_replaces_previous_version(pws, tmp_path):
    for weight in (95, 20):
        original = replace(build_full_article(), weight=weight)
        (tmp_path / "in.xml").write_bytes(serialize_article(original))
        pws.run_json("import", tmp_path / "in.xml")
        pws("export", "article", original.url, tmp_path / "out.xml")
        assert parse_articles((tmp_path / "out.xml").read_bytes()) == [original]


def test_imported_article_is_never_refreshed(pws, space, tmp_path):
    (tmp_path / "old.xml").write_bytes(LEGACY_XML.encode("latin-1"))
    pws.run_json("import", tmp_path / "old.xml")
    assert pws.search_urls("goélettes") == ["https://articles.invalid/fete_19980616"]
    assert space.refresher.list_due(None, include_fresh=True) == []


def test_importing_export_does_not_replace_source_page(pws, site, tmp_path):
    url = site.put("/a", build_article("Tides", "The moon pulls."))
    pws.run_json("add", url)
    pws("export", "article", url, tmp_path / "a.xml")
    assert parse_articles((tmp_path / "a.xml").read_bytes())[0].title == "Tides"
    assert pws.run_json("import", tmp_path / "a.xml") == [{"added": 0, "skipped": 1}]


def test_corrupt_file_is_rejected_and_adds_nothing(pws, tmp_path):
    (tmp_path / "cut.xml").write_bytes(LEGACY_XML[:-30].encode())
    result = pws("import", tmp_path / "cut.xml")
    assert result.exit_code != 0
    assert "cut.xml: The file's XML is damaged" in result.stderr
    assert pws.get_pages() == {}
