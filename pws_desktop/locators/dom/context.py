"""The context of an element: its label, heading, zone, and row or card."""

import zlib
from bisect import bisect_left
from collections.abc import Sequence

from pws_desktop.core.url import Url
from pws_desktop.locators.dom.paths import get_step_words, get_steps
from pws_desktop.locators.dom.tables import get_column_header
from pws_desktop.locators.dom.text_similarity import (
    NORMALIZED_TEXT_LENGTH,
    get_normalized_text,
    get_text_shape,
    has_letters,
    is_numeric,
    normalize_text,
)
from pws_desktop.locators.dom.tree import HEADING_TAGS, PageTree
from pws_desktop.locators.schema import ElementFeatures

# Longer text is content. "Estimated delivery to your address:" just fits.
_MAX_LABEL_LENGTH = 40
# The maximum distance of context, in ancestor levels and in text runs.
_MAX_DISTANCE = 4
_MAX_WRAPPERS = 6
# A card's title is among its first text runs.
_MAX_TITLE_RUNS = 24
_COLONS = (":", "\uff1a")
_LABEL_TAGS = frozenset({"th", "dt", "label"})
_LABEL_WORDS = frozenset({"label", "key", "term"})
_ZONES_BY_TAG = {"nav": "navigation", "footer": "footer", "aside": "aside", "dialog": "aside"}
_ZONES_BY_TAG |= {"del": "struck", "s": "struck", "strike": "struck", "select": "navigation"}
_OLD_VALUE_WORDS = frozenset({"old", "was", "strike", "strikethrough", "through", "compare"})
_ZONES_BY_WORD = {"comment": "comments", "related": "aside", "recommendation": "aside"}
_ZONES_BY_WORD |= {"recommended": "aside", "similar": "aside", "menu": "navigation"}
_ZONES_BY_WORD |= {"breadcrumb": "navigation", "footer": "footer"}


def get_outermost_wrapper(tree: PageTree, element: int) -> int:
    """Return the largest element around `element` that adds no text."""
    length = tree.get_text_length(element)
    for ancestor in tree.get_ancestor_chain(element, _MAX_WRAPPERS)[1:]:
        if tree.get_text_length(ancestor) != length or tree.tags[ancestor] == "body":
            break
        if not length and len(tree.children[ancestor]) > 1:
            break
        element = ancestor
    return element


def list_wrappers(tree: PageTree, element: int) -> list[int]:
    """Return the nested elements that have exactly this text, innermost first."""
    nested, length = [get_outermost_wrapper(tree, element)], tree.get_text_length(element)
    while len(nested) < _MAX_WRAPPERS:
        children = [e for e in tree.children[nested[-1]] if tree.get_text_length(e) == length]
        if len(children) != 1:
            break
        nested.append(children[0])
    return nested[::-1]


def find_adjacent_run(tree: PageTree, element: int, direction: int) -> int | None:
    """Return the nearest alphanumeric text run before (`direction` -1) or after (1)."""
    start = tree.first_run[element] - 1 if direction < 0 else tree.end_run[element]
    for run in range(start, start + direction * _MAX_DISTANCE, direction):
        if not 0 <= run < len(tree.runs):
            break
        owner, text = tree.runs[run]
        is_visible = tree.is_hidden(element) or not tree.is_hidden(owner)
        if (
            is_visible
            and get_zone(tree, owner) != "struck"
            and any(map(str.isalnum, text[:NORMALIZED_TEXT_LENGTH]))
        ):
            return run
    return None


def get_adjacent_text(tree: PageTree, element: int, direction: int) -> str:
    run = find_adjacent_run(tree, element, direction)
    return "" if run is None else normalize_text(tree.runs[run][1])


def find_label(tree: PageTree, element: int) -> tuple[str, bool]:
    """Return the element's label, and whether it is explicit rather than nearby text."""
    if header := get_column_header(tree, element):
        return header, True
    chain = tree.get_ancestor_chain(get_outermost_wrapper(tree, element), _MAX_DISTANCE)

    def get_distance(run: int | None) -> int:
        levels = (
            n for n, e in enumerate(chain) if tree.first_run[e] <= (run or 0) < tree.end_run[e]
        )
        return _MAX_DISTANCE if run is None else next(levels, _MAX_DISTANCE)

    before, after = find_adjacent_run(tree, element, -1), find_adjacent_run(tree, element, 1)
    distance_before, distance_after = get_distance(before), get_distance(after)
    is_explicit = before is not None and is_label(tree, before)
    if distance_before == distance_after < _MAX_DISTANCE and not is_explicit:
        # In "120 followers 8 following" each label follows its number.
        first_text = tree.runs[tree.first_run[chain[distance_before]]][1]
        distance_before += not has_letters(first_text[:NORMALIZED_TEXT_LENGTH]) and is_numeric(
            first_text
        )
    # The text after a <dd> is the label of the next one.
    run = (
        after
        if distance_after < distance_before
        and not (is_explicit and distance_before < _MAX_DISTANCE)
        else before
    )
    if run is None or min(distance_before, distance_after) == _MAX_DISTANCE:
        return "", False
    text = tree.runs[run][1]
    if len(text) > _MAX_LABEL_LENGTH or not has_letters(text):
        return "", False
    return text, is_explicit and run == before


def is_label(tree: PageTree, run: int) -> bool:
    owner, text = tree.runs[run]
    if len(text) > _MAX_LABEL_LENGTH:
        return False
    following = tree.runs[run + 1][1] if run + 1 < len(tree.runs) else ""
    return (
        text.endswith(_COLONS)
        or following in _COLONS
        or any(
            tree.get_text_length(e) <= len(text) + 2
            and (
                tree.tags[e] in _LABEL_TAGS
                or bool(get_step_words(get_steps(tree)[e]) & _LABEL_WORDS)
            )
            for e in tree.get_ancestor_chain(owner, 2)
        )
    )


def list_headings(tree: PageTree) -> list[int]:
    return tree.get_cached(_find_headings)


def _find_headings(tree: PageTree) -> list[int]:
    candidates = (
        e for e, tag in enumerate(tree.tags) if tag in HEADING_TAGS or tag in ("caption", "legend")
    )
    return [e for e in candidates if tree.get_text_length(e) and not tree.is_hidden(e)]


def find_preceding_heading(tree: PageTree, element: int) -> int | None:
    all_headings = list_headings(tree)
    earlier = all_headings[max(0, (index := bisect_left(all_headings, element)) - 2) : index]
    return next((e for e in reversed(earlier) if not tree.contains_element(e, element)), None)


def get_heading_text(tree: PageTree, element: int) -> str:
    heading = find_preceding_heading(tree, element)
    return "" if heading is None else get_normalized_text(tree, heading)


def get_zone(tree: PageTree, element: int) -> str:
    """Return the element's zone, such as "footer" or "aside", or "" for main content."""
    zones = tree.get_cached(_create_zone_cache)
    uncached, ancestor = [], element
    while ancestor not in zones:
        uncached.append(ancestor)
        ancestor = tree.parents[ancestor]
    for descendant in reversed(uncached):
        zone = _classify_zone(tree, descendant)
        zones[descendant] = zone if zone == "struck" else zones[tree.parents[descendant]] or zone
    return zones[element]


def _create_zone_cache(_tree: PageTree) -> dict[int, str]:
    return {-1: ""}


def _classify_zone(tree: PageTree, element: int) -> str:
    words, zone = (
        get_step_words(get_steps(tree)[element]),
        _ZONES_BY_TAG.get(tree.tags[element], ""),
    )
    if not _OLD_VALUE_WORDS.isdisjoint(words) and "9" in get_element_shape(tree, element):
        return "struck"
    if not zone and (zone_words := _ZONES_BY_WORD.keys() & words):
        # A class such as "with-menu" on the page wrapper does not make it a menu.
        return (
            _ZONES_BY_WORD[min(zone_words)]
            if 2 * tree.get_text_length(element) < tree.get_text_length(0)
            else ""
        )
    return zone


def find_records(tree: PageTree, elements: Sequence[int]) -> list[int]:
    """For each of `elements` (in document order), return its largest ancestor that contains no
    other of them.
    """
    if len(elements) < 2:
        return list(elements)
    records = []
    for index, element in enumerate(elements):
        previous = elements[index - 1] if index else -1
        following = elements[index + 1] if index + 1 < len(elements) else len(tree)
        while previous < (ancestor := tree.parents[element]) and tree.ends[ancestor] <= following:
            element = ancestor
        records.append(element)
    return records


def list_record_titles(tree: PageTree, record: int, element: int | None = None) -> list[str]:
    """Return candidate titles of `record`, best first, excluding the text of `element`."""
    runs = tree.runs[tree.first_run[record] : tree.end_run[record]][:_MAX_TITLE_RUNS]
    ranked = [
        (
            HEADING_TAGS.isdisjoint(tree.tags[e] for e in tree.get_ancestor_chain(owner, 3)),
            is_numeric(text),
            text,
        )
        for owner, text in runs
        if (element is None or not tree.contains_element(element, owner))
        and any(map(str.isalnum, text[:NORMALIZED_TEXT_LENGTH]))
    ]
    return [normalize_text(entry[2]) for entry in sorted(ranked, key=lambda entry: entry[:2])]


def get_accessible_name(tree: PageTree, element: int) -> str:
    """Return the accessible name of a control or an image."""
    for candidate in (
        *tree.get_subtree(element)[:_MAX_DISTANCE],
        get_outermost_wrapper(tree, element),
    ):
        attributes = tree.attributes[candidate]
        for name in ("aria-label", "alt", "title", "placeholder"):
            if caption := attributes.get(name):
                return normalize_text(caption)
        if tree.tags[candidate] == "input" and attributes.get("type") in (
            "submit",
            "button",
            "reset",
        ):
            # Its caption is also its submitted value, so only a checksum is stored.
            return f"button {zlib.crc32(normalize_text(attributes.get('value') or '').encode()):x}"
    return ""


def get_path_suffix(url: Url | None) -> str:
    """Return the end of the URL's path, without session ids after ";" or "?"."""
    return "" if url is None else url.path.partition(";")[0][-NORMALIZED_TEXT_LENGTH:]


def get_element_shape(tree: PageTree, element: int) -> str:
    return get_text_shape(tree.get_text(element, NORMALIZED_TEXT_LENGTH + 1))


def extract_features(tree: PageTree, element: int) -> ElementFeatures:
    label, is_explicit = find_label(tree, element)
    is_link = any(
        tree.tags[e] == "a"
        for e in (*list_wrappers(tree, element), *tree.get_ancestor_chain(element, 3))
    )
    return ElementFeatures(
        text=get_normalized_text(tree, element),
        shape=get_element_shape(tree, element),
        length=tree.get_text_length(element),
        label=normalize_text(label),
        has_explicit_label=is_explicit,
        caption=get_accessible_name(tree, element),
        link=get_path_suffix(tree.get_link_url(element)) if is_link else "",
        image="" if tree.get_text_length(element) else get_path_suffix(tree.get_image_url(element)),
        wrappers=tuple(get_steps(tree)[e] for e in list_wrappers(tree, element)),
    )
