import pytest
from PySide6.QtCore import QUrl

from pws_desktop.core.url import Url
from pws_desktop.models.page_versions import ViewMode
from pws_desktop.webengine.archived_page import build_version_url
from tests.webengine.asset_pages import (
    ASSET_COLORS,
    PARAGRAPH,
    build_png,
    serve_page_with_active_content,
    serve_page_with_assets,
)


@pytest.fixture(params=["open_saved_page", "open_exported_page"])
def open_saved_or_exported_page(request):
    """Run the test on both the in-app view and the single-file export."""
    return request.getfixturevalue(request.param)


def test_saved_page_renders_all_assets_without_requests(
    site, create_site, space, save_page, open_saved_or_exported_page
):
    other_site = create_site()
    space.settings.allow_origins([Url.parse(other_site.origin)])
    version = save_page(serve_page_with_assets(site, other_site))
    paths_before = site.requested_paths, other_site.requested_paths
    tab = open_saved_or_exported_page(version)
    tab.wait_for_colors(ASSET_COLORS)
    tab.wait_until(
        lambda: tab.evaluate_js("[...document.fonts].map(font => font.status)") == ["loaded"]
    )
    assert (site.requested_paths, other_site.requested_paths) == paths_before


def test_saved_page_runs_no_script_and_opens_no_connection(
    site, connection_probe, save_page, open_saved_or_exported_page, monkeypatch
):
    # Saving would follow the refresh tag, which captured and imported versions can still contain.
    monkeypatch.setattr("pws_desktop.archive.downloader.find_refresh_redirect", lambda _: None)
    version = save_page(serve_page_with_active_content(site, connection_probe))
    paths_before = site.requested_paths
    tab = open_saved_or_exported_page(version)
    url = tab.url()
    tab.evaluate_js("document.querySelector('button').click()")
    assert "Tidal turbines" in tab.get_text()
    assert (tab.title(), tab.url(), site.requested_paths) == ("still", url, paths_before)
    assert not connection_probe.has_connection()


@pytest.mark.parametrize("view", [ViewMode.PAGE, ViewMode.READING])
def test_shift_jis_page_is_decoded(site, save_page, open_saved_page, view):
    html = '<meta charset="shift_jis"><title>電池</title><p>電池の回収について</p>'
    tab = open_saved_page(save_page(site.put("/", html.encode("shift_jis"))), view)
    assert tab.title() == "電池"
    assert "電池の回収について" in tab.get_text()


@pytest.mark.parametrize("target", ["", "_blank", "elsewhere"])
def test_link_click_emits_signal_without_navigating(
    site, connection_probe, save_page, open_saved_page, target
):
    link = f'<a href="next#part" target="{target}" ping="{connection_probe.origin}/ping">Next</a>'
    version = save_page(site.put("/a/page", PARAGRAPH + link))
    tab, paths_before, clicked = open_saved_page(version), site.requested_paths, []
    tab.page().link_clicked.connect(clicked.append)
    tab.click_element("a")
    tab.wait_until(lambda: bool(clicked))
    assert "Tidal turbines" in tab.get_text()
    assert [url.href for url in clicked] == [f"{site.origin}/a/next#part"]
    assert (tab.url(), site.requested_paths) == (
        build_version_url(version.id, ViewMode.PAGE),
        paths_before,
    )
    assert not connection_probe.has_connection()


def test_fragment_link_scrolls_to_anchor(site, save_page, open_saved_page):
    html = f'<a href="page#end">Down</a><div style="height:3000px">{PARAGRAPH}</div><p id="end">End'
    tab = open_saved_page(save_page(site.put("/page", html)))
    tab.click_element("a")
    tab.wait_until(lambda: tab.evaluate_js("scrollY") > 2000)


def test_missing_version_fails_to_load(site, save_page, open_saved_page):
    version = save_page(site.put("/", PARAGRAPH))
    assert not open_saved_page(version).open_url(build_version_url(version.id + 1, ViewMode.PAGE))


def test_live_page_cannot_fetch_or_embed_saved_page(site, save_page, open_saved_page, live_tab):
    color = "#123456"
    site.put("/secret.png", build_png(color), "image/png")
    version = save_page(site.put("/secret", f'{PARAGRAPH}<img src="secret.png">'))
    saved_tab = open_saved_page(version)
    page_url, image_url = (
        saved_tab.url().toString(),
        saved_tab.evaluate_js("document.images[0].src"),
    )
    embedding_html = f"""<body style="background:#abcdef"><iframe src="{page_url}"></iframe><script>
        const image = Object.assign(new Image(), {{src: "{image_url}"}});
        Promise.allSettled([fetch("{page_url}", {{mode: "no-cors"}}), image.decode()])
            .then(ends => document.title = ends.map(end => end.status).join());
        </script>"""
    live_tab.open_url(QUrl(site.put("/prying", embedding_html)))
    live_tab.wait_until(lambda: "," in live_tab.title())
    live_tab.wait_for_colors({"page": "#abcdef"})
    assert live_tab.title() == "rejected,rejected"
    assert color not in live_tab.get_colors()
