from contextlib import closing
from functools import partial
from urllib.parse import parse_qsl

import pytest

from pws_desktop.core.url import Url
from pws_desktop.demo.server import DemoServer
from pws_desktop.network.http_client import HttpClient
from tests import loopback
from tests.scraping.recording_driver import RecordingDriver


@pytest.fixture
def demo_server(space):
    with DemoServer() as server:
        space.settings.allow_origins(map(Url.parse, server.origins))
        yield server


@pytest.fixture
def start_recording(space):
    """Return a function that starts a recording at a URL."""
    with closing(HttpClient(space.settings.get_network_policy)) as http_client:
        yield partial(RecordingDriver, space, http_client)


@pytest.fixture
def posted_forms(monkeypatch):
    """Make loopback sites accept POST; return the received form data."""
    forms = []

    def handle_post(request):
        body = request.rfile.read(int(request.headers["Content-Length"]))
        forms.append(dict(parse_qsl(body.decode())))
        request.do_GET()

    monkeypatch.setattr(loopback._RouteHandler, "do_POST", handle_post, raising=False)
    return forms


@pytest.fixture
def start_club_recording(demo_server, start_recording):
    """Return a function that starts a recording by logging in to the club site."""
    return lambda: start_recording(demo_server.get_url("club", "/login")).submit(
        user="member", password="practice"
    )


@pytest.fixture
def seeds_description(start_club_recording):
    """Save a description with a login, a link, a POST form and a table."""
    recorder = (
        start_club_recording()
        .follow_link("a[href^='/search']")
        .submit(plant="tomato")
        .pick_field("tbody td")
    )
    recorder.save("Seeds", max_pages=10)


@pytest.fixture
def quotes_description(demo_server, start_recording):
    """Save a description with a link, a form and a table."""
    recorder = start_recording(demo_server.get_url("quotes")).follow_link("main a[href='/lookup']")
    recorder.submit(symbol="SUNP TIDL").pick_field("tbody td").save("Quotes")


@pytest.fixture
def shop_recorder(demo_server, start_recording):
    recorder = (
        start_recording(demo_server.get_url("shop"))
        .submit(q="solar")
        .pick_field(".name a")
        .pick_field(".price")
    )
    recorder.save("Shop", max_pages=10)
    return recorder
