"""Actions on the selected pages or the current page."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial

from PySide6.QtCore import QObject, QPoint, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication, QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu

from pws_desktop.core.i18n import _, ngettext
from pws_desktop.gui.browser.browser_pane import BrowserPane
from pws_desktop.gui.browser.history import HistoryEntry
from pws_desktop.gui.common import formatting
from pws_desktop.gui.common.action_ids import ActionId, MenuId
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.messages import escape_menu_text
from pws_desktop.gui.common.session import Session
from pws_desktop.gui.pages.page_list import PageList
from pws_desktop.gui.pages.page_selection import PageSelection
from pws_desktop.models.page_versions import VersionSource
from pws_desktop.models.pages import Page


def populate_domain_menu(
    menu: QMenu, session: Session, on_selected: Callable[[int], object]
) -> None:
    menu.clear()
    for domain in sorted(
        session.domains.values(), key=lambda domain: formatting.get_natural_sort_key(domain.label)
    ):
        menu.addAction(escape_menu_text(domain.label), partial(on_selected, domain.id))
    if not session.domains:
        menu.addAction(_("There are no domains yet")).setEnabled(False)


class PageActions(QObject):
    def __init__(
        self,
        context: GuiContext,
        page_list: PageList,
        browser: BrowserPane,
        selection: PageSelection,
    ) -> None:
        super().__init__(page_list)
        self._selection = selection
        self._context, self._session, self._page_list, self._browser = (
            context,
            context.session,
            page_list,
            browser,
        )
        self._page_service = context.session.space.pages
        context.actions.connect_actions(
            {
                ActionId.PIN: self._toggle_pin,
                ActionId.REMOVE_FROM_DOMAIN: self._remove_from_domain,
                ActionId.REMOVE_PAGE: self._remove_pages,
                ActionId.REFRESH_PAGE: self._refresh_pages,
                ActionId.UNMARK_DUPLICATES: self._unmark_duplicates,
                ActionId.COPY_URL: self._copy_url,
                ActionId.OPEN_IN_SYSTEM_BROWSER: self._open_in_system_browser,
            }
        )
        menu = context.actions.get_menu(MenuId.ADD_TO_DOMAIN)
        menu.aboutToShow.connect(
            lambda: populate_domain_menu(
                menu,
                self._session,
                lambda domain_id: self.add_to_domain(self.get_target_ids(), domain_id),
            )
        )
        for interval, text in formatting.get_interval_labels().items():
            context.actions.get_menu(MenuId.REFRESH_INTERVAL).addAction(
                text, partial(self._set_refresh_interval, interval)
            )
        delete_shortcut = QShortcut(QKeySequence.StandardKey.Delete, page_list.table)
        delete_shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
        delete_shortcut.activated.connect(
            lambda: (
                context.actions.get_action(ActionId.REMOVE_PAGE).trigger()
                if page_list.table.get_selected_ids()
                else None
            )
        )
        page_list.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        page_list.table.customContextMenuRequested.connect(self._show_context_menu)
        selection.changed.connect(self._update_actions)
        browser.banner.latest_button.clicked.connect(self._open_latest)
        self._update_actions()

    def get_target_ids(self) -> list[int]:
        return self._selection.get_page_ids()

    def get_current_page(self) -> Page | None:
        return self._selection.get_current_page()

    def add_to_domain(self, page_ids: list[int], domain_id: int) -> None:
        name, count = self._session.domains[domain_id].label, len(page_ids)
        notice = ngettext("Put {count} page in “{name}”.", "Put {count} pages in “{name}”.", count)
        self._session.apply_change(
            _("Put in Domain"),
            partial(self._page_service.add_to_domain, page_ids, domain_id),
            lambda added_ids: self._page_service.remove_from_domain(added_ids, domain_id),
            notice=notice.format(count=count, name=name),
        )

    def _update_actions(self) -> None:
        get_action, page, has_targets = (
            self._context.actions.get_action,
            self.get_current_page(),
            bool(self.get_target_ids()),
        )
        for action_id in (ActionId.PIN, ActionId.REMOVE_PAGE, ActionId.REFRESH_PAGE):
            get_action(action_id).setEnabled(has_targets)
        for menu_id in (MenuId.ADD_TO_DOMAIN, MenuId.REFRESH_INTERVAL):
            self._context.actions.get_menu(menu_id).setEnabled(has_targets)
        for action_id in (ActionId.COPY_URL, ActionId.OPEN_IN_SYSTEM_BROWSER):
            get_action(action_id).setEnabled(self._browser.visible_history_entry is not None)
        shows_domain = (
            self._page_list.request.domain_id is not None and not self._page_list.isHidden()
        )
        get_action(ActionId.REMOVE_FROM_DOMAIN).setEnabled(has_targets and shows_domain)
        get_action(ActionId.CRAWL_FROM_PAGE).setEnabled(
            self._browser.visible_history_entry is not None
        )
        get_action(ActionId.UNMARK_DUPLICATES).setEnabled(
            page is not None and bool(page.duplicate_of or page.duplicate_count)
        )
        for interval_action, interval in zip(
            self._context.actions.get_menu(MenuId.REFRESH_INTERVAL).actions(),
            formatting.get_interval_labels(),
            strict=True,
        ):
            interval_action.setCheckable(True)
            interval_action.setChecked(page is not None and page.refresh_interval == interval)
        get_action(ActionId.PIN).setChecked(page is not None and page.pinned)

    def _show_context_menu(self, point: QPoint) -> None:
        self._context.actions.get_menu(MenuId.PAGE).popup(
            self._page_list.table.viewport().mapToGlobal(point)
        )

    def _toggle_pin(self) -> None:
        pinned = self._context.actions.get_action(ActionId.PIN).isChecked()
        self._session.apply_change(
            _("Pin") if pinned else _("Unpin"),
            partial(self._page_service.set_pinned, self.get_target_ids(), pinned),
            lambda changed_ids: self._page_service.set_pinned(changed_ids, not pinned),
        )

    def _remove_from_domain(self) -> None:
        if (domain_id := self._page_list.request.domain_id) is not None:
            self._session.apply_change(
                _("Take Out of Domain"),
                partial(self._page_service.remove_from_domain, self.get_target_ids(), domain_id),
                lambda removed_ids: self._page_service.add_to_domain(removed_ids, domain_id),
            )

    def _remove_pages(self) -> None:
        page_ids = self.get_target_ids()
        notice = ngettext("Deleted {count} page.", "Deleted {count} pages.", len(page_ids))
        self._session.apply_change(
            _("Delete"),
            partial(self._page_service.remove, page_ids),
            lambda _result: self._page_service.restore_pages(page_ids),
            notice=notice.format(count=len(page_ids)),
        )
        if not self._page_list.isHidden():
            self._page_list.table.select_next()

    def _refresh_pages(self) -> None:
        page = self.get_current_page()
        if (
            page
            and page.version
            and page.version.source is VersionSource.CAPTURED
            and len(self.get_target_ids()) == 1
        ):
            self._browser.open(HistoryEntry(page.url))
            self._session.show_notice(
                _("This copy was taken as you saw it. Press Keep to take a new one.")
            )
        else:
            self._session.write_tasks.run(
                partial(self._session.space.refresher.refresh_pages, self.get_target_ids())
            )

    def _open_latest(self) -> None:
        if entry := self._browser.entry:
            self._browser.open_page(entry.page.id)

    def _set_refresh_interval(self, interval: timedelta | None) -> None:
        self._session.write_tasks.run(
            partial(self._page_service.set_refresh_interval, self.get_target_ids(), interval)
        )

    def _unmark_duplicates(self) -> None:
        duplicates, page_ids = self._session.space.duplicates, self.get_target_ids()
        self._session.apply_change(
            _("Not a Duplicate"),
            partial(duplicates.exclude_from_grouping, page_ids),
            lambda _result: duplicates.include_in_grouping(page_ids),
        )

    def _copy_url(self) -> None:
        if history_entry := self._browser.history_entry:
            QGuiApplication.clipboard().setText(str(history_entry.url))

    def _open_in_system_browser(self) -> None:
        if history_entry := self._browser.history_entry:
            QDesktopServices.openUrl(QUrl(history_entry.url.href))
