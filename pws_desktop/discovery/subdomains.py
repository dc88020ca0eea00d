"""Suggest sub-domains by clustering a domain's pages."""

from collections.abc import Collection, Sequence

from pws_desktop.archive.domains import DomainService
from pws_desktop.archive.pages import PageService
from pws_desktop.core.i18n import _
from pws_desktop.discovery.taxonomy_paths import format_custom_label
from pws_desktop.interests.profiles import ProfileCache
from pws_desktop.models.domain_derivation import DerivationDirection, DomainProposal
from pws_desktop.storage.store import Store
from pws_desktop.text.phrases import extract_prose, find_phrases, rank_by_prominence

_KEYWORD_COUNT = 5
_EXAMPLE_COUNT = 3
# Enough of a cluster's text to recover the spelling of its stemmed terms.
_SAMPLE_PAGE_COUNT = 20
_SAMPLE_TEXT_LENGTH = 6000


class SubdomainSuggester:
    def __init__(
        self,
        store: Store,
        domains: DomainService,
        page_service: PageService,
        profiles: ProfileCache,
    ) -> None:
        self._store = store
        self._domains = domains
        self._page_service = page_service
        self._profiles = profiles

    def suggest_subdomains(self, domain_id: int) -> list[DomainProposal]:
        """Return proposals, largest first, ignoring pages that are already in a sub-domain."""
        from pws_desktop.ranking.clusters import find_clusters

        domain, pages = self._domains.get(domain_id), self._store.pages
        assigned_ids = set(
            pages.list_newest_first(self._domains.get_subtree_ids(domain_id) - {domain_id})
        )
        unassigned_ids = [
            page_id
            for page_id in pages.list_newest_first([domain_id])
            if page_id not in assigned_ids
        ]
        existing_names = {other.name.casefold() for other in self._domains.get_all().values()}
        proposals = []
        for cluster in (
            find_clusters(self._profiles.corpus_cache.get_similarity(), unassigned_ids)
            if unassigned_ids
            else []
        ):
            sample_pages = pages.get_many(cluster.page_ids[:_SAMPLE_PAGE_COUNT])
            texts = [
                (
                    page.title,
                    extract_prose(self._page_service.get_text(page) or page.summary)[
                        :_SAMPLE_TEXT_LENGTH
                    ],
                )
                for page in sample_pages
            ]
            terms = rank_by_prominence(cluster.terms, texts)[: 2 * _KEYWORD_COUNT]
            if keywords := tuple(find_phrases(terms, map("\n".join, texts))[:_KEYWORD_COUNT]):
                name = _build_name(keywords, existing_names)
                existing_names.add(name.casefold())
                label = format_custom_label(domain, DerivationDirection.NARROW, name)
                examples = tuple(page.display_title for page in sample_pages[:_EXAMPLE_COUNT])
                proposals.append(
                    DomainProposal(
                        domain_id,
                        DerivationDirection.NARROW,
                        name,
                        keywords,
                        label,
                        cluster.page_ids,
                        examples,
                    )
                )
        return proposals


def _build_name(keywords: Sequence[str], existing_names: Collection[str]) -> str:
    """Join the first two `keywords`, or more until the name is not in `existing_names`."""
    for count in range(2, _KEYWORD_COUNT + 1):
        *first, last = keywords[:count]
        name = _("{some} and {last}").format(some=", ".join(first), last=last) if first else last
        if name.casefold() not in existing_names:
            break
    return name[0].upper() + name[1:]
