"""The onboarding dialog: rate taxonomy concepts, then create domains for the top ones."""

from functools import partial

from PySide6.QtWidgets import (
    QDialogButtonBox,
    QLabel,
    QListWidget,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from pws_desktop.core.i18n import _
from pws_desktop.gui.common.dialogs import FormDialog, add_checkable_item, iter_checked_ids
from pws_desktop.gui.common.session import Session
from pws_desktop.gui.widgets.model_download_prompt import ModelDownloadPrompt
from pws_desktop.gui.widgets.slider_rows import SliderItem, SliderList, set_tab_order
from pws_desktop.interests.ratings import select_top_concepts
from pws_desktop.interests.taxonomy import ConceptsByName, list_children
from pws_desktop.models.engines import Engine
from pws_desktop.models.interests import NEUTRAL_RATING, Concept, TopicKey, TopicKind

_INDENT = 22


class OnboardingDialog(FormDialog):
    heading: QLabel
    hint: QLabel
    steps: QStackedWidget
    category_layout: QVBoxLayout
    proposal_page: QWidget
    proposed_domains: QListWidget
    engines: QLabel
    model_prompt: ModelDownloadPrompt

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, "interview", self._submit, ModelDownloadPrompt)
        self._session, self._ratings = session, session.space.ratings
        self._initial_answers: dict[str, int] = {}
        self._answers: dict[str, int] = {}
        self._proposed_concepts: list[Concept] = []
        self.groups: dict[Concept, tuple[SliderList, SliderList]] = {}
        self.model_prompt.bind_session(session)
        self.ok_button.setText(_("&Next"))
        self.buttons.button(QDialogButtonBox.StandardButton.Cancel).setText(_("Skip"))
        self._concepts: ConceptsByName = {}
        taxonomy = session.space.taxonomy
        session.read_tasks.run(
            lambda: (taxonomy.get_concepts(), self._ratings.get_topic_ratings(TopicKind.CONCEPT)),
            lambda loaded: self._on_loaded(*loaded),
        )

    def _on_loaded(self, concepts: ConceptsByName, answers: dict[str, int]) -> None:
        self._concepts = concepts
        self._initial_answers, self._answers = answers, dict(answers)
        for category in list_children(concepts, None):
            category_rows, child_rows = self.groups[category] = SliderList(self), SliderList(self)
            child_rows.setContentsMargins(_INDENT, 0, 0, 0)
            for rows in (category_rows, child_rows):
                rows.rated.connect(self._on_concept_rated)
                self.category_layout.addWidget(rows)
        self._show_answers()

    def _on_concept_rated(self, name: str, value: int) -> None:
        self._answers[name] = value
        self._show_answers()

    def _show_answers(self) -> None:
        def build_item(concept: Concept, role: str = "") -> SliderItem:
            return SliderItem(
                concept.name, concept.title, self._answers.get(concept.name), role=role
            )

        for category, (category_rows, child_rows) in self.groups.items():
            child_concepts = list_children(self._concepts, category.name)
            is_liked = self._answers.get(category.name, NEUTRAL_RATING) > NEUTRAL_RATING
            is_expanded = is_liked or any(
                concept.name in self._answers for concept in child_concepts
            )
            category_rows.show_items([build_item(category, "strong")])
            child_rows.show_items(
                [build_item(concept) for concept in child_concepts] if is_expanded else []
            )
        columns = (rows for group in self.groups.values() for rows in group)
        set_tab_order(control for rows in columns for control in rows.iter_controls())

    def _submit(self) -> None:
        if self.steps.currentWidget() is self.proposal_page:
            selected = [
                self._proposed_concepts[index] for index in iter_checked_ids(self.proposed_domains)
            ]
            self._session.write_tasks.run(
                partial(self._create_domains, selected),
                lambda _result: self.accept(),
                self.show_error,
            )
            return
        changed = {
            TopicKey(TopicKind.CONCEPT, name): None if value == NEUTRAL_RATING else value
            for name, value in self._answers.items()
            if value != self._initial_answers.get(name, NEUTRAL_RATING)
        }
        self._session.apply_change(
            _("Interview"),
            partial(self._ratings.rate_topics, changed),
            self._ratings.delete_topic_ratings,
            on_success=lambda _ids: self._session.read_tasks.run(
                self._session.space.engines.list_engines, self._propose_domains
            ),
            on_error=self.show_error,
        )

    def _propose_domains(self, engines: list[Engine]) -> None:
        existing_names = {domain.name.casefold() for domain in self._session.domains.values()}
        self._proposed_concepts = [
            candidate
            for candidate in select_top_concepts(self._answers, self._concepts)
            if candidate.title.casefold() not in existing_names
        ]
        engine_names = ", ".join(engine.name for engine in engines if engine.enabled)
        if not self._proposed_concepts or not engine_names:
            self.accept()
            return
        for index, concept in enumerate(self._proposed_concepts):
            add_checkable_item(
                self.proposed_domains,
                f"{concept.title}\n{', '.join(concept.keywords)}",
                index,
                True,
            )
        self.heading.setText(_("Start domains for these?"))
        self.hint.setText(
            _("Your answers are saved. The best pages for each subject can be found and kept now.")
        )
        self.engines.setText(
            _("Their keywords will be sent to: {engines}.").format(engines=engine_names)
        )
        self.ok_button.setText(_("&Find Pages"))
        self.ok_button.setEnabled(True)
        self.steps.setCurrentWidget(self.proposal_page)
        self.proposed_domains.setFocus()

    def _create_domains(self, selected: list[Concept]) -> None:
        space = self._session.space
        for concept in selected:
            space.domain_seeder.seed_domain(space.domains.add(concept.title, concept.keywords).id)
