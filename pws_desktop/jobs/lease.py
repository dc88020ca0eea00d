"""A process's ownership of jobs, released when the process exits or crashes."""

import secrets
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _


class Lease:
    """A per-process file lock, which the operating system releases on exit."""

    def __init__(self, space_directory: Path) -> None:
        self._directory = space_directory / "leases"
        self._token = secrets.token_hex(8)
        self._lock = FileLock(self._get_lock_path(self._token), thread_local=False)
        # Reading needs no lease, so a full or read-only disk is an error only for `token`.
        with suppress(OSError):
            self._acquire_lock()

    @property
    def token(self) -> str:
        """The owner to record for a job. It is given out only while the lock is held."""
        try:
            self._acquire_lock()
        except OSError as error:
            reason = f" ({self._directory}: {error.strerror})"
            raise PwsError(_("The space cannot be written to") + reason) from error
        return self._token

    def is_alive(self, token: str | None) -> bool:
        if token is None or not token.isalnum():
            return False
        if token == self._token:
            return True
        try:
            with FileLock(self._get_lock_path(token), blocking=False):
                pass
        except Timeout:
            return True
        self._remove_lock_file(token)
        return False

    def list_other_tokens(self) -> list[str]:
        """Return the tokens of the other processes that have this space open."""
        tokens = [path.stem for path in self._directory.glob("*.lock")]
        return [token for token in tokens if token != self._token and self.is_alive(token)]

    def close(self) -> None:
        self._lock.release(force=True)
        self._remove_lock_file(self._token)

    def _acquire_lock(self) -> None:
        if not self._lock.is_locked:
            self._directory.mkdir(exist_ok=True)
            self._lock.acquire()

    def _get_lock_path(self, token: str) -> Path:
        return self._directory / f"{token}.lock"

    def _remove_lock_file(self, token: str) -> None:
        with suppress(OSError):
            self._get_lock_path(token).unlink()
