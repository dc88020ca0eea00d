"""Run a callback when the user interrupts a command."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def call_on_interrupt(callback: Callable[[], None]) -> Iterator[None]:
    """Call `callback` before SIGINT or SIGTERM raises `KeyboardInterrupt`.

    An ignored signal stays ignored.
    """

    def handle_signal(_number: int, _frame: FrameType | None) -> None:
        callback()
        raise KeyboardInterrupt

    numbers = [
        number
        for number in (signal.SIGINT, signal.SIGTERM)
        if signal.getsignal(number) is signal.default_int_handler
    ]
    for number in numbers:
        signal.signal(number, handle_signal)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.default_int_handler)
