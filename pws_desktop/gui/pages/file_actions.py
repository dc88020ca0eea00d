"""The import, export, backup and integrity check actions."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QDate, QObject, Qt, Signal
from PySide6.QtWidgets import QWidget

from pws_desktop.core.i18n import _, ngettext
from pws_desktop.core.progress import Progress
from pws_desktop.core.url import Url
from pws_desktop.gui.browser.browser_pane import BrowserPane
from pws_desktop.gui.common import formatting
from pws_desktop.gui.common.action_ids import ActionId
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.file_dialogs import (
    choose_file_to_open,
    choose_file_to_save,
    to_file_stem,
)
from pws_desktop.gui.common.messages import show_message_box
from pws_desktop.models.page_versions import DocumentType, PageVersion
from pws_desktop.transfer.importer import ImportResult

_MAX_SKIPPED_LISTED = 500


class FileActions(QObject):
    # The ID of the job that fetches the pages of an import.
    download_started = Signal(int)

    def __init__(self, context: GuiContext, parent: QWidget, browser: BrowserPane) -> None:
        super().__init__(parent)
        self._context = context
        self._dialog_parent, self._session, self._browser = parent, context.session, browser
        space = context.session.space
        today = QDate.currentDate().toString(Qt.DateFormat.ISODate)
        context.actions.connect_actions(
            {
                ActionId.IMPORT_FILE: lambda: choose_file_to_open(
                    parent,
                    _("Import Bookmarks, Feeds, Addresses or a Web Archive"),
                    self.import_file,
                ),
                ActionId.EXPORT_BOOKMARKS: partial(
                    self._export_file,
                    _("Exporting"),
                    "bookmarks.html",
                    space.exporter.export_bookmarks,
                ),
                ActionId.EXPORT_OPML: partial(
                    self._export_file, _("Exporting"), "feeds.opml", space.exporter.export_opml
                ),
                ActionId.EXPORT_WARC: partial(
                    self._export_file, _("Exporting"), "pages.warc.gz", space.exporter.export_warc
                ),
                ActionId.EXPORT_JSON: partial(
                    self._export_file, _("Exporting"), "pages.json", space.exporter.export_json
                ),
                ActionId.BACK_UP: partial(
                    self._export_file,
                    _("Backing up"),
                    f"pws-{today}.zip",
                    space.backups.create_backup,
                ),
                ActionId.EXPORT_PAGE: self._export_page,
                ActionId.CHECK_INTEGRITY: lambda: self._session.run_long_task(
                    _("Checking"), space.backups.check_integrity, self._show_check_result
                ),
            }
        )

        browser.navigated.connect(self._update_actions)
        self._update_actions()

    def import_file(self, path: Path) -> None:
        self._session.run_long_task(
            _("Importing"),
            partial(self._session.space.importer.import_file, path),
            self._show_import_result,
            partial(show_message_box, self._dialog_parent, _("Nothing was imported.")),
        )

    def import_files(self, paths: list[Path]) -> None:
        for path in paths:
            self.import_file(path)

    def open_dropped_urls(self, urls: list[str]) -> None:
        for url in filter(None, map(Url.try_parse, urls[:1])):
            self._browser.open_url(url)

    def _show_import_result(self, result: ImportResult) -> None:
        if result.job_id is not None:
            self.download_started.emit(result.job_id)
        headline = _("Added {pages}.").format(
            pages=formatting.format_page_count(result.added_count)
        )
        if result.is_feed_import:
            headline = ngettext("Added {count} feed.", "Added {count} feeds.", result.added_count)
            headline = headline.format(count=result.added_count)
        download_notice = (
            _("They are being fetched; you can pause that below.") if result.job_id else ""
        )
        if not result.skipped:
            self._session.show_notice(f"{headline} {download_notice}")
            return
        count = len(result.skipped)
        skipped = ngettext("{count} entry was skipped.", "{count} entries were skipped.", count)
        lines = (
            f"{item.description}: {item.reason}" for item in result.skipped[:_MAX_SKIPPED_LISTED]
        )
        text = f"{download_notice}\n{skipped.format(count=count)}".strip()
        show_message_box(self._dialog_parent, headline, text, "\n".join(lines))

    def _show_check_result(self, problems: list[str]) -> None:
        if problems:
            hint = _("Space ▸ Restore from Backup goes back to a whole one.")
            show_message_box(
                self._dialog_parent, _("The space is damaged."), hint, "\n".join(problems)
            )
        else:
            self._session.show_notice(_("No damage was found."))

    def _export_file(
        self,
        title: str,
        file_name: str,
        write: Callable[[Path, Progress], object],
        *name_filters: str,
    ) -> None:
        def report_result(path: Path, result: object) -> None:
            self._session.show_notice(_("Saved {file}.").format(file=path))
            # A backup returns the new name of a previous backup that it kept.
            if isinstance(result, Path):
                message = _(
                    "The previous backup holds data that this one lacks, and is now {path}."
                )
                self._session.show_notice(message.format(path=result))

        def start_export(path: Path) -> None:
            self._session.run_long_task(
                title,
                partial(write, path),
                partial(report_result, path),
                partial(show_message_box, self._dialog_parent, _("The file could not be written.")),
            )

        choose_file_to_save(self._dialog_parent, title, file_name, start_export, *name_filters)

    def _export_page(self) -> None:
        if (history_entry := self._browser.history_entry) and (version := history_entry.version):
            suffix = "pdf" if version.document_type is DocumentType.PDF else "html"
            self._export_file(
                _("Exporting"),
                f"{to_file_stem(version.title)}.{suffix}",
                partial(self._write_page, version),
                f"{_('The whole page')} (*.{suffix})",
                f"{_('Its article, as ETEL++ XML')} (*.xml)",
            )

    def _write_page(self, version: PageVersion, path: Path, progress: Progress) -> None:
        from pws_desktop.transfer.article_files import export_article

        space = self._session.space
        if path.suffix.lower() == ".xml":
            export_article(
                space.article_cache.get_page_article(version.page_id, progress.cancel_event), path
            )
        else:
            space.exporter.export_single_file(version, path)

    def _update_actions(self) -> None:
        history_entry = self._browser.visible_history_entry
        self._context.actions.get_action(ActionId.EXPORT_PAGE).setEnabled(
            history_entry is not None and history_entry.version is not None
        )
