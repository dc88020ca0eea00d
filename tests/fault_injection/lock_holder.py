"""Another program with a connection to a space."""

import subprocess
import sys
from contextlib import contextmanager

HOLDER = """
import os, sqlite3, sys
connection = sqlite3.connect(sys.argv[1], autocommit=True)
connection.executescript(sys.argv[2])
print("held", flush=True)
sys.stdin.read()
os._exit(0)
"""


@contextmanager
def hold_connection(directory, script):
    """Run `script` in another process, which ends without a checkpoint."""
    command = [sys.executable, "-S", "-c", HOLDER, directory / "space.db", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        yield
