"""The view that lists site descriptions, runs them and shows their results."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import (
    QFrame,
    QLabel,
    QListWidget,
    QPushButton,
    QStackedWidget,
    QTabWidget,
    QToolButton,
    QWidget,
)

from pws_desktop.core.errors import ErrorCode
from pws_desktop.core.i18n import _, ngettext
from pws_desktop.core.progress import Progress
from pws_desktop.core.url import Url
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.messages import confirm_action, escape_menu_text
from pws_desktop.gui.common.task_pool import LatestTaskRunner
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.gui.scraping.map_view import MapActions, MapPages, NavigationMapView
from pws_desktop.gui.scraping.site_dialogs import LoginDialog, show_preview
from pws_desktop.gui.widgets.cell_table import CellTable
from pws_desktop.gui.widgets.input_form import InputForm
from pws_desktop.models.changes import Change
from pws_desktop.models.fields import FieldState
from pws_desktop.models.site_descriptions import ScrapeResult, Site, SiteDescription

SiteInputValues = Mapping[str, Sequence[str]]


class SitesView(QFrame):
    # The site to replay in the browser, whether to edit it afterwards, and the field to repair, if
    # any.
    open_requested = Signal(object, bool, str)
    # The site name and input values for a new tile.
    tile_requested = Signal(str, object)

    sites: QListWidget
    import_button: QToolButton
    stack: QStackedWidget
    empty_state: QWidget
    content: QWidget
    heading: QLabel
    method_label: QLabel
    inputs_card: QFrame
    inputs: InputForm
    run_button: QPushButton
    open_button: QPushButton
    edit_button: QPushButton
    more_button: QPushButton
    error_frame: QFrame
    error_label: QLabel
    recovery_button: QPushButton
    show_button: QPushButton
    tabs: QTabWidget
    summary: QLabel
    clip_button: QToolButton
    results: CellTable
    map_view: NavigationMapView

    def __init__(self, context: GuiContext, parent: QWidget) -> None:
        super().__init__(parent)
        load_form(self, "sites", InputForm, CellTable, NavigationMapView)
        self._dialog_parent, self._session = parent, context.session
        self._list_runner, self._map_runner = (
            LatestTaskRunner(context.session.read_tasks),
            LatestTaskRunner(context.session.read_tasks),
        )
        self._sites_by_name: dict[str, Site] = {}
        self._selected_name, self._should_run_after_load = "", False
        self._input_values: SiteInputValues | None = None
        self._results: dict[str, ScrapeResult] = {}
        self._running_names: set[str] = set()
        self._recovery_action: Callable[[], object] | None = None
        self.sites.currentRowChanged.connect(self._on_site_selected)
        self.run_button.clicked.connect(self.run)
        self.inputs.submitted.connect(self.run)
        self.open_button.clicked.connect(lambda: self._request_open(should_edit=False))
        self.edit_button.clicked.connect(lambda: self._request_open(should_edit=True))
        self.recovery_button.clicked.connect(
            lambda: self._recovery_action and self._recovery_action()
        )
        self.show_button.clicked.connect(self._show_failed_page)
        self.clip_button.clicked.connect(self._show_clips)
        self._session.changed.connect(self._on_data_changed)
        self._on_data_changed(Change.SITES)

    @property
    def site(self) -> Site | None:
        return self._sites_by_name.get(self._selected_name)

    @property
    def result(self) -> ScrapeResult | None:
        site, result = self.site, self._results.get(self._selected_name)
        return result if site and result and result.description == site.description else None

    def select_site(
        self, name: str, *, run: bool = False, input_values: SiteInputValues | None = None
    ) -> None:
        self._selected_name, self._should_run_after_load, self._input_values = (
            name,
            run,
            input_values,
        )
        self._on_data_changed(Change.SITES)

    def run(self) -> None:
        self._call_when_selected_approved(self._run_site)

    def _run_site(self, site: Site) -> None:
        name, input_values = site.description.name, self.inputs.get_values()

        def run_task(progress: Progress) -> ScrapeResult:
            try:
                return self._session.space.sites.run(name, input_values, progress)
            finally:
                self._session.long_tasks.post_callback(clear_running)

        def clear_running() -> None:
            self._running_names.discard(name)
            self._show_site()

        def on_finished(result: ScrapeResult) -> None:
            self._results[name] = result
            if result.is_healthy:
                # A fix made here, such as a login, also applies to the site's watches, so retry
                # them.
                self._session.write_tasks.run(
                    partial(self._session.space.watches.retry_site_watches, name)
                )
            self.tabs.setCurrentIndex(0)
            self._show_site()

        self._running_names.add(name)
        self._show_site()
        self._session.run_long_task(_("Running {name}").format(name=name), run_task, on_finished)

    def _request_open(self, *, should_edit: bool, repair_field_name: str = "") -> None:
        self._call_when_selected_approved(
            lambda site: self.open_requested.emit(site, should_edit, repair_field_name)
        )

    def call_when_approved(self, site: Site, on_success: Callable[[Site], object]) -> None:
        (partial(self._request_approval, on_success) if site.needs_approval else on_success)(site)

    def _call_when_selected_approved(self, on_success: Callable[[Site], object]) -> None:
        if site := self.site:
            self.call_when_approved(site, on_success)

    def _request_approval(self, on_success: Callable[[Site], object], site: Site) -> None:
        """Ask to approve the steps with side effects.

        If no recorded step has any, one has gained them since recording, so all are listed.
        """
        name, site_service = site.description.name, self._session.space.sites
        step_list = "\n".join(
            f"{step}  ({Url.parse(step.url).site})"
            for step in site.description.steps
            if step.has_side_effects or not site.needs_approval
        )
        confirm_action(
            self._dialog_parent,
            _("May “{name}” do this by itself, each time that it runs?").format(name=name),
            _(
                "{steps}\n\nAllow it only if these steps do not buy, send or change anything."
            ).format(steps=step_list),
            _("Allow"),
            lambda: self._session.write_tasks.run(
                partial(site_service.approve_site, name), on_success
            ),
        )

    def _on_data_changed(self, change: Change) -> None:
        if Change.SITES in change:
            self._list_runner.run(
                lambda: self._session.space.sites.list_sites(), self._populate_sites
            )

    def _populate_sites(self, sites: list[Site]) -> None:
        self._sites_by_name = {site.description.name: site for site in sites}
        if self._selected_name not in self._sites_by_name and not self._should_run_after_load:
            self._selected_name = next(iter(self._sites_by_name), "")
        with QSignalBlocker(self.sites):
            self.sites.clear()
            self.sites.addItems(
                [
                    f"{name}\n{site.description.start_url.site}"
                    for name, site in self._sites_by_name.items()
                ]
            )
            self.sites.setCurrentRow(
                list(self._sites_by_name).index(self._selected_name) if self.site else -1
            )
        self._show_site()
        if self._should_run_after_load and self.site:
            self._should_run_after_load = False
            if self._input_values is not None:
                self.inputs.set_values(self._input_values)
            if self.site.description.fields or self._input_values is not None:
                self.run()

    def _on_site_selected(self, row: int) -> None:
        self._selected_name = list(self._sites_by_name)[row] if row >= 0 else ""
        self._show_site()

    def _show_site(self) -> None:
        site, result = self.site, self.result
        self.stack.setCurrentWidget(self.content if site else self.empty_state)
        if site is None:
            return
        description = site.description
        self.heading.setText(description.name)
        self.method_label.setText(_format_method(site))
        self.inputs.show_inputs(description.inputs)
        self.inputs_card.setVisible(bool(description.inputs))
        self.run_button.setVisible(bool(description.fields))
        self.run_button.setEnabled(description.name not in self._running_names)
        self.tabs.setTabVisible(0, bool(description.fields))
        self.results.show_field_results(result.field_results if result else ())
        self.summary.setText(_format_summary(result))
        self.clip_button.setVisible(
            result is not None and any(field_result.html for field_result in result.field_results)
        )
        self._show_error(result)
        self._map_runner.run(
            partial(_build_map, description), lambda map_data: self.map_view.show_map(*map_data)
        )

    def _show_error(self, result: ScrapeResult | None) -> None:
        self.error_frame.setVisible(result is not None and not result.is_healthy)
        if result is None or result.is_healthy:
            return
        failure, button_text = result.failure, ""
        if failure and failure.login_origin:
            origin, button_text = failure.login_origin, _("Log In…")
            self._recovery_action = lambda: LoginDialog(
                self._dialog_parent, self._session, origin, self.run
            ).open()
        elif failure and failure.error.code is ErrorCode.UNAPPROVED and self.site:
            self._recovery_action, button_text = (
                partial(self._request_approval, self._run_site, self.site),
                _("Allow…"),
            )
        elif failure is None:
            lost_result = next(
                field_result for field_result in result.field_results if not field_result.is_healthy
            )
            detail_names = (
                field.name
                for field in result.description.fields
                if field.detail_of == lost_result.field.name
            )
            repair_field_name = (
                lost_result.lost_part
                if lost_result.lost_part in detail_names
                else lost_result.field.name
            )
            self.error_label.setText(
                _("“{name}” is lost: the page has changed too much to be sure where it is.").format(
                    name=lost_result.lost_part or lost_result.field.name
                )
            )
            self._recovery_action, button_text = (
                partial(self._request_open, should_edit=True, repair_field_name=repair_field_name),
                _("Show Where It Is"),
            )
        if failure:
            self.error_label.setText(str(failure))
        self.recovery_button.setText(escape_menu_text(button_text))
        self.recovery_button.setVisible(bool(button_text))
        self.show_button.setVisible(failure is not None and failure.page is not None)

    def _show_failed_page(self) -> None:
        if self.result and self.result.failure and (page := self.result.failure.page):
            show_preview(
                self._dialog_parent,
                self._session,
                _("The page that the replay got"),
                page.html,
                page.url,
            )

    def _show_clips(self) -> None:
        if result := self.result:
            html = "".join(field_result.html for field_result in result.field_results)
            show_preview(
                self._dialog_parent, self._session, result.description.name, html, result.url
            )


def _format_method(site: Site) -> str:
    step_count = len(site.description.steps)
    method = ngettext("{count} step", "{count} steps", step_count).format(count=step_count)
    if site.direct_request:
        method = _("{steps}, done in one request").format(steps=method)
    elif site.needs_browser:
        method = _("{steps}, in a hidden browser").format(steps=method)
    return f"{site.description.start_url.site} · {method}"


def _format_summary(result: ScrapeResult | None) -> str:
    if result is None or result.failure:
        return _("Press Run to fetch the values.")
    states = {
        FieldState.FOUND: _("found"),
        FieldState.HEALED: _("found again after a change"),
        FieldState.EMPTY: _("empty"),
        FieldState.LOST: _("lost"),
        FieldState.FAILED: _("failed"),
    }
    return " · ".join(
        f"{field_result.field.name}: {states[field_result.state]}"
        + (f" ({len(field_result.rows)})" if len(field_result.rows) > 1 else "")
        for field_result in result.field_results
    )


def _build_map(description: SiteDescription) -> tuple[MapPages, MapActions]:
    # networkx takes 0.3 s to import.
    from pws_desktop.scraping.navigation import build_navigation_graph

    graph = build_navigation_graph(description)
    return {page: graph.nodes[page]["fields"] for page in graph}, list(graph.edges(data="label"))
