"""Fixtures for the phone server on loopback, and a saved page to display on it."""

import random
from contextlib import closing
from io import BytesIO

import pytest
import requests
from PIL import Image

from tests.sample_pages import build_page, generate_paragraphs


class PhoneClient:
    """An HTTP session that is authenticated with the phone server."""

    def __init__(self, listener, session):
        self.listener, self.origin, self.session = listener, listener.origin, session
        session.trust_env = False
        reply = session.get(listener.url)
        assert reply.ok
        [cookie] = reply.cookies
        self.root = cookie.path.rstrip("/")

    def make_url(self, path):
        return self.origin + self.root + path.removeprefix(self.root)

    def get(self, path, **query):
        return self.session.get(self.make_url(path), params=query)

    def post(self, path, **fields):
        headers = {"Origin": self.origin}
        return self.session.post(self.make_url(path), fields, headers=headers)


@pytest.fixture
def phone_server(space):
    # Lazy, so that other tests do not import Flask.
    from pws_desktop.server.listener import PhoneServer

    with closing(PhoneServer(space, "127.0.0.1", 0)) as server:
        yield server


@pytest.fixture
def force_https(monkeypatch):
    """Serve loopback as any other address is served, since tests listen nowhere else."""
    from pws_desktop.server import interfaces

    monkeypatch.setattr(interfaces, "get_scheme", lambda _address: "https")


@pytest.fixture
def phone_client(phone_server):
    with requests.Session() as session:
        yield PhoneClient(phone_server, session)


@pytest.fixture
def illustrated_page(space, site, create_site, save_page):
    """Save a page with a large JPEG, content wider than a phone screen, and scripts.

    The `outside` attribute is a site that the page references and whose assets were not saved.
    """
    jpeg, external_site = BytesIO(), create_site()
    pixels = Image.frombytes("RGB", (12, 8), random.Random(1).randbytes(288))
    pixels.resize((2400, 1600), Image.Resampling.BICUBIC).save(jpeg, "JPEG", quality=95)
    site.put("/photo.jpg", jpeg.getvalue(), "image/jpeg")
    first, *remaining = generate_paragraphs("Tides")
    cells = "".join(f"<td>harbour{n}</td>" for n in range(14))
    html = build_page(
        "Tides &lt;b&gt; and turbines",
        f"{first} <img src='/photo.jpg' width='2400' onload='document.title=1'>",
        f"{remaining[0]} {'albedo' * 30} <img src='{external_site.origin}/gone.png'>",
        f"{remaining[1]} <a href='javascript:document.title=1'>Go</a>"
        "<script>document.title=1</script>",
        f"{remaining[2]}</p><pre>{'wide_code ' * 30}</pre><table><tr><th>Port{cells}</table><p>",
        head=f"<link rel=stylesheet href='{external_site.origin}/gone.css'>",
    )
    saved_page = save_page(site.put("/tides", html), space.domains.add("Sea power").id)
    external_site.requests.clear()
    return type(
        "Illustrated", (), {"page": saved_page, "outside": external_site, "bytes": jpeg.tell()}
    )
