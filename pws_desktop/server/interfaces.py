"""The network interfaces that the phone view can listen on, and its valid host names."""

import socket
from collections.abc import Iterable, Mapping
from ipaddress import ip_address

from pws_desktop.core.i18n import _

LOOPBACK = "127.0.0.1"
# Fixed, so that a phone's bookmark and the bookmarklet remain valid.
DEFAULT_PORT = 8737

# Interfaces of containers, virtual machines and tunnels, which a phone rarely reaches.
_VIRTUAL_INTERFACE_PREFIXES = (
    "docker",
    "br-",
    "veth",
    "virbr",
    "vmnet",
    "vmware",
    "vbox",
    "tun",
    "utun",
    "wg",
)


def list_lan_addresses() -> list[str]:
    """Return this machine's private addresses, those most likely reachable first."""
    return rank_lan_addresses(_get_interfaces())


def rank_lan_addresses(interfaces: Mapping[str, Iterable[str]]) -> list[str]:
    ranked = [
        (
            name.lower().startswith(_VIRTUAL_INTERFACE_PREFIXES),
            not text.startswith("192.168."),
            text,
        )
        for name, texts in interfaces.items()
        for text in texts
        if (address := ip_address(text)).version == 4
        and not (address.is_global or address.is_loopback or address.is_link_local)
    ]
    return [text for *_rank, text in sorted(ranked)]


def list_host_names(requested_host: str, bound_address: str) -> list[str]:
    """Return the valid host names. The first is the one to show to the user."""
    address = ip_address(bound_address)
    if not address.is_unspecified:
        return [
            requested_host.lower(),
            bound_address,
            *(["localhost"] if address.is_loopback else []),
        ]
    all_addresses = [text for texts in _get_interfaces().values() for text in texts]
    reachable = [text for text in all_addresses if ip_address(text).version == address.version]
    preferred = [*list_lan_addresses(), LOOPBACK] if address.version == 4 else ["::1"]
    host_name = socket.gethostname().lower()
    return [*preferred, *reachable, "localhost", host_name, f"{host_name}.local"]


def get_scheme(bound_address: str) -> str:
    """Return "https" unless traffic to `bound_address` stays on this computer."""
    return "http" if ip_address(bound_address).is_loopback else "https"


def describe_certificate(fingerprint: str) -> str:
    """Return the instruction to verify `fingerprint`, with that on two lines of 16 bytes."""
    instruction = _(
        "The phone’s browser will warn about this space’s own certificate. "
        "Continue only if its SHA-256 fingerprint is:"
    )
    return "\n".join((instruction, fingerprint[:47], fingerprint[48:]))


def format_authority(name: str, port: int, scheme: str = "http") -> str:
    """Format `name` and `port` as a browser does in the Host and Origin headers."""
    is_default_port = port == (443 if scheme == "https" else 80)
    return (f"[{name}]" if ":" in name else name) + ("" if is_default_port else f":{port}")


def _get_interfaces() -> dict[str, list[str]]:
    import psutil

    families, states = (socket.AF_INET, socket.AF_INET6), psutil.net_if_stats()
    return {
        name: [entry.address.partition("%")[0] for entry in entries if entry.family in families]
        for name, entries in psutil.net_if_addrs().items()
        if name not in states or states[name].isup
    }
