"""The interface for running a function inline or in a worker process."""

from collections.abc import Callable
from typing import Protocol


class Executor(Protocol):
    """Calls a picklable function, inline or in a worker process, and returns its result."""

    def __call__[T](self, function: Callable[[], T], /) -> T: ...


def run_inline[T](function: Callable[[], T]) -> T:
    return function()
