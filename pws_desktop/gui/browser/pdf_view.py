"""The viewer for saved PDF files."""

from PySide6.QtCore import QBuffer, QDeadlineTimer, QSizeF, QTimer, Signal
from PySide6.QtPdf import QPdfDocument, QPdfSearchModel
from PySide6.QtPdfWidgets import QPdfView
from PySide6.QtWidgets import QWidget

_SEARCH_SLICE_MILLISECONDS = 8


class PdfView(QPdfView):
    match_found = Signal(int, int)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._document = QPdfDocument(self)
        self._buffer = QBuffer(self)
        self._page_sizes: list[QSizeF] = []
        self._search_model = QPdfSearchModel(self)
        self._search_model.setDocument(self._document)
        self._search_model.countChanged.connect(self._show_current_result)
        # Drive the search with a timer, since by default Qt searches only ten pages per second.
        self._search_timer, self._next_page = QTimer(self), 0
        self._search_timer.timeout.connect(self._search_next_pages)
        self.setDocument(self._document)
        self.setSearchModel(self._search_model)
        self.setPageMode(QPdfView.PageMode.MultiPage)
        self.setFrameShape(QPdfView.Shape.NoFrame)

    def show_pdf(self, body: bytes) -> None:
        self._document.close()
        self._buffer.close()
        self._buffer.setData(body)
        self._buffer.open(QBuffer.OpenModeFlag.ReadOnly)
        self._document.load(self._buffer)
        self._page_sizes = []

    def release_resources(self) -> None:
        """Call before destruction, during which the search model emits `countChanged`."""
        self._search_timer.stop()
        self._search_model.countChanged.disconnect(self._show_current_result)
        self._document.close()

    def set_zoom(self, zoom: float) -> None:
        self.setZoomMode(QPdfView.ZoomMode.FitToWidth if zoom == 1 else QPdfView.ZoomMode.Custom)
        self.setZoomFactor(zoom)

    def find_text(self, text: str, *, backward: bool) -> None:
        if text != self._search_model.searchString():
            self.setCurrentSearchResultIndex(-1)
            self._search_model.setSearchString(text)
            self._next_page = 0
            self._search_timer.start()
        self._select_match(self.currentSearchResultIndex() + (-1 if backward else 1))

    def _search_next_pages(self) -> None:
        deadline = QDeadlineTimer(_SEARCH_SLICE_MILLISECONDS)
        while self._search_model.searchString() and self._next_page < self._document.pageCount():
            if deadline.hasExpired():
                return
            self._search_model.resultsOnPage(self._next_page)
            self._next_page += 1
        self._search_timer.stop()
        if not self._search_model.count():
            self.match_found.emit(0, 0)

    def _show_current_result(self) -> None:
        self._select_match(max(self.currentSearchResultIndex(), 0))

    def _select_match(self, index: int) -> None:
        count = self._search_model.count()
        if count:
            self.setCurrentSearchResultIndex(index % count)
            match = self._search_model.resultAtIndex(index % count)
            self._scroll_to(match.page(), match.location().y())
            self.match_found.emit(index % count + 1, count)

    def _scroll_to(self, page: int, y_points: float) -> None:
        """Scroll to `y_points` on `page`. Qt's own navigation only goes to the top of a page."""
        pages = range(self._document.pageCount())
        self._page_sizes = self._page_sizes or [
            self._document.pagePointSize(page_index) for page_index in pages
        ]
        is_fitted = self.zoomMode() is QPdfView.ZoomMode.FitToWidth
        scales = [1 / max(size.width(), 1) if is_fitted else 1 for size in self._page_sizes]
        heights = [
            size.height() * scale for size, scale in zip(self._page_sizes, scales, strict=True)
        ]
        fraction = (sum(heights[:page]) + y_points * scales[page]) / sum(heights)
        bar = self.verticalScrollBar()
        bar.setValue(round(fraction * (bar.maximum() + bar.pageStep()) - bar.pageStep() / 3))
