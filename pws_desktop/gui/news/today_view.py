"""The view of today's edition and of earlier editions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QFrame, QLabel, QMenu, QStackedWidget, QToolButton, QWidget

from pws_desktop.core.i18n import _
from pws_desktop.core.progress import Progress
from pws_desktop.core.url import Url
from pws_desktop.editions.exporter import get_file_stem
from pws_desktop.gui.browser.internal_view import InternalWebView
from pws_desktop.gui.common import formatting
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.file_dialogs import export_to_chosen_file
from pws_desktop.gui.common.task_pool import LatestTaskRunner
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.gui.news.edition_dialog import EditionDialog
from pws_desktop.markup.templates import render_template
from pws_desktop.models.changes import Change
from pws_desktop.models.editions import Edition, EditionFormat
from pws_desktop.models.interests import NEUTRAL_RATING

# The user is waiting, so slower feeds are deferred to the next edition.
_FEED_TIMEOUT_SECONDS = 20


@dataclass(frozen=True, slots=True)
class _RenderedEdition:
    edition: Edition
    html: str
    frame_html: str


class TodayView(QFrame):
    # The page ids, and their new rating.
    pages_rated = Signal(object, object)

    archive: QComboBox
    error_label: QLabel
    new_button: QToolButton
    save_button: QToolButton
    settings_button: QToolButton
    stack: QStackedWidget
    placeholder: QWidget
    placeholder_text: QLabel

    def __init__(self, context: GuiContext, parent: QWidget) -> None:
        super().__init__(parent)
        load_form(self, "today")
        self.stack.setAttribute(Qt.WidgetAttribute.WA_NativeWindow)
        self._context = context
        self._dialog_parent, self._session = parent, context.session
        self._space = context.session.space
        self._archive_runner, self._ratings_runner = (
            LatestTaskRunner(self._session.read_tasks),
            LatestTaskRunner(self._session.read_tasks),
        )
        self._is_busy, self._latest_id = False, 0
        self.edition: Edition | None = None
        self.web_view: InternalWebView | None = None
        self.save_button.setMenu(self._create_save_menu())
        self.archive.activated.connect(lambda: self._open_edition(self.archive.currentData()))
        self.new_button.clicked.connect(lambda: self._build_edition(force_rebuild=True))
        self.settings_button.clicked.connect(lambda: EditionDialog(context, parent).open())
        self._session.changed.connect(self._on_data_changed)

    def release_resources(self) -> None:
        if self.web_view:
            self.web_view.release_resources()

    def showEvent(self, _event: QShowEvent) -> None:
        is_archived = self.edition and self.edition.id and self.edition.id != self._latest_id
        if not is_archived:
            self._build_edition(force_rebuild=False)

    def _build_edition(self, *, force_rebuild: bool) -> None:
        space = self._space

        def build_today(progress: Progress) -> Edition:
            if force_rebuild or not space.edition_settings.has_current_edition():
                space.edition_delivery.refresh_sources(progress.cancel_event, _FEED_TIMEOUT_SECONDS)
            return space.edition_builder.get_or_build_today(progress, rebuild=force_rebuild)

        self._load_edition(build_today)

    def _open_edition(self, edition_id: int | None) -> None:
        if edition_id:
            self._load_edition(lambda _progress: self._space.edition_builder.get(edition_id))

    def _load_edition(self, get_edition: Callable[[Progress], Edition]) -> None:
        space, current_edition = self._space, self.edition

        def render_edition(progress: Progress) -> _RenderedEdition | None:
            try:
                if (edition := get_edition(progress)) == current_edition:
                    return None
                ratings = self._load_ratings(edition)
                html = space.edition_exporter.renderer.render_interactive(
                    edition, space.edition_exporter.get_articles(edition), ratings
                )
                return _RenderedEdition(edition, html, render_template("frame.html"))
            finally:
                self._session.long_tasks.post_callback(clear_busy)

        def clear_busy() -> None:
            self._is_busy = False
            self.new_button.setEnabled(True)
            self.placeholder_text.setText(_("Press New Edition to print today’s."))

        if not self._is_busy:
            self._is_busy = True
            self.new_button.setEnabled(False)
            self.placeholder_text.setText(_("Gathering today’s news…"))
            self._session.run_long_task(_("Printing editions"), render_edition, self._show_edition)

    def _show_edition(self, rendered: _RenderedEdition | None) -> None:
        if rendered is None:
            return
        if not rendered.edition.id and self.edition and self.edition.id:
            self._session.show_notice(_("Nothing new has come since the last edition."))
            return
        if self.web_view is None:
            self.web_view = InternalWebView(rendered.frame_html, "edition", self)
            self.web_view.event_received.connect(self._on_page_event)
            self.stack.addWidget(self.web_view)
        self.edition = rendered.edition
        self.web_view.call_function("showEdition", rendered.html)
        self.stack.setCurrentWidget(self.web_view)
        self.save_button.setEnabled(True)
        self._on_data_changed(Change.EDITIONS)

    def _on_data_changed(self, change: Change) -> None:
        space, edition = self._space, self.edition
        if edition and Change.EDITIONS in change:
            self._archive_runner.run(
                lambda: (
                    space.edition_builder.list_editions(),
                    space.edition_settings.get_delivery_state().error_message,
                ),
                lambda result: self._populate_archive(*result),
            )
        if edition and self.web_view and Change.INTERESTS in change:
            show_ratings = partial(self.web_view.call_function, "showRatings")
            self._ratings_runner.run(
                partial(self._load_ratings, edition),
                lambda ratings: show_ratings(ratings, NEUTRAL_RATING),
            )

    def _populate_archive(
        self, archive: list[tuple[int, datetime, int]], delivery_error: str
    ) -> None:
        current_id, previous_latest_id = self.edition.id if self.edition else 0, self._latest_id
        self._latest_id = archive[0][0] if archive else 0
        self.archive.clear()
        for edition_id, built_at, _stories in archive:
            self.archive.addItem(formatting.format_datetime(built_at), edition_id)
        self.archive.setCurrentIndex(self.archive.findData(current_id))
        self.archive.setVisible(bool(archive))
        self.error_label.setText(
            _("Not delivered: {cause}").format(cause=delivery_error) if delivery_error else ""
        )
        # Replace the previously latest edition, if it is still open, with the new one.
        if previous_latest_id and current_id == previous_latest_id != self._latest_id:
            self._open_edition(self._latest_id)

    def _load_ratings(self, edition: Edition) -> dict[int, int]:
        return self._space.pages.get_ratings(story.page_id for story in edition.stories)

    def _on_page_event(self, event: Mapping[str, Any]) -> None:
        if event["kind"] == "rate":
            self.pages_rated.emit([event["page"]], event["value"])
        elif url := Url.try_parse(event["url"]):
            self._context.navigator.open_url(url)

    def _create_save_menu(self) -> QMenu:
        menu = QMenu(self._dialog_parent)
        for edition_format, text in {
            EditionFormat.HTML: _("Web Page…"),
            EditionFormat.EPUB: _("E-book (EPUB)…"),
            EditionFormat.PDF: _("PDF…"),
            EditionFormat.MAIL: _("Mail Message…"),
            EditionFormat.TEXT: _("Plain Text…"),
            EditionFormat.XML: _("XML…"),
        }.items():
            menu.addAction(text, partial(self._export_edition, edition_format))
        menu.addSeparator()
        menu.addAction(_("Mail It to Me"), self._send_edition)
        return menu

    def _export_edition(self, edition_format: EditionFormat) -> None:
        if edition := self.edition:
            write = partial(
                self._space.edition_exporter.write,
                edition,
                edition_format,
                progress=Progress(self._session.cancel_event),
            )
            export_to_chosen_file(
                self._dialog_parent,
                self._session,
                f"{get_file_stem(edition)}.{edition_format.suffix}",
                write,
            )

    def _send_edition(self) -> None:
        if edition := self.edition:
            self._session.run_long_task(
                _("Sending the edition"),
                lambda progress: self._space.edition_delivery.send_mail(
                    edition, progress.cancel_event
                ),
                lambda _result: self._session.show_notice(_("The edition has been sent.")),
            )
