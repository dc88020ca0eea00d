"""Turn a backup, full or small, intact or damaged, into a consistent current database."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from pws_desktop.archive.pages import add_annotations, build_metadata_entry
from pws_desktop.core.backup_format import FULL_NAME, INCREMENTAL_MEMBER, SMALL_MEMBER
from pws_desktop.core.i18n import _, ngettext
from pws_desktop.core.paths import BACKUP_DIRECTORY_NAME, DATABASE_NAME
from pws_desktop.core.progress import Progress
from pws_desktop.storage.backup import copy_derived_rows, restore_versions
from pws_desktop.storage.database import Database
from pws_desktop.storage.errors import CorruptDatabaseError
from pws_desktop.storage.integrity import check_integrity, find_invalid_blobs, has_valid_structure
from pws_desktop.storage.repair import (
    drop_unrecoverable_rows,
    has_user_content,
    open_blob_reader,
    refill_blobs,
)
from pws_desktop.storage.salvage import salvage_database
from pws_desktop.storage.store import Store
from pws_desktop.text.tokenizer import build_index_entry
from pws_desktop.transfer.backup_archive import ExtractedDatabase, extract_database
from pws_desktop.transfer.retained_blobs import open_retained_blobs


@dataclass(slots=True)
class Recovery:
    """Works only in `scratch_directory`. `losses` lists what could not be recovered."""

    backup: Path
    space_directory: Path
    scratch_directory: Path
    progress: Progress
    losses: list[str] = field(default_factory=list)

    def recover_database(self) -> Path:
        """Return the recovered database, or raise DamagedSpaceError if nothing is readable."""
        extracted = extract_database(self.backup, self.scratch_directory / "main", self.progress)
        if extracted is None:
            raise CorruptDatabaseError(self.backup)
        path, findings = self._migrate_or_salvage(extracted)
        if extracted.is_archive_damaged:
            findings.insert(0, _("The backup fails its checksum, so other values may be altered."))
        with closing(Store(path, backup=False)) as store:
            is_full = extracted.member_name == DATABASE_NAME
            if (
                is_full
                and path == extracted.path
                and not check_integrity(store.database, self.progress.cancel_event, may_write=True)
            ):
                self.losses = findings
                return path
            self._repair_store(store, extracted.member_name, findings)
            if check_integrity(store.database, self.progress.cancel_event, may_write=True) or (
                self.losses and not has_user_content(store.database)
            ):
                raise CorruptDatabaseError(self.backup)
        return path

    def _migrate_or_salvage(self, extracted: ExtractedDatabase) -> tuple[Path, list[str]]:
        """Return a structurally valid database of the current format, and what it has lost."""
        with (
            suppress(CorruptDatabaseError),
            closing(Database(extracted.path, backup=False, allow_read_only=False)) as database,
        ):
            if has_valid_structure(database, self.progress.cancel_event):
                return extracted.path, []
        path = extracted.path.with_name("salvaged.db")
        findings = salvage_database(extracted.path, path, self.progress.cancel_event)
        with closing(Database(path, backup=False, allow_read_only=False)) as database:
            if not has_valid_structure(database, self.progress.cancel_event):
                raise CorruptDatabaseError(self.backup)
        return path, findings

    def _repair_store(self, store: Store, member_name: str, findings: list[str]) -> None:
        database, lost_urls = store.database, []
        full_paths = self._extract_full_backups()
        lender = None if member_name == DATABASE_NAME else next(full_paths, None)
        if member_name == SMALL_MEMBER:
            lost_urls = restore_versions(store, lender)
        elif member_name == INCREMENTAL_MEMBER and lender:
            copy_derived_rows(database, lender)

        # Blobs are addressed by content, so any file that has the digest is a valid source.
        digests = find_invalid_blobs(database, self.progress.cancel_event)
        for directory in self._get_backup_directories():
            with open_retained_blobs(directory) as read_blob:
                digests = refill_blobs(database, digests, read_blob)
        for path in chain(
            filter(None, [lender]), [self.space_directory / DATABASE_NAME], full_paths
        ):
            with open_blob_reader(path) as read_blob:
                digests = refill_blobs(database, digests, read_blob)
            if not digests:
                break

        dropped_urls, other_losses = drop_unrecoverable_rows(database, digests)
        self._rebuild_index(store)
        if lost_urls := lost_urls + dropped_urls:
            count = len(lost_urls)
            message = ngettext("{count} copy is missing.", "{count} copies are missing.", count)
            self.losses.append(message.format(count=count))
            if member_name != DATABASE_NAME and lender is None:
                message = _("Put {name} in the directory of this small backup, and restore again.")
                self.losses.append(message.format(name=FULL_NAME))
        self.losses += findings
        self.losses += (
            _("Missing copy: {url}").format(url=url.partition("\n")[0]) for url in lost_urls
        )
        self.losses += other_losses

    def _get_backup_directories(self) -> list[Path]:
        directories = (self.backup.parent, self.space_directory / BACKUP_DIRECTORY_NAME)
        return list(dict.fromkeys(directory.resolve() for directory in directories))

    def _extract_full_backups(self) -> Iterator[Path]:
        """Lazily yield each usable full backup, migrated to the current format."""
        for index, directory in enumerate(self._get_backup_directories()):
            path = directory / FULL_NAME
            if not path.is_file() or path == self.backup.resolve():
                continue
            scratch_directory = self.scratch_directory / f"full-{index}"
            if extracted := extract_database(path, scratch_directory, self.progress):
                with suppress(CorruptDatabaseError):
                    yield self._migrate_or_salvage(extracted)[0]

    def _rebuild_index(self, store: Store) -> None:
        with store.write():
            store.search_index.rebuild_fulltext()
            pages = store.pages.get_many(
                store.search_index.list_unindexed_page_ids(), include_removed=True
            )
            for index, page in enumerate(pages):
                self.progress.update(index, len(pages))
                entry = build_metadata_entry(page)
                if version := page.version:
                    entry = build_index_entry(
                        version.title, store.page_versions.get_text(version.id)
                    )
                    entry = add_annotations(entry, page, version.title)
                store.search_index.put(page.id, entry)
