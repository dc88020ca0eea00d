"""A cached property that is safe to read from several threads."""

import threading
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self, overload, override


class locked_cached_property[T](cached_property[T]):
    """A `cached_property` whose `getter` runs once per instance, even under concurrent reads.

    Each property has its own lock, so a slow import delays only the threads that need its result.
    Properties that depend on each other without a cycle cannot deadlock.
    """

    def __init__(self, getter: Callable[[Any], T]) -> None:
        super().__init__(getter)
        self._lock = threading.RLock()

    @overload
    def __get__(self, instance: None, owner: type | None = None) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type | None = None) -> T: ...
    @override
    def __get__(self, instance: object, owner: type | None = None) -> T | Self:
        # The base class checks the cache again. Once it is filled, this method is bypassed.
        with self._lock:
            return super().__get__(instance, owner)
