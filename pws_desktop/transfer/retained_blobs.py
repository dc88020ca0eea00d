"""Keep the blobs that older small backups need when the full backup is renewed."""

import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pws_desktop.core.backup_format import RETAINED_NAME, SMALL_PATTERN
from pws_desktop.core.progress import Progress
from pws_desktop.core.temporary_files import replace_durably
from pws_desktop.storage.inventory import Inventory
from pws_desktop.storage.repair import BlobReader, open_blob_reader
from pws_desktop.transfer.backup_archive import ZIP_ERRORS, extract_database, read_manifest


@contextmanager
def open_retained_blobs(directory: Path) -> Iterator[BlobReader]:
    with ExitStack() as resources:
        archive = None
        with suppress(OSError, *ZIP_ERRORS):
            archive = resources.enter_context(zipfile.ZipFile(directory / RETAINED_NAME))

        def read_blob(digest: bytes) -> bytes | None:
            with suppress(OSError, *ZIP_ERRORS):
                return archive.read(digest.hex()) if archive else None
            return None

        yield read_blob


def update_retained_blobs(
    full_path: Path, successor: Inventory, scratch_directory: Path, progress: Progress
) -> None:
    """Call before a backup with the inventory `successor` replaces `full_path`."""
    directory = full_path.parent
    manifests = filter(None, map(read_manifest, directory.glob(SMALL_PATTERN)))
    digests = {digest for manifest in manifests for digest in manifest.external_digests}
    if not digests:
        return
    # Only a blob in both full backups is available whether or not the replacement happens.
    previous = read_manifest(full_path)
    digests -= set(successor.stored_digests) & set(previous.stored_digests if previous else ())
    if not digests:
        (directory / RETAINED_NAME).unlink(missing_ok=True)
        return
    path = scratch_directory / RETAINED_NAME
    path.touch(mode=0o600)
    with ExitStack() as resources:
        readers = [resources.enter_context(open_retained_blobs(directory))]
        if full_path.exists() and (
            full := extract_database(full_path, scratch_directory / "retained", progress)
        ):
            readers.append(resources.enter_context(open_blob_reader(full.path)))
        archive = resources.enter_context(zipfile.ZipFile(path, "w"))
        for index, digest in enumerate(sorted(digests)):
            progress.update(index, len(digests))
            if data := next(filter(None, (read(bytes.fromhex(digest)) for read in readers)), None):
                archive.writestr(digest, data)
    replace_durably(path, directory / RETAINED_NAME)
