import hashlib
import os
import socket
from threading import Event

import pytest

from pws_desktop.core.errors import OperationCancelled, PwsError
from pws_desktop.network.model_download import install_model
from pws_desktop.text.model_files import REPOSITORY, REVISION, ModelFile, find_installed_model

BODIES = {"words.json": b"{}", "onnx/net.onnx": bytes(300_000)}
FILES = [
    ModelFile(path, len(body), hashlib.sha256(body).hexdigest()) for path, body in BODIES.items()
]
LARGE_FILE_PATH = f"/{REPOSITORY}/resolve/{REVISION}/onnx/net.onnx"


@pytest.fixture(autouse=True)
def models_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("PWS_MODEL_DIR", str(tmp_path))
    return tmp_path


@pytest.fixture(autouse=True)
def loopback_only_dns(dns_records, monkeypatch):
    """Stub DNS for the hub client, which resolves even IP literals, unlike our HTTP client."""

    def getaddrinfo(host, port, *_arguments, **_options):
        assert host == "127.0.0.1"
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (host, port))]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)


def serve_model_files(site, revision=REVISION):
    for path, body in BODIES.items():
        site.put(f"/{REPOSITORY}/resolve/{revision}/{path}", body)


def install_from_site(site, *arguments):
    return install_model(*arguments, endpoint=site.origin, files=FILES)


def send_truncated_response(request):
    request.send_reply(b"abc", headers={"Content-Length": 300_000})
    request.close_connection = True


def test_model_is_downloaded_once_with_progress_and_without_token(site, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "not-to-be-sent")
    serve_model_files(site)
    reports = []
    directory = install_from_site(site, lambda *report: reports.append(report))
    assert (directory / "net.onnx").read_bytes() == BODIES["onnx/net.onnx"]
    assert reports[-1] == (300_002, 300_002)
    assert install_from_site(site) == directory
    assert len(site.requests) == 2
    assert "not-to-be-sent" not in str(site.requests)


def test_download_falls_back_to_main_branch(site):
    serve_model_files(site, "main")
    assert (install_from_site(site) / "net.onnx").exists()


@pytest.mark.parametrize(
    "handler",
    [
        send_truncated_response,
        lambda request: request.send_reply(status=503),
        lambda request: request.send_reply(status=404),
        lambda request: request.send_reply(b"x" * 300_000),
        lambda request: request.send_reply(bytes(900_000)),
    ],
)
def test_failed_download_changes_nothing_and_can_be_retried(site, models_directory, handler):
    serve_model_files(site)
    site.add_route(LARGE_FILE_PATH, handler)
    with pytest.raises(PwsError, match="could not be downloaded"):
        install_from_site(site)
    assert not list(models_directory.iterdir())
    serve_model_files(site)
    assert (install_from_site(site) / "net.onnx").exists()


def test_cancelled_download_changes_nothing(site, models_directory):
    serve_model_files(site)
    cancel_event = Event()
    with pytest.raises(OperationCancelled):
        install_from_site(
            site,
            lambda downloaded_bytes, _total: downloaded_bytes > 2 and cancel_event.set(),
            cancel_event,
        )
    assert not list(models_directory.iterdir())


def test_corrupt_file_is_replaced_and_stale_temp_directory_is_removed(site, models_directory):
    serve_model_files(site)
    directory = install_from_site(site)
    (directory / "words.json").write_text("[]")
    stale_directory = models_directory / ".pws-download-old"
    stale_directory.mkdir()
    os.utime(stale_directory, (0, 0))
    install_from_site(site)
    assert (directory / "words.json").read_text() == "{}"
    assert list(models_directory.iterdir()) == [directory]


def test_unwritable_model_directory_is_reported(site, models_directory, monkeypatch):
    (models_directory / "file").touch()
    monkeypatch.setenv("PWS_MODEL_DIR", str(models_directory / "file"))
    with pytest.raises(PwsError, match="could not be saved"):
        install_from_site(site)


def test_model_is_found_only_in_configured_directory(model_directory, monkeypatch):
    assert find_installed_model() is None
    monkeypatch.setenv("PWS_MODEL_DIR", str(model_directory.parent))
    assert find_installed_model() == model_directory
