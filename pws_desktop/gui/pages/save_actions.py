"""Actions that save the current page, or add its search results to a domain."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWebEngineCore import QWebEnginePage
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from pws_desktop.core.i18n import _, ngettext
from pws_desktop.core.url import Url
from pws_desktop.gui.browser.browser_pane import BrowserPane
from pws_desktop.gui.common.action_ids import ActionId
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.domains.sidebar import Sidebar
from pws_desktop.gui.pages.page_actions import populate_domain_menu
from pws_desktop.webengine.capture import ArchiveReader, capture_page


class SaveActions(QObject):
    def __init__(
        self, context: GuiContext, parent: QWidget, sidebar: Sidebar, browser: BrowserPane
    ) -> None:
        super().__init__(parent)
        self._context, self._session, self._sidebar, self._browser = (
            context,
            context.session,
            sidebar,
            browser,
        )
        self._pending_download_url: Url | None = None
        context.actions.connect_action(ActionId.SAVE_PAGE, self._save_current_page)
        self.domain_menu = QMenu(parent)
        self.domain_menu.aboutToShow.connect(
            lambda: populate_domain_menu(self.domain_menu, self._session, self._add_results)
        )
        context.actions.get_action(ActionId.ADD_RESULTS).setMenu(self.domain_menu)
        button = context.actions.get_tool_button(ActionId.ADD_RESULTS)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        browser.navigated.connect(self._on_navigated)

    def _on_navigated(self) -> None:
        browser, save_action = self._browser, self._context.actions.get_action(ActionId.SAVE_PAGE)
        page = browser.entry.page if browser.entry else None
        is_saved = bool(
            browser.history_entry and browser.history_entry.version and page and page.pinned
        )
        is_visible = browser.visible_history_entry is not None
        save_action.setEnabled(is_visible and not is_saved)
        save_action.setIconText(_("Kept") if is_saved else _("Keep"))
        self._context.actions.get_action(ActionId.ADD_RESULTS).setEnabled(
            is_visible and browser.is_showing_live_page
        )
        if page and page.version and page.url == self._pending_download_url:
            self._pending_download_url = None
            browser.open_page(page.id)

    def _save_current_page(self) -> None:
        browser, space, history_entry = (
            self._browser,
            self._session.space,
            self._browser.history_entry,
        )
        if history_entry is None:
            return
        if history_entry.version and browser.entry:
            # Not the Pinned action, which applies to every selected row.
            self._session.apply_change(
                _("Pin"),
                partial(space.pages.set_pinned, [browser.entry.page.id], True),
                lambda changed_ids: space.pages.set_pinned(changed_ids, False),
            )
        elif browser.web_view and browser.is_showing_live_page:
            self._session.show_notice(_("Keeping this page…"))
            domain_id = self._sidebar.domain_id
            browser.web_view.call_when_loaded(
                lambda page, url: capture_page(page, partial(self._save_capture, url, domain_id))
            )
        else:
            self._pending_download_url = history_entry.url
            self._session.write_tasks.run(
                partial(space.save_service.save_urls, [history_entry.url], self._sidebar.domain_id)
            )

    def _save_capture(self, url: Url, domain_id: int | None, read_archive: ArchiveReader) -> None:
        session = self._session
        domain = session.domains.get(domain_id or 0)

        def save_archive() -> str:
            if (archive := read_archive()) is None:
                session.space.save_service.save_urls([url], domain_id)
                return _("The page will be fetched and kept.")
            session.space.save_service.save_capture(url, archive, domain_id, session.cancel_event)
            return _("Kept in “{name}”.").format(name=domain.label) if domain else _("Kept.")

        session.long_tasks.run(save_archive, session.show_notice)

    def _add_results(self, domain_id: int) -> None:
        web_view, session = self._browser.web_view, self._session

        def on_added(count: int) -> None:
            self._sidebar.select_domain(domain_id)
            message = ngettext("Added {count} result.", "Added {count} results.", count)
            session.show_notice(message.format(count=count))

        def read_results(page: QWebEnginePage, url: Url) -> None:
            add_results = partial(session.space.domain_seeder.add_results, domain_id, url)
            page.toHtml(lambda html: session.long_tasks.run(partial(add_results, html), on_added))

        if web_view:
            web_view.call_when_loaded(read_results)
