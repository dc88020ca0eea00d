"""The stored form of a page's links: an eight-byte hash per URL."""

from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b

from pws_desktop.core.url import Url

LINK_HASH_SIZE = 8


def hash_url_key(key: str) -> bytes:
    """Return a hash of a `Url.key` that is stable across processes and releases."""
    return blake2b(key.encode(errors="replace"), digest_size=LINK_HASH_SIZE).digest()


def serialize_links(hrefs: Iterable[str]) -> bytes:
    """Return the sorted, distinct hashes of normalized `hrefs` (`Url.href`)."""
    return b"".join(sorted({_hash_href(href) for href in hrefs}))


# Cached, because the pages of a site share most of their links.
@lru_cache(maxsize=4096)
def _hash_href(href: str) -> bytes:
    return hash_url_key(Url(href, href).key)
