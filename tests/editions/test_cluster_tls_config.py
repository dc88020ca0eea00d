"""Tests for the validation of cluster options before connecting."""

import socket
import subprocess
import sys

import pytest

from pws_desktop.core.errors import PwsError
from pws_desktop.editions.cluster.tls_config import build_cluster_config


@pytest.mark.parametrize(
    "address",
    ["tcp://press.invalid", "192.0.2.1:8786", "tls://127.0.0.1:1", "127.0.0.1.invalid", "0.0.0.0"],
)
def test_remote_scheduler_requires_mutual_tls(address):
    with pytest.raises(PwsError, match="needs mutual TLS"):
        build_cluster_config(address)


@pytest.mark.parametrize("text", ["", "ws://127.0.0.1", "127.0.0.1:x", "tcp://a@127.0.0.1", "[::1"])
def test_invalid_scheduler_address_is_rejected(text):
    with pytest.raises(PwsError, match="not a scheduler’s address"):
        build_cluster_config(text)


def test_loopback_needs_no_certificates():
    assert build_cluster_config("[::1]").address == "tcp://[::1]:8786"
    assert build_cluster_config("localhost:9").address == "tcp://localhost:9"


def test_missing_or_invalid_certificate_is_reported(tmp_path):
    file = tmp_path / "ca.pem"
    with pytest.raises(PwsError, match="needs both"):
        build_cluster_config("127.0.0.1", file)
    with pytest.raises(PwsError, match=r"ca\.pem cannot be used for TLS: No such file"):
        build_cluster_config("127.0.0.1", file, file)
    file.write_text("Hello")
    with pytest.raises(PwsError, match="must be PEM"):
        build_cluster_config("127.0.0.1", file, file)


def test_missing_dask_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(PwsError, match=r"pws-desktop\[cluster\]"):
        build_cluster_config("127.0.0.1")


def test_build_without_scheduler_does_not_import_dask(pws, tmp_path):
    python, *arguments = pws.build_command(
        "edition", "build", "--all-readers", "--out", tmp_path / "out"
    )
    process = subprocess.run(
        [python, "-X", "importtime", *arguments], capture_output=True, check=True
    )
    assert b" dask" not in process.stderr


def test_unreachable_scheduler_fails_without_output(pws, tmp_path):
    with socket.socket() as unused_socket:
        unused_socket.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused_socket.getsockname()[1]}"
        output_directory = tmp_path / "out"
        result = pws(
            "edition", "build", "--all-readers", "--out", output_directory, "--scheduler", address
        )
    assert (result.exit_code, output_directory.exists()) == (1, False)
    assert result.stderr.startswith(f"pws: The scheduler at {address} cannot be used: ")
