"""Keep the list's selection and the browser consistent, and derive the targets of page commands."""

from PySide6.QtCore import QObject, Signal

from pws_desktop.gui.browser.browser_pane import BrowserPane
from pws_desktop.gui.pages.page_list import PageList
from pws_desktop.models.pages import Page


class PageSelection(QObject):
    changed = Signal()

    def __init__(self, pages: PageList, browser: BrowserPane) -> None:
        super().__init__(pages)
        self._list, self._table, self._browser = pages, pages.table, browser
        self._url_key: str | None = None
        self._open_page_id: int | None = None
        pages.table.page_selected.connect(self._open_page)
        pages.table.selection_changed.connect(self._follow_selection)
        browser.navigated.connect(self._follow_browser)

    def get_page_ids(self) -> list[int]:
        """Return the visible selection or, without one, the page that the browser displays."""
        entry = self._browser.entry
        return self._get_selected_ids() or ([entry.page.id] if entry else [])

    def get_current_page(self) -> Page | None:
        """Return the target whose state, such as `pinned`, the menus display."""
        page_ids, entry = self.get_page_ids(), self._browser.entry
        if entry and entry.page.id in page_ids:
            return entry.page
        row = self._table.page_model.get_cached_row(page_ids[0]) if page_ids else None
        return row.entry.page if row else None

    def set_list_hidden(self, is_hidden: bool) -> None:
        was_hidden = self._list.isHidden()
        self._list.setHidden(is_hidden)
        if was_hidden != is_hidden:
            self._follow_selection()

    def _get_selected_ids(self) -> list[int]:
        return [] if self._list.isHidden() else self._table.get_selected_ids()

    def _open_page(self, page_id: int) -> None:
        # The lookup is asynchronous, and the selection may change before it completes.
        self._browser.open_page(page_id, condition=lambda: page_id in self._get_selected_ids())

    def _follow_selection(self) -> None:
        """Deselecting or filtering can leave one selected row that is not the open page."""
        page_ids, entry = self._get_selected_ids(), self._browser.entry
        if len(page_ids) == 1 and (entry is None or entry.page.id != page_ids[0]):
            self._open_page(page_ids[0])
        self.changed.emit()

    def _follow_browser(self) -> None:
        """After Back, Forward or a link, select the open page's row, or no row."""
        place, entry = self._browser.history_entry, self._browser.entry
        url_key, page_id = place.url.key if place else None, entry.page.id if entry else None
        has_navigated, has_resolved = url_key != self._url_key, page_id != self._open_page_id
        self._url_key, self._open_page_id = url_key, page_id
        selected_ids = self._table.get_selected_ids()
        if page_id not in selected_ids and (has_navigated or (has_resolved and not selected_ids)):
            self._table.select_page(page_id)
        self.changed.emit()
