"""Print an HTML document to PDF, with scripts and network access disabled."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QMarginsF, QObject, QUrl
from PySide6.QtGui import QPageLayout, QPageSize
from PySide6.QtWebEngineCore import QWebEnginePage, QWebEngineProfile, QWebEngineSettings

from pws_desktop.webengine.interceptor import RequestInterceptor

# In millimeters. These override the style sheet's page margins.
_MARGINS = QMarginsF(13, 14, 13, 16)


def print_to_pdf(
    html: str, directory: Path, parent: QObject, on_printed: Callable[[bytes], object]
) -> None:
    """Call `on_printed` with the PDF data, which is empty on failure."""
    # Load from a file, since `setHtml` is limited to 2 MB.
    path = directory / "print.html"
    path.write_bytes(html.encode(errors="replace"))
    profile = QWebEngineProfile(parent)
    profile.setUrlRequestInterceptor(
        RequestInterceptor(lambda _url, _initiator: False, profile, internal_scheme="file")
    )
    page = QWebEnginePage(profile, profile)
    for attribute in (
        QWebEngineSettings.WebAttribute.JavascriptEnabled,
        QWebEngineSettings.WebAttribute.LocalContentCanAccessFileUrls,
    ):
        page.settings().setAttribute(attribute, False)
    page_size = QPageSize(QPageSize.PageSizeId.A4)
    layout = QPageLayout(
        page_size, QPageLayout.Orientation.Portrait, _MARGINS, QPageLayout.Unit.Millimeter
    )

    def on_loaded(has_loaded: bool) -> None:
        if has_loaded:
            page.printToPdf(lambda pdf: on_printed(bytes(pdf.data())), layout)
        else:
            on_printed(b"")

    page.renderProcessTerminated.connect(lambda: on_printed(b""))
    page.loadFinished.connect(on_loaded)
    page.load(QUrl.fromLocalFile(path))
