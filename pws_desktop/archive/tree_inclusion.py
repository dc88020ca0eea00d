"""Duplicate detection by an ordered variant of the tree inclusion in "Personal Web Space".

Sentences are aligned first and inner nodes follow from them, which takes polynomial time, unlike
unordered inclusion.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

from pws_desktop.models.content_trees import ContentTree, Sentence

# Maximum sentence pairs examined in each of the two passes: about 0.1 s.
_MAX_PAIRS = 100_000
# Minimum Dice coefficient of similar sentences. The paper's two titles have 0.55.
_MIN_SENTENCE_SIMILARITY = 0.5
# Half an article, minus the other page's boilerplate, is an excerpt. A quoted lead is not.
_MIN_FRACTION_OF_LARGER = 0.3
# In the benchmark, 95% of layout pairs score over 0.9 within a site, and under 0.25 across sites.
_MIN_TEMPLATE_SIMILARITY = 0.4
# Each template leaks some boilerplate into the main text. The paper's Figure 3 has 0.65.
_MIN_OVERLAP_ACROSS_TEMPLATES = 0.6
# Within one template the leaked boilerplate also matches, so the threshold is higher.
_MIN_OVERLAP_WITHIN_TEMPLATE = 0.95
# Common tree size per tolerated difference, such as a date or a corrected typo. Not fitted.
_SIZE_PER_REWORDING = 150
_SIZE_PER_DIFFERENCE_WITHIN_TEMPLATE = 500
# More words than a date line count as distinct content, however long the boilerplate is.
_MAX_REPLACED_WORDS_WITHIN_TEMPLATE = 10

# The indices of two sentences, one in each tree.
_IndexPair = tuple[int, int]


@dataclass(frozen=True, slots=True)
class TreeInclusion:
    """The size of the common subtree of two content trees, and their differences."""

    size: int
    rewording_count: int  # similar sentences that each have a distinct word
    replacements: tuple[int, ...]  # unmatched spans, in words of the shorter side


def is_duplicate_pair(a: ContentTree, b: ContentTree) -> bool:
    """Return whether one of `a` and `b` is a mirror, print view or excerpt of the other."""
    if not a.sentences or not b.sentences:
        return False
    if _list_words(a) == _list_words(b):
        return True
    # Sorted, so that alignment ties do not depend on the argument order.
    smaller, larger = sorted((a, b), key=lambda tree: (tree.size, tree.sentences))
    if smaller.size < _MIN_FRACTION_OF_LARGER * larger.size:
        return False
    common = compute_inclusion(smaller, larger)
    if common.size < _MIN_FRACTION_OF_LARGER * larger.size:
        return False
    # A duplicate adds and omits text, whereas a sibling page has other text at the same positions.
    if _has_same_template(a, b):
        allowed_differences = common.size // _SIZE_PER_DIFFERENCE_WITHIN_TEMPLATE
        return (
            common.size >= _MIN_OVERLAP_WITHIN_TEMPLATE * smaller.size
            and common.rewording_count + len(common.replacements) <= allowed_differences
            and sum(common.replacements) <= _MAX_REPLACED_WORDS_WITHIN_TEMPLATE
            and not (_count_missing(a.heading, b.heading) and _count_missing(b.heading, a.heading))
        )
    # Another site may reword the title.
    return (
        common.size >= _MIN_OVERLAP_ACROSS_TEMPLATES * smaller.size
        and common.rewording_count <= 1 + common.size // _SIZE_PER_REWORDING
    )


def compute_inclusion(a: ContentTree, b: ContentTree) -> TreeInclusion:
    """Find the largest common subtree that preserves labels, ancestry and order."""
    pairs = _find_longest_chain(_iter_equal_pairs(a.sentences, b.sentences))
    pairs = sorted(pairs + _align_similar_sentences(a.sentences, b.sentences, pairs))
    size, rewording_count = _count_common_nodes(a, b, pairs), 0
    for index_a, index_b in pairs:
        sentence_a, sentence_b = a.sentences[index_a], b.sentences[index_b]
        missing_counts = (
            _count_missing(sentence_a, sentence_b),
            _count_missing(sentence_b, sentence_a),
        )
        size += min(len(sentence_a) - missing_counts[0], len(sentence_b) - missing_counts[1])
        rewording_count += all(missing_counts)
    replacements = tuple(
        min(
            sum(len(a.sentences[index]) for index in index_a),
            sum(len(b.sentences[index]) for index in index_b),
        )
        for index_a, index_b in _iter_gaps(a.sentences, b.sentences, pairs)
    )
    return TreeInclusion(size, rewording_count, replacements)


def _has_same_template(a: ContentTree, b: ContentTree) -> bool:
    """Return whether both the layouts and the menus and footers of `a` and `b` are similar."""
    if (
        a.boilerplate_texts
        and b.boilerplate_texts
        and _compute_dice_coefficient(a.boilerplate_texts, b.boilerplate_texts)
        < _MIN_TEMPLATE_SIMILARITY
    ):
        return False
    return _compute_dice_coefficient(a.layout, b.layout) >= _MIN_TEMPLATE_SIMILARITY


def _list_words(tree: ContentTree) -> list[str]:
    return [word for sentence in tree.sentences for word in sentence]


def _count_missing(words: Sentence, other: Sentence) -> int:
    other_words = set(other)
    return sum(word not in other_words for word in words)


def _compute_dice_coefficient(a: frozenset[str], b: frozenset[str]) -> float:
    return 2 * len(a & b) / (len(a) + len(b)) if a or b else 1.0


def _iter_equal_pairs(a: Sequence[Hashable], b: Sequence[Hashable]) -> Iterator[_IndexPair]:
    indices_by_item: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, items in enumerate((a, b)):
        for index, item in enumerate(items):
            indices_by_item[item][side].append(index)
    remaining_pairs = _MAX_PAIRS
    for indices_a, indices_b in sorted(
        indices_by_item.values(), key=lambda index_lists: len(index_lists[0]) * len(index_lists[1])
    ):
        remaining_pairs -= len(indices_a) * len(indices_b)
        # The most repeated items come last, and past the limit are paired only in sequence.
        yield from (
            product(indices_a, indices_b)
            if remaining_pairs >= 0
            else zip(indices_a, indices_b, strict=False)
        )


def _align_similar_sentences(
    a: Sequence[Sentence], b: Sequence[Sentence], equal_pairs: list[_IndexPair]
) -> list[_IndexPair]:
    """Align similar sentences in the gaps between `equal_pairs`, up to `_MAX_PAIRS`."""
    pairs, remaining_pairs = [], _MAX_PAIRS
    for range_a, range_b in _iter_gaps(a, b, equal_pairs):
        if len(range_a) * len(range_b) <= remaining_pairs:
            remaining_pairs -= len(range_a) * len(range_b)
            word_sets_a = [(index_a, frozenset(a[index_a])) for index_a in range_a]
            word_sets_b = [(index_b, frozenset(b[index_b])) for index_b in range_b]
            pairs += _find_longest_chain(
                (index_a, index_b)
                for (index_a, words_a), (index_b, words_b) in product(word_sets_a, word_sets_b)
                if _compute_dice_coefficient(words_a, words_b) >= _MIN_SENTENCE_SIMILARITY
            )
    return pairs


def _iter_gaps(
    a: Sequence[Sentence], b: Sequence[Sentence], pairs: list[_IndexPair]
) -> Iterator[tuple[range, range]]:
    """Yield the index ranges where both `a` and `b` have unpaired sentences."""
    for before, after in pairwise([(-1, -1), *pairs, (len(a), len(b))]):
        range_a, range_b = range(before[0] + 1, after[0]), range(before[1] + 1, after[1])
        if range_a and range_b:
            yield range_a, range_b


def _find_longest_chain(pairs: Iterable[_IndexPair]) -> list[_IndexPair]:
    """Return the longest chain of `pairs` that increases on both sides (Hunt-Szymanski)."""
    chain_ends: list[_IndexPair] = []  # last pair of the best chain of each length
    predecessors: dict[_IndexPair, _IndexPair | None] = {}
    for pair in sorted(pairs, key=lambda pair: (pair[0], -pair[1])):
        length = bisect_left(chain_ends, pair[1], key=lambda end: end[1])
        predecessors[pair] = chain_ends[length - 1] if length else None
        chain_ends[length : length + 1] = [pair]
    chain, last = [], chain_ends[-1] if chain_ends else None
    while last:
        chain.append(last)
        last = predecessors[last]
    return chain[::-1]


def _count_common_nodes(a: ContentTree, b: ContentTree, pairs: list[_IndexPair]) -> int:
    """Count the inner nodes that match in label and in the paired sentences they span."""
    labels_a = _group_labels_by_span(a, [index_a for index_a, _index_b in pairs])
    labels_b = _group_labels_by_span(b, [index_b for _index_a, index_b in pairs])
    spans = labels_a.keys() & labels_b.keys()
    return sum(
        len(_find_longest_chain(_iter_equal_pairs(labels_a[span], labels_b[span])))
        for span in spans
    )


def _group_labels_by_span(
    tree: ContentTree, paired_indices: list[int]
) -> dict[tuple[int, int], list[str]]:
    """Return the node labels over each span of paired sentences, innermost first."""
    labels_by_span = defaultdict(list)
    for node in tree.nodes:
        first, end = bisect_left(paired_indices, node.start), bisect_left(paired_indices, node.end)
        if first < end:
            labels_by_span[first, end].append(node.label)
    return labels_by_span
