"""Tests for responses that are not simply the page: stubs, walls, shells and challenges."""

import pytest

from pws_desktop.core.errors import ErrorCode
from pws_desktop.core.url import Url
from tests.sample_pages import build_article, build_page

ARTICLE = build_article("Dredging", "The curlew returns.")
ARTICLE_SCRIPT = (
    "<script>document.body.innerHTML = '<p>The curlew returns to the marsh.</p>'</script>"
)
CONSENT_BODY = "<p>We use cookies and data to deliver our services.</p><button>Accept all</button>"
PORTAL_FORM = "<p>Enter your room number.</p><form><input name=room></form>"


def build_refresh_tag(value):
    return f'<meta http-equiv="Refresh" content="{value}">'


@pytest.mark.parametrize(
    "stub",
    [
        {"body": build_refresh_tag("0; url=/target")},
        {"body": build_refresh_tag("5;URL='target'") + "<p>This page has moved.</p>"},
        {"body": "<META CONTENT='0,target' HTTP-EQUIV=REFRESH>"},
        {"content_type": None, "headers": {"Refresh": "0; url=/target"}},
        {"headers": {"Refresh": "3; /target"}},
    ],
)
def test_refresh_redirect_saves_target(space, save_page, site, stub):
    site.put("/target", ARTICLE)
    assert "curlew" in space.pages.get_text(save_page(site.put("/stub", **stub)))


@pytest.mark.parametrize(
    "head",
    [
        f"<noscript>{build_refresh_tag('0; url=/target')}</noscript>",
        f"<!-- {build_refresh_tag('0; url=/target')} -->",
        build_refresh_tag("20; url=/target"),
        build_refresh_tag("0; url=/article"),
        build_refresh_tag("300"),
    ],
)
def test_inactive_or_delayed_refresh_on_article_is_ignored(space, save_page, site, head):
    page = save_page(site.put("/article", build_article("Tides", "Spring tide.", head=head)))
    assert "Spring tide" in space.pages.get_text(page)
    assert "/target" not in site.requested_paths


def test_refresh_redirect_loop_fails(save_page, site):
    site.put("/b", build_refresh_tag("0; url=/a"))
    page = save_page(site.put("/a", build_refresh_tag("0; url=/b")))
    assert (page.version, page.error.code) == (None, ErrorCode.TOO_MANY_REDIRECTS)


@pytest.mark.parametrize(
    "index",
    [
        '<frameset><frame src="/contents"></frameset>',
        '<p>A book.</p><iframe src="contents"></iframe>',
        "<p>A book.</p><iframe srcdoc=\"<a href='/chapter'>One</a>\"></iframe>",
        '<p>A book.</p><a href="/stub">Moved</a>',
    ],
)
def test_crawl_reaches_pages_through_frames_and_refresh_redirects(pws, site, index):
    site.put("/chapter", ARTICLE)
    site.put("/contents", '<a href="/chapter">Chapter one</a>')
    site.put("/stub", build_refresh_tag("0; url=/contents"))
    pws.run_json("crawl", "--from", site.put("/", f"<title>Book</title>{index}"), "--same-site")
    assert pws.search_urls("curlew") == [f"{site.origin}/chapter"]


@pytest.mark.parametrize(
    ("path", "title", "body"),
    [
        ("/consent?next=/article", "Before you continue", CONSENT_BODY),
        ("/zustimmung?url=%2Farticle", "Zeitung", "<p>Mit Werbung lesen</p>"),
        ("/gate", "Avant de continuer", "<p>Nos cookies</p><button>Tout accepter</button>"),
    ],
)
def test_redirect_to_consent_page_fails_on_first_fetch(save_page, site, path, title, body):
    site.put(path, f"<meta charset=utf-8><title>{title}</title>{body}")
    page = save_page(site.add_redirect("/article", path))
    assert page.version is None
    assert f"a consent page: {site.origin}{path.partition('?')[0]}" in str(page.error)


def test_refresh_of_frameset_follows_text_of_its_frame(pws, site):
    site.put("/text", build_article("Tides"))
    url = site.put("/", '<title>Birds</title><frameset><frame src="/text"></frameset>')
    pws.run_json("add", url)
    assert pws.run_json("refresh", "--all")[0]["versions"] == 1
    site.put("/text", ARTICLE)
    assert pws.run_json("refresh", "--all")[0]["versions"] == 2
    site.put("/text", build_page("Error", "Something went wrong."))
    assert pws.run_json("refresh", "--all", exit_code=1)[0]["versions"] == 2
    assert pws.search_urls("curlew") == [url]


def test_redirect_to_article_with_consent_banner_is_saved(save_page, site):
    site.put("/informed-consent", build_article("Informed consent") + CONSENT_BODY)
    assert save_page(site.add_redirect("/123", "/informed-consent")).version


@pytest.mark.parametrize("requires_referrer", [True, False])
def test_hotlink_protected_image_is_saved(space, save_page, site, create_site, requires_referrer):
    def serve_image(request):
        expected = f"{site.origin}/" if requires_referrer else None
        status = 200 if request.headers["Referer"] == expected else 403
        request.send_reply(b"pixels", "image/png", status)

    image_url = create_site().add_route("/a.png", serve_image)
    url = site.put("/story?secret=1", build_article("Story", '<img src="/moved.png">'))
    site.add_redirect("/moved.png", image_url)
    space.settings.allow_origins([Url.parse(image_url)])
    assets = space.shared.store.page_versions.get_assets(save_page(url).version.id)
    assert [asset.body for asset in assets.values()] == [b"pixels"]


@pytest.mark.parametrize(
    "placeholder",
    [
        "Please wait while we load your content, this may take a moment.",
        "Odota hetki, sisältöä haetaan parhaillaan palvelimelta sinua varten.",
    ],
)
def test_shell_with_placeholder_text_is_rendered(pws, site, placeholder):
    url = site.put("/", f"<meta charset=utf-8><body><p>{placeholder}</p>{ARTICLE_SCRIPT}")
    assert pws.run_json("add", url)[0]["state"] == "fresh"
    assert pws.search_urls("curlew") == [url]


@pytest.mark.parametrize(
    ("status", "headers"), [(403, {}), (202, {"x-amzn-waf-action": "challenge"})]
)
def test_script_challenge_is_passed_in_browser_under_own_name(pws, site, status, headers):
    def serve_page(request):
        if "passed=1" in request.headers.get("Cookie", ""):
            return request.send_reply(ARTICLE)
        script = "<script>document.cookie = 'passed=1'; location.reload()</script>"
        return request.send_reply(
            f"<title>Just a moment</title>{script}", "text/html", status, headers
        )

    url = site.add_route("/story", serve_page)
    pws.run_json("add", url)
    assert pws.search_urls("curlew") == [url]
    agents = {{k.lower(): v for k, v in r.headers.items()}["user-agent"] for r in site.requests}
    assert all("PersonalWebSpace" in agent.replace("-", "") for agent in agents), agents


def test_captcha_is_tried_once_and_not_saved(pws, site):
    script = "<script>document.body.append('Verify you are human: select all boats')</script>"
    url = site.put("/story", f"<title>Just a moment</title><body>{script}", status=403)
    [record] = pws.run_json("add", url, exit_code=1)
    assert not record["kept"]
    assert "HTTP 403" in record["error"]
    assert site.requested_paths.count("/story") == 2


def test_robots_txt_stops_crawl_but_not_page_added_by_user(pws, site):
    site.put("/robots.txt", "User-agent: *\nDisallow: /", "text/plain")
    other_url = site.put("/other", build_article("Other"))
    pws("crawl", "--from", other_url)
    assert "/other" not in site.requested_paths
    assert pws.run_json("add", site.put("/story", ARTICLE))[0]["kept"]
    pws.run_json("refresh", "--all")
    assert site.requested_paths.count("/story") == 2


class CatchAllRoutes(dict):
    def get(self, _path):
        return self["/portal"]


@pytest.mark.parametrize(
    ("html", "status"),
    [
        (f"<title>Hotel Guest Wi-Fi</title>{PORTAL_FORM}", 200),
        ("<title>Hotel Guest Wi-Fi</title><p>Welcome to the Grand.</p>", 200),
        ("<title>Willkommen</title><p>Kostenloses WLAN im Zug</p>", 200),
        ("<title>Welcome</title>", 511),
    ],
)
def test_captive_portal_saves_nothing_and_job_waits(pws, site, html, status):
    site.put("/portal", html, status=status)
    site.routes = CatchAllRoutes(site.routes)
    urls = [f"{site.origin}/{name}" for name in ("one", "two")]
    result = pws("add", *urls, "--json")
    assert "2 requests wait" in result.stderr
    assert not any(record["kept"] for record in result.records)
    site.routes = {}
    for name in ("one", "two"):
        site.put(f"/{name}", build_article(name))
    pws.run_json("run", "--until-idle")
    assert {page["title"] for page in pws.get_pages().values()} == {"one", "two"}


def test_page_about_wifi_is_saved(save_page, site):
    assert save_page(site.put("/faq", build_page("Hotel Guest Wi-Fi", "It is free."))).version


def test_article_in_scripted_shadow_root_is_searchable(pws, site):
    introduction = "<p>The Harbour Post reports on the coast and its people.</p>" * 10
    script = 'host.attachShadow({mode: "open"}).innerHTML = "<p>The curlew has returned.</p>"'
    url = site.put("/", f'{introduction}<div id="host"></div><script>{script}</script>')
    pws.run_json("add", url)
    assert pws.search_urls("curlew") == [url]
