"""Fixtures: an HTTP client with short retry delays, and stubbed DNS and proxy settings."""

import os
import socket
import threading
from copy import replace
from ipaddress import ip_address
from urllib.parse import urlsplit

import pytest

from pws_desktop.core.errors import ItemError
from pws_desktop.core.url import Url
from pws_desktop.models.http import NetworkPolicy, Request, RequestPurpose
from pws_desktop.network import sockets
from pws_desktop.network.http_client import HttpClient
from pws_desktop.network.limits import RequestLimits
from pws_desktop.network.resolver import CONTROL_HOSTS


class ClientDriver:
    def __init__(self, granted, limits):
        self.policy = NetworkPolicy(allowed_origins=frozenset(granted), delay=0)
        self.cancel_event = threading.Event()
        self.http_client = HttpClient(lambda: self.policy, limits)

    def update_policy(self, **policy):
        self.policy = replace(self.policy, **policy)

    def grant_origins(self, *origins):
        self.update_policy(allowed_origins=self.policy.allowed_origins | set(origins))

    def get(self, url, purpose=RequestPurpose.API, headers=None):
        return self.http_client.get(
            Request(Url.parse(url), purpose, headers or {}), self.cancel_event
        )

    def get_error(self, *request):
        with pytest.raises(ItemError) as exc_info:
            self.get(*request)
        return exc_info.value.info


@pytest.fixture(autouse=True)
def dns_records(monkeypatch):
    """Stub DNS: maps a host to its IP addresses, or to a function that returns them."""
    records = {host: ["127.0.0.1"] for host in (*CONTROL_HOSTS, "127.0.0.1")}

    def getaddrinfo(host, port, *_arguments, **_options):
        record = records.get(os.fsdecode(host))
        if record is None:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [
            (socket.AF_INET, socket.SOCK_STREAM, 0, "", (text, port))
            for text in (record() if callable(record) else record)
        ]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    for variable in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(variable)
    # Without any proxy variable, macOS and Windows use the system's proxy settings.
    monkeypatch.setenv("no_proxy", "direct.test")
    return records


@pytest.fixture
def connected_addresses(monkeypatch, site):
    """Route every connection to the loopback `site`, and record the address that it was for."""
    addresses, connect_address = [], sockets._connect_address

    def connect_to_site(address, _port, deadline, context):
        addresses.append(str(address))
        return connect_address(
            ip_address("127.0.0.1"), urlsplit(site.origin).port, deadline, context
        )

    monkeypatch.setattr(sockets, "_connect_address", connect_to_site)
    return addresses


@pytest.fixture
def create_client(site):
    clients = []

    def create_driver(**limits):
        clients.append(
            ClientDriver([site.origin], RequestLimits(**{"retry_delays": (0.01, 0.01), **limits}))
        )
        return clients[-1]

    yield create_driver
    for driver in clients:
        driver.http_client.close()


@pytest.fixture
def client(create_client):
    return create_client()
