import json
import threading
from contextlib import closing
from urllib.parse import urlencode

import pytest
from selectolax.lexbor import LexborHTMLParser

from pws_desktop.core.url import Url
from pws_desktop.demo.server import DemoServer
from pws_desktop.models.http import NetworkPolicy, Request, RequestPurpose
from pws_desktop.network.cookies import create_cookie_jar
from pws_desktop.network.http_client import HttpClient


class FormDriver:
    def __init__(self, server, http_client):
        self.server, self.http_client, self.jar = server, http_client, create_cookie_jar([])

    def load_url(self, url, body=None):
        request = Request(url, RequestPurpose.REPLAY, body=body, cookie_jar=self.jar)
        self.response = self.http_client.get(request, threading.Event())
        self.url, self.page = self.response.url, LexborHTMLParser(self.response.body.decode())

    def open(self, *url_parts):
        self.load_url(self.server.get_url(*url_parts))

    def follow_link(self, text_prefix):
        links = [link for link in self.page.css("a") if link.text().startswith(text_prefix)]
        if links:
            self.load_url(Url.try_parse(links[0].attrs["href"], self.url))
        return bool(links)

    def submit(self, **values):
        form = self.page.css_first("form")
        hidden = {field.attrs["name"]: field.attrs["value"] for field in form.css("[type=hidden]")}
        action, data = form.attrs["action"], urlencode(hidden | values)
        if form.attrs.get("method") == "post":
            self.load_url(Url.try_parse(action, self.url), data.encode())
        else:
            self.load_url(Url.try_parse(f"{action}?{data}", self.url))

    def get_texts(self, selector):
        return [node.text(strip=True) for node in self.page.css(selector)]

    def collect_page_sizes(self, selector):
        sizes = [len(self.get_texts(selector))]
        while self.follow_link("Next"):
            sizes.append(len(self.get_texts(selector)))
        return sizes

    def log_in(self):
        self.open("club")
        self.submit(user="member", password="practice")
        assert self.follow_link("Find")


@pytest.fixture(scope="module")
def demo_server():
    with DemoServer() as server:
        yield server


@pytest.fixture(params=[False, True], ids=["first", "redesigned"])
def driver(demo_server, request):
    demo_server.is_redesigned = request.param
    with closing(
        HttpClient(lambda: NetworkPolicy(allowed_origins=frozenset(demo_server.origins)))
    ) as http_client:
        yield FormDriver(demo_server, http_client)


@pytest.mark.parametrize(
    ("values", "sizes"),
    [
        ({"q": "solar"}, [6, 6, 4]),
        ({"q": "garden"}, [6, 6, 2]),
        ({"q": "solar", "category": "c20", "in_stock": "1"}, [4]),
        ({"q": "xylophone"}, [0]),
    ],
)
def test_shop_filters_and_paginates(driver, values, sizes):
    driver.open("shop")
    driver.submit(**values)
    assert driver.collect_page_sizes(".product, li.tile") == sizes


def test_shop_has_card_without_price_and_card_with_two_links(driver):
    driver.open("shop", "/search?q=solar&page=nonsense")
    cards = driver.page.css(".product, li.tile")[:3]
    shapes = [("£" in card.text(), len(card.css("a"))) for card in cards]
    assert shapes == [(True, 1), (False, 1), (True, 2)]
    driver.follow_link("Solar panel 20 W")
    assert {"£34.50", "ST-1001"} <= set(driver.get_texts("dd, td"))


def test_quote_can_be_updated_and_looked_up(driver, demo_server):
    demo_server.set_quote("TIDL", 121.05)
    driver.open("quotes")
    driver.follow_link("Look up")
    driver.submit(symbol="tidl, LOAF nope")
    row = dict(
        zip(driver.get_texts("th"), driver.get_texts("tbody tr:first-child td"), strict=True)
    )
    assert (row["Last"], row["Change"], row["Bid"]) == ("121.05", "+1.00", "121.02")
    assert driver.get_texts("td:first-child") == ["TIDL", "LOAF"]
    assert demo_server.requests[-1] == ("GET", "quotes", "/quote")


@pytest.mark.parametrize(("plant", "sizes"), [("tomato", [5, 5, 3]), ("bean", [5, 5, 2])])
def test_member_can_paginate_offers(driver, plant, sizes):
    driver.log_in()
    driver.submit(plant=plant)
    assert driver.collect_page_sizes("tbody tr") == sizes


def test_wrong_password_redisplays_form_and_invalidates_token(driver):
    driver.open("club")
    token = driver.page.css_first("[name=token]").attrs["value"]
    driver.submit(user="member", password="guess")
    assert "wrong" in driver.get_texts("[role=alert]")[0]
    driver.submit(user="member", password="practice", token=token)
    assert (driver.response.status, driver.url.path) == (403, "/login")


def test_club_requires_valid_cookie_and_matching_session_id(driver, demo_server):
    driver.log_in()
    old_url = driver.url
    demo_server.expire_sessions()
    driver.load_url(old_url)
    assert driver.url.path == "/login"
    driver.log_in()
    driver.load_url(old_url)
    assert driver.url.path == "/login"


def test_tides_are_loaded_by_script(driver):
    driver.open("app")
    assert "trusted-types" in driver.response.headers["content-security-policy"]
    assert not driver.page.css("li, button, select")
    driver.open("app", "/tides.json?harbour=gull")
    assert len(json.loads(driver.response.body)) == 4


def test_home_page_toggles_redesign(driver, demo_server):
    before = demo_server.is_redesigned
    driver.open("practice")
    design = driver.page.css_first("[name=design]").attrs["value"]
    driver.load_url(demo_server.home_url, f"design={design}".encode())
    assert demo_server.is_redesigned is not before
