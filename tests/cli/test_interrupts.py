import signal

import pytest

from pws_desktop.cli.interrupts import call_on_interrupt


def test_callback_runs_before_keyboard_interrupt_and_handler_is_restored():
    calls = []
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), call_on_interrupt(lambda: calls.append("called")):
            signal.raise_signal(signal.SIGINT)
        assert calls == ["called"]
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, previous_handler)
