"""The panel that explains the current page's rank."""

from functools import partial

from PySide6.QtWidgets import QLabel, QProgressBar, QPushButton

from pws_desktop.core.i18n import _
from pws_desktop.gui.browser.browser_pane import BrowserPane
from pws_desktop.gui.common.action_ids import ActionId
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.panel import Panel
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.gui.domains.sidebar import Sidebar
from pws_desktop.interests.explanation import RankExplanation
from pws_desktop.models.changes import Change


class ExplanationPanel(Panel):
    title: QLabel
    summary: QLabel
    interest_bar: QProgressBar
    reasons_heading: QLabel
    reasons: QLabel
    words_heading: QLabel
    words: QLabel
    details_heading: QLabel
    details: QLabel
    similar_button: QPushButton

    def __init__(self, context: GuiContext, sidebar: Sidebar, browser: BrowserPane) -> None:
        super().__init__(context.session, Change.INTERESTS, self._load)
        load_form(self, "why")
        self._sidebar, self._browser = sidebar, browser
        browser.navigated.connect(self.reload_if_visible)
        sidebar.domain_selected.connect(self.reload_if_visible)
        self.similar_button.clicked.connect(
            context.actions.get_action(ActionId.SHOW_SIMILAR).trigger
        )

    def _load(self) -> None:
        if entry := self._browser.entry:
            explain = partial(
                self.session.space.explainer.explain_page, entry, self._sidebar.domain_id
            )
            self.load_runner.run(explain, self._show_explanation)
        else:
            self._show_explanation(None)

    def _show_explanation(self, explanation: RankExplanation | None) -> None:
        self.title.setText(explanation.entry.page.display_title if explanation else "")
        self.summary.setText(
            explanation.summary
            if explanation
            else _("Open one of your pages to see why it is there.")
        )
        self.interest_bar.setVisible(explanation is not None and explanation.interest is not None)
        self.interest_bar.setValue(round(100 * (explanation.interest or 0)) if explanation else 0)
        self.similar_button.setEnabled(explanation is not None)
        for heading, label, lines in (
            (
                self.reasons_heading,
                self.reasons,
                [str(reason) for reason in explanation.reasons] if explanation else [],
            ),
            (self.words_heading, self.words, explanation.word_lines if explanation else []),
            (self.details_heading, self.details, explanation.facts if explanation else []),
        ):
            label.setText("\n".join(lines))
            label.setVisible(bool(lines))
            heading.setVisible(bool(lines))
