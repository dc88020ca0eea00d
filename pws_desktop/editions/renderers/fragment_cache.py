"""Cache rendered article fragments, and insert them into each user's templates."""

import re
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any

from cachetools import LRUCache

from pws_desktop.markup.templates import render_template
from pws_desktop.text.sanitization import strip_invalid_characters

# Enough for about 400 articles with their images, in one format.
MAX_CACHE_BYTES = 64_000_000
_DEFAULT_FRAGMENT_BYTES = 4000
# Article text cannot forge a slot, because templates escape "<".
_SLOT = re.compile(r"<!--slot (\w+) (-?\d+)-->")


class FragmentCache:
    """A thread-safe LRU cache, bounded by total size."""

    def __init__(self, max_bytes: int = MAX_CACHE_BYTES) -> None:
        self._fragments: LRUCache[Hashable, Any] = LRUCache(max_bytes, _estimate_size)
        self._lock = threading.RLock()

    def get[Piece](self, key: Hashable, factory: Callable[[], Piece]) -> Piece:
        with self._lock:
            fragment: Piece = self._fragments[key] if key in self._fragments else factory()
            # A fragment larger than the whole cache is not stored.
            with suppress(ValueError):
                self._fragments.setdefault(key, fragment)
            return fragment


def _estimate_size(fragment: object) -> int:
    return len(fragment) if isinstance(fragment, bytes | str) else _DEFAULT_FRAGMENT_BYTES


def render_fragment(template: str, **values: object) -> bytes:
    return strip_invalid_characters(render_template(f"edition/{template}", **values)).encode()


def render_with_slots(
    template: str, get_fragment: Callable[[str, int], bytes], **values: object
) -> bytes:
    """Render `template`, replacing each `<!--slot KIND ID-->` by `get_fragment(kind, id)`."""
    first, *tokens = _SLOT.split(
        strip_invalid_characters(render_template(f"edition/{template}", **values))
    )
    parts = [first.encode()]
    for kind, article_id, trailing_text in zip(
        tokens[::3], tokens[1::3], tokens[2::3], strict=True
    ):
        parts += get_fragment(kind, int(article_id)), trailing_text.encode()
    return b"".join(parts)
