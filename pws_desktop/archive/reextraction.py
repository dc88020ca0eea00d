"""Extracts the text of stored versions again, after an upgrade that changed the extraction."""

from contextlib import suppress
from functools import partial

from pws_desktop.archive.analysis import PageAnalysis, analyze_page
from pws_desktop.archive.duplicates import DuplicateService
from pws_desktop.archive.pages import add_annotations
from pws_desktop.core.errors import ItemError
from pws_desktop.core.executor import Executor
from pws_desktop.models.changes import Change
from pws_desktop.storage.blobs import CorruptBlobError
from pws_desktop.storage.store import Store

# About a third of a second of work, after which queued jobs get their turn.
_BATCH_SIZE = 20


class TextReextractor:
    """Replaces a version's text and index entry. It fetches nothing, and adds no version."""

    def __init__(
        self, store: Store, duplicates: DuplicateService, parser_executor: Executor
    ) -> None:
        self._store = store
        self._duplicates = duplicates
        self._parser_executor = parser_executor

    def process_pending(self) -> bool:
        """Extract one batch of outdated versions, and return whether there were any."""
        versions = self._store.page_versions
        if not (version_ids := versions.list_with_outdated_text(_BATCH_SIZE)):
            return False
        analyses = {version_id: self._analyze_version(version_id) for version_id in version_ids}
        with self._store.write(Change.PAGES):
            for version_id, analysis in analyses.items():
                if analysis and analysis.document.text:
                    self._store_analysis(version_id, analysis)
            versions.clear_outdated_text(version_ids)
        return True

    def _analyze_version(self, version_id: int) -> PageAnalysis | None:
        """Return None for a corrupt or unparsable version, which keeps its stored text."""
        with suppress(CorruptBlobError, ItemError):
            if body := self._store.page_versions.get_body(version_id):
                frames = self._store.page_versions.get_frames(version_id)
                return self._parser_executor(
                    partial(analyze_page, body, with_assets=False, frames=frames)
                )
        return None

    def _store_analysis(self, version_id: int, analysis: PageAnalysis) -> None:
        store, document = self._store, analysis.document
        if (version := store.page_versions.get(version_id)) is None:
            return
        store.page_versions.replace_text(version_id, document.title, analysis.compressed_version)
        page = store.pages.get_by_id(version.page_id)
        if page is None or page.version is None or page.version.id != version_id:
            return
        # A title that differs from the version's came from the user, a feed or an import.
        if not page.has_custom_title and page.title == version.title and document.title:
            store.pages.update([page.id], title=document.title)
        store.search_index.put(page.id, add_annotations(analysis.entry, page, document.title))
        store.duplicates.set_sketch(page.id, analysis.sketch)
        self._duplicates.record_candidates(page.id, analysis.sketch)
