"""Classifies hosts and IP addresses as public or private, without a DNS lookup."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

IpAddress = IPv4Address | IPv6Address

_LOOPBACK_ADDRESSES: list[IpAddress] = [IPv4Address("127.0.0.1"), IPv6Address("::1")]
_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# Reserved blocks for which `is_global` is True in some Python versions.
_RESERVED_NETWORKS = (
    ip_network("192.0.0.0/24"),
    ip_network("192.88.99.0/24"),
    ip_network("3fff::/20"),
)
_PRIVATE_SUFFIXES = (".localhost", ".local", ".localdomain", ".internal", ".lan", ".home.arpa")


def is_public_address(address: IpAddress) -> bool:
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public_address(IPv4Address(address.packed[-4:]))
        if (embedded_ipv4 := address.ipv4_mapped or address.sixtofour) is not None:
            return is_public_address(embedded_ipv4)
        if address not in _GLOBAL_UNICAST:
            return False
    is_reserved = address.is_multicast or any(address in block for block in _RESERVED_NETWORKS)
    return address.is_global and not is_reserved


def parse_literal_addresses(host: str) -> list[IpAddress]:
    """Return the addresses that `host` denotes without DNS, or [] for an ordinary name."""
    if f".{host}".rstrip(".").endswith(".localhost"):
        return _LOOPBACK_ADDRESSES
    try:
        return [ip_address(host)]
    except ValueError:
        return []


def is_private_host(host: str) -> bool:
    """Return whether `host` is a non-public IP address, or a name for local networks only."""
    if addresses := parse_literal_addresses(host):
        return not all(map(is_public_address, addresses))
    name = host.rstrip(".")
    return "." not in name or name.endswith(_PRIVATE_SUFFIXES)
