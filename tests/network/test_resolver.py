import socket
import threading

import pytest

from pws_desktop.core.errors import ErrorCode
from pws_desktop.core.url import Url
from pws_desktop.models.alerts import AlertChannel
from pws_desktop.models.mail import MailAccount
from pws_desktop.network.ip_addresses import is_private_url
from pws_desktop.network.resolver import CONTROL_HOSTS
from pws_desktop.notifications.dispatcher import RETRY_DELAYS
from pws_desktop.sharing.urls import classify_hosts
from tests.feed_fixtures import build_rss_item, serve_feed

WSAHOST_NOT_FOUND, WSANO_DATA = 11001, 11004


def create_failing_lookup(code):
    def fail_lookup(*_arguments, **_options):
        raise socket.gaierror(code, "getaddrinfo failed")

    return fail_lookup


@pytest.mark.parametrize(
    "code", [WSAHOST_NOT_FOUND, WSANO_DATA, socket.EAI_NONAME, socket.EAI_AGAIN, socket.EAI_FAIL]
)
def test_failure_of_all_lookups_means_no_network(client, monkeypatch, code):
    monkeypatch.setattr(socket, "getaddrinfo", create_failing_lookup(code))
    assert client.get_error("http://news.test/").code is ErrorCode.NO_NETWORK


def test_unresponsive_resolver_means_no_network(create_client, monkeypatch):
    release_event = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: release_event.wait(5) and [])
    error = create_client(connect_timeout=0.01).get_error("http://news.test/")
    release_event.set()
    assert error.code is ErrorCode.NO_NETWORK


def test_cached_control_host_does_not_hide_network_failure(client, monkeypatch):
    cached_lookup, fail_lookup = socket.getaddrinfo, create_failing_lookup(socket.EAI_AGAIN)
    monkeypatch.setattr(
        socket,
        "getaddrinfo",
        lambda host, *_, **__: (cached_lookup if host.decode() in CONTROL_HOSTS else fail_lookup)(
            host, None
        ),
    )
    assert client.get_error("http://news.test/").code is ErrorCode.NO_NETWORK


@pytest.mark.parametrize("code", [WSAHOST_NOT_FOUND, socket.EAI_AGAIN])
def test_failure_of_one_lookup_means_unknown_host(client, dns_records, code):
    dns_records["dead.test"] = create_failing_lookup(code)
    assert client.get_error("http://dead.test/").code is ErrorCode.UNKNOWN_HOST


def test_feed_is_not_marked_broken_without_network(space, site, dns_records, clock, run_jobs, pws):
    dns_records["news.test"] = ["127.0.0.1"]
    serve_feed(site, build_rss_item("Tides", site.put("/tides", "<p>High at noon")))
    pws("feed", "add", site.origin.replace("127.0.0.1", "news.test") + "/feed")
    dns_records.clear()
    assert "no network" in pws("feed", "refresh").stderr
    [feed] = space.shared.store.feeds.list_all()
    assert (feed.failure_count, feed.error) == (0, None)


def test_alert_keeps_its_retries_without_network(
    space, raise_alert, create_mail_server, dns_records, clock, run_jobs
):
    mail_server = create_mail_server()
    space.mailer.set_account(MailAccount("post.test", "me@example.org", mail_server.port, "plain"))
    raise_alert("fare: 5", channels=[AlertChannel.MAIL])
    dns_records.clear()
    for _attempt in range(len(RETRY_DELAYS) + 2):
        space.alert_dispatcher.schedule_deliveries()
        run_jobs()
        clock.advance(days=1)
    assert mail_server.messages == []
    dns_records["post.test"] = ["127.0.0.1"]
    space.alert_dispatcher.schedule_deliveries()
    run_jobs()
    assert len(mail_server.messages) == 1


@pytest.mark.parametrize("addresses", [["198.18.0.7"], ["fdfe:dcba:9876::7", "198.19.255.7"]])
def test_public_name_works_behind_fake_ip_vpn(
    client, site, dns_records, connected_addresses, addresses
):
    dns_records["news.test"] = addresses
    site.put("/", "Hello")
    assert client.get("http://news.test/").body == b"Hello"
    assert connected_addresses == addresses[-1:]
    assert not is_private_url(Url.parse("http://news.test/"))


@pytest.mark.parametrize("host", ["198.18.0.7", "[::ffff:198.18.0.7]", "nas", "printer.lan"])
def test_literal_or_local_name_stays_private_behind_fake_ip_vpn(
    client, site, dns_records, connected_addresses, host
):
    dns_records.update(dict.fromkeys([host, "news.test"], ("198.18.0.7",)))
    assert client.get_error(f"http://{host}/").code is ErrorCode.PRIVATE_ORIGIN
    assert connected_addresses == []
    site.add_redirect("/", f"http://{host}/")
    assert client.get_error("http://news.test/").code is ErrorCode.PRIVATE_ORIGIN
    assert is_private_url(Url.parse(f"http://{host}/"))


def test_fake_address_is_not_stored_as_host_visibility(space, dns_records):
    dns_records["news.test"] = ["198.18.0.7"]
    assert classify_hosts(space.shared.store, ["news.test"]) == {}
