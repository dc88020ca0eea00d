"""The status bar: running tasks, network state, freshness and disk usage."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLabel, QProgressBar, QToolButton, QWidget

from pws_desktop.core.i18n import _
from pws_desktop.gui.common import formatting
from pws_desktop.gui.common.session import Session
from pws_desktop.gui.common.task_pool import LatestTaskRunner
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.models.changes import Change
from pws_desktop.models.jobs import Job, JobState
from pws_desktop.models.pages import FreshnessEstimate
from pws_desktop.models.settings import StorageUsage
from pws_desktop.text.sanitization import sanitize_line

_PROGRESS_INTERVAL_MILLISECONDS = 150
_FRESHNESS_DELAY_MILLISECONDS = 2000


class StatusBarWidget(QWidget):
    job: QLabel
    progress: QProgressBar
    pause_button: QToolButton
    hint: QLabel
    network: QLabel
    freshness: QLabel
    usage: QLabel

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        load_form(self, "status_line")
        self._session = session
        self._load_runner = LatestTaskRunner(session.read_tasks)
        self._job: Job | None = None
        self._freshness_runner = LatestTaskRunner(session.read_tasks)
        self._domain_id: int | None = None
        self._progress_timer = QTimer(
            self, singleShot=True, interval=_PROGRESS_INTERVAL_MILLISECONDS
        )
        self._progress_timer.timeout.connect(self._show_current_task)
        self._freshness_timer = QTimer(
            self, singleShot=True, interval=_FRESHNESS_DELAY_MILLISECONDS
        )
        self._freshness_timer.timeout.connect(lambda: self.update_freshness(self._domain_id))
        self._show_current_task()
        self.pause_button.clicked.connect(self._on_pause_clicked)
        session.long_tasks_changed.connect(self._show_current_task)
        session.changed.connect(self._on_data_changed)

    def _on_data_changed(self, change: Change) -> None:
        space = self._session.space
        if Change.PAGES in change and not self._freshness_timer.isActive():
            self._freshness_timer.start()
        if change & (Change.JOBS | Change.PAGES | Change.SETTINGS):
            self._load_runner.run(
                lambda: (space.jobs.list_jobs(open_only=True), space.quota.get_usage()),
                lambda loaded: self._show_status(*loaded),
            )

    def _show_status(self, jobs: list[Job], usage: StorageUsage) -> None:
        active_jobs = [job for job in jobs if not job.is_waiting_for_network]
        self._job = min(active_jobs, key=lambda job: job.state is JobState.PAUSED, default=None)
        self._show_current_task()
        if self._session.settings.offline:
            self.network.setText(_("Working offline"))
        else:
            is_waiting = len(active_jobs) < len(jobs)
            self.network.setText(
                _("No network: fetching will resume by itself") if is_waiting else ""
            )
        self.network.setVisible(bool(self.network.text()))
        text = _("{used} of {budget}")
        if usage.is_full:
            text = _("{used} of {budget}: full, so automatic keeping has stopped")
        self.usage.setText(
            text.format(
                used=formatting.format_size(usage.used_bytes),
                budget=formatting.format_size(usage.quota_bytes),
            )
        )

    def _show_current_task(self) -> None:
        """Show the newest long task, or else a background job."""
        job, running = self._job, self._session.running_tasks
        for widget in (self.job, self.progress, self.pause_button):
            widget.setVisible(bool(job or running))
        if running:
            title, progress = running[-1]
            self._show_progress(f"{title}…", progress.done, progress.total, _("Stop"))
            self._progress_timer.start()
        elif job:
            text = f"{sanitize_line(job.title, 48)}: {formatting.format_job_state(job)}"
            button_text = _("Resume") if job.state is JobState.PAUSED else _("Pause")
            self._show_progress(text, job.done_count, max(job.total_count, 1), button_text)

    def _show_progress(self, text: str, done: int, total: int, button_text: str) -> None:
        self.job.setText(text)
        self.progress.setRange(0, 1000 if total else 0)
        self.progress.setValue(1000 * done // (total or 1))
        self.pause_button.setText(button_text)

    def _on_pause_clicked(self) -> None:
        jobs = self._session.space.jobs
        if self._session.running_tasks:
            self._session.running_tasks[-1][1].cancel_event.set()
        elif self._job:
            job_action = jobs.resume if self._job.state is JobState.PAUSED else jobs.pause
            self._session.write_tasks.run(partial(job_action, self._job.id))

    def update_freshness(self, domain_id: int | None) -> None:
        self._domain_id = domain_id
        estimate = partial(self._session.space.refresher.estimate_domain_freshness, domain_id)
        self._freshness_runner.run(estimate, self._show_freshness)

    def _show_freshness(self, estimate: FreshnessEstimate | None) -> None:
        self.freshness.setVisible(estimate is not None)
        if estimate:
            text = _("About {share:.0%} fresh, {age:.1f} days behind")
            if estimate.mean_age_days < 0.05:
                text = _("About {share:.0%} fresh")
            self.freshness.setText(
                text.format(share=estimate.fresh_fraction, age=estimate.mean_age_days)
            )
