"""Tokenizes text into case- and accent-folded words, and stems them."""

import re
import threading
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache

import Stemmer

from pws_desktop.models.documents import IndexEntry

# Distinguishes words from stems in the index, where they share one vocabulary.
WORD_PREFIX = "_"
# Longer runs of letters are keys or encoded data, which are never searched for.
MAX_WORD_LENGTH = 64

# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
UNSPACED_SCRIPTS = (
    "\u0e01-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3\u3005\u3041-\u3096\u30a1-\u30fa\u30fc"
    "\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
)
# Indic vowel signs are part of a word, but `\w` does not match them.
_LETTER = rf"(?:[^\W_{UNSPACED_SCRIPTS}]|[\u0900-\u0963\u0981-\u0df3])"
_WORD = re.compile(rf"[{UNSPACED_SCRIPTS}]+|[a-z](?:\+\+|#(?!\w))|{_LETTER}+")
_UNSPACED_RUN = re.compile(f"[{UNSPACED_SCRIPTS}]")
# Accents, Hebrew and Arabic vowel points, soft hyphens and joiners.
_IGNORED_CHARACTERS = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u064b-\u0652\xad\u200c\u200d]"
)
_POSSESSIVE = re.compile(r"(?<=\w)['’]s\b")
# Letters that have no Unicode decomposition.
_TRANSLITERATION_TABLE = str.maketrans(
    {"ł": "l", "ø": "o", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "ð": "d"}
)
_CHARACTER_OR_WORD = re.compile(rf"[{UNSPACED_SCRIPTS}]|\S+")
_TOKENIZE_TABLE = bytes(
    code if code > 127 or chr(code).isalnum() or chr(code) in "+#'" else ord(" ")
    for code in bytes(range(256)).lower()
)
# About 40 MB when full.
_MAX_CACHE_SIZE = 250_000


class _ThreadState(threading.local):
    """One stemmer for each thread: PyStemmer forbids concurrent calls on an instance."""

    def __init__(self) -> None:
        self.stemmer = Stemmer.Stemmer("english", 0)


_thread_state = _ThreadState()


def stem_word(word: str) -> str:
    stem: str = _thread_state.stemmer.stemWord(word)
    return stem


def fold_text(text: str) -> str:
    """Return `text` without case and accents."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    stripped = _IGNORED_CHARACTERS.sub("", decomposed)
    return (
        stripped
        if stripped.isascii()
        else unicodedata.normalize("NFC", stripped).translate(_TRANSLITERATION_TABLE)
    )


def is_unspaced(word: str) -> bool:
    return _UNSPACED_RUN.match(word) is not None


def tokenize_words(text: str) -> list[str]:
    """Return the folded words in order. Unspaced scripts give overlapping bigrams."""
    if text.isascii() and text.isalnum():
        return [text.lower()[:MAX_WORD_LENGTH]]
    result = []
    for word in _WORD.findall(_POSSESSIVE.sub("", fold_text(text))):
        if len(word) > 2 and is_unspaced(word):
            result += [word[start : start + 2] for start in range(len(word) - 1)]
        else:
            result.append(word[:MAX_WORD_LENGTH])
    return result


def _split_tokens(text: str) -> list[bytes]:
    """Split `text` at ASCII non-word characters. Most tokens are plain words."""
    return text.encode(errors="replace").translate(_TOKENIZE_TABLE).split()


class _TokenCache(dict[bytes, str]):
    """Memoizes `analyze` per token. A hit executes no Python code, which makes it fast."""

    def __init__(self, analyze: Callable[[bytes], str]) -> None:
        self._analyze = analyze

    def __missing__(self, token: bytes) -> str:
        if len(self) >= _MAX_CACHE_SIZE:
            self.clear()
        result = self[token] = self._analyze(token)
        return result

    def join_results(self, tokens: Iterable[bytes]) -> str:
        return " ".join(map(self.__getitem__, tokens))


def _stem_token(token: bytes) -> str:
    if token.isalnum():
        return stem_word(token[:MAX_WORD_LENGTH].decode())
    return " ".join(_thread_state.stemmer.stemWords(_tokenize_cached(token)))


def _prefix_token_words(token: bytes) -> str:
    # Bigrams of unspaced scripts are already among the stems; this adds the unigrams.
    token_words = _CHARACTER_OR_WORD.findall(" ".join(_tokenize_cached(token)))
    return WORD_PREFIX + f" {WORD_PREFIX}".join(dict.fromkeys(token_words)) if token_words else ""


@lru_cache(maxsize=4096)
def _tokenize_cached(token: bytes) -> list[str]:
    """A new token is tokenized twice in a row: for its stems, and for its words."""
    return tokenize_words(token.decode())


_STEM_CACHE, _PREFIXED_WORD_CACHE = _TokenCache(_stem_token), _TokenCache(_prefix_token_words)


def tokenize_stems(text: str) -> list[str]:
    return _STEM_CACHE.join_results(_split_tokens(text)).split()


def build_index_entry(title: str, text: str, other_text: str = "") -> IndexEntry:
    """Analyze a page. Words in `other_text` are searchable but do not affect ranking."""
    title_tokens, tokens = _split_tokens(title), _split_tokens(text)
    title_stems, body = _STEM_CACHE.join_results(title_tokens), _STEM_CACHE.join_results(tokens)
    other_lines = set(other_text.split("\n")).difference(text.split("\n"))
    distinct_tokens = {*title_tokens, *tokens, *_split_tokens(" ".join(other_lines))}
    # Most tokens are already words, and need only the prefix.
    irregular_tokens = [
        token for token in distinct_tokens if not token.isalnum() or len(token) > MAX_WORD_LENGTH
    ]
    distinct_tokens.difference_update(irregular_tokens)
    plain_words = f" {WORD_PREFIX}".encode().join([b"", *distinct_tokens]).decode()
    return IndexEntry(
        title_stems, body, _PREFIXED_WORD_CACHE.join_results(irregular_tokens) + plain_words
    )
