"""A demo site of tide times, rendered by JavaScript under a strict CSP."""

from copy import replace

from pws_desktop.demo.http_messages import DemoRequest, DemoResponse
from pws_desktop.demo.sites import DemoSite

_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self'; base-uri 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
_TEMPLATES = {"/": "home.html", "/station": "station.html"}


class TidesSite:
    def __init__(self, site: DemoSite) -> None:
        self._site = site
        self._tides = site.load_table("tides.csv")

    def handle_request(self, request: DemoRequest) -> DemoResponse | None:
        if template := _TEMPLATES.get(request.path):
            response = DemoResponse.from_template(self._site, request, template)
            return replace(response, headers={"Content-Security-Policy": _CONTENT_SECURITY_POLICY})
        if request.path == "/tides.json":
            harbour = request.query.get("harbour")
            return DemoResponse.from_json(
                [tide for tide in self._tides if tide["harbour"] == harbour]
            )
        return None
