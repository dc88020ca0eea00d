"""Maps term keys back to the words and phrases used in a set of texts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from pws_desktop.text.stopwords import STOP_WORDS
from pws_desktop.text.terms import get_spellings_by_key, hash_term
from pws_desktop.text.tokenizer import stem_word, tokenize_words

_WORD_OR_BREAK = re.compile(r"\w+|[^\w ]")
# A word that occurs in the same bigram this often is represented by the bigram.
_MIN_BIGRAM_RATIO = 0.4
_MIN_BIGRAM_COUNT = 3
# In characters: about two sentences, and about one.
_LEAD_LENGTH = 300
_MIN_PARAGRAPH_LENGTH = 80
# The first term counts twice as much as the fifth.
_RANK_OFFSET = 4


def extract_prose(text: str) -> str:
    """Return the paragraphs of `text`, without tables and captions, which are not topical."""
    return "\n".join(line for line in text.splitlines() if _is_paragraph(line)) or text


def rank_by_prominence(
    keys: Sequence[int], titles_and_leads: Iterable[tuple[str, str]]
) -> list[int]:
    """Reorder `keys` to favour terms that occur in page titles and leads."""
    mentions = Counter[int]()
    for title, lead in titles_and_leads:
        for text in (title, f"{title} {lead[:_LEAD_LENGTH]}"):
            mentions.update({hash_term(stem_word(word)) for word in tokenize_words(text)})
    scores = {key: (mentions[key] + 0.1) / (rank + _RANK_OFFSET) for rank, key in enumerate(keys)}
    return sorted(keys, key=lambda key: -scores[key])


def find_phrases(keys: Sequence[int], texts: Iterable[str]) -> list[str]:
    """Return a phrase per key, in order, skipping terms that an earlier phrase contains."""
    text = "\n".join(texts)
    tokens = _WORD_OR_BREAK.findall(text)
    keys_by_token = {token: _get_token_key(token) for token in set(tokens)}
    forms: dict[tuple[int, ...], Counter[str]] = defaultdict(Counter)
    for first, second in pairwise([*tokens, ""]):
        first_key, second_key = keys_by_token[first], keys_by_token.get(second)
        if first_key and first_key in keys:
            forms[first_key,][first] += 1
        if (
            first_key
            and second_key
            and first_key != second_key
            and (first_key in keys or second_key in keys)
        ):
            forms[first_key, second_key][f"{first} {second}"] += 1
    # Scripts without spaces produce no tokens above.
    fallback_spellings = (
        get_spellings_by_key([text]) if any((key,) not in forms for key in keys) else {}
    )
    phrases, used = [], set[int]()
    for key in keys:
        if key in used:
            continue
        min_count = max(_MIN_BIGRAM_COUNT, _MIN_BIGRAM_RATIO * forms[key,].total())
        pairs = [
            p for p, counts in forms.items() if p[1:] and key in p and counts.total() >= min_count
        ]
        best = max(pairs, key=lambda pair: forms[pair].total(), default=(key,))
        if (
            phrase := forms[best].most_common(1)[0][0]
            if forms[best]
            else fallback_spellings.get(key)
        ):
            phrases.append(phrase)
        used.update(best)
    return phrases


def _is_paragraph(line: str) -> bool:
    return len(line) >= _MIN_PARAGRAPH_LENGTH and line.rstrip().endswith(tuple(".!?。"))


def _get_token_key(token: str) -> int | None:
    token_words = tokenize_words(token)
    is_term = len(token_words) == 1 and token_words[0] not in STOP_WORDS and not token.isdigit()
    return hash_term(stem_word(token_words[0])) if is_term and len(token) > 1 else None
