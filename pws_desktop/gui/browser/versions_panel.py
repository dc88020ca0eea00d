"""The panel that lists the current page's versions."""

from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QLabel, QListWidget

from pws_desktop.core.i18n import _
from pws_desktop.gui.browser.browser_pane import BrowserPane
from pws_desktop.gui.browser.history import HistoryEntry
from pws_desktop.gui.common import formatting
from pws_desktop.gui.common.panel import Panel
from pws_desktop.gui.common.session import Session
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.models.changes import Change
from pws_desktop.models.page_versions import PageVersion, ViewMode


class VersionsPanel(Panel):
    hint: QLabel
    timeline: QListWidget
    show_changes: QCheckBox

    def __init__(self, session: Session, browser: BrowserPane) -> None:
        super().__init__(session, Change.NOTHING, self._load)
        load_form(self, "versions")
        self._browser = browser
        self._versions: list[PageVersion] = []
        browser.navigated.connect(self.reload_if_visible)
        self.timeline.currentRowChanged.connect(self._open_version)
        self.timeline.clicked.connect(self._open_version)
        self.show_changes.toggled.connect(self._open_version)

    def _load(self) -> None:
        page_id = self._browser.entry.page.id if self._browser.entry else 0
        self.load_runner.run(
            partial(self.session.space.viewer.list_versions, page_id), self._show_versions
        )

    def _show_versions(self, versions: list[PageVersion]) -> None:
        hints = [
            _("Open a kept page to see its versions."),
            _("A new version is kept whenever the page’s main text changes."),
        ]
        self.hint.setText("".join(hints[len(versions) : len(versions) + 1]))
        self.hint.setVisible(len(versions) < len(hints))
        self.show_changes.setVisible(len(versions) > 1)
        history_entry = self._browser.history_entry
        with QSignalBlocker(self.timeline):
            if versions != self._versions:
                self._versions = versions
                self.timeline.clear()
                for index, version in enumerate(versions):
                    name = _("Version {number}").format(number=len(versions) - index)
                    self.timeline.addItem(f"{name}\n{formatting.format_datetime(version.saved_at)}")
            is_listed = history_entry is not None and history_entry.version in versions
            self.timeline.setCurrentRow(
                versions.index(history_entry.version)
                if is_listed and history_entry and history_entry.version
                else -1
            )

    def _open_version(self) -> None:
        index, history_entry = self.timeline.currentRow(), self._browser.visible_history_entry
        entry = self._browser.entry
        # The timeline is reloaded asynchronously, so it may still list the previous page.
        if (
            history_entry
            and entry
            and index >= 0
            and self._versions[index].page_id == entry.page.id
        ):
            shows_diff = self.show_changes.isChecked() and index < len(self._versions) - 1
            self._browser.open(
                HistoryEntry(
                    history_entry.url,
                    self._versions[index],
                    ViewMode.CHANGES if shows_diff else ViewMode.PAGE,
                )
            )
