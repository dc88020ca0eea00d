"""Returns freed heap memory to the operating system."""

import ctypes
import sys
from collections.abc import Callable
from functools import cache


def release_free_memory() -> None:
    """Call `malloc_trim`: glibc retains about 70 MB after PageRank on 100,000 pages."""
    if trim := _load_malloc_trim():
        trim(0)


@cache
def _load_malloc_trim() -> Callable[[int], object] | None:
    return getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
