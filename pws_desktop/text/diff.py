"""Word-level diff of two texts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby

from rapidfuzz.distance import Indel

from pws_desktop.text.tokenizer import UNSPACED_SCRIPTS

_WORD = re.compile(rf"[{UNSPACED_SCRIPTS}]\s*|[^\s{UNSPACED_SCRIPTS}]+\s*")
_LINE = re.compile(r"\S[^\n]*\s*")
# Alignment takes one bit per token pair, so this is 100 MB. Longer inputs are not aligned.
_MAX_TOKEN_PAIRS = 800_000_000
# The number of unchanged characters shown next to each change.
_CONTEXT_LENGTH = 160


class DiffOperation(StrEnum):
    SAME = "same"
    REMOVED = "removed"
    ADDED = "added"


@dataclass(frozen=True, slots=True)
class DiffSegment:
    operation: DiffOperation
    text: str


def diff_texts(old: str, new: str) -> list[DiffSegment]:
    """Diff lines, then words. That is fast and stops unrelated paragraphs interleaving."""
    segments = []
    for is_same_line, before, after in _iter_diff_runs(_LINE.findall(old), _LINE.findall(new)):
        word_runs = (
            [(True, before, after)]
            if is_same_line
            else _iter_diff_runs(_WORD.findall(before), _WORD.findall(after))
        )
        for is_same, removed, added in word_runs:
            if is_same:
                segments.append(DiffSegment(DiffOperation.SAME, added))
            else:
                segments += [
                    DiffSegment(DiffOperation.REMOVED, removed),
                    DiffSegment(DiffOperation.ADDED, added),
                ]
    runs = groupby(
        (segment for segment in segments if segment.text), lambda segment: segment.operation
    )
    return [
        DiffSegment(operation, "".join(segment.text for segment in run)) for operation, run in runs
    ]


def collapse_unchanged(segments: Sequence[DiffSegment]) -> list[DiffSegment]:
    """Return `segments` with the middle of each long unchanged segment elided."""

    def shorten_text(text: str) -> str:
        if len(text) < 3 * _CONTEXT_LENGTH:
            return text
        start, end = (
            text[:_CONTEXT_LENGTH].rpartition(" ")[0],
            text[-_CONTEXT_LENGTH:].partition(" ")[2],
        )
        return f"{start or text[:_CONTEXT_LENGTH]} …\n\n… {end or text[-_CONTEXT_LENGTH:]}"

    return [
        DiffSegment(p.operation, shorten_text(p.text)) if p.operation is DiffOperation.SAME else p
        for p in segments
    ]


def _iter_diff_runs(old: list[str], new: list[str]) -> Iterator[tuple[bool, str, str]]:
    """Yield (is_equal, old text, new text) for each run, ignoring whitespace."""
    if len(old) * len(new) > _MAX_TOKEN_PAIRS:
        yield False, "".join(old), "".join(new)
        return
    keys = ([" ".join(part.split()) for part in parts] for parts in (old, new))
    for is_equal, run in groupby(Indel.opcodes(*keys), lambda opcode: opcode.tag == "equal"):
        opcodes = list(run)
        first, last = opcodes[0], opcodes[-1]
        yield (
            is_equal,
            "".join(old[first.src_start : last.src_end]),
            "".join(new[first.dest_start : last.dest_end]),
        )
