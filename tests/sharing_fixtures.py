"""Fixtures for users with rated pages, and for fake DNS resolution."""

import socket

import pytest

from pws_desktop.core.url import Url
from pws_desktop.models.pages import NewPage

STORIES = {
    "sky": {
        "comets": "A telescope shows the comet as it passes a planet on its orbit round the star.",
        "galaxies": "Astronomy counts each star of a galaxy with a telescope in orbit.",
        "moons": "A moon keeps its orbit round a planet, as a small telescope shows.",
        "nebulae": "A star is born in a nebula, which a telescope shows to astronomy.",
    },
    "baking": {
        "bread": "This recipe for baking bread needs flour, butter and a hot oven.",
        "cake": "A cake recipe: beat butter with sugar and flour, then use the oven.",
        "pastry": "Cold butter and fine flour make pastry that rises in the oven.",
        "scones": "Baking scones takes flour, butter and a quick oven.",
    },
    "football": {
        "cup": "The football league ended with a late goal by the striker.",
        "derby": "The striker missed a goal in the football derby, and the league is open.",
        "keeper": "No goal got past the keeper in this football league season.",
        "penalty": "A penalty goal settled the football match for the striker.",
    },
}
KEYWORDS = {"sky": ("astronomy", "telescope"), "baking": ("bread", "oven"), "football": ("goal",)}
FOOTER = "Thank you for reading this article. Subscribe to our weekly newsletter."


@pytest.fixture
def fake_dns(monkeypatch):
    """Patch `getaddrinfo` with fixed results. Nothing connects to these IP addresses."""
    ip_addresses = {"news.test": "93.184.216.34", "wiki.office.test": "10.0.0.7"}
    real_getaddrinfo = socket.getaddrinfo

    def resolve_host(host, *arguments, **options):
        name = host.decode() if isinstance(host, bytes) else host
        if name == "127.0.0.1":
            return real_getaddrinfo(host, *arguments, **options)
        if name not in ip_addresses:
            raise socket.gaierror(socket.EAI_NONAME, "unknown name")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (ip_addresses[name], 0))]

    monkeypatch.setattr(socket, "getaddrinfo", resolve_host)
    return ip_addresses


@pytest.fixture
def add_liked_domain(fake_dns):
    """Return a function that adds a domain and rates its pages 9, without fetching them."""

    def add_domain(space, topic, origin="https://news.test", page_names=None):
        domain = space.domains.add(topic.title(), KEYWORDS[topic])
        pages = [
            NewPage(Url.parse(f"{origin}/{name}"), name.title(), f"{text} {FOOTER}")
            for name, text in STORIES[topic].items()
            if page_names is None or name in page_names
        ]
        space.ratings.rate_pages(space.pages.register_pages(pages, domain.id), 9)
        return domain

    return add_domain


@pytest.fixture
def create_user_services(space):
    return lambda name: space.get_user_services(space.users.add(name))
