"""The view of the user's feeds, with their status and entries."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor, QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QFrame,
    QHeaderView,
    QLabel,
    QPushButton,
    QStackedWidget,
    QToolButton,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from pws_desktop.core.i18n import _
from pws_desktop.gui.common import formatting
from pws_desktop.gui.common.action_ids import ActionId
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.panel import Panel
from pws_desktop.gui.common.removals import run_removal
from pws_desktop.gui.common.task_pool import LatestTaskRunner
from pws_desktop.gui.common.theme import get_theme_colors
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.gui.news.feed_dialog import FeedDialog
from pws_desktop.models.changes import Change
from pws_desktop.models.feeds import Feed, FeedSubscription
from pws_desktop.models.pages import PageListEntry
from pws_desktop.models.trash import TrashKind

_MAX_ENTRIES = 200
_ID_ROLE = Qt.ItemDataRole.UserRole


class FeedsView(Panel):
    stack: QStackedWidget
    empty_state: QWidget
    content: QWidget
    empty_add_button: QPushButton
    empty_import_button: QPushButton
    add_button: QToolButton
    refresh_all_button: QToolButton
    feeds: QTreeWidget
    heading: QLabel
    details: QLabel
    refresh_button: QPushButton
    edit_button: QPushButton
    remove_button: QPushButton
    error_frame: QFrame
    error_label: QLabel
    entries: QTreeWidget

    def __init__(self, context: GuiContext) -> None:
        super().__init__(context.session, Change.FEEDS | Change.DOMAINS, self._load)
        load_form(self, "feeds")
        self._context, self._feeds = context, context.session.space.feeds
        self._entry_runner = LatestTaskRunner(context.session.read_tasks)
        self._subscriptions: dict[int, FeedSubscription] = {}
        self._selected_id = 0
        self.feeds.setHeaderLabels([_("Feed"), _("Domain"), _("Last entry"), _("State")])
        self.entries.setHeaderLabels([_("Entry"), _("Site"), _("Date")])
        for tree in (self.feeds, self.entries):
            tree.header().setStretchLastSection(False)
            tree.header().setDefaultSectionSize(170)
            tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.feeds.currentItemChanged.connect(self._on_feed_selected)
        self.feeds.itemDoubleClicked.connect(self._edit_subscription)
        for signal in (self.entries.itemClicked, self.entries.itemActivated):
            signal.connect(lambda item: context.navigator.open_page(item.data(0, _ID_ROLE)))
        for button in (self.add_button, self.empty_add_button):
            button.clicked.connect(lambda: self._create_dialog().open())
        self.empty_import_button.clicked.connect(
            context.actions.get_action(ActionId.IMPORT_FILE).trigger
        )
        self.refresh_all_button.clicked.connect(
            lambda: self._refresh_feeds(list(self._subscriptions))
        )
        self.refresh_button.clicked.connect(lambda: self._refresh_feeds([self._selected_id]))
        self.edit_button.clicked.connect(self._edit_subscription)
        self.remove_button.clicked.connect(self._remove_subscription)
        delete_shortcut = QShortcut(QKeySequence.StandardKey.Delete, self.feeds)
        delete_shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
        delete_shortcut.activated.connect(self._remove_subscription)

    def _load(self) -> None:
        self.load_runner.run(self._feeds.list_subscriptions, self._show_subscriptions)

    def _show_subscriptions(self, subscriptions: list[FeedSubscription]) -> None:
        subscriptions = sorted(
            subscriptions,
            key=lambda subscription: formatting.get_natural_sort_key(subscription.title),
        )
        self._subscriptions = {subscription.id: subscription for subscription in subscriptions}
        self.stack.setCurrentWidget(self.content if subscriptions else self.empty_state)
        if self._selected_id not in self._subscriptions:
            self._selected_id = next(iter(self._subscriptions), 0)
        scroll_offset = self.feeds.verticalScrollBar().value()
        with QSignalBlocker(self.feeds):
            self.feeds.clear()
            for subscription in subscriptions:
                domain = self.session.domains.get(subscription.options.domain_id or 0)
                last_entry_date = (
                    formatting.format_date(subscription.feed.last_entry_at)
                    if subscription.feed.last_entry_at
                    else ""
                )
                cells = [
                    subscription.title,
                    domain.label if domain else "",
                    last_entry_date,
                    _format_status(subscription.feed),
                ]
                item = QTreeWidgetItem(self.feeds, cells)
                item.setData(0, _ID_ROLE, subscription.id)
                if subscription.feed.error:
                    item.setForeground(3, QColor(get_theme_colors().error))
                if subscription.id == self._selected_id:
                    self.feeds.setCurrentItem(item)
        self.feeds.verticalScrollBar().setValue(scroll_offset)
        self._show_selected_feed()

    def _on_feed_selected(self, item: QTreeWidgetItem | None) -> None:
        if item:
            self._selected_id = item.data(0, _ID_ROLE)
            self.entries.clear()
            self._show_selected_feed()

    def _show_selected_feed(self) -> None:
        if (subscription := self._subscriptions.get(self._selected_id)) is None:
            return
        feed, location, due_at = (
            subscription.feed,
            subscription.options.location,
            subscription.feed.due_at,
        )
        details = [
            _("From a site description") if feed.site else str(feed.url),
            _("must read") if subscription.options.is_must_read else "",
            (location.town or location.region or location.country) if location else "",
            _("next read {time}").format(time=formatting.format_datetime(due_at)) if due_at else "",
        ]
        self.heading.setText(subscription.title)
        self.details.setText(" · ".join(filter(None, details)))
        self.error_label.setText(str(feed.error or ""))
        self.error_frame.setVisible(feed.error is not None)
        pages = self.session.space.pages
        self._entry_runner.run(
            lambda: pages.list_entries(self._feeds.list_page_ids([subscription])[:_MAX_ENTRIES]),
            self._show_entries,
        )

    def _show_entries(self, entries: list[PageListEntry]) -> None:
        items = map(self.entries.topLevelItem, range(self.entries.topLevelItemCount()))
        if [item.data(0, _ID_ROLE) for item in items if item] == [
            listed_entry.page.id for listed_entry in entries
        ]:
            return
        self.entries.clear()
        for page in (entry.page for entry in entries):
            cells = [page.display_title, page.url.site, formatting.format_date(page.added_at)]
            QTreeWidgetItem(self.entries, cells).setData(0, _ID_ROLE, page.id)

    def _create_dialog(self) -> FeedDialog:
        def select_subscription(subscription: FeedSubscription) -> None:
            self._selected_id = subscription.id
            self.reload_if_visible()

        dialog = FeedDialog(self._context, self.window())
        dialog.saved.connect(select_subscription)
        return dialog

    def _edit_subscription(self) -> None:
        if subscription := self._subscriptions.get(self._selected_id):
            self._create_dialog().open_for_subscription(subscription)

    def _refresh_feeds(self, subscription_ids: list[int]) -> None:
        self.session.write_tasks.run(
            partial(
                self._feeds.refresh_feeds,
                [self._subscriptions[subscription_id] for subscription_id in subscription_ids],
            )
        )

    def _remove_subscription(self) -> None:
        if subscription := self._subscriptions.get(self._selected_id):
            remove = partial(self._feeds.remove, [subscription.id])
            run_removal(self.session, _("Unsubscribe"), TrashKind.FEED, remove)


def _format_status(feed: Feed) -> str:
    if feed.error:
        return _("Broken")
    if feed.checked_at is None:
        return _("Not read yet")
    return _("Read {day}").format(day=formatting.format_date(feed.checked_at))
