"""Actions that import, export and delete a site description, or use it as an engine or feed."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu

from pws_desktop.core.clock import get_current_time
from pws_desktop.core.files import write_csv, write_text
from pws_desktop.core.i18n import _
from pws_desktop.gui.browser.browser_pane import BrowserPane
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.file_dialogs import (
    choose_file_to_open,
    export_to_chosen_file,
    to_file_stem,
)
from pws_desktop.gui.common.messages import show_message_box
from pws_desktop.gui.common.removals import run_removal
from pws_desktop.gui.scraping.sites_view import SitesView
from pws_desktop.models.engines import EngineKind
from pws_desktop.models.feeds import SubscriptionOptions
from pws_desktop.models.http import Cookie
from pws_desktop.models.site_descriptions import ScrapeResult, Site
from pws_desktop.models.trash import TrashKind
from pws_desktop.scraping.output import format_result_csv, serialize_result


class SiteActions(QObject):
    def __init__(self, context: GuiContext, view: SitesView, browser: BrowserPane) -> None:
        super().__init__(view)
        self._session, self._view, self._browser = context.session, view, browser
        self._space = context.session.space
        self.menu = QMenu(view)
        self.menu.aboutToShow.connect(self._populate_menu)
        view.more_button.setMenu(self.menu)
        view.import_button.clicked.connect(
            lambda: choose_file_to_open(
                view.window(), _("Import a Site Description"), self.import_description
            )
        )

    def import_description(self, path: Path) -> None:
        self._session.write_tasks.run(
            partial(self._space.sites.import_file, path),
            lambda site: self._view.select_site(site.description.name),
            partial(show_message_box, self._view.window(), _("The description was refused.")),
        )

    def _populate_menu(self) -> None:
        site, result, menu = self._view.site, self._view.result, self.menu
        menu.clear()
        if site is None:
            return
        name = site.description.name
        if result and result.is_healthy:
            for text, suffix, write in (
                (_("Save Results as CSV…"), "csv", _write_csv),
                (_("Save Results as JSON…"), "json", _write_json),
            ):
                menu.addAction(
                    text, partial(self._export_file, name, suffix, partial(write, result))
                )
        menu.addAction(
            _("Add to Board"),
            partial(self._view.tile_requested.emit, name, self._view.inputs.get_values()),
        )
        export_description = partial(self._space.sites.export_file, name)
        menu.addAction(
            _("Export the Description…"),
            partial(self._export_file, name, "site.json", export_description),
        )
        menu.addAction(_("Use as a Search Engine"), partial(self._create_engine, name))
        menu.addAction(_("Use as a Feed"), partial(self._create_feed, name))
        menu.addSeparator()
        menu.addAction(_("Log Out of the Site"), partial(self._log_out, site))
        menu.addAction(_("Delete"), partial(self._remove_site, name))

    def _export_file(self, name: str, suffix: str, write: Callable[[Path], object]) -> None:
        export_to_chosen_file(
            self._view.window(), self._session, f"{to_file_stem(name)}.{suffix}", write
        )

    def _create_engine(self, name: str) -> None:
        notice = _("“{name}” is now among the search engines.").format(name=name)
        self._session.write_tasks.run(
            partial(self._space.engines.save, name, EngineKind.SITE),
            lambda _engine: self._session.show_notice(notice),
        )

    def _create_feed(self, name: str) -> None:
        self._session.run_long_task(
            _("Running {name}").format(name=name),
            partial(self._space.feeds.add_site, name, SubscriptionOptions()),
            lambda _feed: self._session.show_notice(_("Subscribed to “{name}”.").format(name=name)),
        )

    def _log_out(self, site: Site) -> None:
        def on_deleted(cookies: list[Cookie]) -> None:
            self._browser.profiles.delete_cookies(cookies)
            self._session.show_notice(_("The site’s password and cookies have been forgotten."))

        self._session.write_tasks.run(
            partial(self._space.credentials.delete_login, site.description.login_url), on_deleted
        )

    def _remove_site(self, name: str) -> None:
        remove = partial(self._space.sites.remove, name)
        run_removal(self._session, _("Delete"), TrashKind.SITE, remove)


def _write_csv(result: ScrapeResult, path: Path) -> None:
    write_csv(path, format_result_csv(result))


def _write_json(result: ScrapeResult, path: Path) -> None:
    record = serialize_result(result, get_current_time().astimezone().date())
    write_text(path, json.dumps(record, ensure_ascii=False, indent=2))
