"""Installs the embedding model, and embeds pages, keywords and queries."""

import logging
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING

from pws_desktop.core.errors import ErrorCode, ItemError, PwsError
from pws_desktop.core.executor import Executor
from pws_desktop.core.progress import Progress
from pws_desktop.jobs.queue import JobQueue
from pws_desktop.models.changes import Change
from pws_desktop.models.interests import QueryEmbedding
from pws_desktop.models.jobs import JobKind, JobOptions, JobStep, Task, TaskType
from pws_desktop.models.pages import Page
from pws_desktop.storage.blobs import CorruptBlobError
from pws_desktop.storage.store import Store
from pws_desktop.text.model_files import find_installed_model
from pws_desktop.text.terms import serialize_page_terms

if TYPE_CHECKING:
    from pws_desktop.text.embedding import Embedder

# About 0.5 s of work, so that a pause takes effect quickly.
_PAGES_PER_STEP = 40
_ENTRY_BATCH_SIZE = 200
# Exceeds the model's input length.
_MAX_TEXT_LENGTH = 2000

_log = logging.getLogger(__name__)


class EmbeddingService:
    """Embeds batches in `parser_executor`, and queries in the low-latency `model_executor`."""

    def __init__(
        self,
        store: Store,
        queue: JobQueue,
        parser_executor: Executor,
        model_executor: Executor,
        user_id: int,
    ) -> None:
        self._store = store
        self._queue = queue
        self._parser_executor = parser_executor
        self._model_executor = model_executor
        self._user_id = user_id
        self._processed_state: object = None
        self._terms_lock = threading.Lock()

    @property
    def is_installed(self) -> bool:
        return find_installed_model() is not None

    def download_model(self, progress: Progress) -> Path:
        from pws_desktop.network.model_download import install_model

        def report_progress(done: int, total: int) -> None:
            self._require_online()
            progress.update(done, total)

        self._require_online()
        model_directory = install_model(report_progress, progress.cancel_event)
        with self._store.write(Change.INTERESTS):
            self._processed_state = None
        return model_directory

    def embed_query(self, text: str) -> QueryEmbedding | None:
        return self._embed_texts([text], self._model_executor).get(text)

    def embed_keywords(self, texts: Sequence[str]) -> dict[str, bytes | None]:
        """Return the embeddings of `texts`, cached so that ranking rarely loads the model."""
        embeddings = self._store.vectors.get_phrase_embeddings(texts)
        if query_embeddings := self._embed_texts(
            [text for text in texts if text not in embeddings], self._parser_executor
        ):
            embeddings |= {
                text: query_embedding.embedding if query_embedding else None
                for text, query_embedding in query_embeddings.items()
            }
            self._store.try_write(partial(self._store.vectors.put_phrase_embeddings, embeddings))
        return embeddings

    def update_term_vectors(self) -> None:
        """Compute the term vectors of new and changed pages."""
        vectors, unsaved_terms = self._store.vectors, dict[int, bytes]()

        def compute_terms(page_ids: Iterable[int]) -> dict[int, bytes]:
            return {
                page_id: serialize_page_terms(entry)
                for page_id, entry in self._store.search_index.get_entries(page_ids).items()
            }

        def store_terms(page_ids: Iterable[int]) -> None:
            vectors.put_terms(compute_terms(page_ids))

        with self._terms_lock:
            for batch in batched(
                vectors.list_pages_without_terms(), _ENTRY_BATCH_SIZE, strict=False
            ):
                if unsaved_terms or not self._store.try_write(partial(store_terms, batch)):
                    unsaved_terms |= compute_terms(batch)
            vectors.unsaved_terms = unsaved_terms

    def process_pending(self) -> bool:
        """Submit an embedding job if pages have changed, and return whether one was submitted."""
        counters = self._store.get_counters()
        state = counters["PAGES"], counters["VECTORS"], self.is_installed
        if state == self._processed_state or self._queue.is_open(JobKind.EMBED):
            return False
        self.update_term_vectors()
        page_ids = list(self._store.vectors.get_pending_vector_ids()) if self.is_installed else []
        # Always signals INTERESTS: a list may have been sorted with a stale corpus during a bulk
        # insert.
        with self._store.write(Change.INTERESTS):
            if page_ids:
                tasks = [
                    Task(TaskType.EMBED, first_page_id)
                    for first_page_id in page_ids[::_PAGES_PER_STEP]
                ]
                self._queue.submit(JobKind.EMBED, "", JobOptions(self._user_id), tasks)
        if self._store.vectors.unsaved_terms:
            # The write above has just succeeded, so the next call can store them.
            return True
        self._processed_state = state
        return bool(page_ids)

    def run_embed_step(self, step: JobStep, _cancel_event: threading.Event) -> Iterable[Task]:
        """Embed one batch of pages, starting at the task's `target_id`."""
        vector_ids = self._store.vectors.get_pending_vector_ids(
            step.task.target_id, _PAGES_PER_STEP
        )
        pages, model_directory = self._store.pages.get_many(vector_ids), find_installed_model()
        if model_directory is None or not pages:
            return ()
        texts = [(page.title, self._get_text_prefix(page)) for page in pages]
        try:
            embeddings = self._parser_executor(partial(_embed_pages, model_directory, texts))
        except PwsError as error:
            raise ItemError(ErrorCode.INTERNAL, str(error)) from None
        with self._store.write(Change.VECTORS):
            for page, embedding in zip(pages, embeddings, strict=True):
                self._store.vectors.put_embedding(vector_ids[page.id], embedding)
        return ()

    def _get_text_prefix(self, page: Page) -> str:
        # A corrupt version must not fail the other pages of its step.
        with suppress(CorruptBlobError):
            if page.version:
                return self._store.page_versions.get_text(page.version.id)[:_MAX_TEXT_LENGTH]
        return page.summary

    def _embed_texts(
        self, texts: Sequence[str], executor: Executor
    ) -> dict[str, QueryEmbedding | None]:
        """Return {} if the model is missing or fails, so that callers fall back to terms."""
        if not texts or (model_directory := find_installed_model()) is None:
            return {}
        try:
            query_embeddings = executor(partial(_embed_queries, model_directory, texts))
        except PwsError as error:
            _log.error("%s", error)
            return {}
        return dict(zip(texts, query_embeddings, strict=True))

    def _require_online(self) -> None:
        if self._store.settings.get().offline:
            raise ItemError(ErrorCode.OFFLINE)


@cache
def load_embedder(model_directory: Path) -> Embedder:
    from pws_desktop.text.embedding import Embedder

    return Embedder(model_directory)


def _embed_queries(model_directory: Path, texts: Sequence[str]) -> list[QueryEmbedding | None]:
    return [load_embedder(model_directory).embed_query(text) for text in texts]


def _embed_pages(model_directory: Path, pages: Sequence[tuple[str, str]]) -> list[bytes | None]:
    return [load_embedder(model_directory).embed_page(*page) for page in pages]
