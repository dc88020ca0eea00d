"""Select the pages and terms that a shared domain publishes."""

from collections.abc import Collection, Sequence

from pws_desktop.archive.domains import DomainService
from pws_desktop.core.clock import Clock
from pws_desktop.core.url import Url
from pws_desktop.models.articles import PLACEHOLDER_ORIGIN
from pws_desktop.models.interests import NEUTRAL_RATING
from pws_desktop.models.page_versions import VersionSource
from pws_desktop.models.pages import Page
from pws_desktop.models.sharing import (
    MAX_SHARED_PAGES,
    SharedDomain,
    SharedPage,
    SharePreview,
    WithholdReason,
)
from pws_desktop.scraping.known_secrets import load_redactor
from pws_desktop.scraping.login_content import LoginContent
from pws_desktop.scraping.redaction import REDACTED, Redactor
from pws_desktop.sharing.summaries import InterestSummarizer, get_public_title
from pws_desktop.sharing.urls import classify_hosts, to_shareable_url
from pws_desktop.storage.store import Store
from pws_desktop.text.sanitization import sanitize_line
from pws_desktop.text.tokenizer import tokenize_words

_MAX_TITLE_LENGTH = 150


class DomainPublisher:
    """Builds the shareable form of a domain, withholding private pages."""

    def __init__(self, store: Store, login_content: LoginContent, clock: Clock) -> None:
        self._store, self._login_content, self._clock = store, login_content, clock
        self.summarizer = InterestSummarizer(store)

    def list_liked_pages(self, user_id: int, domain_ids: Collection[int] | None) -> list[Page]:
        """Return the pages rated above neutral, most recently rated first."""
        rated = self._store.feedback.get_timed_ratings(user_id)
        liked_ids = [page_id for page_id, (value, _at) in rated.items() if value > NEUTRAL_RATING]
        if domain_ids is not None:
            liked_ids = list(
                set(liked_ids).intersection(self._store.pages.list_newest_first(domain_ids))
            )
        return self._store.pages.get_many(
            sorted(liked_ids, key=lambda liked_id: (rated[liked_id][1], liked_id), reverse=True)
        )

    def build_preview(self, user_id: int, domain_id: int, *, is_external: bool) -> SharePreview:
        domains = DomainService(self._store, user_id, self._clock)
        domain = domains.get(domain_id)
        liked_pages = self.list_liked_pages(user_id, domains.get_subtree_ids(domain_id))
        redactor, login_page_ids = load_redactor(self._store), self._login_content.find_page_ids()
        withhold_reasons = {
            page.id: WithholdReason.LOGIN
            if page.id in login_page_ids
            else self._get_withhold_reason(page, is_external, redactor)
            for page in liked_pages
        }
        if is_external:
            withhold_reasons |= self._check_hosts(
                [page for page in liked_pages if not withhold_reasons[page.id]]
            )
        shared_pages = [page for page in liked_pages if not withhold_reasons[page.id]]
        withhold_reasons |= {
            page.id: WithholdReason.OVER_LIMIT for page in shared_pages[MAX_SHARED_PAGES:]
        }
        shared_pages = shared_pages[:MAX_SHARED_PAGES]
        titles = {
            to_shareable_url(page.url, redactor).href: redactor.redact_text(
                _get_shareable_title(page)
            )
            for page in shared_pages
        }
        # Sort by URL, so that the order reveals neither ratings nor times.
        pages = tuple(SharedPage(*pair) for pair in sorted(titles.items()))
        terms = (
            self.summarizer.summarize_pages(domain.keywords, shared_pages) if shared_pages else {}
        )
        secrets = {word for secret in redactor.secrets for word in tokenize_words(secret)}
        terms = {term: weight for term, weight in terms.items() if term not in secrets}
        withheld = tuple(
            (str(page.url), reason) for page in liked_pages if (reason := withhold_reasons[page.id])
        )
        return SharePreview(domain.label, is_external, SharedDomain(terms, pages), withheld)

    def _get_withhold_reason(
        self, page: Page, is_external: bool, redactor: Redactor
    ) -> WithholdReason | None:
        sources = {version.source for version in self._store.page_versions.list_for_page(page.id)}
        if REDACTED in to_shareable_url(page.url, redactor).href:
            return WithholdReason.SECRET
        # An imported archive does not record whether its author was logged in.
        if page.url.origin == PLACEHOLDER_ORIGIN or (
            is_external and VersionSource.IMPORTED in sources
        ):
            return WithholdReason.IMPORTED
        if is_external and any(url.is_local for url in _list_urls(page)):
            return WithholdReason.PRIVATE
        return None

    def _check_hosts(self, pages: Sequence[Page]) -> dict[int, WithholdReason]:
        """Return withhold reasons for the pages whose hosts are not known to be public.

        A stored version proves that a host is public, unless the user granted its origin.
        """
        granted = self._store.settings.get_allowed_origins()
        unverified_hosts = {
            page.id: {
                url.host for url in _list_urls(page) if url.origin in granted or not page.version
            }
            for page in pages
        }
        is_public_by_host = classify_hosts(
            self._store, (host for hosts in unverified_hosts.values() for host in hosts)
        )
        return {
            page_id: WithholdReason.PRIVATE
            if hosts <= is_public_by_host.keys()
            else WithholdReason.UNCHECKED
            for page_id, hosts in unverified_hosts.items()
            if not all(map(is_public_by_host.get, hosts))
        }


def _list_urls(page: Page) -> list[Url]:
    return [page.url, page.version.url] if page.version else [page.url]


def _get_shareable_title(page: Page) -> str:
    """Drop a title that contains a URL, which could include the removed secrets."""
    title = get_public_title(page)
    return "" if "://" in title else sanitize_line(title, _MAX_TITLE_LENGTH)
