import base64
import threading
from functools import partial

import pytest

from pws_desktop.archive.downloader import render_to_mhtml
from pws_desktop.core.url import Url
from pws_desktop.markup.rewriter import AssetRole
from pws_desktop.models.page_versions import ViewMode
from pws_desktop.webengine.headless_client import open_headless_browser
from tests.sample_pages import build_article, build_page, build_pdf, generate_paragraphs


def render_page(space, saved_page, view=ViewMode.PAGE):
    return space.viewer.render_page(
        saved_page.version.id, view, lambda url, _role: url.href
    ).body.decode()


def get_asset_body(space, saved_page, asset_url):
    resource = space.viewer.render_asset(
        saved_page.version.id, asset_url, AssetRole.MEDIA, lambda url, _role: url.href
    )
    return resource and resource.body


def test_saved_page_is_readable_and_searchable_after_site_stops(pws, site):
    url = site.put("/a", build_article("Tides", "The moon pulls the sea.", menu="Subscribe"))
    [added] = pws.run_json("add", url)
    site.stop()
    [text] = [record["text"] for record in pws.run_json("show", url)]
    assert added["pinned"]
    assert text.startswith("The moon pulls the sea.")
    assert "Subscribe" not in text
    assert pws.search_urls("moon") == [url]


def test_url_identity_ignores_tracking_and_empty_fragment_but_not_query_or_route(pws, site):
    for path in ("/a", "/w", "/"):
        site.put(path, build_article(path))
    paths = ["/a", "/a?utm_source=x", "/a#", "/w?v=1", "/w?v=2", "/#/x", "/#/y"]
    pws.run_json("add", *(site.origin + path for path in paths))
    assert pws.get_pages().keys() == {site.origin + path for path in ["/a", *paths[3:]]}


def test_page_preserves_requested_url_and_resolves_by_final_url(pws, site):
    target = site.put("/new", build_article("Tides"))
    requested_url = site.add_redirect("/old", target) + "?utm_medium=mail"
    pws.run_json("add", requested_url)
    assert [record["url"] for record in pws.run_json("show", target)] == [requested_url]


def test_shift_jis_from_meta_tag_is_decoded_in_title_search_and_view(space, save_page, pws, site):
    html = '<meta charset="shift_jis"><title>電池</title><p>電池の回収について'
    saved_page = save_page(site.put("/a", html.encode("shift_jis")))
    assert saved_page.title == "電池"
    assert pws.search_urls("回収") == [str(saved_page.url)]
    assert "電池の回収について" in render_page(space, saved_page)
    assert "shift_jis" not in render_page(space, saved_page)


def test_charset_moved_from_header_to_meta_creates_no_version(pws, site):
    body = "<p>mózg żółć".encode("iso-8859-2")
    url = site.put("/a", body, "text/html; charset=iso-8859-2")
    pws.run_json("add", url)
    site.put("/a", b'<meta charset="iso-8859-2">' + body)
    pws.run_json("refresh", "--all")
    [record] = pws.run_json("show", url)
    assert (record["text"], record["versions"]) == ("mózg żółć", 1)


def test_srcset_and_lazy_images_are_saved(space, save_page, site):
    image_urls = [
        site.put(p, p, "image/png") for p in ("/i/w_400,h_300/a.png", "/i/b.png", "/r.png")
    ]
    markup = (
        '<img srcset="/i/w_400,h_300/a.png 1x, /i/b.png 2x"><img src="spacer.gif" data-src="r.png">'
    )
    saved_page = save_page(site.put("/a", build_article("Pictures", markup)))
    for image_url in image_urls:
        assert image_url in render_page(space, saved_page)
        assert (
            get_asset_body(space, saved_page, image_url)
            == image_url.removeprefix(site.origin).encode()
        )


def test_relative_urls_resolve_against_final_page_or_stylesheet_url(space, save_page, site):
    image_url = site.put("/book/ch1/img/a.svg", "<svg/>", "image/svg+xml")
    font = site.put("/css/f/x.woff2", "wOF2", "font/woff2")
    site.put("/css/s.css", "@import 'more.css';", "text/css")
    site.put("/css/more.css", "@import 's.css'; @font-face { src: url(f/x.woff2) }", "text/css")
    link = '<link rel="stylesheet" href="/css/s.css">'
    site.put("/book/ch1/", build_article("One", '<img src="img/a.svg">', head=link))
    saved_page = save_page(site.add_redirect("/book/ch1", "/book/ch1/"))
    assert (
        get_asset_body(space, saved_page, image_url),
        get_asset_body(space, saved_page, font),
    ) == (b"<svg/>", b"wOF2")


def test_image_on_ungranted_private_origin_is_not_fetched(save_page, site, create_site):
    other_site = create_site()
    image_url = other_site.put("/p.png", "png", "image/png")
    assert save_page(site.put("/a", build_article("Tides", f'<img src="{image_url}">'))).version
    assert other_site.requested_paths == []


def test_no_assets_skips_assets_and_adding_again_downloads_them(pws, site):
    site.put("/p.png", "png", "image/png")
    url = site.put("/a", build_article("Tides", '<img src="p.png">'))
    pws.run_json("add", url, "--no-assets")
    assert "/p.png" not in site.requested_paths
    assert pws.run_json("add", url)[0]["versions"] == 1
    assert "/p.png" in site.requested_paths


def test_robots_rules_apply_on_loopback_with_longest_match(pws, site):
    rules = "User-agent: *\nDisallow: /docs/\nAllow: /docs/public/\nDisallow: /*.pdf$\n"
    site.put("/robots.txt", rules, "text/plain")
    urls = [site.put(path, build_article(path)) for path in ("/docs/public/a", "/docs/b", "/a.pdf")]
    seed_arguments = [argument for url in urls for argument in ("--from", url)]
    records = {
        record["url"]: record
        for record in pws("crawl", *seed_arguments, "--pages", 3, "--json").records
    }
    pages = [records[url] for url in urls]
    assert [record["kept"] for record in pages] == [True, False, False]
    assert "robots.txt" in pages[2]["error"]
    assert set(site.requested_paths) == {"/robots.txt", "/docs/public/a"}


def test_pdf_is_saved_indexed_and_exported_unchanged(pws, site, tmp_path):
    url = site.put(
        "/tide%20tables.pdf", build_pdf("Neap tides are weak"), "application/octet-stream"
    )
    assert pws.run_json("add", url)[0]["title"] == "tide tables.pdf"
    assert pws.search_urls("neap") == [url]
    pws.run_json("export", "page", url, tmp_path / "out.pdf")
    assert (tmp_path / "out.pdf").read_bytes() == build_pdf("Neap tides are weak")


def test_plain_text_is_indexed_and_escaped(space, save_page, pws, site):
    saved_page = save_page(site.put("/notes.txt", "Use <script> sparingly", "text/plain"))
    assert pws.search_urls("sparingly") == [str(saved_page.url)]
    assert "Use &lt;script&gt; sparingly" in render_page(space, saved_page)


@pytest.mark.parametrize(
    ("body", "content_type", "message"),
    [
        (b"%PDF-1.4 and no more", "application/pdf", "PDF is damaged"),
        (b"PK\x03\x04", "application/zip", "cannot be kept"),
        (b"<div>" * 30_000, "text/html", "nested too deeply"),
        (build_page("Just a moment...", "Checking your browser"), "text/html", "check for robots"),
    ],
    ids=["damaged", "unsupported", "nested", "challenge"],
)
def test_unsavable_page_reports_error_on_its_record(pws, site, body, content_type, message):
    urls = site.put("/bad", body, content_type), site.put("/good", build_article("Tides"))
    bad, good = pws.run_json("add", *urls, exit_code=1)
    assert (bad["kept"], bad["state"], good["kept"]) == (False, "unfetched", True)
    assert message in bad["error"]


def test_reader_mode_contains_article_without_navigation(space, save_page, site):
    saved_page = save_page(
        site.put("/a", build_article("Tides", "The moon pulls.", menu="Subscribe"))
    )
    html = render_page(space, saved_page, ViewMode.READING)
    assert generate_paragraphs("Tides")[0] in html
    assert "Subscribe" not in html


def test_single_file_export_inlines_assets_and_removes_scripts(pws, site, tmp_path):
    site.put("/p.png", "picture bytes", "image/png")
    site.put("/s.css", "p { color: teal }", "text/css")
    head = '<link rel="stylesheet" href="s.css"><script src="app.js"></script>'
    url = site.put("/a", build_article("Tides", '<img src="p.png" onload="go()">', head=head))
    pws.run_json("add", url)
    pws.run_json("export", "page", url, tmp_path / "a.html")
    html = (tmp_path / "a.html").read_text()
    assert base64.b64encode(b"picture bytes").decode() in html
    assert base64.b64encode(b"p { color: teal }").decode() in html
    assert "<script" not in html
    assert "onload" not in html


def test_script_generated_page_is_saved_as_rendered(pws, site):
    site.put("/story.txt", "Bioluminescence lights the bay on warm nights in June.", "text/plain")
    script = "fetch('story.txt').then(r => r.text()).then(text => app.textContent = text)"
    url = site.put("/app", f"<title>App</title><main id=app></main><script>{script}</script>")
    pws.run_json("add", url)
    assert pws.search_urls("bioluminescence") == [url]
    assert [version["source"] for version in pws.run_json("versions", url)] == ["rendered"]


def test_browser_capture_is_never_refreshed_or_evicted(space, pws, site):
    cancel_event = threading.Event()
    url = Url.parse(site.put("/inbox", build_article("Inbox", "A private letter.")))
    space.settings.allow_origins([url])
    archive = render_to_mhtml(
        partial(open_headless_browser, space.settings.get_network_policy), url, cancel_event
    )
    site.put("/inbox", build_article("Welcome, stranger"))
    space.save_service.save_capture(url, archive, None, cancel_event)
    site.requests.clear()
    assert pws.run_json("refresh", "--all") == []
    assert "captured in the window" in pws("refresh", url).stderr
    assert site.requested_paths == []
    pws.run_json("page", "unpin", url)
    pws.run_json("settings", "--budget-mb", 0.0001)
    assert pws.search_urls("letter") == [str(url)]


def test_deleted_page_is_hidden_until_restored(pws, site):
    url = site.put("/a", build_article("Tides", "The moon pulls."))
    pws.run_json("add", url)
    pws.run_json("page", "remove", url)
    assert (pws.get_pages(), pws.search_urls("moon")) == ({}, [])
    assert pws.run_json("page", "restore", url)[0]["kept"]
    assert pws.search_urls("moon") == [url]
