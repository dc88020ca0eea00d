"""Lay out the domain graph on a grid, with parents to the left of their children."""

from collections import defaultdict
from collections.abc import Mapping
from graphlib import TopologicalSorter

from pws_desktop.gui.common import formatting
from pws_desktop.models.domains import Domain


def compute_grid_layout(domains: Mapping[int, Domain]) -> dict[int, tuple[int, int]]:
    """Return (column, row) for each domain with an edge. A parent shares its first child's row."""
    order = list(
        TopologicalSorter({node.id: node.parent_ids for node in domains.values()}).static_order()
    )
    children = defaultdict(list)
    for domain in sorted(
        domains.values(), key=lambda domain: formatting.get_natural_sort_key(domain.label)
    ):
        for parent_id in domain.parent_ids or [None]:
            children[parent_id].append(domain.id)
    columns: dict[int, int] = {}
    for domain_id in order:
        columns[domain_id] = max(
            (columns[parent] + 1 for parent in domains[domain_id].parent_ids), default=0
        )
    # Move each domain next to its nearest child, so that few edges cross a column.
    for domain_id in reversed(order):
        columns[domain_id] = min(
            (columns[child] - 1 for child in children[domain_id]), default=columns[domain_id]
        )

    cells: dict[int, tuple[int, int]] = {}
    roots = sorted(
        (domain_id for domain_id in children[None] if children[domain_id]), key=columns.__getitem__
    )
    row = 0
    while roots:
        stack = [roots.pop(0)]
        parent_ids = set[int]()
        while stack:
            if (domain_id := stack.pop()) not in cells:
                cells[domain_id] = columns[domain_id], row
                parent_ids.update(domains[domain_id].parent_ids)
                unplaced = [child for child in children[domain_id] if child not in cells]
                stack += reversed(unplaced)
                row += not unplaced
        # Keep trees that share a domain adjacent.
        roots.sort(key=lambda root: root not in parent_ids)
    return cells
