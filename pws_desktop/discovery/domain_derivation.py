"""Derive a broader or narrower domain: create it, link it and seed it."""

from collections.abc import Mapping, Sequence
from copy import replace

from pws_desktop.archive.domains import DomainService
from pws_desktop.archive.pages import PageService
from pws_desktop.discovery.seeding import DomainSeeder
from pws_desktop.jobs.queue import JobQueue
from pws_desktop.models.changes import Change
from pws_desktop.models.domain_derivation import (
    DerivationDirection,
    DerivationResult,
    DomainProposal,
)
from pws_desktop.models.domains import Domain
from pws_desktop.models.engines import Engine
from pws_desktop.storage.store import Store
from pws_desktop.text.sanitization import sanitize_line


class DomainDerivationService:
    """Creates broader and narrower domains, with undo."""

    def __init__(
        self,
        store: Store,
        domains: DomainService,
        page_service: PageService,
        seeder: DomainSeeder,
        queue: JobQueue,
    ) -> None:
        self._store = store
        self._domains = domains
        self._page_service = page_service
        self._seeder = seeder
        self._queue = queue

    def find_existing(self, proposal: DomainProposal) -> Domain | None:
        return find_domain_by_name(self._domains.get_all(), proposal.name)

    def derive_domain(
        self,
        proposal: DomainProposal,
        engines: Sequence[Engine] = (),
        save_count: int | None = None,
        undone: DerivationResult | None = None,
    ) -> DerivationResult:
        """Apply `proposal`, seeding only if `engines` is given. `undone` redoes a derivation."""
        with self._store.write():
            origin, existing = self._domains.get(proposal.origin_id), self.find_existing(proposal)
            if existing:
                domain_id = existing.id
            elif undone:
                self._domains.restore_domains([domain_id := undone.domain.id])
            else:
                domain_id = self._domains.add(proposal.name, proposal.keywords).id
            self._domains.add_edge(*_get_edge(proposal, domain_id), proposal.label)
            added_page_ids = tuple(self._page_service.add_to_domain(proposal.page_ids, domain_id))
            job_id = self._seeder.seed_domain(domain_id, engines, save_count) if engines else None
            return DerivationResult(
                proposal, self._domains.get(domain_id), existing, origin, added_page_ids, job_id
            )

    def undo(self, derivation: DerivationResult) -> None:
        """Revert `derivation`. Pages that seeding has already found stay in the space."""
        domain_id, existing = derivation.domain.id, derivation.existing
        is_broadening = derivation.proposal.direction is DerivationDirection.BROADEN
        with self._store.write(Change.DOMAINS):
            if any(job.id == derivation.job_id for job in self._queue.list_jobs(open_only=True)):
                self._queue.cancel(derivation.job_id or 0)
            self._page_service.remove_from_domain(derivation.added_page_ids, domain_id)
            # Remove the edge first, or deleting the new parent would also delete the origin.
            if child := derivation.origin if is_broadening else existing:
                restored_child = replace(
                    self._domains.get(child.id),
                    parent_ids=child.parent_ids,
                    edge_labels=child.edge_labels,
                )
                self._domains.update(restored_child)
            if existing:
                self._store.domains.update(
                    [domain_id], seeded_at=existing.seeded_at, engines=existing.engines
                )
            else:
                self._domains.remove(domain_id)


def find_domain_by_name(domains: Mapping[int, Domain], name: str) -> Domain | None:
    normalized_name = sanitize_line(name).casefold()
    return next(
        (domain for domain in domains.values() if domain.name.casefold() == normalized_name), None
    )


def _get_edge(proposal: DomainProposal, domain_id: int) -> tuple[int, int]:
    """Return (parent id, child id)."""
    if proposal.direction is DerivationDirection.BROADEN:
        return domain_id, proposal.origin_id
    return proposal.origin_id, domain_id
