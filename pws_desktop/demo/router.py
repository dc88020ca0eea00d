"""Routes each request by its Host header, and holds the state that the hosts share."""

from collections.abc import Mapping
from email.message import Message
from http import HTTPStatus
from urllib.parse import parse_qsl, unquote

from pws_desktop.demo.host import VirtualHost
from pws_desktop.demo.http_messages import DemoRequest, DemoResponse

HOME_HOST = "practice"


class DemoRouter:
    def __init__(self) -> None:
        self.hosts: Mapping[str, VirtualHost] = {}
        self.is_redesigned = False
        self.requests: list[tuple[str, str, str]] = []

    def route_request(
        self, method: str, target: str, headers: Message, body: bytes
    ) -> DemoResponse:
        name, _dot, parent = headers.get("Host", "").partition(":")[0].lower().partition(".")
        if parent != "localhost" or name not in self.hosts:
            return DemoResponse(b"No such site", "text/plain", HTTPStatus.NOT_FOUND)
        path, _separator, query = target.partition("?")
        pairs = (pair.strip().partition("=") for pair in headers.get("Cookie", "").split(";"))
        request = DemoRequest(
            method=method,
            path=unquote(path),
            query=dict(parse_qsl(query)),
            form=dict(parse_qsl(body.decode(errors="replace"))),
            cookies={key: value for key, _equals, value in pairs},
            is_redesigned=self.is_redesigned,
        )
        self.requests.append((method, name, request.path))
        if (method, name, request.path) == ("POST", HOME_HOST, "/"):
            self.is_redesigned = request.form.get("design") == "second"
            return DemoResponse.create_redirect("/#design")
        return self.hosts[name].handle_request(request)
