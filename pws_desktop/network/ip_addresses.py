"""Resolves host names, and classifies hosts by their IP addresses."""

import socket
from ipaddress import ip_address, ip_network

from pws_desktop.core.hosts import (
    IpAddress,
    is_private_host,
    is_public_address,
    parse_literal_addresses,
)
from pws_desktop.core.url import Url

# VPN clients in fake-IP mode (Clash, sing-box, Surge) answer DNS queries from this range, and map
# each address back to its name.
_FAKE_IPV4_NETWORK = ip_network("198.18.0.0/15")
_UNIQUE_LOCAL_NETWORK = ip_network("fc00::/7")


def is_loopback(host: str) -> bool:
    """Return whether `host` denotes this machine, without a DNS lookup."""
    return any(
        (getattr(address, "ipv4_mapped", None) or address).is_loopback
        for address in parse_literal_addresses(host)
    )


def resolve_host(host: str) -> list[IpAddress]:
    """Return the addresses of `host`, best first. Blocks; raises OSError on failure."""
    if literal_addresses := parse_literal_addresses(host):
        return literal_addresses
    # Bytes bypass Python's IDNA codec, which raises on names that DNS would just not find.
    records = socket.getaddrinfo(host.encode(), None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(ip_address(record[4][0]) for record in records))


def is_fake_address(address: IpAddress) -> bool:
    return address in _FAKE_IPV4_NETWORK


def select_public_addresses(host: str, addresses: list[IpAddress]) -> list[IpAddress]:
    """Return those `addresses` of `host` that need no grant. Only a public name has fake ones."""
    return [
        address
        for address in addresses
        if is_public_address(address) or (is_fake_address(address) and not is_private_host(host))
    ]


def has_private_address(host: str, addresses: list[IpAddress]) -> bool:
    """Return whether any of the `addresses` of `host` needs a grant."""
    public_addresses = select_public_addresses(host, addresses)
    # A dual-stack VPN pairs each fake IPv4 address with a unique local IPv6 address.
    is_behind_vpn = any(map(is_fake_address, public_addresses))
    return not all(
        address in public_addresses or (is_behind_vpn and address in _UNIQUE_LOCAL_NETWORK)
        for address in addresses
    )


def is_private_url(url: Url) -> bool:
    """Return whether any address of the host is not public. Blocks on a DNS lookup."""
    try:
        return has_private_address(url.host, resolve_host(url.host))
    except OSError:
        return url.is_local
