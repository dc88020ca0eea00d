"""User-facing errors. Programming errors are not wrapped and propagate unchanged."""

from enum import StrEnum

from msgspec import Struct, field

from pws_desktop.core.i18n import _


class PwsError(Exception):
    """Base class of exceptions whose message is shown to the user."""


class OperationCancelled(Exception):
    """A long operation was paused or cancelled, or the application is shutting down."""


def get_restore_hint() -> str:
    """Return instructions for recovering a damaged space."""
    return _("To go back to a backup, choose Space ▸ Restore from Backup, or run “pws restore”.")


class ErrorCode(StrEnum):
    OFFLINE = "offline"
    NO_NETWORK = "no_network"
    UNKNOWN_HOST = "unknown_host"
    CONNECTION = "connection"
    TLS = "tls"
    TIMEOUT = "timeout"
    TOO_LARGE = "too_large"
    TOO_MANY_REDIRECTS = "too_many_redirects"
    BAD_REDIRECT = "bad_redirect"
    PRIVATE_ORIGIN = "private_origin"
    ROBOTS = "robots"
    THROTTLED = "throttled"
    BLOCKED = "blocked"
    GONE = "gone"
    HTTP_ERROR = "http_error"
    MALFORMED = "garbled"
    UNSUPPORTED_TYPE = "unsupported_type"
    SOFT_ERROR = "not_the_page"
    INCOMPLETE = "incomplete"
    ELEMENT_NOT_FOUND = "not_there"
    NOT_A_FEED = "not_a_feed"
    LOGIN_REQUIRED = "login"
    UNAPPROVED = "unapproved"
    NEEDS_BROWSER = "needs_browser"
    QUOTA_EXCEEDED = "no_room"
    DELETED = "deleted"
    NO_BACKUP = "no_backup"
    NOT_CONFIGURED = "not_set_up"
    MAIL = "mail"
    MOVED = "moved"
    UNDELIVERED = "undelivered"
    CHILD_PROCESS = "child_process"
    NO_CAPTURE = "no_capture"
    WITHHELD = "withheld"
    INTERNAL = "internal"


class ErrorInfo(Struct, frozen=True):
    """Why one item failed. Stored as `code` and `detail`, and translated for display."""

    code: ErrorCode = field(name="cause")
    detail: str = field(name="detail", default="")

    @property
    def is_offline_error(self) -> bool:
        """Whether this machine is offline, so that the error says nothing about the site."""
        return self.code in (ErrorCode.OFFLINE, ErrorCode.NO_NETWORK)

    def __str__(self) -> str:
        message = {
            ErrorCode.OFFLINE: _("The offline switch is on"),
            ErrorCode.NO_NETWORK: _("There is no network connection"),
            ErrorCode.UNKNOWN_HOST: _("No site has this name"),
            ErrorCode.CONNECTION: _("The connection to the site failed"),
            ErrorCode.TLS: _("The site’s certificate or encryption could not be trusted"),
            ErrorCode.TIMEOUT: _("The site timed out"),
            ErrorCode.TOO_LARGE: _("The reply is too large"),
            ErrorCode.TOO_MANY_REDIRECTS: _("The site redirects too many times"),
            ErrorCode.BAD_REDIRECT: _("The site redirects to something that is not a web address"),
            ErrorCode.PRIVATE_ORIGIN: _("This is a private address: add it by hand to allow it"),
            ErrorCode.ROBOTS: _("The site’s robots.txt forbids fetching this page"),
            ErrorCode.THROTTLED: _("The site is throttling requests: try again later"),
            ErrorCode.BLOCKED: _("The site blocked the request"),
            ErrorCode.GONE: _("The page is gone"),
            ErrorCode.HTTP_ERROR: _("The site answered with an error"),
            ErrorCode.MALFORMED: _("The reply is garbled"),
            ErrorCode.UNSUPPORTED_TYPE: _("This kind of file cannot be kept"),
            ErrorCode.SOFT_ERROR: _("The site sent something else in place of the page"),
            ErrorCode.ELEMENT_NOT_FOUND: _(
                "It is not on the page, so the site may have been redesigned"
            ),
            ErrorCode.INCOMPLETE: _("The copy is incomplete"),
            ErrorCode.NOT_A_FEED: _("This cannot be read as a feed"),
            ErrorCode.LOGIN_REQUIRED: _("The site wants a login"),
            ErrorCode.UNAPPROVED: _(
                "It may change something on the site, and awaits your approval"
            ),
            ErrorCode.NEEDS_BROWSER: _("It works only in a browser"),
            ErrorCode.QUOTA_EXCEEDED: _("The disk budget is full"),
            ErrorCode.DELETED: _("You deleted this page"),
            ErrorCode.NO_BACKUP: _("No backup was made"),
            ErrorCode.NOT_CONFIGURED: _("Sending is not set up"),
            ErrorCode.MAIL: _("The mail server did not take the message"),
            ErrorCode.MOVED: _("The webhook redirects: set the address that it leads to"),
            ErrorCode.UNDELIVERED: _("The edition was not delivered"),
            ErrorCode.CHILD_PROCESS: _("Part of the app stopped working"),
            ErrorCode.NO_CAPTURE: _("The Wayback Machine has no good copy of this page"),
            ErrorCode.WITHHELD: _("This address is not sent to the Wayback Machine"),
            ErrorCode.INTERNAL: _("The app met an unexpected error"),
        }[self.code]
        return f"{message} ({self.detail})" if self.detail else message


class ItemError(PwsError):
    """One item failed; the rest of the batch can continue."""

    def __init__(self, code: ErrorCode, detail: str = "") -> None:
        super().__init__(code, detail)
        self.info = ErrorInfo(code, detail)

    def __str__(self) -> str:
        return str(self.info)
