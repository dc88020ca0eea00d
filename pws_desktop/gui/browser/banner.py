"""The bar above a page that shows whether it is live or saved, and the save time."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QLabel, QToolButton, QWidget

from pws_desktop.core.errors import ErrorCode, ErrorInfo
from pws_desktop.core.i18n import _
from pws_desktop.gui.browser.history import HistoryEntry
from pws_desktop.gui.common import formatting
from pws_desktop.gui.common.action_ids import ActionId
from pws_desktop.gui.common.action_registry import ActionRegistry
from pws_desktop.gui.common.messages import escape_rich_text
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.gui.widgets.rating_slider import RatingSlider
from pws_desktop.models.page_versions import VersionSource
from pws_desktop.models.pages import PageListEntry
from pws_desktop.wayback.eligibility import is_dead_link_error


class PageBanner(QWidget):
    badge: QLabel
    detail: QLabel
    detail_below: QLabel
    slider: RatingSlider
    subscribe_button: QToolButton
    explain_button: QToolButton
    reading_button: QToolButton
    versions_button: QToolButton
    switch_button: QToolButton
    warning: QFrame
    warning_text: QLabel
    latest_button: QToolButton
    rescue_button: QToolButton

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        load_form(self, "banner", RatingSlider)
        self._rating: tuple[int, int | None] = (0, None)
        self._details: list[str] = []
        self._site = ""
        self.detail.installEventFilter(self)

    def bind_actions(self, actions: ActionRegistry) -> None:
        self.explain_button.setDefaultAction(actions.get_action(ActionId.SHOW_EXPLANATION))
        self.reading_button.setDefaultAction(actions.get_action(ActionId.READER_MODE))
        self.versions_button.setDefaultAction(actions.get_action(ActionId.SHOW_VERSIONS))

    def show_history_entry(
        self, history_entry: HistoryEntry | None, entry: PageListEntry | None
    ) -> None:
        self.setVisible(history_entry is not None)
        if history_entry is None:
            return
        version, page = history_entry.version, entry.page if entry else None
        self.badge.setText(_("Saved copy") if version else _("Live page"))
        if self.badge.property("live") != (version is None):
            self.badge.setProperty("live", version is None)
            self.badge.style().polish(self.badge)
        details = [formatting.format_datetime(version.saved_at)] if version else []
        if version and version.source is VersionSource.CAPTURED:
            details.append(_("as you saw it"))
        elif version and version.wayback_url:
            details.append(_("from the Wayback Machine"))
        self._details, self._site = details, history_entry.url.site
        self._fit_detail()
        self.detail.setToolTip(escape_rich_text("\n".join([*details, str(history_entry.url)])))
        self.switch_button.setText(_("Open Live") if version else _("Open Saved Copy"))
        self.switch_button.setVisible(bool(version or (page and page.version)))
        self.slider.setVisible(entry is not None)
        self.explain_button.setVisible(entry is not None)
        rating = (entry.page.id, entry.rating) if entry else (0, None)
        # A stale `entry` must not reset a slider that the user has just moved.
        if rating != self._rating:
            self._rating = rating
            self.slider.show_rating(rating[1])
        self.reading_button.setVisible(version is not None)
        self.versions_button.setVisible(version is not None)
        warning, is_older_version = "", False
        error = page.error if page and page.error and not page.error.is_offline_error else None
        if (
            version
            and page
            and page.version
            and version.saved_at < page.version.saved_at
            and page.version_count > 1
        ):
            warning, is_older_version = _("This is an earlier version of the page."), True
            warning = f"{error}. {warning}" if error else warning
        elif version and version.wayback_url:
            warning = _("From the Wayback Machine: {url}").format(url=version.wayback_url)
        elif version and page and not page.completeness.is_complete:
            warning = str(ErrorInfo(ErrorCode.INCOMPLETE, str(page.completeness)))
            warning = f"{error}. {warning}." if error else f"{warning}."
        elif version and error:
            warning = _("{fault}. This copy is the last good one.").format(fault=error)
        can_rescue = bool(page and page.version is None and is_dead_link_error(error))
        if can_rescue:
            warning = f"{error}."
        self.rescue_button.setVisible(can_rescue)
        self.latest_button.setVisible(is_older_version)
        self.warning_text.setText(warning)
        self.warning.setVisible(bool(warning))

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Resize:
            # Defer, because a layout ignores visibility changes made while it is being applied.
            QTimer.singleShot(0, self, self._fit_detail)
        return False

    def _fit_detail(self) -> None:
        """Elide the details, or move them to a second line if the date would be truncated."""
        metrics, available_width = (
            self.detail.fontMetrics(),
            self.detail.width() - self.detail.indent(),
        )
        text = " · ".join([*self._details, self._site])
        is_too_narrow = (
            bool(self._details)
            and metrics.horizontalAdvance(f"{self._details[0]} …") > available_width
        )
        elided_text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, available_width)
        self.detail.setText("" if is_too_narrow else elided_text)
        self.detail_below.setText(text)
        self.detail_below.setVisible(is_too_narrow)
