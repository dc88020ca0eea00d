"""Describes elements by their markup, and scores them against a stored path.

A step is a tag followed by its stable names: "span .price #total itemprop=price".
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.locators.schema import ElementPosition

# Higher ancestors are page layout, which all elements share.
PATH_LENGTH = 10
# A wildcard in a stored step: it matches any names.
ANY_NAMES = "*"
# The weight of each step relative to the one below, so the nearest four dominate.
_DECAY = 0.75
# Below this the design has changed. About one near step and the far ones may differ.
_MIN_PATH_SCORE = 0.68
# Elements that score within this of the best are peers.
_TOLERANCE = 0.02
_MAX_CLASSES = 6
_MAX_NAME_LENGTH = 40
_MAX_STEP_LENGTH = 240

# These name a role. Other `data-` attributes carry values, and sometimes secrets.
_ROLE_ATTRIBUTES = frozenset(
    {"itemprop", "property", "rel", "role", "name", "type", "slot", "data-testid", "data-test"}
    | {"data-test-id", "data-qa", "data-cy", "data-field", "data-component", "data-role"}
)
# Classes that depend on the content or on script state.
_TRANSIENT_CLASS = re.compile(
    r"(.*[-_])?(odd|even|first|last|active|selected|current|open|hover|focus|loaded|up|down"
    r"|positive|negative|clearfix)|(is|has|tag|category|ng|lazy|pws)-.*|lazy.*|alt"
)
_PLAIN_VALUE = re.compile(r"[\w .:\[\]-]+")
_NAME_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")


def get_steps(tree: PageTree) -> _StepCache:
    return tree.get_cached(_StepCache)


class _StepCache(dict[int, str]):
    """Computes steps lazily, since locating an unmoved field needs only a few."""

    def __init__(self, tree: PageTree) -> None:
        self._tags, self._attributes = tree.tags, tree.attributes

    def __missing__(self, element: int) -> str:
        tag, attributes = self._tags[element], self._attributes[element]
        step = tag[:_MAX_NAME_LENGTH]
        # The body's classes describe the page, not the design.
        if attributes and tag not in ("html", "body"):
            step += _format_stable_classes(attributes.get("class") or "")
            if (name := attributes.get("id")) and _PLAIN_VALUE.fullmatch(name):
                step += " #" + _strip_numeric_suffix(name)
            for key in sorted(_ROLE_ATTRIBUTES.intersection(attributes)):
                if (value := attributes[key]) and _PLAIN_VALUE.fullmatch(value):
                    step += f" {key}={_strip_numeric_suffix(value)}"
        self[element] = step = step[:_MAX_STEP_LENGTH]
        return step

    def iter_in_order(self) -> Iterator[str]:
        return map(self.__getitem__, range(len(self._tags)))


@lru_cache(maxsize=4096)
def _format_stable_classes(attribute: str) -> str:
    stable_classes = (
        name
        for name in attribute.split()
        if not _TRANSIENT_CLASS.fullmatch(name) and "?" not in name
    )
    return "".join(
        " ." + name
        for name in [*dict.fromkeys(map(_strip_numeric_suffix, stable_classes))][:_MAX_CLASSES]
    )


def _strip_numeric_suffix(name: str) -> str:
    return name[:_MAX_NAME_LENGTH].rstrip("0123456789-_").replace(" ", "+")


def get_step_tag(step: str) -> str:
    return step.partition(" ")[0]


@lru_cache(maxsize=8192)
def get_step_names(step: str) -> frozenset[str]:
    return frozenset(step.split()[1:]) - {ANY_NAMES}


@lru_cache(maxsize=8192)
def strip_step_id(step: str) -> str:
    """Return `step` without its id, which differs between the items of one list."""
    return " ".join(name for name in step.split() if not name.startswith("#"))


@lru_cache(maxsize=8192)
def get_step_words(step: str) -> frozenset[str]:
    """Split names into words, which often survive a redesign: "productPrice", "price-tag"."""
    names = " ".join(name.rpartition("=")[2] for name in step.split()[1:])
    return frozenset(_to_singular(word.lower()) for word in _NAME_WORD.findall(names))


def _to_singular(word: str) -> str:
    return word.removesuffix("s") if len(word) > 3 else word


def get_element_path(tree: PageTree, element: int) -> tuple[str, ...]:
    return tuple(get_steps(tree)[e] for e in tree.get_ancestor_chain(element, PATH_LENGTH))


@lru_cache(maxsize=16384)
def compute_step_similarity(first: str, second: str) -> float:
    if first == second:
        return 1.0
    if get_step_tag(first) != get_step_tag(second):
        return 0.0
    if first.endswith(" " + ANY_NAMES):
        return 1.0
    first_names, second_names = get_step_names(first), get_step_names(second)
    if not first_names or not second_names:
        return 0.4
    overlap = 2 * len(first_names & second_names) / (len(first_names) + len(second_names))
    # An added or removed class, such as "sale", is a state and not a new role.
    return (
        max(overlap, 0.75) if first_names < second_names or second_names < first_names else overlap
    )


def score_path_matches(
    tree: PageTree, path: Sequence[str], candidates: Iterable[int] | None = None
) -> dict[int, float]:
    """Score `candidates` against `path`, from 0 to 1. Clear mismatches are omitted."""
    if not path:
        return {}
    all_steps, tag = get_steps(tree), get_step_tag(path[0])
    weights = [_DECAY**level for level in range(min(len(path), PATH_LENGTH))]
    # A <span> without names is identified by its nearest named ancestor.
    named_level = next(
        (level for level, step in enumerate(path[:3]) if get_step_names(strip_step_id(step))), -1
    )
    total, scores = sum(weights), {}
    tags = tree.tags
    for element in [
        e for e in (range(len(tags)) if candidates is None else candidates) if tags[e] == tag
    ]:
        score, ancestor = 0.0, element
        for level, weight in enumerate(weights):
            step = all_steps[ancestor] if ancestor >= 0 else ""
            if " #" not in path[level]:
                step = strip_step_id(step)
            if level == named_level and get_step_names(step).isdisjoint(
                get_step_names(path[level])
            ):
                break
            if level == 1 and get_step_tag(step) != get_step_tag(path[1]):
                break
            score += weight * compute_step_similarity(path[level], step)
            ancestor = tree.parents[ancestor] if ancestor >= 0 else ancestor
        else:
            scores[element] = score / total
    return scores


def select_peers(path_scores: dict[int, float], runner_up_percent: int = 0) -> list[int]:
    """Return the best matches, if they reach the minimum score and beat `runner_up_percent`."""
    best = max(path_scores.values(), default=0.0)
    if best < _MIN_PATH_SCORE or round(100 * best) <= runner_up_percent:
        return []
    return [element for element, score in path_scores.items() if score >= best - _TOLERANCE]


def compute_best_other_fit(path_scores: dict[int, float], peers: Iterable[int]) -> int:
    peer_set = set(peers)
    return round(
        100 * max((score for e, score in path_scores.items() if e not in peer_set), default=0)
    )


def score_visible_matches(tree: PageTree, position: ElementPosition) -> dict[int, float]:
    cache = tree.get_cached(_create_score_cache)
    if (path_scores := cache.get(position.path)) is None:
        path_scores = cache[position.path] = score_path_matches(tree, position.path)
    return {
        e: score for e, score in path_scores.items() if position.is_hidden or not tree.is_hidden(e)
    }


def _create_score_cache(_tree: PageTree) -> dict[tuple[str, ...], dict[int, float]]:
    return {}


def is_design_unchanged(tree: PageTree, path: Sequence[str]) -> bool:
    """Return whether the ancestors in `path` still exist on the page."""
    # One or two wrappers are often removed together with the element.
    return any(
        any(map(get_step_names, path[level:]))
        and max(score_path_matches(tree, path[level:]).values(), default=0) > 0.95
        for level in range(1, 4)
    )


def get_signatures(tree: PageTree) -> list[int]:
    """Return a number per element that is equal for elements with equivalent paths."""
    return tree.get_cached(_compute_signatures)


def _compute_signatures(tree: PageTree) -> list[int]:
    ids_by_key: dict[tuple[int, str], int] = {}
    signatures_by_element: list[int] = []
    for step, parent in zip(get_steps(tree).iter_in_order(), tree.parents, strict=True):
        key = (signatures_by_element[parent] if parent >= 0 else -1, strip_step_id(step))
        signatures_by_element.append(ids_by_key.setdefault(key, len(ids_by_key)))
    return signatures_by_element


class MarkupVocabulary:
    """The words in a page's markup, weighted so that rare words count most."""

    def __init__(self, tree: PageTree) -> None:
        counts = Counter(
            word for step in set(get_steps(tree).iter_in_order()) for word in get_step_words(step)
        )
        self._weights = {word: 1 / (1 + math.log(count) / 2) for word, count in counts.items()}

    def compute_overlap(self, old: frozenset[str], new: frozenset[str]) -> float:
        """Return the weighted cosine similarity of two sets of words."""
        shared = old & new
        return (
            self._sum_weights(shared) / math.sqrt(self._sum_weights(old) * self._sum_weights(new))
            if shared
            else 0.0
        )

    def _sum_weights(self, words: frozenset[str]) -> float:
        # A word that the new design never uses is weak evidence against any element.
        return sum(self._weights.get(word, 0.3) for word in words)


def get_path_words(path: Iterable[str]) -> frozenset[str]:
    return frozenset().union(*map(get_step_words, path))
