from ipaddress import ip_address

import pytest

from pws_desktop.core.errors import ErrorCode
from pws_desktop.core.hosts import is_public_address
from pws_desktop.core.url import Url
from pws_desktop.models.http import RequestPurpose
from pws_desktop.network.ip_addresses import is_private_url

NON_PUBLIC_ADDRESSES = """0.0.0.0 127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1
    100.64.0.1 192.0.0.200
    224.0.0.1 255.255.255.255 :: ::1 fe80::1 fc00::1 fec0::1 ff0e::1 ::127.0.0.1 ::ffff:10.0.0.1
    ::ffff:100.64.0.1 64:ff9b::7f00:1 64:ff9b:1::1 2002:c0a8:101:: 2001::1 2001:db8::1"""


@pytest.mark.parametrize("text", NON_PUBLIC_ADDRESSES.split())
def test_special_addresses_are_not_public_in_any_form(text):
    assert not is_public_address(ip_address(text))


@pytest.mark.parametrize(
    "text", ["11.1.1.1", "2a00::1", "::ffff:11.1.1.1", "64:ff9b::b01:101", "2002:b01:101::"]
)
def test_global_addresses_are_public_in_any_form(text):
    assert is_public_address(ip_address(text))


def test_host_is_private_if_any_address_is_private(dns_records):
    dns_records.update({"open.test": ["11.1.1.1"], "mixed.test": ["11.1.1.1", "10.0.0.1"]})
    hosts = ["open.test", "mixed.test", "app.localhost.", "printer", "nas.lan", "unknown.test"]
    private = [host for host in hosts if is_private_url(Url.parse(f"http://{host}/"))]
    assert private == ["mixed.test", "app.localhost.", "printer", "nas.lan"]


@pytest.mark.parametrize("purpose", RequestPurpose)
@pytest.mark.parametrize("host", ["localhost", "2130706433", "[::ffff:127.0.0.1]", "inner.test"])
def test_ungranted_private_origin_is_never_contacted(
    client, create_site, dns_records, host, purpose
):
    dns_records["inner.test"] = ["127.0.0.1"]
    other_site = create_site()
    url = other_site.put("/").replace("127.0.0.1", host)
    assert client.get_error(url, purpose).code is ErrorCode.PRIVATE_ORIGIN
    assert other_site.requests == []


def test_redirect_does_not_inherit_grant(client, site, create_site):
    other_site = create_site()
    error = client.get_error(site.add_redirect("/", other_site.put("/")))
    assert (error.code, error.detail, other_site.requests) == (
        ErrorCode.PRIVATE_ORIGIN,
        other_site.origin,
        [],
    )


def test_pooled_connection_is_not_reused_after_grant_is_revoked(client, site):
    client.get(site.put("/"))
    client.update_policy(allowed_origins=frozenset())
    assert client.get_error(site.origin).code is ErrorCode.PRIVATE_ORIGIN
    assert site.requested_paths == ["/"]


def test_grant_applies_immediately_after_rejection(client, create_site):
    other_site = create_site()
    client.get_error(other_site.put("/"), RequestPurpose.PAGE)
    client.grant_origins(other_site.origin)
    assert client.get(other_site.origin, RequestPurpose.PAGE).status == 200


def test_host_is_resolved_once_per_connection(client, site, dns_records):
    dns_responses = [["127.0.0.1"]]
    dns_records["once.test"] = dns_responses.pop
    origin = site.origin.replace("127.0.0.1", "once.test")
    client.grant_origins(origin)
    assert client.get(origin).status == 404


def test_localhost_subdomains_need_no_dns(client, site):
    origin = site.origin.replace("127.0.0.1", "wiki.localhost")
    client.grant_origins(origin)
    client.get(origin)
    assert site.requests[0].headers["Host"] == origin.removeprefix("http://")
