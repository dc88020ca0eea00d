"""Site passwords (system keyring) and cookies (browser directory). Neither is backed up."""

import json
import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

from filelock import FileLock

from pws_desktop.core.credentials import CredentialStore
from pws_desktop.core.errors import PwsError
from pws_desktop.core.files import translate_os_errors, write_private_bytes
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.http import Cookie
from pws_desktop.models.site_descriptions import Credentials


def get_login_variable_name(origin: str) -> str:
    """Return the environment variable that can hold "user:password" for `origin`."""
    # Escape hyphens, so that my-bank.example does not receive the login of my.bank.example.
    host = Url.parse(origin).host.replace("-", "__")
    return "PWS_LOGIN_" + re.sub(r"\W", "_", host).upper()


class LoginStore(CredentialStore):
    """Stores one login per origin, shared by all descriptions of that origin."""

    def __init__(self, space_directory: Path) -> None:
        super().__init__()
        self.directory = space_directory / "browser"
        self._cookie_file = self.directory / "cookies.json"

    def get(self, origin: str) -> Credentials | None:
        # The variable name has no scheme, so use it only for HTTPS or local origins.
        # A local host with underscores, such as bank_example, has the variable of bank.example.
        url = Url.parse(origin)
        is_safe = origin.startswith("https:") or (url.is_local and "_" not in url.host)
        if override := os.environ.get(get_login_variable_name(origin)) if is_safe else None:
            user, _separator, password = override.partition(":")
            override = json.dumps([user, password])
        with suppress(ValueError, TypeError):
            return Credentials(*json.loads(self.get_secret(origin, override) or ""))
        return None

    def put(self, origin: str, login: Credentials) -> bool:
        """Store `login`. Return False if the keyring rejected it; it then lasts until exit."""
        return self.set_secret(origin, json.dumps(astuple(login)))

    def delete_login(self, url: Url) -> list[Cookie]:
        """Delete the login and cookies of `url`, and return the deleted cookies."""
        is_deleted = self.delete_secret(url.origin)
        site_cookies = [
            cookie
            for cookie in self.load_cookies()
            if f".{url.host}".endswith("." + cookie.domain.lstrip("."))
        ]
        self.update_cookies(removed=site_cookies)
        if not is_deleted:
            raise PwsError(_("The login may still be in the keyring. Unlock it, and try again."))
        return site_cookies

    def load_cookies(self) -> list[Cookie]:
        try:
            cookies = [Cookie(*values) for values in json.loads(self._cookie_file.read_bytes())]
        except OSError, ValueError, TypeError:
            # Losing the cookies only forces a new login.
            return []
        return [
            cookie for cookie in cookies if cookie.expires is None or cookie.expires > time.time()
        ]

    def update_cookies(self, added: Iterable[Cookie] = (), removed: Iterable[Cookie] = ()) -> None:
        """Merge changes under a lock, since the window and replays share the cookie file."""
        added, removed = list(added), list(removed)
        if not added and not removed:
            return
        with translate_os_errors(self.directory):
            self.directory.mkdir(mode=0o700, exist_ok=True)
            with FileLock(self.directory / "cookies.lock"):
                merged = {cookie.identity: cookie for cookie in self.load_cookies()}
                for cookie in removed:
                    merged.pop(cookie.identity, None)
                merged |= {cookie.identity: cookie for cookie in added}
                serialized = json.dumps(list(map(astuple, merged.values())))
                write_private_bytes(self._cookie_file, serialized.encode())
