import pytest

from tests.wayback.dead_pages import PARKED_PAGES, SPAM_PAGES, build_dead_page

PARAGRAPH = "<p>The harbour office publishes its tide tables each spring, for skippers to use.</p>"


@pytest.mark.parametrize("name", PARKED_PAGES)
def test_live_parked_page_is_not_saved(site, save_page, name):
    page = save_page(
        site.put("/tides", build_dead_page(PARKED_PAGES[name], "harbour.localhost")).replace(
            "127.0.0.1", "harbour.localhost"
        )
    )
    assert (page.version, page.gone) == (None, True)
    assert "parked" in str(page.error)


@pytest.mark.parametrize(
    "template", [PARKED_PAGES["sales_faq"], *SPAM_PAGES.values()], ids=["parked", *SPAM_PAGES]
)
def test_refresh_keeps_version_after_domain_takeover(site, save_page, template):
    version = save_page(site.put("/tides", "<title>Tides</title>" + PARAGRAPH * 9)).version
    page = save_page(site.put("/tides", build_dead_page(template, "harbour.test")))
    assert (page.version, page.gone) == (version, True)


@pytest.mark.parametrize(
    "html",
    [
        "<title>What “this domain is for sale” means</title><h1>Buy this domain?</h1>"
        + PARAGRAPH * 30,
        "<title>Boat for sale</title><p>This dinghy is for sale. It is parked by the slipway.",
        "<title>Plots</title><p>The site is for sale with planning permission for two houses.",
        '<title>Names</title><p>I bought mine at <a href="https://sedoparking.com/">Sedo</a>.',
        build_dead_page(SPAM_PAGES["casino"], "harbour.test"),
    ],
    ids=["article", "advert", "land", "link", "requested_casino"],
)
def test_page_that_resembles_a_parked_one_is_saved(site, save_page, html):
    assert save_page(site.put("/page", "<meta charset=utf-8>" + html)).version
