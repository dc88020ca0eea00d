"""A user's webhook. Its URL is often its only credential, so it is stored as a secret."""

import base64
import json
import os
import secrets
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pws_desktop.core.clock import Clock
from pws_desktop.core.credentials import CredentialStore, get_user_variable_name
from pws_desktop.core.errors import ErrorCode, ErrorInfo, ItemError, PwsError
from pws_desktop.core.files import translate_os_errors, write_private_bytes
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.alerts import AlertChannel
from pws_desktop.models.changes import Change
from pws_desktop.models.http import Request, RequestPurpose, Response
from pws_desktop.network.http_client import HttpClient
from pws_desktop.network.ip_addresses import is_loopback
from pws_desktop.storage.store import Store
from pws_desktop.users.settings import SettingsService

# This preference holds the random name of the URL's keyring entry.
_PREFERENCE_KEY = "webhook"
_BLOCKED_REQUEST_CODES = (
    ErrorCode.PRIVATE_ORIGIN,
    ErrorCode.BAD_REDIRECT,
    ErrorCode.TOO_MANY_REDIRECTS,
)


@dataclass(frozen=True, slots=True)
class Webhook:
    """Posts alerts to one user's webhook URL."""

    store: Store
    preferences: SettingsService
    http_client: HttpClient
    credentials: CredentialStore
    directory: Path
    user_id: int
    clock: Clock

    @property
    def environment_variable(self) -> str:
        """The environment variable that can hold the URL."""
        return get_user_variable_name("PWS_WEBHOOK", self.user_id)

    def get_origin(self) -> str | None:
        """Return the URL's origin, the only part that is displayed."""
        return _parse_url(raw_url).origin if (raw_url := self._load_url()) else None

    def set_url(self, raw_url: str) -> None:
        raw_url = raw_url.strip()
        is_local = is_loopback(_parse_url(raw_url).host)
        secret_name = f"webhook:{secrets.token_hex(8)}"
        if is_local:
            # A loopback URL is useless from another machine, so a file suffices and no keyring is
            # needed.
            write_private_bytes(self._url_file, raw_url.encode())
        elif self.credentials.set_secret(secret_name, raw_url):
            self._remove_file()
        else:
            message = _("This system has no keyring. Put the address in {variable} instead.")
            raise PwsError(message.format(variable=self.environment_variable))
        self._set_secret_name("" if is_local else secret_name)
        with self.store.write(Change.ALERTS):
            pending = self.store.alerts.list_pending_deliveries(self.user_id, AlertChannel.WEBHOOK)
            self.store.alerts.reset_deliveries(pending, self.clock())

    def delete_url(self) -> None:
        self._remove_file()
        self._set_secret_name("")

    def send(
        self, payload: Mapping[str, object], cancel_event: threading.Event, raw_url: str = ""
    ) -> None:
        """POST `payload`, which must have an "id", to `raw_url` or the saved URL."""
        if not (raw_url := raw_url.strip() or self._load_url()):
            missing_message = _("the webhook’s address is in neither the keyring nor {variable}")
            detail = missing_message if self._get_secret_name() else _("no webhook is set")
            raise ItemError(
                ErrorCode.NOT_CONFIGURED, detail.format(variable=self.environment_variable)
            )
        url = _parse_url(raw_url)
        headers = {"Content-Type": "application/json", "Idempotency-Key": str(payload["id"])}
        request = Request(
            url,
            RequestPurpose.API,
            headers | _build_auth_headers(raw_url),
            json.dumps(payload).encode(),
        )
        try:
            response = self._post_request(request, cancel_event)
        except ItemError as error:
            raise ItemError(error.info.code, error.info.detail.replace(url.host, "…")) from None
        # Most redirects drop the request body, so a success would not confirm delivery.
        if response.url.without_fragment != url.without_fragment:
            raise ItemError(ErrorCode.MOVED)
        if error_info := response.error:
            raise ItemError(ErrorCode.HTTP_ERROR, error_info.detail)

    def _post_request(self, request: Request, cancel_event: threading.Event) -> Response:
        try:
            return self.http_client.get(request, cancel_event)
        except ItemError as error:
            if error.info.code not in _BLOCKED_REQUEST_CODES:
                raise
            # Unless the webhook's own origin was blocked, the error came from a redirect.
            if error.info != ErrorInfo(ErrorCode.PRIVATE_ORIGIN, request.url.origin):
                raise ItemError(ErrorCode.MOVED) from None
        # Grant the origin only when required: grants are backed up, and a public host name can be
        # the secret.
        self.preferences.allow_origins([request.url])
        return self._post_request(request, cancel_event)

    @property
    def _url_file(self) -> Path:
        return self.directory / f"webhook-{self.user_id}.txt"

    def _remove_file(self) -> None:
        with translate_os_errors(self._url_file):
            self._url_file.unlink(missing_ok=True)

    def _get_secret_name(self) -> str:
        return self.store.user_preferences.get(self.user_id, _PREFERENCE_KEY, "")

    def _set_secret_name(self, name: str) -> None:
        old_name = self._get_secret_name()
        with self.store.write(Change.ALERTS):
            self.store.user_preferences.put(self.user_id, _PREFERENCE_KEY, name)
        if old_name:
            self.credentials.delete_secret(old_name)

    def _load_url(self) -> str:
        if environment_url := os.environ.get(self.environment_variable, "").strip():
            return environment_url
        if name := self._get_secret_name():
            return self.credentials.get_secret(name) or ""
        with translate_os_errors(self._url_file):
            return self._url_file.read_text("utf-8", "replace") if self._url_file.exists() else ""


def _parse_url(raw_url: str) -> Url:
    try:
        urlsplit(raw_url)
        return Url.from_user_input(raw_url)
    except PwsError, ValueError:
        # The default error message would include the secret URL.
        detail = _("the webhook is not an http or https address")
        raise ItemError(ErrorCode.NOT_CONFIGURED, detail) from None


def _build_auth_headers(raw_url: str) -> dict[str, str]:
    """Return a Basic Authorization header for the userinfo in `raw_url`, which Url drops."""
    parts = urlsplit(raw_url)
    if parts.username is None:
        return {}
    user_info = unquote(f"{parts.username}:{parts.password or ''}")
    return {"Authorization": f"Basic {base64.b64encode(user_info.encode()).decode()}"}
