"""Extracts a span of an element's text, such as the number in "Only 3 left"."""

import re
from copy import replace

from pws_desktop.locators.dom.text_similarity import NUMBER
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.locators.schema import SpanRule
from pws_desktop.models.fields import Cell
from pws_desktop.text.tokenizer import UNSPACED_SCRIPTS, fold_text

# A query string is one token, so that none of its content is stored.
_TOKEN = re.compile(
    rf"(?P<query>\?[^\s?]+)|(?P<number>(?:(?<!\w)[-+−])?{NUMBER.pattern})"
    rf"|[{UNSPACED_SCRIPTS}]|[^\W\d{UNSPACED_SCRIPTS}]+|\S"
)
# Tokens stored on each side. More would include other values, which also change.
_CONTEXT_TOKEN_COUNT = 3
_MAX_TOKEN_LENGTH = 30
_NUMBER_TOKEN = "0"


def learn_span_rule(text: str, span: tuple[int, int] | None) -> SpanRule | None:
    """Expand `span` to whole tokens and return its rule. None means the whole text."""
    if span is None:
        return None
    keys, spans = _tokenize_text(text)
    selected_indexes = [
        n for n, (start, end) in enumerate(spans) if end > span[0] and start < span[1]
    ]
    is_number = len(selected_indexes) == 1 and keys[selected_indexes[0]] == _NUMBER_TOKEN
    if len(selected_indexes) in (0, len(keys)):
        return None
    first, end = selected_indexes[0], selected_indexes[-1] + 1
    span_rule = SpanRule(
        tuple(keys[:first][-_CONTEXT_TOKEN_COUNT:]),
        tuple(keys[end:][:_CONTEXT_TOKEN_COUNT]),
        is_number,
    )
    starts = _find_start_indexes(keys, span_rule)
    return replace(span_rule, rank=starts.index(first) if first in starts else 0)


def extract_span(text: str, span_rule: SpanRule) -> str | None:
    keys, spans = _tokenize_text(text)
    starts = _find_start_indexes(keys, span_rule)
    if span_rule.rank >= len(starts):
        return None
    first = starts[span_rule.rank]
    if span_rule.is_number:
        end = first + 1
    elif span_rule.after:
        ends = {
            n: _count_matching_tokens(keys[n : n + _CONTEXT_TOKEN_COUNT], span_rule.after)
            for n in range(first + 1, len(keys))
        }
        if not any(ends.values()):
            return None
        end = max(ends, key=ends.__getitem__)
    else:
        end = len(keys)
    return text[spans[first][0] : spans[end - 1][1]]


def extract_cell(tree: PageTree, element: int, span_rule: SpanRule | None) -> Cell | None:
    """Return the element's cell, or None if `span_rule` no longer matches its text."""
    cell = tree.get_cell(element)
    if span_rule is None or not cell.text:
        return cell
    text = extract_span(cell.text, span_rule)
    return None if text is None else replace(cell, text=text)


def _tokenize_text(text: str) -> tuple[list[str], list[tuple[int, int]]]:
    tokens = list(_TOKEN.finditer(text))
    placeholders = {"query": "?", "number": _NUMBER_TOKEN}
    keys = [
        placeholders.get(token.lastgroup or "") or fold_text(token[0])[:_MAX_TOKEN_LENGTH]
        for token in tokens
    ]
    return keys, [token.span() for token in tokens]


def _find_start_indexes(keys: list[str], span_rule: SpanRule) -> list[int]:
    """Return the token indexes at which the span most likely starts."""
    if not span_rule.before and not span_rule.is_number:
        return [0] if keys else []
    scores = {}
    for index, key in enumerate(keys):
        score = _count_matching_tokens(
            keys[max(0, index - _CONTEXT_TOKEN_COUNT) : index][::-1], span_rule.before[::-1]
        )
        if not span_rule.is_number:
            scores[index] = score
        elif key == _NUMBER_TOKEN:
            scores[index] = score + _count_matching_tokens(
                keys[index + 1 : index + 1 + _CONTEXT_TOKEN_COUNT], span_rule.after
            )
    best = max(scores.values(), default=0)
    return [index for index, score in scores.items() if score == best > 0]


def _count_matching_tokens(keys: list[str], context: tuple[str, ...]) -> int:
    """Return the length of the common prefix. "1 item" matches "2 items"."""
    count = 0
    for key, expected in zip(keys, context, strict=False):
        if key != expected and key + "s" != expected and key != expected + "s":
            break
        count += 1
    return count
