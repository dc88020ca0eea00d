"""Scores a page's lists against a locator, to recover a list whose path is gone."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median

from rapidfuzz import fuzz, process

from pws_desktop.locators.dom.context import (
    find_preceding_heading,
    find_records,
    get_adjacent_text,
    get_heading_text,
    get_zone,
    is_label,
    list_headings,
    list_record_titles,
)
from pws_desktop.locators.dom.paths import (
    MarkupVocabulary,
    get_element_path,
    get_path_words,
    get_signatures,
    is_design_unchanged,
)
from pws_desktop.locators.dom.structured_data import (
    get_key_prefix,
    get_property_values,
    get_value_key,
    to_value_key,
)
from pws_desktop.locators.dom.tables import find_enclosing_table
from pws_desktop.locators.dom.text_similarity import (
    NUMBER,
    compute_length_ratio,
    get_normalized_text,
    normalize_text,
)
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.locators.lists.completion import unwrap_item
from pws_desktop.locators.lists.grouping import ListCandidate, find_list, get_record, is_subheading
from pws_desktop.locators.schema import ListBranch

# Hand-tuned on half of the sites in the redesign benchmark and on the test pages.
_MIN_SCORE = 36
_MIN_MARGIN = 6
_CONFIRMATION_SCORE = 20
_STRUCTURED_DATA_WEIGHT = 70
_SAMPLES_WEIGHT = 60
_LABELS_WEIGHT = 45
_MAIN_LIST_WEIGHT = 28
_HEADING_WEIGHT = 28
_OWN_WORDS_WEIGHT = 22
_NEAR_WORDS_WEIGHT = 22
_FEATURES_WEIGHT = 24
_MISMATCH_PENALTY = -15
# Two texts with a lower similarity, in percent, are different entries.
_MIN_ENTRY_SIMILARITY = 75
# Cost limits: the number of lists scored, and of items sampled from each.
_MAX_LISTS = 40
_MIN_LISTS = 3
_ELEMENT_BUDGET = 100_000
_MAX_SAMPLED_ITEMS = 60
_MAX_LABELS = 8
# The number of steps above an item whose names describe the list, not the page.
_NEAR_STEPS = 3


def recover_list(tree: PageTree, branch: ListBranch) -> ListCandidate | None:
    """Return the best candidate for `branch`, or None without a clear winner."""
    scorer = ListScorer(tree, branch)
    ranked = [pair for pair in scorer.rank_candidates() if not scorer.is_peer_list(pair[1])]
    if not ranked:
        return None
    score, best = ranked[0]
    second_score = next((p for p, other in ranked if not _is_same_list(tree, best, other)), 0)
    if score < _MIN_SCORE or score - second_score < _MIN_MARGIN:
        return None
    if is_design_unchanged(tree, branch.position.path[branch.level :]):
        # The design is unchanged, so the list may have been removed while similar ones remain.
        is_confirmed = scorer.score_content(best.entries) > _CONFIRMATION_SCORE
        is_outstanding = (
            scorer.has_expected_heading(best)
            and score > branch.best_wrong_score + _CONFIRMATION_SCORE
        )
        return best if is_confirmed or is_outstanding else None
    return best


def compute_best_wrong_list_score(tree: PageTree, branch: ListBranch, items: Sequence[int]) -> int:
    """Return the score of the best list outside `items`, on the page being learned."""
    own_elements = {e for item in items for e in tree.get_subtree(item)}
    other_scores = (
        p
        for p, candidate in ListScorer(tree, branch).rank_candidates()
        if candidate.items[0] not in own_elements
    )
    return max(0, round(next(other_scores, 0)))


def get_candidate_limit(tree: PageTree, max_count: int) -> int:
    """Return how many lists may be evaluated, since each can cost a pass over the page."""
    return max(_MIN_LISTS, min(max_count, _ELEMENT_BUDGET // len(tree)))


def get_item_traits(tree: PageTree, items: Sequence[int]) -> tuple[str, ...]:
    """Return the traits that most of `items` have."""
    counts: Counter[str] = Counter()
    records_length = sum(map(tree.get_text_length, find_records(tree, items)))
    is_main = not get_zone(tree, items[0]) and 2 * records_length > tree.get_cached(
        _compute_content_length
    )
    items = items[:_MAX_SAMPLED_ITEMS]
    for item in items:
        text = tree.get_text(item, 400)
        tags = {tree.tags[e] for e in tree.get_subtree(item)[:_MAX_SAMPLED_ITEMS]}
        trait_flags = {
            "link": "a" in tags or tree.tags[tree.parents[item]] == "a",
            "picture": "img" in tags,
            "fields": is_record(tree, item),
            "subheading": is_subheading(tree, item),
            "number": bool(NUMBER.search(text)),
            "count": bool(NUMBER.search(text[:3])),
            "sentence": text.endswith((".", "!", "。")) and tree.get_text_length(item) <= len(text),
        }
        counts.update(name for name, is_present in trait_flags.items() if is_present)
    traits = sorted(name for name, count in counts.items() if 2 * count > len(items))
    return (*traits, "main") if is_main else tuple(traits)


def _compute_content_length(tree: PageTree) -> int:
    visible_texts = (
        text for e, text in tree.runs if not get_zone(tree, e) and not tree.is_hidden(e)
    )
    return sum(map(len, visible_texts))


def is_record(tree: PageTree, item: int) -> bool:
    """Return whether `item` consists of fields, rather than text with inline markup."""
    runs = tree.runs[tree.first_run[item] : tree.end_run[item]][:_MAX_SAMPLED_ITEMS]
    return len(runs) > 1 and all(owner != item for owner, _text in runs)


def get_item_labels(tree: PageTree, item: int) -> tuple[str, ...]:
    """Return the column headers of a row, or the field labels of a card."""
    if (table := find_enclosing_table(tree, item)) and item in table.rows:
        return tuple(filter(None, table.names))[:_MAX_LABELS]
    runs = range(tree.first_run[item], tree.end_run[item])[:_MAX_SAMPLED_ITEMS]
    return tuple(normalize_text(tree.runs[run][1]) for run in runs if is_label(tree, run))[
        :_MAX_LABELS
    ]


def _compute_match_ratio(expected: Sequence[str], texts: set[str]) -> float:
    return sum(text in texts for text in expected) / len(expected)


def compute_median_length(tree: PageTree, items: Sequence[int]) -> int:
    return int(median(map(tree.get_text_length, items)))


def _is_same_list(tree: PageTree, first: ListCandidate, second: ListCandidate) -> bool:
    """Return whether two lists are the same records at different depths, or a duplicate for small
    screens.
    """
    first_items, second_items = first.items, second.items
    if (
        first_items[0] < tree.ends[second_items[-1]]
        and second_items[0] < tree.ends[first_items[-1]]
    ):
        return True
    return (
        _compute_key_overlap(
            [get_value_key(tree, e) for e in first_items[:_MAX_SAMPLED_ITEMS]], tree, second_items
        )
        > 0.7
    )


def _compute_key_overlap(keys: Sequence[str], tree: PageTree, items: Sequence[int]) -> float:
    """Return the fraction of `keys` in `items`, with partial credit for fuzzy matches."""
    item_keys = [get_key_prefix(get_value_key(tree, e)) for e in items[: 4 * _MAX_SAMPLED_ITEMS]]
    keys = list(map(get_key_prefix, keys[:_MAX_SAMPLED_ITEMS]))
    best_matches = (
        process.extractOne(k, item_keys, scorer=fuzz.ratio, score_cutoff=_MIN_ENTRY_SIMILARITY)
        for k in keys
    )
    return sum((best[1] / 100) ** 3 for best in best_matches if best) / len(keys) if keys else 0.0


class ListScorer:
    """Scores the lists of one page against one branch of a locator."""

    def __init__(self, tree: PageTree, branch: ListBranch) -> None:
        self._tree, self._branch = tree, branch
        self.data_lists = [
            keys for name in branch.data_properties if (keys := get_property_values(tree, name))
        ]
        self._samples = [to_value_key(sample) for sample in branch.samples]
        self._own_words = get_path_words(branch.position.path[: branch.level + 1])
        self._near_words = get_path_words(branch.position.path[: branch.level + _NEAR_STEPS])

    def rank_candidates(self) -> list[tuple[float, ListCandidate]]:
        tree = self._tree
        candidates: list[ListCandidate] = []
        visited: set[int] = set()
        for seed in self._list_seeds():
            if (seed := unwrap_item(tree, seed)) not in visited:
                candidates.append(find_list(tree, seed, self.data_lists))
                visited.update(candidates[-1].items)
                if len(candidates) == get_candidate_limit(tree, _MAX_LISTS):
                    break
        return sorted(
            ((self.score_candidate(candidate), candidate) for candidate in candidates),
            key=lambda pair: -pair[0],
        )

    def score_content(self, items: Sequence[int]) -> float:
        """Score how well `items` match the structured data or the learned samples."""
        tree = self._tree
        score = _SAMPLES_WEIGHT * _compute_key_overlap(self._samples, tree, items)
        branch = self._branch
        if branch.titles:
            texts = {
                text for e in items[:_MAX_SAMPLED_ITEMS] for text in list_record_titles(tree, e)
            }
            score = max(score, _SAMPLES_WEIGHT * _compute_match_ratio(branch.titles, texts))
        if len(branch.labels) > 1:
            score += _LABELS_WEIGHT * _compute_match_ratio(
                branch.labels, set(get_item_labels(tree, items[0]))
            )
        if self.data_lists:
            keys = self.data_lists[0]
            overlap = _compute_key_overlap(keys, tree, items) * min(1, len(keys) / len(items))
            score = score / 2 + (
                _STRUCTURED_DATA_WEIGHT * overlap if overlap > 0.2 else _MISMATCH_PENALTY
            )
        return score

    def has_expected_heading(self, candidate: ListCandidate) -> bool:
        """Return whether the list's heading equals or starts with the learned heading."""
        tree, branch = self._tree, self._branch
        record = get_record(tree, candidate.items[0], candidate.level)
        expected_headings = {branch.position.heading, branch.label} - {""}
        actual_headings = {get_heading_text(tree, record), get_adjacent_text(tree, record, -1)}
        nearest = find_preceding_heading(tree, record)
        higher = None if nearest is None else find_preceding_heading(tree, nearest)
        if nearest is not None and higher is not None and tree.tags[higher] < tree.tags[nearest]:
            is_adjacent = tree.first_run[nearest] - tree.end_run[higher] <= _NEAR_STEPS
            actual_headings.add(get_normalized_text(tree, higher) if is_adjacent else "")
        return any(
            f"{new} ".startswith(f"{old} ") for old in expected_headings for new in actual_headings
        )

    def is_peer_list(self, candidate: ListCandidate) -> bool:
        """Return whether `candidate` is one of the other lists on the learned path."""
        tree, branch = self._tree, self._branch
        heading = get_heading_text(tree, get_record(tree, candidate.items[0], candidate.level))
        if heading == branch.position.heading and not branch.shares_heading:
            return False
        first = get_normalized_text(tree, candidate.items[0])
        is_peer_sample = first in branch.peer_samples and first not in branch.samples
        return heading in branch.peer_headings or is_peer_sample

    def score_candidate(self, candidate: ListCandidate) -> float:
        tree, branch, items = self._tree, self._branch, candidate.items
        score = self.score_content(candidate.entries) + self._score_markup(
            items[0], candidate.level
        )
        record = get_record(tree, items[0], candidate.level)
        if self.has_expected_heading(candidate):
            score += _HEADING_WEIGHT
        expected_traits, actual_traits = set(branch.traits), set(get_item_traits(tree, items))
        differing = (expected_traits ^ actual_traits) - {"main"}
        similarity = (
            compute_length_ratio(compute_median_length(tree, items), branch.length)
            - len(differing) / 4
        )
        score += _FEATURES_WEIGHT * (similarity - 0.4)
        # A front page or a results page is one list of links, whatever its design.
        if {"main", "link"} <= expected_traits & actual_traits and similarity > 0.6:
            score += _MAIN_LIST_WEIGHT
        if (zone := get_zone(tree, record)) != branch.position.zone and zone:
            score += _MISMATCH_PENALTY
        is_hidden = tree.is_hidden(record) and not branch.position.is_hidden
        return score + _MISMATCH_PENALTY * (is_hidden + (len(items) == 1))

    def _list_seeds(self) -> list[int]:
        """Return one element from each run of similar elements, likeliest first."""
        tree, branch = self._tree, self._branch
        expected_keys = {
            key[:12]
            for keys in (*self.data_lists, self._samples, map(to_value_key, branch.titles))
            for key in keys
        }
        matching_headings = [
            e
            for e in list_headings(tree)
            if get_normalized_text(tree, e) == branch.position.heading
        ]
        signatures_by_element = get_signatures(tree)
        sections = set(list_headings(tree))
        runs: dict[tuple[int, int], list[int]] = defaultdict(list)
        section = 0
        for element, kind in enumerate(signatures_by_element):
            if compute_length_ratio(tree.get_text_length(element), branch.length) > 0.1 and (
                bool(tree.get_text_length(element)) == bool(branch.length)
            ):
                runs[kind, section].append(element)
            section = element if element in sections else section
        counts = Counter(signatures_by_element)
        ranked = []
        for (kind, section), members in runs.items():
            matching_members = [
                e
                for e in members[:_MAX_SAMPLED_ITEMS]
                if get_value_key(tree, e)[:12] in expected_keys
            ]
            # A single row is also a list if it has the learned column headers.
            is_row = tree.tags[members[0]] == "tr"
            has_expected_headers = is_row and set(branch.labels) & set(
                get_item_labels(tree, members[0])
            )
            if counts[kind] > 1 or matching_members or has_expected_headers:
                seed = (matching_members or members)[0]
                score = self._score_markup(seed, 1) + _HEADING_WEIGHT * (
                    section in matching_headings[:_MAX_LISTS]
                )
                score += _FEATURES_WEIGHT * compute_length_ratio(
                    tree.get_text_length(seed), branch.length
                )
                ranked.append((-score - _SAMPLES_WEIGHT * min(len(matching_members), 3) / 3, seed))
        return [seed for _score, seed in sorted(ranked)]

    def _score_markup(self, item: int, level: int) -> float:
        overlap, path = (
            self._tree.get_cached(MarkupVocabulary).compute_overlap,
            get_element_path(self._tree, item),
        )
        own_overlap = overlap(self._own_words, get_path_words(path[: level + 1]))
        near_overlap = overlap(self._near_words, get_path_words(path[: level + _NEAR_STEPS]))
        return _OWN_WORDS_WEIGHT * own_overlap + _NEAR_WORDS_WEIGHT * near_overlap
