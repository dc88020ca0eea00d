"""Traversals of graphs that are given as adjacency mappings."""

from collections.abc import Collection, Mapping


def find_exclusive_subtree[Node](node: Node, parents: Mapping[Node, Collection[Node]]) -> set[Node]:
    """Return `node` and the descendants whose parents are all in the result."""
    subtree = {node}
    while (
        new_nodes := {
            candidate
            for candidate, candidate_parents in parents.items()
            if candidate_parents and subtree.issuperset(candidate_parents)
        }
        - subtree
    ):
        subtree |= new_nodes
    return subtree


def find_shortest_paths[Node](
    node: Node, neighbors: Mapping[Node, Collection[Node]]
) -> dict[Node, list[Node]]:
    """Return a shortest path from `node` to each other reachable node, nearest first."""
    paths, queue = {node: [node]}, [node]
    for current in queue:
        for neighbor in neighbors[current]:
            if neighbor not in paths:
                paths[neighbor] = [*paths[current], neighbor]
                queue.append(neighbor)
    del paths[node]
    return paths
