"""Run one command as a user whom file modes bind, or with a limit on the size of files."""

import ctypes
import os
import resource
import sys

from pws_desktop.cli.main import main

_CAPABILITY_VERSION_3 = 0x20080522


def drop_capabilities():
    """Unlike `setuid`, this leaves root's own files, such as the checkout, readable."""
    header, empty_sets = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)()
    libc = ctypes.CDLL(None)
    # SECBIT_NOROOT and SECBIT_NO_SETUID_FIXUP, or `access` and `exec` would restore them.
    libc.prctl(28, 0b101, 0, 0, 0)
    assert libc.capset(header, empty_sets) == 0


if __name__ == "__main__":
    if os.geteuid() == 0:
        drop_capabilities()
    if limit := int(sys.argv[1]):
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    sys.exit(main(sys.argv[2:]))
