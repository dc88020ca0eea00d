"""A Dask cluster on loopback, started with the commands in docs/cluster.md.

Run as a script, this is `dask` with an audit hook that rejects non-loopback sockets.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

WORKER_LOCATIONS = {
    "rennes": "Rennes, Brittany, France",
    "munich": "Munich, Bavaria, Germany",
    "leeds": "Leeds, Yorkshire, United Kingdom",
}
MAIN_WORKER = "munich"
_LOOPBACK_OPTIONS = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
_TIMEOUT_SECONDS = 80


class ClusterProcesses:
    """A scheduler and its workers. `tls` is (CA file, certificate and key file)."""

    def __init__(self, directory, tls=None):
        self.directory, self.tls, self.processes = directory, tls, {}
        self._tls_options = ("--tls-ca-file", tls[0], "--tls-cert", tls[1]) if tls else ()
        self._scheduler_file = directory / "scheduler.json"

    def start(self, workers):
        self._spawn_process("scheduler", ["scheduler", "--port", "0"])
        for name in workers:
            self.add_worker(name)
        self.wait_for_workers(workers)

    def add_worker(self, name):
        arguments = ["worker", "--name", name, "--nthreads", "1", "--no-nanny"]
        arguments += ["--preload", "pws_desktop.editions.cluster.worker"]
        arguments += ["--local-directory", self.directory]
        self._spawn_process(
            name,
            arguments,
            PWS_WORKER_PLACE=WORKER_LOCATIONS[name],
            PWS_WORKER_MAIN=str(int(name == MAIN_WORKER)),
        )

    def wait_for_workers(self, workers):
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        for name in workers:
            while "Registered to" not in (log := (self.directory / f"{name}.log").read_text()):
                assert self.processes[name].poll() is None, log
                assert time.monotonic() < deadline, log
                time.sleep(0.05)
        self.address = json.loads(self._scheduler_file.read_text())["address"]

    def kill_process(self, name):
        process = self.processes.pop(name)
        process.kill()
        process.wait()

    def _spawn_process(self, name, arguments, **environment):
        command = [
            sys.executable,
            "-P",
            __file__,
            *arguments,
            *_LOOPBACK_OPTIONS,
            *self._tls_options,
        ]
        with (self.directory / f"{name}.log").open("w") as log:
            self.processes[name] = subprocess.Popen(
                list(map(str, [*command, "--scheduler-file", self._scheduler_file])),
                stdout=log,
                stderr=log,
                env=os.environ | environment | {"PYTHONPATH": str(Path(__file__).parents[1])},
            )


@contextmanager
def run_cluster(directory, workers=tuple(WORKER_LOCATIONS), tls=None):
    cluster = ClusterProcesses(directory, tls)
    try:
        cluster.start(workers)
        yield cluster
    finally:
        for name in list(cluster.processes):
            cluster.kill_process(name)


def _reject_non_loopback_sockets(event, arguments):
    has_address = event in ("socket.bind", "socket.connect", "socket.sendto")
    if (
        has_address
        and isinstance(arguments[1], tuple)
        and arguments[1][0] not in _LOOPBACK_ADDRESSES
    ):
        raise RuntimeError(f"{event} on a non-loopback address: {arguments[1]}")


_LOOPBACK_ADDRESSES = "127.0.0.1", "::1"

if __name__ == "__main__":
    sys.addaudithook(_reject_non_loopback_sockets)
    from dask.__main__ import main

    main()
