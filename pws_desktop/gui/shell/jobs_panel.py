"""The panel that lists background jobs, their errors, and search engine states."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QPushButton, QVBoxLayout

from pws_desktop.gui.common import formatting
from pws_desktop.gui.common.panel import Panel
from pws_desktop.gui.common.session import Session
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.gui.widgets.job_card import JobCard
from pws_desktop.models.changes import Change
from pws_desktop.models.engines import Engine
from pws_desktop.models.jobs import Job, JobStep

_MAX_JOBS = 12
_MAX_ERRORS = 4


class JobsPanel(Panel):
    empty_label: QLabel
    card_layout: QVBoxLayout
    engine_layout: QVBoxLayout
    clear_button: QPushButton

    def __init__(self, session: Session) -> None:
        super().__init__(session, Change.JOBS | Change.ENGINES, self._reload_jobs)
        load_form(self, "activity")
        self._cards: dict[int, JobCard] = {}
        self._engine_labels: list[QLabel] = []
        self.clear_button.clicked.connect(
            lambda: session.write_tasks.run(session.space.jobs.clear_finished)
        )

    def _reload_jobs(self) -> None:
        self.load_runner.run(self._load, lambda loaded: self._show_jobs(*loaded))

    def _load(self) -> tuple[dict[Job, list[JobStep]], list[Engine]]:
        space = self.session.space
        jobs = sorted(space.jobs.list_jobs(), key=lambda job: not job.is_open)[:_MAX_JOBS]
        failures = {
            job: space.jobs.list_failed_steps(job.id, _MAX_ERRORS) if job.failed_count else []
            for job in jobs
        }
        return failures, space.engines.list_engines()

    def _show_jobs(self, jobs: dict[Job, list[JobStep]], engines: list[Engine]) -> None:
        for job_id in self._cards.keys() - {job.id for job in jobs}:
            self._cards.pop(job_id).deleteLater()
        for position, (job, failures) in enumerate(jobs.items()):
            if job.id not in self._cards:
                self._cards[job.id] = JobCard(self.session, job.id, self)
            card = self._cards[job.id]
            if self.card_layout.indexOf(card) != position:
                self.card_layout.insertWidget(position, card)
            card.show_job(job, failures)
        self.empty_label.setVisible(not jobs)
        self.clear_button.setEnabled(any(not job.is_open for job in jobs))
        self._show_engines(engines)

    def _show_engines(self, engines: list[Engine]) -> None:
        texts = [f"{engine.name}: {formatting.format_engine_state(engine)}" for engine in engines]
        if texts == [label.text() for label in self._engine_labels]:
            return
        while self._engine_labels:
            self._engine_labels.pop().deleteLater()
        for engine, text in zip(engines, texts, strict=True):
            label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=True)
            label.setProperty("role", "problem" if engine.error else "")
            self.engine_layout.addWidget(label)
            self._engine_labels.append(label)
