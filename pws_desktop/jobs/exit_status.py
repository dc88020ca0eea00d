"""Describe how a child process ended."""

import signal

from pws_desktop.core.i18n import _


def describe_exit_status(status: int | None) -> str:
    """`status` is negative for a signal, and None if the process is still running."""
    if status is None:
        return _("it stopped answering")
    if status >= 0 or -status not in signal.valid_signals():
        return _("exit status {status}").format(status=status)
    if -status == getattr(signal, "SIGKILL", None):
        return _("it was killed, perhaps for lack of memory")
    return _("signal {number}, {name}").format(number=-status, name=signal.strsignal(-status))
