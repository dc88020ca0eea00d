"""Named secrets in the system keyring, which backups and exports do not include."""

import logging

from pws_desktop import APP_NAME
from pws_desktop.core.i18n import _

_log = logging.getLogger(__name__)


class CredentialStore:
    """Stores secrets in the system keyring, with an in-memory cache."""

    def __init__(self) -> None:
        # Secrets entered during this run. They take precedence over all others.
        self._session_secrets: dict[str, str] = {}
        # False for a temporary space, which must leave nothing in the keyring.
        self.is_persistent = True

    def get_secret(self, name: str, override: str | None = None) -> str | None:
        """`override`, from the environment, takes precedence over the keyring."""
        if secret := self._session_secrets.get(name) or override:
            return secret
        import keyring  # Imported lazily: backend discovery takes 0.1 s.

        try:
            return keyring.get_password(APP_NAME, name)
        except keyring.errors.NoKeyringError:
            pass
        except keyring.errors.KeyringError as error:
            _log.error(_("The keyring cannot be read: {reason}").format(reason=error))
        return None

    def set_secret(self, name: str, secret: str) -> bool:
        """Return False if the keyring rejected `secret`."""
        import keyring

        self._session_secrets[name] = secret
        if self.is_persistent:
            try:
                keyring.set_password(APP_NAME, name, secret)
            except keyring.errors.KeyringError:
                return False
        return True

    def delete_secret(self, name: str) -> bool:
        """Return False if the keyring may still hold the secret."""
        import keyring

        self._session_secrets.pop(name, None)
        try:
            # Deleting raises the same error for a missing secret as for a refusal.
            if self.is_persistent and keyring.get_password(APP_NAME, name) is not None:
                keyring.delete_password(APP_NAME, name)
        except keyring.errors.NoKeyringError:
            pass
        except keyring.errors.KeyringError as error:
            _log.error(_("The keyring did not delete a password: {reason}").format(reason=error))
            return False
        return True


def get_user_variable_name(prefix: str, user_id: int) -> str:
    """Return the environment variable name for `user_id`. User 1 has no suffix."""
    return prefix if user_id == 1 else f"{prefix}_{user_id}"
