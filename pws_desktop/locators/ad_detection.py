"""Detects ads among list items or inside a region, using only the markup."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from pws_desktop.locators.dom.tree import INLINE_TAGS, PageTree

_RECORD_TAGS = frozenset({"li", "tr", "article", "aside"})
# The maximum number of levels between a selected element and its record.
_MAX_LEVELS = 6
_BADGE_LENGTH = 40
# A signal on a larger fraction of the items is content, as in classified ads.
_MAX_CLASS_RATIO, _MAX_SIGNAL_RATIO = 0.5, 0.8
_AD_WORDS = (
    r"Ads?|(?i:advert(?:isement|orial)?|sponsored(?: (?:content|link|post|story|listing|result))?"
    r"|paid (?:content|post)|promoted|anzeige|werbung|gesponsert|publicité|sponsorisée?"
    r"|publicidad|patrocinad[oa]|sponsorizzato|advertentie|реклама)|AD|広告|广告"
)
_AD_LABEL = re.compile(rf"[\W_]*(?:{_AD_WORDS})[\W_]*|(?:Sponsored|Promoted) by .{{1,25}}")
_AD_PREFIX = re.compile(rf"(?:[\[(](?:{_AD_WORDS})[\])]|(?:{_AD_WORDS})(?::| [·|])) ")
# In a table cell, these are data: Andorra's code and a football club's status.
_AMBIGUOUS_CELL_TEXTS = frozenset({"AD", "Promoted"})
_AD_CLASS = re.compile(
    r"(?:is[-_]?)?(?:ads?|advert|advertisement|advertorial|sponsored|promoted)"
    r"(?:[-_]*(?:item|slot|unit|banner|box|container|wrapper|label|badge|post|result|row|card))?"
    r"|adsbygoogle|(?:native|banner|google|dfp)[-_]?ads?|[\w-]+--ad"
    r"|(?!no[nt]?[-_]|has[-_])[\w-]+(?<!-not)[-_]sponsored",
    re.IGNORECASE,
)
_AD_NETWORK_URL = re.compile(
    r"(?:https?:)?//(?:[\w-]+\.)*(?:doubleclick\.net|googleadservices\.com|googlesyndication\.com"
    r"|amazon-adsystem\.com|adnxs\.com|taboola\.com|outbrain\.com|criteo\.com|carbonads\.net"
    r"|buysellads\.com)[/?]"
)


def find_ad_items(tree: PageTree, items: Sequence[int]) -> set[int]:
    """Return those of `items` (in document order) whose records are ads."""
    signals_by_item = {}
    for index, item in enumerate(items):
        neighbours = [*items[max(index - 1, 0) : index], *items[index + 1 : index + 2]]
        signals_by_item[item] = set(
            _iter_ad_signals(tree, item, _find_record(tree, item, neighbours))
        )
    counts = Counter(signal for signals in signals_by_item.values() for signal in signals)
    distinctive_signals = {
        signal
        for signal, count in counts.items()
        if count <= len(items) * (_MAX_CLASS_RATIO if signal.startswith(".") else _MAX_SIGNAL_RATIO)
        or (len(items) == 1 and not signal.startswith("."))
    }
    return {item for item, signals in signals_by_item.items() if signals & distinctive_signals}


def extract_editorial_text(tree: PageTree, region: int) -> str | None:
    """Return the text of `region` without ads, one row per line. None if it has neither."""
    descendants = tree.get_subtree(region)[1:]
    ad_markers = [e for e in descendants if _get_ad_classes(tree, e) or _is_paid_link(tree, e)]
    ad_markers += [owner for owner, _label in _iter_ad_labels(tree, region)]
    ads = {
        _find_ad_block(tree, e, region) for e in ad_markers if e != region and not tree.is_hidden(e)
    }
    rows = [e for e in descendants if tree.tags[e] in _RECORD_TAGS]
    if not ads and len(rows) < 2:
        return None
    ad_runs = {run for e in ads for run in range(tree.first_run[e], tree.end_run[e])}
    line_breaks = {run for e in rows for run in (tree.first_run[e], tree.end_run[e])}
    text, position, pieces = tree.get_text(region), 0, []
    for run in range(tree.first_run[region], tree.end_run[region]):
        owner, run_text = tree.runs[run]
        if run in line_breaks:
            pieces.append("\n")
        if not tree.is_hidden(owner) and (start := text.find(run_text, position)) >= 0:
            pieces.append(" " if run in ad_runs else text[position:start] + run_text)
            position = start + len(run_text)
    lines = (" ".join(line.split()) for line in "".join(pieces).split("\n"))
    return "\n".join(filter(None, lines)) or None


def _find_record(tree: PageTree, item: int, neighbours: list[int]) -> int:
    """Return the largest ancestor that contains `item` and none of `neighbours`."""
    record = item
    for ancestor in tree.get_ancestor_chain(item, _MAX_LEVELS):
        if tree.tags[ancestor] in ("body", "main") or any(
            tree.contains_element(ancestor, e) for e in neighbours
        ):
            break
        if tree.tags[ancestor] in _RECORD_TAGS:
            return ancestor
        if neighbours:
            record = ancestor
    return record


def _iter_ad_signals(tree: PageTree, item: int, record: int) -> Iterator[str]:
    """Yield the ad signals of `item`. Class names start with a dot."""
    for element in tree.get_ancestor_chain(item, _MAX_LEVELS):
        yield from _get_ad_classes(tree, element)
    for element in tree.get_subtree(record):
        if tree.attributes[element] and not tree.is_hidden(element):
            # An ad slot or affiliate link inside a story does not make the story an ad.
            if 0 < tree.get_text_length(element) <= _BADGE_LENGTH:
                yield from (name for name in _get_ad_classes(tree, element) if "sponsored" in name)
            is_main = tree.contains_element(element, item) or 2 * tree.get_text_length(
                element
            ) > tree.get_text_length(item)
            if is_main and _is_paid_link(tree, element):
                yield "link"
    yield from (label for _owner, label in _iter_ad_labels(tree, record))


def _iter_ad_labels(tree: PageTree, container: int) -> Iterator[tuple[int, str]]:
    """Yield (element, label) for standalone labels such as "Sponsored"."""
    first, end = tree.first_run[container], tree.end_run[container]
    for run in range(first, end):
        owner, text = tree.runs[run]
        if prefix := _AD_PREFIX.match(text):
            label = prefix[0]
        elif end - first > 1 and len(text) <= _BADGE_LENGTH and _AD_LABEL.fullmatch(text):
            label = text
        else:
            continue
        is_data = label in _AMBIGUOUS_CELL_TEXTS and tree.tags[owner] == "td"
        if not (is_data or tree.is_hidden(owner) or _is_in_sentence(tree, run, first, end)):
            yield owner, "“" + label.casefold()


def _is_in_sentence(tree: PageTree, run: int, first: int, end: int) -> bool:
    """Return True for an inline word, as in "<b>Ad</b> blockers" or "a <i>sponsored</i> walk"."""
    owner, text = tree.runs[run]
    if tree.tags[owner] not in INLINE_TAGS:
        return False
    next_run = tree.runs[run + 1] if run + 1 < end else (-1, "")
    continues_sentence = (
        next_run[0] == tree.parents[owner] and re.match(r"-?[a-z]", next_run[1]) is not None
    )
    follows_text = run > first and tree.runs[run - 1][0] == tree.parents[owner] and text.islower()
    return continues_sentence or (follows_text and tree.runs[run - 1][1][-1].isalpha())


def _find_ad_block(tree: PageTree, marker: int, region: int) -> int:
    """Return the ad that `marker` (a label, link or element with an ad class) is in."""
    chain = [e for e in tree.get_ancestor_chain(marker, _MAX_LEVELS) if e > region]
    is_label = _AD_LABEL.fullmatch(tree.get_text(marker, _BADGE_LENGTH + 1)) is not None
    if not is_label and tree.tags[marker] not in INLINE_TAGS:
        return marker
    record = next((e for e in chain if tree.tags[e] in _RECORD_TAGS), None)
    if record is not None and (
        is_label or 2 * tree.get_text_length(marker) > tree.get_text_length(record)
    ):
        return record if tree.get_text_length(record) < tree.get_text_length(region) else marker
    ancestor = next(
        (e for e in chain if tree.get_text_length(e) > tree.get_text_length(marker)), marker
    )
    return (
        ancestor
        if is_label and tree.get_text_length(ancestor) < tree.get_text_length(region)
        else marker
    )


def _is_paid_link(tree: PageTree, element: int) -> bool:
    if tree.tags[element] != "a":
        return False
    rel, href = (tree.attributes[element].get(name) or "" for name in ("rel", "href"))
    return "sponsored" in rel.lower() or _AD_NETWORK_URL.match(href) is not None


def _get_ad_classes(tree: PageTree, element: int) -> tuple[str, ...]:
    classes = tree.attributes[element].get("class")
    return _parse_ad_classes(classes) if classes else ()


@lru_cache(maxsize=4096)
def _parse_ad_classes(classes: str) -> tuple[str, ...]:
    return tuple(f".{name.lower()}" for name in classes.split() if _AD_CLASS.fullmatch(name))
