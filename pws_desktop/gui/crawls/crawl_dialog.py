"""The dialog that starts a crawl from a domain's top pages or from seed URLs."""

from collections.abc import Callable
from copy import replace
from datetime import timedelta

from PySide6.QtWidgets import QCheckBox, QComboBox, QLabel, QPlainTextEdit, QSpinBox, QWidget

from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.gui.common.dialogs import FormDialog
from pws_desktop.gui.common.session import Session
from pws_desktop.models.crawls import MAX_CRAWL_PAGES, Crawl, CrawlPlan, CrawlStrategy

# In the order of the combo box items.
_REPEAT_INTERVALS = (None, timedelta(days=1), timedelta(weeks=1), timedelta(days=30))


class CrawlDialog(FormDialog):
    hint: QLabel
    domain: QComboBox
    seed_urls: QPlainTextEdit
    limit: QSpinBox
    limit_unit: QComboBox
    interval: QComboBox
    strategy: QComboBox
    same_site: QCheckBox
    assets: QCheckBox

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        domain_id: int | None,
        seed_url: Url | None,
        on_started: Callable[[Crawl], object],
    ) -> None:
        super().__init__(parent, "explore_dialog", self._submit)
        self._session, self._on_started = session, on_started
        self.ok_button.setText(_("&Explore"))
        self.domain.addItem(_("No domain: keep every page"), None)
        for domain in session.domains.values():
            self.domain.addItem(domain.label, domain.id)
        self.domain.currentIndexChanged.connect(self._update_hints)
        self.same_site.toggled.connect(self._update_hints)
        self.domain.setCurrentIndex(max(self.domain.findData(domain_id), 0))
        self.seed_urls.setPlainText(seed_url.without_fragment if seed_url else "")
        self.same_site.setChecked(domain_id is None)
        self._update_hints()

    def _update_hints(self) -> None:
        if self.domain.currentData() is not None:
            hint = _("It keeps the pages that are on topic. Rate them meanwhile to steer it.")
            placeholder = _("The domain’s best pages, or else addresses, one a line")
        else:
            whole_site_hint = _("It keeps the whole site for reading offline, up to the budget.")
            hint = (
                whole_site_hint
                if self.same_site.isChecked()
                else _("It looks for pages like these.")
            )
            placeholder = _("Addresses, one a line")
        self.hint.setText(hint)
        self.seed_urls.setPlaceholderText(placeholder)

    def _submit(self) -> None:
        lines = [line for line in self.seed_urls.toPlainText().splitlines() if line.strip()]
        limit, is_timed = self.limit.value(), self.limit_unit.currentIndex() == 1
        plan = CrawlPlan(
            domain_id=self.domain.currentData(),
            max_pages=MAX_CRAWL_PAGES if is_timed else limit,
            time_limit=timedelta(minutes=limit) if is_timed else None,
            strategy=list(CrawlStrategy)[self.strategy.currentIndex()],
            same_site=self.same_site.isChecked(),
            include_assets=self.assets.isChecked(),
            interval=_REPEAT_INTERVALS[self.interval.currentIndex()],
        )

        def on_crawl_started(crawl: Crawl) -> None:
            self.accept()
            self._on_started(crawl)

        crawler = self._session.space.crawler
        self._session.long_tasks.run(
            lambda: crawler.start(replace(plan, start_urls=tuple(map(Url.from_user_input, lines)))),
            on_crawl_started,
            self.show_error,
        )
