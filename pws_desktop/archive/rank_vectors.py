"""Maintains the stored PageRank vectors: one global, and one per domain."""

import threading
import time
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from pws_desktop.archive.domains import DomainService
from pws_desktop.models.links import hash_url_key
from pws_desktop.models.rank_vectors import GLOBAL_TOPIC_ID, RankVector
from pws_desktop.storage.store import Store

if TYPE_CHECKING:
    from pws_desktop.ranking.link_graph import LinkGraph

# Maximum fraction of time spent rebuilding the link graph while pages keep changing.
_MAX_REBUILD_TIME_FRACTION = 0.05


class RankVectorCache:
    def __init__(self, store: Store, domains: DomainService, user_id: int) -> None:
        self._store = store
        self._domains = domains
        self._user_id = user_id
        self._lock = threading.RLock()
        self._revisions: object = None
        self._links_version = ""
        # The target version of each outdated vector.
        self._pending_versions: dict[int, str] = {}
        # By topic, the version and value of vectors that could not be stored.
        self._unsaved: dict[int, tuple[str, RankVector]] = {}
        self._graph: LinkGraph | None = None
        self._cooldown_until = 0.0

    def get_stored_vector(self, topic_id: int) -> RankVector:
        """Return the last computed vector of `topic_id`, without blocking."""
        if unsaved := self._unsaved.get(topic_id):
            return unsaved[1]
        return self._store.links.get_vector(self._user_id, topic_id)

    def is_up_to_date(self, topic_ids: Iterable[int]) -> bool:
        return self._revisions == self._get_revisions() and not any(
            topic_id in self._pending_versions for topic_id in topic_ids
        )

    def update(self, topic_ids: Iterable[int]) -> None:
        with self._lock:
            if self._is_in_cooldown() and self._store.jobs.get_active_owners():
                return
            self._find_outdated_vectors()
            for topic_id in topic_ids:
                if topic_id in self._pending_versions:
                    self._compute_vector(topic_id)

    def process_pending(self) -> bool:
        """Recompute at most one outdated vector, and return whether one was recomputed.

        Only one, so that a new job does not wait for all of them.
        """
        if not self._lock.acquire(blocking=False):
            return False
        try:
            if self._revisions != self._get_revisions():
                if self._is_in_cooldown() or not self._store.links.has_data():
                    return False
                self._find_outdated_vectors()
            if not self._pending_versions:
                return False
            self._compute_vector(next(iter(self._pending_versions)))
            return True
        finally:
            self._lock.release()

    def _is_in_cooldown(self) -> bool:
        return time.monotonic() < self._cooldown_until

    def _get_revisions(self) -> object:
        counters = self._store.get_counters()
        return counters["PAGES"], counters["DOMAINS"]

    def _find_outdated_vectors(self) -> None:
        revisions, links = self._get_revisions(), self._store.links
        if revisions == self._revisions:
            return
        version, membership_versions = links.get_graph_version(), links.get_membership_versions()
        if version != self._links_version:
            self._graph, self._links_version = None, version
        version = hash_url_key(version).hex()
        expected_versions = {GLOBAL_TOPIC_ID: version}
        for topic_id, subtree_ids in self._domains.get_subtrees().items():
            expected_versions[topic_id] = (
                version
                + hash_url_key(repr([*map(membership_versions.get, sorted(subtree_ids))])).hex()
            )
        stored_versions = links.get_vector_versions(self._user_id)
        for topic_id in stored_versions.keys() - expected_versions.keys():
            self._store.try_write(partial(links.delete_vector, self._user_id, topic_id))
        stored_versions |= {topic_id: unsaved[0] for topic_id, unsaved in self._unsaved.items()}
        self._pending_versions = {
            topic_id: expected_version
            for topic_id, expected_version in expected_versions.items()
            if stored_versions.get(topic_id) != expected_version
        }
        self._revisions = revisions

    def _compute_vector(self, topic_id: int) -> None:
        from pws_desktop.ranking.link_graph import LinkGraph  # scipy takes 0.3 s to import.

        store = self._store
        if self._graph is None:
            start_time = time.monotonic()
            self._graph = LinkGraph(
                store.links.list_page_keys(),
                store.duplicates.get_original_ids(),
                store.links.iter_batches(),
            )
            self._cooldown_until = (
                start_time + (time.monotonic() - start_time) / _MAX_REBUILD_TIME_FRACTION
            )
        member_ids = (
            None
            if topic_id == GLOBAL_TOPIC_ID
            else store.pages.list_oldest_first(self._domains.get_subtree_ids(topic_id))
        )
        serialized = self._graph.compute_serialized_vector(member_ids)
        version = self._pending_versions[topic_id]
        put_vector = partial(store.links.put_vector, self._user_id, topic_id, version, serialized)
        if store.try_write(put_vector):
            self._unsaved.pop(topic_id, None)
        else:
            self._unsaved[topic_id] = version, RankVector.from_bytes(serialized)
        del self._pending_versions[topic_id]
        if not self._pending_versions:
            self._graph = None
