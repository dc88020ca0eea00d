"""Search completions, search history and spelling corrections."""

import heapq
import re

from pws_desktop.core.clock import Clock
from pws_desktop.models.queries import SearchQuery
from pws_desktop.storage.store import Store
from pws_desktop.text.sanitization import sanitize_line
from pws_desktop.text.tokenizer import fold_text, is_unspaced, stem_word

_MAX_COMPLETIONS = 7
_MAX_PAST_SEARCHES = 3
_MAX_CORRECTIONS = 3
_CORRECTED_LENGTHS = range(4, 25)
_LAST_WORD = re.compile(r"[^\W\d_]{2,}\Z")


class CompletionService:
    def __init__(self, store: Store, user_id: int, clock: Clock) -> None:
        self._store = store
        self._user_id = user_id
        self._clock = clock

    def record_search(self, text: str) -> None:
        if text := sanitize_line(text):
            self._store.try_write(
                lambda: self._store.search_history.add(self._user_id, text, self._clock())
            )

    def clear_history(self) -> None:
        with self._store.write():
            self._store.search_history.delete_history(self._user_id)

    def list_completions(self, text: str) -> list[str]:
        """Return past searches that start with `text`, then completions of its last word."""
        past_searches = self._store.search_history.list_recent(self._user_id)
        completions = [
            past_search
            for past_search in past_searches
            if fold_text(past_search).startswith(fold_text(text))
        ][:_MAX_PAST_SEARCHES]
        if last_word_match := _LAST_WORD.search(text[-100:]):
            words = self._store.search_index.count_words_with_prefix(fold_text(last_word_match[0]))
            frequent_words = heapq.nlargest(_MAX_COMPLETIONS, words, key=words.__getitem__)
            completions += [text.removesuffix(last_word_match[0]) + word for word in frequent_words]
        return [
            completion
            for completion in dict.fromkeys(completions)
            if fold_text(completion) != fold_text(text)
        ][:_MAX_COMPLETIONS]

    def suggest_correction(self, text: str, query: SearchQuery) -> str | None:
        """Return `text` with unindexed words replaced by similar indexed ones, or None."""
        prefixes = {phrase.words[-1] for phrase in query.positive_phrases if phrase.is_prefix}
        unknown_words = [
            word
            for word in dict.fromkeys(
                word for phrase in query.positive_phrases for word in phrase.words
            )
            if word.isalpha()
            and len(word) in _CORRECTED_LENGTHS
            and not is_unspaced(word)
            and not self._store.search_index.has_stem(stem_word(word))
            and not (
                self._store.search_index.count_words_with_prefix(word)
                if word in prefixes
                else self._store.search_index.count_words([word])
            )
        ]
        replacements = {
            word: self._find_nearest_word(word) for word in unknown_words[:_MAX_CORRECTIONS]
        }
        corrected = re.sub(
            r"\w+(?![\w:])", lambda word: replacements.get(fold_text(word[0])) or word[0], text
        )
        return corrected if corrected != text else None

    def _find_nearest_word(self, word: str) -> str | None:
        # Most searches do not need it.
        from pws_desktop.text.spelling import find_nearest_word, generate_single_edits

        # Scanning the whole vocabulary is slow, and two typos in the first three letters are rare.
        index = self._store.search_index
        return find_nearest_word(
            word,
            index.count_words(generate_single_edits(word))
            or index.count_words_with_prefix(word[:3]),
        )
