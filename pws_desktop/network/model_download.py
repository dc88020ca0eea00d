"""Downloads the embedding model from Hugging Face, or from the mirror in HF_ENDPOINT."""

import hashlib
import shutil
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, suppress
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

from pws_desktop import __version__
from pws_desktop.core.errors import OperationCancelled, PwsError
from pws_desktop.core.i18n import _
from pws_desktop.text.model_files import (
    MODEL_FILES,
    REPOSITORY,
    REVISION,
    ModelFile,
    get_model_directory,
)

# Called with the downloaded bytes and the total bytes.
ProgressCallback = Callable[[int, int], None]

_STAGING_PREFIX = ".pws-download-"
# No active download is this old.
_STALE_AFTER_SECONDS = 24 * 3600


def install_model(
    on_progress: ProgressCallback | None = None,
    cancel_event: Event | None = None,
    *,
    endpoint: str | None = None,
    files: Sequence[ModelFile] = MODEL_FILES,
) -> Path:
    """Download the missing or corrupt `files`, and return the model's directory."""
    model_directory = get_model_directory()
    try:
        missing_files = [
            file for file in files if not _is_intact(model_directory / file.name, file)
        ]
        if not missing_files:
            return model_directory
        model_directory.parent.mkdir(parents=True, exist_ok=True)
        _remove_stale_downloads(model_directory.parent)
        with TemporaryDirectory(
            prefix=_STAGING_PREFIX, dir=model_directory.parent
        ) as staging_directory:
            for downloaded_bytes in _download_files(
                missing_files, Path(staging_directory), endpoint, cancel_event or Event()
            ):
                if on_progress:
                    on_progress(downloaded_bytes, sum(file.size for file in missing_files))
            model_directory.mkdir(exist_ok=True)
            for file in missing_files:
                Path(staging_directory, file.name).replace(model_directory / file.name)
    except OSError as error:
        raise PwsError(
            _("The model could not be saved in {folder}: {reason}").format(
                folder=model_directory, reason=error.strerror or error
            )
        ) from error
    return model_directory


def _download_files(
    files: Sequence[ModelFile], staging_directory: Path, endpoint: str | None, cancel_event: Event
) -> Iterator[int]:
    """Download and verify each file, yielding the cumulative byte count."""
    downloaded_bytes = 0
    for file in files:
        if cancel_event.is_set():
            raise OperationCancelled
        path = staging_directory / file.name
        with path.open("wb") as output, closing(_iter_chunks(file, endpoint)) as chunks:
            for chunk in chunks:
                if cancel_event.is_set():
                    raise OperationCancelled
                downloaded_bytes += output.write(chunk)
                if output.tell() > file.size:
                    break
                yield downloaded_bytes
        if not _is_intact(path, file):
            raise _create_download_error(
                _("{name} is not the expected file").format(name=file.name)
            )


def _iter_chunks(file: ModelFile, endpoint: str | None) -> Generator[bytes]:
    # The hub's downloader reports progress, and so can be cancelled, only every 10 MB. Its HTTP
    # session honours the same HF_* variables, and adds neither a token nor telemetry.
    from huggingface_hub import constants, get_session, hf_hub_url

    headers = {"User-Agent": f"pws-desktop/{__version__}"}
    # Some mirrors have only the main branch. The checksum verifies either revision.
    for revision in (REVISION, "main"):
        url = hf_hub_url(REPOSITORY, file.path, revision=revision, endpoint=endpoint)
        try:
            with get_session().stream(
                "GET", url, headers=headers, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT
            ) as response:
                if response.status_code == HTTPStatus.OK:
                    yield from response.iter_bytes()
                    return
        except Exception as error:  # The HTTP library varies with the hub's version.
            raise _create_download_error(str(error) or type(error).__name__) from error
        if response.status_code != HTTPStatus.NOT_FOUND:
            break
    raise _create_download_error(f"HTTP {response.status_code}")


def _create_download_error(reason: str) -> PwsError:
    return PwsError(
        _("The model could not be downloaded ({reason}). Nothing was changed: try again.").format(
            reason=reason
        )
    )


def _is_intact(path: Path, file: ModelFile) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == file.sha256


def _remove_stale_downloads(models_directory: Path) -> None:
    """Remove the staging directories of killed downloads."""
    for staging_directory in models_directory.glob(f"{_STAGING_PREFIX}*"):
        with suppress(OSError):
            if time.time() - staging_directory.stat().st_mtime > _STALE_AFTER_SECONDS:
                shutil.rmtree(staging_directory)
