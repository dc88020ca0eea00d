"""The phone view's access token. It is a file next to the database, so backups omit it."""

import re
import secrets
import threading
from contextlib import suppress
from pathlib import Path

from pws_desktop.core.files import write_private_bytes

TOKEN_FILE_NAME = "phone-token"

_TOKEN_BYTES = 24
_VALID_TOKEN = re.compile(rb"[\w-]{32}")


class AccessToken:
    def __init__(self, directory: Path) -> None:
        self._path = directory / TOKEN_FILE_NAME
        self._lock = threading.RLock()

    def get(self) -> str:
        """Read the file on each call, so that a renewal by another process applies at once."""
        with self._lock:
            with suppress(OSError):
                if _VALID_TOKEN.fullmatch(stored_token := self._path.read_bytes()):
                    return stored_token.decode()
            return self.renew_token()

    def renew_token(self) -> str:
        token = secrets.token_urlsafe(_TOKEN_BYTES)
        with self._lock:
            write_private_bytes(self._path, token.encode())
        return token
