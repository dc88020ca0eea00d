"""Suggest pages that other users liked, and accept or dismiss the suggestions."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from copy import replace
from dataclasses import dataclass
from math import log

from pws_desktop.archive.domains import DomainService
from pws_desktop.archive.pages import PageService
from pws_desktop.archive.save_service import SavePageService
from pws_desktop.core.errors import PwsError
from pws_desktop.core.url import Url
from pws_desktop.interests.feedback_loader import FeedbackLoader
from pws_desktop.interests.ranker import InterestRanker
from pws_desktop.jobs.queue import JobQueue
from pws_desktop.models.changes import Change
from pws_desktop.models.interests import NEUTRAL_RATING
from pws_desktop.models.jobs import JobKind
from pws_desktop.models.pages import NewPage
from pws_desktop.models.sharing import AcceptResult, SharedDomain, Suggestion, TermSummary
from pws_desktop.sharing.publisher import DomainPublisher
from pws_desktop.sharing.shared_file import decode_shared_domains
from pws_desktop.sharing.summaries import MAX_SAMPLE_PAGES
from pws_desktop.sharing.urls import to_shareable_url
from pws_desktop.storage.store import Store
from pws_desktop.text.tokenizer import stem_word, tokenize_stems

MAX_SUGGESTIONS = 100
_MAX_REASON_WORDS = 4
# Hand-picked, not fitted: title and profile scores order one domain's pages, and agreement breaks
# ties.
_TITLE_WEIGHT, _PROFILE_WEIGHT, _AGREEMENT_WEIGHT = 0.5, 0.5, 0.1


@dataclass(frozen=True, slots=True)
class _SuggestionSource:
    """`user_name` is empty for a domain that came from a file."""

    shared_domain: SharedDomain
    user_name: str = ""
    file_name: str = ""


class SuggestionService:
    """Ranks other users' shared pages by one user's interests."""

    def __init__(
        self,
        store: Store,
        publisher: DomainPublisher,
        domains: DomainService,
        page_service: PageService,
        feedback_loader: FeedbackLoader,
        ranker: InterestRanker,
        save_service: SavePageService,
        queue: JobQueue,
        user_id: int,
    ) -> None:
        self._store, self._publisher, self._domains = store, publisher, domains
        self._page_service, self._feedback_loader, self._ranker = (
            page_service,
            feedback_loader,
            ranker,
        )
        self._save_service, self._queue, self._user_id = save_service, queue, user_id

    def list_suggestions(self) -> list[Suggestion]:
        """Return suggestions, best first. If nothing is shared, skip the slow imports."""
        if not (sources := self._load_sources()):
            return []
        from pws_desktop.sharing.clustering import compute_similarities, match_interests

        interests = self._summarize_interests()
        summaries = [summary for _domain_id, summary in interests]
        terms = [source.shared_domain.terms for source in sources]
        # Prefer a domain match to a profile match, since it determines where the page is added.
        domain_count = sum(domain_id is not None for domain_id, _summary in interests)
        matches_by_source = {
            interest_match.shared_index: interest_match
            for interest_match in match_interests(terms, summaries)
            + match_interests(terms, summaries[:domain_count])
        }
        best: dict[str, Suggestion] = {}
        sharers = defaultdict[str, set[tuple[str, str]]](set)
        for match in matches_by_source.values():
            source, (domain_id, summary) = (
                sources[match.shared_index],
                interests[match.interest_index],
            )
            shared_stems = set(tokenize_stems(" ".join(source.shared_domain.terms)))
            words = tuple(word for word in summary if stem_word(word) in shared_stems)[
                :_MAX_REASON_WORDS
            ]
            titles = [dict.fromkeys(page.title.split(), 1) for page in source.shared_domain.pages]
            for page, [title_similarity] in zip(
                source.shared_domain.pages, compute_similarities(titles, [summary]), strict=True
            ):
                url, score = (
                    Url.parse(page.url),
                    match.similarity + _TITLE_WEIGHT * float(title_similarity),
                )
                sharers[key := url.key].add((source.user_name, source.file_name))
                if key not in best or score > best[key].score:
                    best[key] = Suggestion(url, page.title, score, domain_id, words, (), 1)
        seen_keys = self._get_seen_keys(best.values())
        unseen = {key: suggestion for key, suggestion in best.items() if key not in seen_keys}
        page_ids = self._store.pages.get_ids_by_key(
            suggestion.url for suggestion in unseen.values()
        )
        predicted_interests = (
            self._ranker.get_interest_scores(set(page_ids.values())) if page_ids else {}
        )
        ranked = (
            replace(
                suggestion,
                score=suggestion.score
                + _PROFILE_WEIGHT * (predicted_interests.get(page_ids.get(key, 0), 0.5) - 0.5)
                + _AGREEMENT_WEIGHT * log(len(sharers[key])),
                user_names=tuple(
                    sorted(user_name for user_name, _file in sharers[key] if user_name)
                ),
                like_count=len(sharers[key]),
            )
            for key, suggestion in unseen.items()
        )
        return sorted(ranked, key=lambda suggestion: (-suggestion.score, suggestion.url.href))[
            :MAX_SUGGESTIONS
        ]

    def accept_suggestions(self, suggestions: Sequence[Suggestion]) -> AcceptResult:
        """Add the pages and download them. Unlike a manual add, this grants no origin."""
        page_service = self._page_service
        with self._store.write(Change.SHARING):
            existing_pages = self._store.pages.get_many(
                page_service.get_ids([suggestion.url for suggestion in suggestions])
            )
            page_ids = page_service.register_pages(
                [NewPage(suggestion.url, suggestion.title) for suggestion in suggestions]
            )
            page_service.restore_pages(page_ids)
            memberships = [
                (suggestion.domain_id, page_id)
                for suggestion, page_id in zip(suggestions, page_ids, strict=True)
                if suggestion.domain_id in self._domains.get_all()
                and suggestion.domain_id is not None
                and page_service.add_to_domain([page_id], suggestion.domain_id)
            ]
            unsaved_pages = [
                page for page in self._store.pages.get_many(page_ids) if page.version is None
            ]
            job_id = (
                self._save_service.submit_downloads(
                    JobKind.SAVE_PAGES, "", unsaved_pages, is_user_initiated=True
                )
                if unsaved_pages
                else None
            )
            keys = self.dismiss_suggestions(suggestions)
        added_ids = set(page_ids).difference(page.id for page in existing_pages)
        return AcceptResult(keys, tuple(page_ids), tuple(added_ids), tuple(memberships), job_id)

    def undo_acceptance(self, acceptance: AcceptResult) -> None:
        with self._store.write(Change.SHARING):
            # The job may have finished and been deleted.
            with suppress(PwsError):
                if acceptance.job_id is not None and self._queue.get(acceptance.job_id).is_open:
                    self._queue.cancel(acceptance.job_id)
            for domain_id, page_id in acceptance.memberships:
                self._page_service.remove_from_domain([page_id], domain_id)
            unused_ids = [
                page.id
                for page in self._store.pages.get_many(acceptance.added_ids)
                if not page.domain_ids
            ]
            self._page_service.remove(unused_ids)
            self.restore_suggestions(acceptance.keys)

    def dismiss_suggestions(self, suggestions: Iterable[Suggestion]) -> tuple[str, ...]:
        """Hide `suggestions`, and return the keys for `restore_suggestions`."""
        keys = tuple(suggestion.url.key for suggestion in suggestions)
        with self._store.write(Change.SHARING):
            self._store.sharing.mark_resolved(self._user_id, keys)
        return keys

    def restore_suggestions(self, keys: Iterable[str]) -> None:
        with self._store.write(Change.SHARING):
            self._store.sharing.mark_unresolved(self._user_id, keys)

    def _load_sources(self) -> list[_SuggestionSource]:
        names = {user_id: name for name, user_id in self._store.users.get_ids_by_name().items()}
        sources = [
            _SuggestionSource(
                self._publisher.build_preview(user_id, domain_id, is_external=False).shared_domain,
                names[user_id],
            )
            for domain_id, user_id in self._store.sharing.get_shared_domain_owners().items()
            if user_id != self._user_id and user_id in names
        ]
        for name, document in sorted(self._store.sharing.get_received_files(self._user_id).items()):
            sources += (
                _SuggestionSource(shared_domain, file_name=name)
                for shared_domain in decode_shared_domains(document)
            )
        return [source for source in sources if source.shared_domain.pages]

    def _summarize_interests(self) -> list[tuple[int | None, TermSummary]]:
        """Return summaries of the user's domains, followed by those of profile topics."""
        store, summarize = self._store, self._publisher.summarizer.summarize_pages
        ratings, liked_pages = (
            store.feedback.get_ratings(self._user_id),
            self._publisher.list_liked_pages(self._user_id, None),
        )
        topic_ratings = self._feedback_loader.load_feedback(None, ()).keywords
        disliked_names = {
            topic_rating.name for topic_rating in topic_ratings if topic_rating.preference < 0
        }
        domains, families = self._domains.get_all(), self._domains.get_subtrees()
        interests: list[tuple[int | None, TermSummary]] = []
        for domain_id, domain in domains.items():
            if domain.label not in disliked_names:
                pages = [
                    page
                    for page in liked_pages
                    if families[domain_id].intersection(page.domain_ids)
                ]
                if not pages:
                    member_ids = store.pages.list_newest_first(families[domain_id])
                    eligible_ids = [
                        item
                        for item in member_ids
                        if ratings.get(item, NEUTRAL_RATING) >= NEUTRAL_RATING
                    ]
                    pages = store.pages.get_many(eligible_ids[:MAX_SAMPLE_PAGES])
                interests.append(
                    (domain_id, summarize(domain.keywords if pages else domain.query, pages))
                )
        labels = {domain.label for domain in domains.values()}
        interests += [
            (None, summarize(item.words, []))
            for item in topic_ratings
            if item.preference > 0 and item.name not in labels
        ]
        # Also summarize each page alone, since liked pages together may span many topics.
        unassigned_pages = [
            page for page in liked_pages if domains.keys().isdisjoint(page.domain_ids)
        ][:MAX_SAMPLE_PAGES]
        return interests + [
            (None, summarize((), pages))
            for pages in (unassigned_pages, *([single_page] for single_page in unassigned_pages))
        ]

    def _get_seen_keys(self, candidates: Iterable[Suggestion]) -> set[str]:
        """Return the URL keys of the pages that the user added, rated, visited or dismissed."""
        store, user_id = self._store, self._user_id
        page_ids = {*store.feedback.get_timed_ratings(user_id), *store.feedback.get_visits(user_id)}
        page_ids.update(store.sharing.list_user_page_ids(user_id))
        hosts = {suggestion.url.site for suggestion in candidates}
        seen_keys = store.sharing.get_resolved_keys(user_id)
        for page in store.pages.get_many(
            store.sharing.filter_by_sites(page_ids, hosts), include_removed=True
        ):
            for url in (page.url, page.version and page.version.url, page.duplicate_of):
                if url:
                    seen_keys |= {url.key, to_shareable_url(url).key}
        return seen_keys
