import base64
import html

import lxml.html
import pytest

PIXEL_GIF_BASE64 = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"


def get_tile_rows(pws, *flags):
    """Return the rows of a tile's only field."""
    [rows] = pws.run_json("board", "tile", "B", *flags)[0]["fields"].values()
    return [list(row.values()) for row in rows]


def export_board(pws, tmp_path):
    assert pws("board", "export", "B", tmp_path / "b.html").exit_code == 0
    return (tmp_path / "b.html").read_text()


@pytest.fixture(autouse=True)
def _board(pws):
    pws.run_json("board", "add", "B")


@pytest.fixture
def serve_news(pws, site, create_fare_site):
    """Add a News watch that feeds symbols to Quotes. Call the result to set the symbols."""

    def serve_symbols(*symbols):
        rows = "".join(f"<tr><td>{symbol} opens a yard<td>{symbol}" for symbol in symbols)
        return site.put("/", f"<table><tr><th>Story<th>Symbol{rows}</table>")

    pws.run_json(
        "site", "learn", "News", serve_symbols("ABC", "DEF", "GHI"), "--table", "stories=td"
    )
    serve_symbols.quotes = create_fare_site("Quotes", "?s=ABC")
    serve_symbols.quotes.set_fares_by_query({"ABC": 9, "DEF": 100, "GHI": 20})
    pws.run_json("watch", "add", "News", "--site", "News", "--every", "5m", "--when", "never")
    pws.run_json("watch", "add", "Quotes", "--site", "Quotes", "--feed", "s=News.Symbol")
    return serve_symbols


def test_tile_rows_are_joined_filtered_and_sorted(pws, serve_news):
    pws.run_json("watch", "check", "Quotes")
    assert [watch["seconds"] for watch in pws.run_json("watch", "list")] == [300, 300]
    rows = get_tile_rows(pws, "--watch", "News", "--match", "Symbol=Quotes.s", "--hide", "Story")
    assert rows == [["ABC", "9"], ["DEF", "100"], ["GHI", "20"]]
    assert get_tile_rows(pws, "--tile", 1, "--where", "fare > 10", "--sort", "fare") == [
        rows[2],
        rows[1],
    ]
    assert get_tile_rows(pws, "--tile", 1, "--sort", "fare", "--descending") == [rows[1], rows[2]]
    assert get_tile_rows(pws, "--watch", "Quotes", "--sort", "fare") == [rows[0], rows[2], rows[1]]


@pytest.mark.parametrize("status", [404, 200])
def test_unknown_symbol_is_omitted(pws, serve_news, status):
    serve_news.quotes.site.put("/?s=ZZZ", "<h1>Sorry</h1><p>No such symbol.</p>", status=status)
    serve_news("ABC", "ZZZ", "GHI")
    pws.run_json("watch", "check")
    assert get_tile_rows(pws, "--watch", "Quotes") == [["ABC", "9"], ["GHI", "20"]]
    serve_news("ZZZ", "GHI")
    pws.run_json("watch", "check")
    assert get_tile_rows(pws, "--tile", 1) == [["GHI", "20"]]


def test_rise_rule_does_not_compare_different_inputs(pws, serve_news):
    pws.run_json("watch", "edit", "Quotes", "--when", "fare rises 10%")
    for symbols in (["ABC"], ["DEF"], ["DEF", "GHI"]):
        serve_news(*symbols)
        pws.run_json("watch", "check")
    assert pws.run_json("alert", "list") == []
    serve_news("DEF")
    serve_news.quotes.set_fare(150)
    assert len(pws.run_json("watch", "check")[1]["alerts"]) == 1


def test_watch_dependency_cycle_is_rejected(pws, serve_news):
    pws.run_json("watch", "add", "More", "--site", "Quotes", "--feed", "s=Quotes.fare")
    for input_watch in ("More", "Quotes"):
        assert "loop" in pws("watch", "edit", "Quotes", "--feed", f"s={input_watch}.fare").stderr


def test_failed_source_does_not_affect_other_tiles(pws, site, serve_news):
    pws.run_json("watch", "check")
    site.put("/", status=404)
    serve_news.quotes.set_fare(7)
    pws.run_json("watch", "check", exit_code=1)
    assert len(get_tile_rows(pws, "--watch", "News")) == 3
    assert get_tile_rows(pws, "--watch", "Quotes")[0] == ["ABC", "7"]
    assert [tile["health"] for tile in pws.run_json("board", "show", "B")] == ["stale", "good"]


def test_export_embeds_clips_and_images_and_escapes_text(pws, site, tmp_path):
    text = "<script>alert(1)</script><img src=x onerror=alert(2)> {{ 7*7 }}"
    site.put("/p.gif", base64.b64decode(PIXEL_GIF_BASE64), "image/gif")
    site.put("/s.css", "#map { color: #123456 }", "text/css")
    url = site.put(
        "/",
        f"<link rel=stylesheet href=/s.css><h1>{html.escape(text)}</h1><img id=logo src=/p.gif>"
        "<div id=map onclick=go()><p>Tide map</p><img src=/p.gif><script>go()</script></div>",
    )
    field_options = "--value", "title=h1", "--value", "logo=#logo", "--clip", "map=#map"
    pws.run_json("site", "learn", "S", url, *field_options)
    pws.run_json("watch", "add", "<b>W", "--site", "S")
    pws.run_json("watch", "check")
    site.stop()
    pws.run_json("watch", "check", exit_code=1)
    pws.run_json("board", "tile", "B", "--watch", "<b>W")
    tree = lxml.html.fromstring(export_board(pws, tmp_path))
    assert text in tree.text_content()
    assert "<b>W" in tree.text_content()
    assert not tree.xpath("//script | //*[@onerror] | //link[@href]")
    assert tree.xpath("//img/@src") == [f"data:image/gif;base64,{PIXEL_GIF_BASE64}"]
    [region] = tree.xpath("//iframe[@sandbox]/@srcdoc")
    assert "Tide map" in region
    assert PIXEL_GIF_BASE64 in region
    assert "go()" not in region


def test_tiles_show_domain_search_and_smart_bookmark(pws, site, tmp_path):
    pws.run_json("domain", "add", "Sea")
    pws.run_json(
        "site", "learn", "Door", site.put("/", "<title>Harbour door</title><p>Come in</p>")
    )
    for name, *source in (
        ("D", "--domain", "Sea"),
        ("S", "--search", "kelp"),
        ("K", "--site", "Door"),
    ):
        pws.run_json("watch", "add", name, *source, "--when", "new-rows")
        pws.run_json("board", "tile", "B", "--watch", name)
    pws.run_json("watch", "check")
    url = site.put("/kelp", "<title>Kelp farms</title><p>Kelp grows fast in cold water.</p>")
    pws.run_json("add", url, "--domain", "Sea")
    assert [len(check["alerts"]) for check in pws.run_json("watch", "check")] == [1, 1, 0]
    assert [watch["seconds"] for watch in pws.run_json("watch", "list")] == [900, 900, 86400]
    assert export_board(pws, tmp_path).count("Kelp farms") >= 2
    pws("page", "remove", url)
    assert [check["fields"]["pages"]["value"] for check in pws.run_json("watch", "check")[:2]] == [
        [],
        [],
    ]
    pws("domain", "remove", "Sea")
    assert pws.run_json("watch", "check", "D", exit_code=1)[0]["problem"]


def test_backup_preserves_boards_history_alerts_and_rule_state(
    pws, other_pws, serve_news, tmp_path
):
    pws.run_json("watch", "check")
    serve_news.quotes.set_fare(7)
    pws.run_json("watch", "check")
    get_tile_rows(pws, "--watch", "News", "--match", "Symbol=Quotes.s")
    assert (
        pws("backup", tmp_path / "b").exit_code
        == other_pws("restore", tmp_path / "b").exit_code
        == 0
    )
    for command in ("board show B", "watch list", "watch history Quotes", "alert list"):
        assert other_pws.run_json(*command.split()) == pws.run_json(*command.split()) != []
    serve_news.quotes.set_fare(8)
    assert len(other_pws.run_json("watch", "check", "Quotes")[0]["alerts"]) == 1
