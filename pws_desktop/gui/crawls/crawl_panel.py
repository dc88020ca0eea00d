"""The panel that shows a crawl's harvest rate, latest records and link paths."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QLocale, QSignalBlocker
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QLabel,
    QListWidget,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.crawler.frontier import describe_reason
from pws_desktop.gui.common import formatting
from pws_desktop.gui.common.action_ids import ActionId
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.panel import Panel
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.gui.crawls.harvest_chart import HarvestChart, compute_harvest_rates
from pws_desktop.gui.widgets.job_card import JobCard
from pws_desktop.models.changes import Change
from pws_desktop.models.crawls import Crawl, CrawlRecord
from pws_desktop.models.jobs import Job
from pws_desktop.text.sanitization import sanitize_line

_MAX_RECORDS = 200
_MAX_PATH_STEPS = 5


@dataclass(frozen=True, slots=True)
class _CrawlViewState:
    crawls: list[Crawl]
    crawl: Crawl
    job: Job | None
    harvest_rates: list[float]
    records: list[CrawlRecord]


class CrawlPanel(Panel):
    empty_label: QLabel
    body: QWidget
    crawls: QComboBox
    card_layout: QVBoxLayout
    harvest_rate: QLabel
    chart: HarvestChart
    report: QLabel
    unschedule_button: QToolButton
    show_off_topic: QCheckBox
    records: QListWidget
    link_path: QLabel
    crawl_button: QPushButton

    def __init__(self, context: GuiContext) -> None:
        super().__init__(context.session, Change.CRAWLS | Change.JOBS, self._load)
        load_form(self, "exploring", HarvestChart)
        self._navigator, self._crawler = context.navigator, context.session.space.crawler
        self._crawl_id = self._card_job_id = 0
        self._card: JobCard | None = None
        self._listed_records: list[CrawlRecord] = []
        self.body.hide()
        self.crawls.activated.connect(lambda: self.select_crawl(self.crawls.currentData()))
        self.show_off_topic.toggled.connect(self.reload_if_visible)
        self.records.currentRowChanged.connect(self._on_record_selected)
        self.crawl_button.clicked.connect(context.actions.get_action(ActionId.CRAWL).trigger)
        self.unschedule_button.clicked.connect(
            lambda: self.session.write_tasks.run(
                partial(self._crawler.cancel_schedule, self._crawl_id)
            )
        )

    def select_crawl(self, crawl_id: int) -> None:
        self._crawl_id = crawl_id
        self.link_path.clear()
        self.reload_if_visible()

    def _load(self) -> None:
        self.load_runner.run(
            partial(self._load_state, self._crawl_id, self.show_off_topic.isChecked()),
            self._show_state,
        )

    def _load_state(self, crawl_id: int, includes_off_topic: bool) -> _CrawlViewState | None:
        if not (crawls := self._crawler.list_crawls()):
            return None
        crawl = next((candidate for candidate in crawls if candidate.id == crawl_id), crawls[0])
        job = next(
            (job for job in self.session.space.jobs.list_jobs() if job.id == crawl.job_id), None
        )
        records = self._crawler.list_records(crawl.id, last=_MAX_RECORDS)[::-1]
        visible_records = [record for record in records if includes_off_topic or record.is_on_topic]
        return _CrawlViewState(
            crawls,
            crawl,
            job,
            compute_harvest_rates(self._crawler.list_on_topic_flags(crawl.id)),
            visible_records,
        )

    def _show_state(self, state: _CrawlViewState | None) -> None:
        self.empty_label.setVisible(state is None)
        self.body.setVisible(state is not None)
        if state is None:
            return
        crawl, report, job = state.crawl, state.crawl.report, state.job
        self._crawl_id = crawl.id
        if self.crawls.count() != len(state.crawls) or self.crawls.currentData() != crawl.id:
            self.crawls.clear()
            for listed_crawl in state.crawls:
                self.crawls.addItem(
                    f"{listed_crawl.name}, {formatting.format_datetime(listed_crawl.started_at)}",
                    listed_crawl.id,
                )
            self.crawls.setCurrentIndex(self.crawls.findData(crawl.id))
        self._show_job(job if job and job.is_open else None)
        percent = QLocale().toString(
            round(100 * report.on_topic_count / max(report.fetched_count, 1))
        )
        template = _("{percent}% on topic") if crawl.plan.domain_id else _("{percent}% kept")
        self.harvest_rate.setText(template.format(percent=percent))
        self.chart.show_rates(
            state.harvest_rates, job.done_count / job.total_count if job and job.is_open else 1
        )
        lines = [sanitize_line(line, 160) for line in report.lines]
        if crawl.next_run_at:
            lines.append(
                _("Next: {time}").format(time=formatting.format_datetime(crawl.next_run_at))
            )
            lines.append(_("It waits, a day at most, while the computer is busy or on battery."))
        self.report.setText("\n".join(lines))
        self.unschedule_button.setVisible(crawl.next_run_at is not None)
        self._populate_records(state.records)

    def _show_job(self, job: Job | None) -> None:
        if self._card and (job is None or job.id != self._card_job_id):
            self._card.hide()
            self._card.deleteLater()
            self._card = None
        if job and self._card is None:
            self._card, self._card_job_id = JobCard(self.session, job.id, self), job.id
            self.card_layout.addWidget(self._card)
        if job and self._card:
            self._card.show_job(job, [])

    def _populate_records(self, records: list[CrawlRecord]) -> None:
        if records == self._listed_records:
            return
        row = self.records.currentRow()
        selected, self._listed_records = self._listed_records[row] if row >= 0 else None, records
        with QSignalBlocker(self.records):
            self.records.clear()
            self.records.addItems(
                [
                    ("" if record.is_on_topic else "✕ ") + _get_record_title(record)
                    for record in records
                ]
            )
            self.records.setCurrentRow(records.index(selected) if selected in records else -1)

    def _on_record_selected(self, row: int) -> None:
        record = self._listed_records[row] if row >= 0 else None
        if record:
            if not record.error:
                self._navigator.open_url(Url.parse(record.frontier_entry.url))
            load_path = partial(self._crawler.get_referrer_path, self._crawl_id, record)
            self.session.read_tasks.run(
                load_path, lambda steps: self.link_path.setText(_format_link_path(steps))
            )


def _get_record_title(record: CrawlRecord) -> str:
    return sanitize_line(record.title or record.frontier_entry.url, 70)


def _format_link_path(path: list[CrawlRecord]) -> str:
    first, *steps = path
    lines = [_("Started at {page}").format(page=_get_record_title(first))]
    lines += ["…"] * (len(steps) > _MAX_PATH_STEPS)
    for record in steps[-_MAX_PATH_STEPS:]:
        anchor = sanitize_line(record.frontier_entry.anchor_text, 40)
        has_distinct_anchor = anchor and anchor.casefold() not in record.title.casefold()
        lines.append(
            f"→ {_get_record_title(record)}" + (f" (“{anchor}”)" if has_distinct_anchor else "")
        )
    last, reasons = path[-1], path[-1].frontier_entry.priority_components
    if reasons:
        main_reason = describe_reason(max(reasons, key=reasons.__getitem__))
        lines.append(_("Followed above all for: {reason}").format(reason=main_reason))
    return "\n".join([*lines, *([str(last.error)] if last.error else [])])
