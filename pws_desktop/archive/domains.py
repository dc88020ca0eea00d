"""A user's domain graph: a DAG in which a domain may have several parents."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from copy import replace
from datetime import timedelta
from typing import TYPE_CHECKING

from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import PwsError
from pws_desktop.core.graph_traversal import find_exclusive_subtree
from pws_desktop.core.i18n import _
from pws_desktop.models.changes import Change
from pws_desktop.models.domains import Domain
from pws_desktop.storage.store import Store
from pws_desktop.text.sanitization import sanitize_line

if TYPE_CHECKING:
    import networkx

MAX_NAME_LENGTH = 200
MAX_KEYWORDS_LENGTH = 1000


class DomainService:
    """CRUD operations on one user's domain graph."""

    def __init__(self, store: Store, user_id: int, clock: Clock) -> None:
        self._store = store
        self._user_id = user_id
        self._clock = clock

    def get_all(self) -> dict[int, Domain]:
        return _assign_labels(
            {domain.id: domain for domain in self._store.domains.list_for_user(self._user_id)}
        )

    def get(self, domain_id: int) -> Domain:
        if domain := self.get_all().get(domain_id):
            return domain
        raise PwsError(_("That domain has been deleted."))

    def get_by_name(self, name: str) -> Domain:
        """Return the domain whose label is `name`, or whose path ends with it in any case."""
        domains, name = self.get_all(), sanitize_line(name)
        matches = [domain for domain in domains.values() if domain.label == name] or [
            domain for domain in domains.values() if _matches_name(name, domain, domains)
        ]
        if not matches:
            raise PwsError(_("There is no domain named “{name}”.").format(name=name))
        if len(matches) > 1:
            labels = ", ".join(domain.label for domain in matches)
            raise PwsError(
                _("“{name}” could be any of: {labels}.").format(name=name, labels=labels)
            )
        return matches[0]

    def get_subtree_ids(self, domain_id: int) -> set[int]:
        """Return `domain_id` and the IDs of all its descendants."""
        return self.get_subtrees([domain_id])[domain_id]

    def get_subtrees(self, domain_ids: Iterable[int] | None = None) -> dict[int, set[int]]:
        domains = self.get_all()
        children: dict[int, set[int]] = defaultdict(set)
        for domain in domains.values():
            for parent_id in domain.parent_ids:
                children[parent_id].add(domain.id)
        # Avoids networkx, whose import would add 0.3 s and 20 MB to every list.
        subtrees = {
            node_id: {node_id} for node_id in (domains if domain_ids is None else domain_ids)
        }
        for subtree_ids in subtrees.values():
            frontier = set(subtree_ids)
            while (
                frontier := {child_id for node_id in frontier for child_id in children[node_id]}
                - subtree_ids
            ):
                subtree_ids |= frontier
        return subtrees

    def get_scope(self, domain_id: int | None) -> set[int] | None:
        """Return the subtree IDs of `domain_id`, or None for the whole space."""
        return None if domain_id is None else self.get_subtree_ids(domain_id)

    def add(
        self, name: str, keywords: Sequence[str] = (), parent_ids: Iterable[int] = ()
    ) -> Domain:
        with self._store.write(Change.DOMAINS):
            name, keywords = self._validate_name(name), validate_keywords(keywords)
            domain_id = self._store.domains.add(self._user_id, name, keywords)
            self._store.domains.set_parents(
                domain_id, [self.get(parent_id).id for parent_id in parent_ids]
            )
            return self.get(domain_id)

    def ensure_paths(self, paths: Iterable[tuple[str, ...]]) -> dict[tuple[str, ...], int]:
        """Get or create the domain at each of `paths`. Equal names on other paths stay distinct."""
        with self._store.write(Change.DOMAINS):
            children: dict[tuple[int | None, str], int] = {
                (parent_id, domain.name): domain.id
                for domain in reversed(self.get_all().values())
                for parent_id in domain.parent_ids or [None]
            }
            ids_by_path = {}
            for path in paths:
                parent_id = None
                for name in (
                    sanitize_line(part, MAX_NAME_LENGTH) or _("Untitled") for part in path
                ):
                    if (parent_id, name) not in children:
                        new_id = children[parent_id, name] = self._store.domains.add(
                            self._user_id, name, ()
                        )
                        self._store.domains.set_parents(new_id, [parent_id] if parent_id else [])
                    parent_id = ids_by_path[path] = children[parent_id, name]
        return ids_by_path

    def update(self, edited: Domain) -> Domain:
        """Store the name, keywords, parents, edge labels and refresh interval of `edited`."""
        with self._store.write(Change.DOMAINS):
            current = self.get(edited.id)
            self._store.domains.update(
                [current.id],
                name=current.name
                if edited.name == current.name
                else self._validate_name(edited.name, current.id),
                keywords=validate_keywords(edited.keywords),
                refresh_interval=edited.refresh_interval
                if (edited.refresh_interval or timedelta()) > timedelta()
                else None,
            )
            if (edited.parent_ids, edited.edge_labels) != (current.parent_ids, current.edge_labels):
                parent_ids = [self.get(parent_id).id for parent_id in edited.parent_ids]
                self._store.domains.set_parents(current.id, parent_ids, edited.edge_labels)
                self._reject_cycles(current.name)
            return self.get(current.id)

    def add_edge(self, parent_id: int, child_id: int, label: str) -> None:
        """Add an edge from `parent_id` to `child_id`, or set the existing edge's `label`."""
        with self._store.write():
            child = self.get(child_id)
            parent_ids = tuple(dict.fromkeys((*child.parent_ids, parent_id)))
            labels = tuple({**dict(child.edge_labels), parent_id: label}.items())
            self.update(replace(child, parent_ids=parent_ids, edge_labels=labels))

    def remove(self, domain_id: int) -> list[int]:
        """Soft-delete `domain_id` and the descendants with no other parent. Pages remain."""
        with self._store.write(Change.DOMAINS):
            removed_ids = find_exclusive_subtree(
                domain_id, {domain.id: domain.parent_ids for domain in self.get_all().values()}
            )
            self._store.domains.update(removed_ids, removed_at=self._clock())
        return sorted(removed_ids)

    def restore_domains(self, domain_ids: Sequence[int]) -> None:
        with self._store.write(Change.DOMAINS):
            self._store.domains.update(domain_ids, removed_at=None)
            self._reject_cycles(self.get(domain_ids[0]).name)

    def restore_by_name(self, name: str) -> None:
        """Restore the last removed domain matching `name`, and those removed with it."""
        removal_times, name = (
            self._store.domains.get_removal_times(self._user_id),
            sanitize_line(name),
        )
        all_domains = {
            domain.id: domain
            for domain in self._store.domains.list_for_user(self._user_id, include_removed=True)
        }
        matching_times = (
            removed_at
            for domain_id, removed_at in removal_times.items()
            if _matches_name(name, all_domains[domain_id], all_domains)
        )
        if (latest_time := next(matching_times, None)) is None:
            raise PwsError(_("No deleted domain is named “{name}”.").format(name=name))
        self.restore_domains(
            [
                domain_id
                for domain_id, removed_at in removal_times.items()
                if removed_at == latest_time
            ]
        )

    def _validate_name(self, name: str, excluded_id: int | None = None) -> str:
        name = sanitize_line(name)
        if not 0 < len(name) <= MAX_NAME_LENGTH:
            raise PwsError(
                _("A domain needs a name of 1 to {most} characters.").format(most=MAX_NAME_LENGTH)
            )
        if any(
            domain.name.casefold() == name.casefold() and domain.id != excluded_id
            for domain in self.get_all().values()
        ):
            raise PwsError(_("There is already a domain named “{name}”.").format(name=name))
        return name

    def _reject_cycles(self, name: str) -> None:
        import networkx

        if not networkx.is_directed_acyclic_graph(_build_graph(self.get_all())):
            raise PwsError(_("That would put “{name}” inside itself.").format(name=name))


def get_domain_path(domain: Domain, domains: Mapping[int, Domain]) -> tuple[str, ...]:
    """Return the names from the root to `domain`, following each first parent."""
    names_by_id = {domain.id: domain.name}
    while domain.parent_ids and (domain := domains[domain.parent_ids[0]]).id not in names_by_id:
        names_by_id[domain.id] = domain.name
    return tuple(reversed(names_by_id.values()))


def _matches_name(name: str, domain: Domain, domains: Mapping[int, Domain]) -> bool:
    return f"/{'/'.join(get_domain_path(domain, domains))}".casefold().endswith(
        f"/{name}".casefold()
    )


def validate_keywords(keywords: Sequence[str]) -> tuple[str, ...]:
    if sum(map(len, keywords)) > MAX_KEYWORDS_LENGTH:
        raise PwsError(
            _("Keywords can hold {most} characters at most.").format(most=MAX_KEYWORDS_LENGTH)
        )
    return tuple(sanitize_line(keyword, MAX_KEYWORDS_LENGTH) for keyword in keywords)


def _build_graph(domains: Mapping[int, Domain]) -> networkx.DiGraph[int]:
    # The import takes 0.3 s, so only edits of the graph pay for it.
    import networkx

    graph: networkx.DiGraph[int] = networkx.DiGraph()
    graph.add_nodes_from(domains)
    graph.add_edges_from(
        (parent, domain.id) for domain in domains.values() for parent in domain.parent_ids
    )
    return graph


def _assign_labels(domains: dict[int, Domain]) -> dict[int, Domain]:
    """Label domains of equal name with the shortest unique suffix of their paths."""
    name_counts = Counter(domain.name for domain in domains.values())
    paths = {
        candidate.id: get_domain_path(candidate, domains)
        for candidate in domains.values()
        if name_counts[candidate.name] > 1
    }
    suffix_counts = Counter(path[start:] for path in paths.values() for start in range(len(path)))
    label_counts: Counter[str] = Counter()
    for domain_id, path in paths.items():
        starts = (start for start in reversed(range(len(path))) if suffix_counts[path[start:]] == 1)
        label = "/".join(path[next(starts, 0) :])
        label_counts[label] += 1
        label += f" ({label_counts[label]})" if label_counts[label] > 1 else ""
        domains[domain_id] = replace(domains[domain_id], label=label)
    return domains
