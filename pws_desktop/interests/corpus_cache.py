"""Caches the corpus shared by all users, and rebuilds it when pages change."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pws_desktop.core.errors import PwsError
from pws_desktop.core.executor import Executor
from pws_desktop.interests.corpus_files import (
    StoredCorpus,
    build_corpus,
    find_latest_corpus_path,
    get_current_corpus_path,
    load_corpus_file,
    write_corpus_file,
)
from pws_desktop.models.changes import Change
from pws_desktop.storage.store import Store

if TYPE_CHECKING:
    from pws_desktop.ranking.corpus import Corpus
    from pws_desktop.ranking.similarity import Similarity

# Maximum fraction of time spent rebuilding the corpus while pages keep changing.
_MAX_REBUILD_TIME_FRACTION = 0.1
# From this page count, a corpus takes over 0.5 s to build and 40 MB, so it is stored on disk.
LARGE_SPACE_PAGE_COUNT = 15_000
# A stored corpus that is unused for this long releases its resident memory.
_IDLE_SECONDS = 5

_log = logging.getLogger(__name__)


class CorpusCache:
    """Holds the current corpus. Imports numpy and scipy lazily: they take 0.3 s and 40 MB."""

    def __init__(
        self, store: Store, fill_terms: Callable[[], None], parser_executor: Executor
    ) -> None:
        self._store, self._fill_terms, self._parser_executor = store, fill_terms, parser_executor
        self._lock = threading.RLock()
        self._corpus: Corpus | None = None
        self._similarity: Similarity | None = None
        self._stored: StoredCorpus | None = None
        self._revisions: object = None
        # Identifies the page state that the corpus was built from, whether or not the file exists.
        self._path: Path | None = None
        self._cooldown_until = self._used_at = 0.0
        self._is_maintained, self._can_store = False, True
        self._write_thread: threading.Thread | None = None

    @property
    def is_warm(self) -> bool:
        return self._corpus is not None

    def get_corpus(self, *, allow_stale: bool = False) -> Corpus:
        """Return the corpus, rebuilding it if it is outdated.

        With `allow_stale`, a large space returns the stored one if `run_maintenance` will update
        it.
        """
        with self._lock:
            self._used_at, revisions = time.monotonic(), self._get_revisions()
            allow_stale = allow_stale and self._is_maintained and self._can_store
            if allow_stale and self._corpus is None:
                self._activate_stored(load_corpus_file(find_latest_corpus_path(self._store)))
            if self._corpus is not None and (
                revisions == self._revisions
                or (allow_stale and self._stored)
                or (self._is_in_cooldown() and self._store.jobs.get_active_owners())
            ):
                return self._corpus
            self._fill_terms()
            if (path := get_current_corpus_path(self._store)) != self._path or self._corpus is None:
                self._corpus = self._load_or_build(path)
            self._revisions = revisions
            return self._corpus

    def get_similarity(self, *, allow_stale: bool = False) -> Similarity:
        """Return the corpus's `Similarity`, built lazily because unpersonalized searches
        skip it.
        """
        from pws_desktop.ranking.similarity import Similarity

        with self._lock:
            corpus = self.get_corpus(allow_stale=allow_stale)
            if self._similarity is None:
                start_time = time.monotonic()
                self._similarity = Similarity(corpus)
                self._cooldown_until += (time.monotonic() - start_time) / _MAX_REBUILD_TIME_FRACTION
            return self._similarity

    def run_maintenance(self) -> None:
        """Update a stored corpus, and release its memory when idle. Call every few seconds."""
        self._is_maintained = True
        if self._stored and self._lock.acquire(blocking=False):
            try:
                if time.monotonic() - self._used_at > _IDLE_SECONDS:
                    self._stored.file.release()
                if not (self._write_thread and self._write_thread.is_alive()):
                    self._update_in_background()
            finally:
                self._lock.release()

    def _update_in_background(self) -> None:
        if (revisions := self._get_revisions()) == self._revisions:
            return
        newest_path = find_latest_corpus_path(self._store)
        if (
            self._write_thread
            and newest_path != self._path
            and self._activate_stored(load_corpus_file(newest_path))
        ):
            self._store.try_write(lambda: None, Change.INTERESTS)
        self._write_thread = None
        if self._is_in_cooldown() or not self._can_store:
            return
        self._fill_terms()
        if get_current_corpus_path(self._store) == self._path:
            self._revisions = revisions
        elif not self._store.vectors.unsaved_terms:
            self._write_thread = threading.Thread(target=self._write_new_corpus, daemon=True)
            self._write_thread.start()

    def _load_or_build(self, path: Path) -> Corpus:
        is_large = self._can_store and self._store.pages.count_pages() >= LARGE_SPACE_PAGE_COUNT
        # A worker process would build it from the stored terms alone.
        is_large = is_large and not self._store.vectors.unsaved_terms
        if is_large and (
            stored := self._activate_stored(load_corpus_file(path) or self._write_new_corpus())
        ):
            return stored.similarity.corpus
        start_time = time.monotonic()
        corpus = build_corpus(self._store)
        self._path, self._similarity, self._stored = path, None, None
        self._start_cooldown(start_time)
        return corpus

    def _write_new_corpus(self) -> StoredCorpus | None:
        start_time = time.monotonic()
        try:
            return load_corpus_file(
                self._parser_executor(partial(write_corpus_file, self._store.path))
            )
        except (OSError, PwsError) as error:
            # With a full disk, lists are slower but still correct.
            _log.error("The corpus was not stored: %s", error)
            self._can_store = False
            return None
        finally:
            self._start_cooldown(start_time)

    def _activate_stored(self, stored: StoredCorpus | None) -> StoredCorpus | None:
        if stored:
            self._stored, self._path = stored, stored.path
            self._similarity, self._corpus = stored.similarity, stored.similarity.corpus
        return stored

    def _start_cooldown(self, start_time: float) -> None:
        self._cooldown_until = (
            start_time + (time.monotonic() - start_time) / _MAX_REBUILD_TIME_FRACTION
        )

    def _is_in_cooldown(self) -> bool:
        return time.monotonic() < self._cooldown_until

    def _get_revisions(self) -> object:
        counters = self._store.get_counters()
        return counters["PAGES"], counters["VECTORS"]
