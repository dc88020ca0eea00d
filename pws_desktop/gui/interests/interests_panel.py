"""The panel that shows the interest profile, with a slider per topic and word."""

from functools import partial

from PySide6.QtWidgets import QLabel, QLineEdit, QPushButton

from pws_desktop.core.i18n import _
from pws_desktop.gui.common.action_ids import ActionId
from pws_desktop.gui.common.context import GuiContext
from pws_desktop.gui.common.panel import Panel
from pws_desktop.gui.common.ui_loader import load_form
from pws_desktop.gui.domains.sidebar import Sidebar
from pws_desktop.gui.widgets.model_download_prompt import ModelDownloadPrompt
from pws_desktop.gui.widgets.slider_rows import SliderItem, SliderList, set_tab_order
from pws_desktop.models.changes import Change
from pws_desktop.models.interests import (
    DEFAULT_DOMAIN_RATING,
    MAX_RATING,
    NEUTRAL_RATING,
    TopicKey,
    TopicKind,
    WordWeight,
)


class InterestsPanel(Panel):
    model_prompt: ModelDownloadPrompt
    no_topics_label: QLabel
    topics: SliderList
    words_heading: QLabel
    no_words_label: QLabel
    words: SliderList
    new_word: QLineEdit
    onboarding_button: QPushButton
    reset_button: QPushButton

    def __init__(self, context: GuiContext, sidebar: Sidebar) -> None:
        super().__init__(context.session, Change.INTERESTS | Change.DOMAINS, self._load)
        load_form(self, "interests", ModelDownloadPrompt, SliderList)
        self._sidebar, self._ratings = sidebar, context.session.space.ratings
        self._overridden_words: set[str] = set()
        self.model_prompt.bind_session(context.session)
        sidebar.domain_selected.connect(self.reload_if_visible)
        for rows in (self.topics, self.words):
            rows.rated.connect(self._rate_topic)
            rows.dismissed.connect(self._dismiss_topic)
        self.new_word.returnPressed.connect(self._add_word)
        self.onboarding_button.clicked.connect(
            context.actions.get_action(ActionId.ONBOARDING).trigger
        )
        self.reset_button.clicked.connect(self._reset_profile)

    def _load(self) -> None:
        space, domain_id = self.session.space, self._sidebar.domain_id
        self.load_runner.run(
            lambda: (self._load_topic_items(), space.explainer.list_learned_words(domain_id)),
            lambda loaded: self._show_interests(*loaded),
        )

    def _load_topic_items(self) -> list[SliderItem]:
        concept_ratings, domain_ratings = map(
            self._ratings.get_topic_ratings, (TopicKind.CONCEPT, TopicKind.DOMAIN)
        )
        return [
            *(
                SliderItem(
                    TopicKey(TopicKind.CONCEPT, name),
                    concept.title,
                    concept_ratings[name],
                    _("Forget this interest"),
                )
                for name, concept in self.session.space.taxonomy.get_concepts().items()
                if name in concept_ratings
            ),
            *(
                SliderItem(
                    TopicKey(TopicKind.DOMAIN, str(domain.id)),
                    _("{name} (domain)").format(name=domain.label),
                    domain_ratings.get(str(domain.id), DEFAULT_DOMAIN_RATING),
                    _("Do not count this domain as an interest"),
                )
                for domain in self.session.space.domains.get_all().values()
                if domain.has_topic
            ),
        ]

    def _show_interests(self, topics: list[SliderItem], words: list[WordWeight]) -> None:
        domain = self.session.domains.get(self._sidebar.domain_id or 0)
        heading = (
            _("Words learned in {name}").format(name=domain.label) if domain else _("Learned words")
        )
        self.words_heading.setText(heading)
        self._overridden_words = {word.word for word in words if word.is_overridden}
        self.topics.show_items(topics)
        self.words.show_items([_build_word_item(word) for word in words])
        rows = (*self.topics.iter_controls(), *self.words.iter_controls())
        set_tab_order([self.model_prompt.download_button, *rows, self.new_word])
        self.no_topics_label.setVisible(not topics)
        self.no_words_label.setVisible(not words)

    def _rate_topic(self, topic: TopicKey, value: int | None) -> None:
        self.session.apply_change(
            _("Interest"),
            partial(self._ratings.rate_topics, {topic: value}),
            self._ratings.delete_topic_ratings,
        )

    def _dismiss_topic(self, topic: TopicKey) -> None:
        should_clear = topic.kind is TopicKind.CONCEPT or topic.name in self._overridden_words
        self._rate_topic(topic, None if should_clear else NEUTRAL_RATING)

    def _add_word(self) -> None:
        self._rate_topic(TopicKey(TopicKind.WORD, self.new_word.text()), MAX_RATING)
        self.new_word.clear()

    def _reset_profile(self) -> None:
        self.session.apply_change(
            _("Reset"),
            self._ratings.reset,
            lambda _result: self._ratings.undo_reset(),
            notice=_("All ratings, visits and answers have been forgotten."),
        )


def _build_word_item(word: WordWeight) -> SliderItem:
    is_ignored = word.is_overridden and not word.weight
    # Any nonzero weight moves the slider at least one step, to distinguish it from an ignored word.
    steps = round(NEUTRAL_RATING * word.weight)
    if word.weight and not steps:
        steps = 1 if word.weight > 0 else -1
    return SliderItem(
        TopicKey(TopicKind.WORD, word.word),
        _("{word} (forgotten)").format(word=word.word) if is_ignored else word.word,
        NEUTRAL_RATING + steps,
        _("Let it be learned again") if word.is_overridden else _("Forget this word"),
        "quiet" if is_ignored else "strong" if word.is_overridden else "",
    )
