"""Scores each element of a page as a replacement for a value whose path is gone."""

from collections import Counter
from collections.abc import Iterator

from pws_desktop.locators.dom.context import (
    find_label,
    get_accessible_name,
    get_adjacent_text,
    get_element_shape,
    get_heading_text,
    get_path_suffix,
    get_zone,
    is_label,
    list_headings,
    list_wrappers,
)
from pws_desktop.locators.dom.paths import (
    MarkupVocabulary,
    get_path_words,
    get_signatures,
    get_step_names,
    get_step_tag,
    get_steps,
)
from pws_desktop.locators.dom.structured_data import (
    get_candidate_keys,
    get_property_values,
    get_value_key,
)
from pws_desktop.locators.dom.text_similarity import (
    compute_length_ratio,
    get_normalized_text,
    get_text_shape,
    is_numeric,
    is_same_shape_type,
    normalize_text,
)
from pws_desktop.locators.dom.text_spans import extract_span
from pws_desktop.locators.dom.tree import HEADING_TAGS, PageTree
from pws_desktop.locators.schema import ElementFeatures, ValueLocatorData
from pws_desktop.locators.values.peers import (
    is_next_page_control,
    is_pagination_locator,
)

# Hand-tuned on half of the sites in the redesign benchmark and on the test pages. An explicit
# label, the old text or matching data almost suffices alone; a class name does not.
MIN_SCORE = 45
MIN_MARGIN = 10
_STRUCTURED_DATA_WEIGHT = 50
_OLD_TEXT_WEIGHT = 38
_OLD_NUMBER_WEIGHT = 13  # numbers change, and the old one often remains as "was"
_EXPLICIT_LABEL_WEIGHT = 42
_UNCHANGED_LABEL_WEIGHT = 12  # an unchanged explicit label needs no markup match
_IMPLICIT_LABEL_WEIGHT = 18
_OWN_WORDS_WEIGHT = 36
_NEAR_WORDS_WEIGHT = 14
_IDENTIFIER_WEIGHT = 22
_RARE_TAG_WEIGHT = 34
_UNIQUE_TAG_WEIGHT = 16
_SAME_NEIGHBOURS_WEIGHT = 34
_TITLE_WEIGHT = 25
_URL_WEIGHT = 15
_SHAPE_WEIGHT = 12
_HINT_WEIGHT = 5
_MISMATCH_PENALTY = -15
_CONFLICT_PENALTY = -40

_CONTROL_TAGS = frozenset({"a", "button", "input", "select", "textarea", "img", "video", "summary"})
_IDENTIFIER_PREFIXES = ("#", "itemprop=", "name=", "property=", "data-")
# Texts with a lower length ratio than this are different kinds of value.
_MIN_LENGTH_RATIO = 0.15
# The maximum number of levels between a title and its row or card.
_RECORD_LEVELS = 5


def extract_value_after_label(tree: PageTree, element: int, features: ElementFeatures) -> str:
    """Return the value in "Price: $5", where a redesign has merged label and value."""
    if not features.has_explicit_label or len(tree.children[element]) > 1:
        return ""
    label, _colon, value = tree.get_text(element, 4 * features.length + 60).partition(":")
    is_whole = len(label) + len(value) + 1 == tree.get_text_length(element)
    return value.strip() if is_whole and normalize_text(label) == features.label else ""


class ValueScorer:
    """Scores the elements of one page against one value locator."""

    def __init__(self, tree: PageTree, locator_data: ValueLocatorData) -> None:
        self._tree, self._locator_data, self._features = tree, locator_data, locator_data.features
        features = locator_data.features
        self._vocabulary = tree.get_cached(MarkupVocabulary)
        self._signature_counts = Counter(get_signatures(tree))
        self._own_words = get_path_words(features.wrappers)
        self._near_words = (
            get_path_words(locator_data.position.path[: len(features.wrappers) + 2])
            | self._own_words
        )
        self._label_words = frozenset(features.label.split() if features.has_explicit_label else ())
        self._tags = set(map(get_step_tag, features.wrappers))
        self._identifiers = {
            n
            for s in features.wrappers
            for n in get_step_names(s)
            if n.startswith(_IDENTIFIER_PREFIXES)
        }
        self._data_keys = [
            keys[0]
            for name in locator_data.data_properties
            if (keys := get_property_values(tree, name))
        ]
        # The main entity's value weighs as much as all other properties together.
        main_entity_keys = [
            keys[0]
            for name in locator_data.main_entity_properties
            if (keys := get_property_values(tree, name))
        ]
        self._data_keys += main_entity_keys[:1] * len(self._data_keys)
        self._has_single_h1 = sum(tree.tags[e] == "h1" for e in list_headings(tree)) == 1
        self._has_single_time = tree.tags.count("time") == 1
        self._is_pagination = is_pagination_locator(locator_data)
        self._is_prose = "9" not in features.shape
        self._neighbours = {
            *locator_data.peer_texts,
            locator_data.text_before,
            locator_data.text_after,
        } - {features.text, ""}
        self._title_record_elements = self._find_title_record_elements()

    def rank_candidates(self) -> list[tuple[int, int]]:
        scored = [(round(self._score_element(e)), e) for e in self._iter_candidates()]
        return sorted(scored, key=lambda entry: -entry[0])

    def _iter_candidates(self) -> Iterator[int]:
        tree, features, span_rule = self._tree, self._features, self._locator_data.span_rule
        for element, tag in enumerate(tree.tags):
            length = tree.get_text_length(element)
            if get_zone(tree, element) == "struck" != self._locator_data.position.zone:
                continue
            if self._is_pagination:
                is_control = tag in ("a", "button", "input")
                if is_control and is_next_page_control(tree, element, self._locator_data):
                    yield element
            elif not features.length:
                is_control = tag in _CONTROL_TAGS or tag in self._tags
                if (
                    is_control
                    and (features.caption or not length)
                    and self._is_same_control(element)
                ):
                    yield element
            elif not length:
                if (
                    tag in _CONTROL_TAGS
                    and tag in self._tags
                    and get_accessible_name(tree, element) == features.text
                ):
                    yield element
            elif compute_length_ratio(length, features.length) < _MIN_LENGTH_RATIO:
                continue
            elif any(tree.get_text_length(child) == length for child in tree.children[element]):
                # of nested elements with the same text, score only the innermost
                continue
            elif span_rule is not None:
                if extract_span(tree.get_text(element), span_rule) is not None:
                    yield element
            elif is_same_shape_type(
                get_element_shape(tree, element), features.shape
            ) or extract_value_after_label(tree, element, features):
                yield element

    def _is_same_control(self, element: int) -> bool:
        tag = self._tree.tags[element]
        if self._features.image and not self._features.link:
            return tag in ("img", "video") or tag in self._tags
        return tag in self._tags or (tag in ("a", "button") and not self._features.image)

    def _score_element(self, element: int) -> float:
        nested = list_wrappers(self._tree, element)
        score = self._score_markup(nested) + self._score_content(element)
        # Context is slowest to score, and only a label or title can raise a near-zero score.
        if score < _HINT_WEIGHT and not self._features.label and not self._title_record_elements:
            return score
        return score + self._score_context(element)

    def _score_markup(self, nested: list[int]) -> float:
        tree, all_steps = self._tree, get_steps(self._tree)
        own_steps = [all_steps[e] for e in nested]
        words = get_path_words(own_steps)
        near_words = words | get_path_words(
            all_steps[e] for e in tree.get_ancestor_chain(nested[-1], 3)[1:]
        )
        overlap = self._vocabulary.compute_overlap
        overlaps = (overlap(self._own_words, words), overlap(self._label_words, words))
        # A wrapper's name often moves down to the element itself.
        score = _OWN_WORDS_WEIGHT * max(*overlaps, overlap(self._near_words, words) * 0.7)
        score += _NEAR_WORDS_WEIGHT * overlap(self._near_words, near_words)
        if self._identifiers and any(
            self._identifiers & get_step_names(step) for step in own_steps
        ):
            score += _IDENTIFIER_WEIGHT if self._features.length else MIN_SCORE
        tags = {tree.tags[e] for e in nested}
        if "h1" in tags & self._tags:
            score += _RARE_TAG_WEIGHT + (_UNIQUE_TAG_WEIGHT if self._has_single_h1 else 0)
        elif "time" in tags & self._tags:
            score += _RARE_TAG_WEIGHT + (_UNIQUE_TAG_WEIGHT if self._has_single_time else 0)
        elif tags & HEADING_TAGS and self._tags & HEADING_TAGS:
            score += 2 * _HINT_WEIGHT
        elif tags & self._tags:
            score += _HINT_WEIGHT
        return score

    def _score_content(self, element: int) -> float:
        tree, features, span_rule = self._tree, self._features, self._locator_data.span_rule
        text = get_normalized_text(tree, element)
        value = "" if span_rule else extract_value_after_label(tree, element, features)
        score = _MISMATCH_PENALTY * (
            1 - compute_length_ratio(len(value) or tree.get_text_length(element), features.length)
        )
        is_same_shape = (
            get_text_shape(value) or get_element_shape(tree, element)
        ) == features.shape
        if self._is_pagination:
            score = MIN_SCORE + MIN_MARGIN * (text == features.text)
        elif text and text == features.text:
            if self._is_prose and not self._locator_data.is_first_in_list:
                score += _OLD_TEXT_WEIGHT
            else:
                score += _OLD_NUMBER_WEIGHT * (1 + (features.length > 4 and not self._data_keys))
            score += _URL_WEIGHT * self._is_old_control(element)
        elif self._is_former_neighbour(element):
            score += _CONFLICT_PENALTY
        elif not (text and features.text) and (name := features.text or features.caption):
            score += (_OLD_TEXT_WEIGHT + MIN_MARGIN) * (
                name == (text or get_accessible_name(tree, element))
            )
        if not self._is_prose and is_same_shape:
            score += _SHAPE_WEIGHT
        if span_rule is not None:
            word_count = sum(token.isalpha() for token in (*span_rule.before, *span_rule.after))
            score += _IMPLICIT_LABEL_WEIGHT * min(word_count, 2)
        if (
            features.link not in ("", "/")
            and get_path_suffix(tree.get_link_url(element)) == features.link
        ):
            score += _URL_WEIGHT
        if features.image and get_path_suffix(tree.get_image_url(element)) == features.image:
            score += _OLD_TEXT_WEIGHT
        if self._data_keys:
            keys = {get_value_key(tree, element)}
            if span_rule or not self._is_prose:
                keys = get_candidate_keys(
                    (span_rule and extract_span(tree.get_text(element), span_rule))
                    or tree.get_text(element)
                )
            matching_keys = [key for key in self._data_keys if key in keys]
            match_ratio = len(matching_keys) / len(self._data_keys)
            # A small number can match by chance.
            is_significant = any(len(key) > 2 for key in matching_keys) or (
                is_same_shape and features.shape != "9"
            )
            weight = _STRUCTURED_DATA_WEIGHT if is_significant else _STRUCTURED_DATA_WEIGHT / 2
            score += weight * (0.6 + 0.4 * match_ratio) if match_ratio else _MISMATCH_PENALTY
        return score

    def _is_old_control(self, element: int) -> bool:
        """Return whether `element` is a link or button with the learned text, anywhere."""
        tree, name = self._tree, self._features.text or self._features.caption
        if not self._is_prose or self._locator_data.is_first_in_list or not name:
            return False
        is_control = any(
            tree.tags[e] in self._tags & _CONTROL_TAGS for e in tree.get_ancestor_chain(element, 2)
        )
        return is_control and name == (
            get_normalized_text(tree, element) or get_accessible_name(tree, element)
        )

    def _is_former_neighbour(self, element: int) -> bool:
        """Return whether it starts with text that was adjacent to the value, except numbers."""
        tree = self._tree
        if not tree.get_text_length(element) or extract_value_after_label(
            tree, element, self._features
        ):
            return False
        texts = (
            normalize_text(tree.runs[tree.first_run[element]][1]),
            get_normalized_text(tree, element),
        )
        return any(text in self._neighbours and not is_numeric(text) for text in texts)

    def _score_context(self, element: int) -> float:
        tree, locator_data, features = self._tree, self._locator_data, self._features
        text, is_explicit = find_label(tree, element)
        label, score = normalize_text(text), 0.0
        if extract_value_after_label(tree, element, features):
            label, is_explicit = features.label, True
            score -= _HINT_WEIGHT  # prefer an element that contains only the value
        # In a table of names and values, the row's title is the value's label.
        title = (
            locator_data.title
            if not features.has_explicit_label or len(locator_data.peer_labels) < 2
            else ""
        )
        is_named = bool(label) and label in (features.label, title)
        if is_named:
            is_significant = features.has_explicit_label or is_explicit or not self._is_prose
            score += _EXPLICIT_LABEL_WEIGHT if is_significant else _IMPLICIT_LABEL_WEIGHT
            score += _UNCHANGED_LABEL_WEIGHT * (
                features.has_explicit_label and is_explicit and label == features.label
            )
        elif label in locator_data.peer_labels and (is_explicit or not self._is_prose):
            score += _CONFLICT_PENALTY
        elif is_explicit and self._own_words.intersection(label.split()):
            score += _IMPLICIT_LABEL_WEIGHT
        elif features.has_explicit_label and (is_explicit or locator_data.peer_labels):
            score += _MISMATCH_PENALTY
        if locator_data.peer_titles and not (is_named and label == title):
            score += _TITLE_WEIGHT if element in self._title_record_elements else _CONFLICT_PENALTY
        elif locator_data.position.count == 1 and not is_named:
            score += _MISMATCH_PENALTY * (self._signature_counts[get_signatures(tree)[element]] > 2)
        if (
            locator_data.is_first_in_list
            and tree.get_cached(_index_first_by_signature)[get_signatures(tree)[element]] == element
        ):
            score += _TITLE_WEIGHT * (self._signature_counts[get_signatures(tree)[element]] > 2)
        if (
            locator_data.position.heading
            and get_heading_text(tree, element) == locator_data.position.heading
        ):
            score += 2 * _HINT_WEIGHT
        # Only the value itself can be between both of its former neighbours.
        adjacent_texts = (get_adjacent_text(tree, element, -1), get_adjacent_text(tree, element, 1))
        if any(adjacent_texts) and adjacent_texts == (
            locator_data.text_before,
            locator_data.text_after,
        ):
            score += _SAME_NEIGHBOURS_WEIGHT
        zone = get_zone(tree, element)
        if zone not in ("", locator_data.position.zone) and not self._is_old_control(element):
            score += _MISMATCH_PENALTY
        if tree.is_hidden(element) and not locator_data.position.is_hidden:
            score += _CONFLICT_PENALTY
        if tree.get_text_length(element) and get_normalized_text(tree, element) != features.text:
            is_single_run = tree.end_run[element] - tree.first_run[element] == 1
            score += _MISMATCH_PENALTY * (is_single_run and is_label(tree, tree.first_run[element]))
        return score

    def _find_title_record_elements(self) -> set[int]:
        """Return the elements in the same row or card as the value's learned title."""
        tree, title = self._tree, self._locator_data.title
        if not title or not self._locator_data.peer_titles:
            return set()
        signatures_by_element, elements = get_signatures(tree), set[int]()
        for owner in {owner for owner, text in tree.runs if normalize_text(text) == title}:
            chain = tree.get_ancestor_chain(owner, _RECORD_LEVELS)
            repeat_count = self._signature_counts[signatures_by_element[owner]]
            # The record is the title's largest ancestor that repeats as often as the title.
            records = [
                e
                for e in chain
                if 2 * self._signature_counts[signatures_by_element[e]] > min(repeat_count, 3)
            ]
            rows = [e for e in records if tree.tags[e] in ("tr", "li", "article")]
            record = rows[0] if rows else records[-1] if repeat_count > 1 else chain[:3][-1]
            if record not in elements:
                elements.update(tree.get_subtree(record))
        return elements


def _index_first_by_signature(tree: PageTree) -> dict[int, int]:
    return {
        signature: element for element, signature in reversed(list(enumerate(get_signatures(tree))))
    }
