"""The card that shows one background job."""

from functools import partial

from PySide6.QtWidgets import QLabel, QProgressBar, QToolButton, QWidget

from pws_desktop.core.i18n import _
from pws_desktop.gui.common import formatting
from pws_desktop.gui.common.session import Session
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.models.jobs import Job, JobState, JobStep
from pws_desktop.text.sanitization import sanitize_line


class JobCard(QWidget):
    """Shows one job's progress, with pause, resume and cancel buttons."""

    title: QLabel
    pause_button: QToolButton
    resume_button: QToolButton
    cancel_button: QToolButton
    progress: QProgressBar
    state: QLabel
    errors: QLabel

    def __init__(self, session: Session, job_id: int, parent: QWidget) -> None:
        super().__init__(parent)
        load_form(self, "job_card")
        jobs = session.space.jobs
        for button, job_action in (
            (self.pause_button, jobs.pause),
            (self.resume_button, jobs.resume),
            (self.cancel_button, jobs.cancel),
        ):
            button.clicked.connect(
                lambda _checked=False, callback=job_action: session.write_tasks.run(
                    partial(callback, job_id)
                )
            )

    def show_job(self, job: Job, failures: list[JobStep]) -> None:
        self.title.setText(job.title)
        self.state.setText(formatting.format_job_state(job))
        self.progress.setRange(0, max(job.total_count, 1))
        self.progress.setValue(job.done_count)
        self.progress.setVisible(job.is_open)
        self.pause_button.setVisible(
            job.state is JobState.ACTIVE and not job.is_waiting_for_network
        )
        self.resume_button.setVisible(job.state is JobState.PAUSED or job.is_waiting_for_network)
        self.cancel_button.setVisible(job.is_open)
        lines = [
            f"{sanitize_line(step.task.name, 70)}: {step.error}"
            for step in failures
            if step.error and not step.error.is_offline_error
        ]
        if lines and job.failed_count > len(lines):
            lines.append(_("and {count} more").format(count=job.failed_count - len(lines)))
        self.errors.setText("\n".join(lines))
        self.errors.setVisible(bool(lines))
