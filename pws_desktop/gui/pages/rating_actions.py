"""Actions that rate pages and list similar pages."""

from functools import partial

from PySide6.QtCore import QObject

from pws_desktop.core.i18n import _
from pws_desktop.gui.browser.browser_pane import BrowserPane
from pws_desktop.gui.common.action_ids import ActionId
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.pages.page_list import PageList
from pws_desktop.gui.pages.page_selection import PageSelection
from pws_desktop.models.interests import MAX_RATING


class RatingActions(QObject):
    def __init__(
        self,
        context: GuiContext,
        page_list: PageList,
        browser: BrowserPane,
        selection: PageSelection,
    ) -> None:
        super().__init__(page_list)
        self._context, self._page_list, self._selection = context, page_list, selection
        self._browser = browser
        self._slider = browser.banner.slider
        context.actions.connect_actions(
            {
                ActionId.RATE_UP: partial(self._adjust_rating, 1),
                ActionId.RATE_DOWN: partial(self._adjust_rating, -1),
                ActionId.SHOW_SIMILAR: self._show_similar_pages,
            }
        )
        page_list.table.rated.connect(self.rate_pages)
        self._slider.rated.connect(self._rate_current_page)
        selection.changed.connect(self._update_actions)
        self._update_actions()

    def rate_pages(self, page_ids: list[int], value: int) -> None:
        session = self._context.session

        def on_saved(_entry_ids: object) -> None:
            self._page_list.table.mark_ratings_saved(page_ids, value)
            # Reload now, since change notifications are polled only a few times per second.
            self._page_list.reload_pages()

        ratings = session.space.ratings
        session.apply_change(
            _("Rating"),
            partial(ratings.rate_pages, page_ids, value),
            ratings.delete_page_ratings,
            on_success=on_saved,
        )

    def _rate_current_page(self, value: int) -> None:
        if entry := self._browser.entry:
            self.rate_pages([entry.page.id], value)

    def _adjust_rating(self, delta: int) -> None:
        page_ids, entry = self._selection.get_page_ids(), self._browser.entry
        includes_open_page = entry is not None and entry.page.id in page_ids
        rating = (
            self._slider.value()
            if includes_open_page
            else self._page_list.table.get_rating(page_ids[0])
        )
        if 0 <= (value := rating + delta) <= MAX_RATING:
            if includes_open_page:
                self._slider.show_rating(value)
            self.rate_pages(page_ids, value)

    def _show_similar_pages(self) -> None:
        self._page_list.update_request(query="", similar_to=self._selection.get_current_page())

    def _update_actions(self) -> None:
        for action_id in (ActionId.RATE_UP, ActionId.RATE_DOWN, ActionId.SHOW_SIMILAR):
            self._context.actions.get_action(action_id).setEnabled(
                self._selection.get_current_page() is not None
            )
