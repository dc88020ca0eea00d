"""A loopback Wayback Machine that follows the CDX server's documentation, and dead links for it."""

import hashlib
import json
import os
import re
import socket
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import parse_qs, urlsplit

import pytest

from pws_desktop.core.url import Url
from pws_desktop.network.resolver import CONTROL_HOSTS
from pws_desktop.wayback import client

CDX_FIELDS = ["urlkey", "timestamp", "original", "mimetype", "statuscode", "digest", "length"]


@dataclass(frozen=True)
class MockCapture:
    timestamp: str
    original: str
    body: str | bytes
    status: int
    content_type: str
    location: str
    # The index lists it, but its playback fails.
    is_broken: bool

    @property
    def row(self):
        data = self.body.encode() if isinstance(self.body, str) else self.body
        digest = hashlib.sha256(data).hexdigest()[:32].upper()
        values = (to_url_key(self.original), self.timestamp, self.original, self.content_type)
        return dict(
            zip(CDX_FIELDS, (*values, str(self.status), digest, str(len(data))), strict=True)
        )


def to_url_key(url):
    """The index ignores the scheme, "www.", the default port, case and a trailing slash."""
    parts = urlsplit(url.lower())
    host = ",".join(reversed(parts.hostname.removeprefix("www.").split(".")))
    return f"{host}){parts.path.rstrip('/') or '/'}{'?' * bool(parts.query)}{parts.query}"


def parse_timestamp(timestamp):
    return datetime.strptime(timestamp + "+0000", "%Y%m%d%H%M%S%z")


class _CatchAllRoutes(dict):
    def get(self, _path):
        return self["*"]


class MockWayback:
    def __init__(self, site):
        self.site, self.captures = site, {}
        # The requests with these indexes get HTTP 429.
        self.throttled_indexes = ()
        site.routes = _CatchAllRoutes({"*": self._handle_request})

    def add_capture(
        self,
        url,
        date,
        body="",
        *,
        status=200,
        content_type="text/html",
        location="",
        is_broken=False,
    ):
        timestamp = str(date) + "0101120000"[len(str(date)) - 4 :]
        capture = MockCapture(timestamp, url, body, status, content_type, location, is_broken)
        self.captures.setdefault(to_url_key(url), []).append(capture)

    def _handle_request(self, request):
        if len(self.site.requests) - 1 in self.throttled_indexes:
            request.send_reply("Too Many Requests", status=429)
        elif request.path.startswith("/cdx/search/cdx?"):
            self._handle_query(request)
        elif match := re.fullmatch(r"/web/(\d{14})id_/(.+)", request.path):
            self._handle_playback(request, *match.groups())
        else:
            request.send_reply("Not found", status=404)

    def _handle_query(self, request):
        query = parse_qs(urlsplit(request.path).query)
        rows = [capture.row for capture in self.captures.get(to_url_key(query["url"][0]), ())]
        start, end = query.get("from", [""])[0], query.get("to", [""])[0]
        rows = [row for row in rows if start <= row["timestamp"] <= end.ljust(14, "9")]
        rows.sort(key=lambda row: row["timestamp"])
        for name, _colon, pattern in (text.partition(":") for text in query.get("filter", ())):
            rows = [row for row in rows if re.fullmatch(pattern, row[name])]
        limit = int(query.get("limit", [150_000])[0])
        rows = rows[:limit] if limit > 0 else rows[limit:]
        names = query["fl"][0].split(",") if "fl" in query else CDX_FIELDS
        table = [names, *([row[name] for name in names] for row in rows)] if rows else []
        request.send_reply(json.dumps(table), "application/json")

    def _handle_playback(self, request, timestamp, url):
        capture = min(
            self.captures.get(to_url_key(url), ()),
            key=lambda capture: abs(
                parse_timestamp(capture.timestamp) - parse_timestamp(timestamp)
            ),
            default=None,
        )
        if capture is None:
            request.send_reply("The Wayback Machine has not archived that URL.", status=404)
        elif capture.is_broken:
            request.send_reply("Internal error", status=500)
        elif capture.timestamp != timestamp:
            location = f"/web/{capture.timestamp}id_/{capture.original}"
            request.send_reply(status=302, headers={"Location": location})
        else:
            headers = {
                "Memento-Datetime": f"{parse_timestamp(timestamp):%a, %d %b %Y %T} GMT",
                "Location": f"/web/{timestamp}id_/{capture.location}" if capture.location else None,
            }
            request.send_reply(capture.body, capture.content_type, capture.status, headers)


def install_dead_dns(monkeypatch):
    """Make every name unknown except those in the returned dict, and remove the delays."""
    records = dict.fromkeys((*CONTROL_HOSTS, "127.0.0.1"), "127.0.0.1")

    def getaddrinfo(host, port, *_arguments, **_options):
        if (address := records.get(os.fsdecode(host))) is None:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (address, port))]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    for variable in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(variable)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(client, "QUERY_DELAY", 0)
    monkeypatch.setattr(client, "PLAYBACK_DELAY", 0)
    monkeypatch.setattr(client, "BACKOFF_DELAYS", (0.01, 0.02, 0.04))
    return records


@pytest.fixture
def wayback(create_site, space, monkeypatch):
    """A mock that `space` uses. `dns_records` maps the only names that resolve."""
    mock = MockWayback(create_site())
    mock.dns_records = install_dead_dns(monkeypatch)
    space.rescue.set_service_url(Url.parse(mock.site.origin))
    space.settings.update(delay=0)
    return mock
