"""Sanitize URLs for sharing, and determine whether their hosts are public."""

import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from pws_desktop.core.hosts import is_public_address
from pws_desktop.core.url import Url
from pws_desktop.network.ip_addresses import (
    is_fake_address,
    resolve_host,
)
from pws_desktop.scraping.redaction import REDACTED, Redactor
from pws_desktop.storage.store import Store

# Redaction keeps a short number under these names, but a shared address can do without it.
_SESSION_PARAMETER = re.compile(r"(?<=[?&])(sid|session)=", re.IGNORECASE)
_DEFAULT_REDACTOR = Redactor()
_MAX_CONCURRENT_LOOKUPS = 8


def to_shareable_url(url: Url, redactor: Redactor = _DEFAULT_REDACTOR) -> Url:
    """Return `url` without its fragment, tracking parameters, session ids and keys."""
    text = redactor.redact_text(_SESSION_PARAMETER.sub(rf"\g<0>{REDACTED}", url.key))
    return Url.try_parse(text) or Url.parse(f"{url.origin}/{REDACTED}")


def classify_hosts(store: Store, hosts: Iterable[str]) -> dict[str, bool]:
    """Return whether each known host is public, blocking to resolve new `hosts`.

    Results are stored, since intranet names resolve differently, or not at all, from outside.
    """
    is_public_by_host = store.sharing.get_host_visibility()
    new_hosts = sorted(set(hosts) - is_public_by_host.keys())
    if new_hosts and not store.settings.get().offline:
        with ThreadPoolExecutor(_MAX_CONCURRENT_LOOKUPS) as pool:
            results = dict(zip(new_hosts, pool.map(_is_public_host, new_hosts), strict=True))
        with store.write():
            for host, result in results.items():
                if result is not None:
                    store.sharing.put_host(host, result)
                    is_public_by_host[host] = result
    return is_public_by_host


def _is_public_host(host: str) -> bool | None:
    try:
        addresses = resolve_host(host)
    except OSError:
        return None
    # A fake-IP VPN gives intranet and public names the same answer, so nothing is stored.
    return None if any(map(is_fake_address, addresses)) else all(map(is_public_address, addresses))
