"""Explains a page's rank and lists the words of a profile."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pws_desktop.archive.page_ranking import PageRankingService
from pws_desktop.archive.pagerank_service import PageRankService
from pws_desktop.archive.pages import PageService
from pws_desktop.core.i18n import _, ngettext
from pws_desktop.interests.profiles import ProfileCache
from pws_desktop.models.interests import (
    MAX_RATING,
    FeedbackContribution,
    KeywordFeedback,
    PageRating,
    WordWeight,
)
from pws_desktop.models.pages import Page, PageListEntry
from pws_desktop.models.rank_vectors import RankBoost
from pws_desktop.ranking.retention import RetentionScore

# Unstemmed word forms are taken from the start of the highest-weighted training pages.
_WORD_FORM_PAGE_COUNT = 20
_WORD_FORM_TEXT_LENGTH = 10_000


@dataclass(frozen=True, slots=True)
class InterestReason:
    """One reason for a score. `amount` is its signed contribution to the interest."""

    text: str
    amount: float
    page: Page | None = None

    def __str__(self) -> str:
        return f"{'+' if self.amount > 0 else '−' if self.amount else '·'} {self.text}"


@dataclass(frozen=True, slots=True)
class RankExplanation:
    """Why a page has its rank. `interest` is the learned score from 0 to 1, or None."""

    entry: PageListEntry
    interest: float | None
    words: tuple[WordWeight, ...]
    reasons: tuple[InterestReason, ...]
    retention: RetentionScore | None
    # The components of `interest`, by name.
    components: Mapping[str, float] = field(default_factory=dict)
    rank_boost: RankBoost | None = None

    @property
    def summary(self) -> str:
        if self.interest is None:
            return _("Nothing has been learned yet. Rate a few pages.")
        return _("Your likely interest: {value:.1f} of 10").format(value=MAX_RATING * self.interest)

    @property
    def word_lines(self) -> list[str]:
        liked = ", ".join(word.word for word in self.words if word.weight > 0)
        disliked = ", ".join(word.word for word in self.words if word.weight < 0)
        return [f"{sign} {words}" for sign, words in (("+", liked), ("−", disliked)) if words]

    @property
    def facts(self) -> list[str]:
        """Lines on the ranking factors other than the page's content."""
        page, retention = self.entry.page, self.retention
        engine_count = int(retention.engine_score) if retention else 0
        engines_template = ngettext(
            "{count} engine gave it.", "{count} engines gave it.", engine_count
        )
        changes_template = _("Its text had changed at {changes} of {checks} checks.")
        check_count = page.history.success_count - 1
        return [
            text
            for text, applies in (
                (_("You pinned it."), page.pinned),
                (engines_template.format(count=engine_count), engine_count),
                (
                    changes_template.format(changes=page.history.change_count, checks=check_count),
                    check_count > 0,
                ),
            )
            if applies
        ] + self._link_facts

    @property
    def _link_facts(self) -> list[str]:
        if (rank_boost := self.rank_boost) is None:
            return []
        links_template = _("Other pages of yours link to it: {value:.1f} of 10 as a key page.")
        freshness_template = _("Its copy is current with an estimated chance of {chance:.0%}.")
        boost_template = _("That adds {lift:.1%} to its score in a search on its subject.")
        return [
            links_template.format(value=MAX_RATING * rank_boost.authority),
            *(
                [freshness_template.format(chance=rank_boost.freshness)]
                if self.entry.page.version
                else []
            ),
            boost_template.format(lift=rank_boost.boost),
        ]


class RankExplainer:
    def __init__(
        self,
        page_service: PageService,
        page_ranking: PageRankingService,
        profiles: ProfileCache,
        pagerank: PageRankService,
    ) -> None:
        self._pagerank = pagerank
        self._page_service = page_service
        self._page_ranking = page_ranking
        self._profiles = profiles

    def explain_page(self, entry: PageListEntry, domain_id: int | None) -> RankExplanation:
        page = entry.page
        retention = self._page_ranking.compute_page_retention(page, domain_id)
        rank_boost = self._pagerank.get_rank_boost(page, domain_id)
        profile = self._profiles.get_profile(domain_id)
        if profile is None:
            return RankExplanation(entry, None, (), (), retention, rank_boost=rank_boost)
        interest = profile.explain_score(page.id, self._get_text(page))
        reasons = [
            self._build_reason(contribution, page) for contribution in interest.contributions
        ]
        if entry.rating is not None:
            rating_text = _("You rated it {value}").format(value=entry.rating)
            reasons.insert(0, InterestReason(rating_text, interest.from_rating))
        components = {
            "words": interest.from_words,
            "meaning": interest.from_embedding,
            "overrides": interest.from_overrides,
            "rating": interest.from_rating,
        }
        valid_reasons = tuple(filter(None, reasons))
        return RankExplanation(
            entry, interest.score, interest.words, valid_reasons, retention, components, rank_boost
        )

    def list_learned_words(self, domain_id: int | None) -> list[WordWeight]:
        profile = self._profiles.get_profile(domain_id)
        if profile is None:
            return []
        entries = self._page_service.list_entries(profile.training_page_ids[:_WORD_FORM_PAGE_COUNT])
        return profile.list_top_words(
            self._get_text(entry.page)[:_WORD_FORM_TEXT_LENGTH] for entry in entries
        )

    def _get_text(self, page: Page) -> str:
        return f"{page.title} {self._page_service.get_text(page) or page.summary}"

    def _build_reason(
        self, contribution: FeedbackContribution, explained_page: Page
    ) -> InterestReason | None:
        source = contribution.source
        if isinstance(source, KeywordFeedback):
            return InterestReason(
                _("It is about {subject}").format(subject=source.name), contribution.amount
            )
        for entry in self._page_service.list_entries({source.page_id} - {explained_page.id}):
            text = _("It is like “{title}”, which you opened")
            if isinstance(source, PageRating):
                text = _("It is like “{title}”, which you rated {value}")
            return InterestReason(
                text.format(title=entry.page.display_title, value=entry.rating),
                contribution.amount,
                entry.page,
            )
        return None
