"""Starts and stops the demo server, and provides the URLs of its sites."""

import threading
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlencode

from pws_desktop.core.url import Url
from pws_desktop.demo.club import ClubSite
from pws_desktop.demo.host import VirtualHost
from pws_desktop.demo.listener import DemoHttpServer
from pws_desktop.demo.quotes import QuotesSite
from pws_desktop.demo.router import HOME_HOST, DemoRouter
from pws_desktop.demo.shop import ShopSite
from pws_desktop.demo.sites import load_sites
from pws_desktop.demo.tides import TidesSite
from pws_desktop.demo.weather import WeatherSite
from pws_desktop.models.engines import EngineKind

# The engine that indexes every site.
_MAIN_ENGINE = "lantern"
# The longest that stop() waits for the server thread.
_POLL_SECONDS = 0.05


@dataclass(frozen=True, slots=True)
class DemoEngine:
    name: str
    kind: EngineKind
    url: Url


class DemoServer:
    """Listens from construction on one free port, with a `.localhost` name per site."""

    def __init__(self) -> None:
        self._router = DemoRouter()
        self._http_server = DemoHttpServer(self._router)
        self._sites = sites = load_sites(self._http_server.server_address[1])
        self._quotes, self._club = QuotesSite(sites["quotes"]), ClubSite(sites["club"])
        handlers = {
            "shop": ShopSite(sites["shop"]).handle_request,
            "quotes": self._quotes.handle_request,
            "club": self._club.handle_request,
            "app": TidesSite(sites["app"]).handle_request,
            "weather": WeatherSite(sites["weather"]).handle_request,
        }
        self._router.hosts = {
            name: VirtualHost(site, sites, handlers.get(name)) for name, site in sites.items()
        }
        self.origins = tuple(site.origin for site in sites.values())
        self.engines = tuple(
            DemoEngine(site.name, site.engine.kind, Url.parse(site.origin + "/"))
            for site in sites.values()
            if site.engine
        )
        self.home_url = self.get_url(HOME_HOST)
        threading.Thread(
            target=self._http_server.serve_forever,
            args=(_POLL_SECONDS,),
            name="practice",
            daemon=True,
        ).start()

    @property
    def is_redesigned(self) -> bool:
        """Whether the shop, the quotes and the club wear their second design."""
        return self._router.is_redesigned

    @is_redesigned.setter
    def is_redesigned(self, value: bool) -> None:
        """Whether the shop, quotes and club sites use their second design."""
        self._router.is_redesigned = value

    @property
    def requests(self) -> list[tuple[str, str, str]]:
        """The method, host name and path of each request, such as ("GET", "shop", "/search")."""
        return self._router.requests

    def get_url(self, host_name: str, path: str = "/") -> Url:
        return Url.parse(self._sites[host_name].origin + path)

    def set_quote(self, symbol: str, last: float) -> None:
        self._quotes.set_last_price(symbol, last)

    def expire_sessions(self) -> None:
        self._club.expire_sessions()

    def get_results_url(self, query: str) -> Url:
        """Return the URL of an HTML results page for `query`."""
        return Url.parse(f"{self._sites[_MAIN_ENGINE].origin}/search?{urlencode({'q': query})}")

    def stop(self) -> None:
        """Stop serving, including on open connections. It is idempotent."""
        self._http_server.shutdown()
        self._http_server.server_close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.stop()
