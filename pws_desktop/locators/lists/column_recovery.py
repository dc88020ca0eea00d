"""Recovers a column whose path no longer matches, by scoring candidate columns."""

from collections import Counter, defaultdict
from statistics import fmean

from pws_desktop.locators.dom.context import (
    find_label,
    get_element_shape,
    get_zone,
    list_wrappers,
)
from pws_desktop.locators.dom.paths import (
    MarkupVocabulary,
    get_path_words,
    get_signatures,
    get_step_names,
    get_step_tag,
    get_steps,
    strip_step_id,
)
from pws_desktop.locators.dom.text_similarity import (
    compute_length_ratio,
    get_normalized_text,
    is_same_shape_type,
    normalize_text,
)
from pws_desktop.locators.dom.text_spans import extract_span
from pws_desktop.locators.dom.tree import HEADING_TAGS, PageTree
from pws_desktop.locators.schema import ColumnLocatorData

# Hand-tuned on the test pages. An item has few fields, so thresholds are lower than for a page.
_MIN_SCORE = 24
_MIN_MARGIN = 10
_SAMPLES_WEIGHT = 50
_LABEL_WEIGHT = 40
_WORDS_WEIGHT = 36
_SYMBOL_WEIGHT = 26  # a currency or percent sign in the same position
_SHAPE_WEIGHT = 10
_ROLE_WEIGHT = 18
_LENGTH_WEIGHT = 10
_CONFLICT_PENALTY = -40
# The number of items sampled from each column.
_MAX_SAMPLED_ITEMS = 20


def recover_column(
    tree: PageTree, scopes: list[range], locator_data: ColumnLocatorData
) -> list[int | None] | None:
    """Return the best column's element in each scope, or None without a clear winner."""
    columns = _list_candidate_columns(tree, scopes, locator_data)
    ranked = sorted(
        ((_score_column(tree, list(column.values()), locator_data), column) for column in columns),
        key=lambda pair: -pair[0] - len(pair[1]) / len(scopes),
    )
    if not ranked or ranked[0][0] < _MIN_SCORE:
        return None
    score, best = ranked[0]
    for other_score, other in ranked[1:]:
        if score - other_score >= _MIN_MARGIN:
            break
        shared_indexes = best.keys() & other.keys()
        if not shared_indexes:
            # the same field, in items with slightly different markup
            best = other | best
        elif not all(_is_nested(tree, best[n], other[n]) for n in shared_indexes):
            return None
    return [best.get(index) for index in range(len(scopes))]


def _is_nested(tree: PageTree, first: int, second: int) -> bool:
    return tree.contains_element(first, second) or tree.contains_element(second, first)


def _list_candidate_columns(
    tree: PageTree, scopes: list[range], locator_data: ColumnLocatorData
) -> list[dict[int, int]]:
    """Group equivalent elements of all items, each group keyed by item index."""
    signatures_by_element, features = get_signatures(tree), locator_data.features
    columns: dict[tuple[int, str, int], dict[int, int]] = defaultdict(dict)
    for index, scope in enumerate(scopes):
        occurrences: Counter[tuple[int, str]] = Counter()
        for element in scope:
            length = tree.get_text_length(element)
            if tree.is_hidden(element) or get_zone(tree, element) == "struck":
                continue
            if not features.length:
                if tree.tags[element] != ("img" if features.image else "a"):
                    continue
            elif not length or any(
                tree.get_text_length(e) == length for e in tree.children[element]
            ):
                continue
            label, is_explicit = find_label(tree, element)
            key = (signatures_by_element[element], label if is_explicit else "")
            columns[*key, occurrences[key]][index] = element
            occurrences[key] += 1
    return list(columns.values())


def _score_column(tree: PageTree, elements: list[int], locator_data: ColumnLocatorData) -> float:
    features, span_rule, elements = (
        locator_data.features,
        locator_data.span_rule,
        elements[:_MAX_SAMPLED_ITEMS],
    )
    shapes = [get_element_shape(tree, e) for e in elements]
    if span_rule is not None:
        match_ratio = fmean(extract_span(tree.get_text(e), span_rule) is not None for e in elements)
    else:
        match_ratio = fmean(is_same_shape_type(shape, features.shape) for shape in shapes)
    if match_ratio < 0.5:
        return 0
    nested = list_wrappers(tree, elements[0])
    own_steps = [strip_step_id(get_steps(tree)[e]) for e in nested]
    label, is_explicit = find_label(tree, elements[0])
    label = normalize_text(label)
    old_words = get_path_words(features.wrappers) | frozenset(features.label.split())
    new_words = get_path_words(own_steps) | frozenset(label.split() if is_explicit else ())
    score = _WORDS_WEIGHT * tree.get_cached(MarkupVocabulary).compute_overlap(old_words, new_words)
    if samples := set(locator_data.samples) - {""}:
        score += (
            _SAMPLES_WEIGHT
            * len(samples & {get_normalized_text(tree, e) for e in elements})
            / len(samples)
        )
    if features.label and label == features.label:
        score += _LABEL_WEIGHT
    elif label in locator_data.other_labels or (is_explicit and features.has_explicit_label):
        score += _CONFLICT_PENALTY
    if any(get_step_names(step) and step in locator_data.other_steps for step in own_steps):
        score += _CONFLICT_PENALTY  # it was a different field when the locator was learned
    if "9" in features.shape:
        has_symbol = bool(features.shape.strip("9a"))
        score += (
            (_SYMBOL_WEIGHT if has_symbol else _SHAPE_WEIGHT)
            * shapes.count(features.shape)
            / len(shapes)
        )
    if span_rule is not None and any(map(str.isalpha, (*span_rule.before, *span_rule.after))):
        score += _SYMBOL_WEIGHT
    old_roles = _get_roles(set(map(get_step_tag, features.wrappers)))
    score += _ROLE_WEIGHT * len(old_roles & _get_roles({tree.tags[e] for e in nested}))
    return score + _LENGTH_WEIGHT * fmean(
        compute_length_ratio(tree.get_text_length(e), features.length) for e in elements
    )


def _get_roles(tags: set[str]) -> set[str]:
    return tags & {"a", "img", "time", "button"} | ({"heading"} if tags & HEADING_TAGS else set())
