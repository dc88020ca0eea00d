"""Decides which pages are dead, and which addresses may be sent to the Wayback Machine."""

import re
from dataclasses import dataclass

from pws_desktop.core.errors import ErrorCode, ErrorInfo
from pws_desktop.core.i18n import _
from pws_desktop.models.pages import Page
from pws_desktop.scraping.known_secrets import load_redactor
from pws_desktop.scraping.login_content import LoginContent, is_in_domains
from pws_desktop.scraping.redaction import Redactor
from pws_desktop.storage.store import Store

# BLOCKED is absent, because HTTP 401 and 403 are how a page behind a login fails.
_DEAD_LINK_CODES = frozenset(
    {
        ErrorCode.GONE,
        ErrorCode.UNKNOWN_HOST,
        ErrorCode.CONNECTION,
        ErrorCode.TLS,
        ErrorCode.TIMEOUT,
        ErrorCode.HTTP_ERROR,
        ErrorCode.TOO_MANY_REDIRECTS,
        ErrorCode.BAD_REDIRECT,
    }
)
_LOGIN_PATH = re.compile(
    r"/((wp-)?(log|sign)[-_]?(in|on|out)|oauth2?|sso|saml|auth|(my[-_]?)?accounts?|(wp-)?admin"
    r"|(reset[-_]?)?password([-_]?reset)?|unsubscribe|checkout|inbox)(\.\w+)?(/|$)",
    re.IGNORECASE,
)


def is_dead_link_error(error: ErrorInfo | None) -> bool:
    return error is not None and error.code in _DEAD_LINK_CODES


@dataclass(frozen=True, slots=True)
class RescueUrlFilter:
    """What the space knows of private hosts, logins and keys. It makes no DNS lookup."""

    redactor: Redactor
    private_hosts: frozenset[str]
    login_domains: frozenset[str]
    login_page_ids: frozenset[int]

    @classmethod
    def load_from(cls, store: Store, login_content: LoginContent) -> RescueUrlFilter:
        visibility = store.sharing.get_host_visibility()
        return cls(
            load_redactor(store),
            frozenset(host for host, is_public in visibility.items() if not is_public),
            frozenset(login_content.find_login_domains()),
            frozenset(login_content.find_page_ids()),
        )

    def check_page(self, page: Page) -> ErrorInfo | None:
        """Return why the address of `page` must not leave this computer, or None."""
        url = page.url
        if url.is_local or url.host in self.private_hosts:
            return create_private_address_error()
        if (
            page.id in self.login_page_ids
            or is_in_domains(url.host, self.login_domains)
            or _LOGIN_PATH.search(url.path)
        ):
            return ErrorInfo(ErrorCode.WITHHELD, _("it may be behind a login"))
        # `key` omits tracking parameters, whose random values are neither secret nor sent.
        if self.redactor.redact_text(url.key) != url.key:
            return ErrorInfo(ErrorCode.WITHHELD, _("it may hold a key"))
        return None


def create_private_address_error() -> ErrorInfo:
    return ErrorInfo(ErrorCode.WITHHELD, _("it is private"))
