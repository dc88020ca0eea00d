"""One browser tab: a history, and the views that display its current entry."""

from collections.abc import Callable
from copy import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLabel, QPushButton, QStackedWidget, QWidget

from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.gui.browser.history import HistoryEntry, NavigationHistory
from pws_desktop.gui.browser.profile_manager import ProfileManager
from pws_desktop.gui.common.session import Session
from pws_desktop.gui.common.task_pool import LatestTaskRunner
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.models.changes import Change
from pws_desktop.models.page_versions import DocumentType, Resource, ViewMode
from pws_desktop.models.pages import PageListEntry

if TYPE_CHECKING:
    from pws_desktop.gui.browser.pdf_view import PdfView
    from pws_desktop.gui.browser.web_view import WebView


class BrowserTab(QStackedWidget):
    """Displays a live page, a saved version or a message. It uses no action of the window."""

    # Emitted whenever `history_entry`, `entry` or the current view may have changed.
    navigated = Signal()
    # Emitted for an explicit open request, not when a page navigates by itself.
    open_requested = Signal()
    hint_changed = Signal(str)
    # A web page or a PDF has been loaded.
    web_page_loaded = Signal()
    pdf_loaded = Signal()
    # The URL has turned out to be a file, which is not displayed.
    download_detected = Signal()
    # The number of the current match, and the match count.
    match_found = Signal(int, int)
    online_requested = Signal()
    save_requested = Signal()

    message: QWidget
    message_title: QLabel
    message_text: QLabel
    message_button: QPushButton

    def __init__(self, session: Session, profiles: ProfileManager, parent: QWidget) -> None:
        super().__init__(parent)
        load_form(self, "browser_tab")
        self._session, self._profiles = session, profiles
        self._open_runner, self._lookup_runner, self._hint_runner = (
            LatestTaskRunner(session.read_tasks) for _index in range(3)
        )
        self._history = NavigationHistory()
        self._recovery_action: Callable[[], object] | None = None
        self._entry: PageListEntry | None = None
        self._entry_url_key = ""
        self.web_view: WebView | None = None
        self._pdf_view: PdfView | None = None
        self._views: list[WebView | PdfView] = []
        self._zoom = 1.0
        # Whether the next saved version opens in reader mode.
        self.prefers_reader_mode = False
        # Otherwise adding the web view later would recreate the native window.
        self.setAttribute(Qt.WidgetAttribute.WA_NativeWindow)
        self.message_button.clicked.connect(
            lambda: self._recovery_action and self._recovery_action()
        )
        session.changed.connect(self._on_data_changed)
        self.show_message("", _("Choose a page to read it here."))

    @property
    def history_entry(self) -> HistoryEntry | None:
        return self._history.current

    @property
    def entry(self) -> PageListEntry | None:
        """The stored page at `history_entry`. After a navigation, None until it is looked up."""
        history_entry = self.history_entry
        return (
            self._entry if history_entry and history_entry.url.key == self._entry_url_key else None
        )

    @property
    def is_showing_web_view(self) -> bool:
        return self.web_view is not None and self.currentWidget() is self.web_view

    @property
    def is_showing_live_page(self) -> bool:
        return self.is_showing_web_view and self.web_view is not None and self.web_view.is_live

    def open_page(self, page_id: int, *, condition: Callable[[], bool] = lambda: True) -> None:
        """Open a page, if `condition` still holds when its lookup completes."""

        def open_entries(entries: list[PageListEntry]) -> None:
            if entries and condition():
                self._open_saved_or_live(entries[0].page.url, entries[0])

        self._open_runner.run(
            partial(self._session.space.pages.list_entries, [page_id]), open_entries
        )

    def open_url(self, url: Url) -> None:
        """Open the saved version of `url`, or the live page if there is none."""
        self._open_runner.run(
            partial(self._find_entry, url), partial(self._open_saved_or_live, url)
        )

    def open(self, history_entry: HistoryEntry, *, force_reload: bool = False) -> None:
        self.open_requested.emit()
        if (
            force_reload
            or history_entry != self.history_entry
            or self.currentWidget() is self.message
        ):
            self._history.save_scroll_offset(self.web_view.scroll_offset if self.web_view else 0)
            self._history.push(
                history_entry, self.web_view.get_back_urls() if self.web_view else ()
            )
            self.load_history_entry()

    def show_message(
        self,
        title: str,
        text: str,
        button_text: str = "",
        recovery_action: Callable[[], object] | None = None,
    ) -> None:
        self._recovery_action = recovery_action
        self.message_title.setText(title)
        self.message_text.setText(text)
        self.message_button.setText(button_text)
        self.message_button.setVisible(recovery_action is not None)
        self._set_current_widget(self.message)

    def release_resources(self) -> None:
        while self._views:
            self._views.pop().release_resources()
        self.web_view = self._pdf_view = None

    def can_navigate(self, *, forward: bool) -> bool:
        has_page_history = self.web_view is not None and self.web_view.can_navigate(forward)
        return has_page_history or self._history.can_navigate(forward)

    def navigate_history(self, *, forward: bool) -> None:
        if self.web_view and self.web_view.can_navigate(forward):
            (self.web_view.forward if forward else self.web_view.back)()
        else:
            self._history.save_scroll_offset(self.web_view.scroll_offset if self.web_view else 0)
            self._history.navigate_history(forward)
            self.load_history_entry()
            if self.web_view and self.history_entry:
                self.web_view.scroll_when_loaded(self.history_entry.scroll_offset)

    def toggle_live_page(self) -> None:
        if self.history_entry and self.history_entry.version:
            self.open(HistoryEntry(self.history_entry.url))
        elif self.history_entry:
            self._open_saved_or_live(self.history_entry.url, self.entry)

    def toggle_reader_mode(self) -> None:
        if self.history_entry and self.history_entry.version:
            view = (
                ViewMode.PAGE
                if self.history_entry.view_mode is ViewMode.READING
                else ViewMode.READING
            )
            self._history.current = replace(self.history_entry, view_mode=view)
            self.load_history_entry()

    def set_zoom(self, zoom: float) -> None:
        self._zoom = zoom
        for view in self._views:
            view.set_zoom(zoom)

    def find_text(self, text: str, *, backward: bool) -> None:
        for view in self._views:
            if view.isVisible():
                view.find_text(text, backward=backward)

    def load_history_entry(self) -> None:
        history_entry, space = self.history_entry, self._session.space
        if history_entry is None:
            return
        if history_entry.version is None and self._session.settings.offline:
            self._show_failure("")
        elif history_entry.version is None:
            self._show_web_view(lambda web_view: web_view.show_live(history_entry.url))
        elif (
            history_entry.version.document_type is DocumentType.PDF
            and history_entry.view_mode is ViewMode.PAGE
        ):
            self.show_message("", _("Loading…"))
            self._open_runner.run(
                partial(space.viewer.get_body, history_entry.version.id),
                partial(self._show_pdf, history_entry),
            )
        else:
            version_id = history_entry.version.id
            self._show_web_view(
                lambda web_view: web_view.show_version(
                    version_id, history_entry.view_mode, history_entry.url.fragment
                )
            )
        self._refresh_entry(is_visit=True)

    def _find_entry(self, url: Url) -> PageListEntry | None:
        pages = self._session.space.pages
        page = pages.find_by_url(url)
        return next(iter(pages.list_entries([page.id])), None) if page else None

    def _open_saved_or_live(self, url: Url, entry: PageListEntry | None) -> None:
        self._entry, self._entry_url_key = entry, url.key
        version = entry.page.version if entry else None
        is_reading = self.prefers_reader_mode
        self.open(
            HistoryEntry(
                url, version, ViewMode.READING if version and is_reading else ViewMode.PAGE
            )
        )

    def _show_web_view(self, load: Callable[[WebView], None]) -> None:
        if self.web_view is None:
            from pws_desktop.gui.browser.web_view import WebView

            self.web_view = WebView(self._session, self._profiles, self)
            self.web_view.navigated.connect(self._on_url_changed)
            self.web_view.link_clicked.connect(self.open_url)
            self.web_view.link_hovered.connect(self._on_link_hovered)
            self.web_view.load_failed.connect(self._show_failure)
            self.web_view.crashed.connect(self._show_crash)
            self.web_view.loadFinished.connect(self.web_page_loaded)
            self.web_view.download_requested.connect(self._show_download_prompt)
            self._add_view(self.web_view)
        # Load first: a view that is shown without a page creates one in the default profile, which
        # has no request interceptor.
        load(self.web_view)
        self._set_current_widget(self.web_view)

    def _show_pdf(self, history_entry: HistoryEntry, resource: Resource | None) -> None:
        if self._pdf_view is None:
            from pws_desktop.gui.browser.pdf_view import PdfView

            self._pdf_view = PdfView(self)
            self._add_view(self._pdf_view)
        if resource and history_entry == self.history_entry:
            self._pdf_view.show_pdf(resource.body)
            self._set_current_widget(self._pdf_view)
            self.pdf_loaded.emit()

    def _add_view(self, view: WebView | PdfView) -> None:
        view.match_found.connect(self.match_found)
        view.set_zoom(self._zoom)
        self._views.append(view)
        self.addWidget(view)

    def _set_current_widget(self, widget: QWidget) -> None:
        self.setCurrentWidget(widget)
        self.hint_changed.emit("")
        if self.web_view and widget is not self.web_view:
            self.web_view.close_page()
        self.navigated.emit()

    def _show_crash(self, reason: str) -> None:
        self.show_message(reason, "", _("Try Again"), self.load_history_entry)

    def _show_failure(self, reason: str) -> None:
        if self.history_entry and self.history_entry.version:
            self.show_message(_("This copy cannot be shown"), _("It was deleted, or is damaged."))
        elif self._session.settings.offline:
            text = _("This page is on the live web, and you are working offline.")
            self.show_message(
                _("Not available offline"),
                text,
                _("Go Online"),
                self.online_requested.emit,
            )
        else:
            text = _("The site is down, or there is no network. ({reason})").format(reason=reason)
            self.show_message(
                _("The live page did not load"), text, _("Try Again"), self.load_history_entry
            )

    def _show_download_prompt(self, url: Url) -> None:
        self._history.push(
            HistoryEntry(url), self.web_view.get_back_urls() if self.web_view else ()
        )
        text = _("PDF and text files can be kept and read here. For others, use your browser.")
        self.show_message(_("This address is a file"), text, _("Keep"), self.save_requested.emit)
        self._refresh_entry(is_visit=False)
        self.download_detected.emit()

    def _on_url_changed(self, url: Url | None) -> None:
        """Update the history after the live page has navigated or finished loading."""
        if (
            url
            and self.history_entry
            and self.history_entry.version is None
            and url != self.history_entry.url
        ):
            self._history.current = HistoryEntry(url)
            self._refresh_entry(is_visit=True)
        self.navigated.emit()

    def _on_data_changed(self, change: Change) -> None:
        if change & (Change.PAGES | Change.INTERESTS):
            self._refresh_entry(is_visit=False)
        if Change.SETTINGS in change and self.history_entry and self.history_entry.version is None:
            is_offline = self._session.settings.offline
            if is_offline and self.is_showing_live_page:
                self._show_failure("")
            elif not is_offline and self.message_button.text() == _("Go Online"):
                self.message_button.setText("")
                self.load_history_entry()

    def _refresh_entry(self, *, is_visit: bool) -> None:
        def on_entry_loaded(history_entry: HistoryEntry, entry: PageListEntry | None) -> None:
            if history_entry == self.history_entry:
                self._entry, self._entry_url_key = entry, history_entry.url.key
                self.navigated.emit()
            if entry and is_visit:
                self._session.write_tasks.run(
                    partial(self._session.space.pages.record_visit, entry.page.id)
                )

        if self.history_entry:
            self._lookup_runner.run(
                partial(self._find_entry, self.history_entry.url),
                partial(on_entry_loaded, self.history_entry),
            )

    def _on_link_hovered(self, url: Url | None) -> None:
        def emit_hint(entry: PageListEntry | None) -> None:
            if entry and entry.page.version:
                self.hint_changed.emit(
                    _("Saved copy: {title}").format(title=entry.page.display_title)
                )
            else:
                self.hint_changed.emit(
                    _("Leads to the live web: {url}").format(url=url) if url else ""
                )

        is_saved_version = self.history_entry is not None and self.history_entry.version is not None
        self._hint_runner.run(
            lambda: self._find_entry(url) if url and is_saved_version else None, emit_hint
        )
