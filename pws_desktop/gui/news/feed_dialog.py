"""The dialog that subscribes to a feed or edits a subscription."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from pws_desktop.core.i18n import _
from pws_desktop.core.progress import Progress
from pws_desktop.core.url import Url
from pws_desktop.gui.common import formatting
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.dialogs import FormDialog
from pws_desktop.models.articles import Location
from pws_desktop.models.feeds import FeedSubscription, SubscriptionOptions, parse_feed_url


class FeedDialog(FormDialog):
    saved = Signal(object)

    url: QComboBox
    title: QLineEdit
    domain: QComboBox
    town: QLineEdit
    region: QLineEdit
    country: QLineEdit
    must_read: QCheckBox

    def __init__(self, context: GuiContext, parent: QWidget) -> None:
        super().__init__(parent, "feed_dialog", self._submit)
        self._session = context.session
        self._subscription: FeedSubscription | None = None
        self._untrusted_origins: set[str] = set()
        self.domain.addItem(_("None"), None)
        for domain in sorted(
            self._session.domains.values(),
            key=lambda candidate: formatting.get_natural_sort_key(candidate.label),
        ):
            self.domain.addItem(domain.label, domain.id)
        self.ok_button.setText(_("Subscribe"))

    def open_for_urls(self, urls: Sequence[Url], page_url: Url) -> None:
        """Open with `urls` as choices. Origins other than that of `page_url` are not granted."""
        self._untrusted_origins = {url.origin for url in urls} - {page_url.origin}
        self.url.addItems([url.href for url in urls])
        self.open()

    def open_for_subscription(self, subscription: FeedSubscription) -> None:
        self._subscription, feed, options = subscription, subscription.feed, subscription.options
        self.setWindowTitle(_("Edit Feed"))
        self.ok_button.setText(_("Save"))
        self.url.setEditText(feed.site or str(feed.url))
        self.url.setEnabled(False)
        self.title.setText(options.title)
        self.title.setPlaceholderText(feed.title)
        self.domain.setCurrentIndex(max(self.domain.findData(options.domain_id), 0))
        location = options.location or Location()
        self.town.setText(location.town)
        self.region.setText(location.region)
        self.country.setText(location.country)
        self.must_read.setChecked(options.is_must_read)
        self.open()

    def _submit(self) -> None:
        feeds, original, text = (
            self._session.space.feeds,
            self._subscription,
            self.url.currentText(),
        )
        parts = [line_edit.text().strip() for line_edit in (self.town, self.region, self.country)]
        location = Location(*parts) if any(parts) else None
        options = SubscriptionOptions(
            self.title.text(), self.domain.currentData(), location, self.must_read.isChecked()
        )

        def add_subscription(progress: Progress) -> FeedSubscription:
            url = parse_feed_url(text)
            return feeds.add(
                url,
                options,
                progress.cancel_event,
                is_user_input=url.origin not in self._untrusted_origins,
            )

        if original is None:
            self._session.run_long_task(
                _("Reading the feed"), add_subscription, self._on_saved, self.show_error
            )
            return
        self._session.apply_change(
            _("Edit Feed"),
            partial(feeds.update_options, original, options),
            lambda updated: feeds.update_options(updated, original.options),
            on_success=self._on_saved,
            on_error=self.show_error,
        )

    def _on_saved(self, subscription: FeedSubscription) -> None:
        if self._subscription is None:
            self._session.show_notice(_("Subscribed to “{name}”.").format(name=subscription.title))
        self.saved.emit(subscription)
        self.accept()
