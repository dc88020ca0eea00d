"""The actions that ask the Wayback Machine for dead links, after a confirmation."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from pws_desktop.core.i18n import _, ngettext
from pws_desktop.gui.browser.browser_pane import BrowserPane
from pws_desktop.gui.common.action_ids import ActionId
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.messages import confirm_action, show_message_box
from pws_desktop.gui.pages.page_selection import PageSelection
from pws_desktop.models.changes import Change
from pws_desktop.models.jobs import JobKind, JobState
from pws_desktop.models.pages import Page, RescuePlan

# More addresses than this are listed only under the dialog's details.
_MAX_VISIBLE_LINES = 8


class RescueActions(QObject):
    def __init__(
        self, context: GuiContext, parent: QWidget, browser: BrowserPane, selection: PageSelection
    ) -> None:
        super().__init__(parent)
        self._dialog_parent, self._session = parent, context.session
        self._watched_job_ids: set[int] = set()
        context.actions.connect_actions(
            {
                ActionId.RESCUE_PAGE: lambda: self._offer_pages(selection.get_page_ids()),
                ActionId.RESCUE_DEAD_LINKS: lambda: self._offer_rescue(
                    lambda: self._session.space.rescue.list_dead_pages()
                ),
            }
        )
        page_action = context.actions.get_action(ActionId.RESCUE_PAGE)
        page_action.setEnabled(False)
        selection.changed.connect(lambda: page_action.setEnabled(bool(selection.get_page_ids())))
        browser.banner.rescue_button.clicked.connect(
            lambda: self._offer_pages([browser.entry.page.id] if browser.entry else [])
        )
        self._session.changed.connect(self._check_watched_jobs)

    def watch_job(self, job_id: int) -> None:
        """Show a notice when the import or rescue `job_id` is done."""
        self._watched_job_ids.add(job_id)
        self._check_watched_jobs(Change.JOBS)

    def _offer_pages(self, page_ids: list[int]) -> None:
        pages = self._session.space.pages
        self._offer_rescue(lambda: [entry.page for entry in pages.list_entries(page_ids)])

    def _offer_rescue(self, list_pages: Callable[[], list[Page]]) -> None:
        self._session.read_tasks.run(
            lambda: self._session.space.rescue.plan_rescue(list_pages()), self._confirm_plan
        )

    def _confirm_plan(self, plan: RescuePlan) -> None:
        urls = [str(page.url) for page in plan.pages]
        refusals = [f"{page.url}: {error}" for page, error in plan.refusals]
        lines = [*urls, *refusals]
        summary = "\n".join(lines[:_MAX_VISIBLE_LINES])
        details = "\n".join(lines) if len(lines) > _MAX_VISIBLE_LINES else ""
        summary += "\n…" if details else ""
        if not lines:
            self._session.show_notice(_("There are no dead links without a copy."))
        elif not urls:
            show_message_box(self._dialog_parent, _("No address can be sent."), summary, details)
        else:
            question = ngettext(
                "Send {count} address to the Wayback Machine?",
                "Send {count} addresses to the Wayback Machine?",
                len(urls),
            )
            explanation = _("The Internet Archive sees each address, and may have a copy to keep.")
            confirm_action(
                self._dialog_parent,
                question.format(count=len(urls)),
                f"{explanation}\n\n{summary}",
                _("Send"),
                lambda: self._session.write_tasks.run(
                    partial(self._session.space.rescue.submit_rescue, plan.pages), self.watch_job
                ),
                details,
            )

    def _check_watched_jobs(self, change: Change) -> None:
        if Change.JOBS in change:
            for job_id in self._watched_job_ids:
                self._session.read_tasks.run(
                    partial(self._describe_result, job_id), partial(self._show_result, job_id)
                )

    def _describe_result(self, job_id: int) -> str | None:
        """Return the notice for `job_id`, which may be empty, or None while it is open."""
        space = self._session.space
        job = next((job for job in space.jobs.list_jobs() if job.id == job_id), None)
        if job is None or job.state is not JobState.DONE:
            return None if job and job.is_open else ""
        if job.kind is JobKind.RESCUE:
            return _("Copies from the Wayback Machine: {count} of {total}.").format(
                count=job.total_count - job.failed_count, total=job.total_count
            )
        count = len(space.rescue.plan_rescue(space.rescue.list_job_dead_pages(job_id)).pages)
        message = ngettext(
            "{count} link is dead. Space ▸ Rescue Dead Links looks for a copy.",
            "{count} links are dead. Space ▸ Rescue Dead Links looks for copies.",
            count,
        )
        return message.format(count=count) if count else ""

    def _show_result(self, job_id: int, notice: str | None) -> None:
        if notice is not None and job_id in self._watched_job_ids:
            self._watched_job_ids.remove(job_id)
            if notice:
                self._session.show_notice(notice)
