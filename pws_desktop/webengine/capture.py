"""Capture a rendered page as MHTML, with the images and styles that it has loaded."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWebEngineCore import QWebEngineDownloadRequest, QWebEnginePage

from pws_desktop.markup.consent import SCRIPT_RULES
from pws_desktop.webengine.scripting import call_script_function

# Reads the MHTML file and deletes it. Returns None if the page could not be saved.
ArchiveReader = Callable[[], bytes | None]


def capture_page(
    page: QWebEnginePage,
    on_captured: Callable[[ArchiveReader], None],
    parent_directory: Path | None = None,
) -> None:
    def on_prepared(_result: object) -> None:
        QTimer.singleShot(0, page, lambda: _save_mhtml(page, on_captured, parent_directory))

    call_script_function(
        page,
        ("consent", "before_capture"),
        "pwsCapture.prepareCapture",
        SCRIPT_RULES,
        on_result=on_prepared,
    )


def _save_mhtml(
    page: QWebEnginePage,
    on_captured: Callable[[ArchiveReader], None],
    parent_directory: Path | None,
) -> None:
    directory = Path(tempfile.mkdtemp(prefix="pws-", dir=parent_directory))
    path = directory / "page.mhtml"
    download_requested = page.profile().downloadRequested

    def read_archive(is_complete: bool) -> bytes | None:
        try:
            return path.read_bytes() if is_complete else None
        finally:
            shutil.rmtree(directory, ignore_errors=True)

    def on_download_requested(download: QWebEngineDownloadRequest) -> None:
        if download.isSavePageDownload() and Path(download.downloadDirectory()) == directory:
            download_requested.disconnect(on_download_requested)
            download.isFinishedChanged.connect(lambda: on_download_finished(download.state()))

    def on_download_finished(state: QWebEngineDownloadRequest.DownloadState) -> None:
        on_captured(
            lambda: read_archive(state is QWebEngineDownloadRequest.DownloadState.DownloadCompleted)
        )

    download_requested.connect(on_download_requested)
    page.save(str(path), QWebEngineDownloadRequest.SavePageFormat.MimeHtmlSaveFormat)
