"""Show Subscribe when the current page is, or links to, an unsubscribed feed."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QToolButton

from pws_desktop.core.url import Url
from pws_desktop.gui.browser.browser_tab import BrowserTab
from pws_desktop.gui.browser.history import HistoryEntry
from pws_desktop.gui.common.session import Session
from pws_desktop.gui.common.task_pool import LatestTaskRunner
from pws_desktop.models.changes import Change
from pws_desktop.models.page_versions import DocumentType, Resource


class FeedDetector(QObject):
    """Shows `button` if the tab that `get_tab` returns has feeds to subscribe to."""

    # The feed URLs, and the URL of the page that links to them.
    subscribe_requested = Signal(object, object)

    def __init__(
        self, session: Session, button: QToolButton, get_tab: Callable[[], BrowserTab]
    ) -> None:
        super().__init__(button)
        self._session, self._space = session, session.space
        self._button, self._get_tab = button, get_tab
        self._detect_runner = LatestTaskRunner(session.read_tasks)
        self._history_entry: HistoryEntry | None = None
        self._urls: list[Url] = []
        button.clicked.connect(self._request_subscription)
        session.changed.connect(self._on_data_changed)

    def detect_feeds(self) -> None:
        history_entry, web_view = self._get_tab().history_entry, self._get_tab().web_view
        if history_entry is None:
            return
        if history_entry.version and history_entry.version.document_type is not DocumentType.PDF:
            self._detect_runner.run(
                partial(self._find_feeds_in_version, history_entry.version.id),
                partial(self._show_feeds, history_entry),
            )
        elif web_view and self._get_tab().is_showing_live_page:
            from pws_desktop.webengine.scripting import ISOLATED_WORLD, load_script

            on_markup = partial(self._find_feeds_in_markup, history_entry)
            web_view.call_when_loaded(
                lambda page, _url: page.runJavaScript(
                    load_script("feeds"), ISOLATED_WORLD, on_markup
                )
            )
        elif history_entry.version is None:
            self._find_feeds_in_markup(history_entry, "")

    def detect_feeds_if_navigated(self) -> None:
        if self._get_tab().history_entry != self._history_entry:
            self._history_entry = self._get_tab().history_entry
            self._button.hide()
            self.detect_feeds()

    def _on_data_changed(self, change: Change) -> None:
        if Change.FEEDS in change and self._button.isVisible():
            self.detect_feeds()

    def _find_feeds_in_markup(self, history_entry: HistoryEntry, markup: object) -> None:
        if isinstance(markup, str) and not self._session.cancel_event.is_set():
            page = Resource(
                history_entry.url, "text/html; charset=utf-8", markup.encode(errors="replace")
            )
            self._detect_runner.run(
                partial(self._space.feeds.find_unsubscribed_feeds, page),
                partial(self._show_feeds, history_entry),
            )

    def _find_feeds_in_version(self, version_id: int) -> list[Url]:
        page = self._space.viewer.get_body(version_id)
        return self._space.feeds.find_unsubscribed_feeds(page) if page else []

    def _show_feeds(self, history_entry: HistoryEntry, urls: list[Url]) -> None:
        if history_entry == self._get_tab().history_entry:
            self._urls = urls
            self._button.setVisible(bool(urls))

    def _request_subscription(self) -> None:
        if self._history_entry:
            self.subscribe_requested.emit(self._urls, self._history_entry.url)
