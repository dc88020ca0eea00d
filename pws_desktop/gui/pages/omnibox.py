"""The combined search and URL bar."""

import re
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QEvent, QModelIndex, QObject, QRect, QStringListModel, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCompleter, QLineEdit, QListView, QStyledItemDelegate, QWidget

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.gui.browser.browser_pane import BrowserPane
from pws_desktop.gui.browser.history import HistoryEntry
from pws_desktop.gui.common.action_ids import ActionId
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.messages import show_message_box
from pws_desktop.gui.common.task_pool import LatestTaskRunner
from pws_desktop.gui.pages.page_list import PageList
from pws_desktop.models.page_versions import DocumentType
from pws_desktop.models.queries import Snippet

_URL_PATTERN = re.compile(r"^(https?://|www\.)|\.(com|org|net|edu|gov|io)$|[./]\w*/|:\d+", re.I)
_POPUP_WIDTH = 320


class Omnibox(QObject):
    search_started = Signal()

    def __init__(
        self, context: GuiContext, line_edit: QLineEdit, page_list: PageList, browser: BrowserPane
    ) -> None:
        super().__init__(line_edit)
        self._line_edit, self._page_list, self._browser = line_edit, page_list, browser
        self._session, self._completions = context.session, context.session.space.completions
        context.actions.connect_actions(
            {
                ActionId.SEARCH: self._focus_input,
                ActionId.CLEAR_SEARCH_HISTORY: lambda: self._session.write_tasks.run(
                    self._completions.clear_history
                ),
            }
        )
        self._line_edit.textEdited.connect(self._on_text_edited)
        self._line_edit.returnPressed.connect(self._on_return_pressed)
        self._line_edit.installEventFilter(self)
        page_list.search_ended.connect(self.end_search)
        browser.navigated.connect(self._show_url)
        page_list.search_suggested.connect(self.run_search)
        page_list.table.page_selected.connect(self._save_query)
        page_list.table.page_selected.connect(self._find_in_pdf)
        self._completion_runner = LatestTaskRunner(self._session.read_tasks)
        self.completions = QStringListModel(self)
        self._completer = QCompleter(self.completions, self)
        self._completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self._completer.setWidget(self._line_edit)
        self._popup = QListView()
        self._popup.setObjectName("completions")
        self._completer.setPopup(self._popup)
        self._popup.setItemDelegate(QStyledItemDelegate(self._popup))
        self._completer.activated.connect(self.run_search)
        self._on_text_edited(self._line_edit.text())

    def run_search(self, text: str) -> None:
        self.search_started.emit()
        self._line_edit.setText(text)
        self._page_list.update_request(query=text, is_typing=False)
        self._save_query()

    def end_search(self) -> None:
        if self._page_list.request.query or self._page_list.request.similar_to:
            self._page_list.update_request(query="", similar_to=None)
        self._line_edit.setModified(False)
        self._show_url()

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.FocusIn and not self._line_edit.isModified():
            # Defer until the click that gave the focus has positioned the cursor.
            QTimer.singleShot(0, self, self._select_url)
        elif isinstance(event, QKeyEvent) and event.type() is QEvent.Type.KeyPress:
            if event.key() == Qt.Key.Key_Escape:
                self.end_search()
                self._line_edit.selectAll()
                return True
            if event.key() == Qt.Key.Key_Down and not self._popup.isVisible():
                self._page_list.table.select_first()
                return True
        return False

    def _focus_input(self) -> None:
        self._line_edit.setFocus()
        self._line_edit.selectAll()

    def _select_url(self) -> None:
        if not self._line_edit.isModified():
            self._line_edit.selectAll()

    def _on_text_edited(self, text: str) -> None:
        is_url = text.lstrip().lower().startswith(("http://", "https://"))
        if text.strip() and not is_url:
            self.search_started.emit()
        self._page_list.update_request(query="" if is_url else text, is_typing=True)
        self._completion_runner.run(
            lambda: self._completions.list_completions(text) if text.strip() and not is_url else [],
            partial(self._show_completions, text),
        )

    def _show_completions(self, text: str, completions: list[str]) -> None:
        self.completions.setStringList(completions)
        is_typing = (
            self._page_list.request.is_typing
            and self._line_edit.hasFocus()
            and self._line_edit.text() == text
        )
        if completions and is_typing:
            # Right-align the popup, so that it does not cover the results.
            left = max(self._line_edit.width() - _POPUP_WIDTH, 0)
            self._completer.complete(QRect(left, 0, _POPUP_WIDTH, self._line_edit.height()))
            self._popup.setCurrentIndex(QModelIndex())
        else:
            self._popup.hide()

    def _save_query(self) -> None:
        if self._page_list.request.is_search:
            self._session.write_tasks.run(
                partial(self._completions.record_search, self._page_list.request.query)
            )

    def _find_in_pdf(self, page_id: int) -> None:
        """Scroll a PDF search result to the matched text."""
        row = self._page_list.table.page_model.get_cached_row(page_id)
        if (
            row
            and row.snippet.match_spans
            and (version := row.entry.page.version)
            and version.document_type is DocumentType.PDF
        ):
            self._browser.find_bar.search_for(_find_longest_match(row.snippet))

    def _on_return_pressed(self) -> None:
        text = self._line_edit.text().strip()
        if self._popup.isVisible() and self._popup.currentIndex().isValid():
            return  # The completer will search for the selected item.
        # Ambiguous text such as "os.path" is a search if it has results, and otherwise a URL.
        if " " not in text and (
            _URL_PATTERN.search(text) or not self._page_list.table.page_model.lines
        ):
            with suppress(PwsError):
                self._browser.open(HistoryEntry(Url.from_user_input(text)))
                self.end_search()
                self._browser.setFocus()
                if self._browser.web_view:
                    self._browser.web_view.call_when_loaded(
                        lambda _page, _url: self._focus_web_view()
                    )
                return
        self.run_search(text)

    def _focus_web_view(self) -> None:
        """Focus the loaded page, unless the focus has moved elsewhere."""
        if self._browser.web_view and self._browser.hasFocus():
            self._browser.web_view.setFocus()

    def _show_url(self) -> None:
        is_editing = self._line_edit.hasFocus() and self._line_edit.isModified()
        if not self._page_list.request.is_search and not is_editing:
            history_entry = self._browser.history_entry
            if (text := str(history_entry.url) if history_entry else "") != self._line_edit.text():
                self._line_edit.setText(text)
                self._line_edit.setCursorPosition(0)
                if self._line_edit.hasFocus():
                    self._line_edit.selectAll()


def _find_longest_match(snippet: Snippet) -> str:
    """Return the longest run of highlighted words separated only by whitespace."""
    runs: list[tuple[int, int]] = []
    for start, end in snippet.match_spans:
        is_adjacent = runs and not snippet.text[runs[-1][1] : start].strip()
        runs.append((runs.pop()[0] if is_adjacent else start, end))
    return max((snippet.text[start:end] for start, end in runs), key=len)


def show_search_help(parent: QWidget) -> None:
    examples = {
        "solar battery": _("pages with any of the words, the best first"),
        '"heat pump"': _("the phrase"),
        "solar AND (roof OR wall) NOT eclipse": _("all, either, and none"),
        "solar -eclipse": _("without a word"),
        "invert*": _("words that begin so"),
        "title:winter": _("a word in the title"),
        "site:example.org": _("pages of a site"),
        'domain:"Solar power"': _("pages of a domain"),
        "added:[2026-03 TO 2026-06]   kept:>2026": _("by date"),
    }
    show_message_box(
        parent,
        _("How to search"),
        "\n\n".join(f"{text}\n    {description}" for text, description in examples.items()),
    )
