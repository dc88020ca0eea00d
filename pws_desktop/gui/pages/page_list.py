"""The middle pane, which lists a domain's pages or search results."""

import time
from collections.abc import Callable
from copy import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QComboBox, QFrame, QLabel, QToolButton, QWidget

from pws_desktop.core.i18n import _
from pws_desktop.gui.common.action_ids import ActionId
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.messages import escape_menu_text
from pws_desktop.gui.common.task_pool import LatestTaskRunner
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.gui.pages.list_loader import (
    PageListContent,
    PageListRequest,
    PageOrderCache,
    load_page_list,
)
from pws_desktop.gui.pages.page_model import PageListModel
from pws_desktop.gui.pages.page_table import PageTable
from pws_desktop.models.changes import Change
from pws_desktop.models.pages import PageGrouping, PageListEntry, PageOrder
from pws_desktop.text.sanitization import sanitize_line

# Throttle: after a reload, wait this multiple of its duration before the next one.
_THROTTLE_FACTOR = 4
_MAX_THROTTLE_SECONDS = 1.5


class PageList(QFrame):
    search_ended = Signal()
    search_suggested = Signal(str)

    heading: QLabel
    subheading: QLabel
    seed_button: QToolButton
    clear_button: QToolButton
    grouping: QComboBox
    order: QComboBox
    suggestion_button: QToolButton
    table: PageTable
    empty_state: QWidget
    empty_text: QLabel

    def __init__(self, context: GuiContext, parent: QWidget, request: PageListRequest) -> None:
        super().__init__(parent)
        load_form(self, "page_list", PageTable)
        self._session = context.session
        self._load_runner = LatestTaskRunner(context.session.read_tasks)
        self._blocking_runner = LatestTaskRunner(context.session.read_tasks)
        self._order_cache = PageOrderCache(context.session.space)
        self._correction = ""
        self._next_reload_at = 0.0
        self._reload_timer = QTimer(self, singleShot=True)
        self._reload_timer.timeout.connect(self.reload_pages)
        self.request = request
        self.get_current_entry: Callable[[], PageListEntry | None] = lambda: None
        self._displayed_request: PageListRequest | None = None
        self.table.set_page_model(PageListModel(context.session.read_tasks, self))
        self.order.setCurrentIndex(list(PageOrder).index(request.order))
        self.order.activated.connect(
            lambda index: self.update_request(order=list(PageOrder)[index])
        )
        self.seed_button.clicked.connect(context.actions.get_action(ActionId.SEED_DOMAIN).trigger)
        self.clear_button.clicked.connect(self.search_ended)
        self.grouping.activated.connect(
            lambda index: self.update_request(grouping=[None, *PageGrouping][index])
        )
        self.suggestion_button.clicked.connect(lambda: self.search_suggested.emit(self._correction))
        duplicates_action = context.actions.get_action(ActionId.SHOW_DUPLICATES)
        context.actions.connect_action(
            ActionId.SHOW_DUPLICATES,
            lambda: self.update_request(shows_duplicates=duplicates_action.isChecked()),
        )
        self.empty_state.hide()
        self._session.changed.connect(self._on_data_changed)
        self._show_header()

    def update_request(self, **changes: Any) -> None:
        """Replace the `PageListRequest` fields given in `changes`, and reload."""
        self.request = replace(self.request, **changes)
        # Do not update the anchor whenever a page opens, or each click would reorder the rows.
        if changes.keys() & {"order", "domain_id"}:
            is_global_pagerank = (
                self.request.order is PageOrder.PAGERANK and self.request.domain_id is None
            )
            entry = self.get_current_entry() if is_global_pagerank else None
            self.request = replace(self.request, anchor_page=entry.page if entry else None)
        self._show_header()
        self.reload_pages()

    def _on_data_changed(self, change: Change) -> None:
        if change & (Change.DOMAINS | Change.INTERESTS):
            self._show_header()
            self.reload_pages()
        elif Change.PAGES in change or (Change.JOBS in change and self.empty_state.isVisible()):
            self._reload_timer.start(
                max(round(1000 * (self._next_reload_at - time.monotonic())), 0)
            )

    def reload_pages(self, *, blocking: bool = False) -> None:
        """Reload. A `blocking` load may wait for the model or PageRank, so it has its own
        runner.
        """
        request, started_at = self.request, time.monotonic()
        first_visible = (
            self.table.get_first_visible_row() if request == self._displayed_request else 0
        )

        def on_loaded(content: PageListContent) -> None:
            now = time.monotonic()
            self._next_reload_at = now + min(
                _THROTTLE_FACTOR * (now - started_at), _MAX_THROTTLE_SECONDS
            )
            if request == self.request or not blocking:
                self._show_content(request, content)

        self._reload_timer.stop()
        (self._blocking_runner if blocking else self._load_runner).run(
            partial(
                load_page_list,
                self._session.space,
                self._order_cache,
                request,
                first_visible,
                blocking=blocking,
            ),
            on_loaded,
            lambda message: self._show_content(request, PageListContent(empty_text=message)),
        )

    def _show_header(self) -> None:
        request = self.request
        domain = self._session.domains.get(request.domain_id or 0)
        heading = domain.label if domain else _("All pages")
        if request.is_search:
            query = request.query.strip()
            heading = query if '"' in query else _("“{query}”").format(query=query)
        elif request.similar_to:
            heading = _("Like “{title}”").format(
                title=sanitize_line(request.similar_to.display_title, 24)
            )
        self.heading.setText(heading)
        is_transient = request.is_search or request.similar_to is not None
        self.seed_button.setVisible(domain is not None and not is_transient)
        self.clear_button.setVisible(is_transient)
        self.order.setVisible(not is_transient)
        self.grouping.setVisible(request.is_search)

    def _show_content(self, request: PageListRequest, content: PageListContent) -> None:
        # While the user types, show results for a previous query instead of none.
        if request != self.request and not (request.is_search and self.request.is_search):
            return
        self.table.show_lines(
            content.lines,
            content.load_rows,
            content.rows,
            from_top=request != self._displayed_request,
        )
        self._displayed_request = request
        self.subheading.setText(content.summary)
        self._correction = content.correction or ""
        self.suggestion_button.setText(
            escape_menu_text(
                _("Did you mean “{query}”?").format(query=sanitize_line(self._correction, 40))
            )
        )
        self.suggestion_button.setVisible(bool(self._correction))
        self.empty_text.setText(content.empty_text)
        self.empty_state.setVisible(not content.lines)
        self.table.setVisible(bool(content.lines))
        if content.is_provisional:
            self.reload_pages(blocking=True)
