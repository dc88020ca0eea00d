"""Spelling correction by edit distance."""

import string
from collections.abc import Mapping

from rapidfuzz.distance import OSA

# In shorter words, two edits leave too few characters to match on.
_MIN_LENGTH_FOR_TWO_EDITS = 6


def generate_single_edits(word: str) -> set[str]:
    """Return every string at edit distance 1 from `word`."""
    letters = {*string.ascii_lowercase, *word}
    variants = set()
    for index in range(len(word) + 1):
        before, after = word[:index], word[index:]
        variants |= {before + after[1:], before + after[1:2] + after[:1] + after[2:]}
        variants |= {
            before + letter + suffix for letter in letters for suffix in (after, after[1:])
        }
    return variants - {word, ""}


def find_nearest_word(word: str, page_counts: Mapping[str, int]) -> str | None:
    """Return the closest word in `page_counts`. Ties go to the word in the most pages."""
    max_distance = 2 if len(word) >= _MIN_LENGTH_FOR_TWO_EDITS else 1
    candidates = [
        (distance, -page_count, other)
        for other, page_count in page_counts.items()
        if (distance := OSA.distance(word, other, score_cutoff=max_distance)) <= max_distance
    ]
    return min(candidates)[2] if candidates else None
