"""Recognizes the sign-in page that a hotel or airport network serves for every URL."""

import re
import secrets
import threading

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.documents import Document
from pws_desktop.models.http import Request, RequestPurpose
from pws_desktop.models.page_versions import Resource
from pws_desktop.network.http_client import HttpClient

# "Network Authentication Required", RFC 6585.
PORTAL_STATUS = 511
# Portals often print their terms of use.
_MAX_PORTAL_LENGTH = 5000
_MAX_FORM_TEXT_LENGTH = 600
_NETWORK_NAME = re.compile(
    r"\b(?:wi[-‑ ]?fi|wlan|hot-?spot|captive|(?:guest|wireless) (?:network|access|portal|internet)"
    r"|(?:internet|network) (?:access|login|authentication)|portail captif|internetzugang)\b",
    re.IGNORECASE,
)
_SIGN_IN_TEXT = re.compile(
    r"room number|voucher|access code|(?:accept|agree to) (?:the|our) terms|get online"
    r"|(?:log|sign) ?in to (?:continue|connect|use|access|the)|zimmernummer|numéro de chambre",
    re.IGNORECASE,
)
_TITLE_TAG = re.compile(rb"<title[^<>]*>([^<]*)", re.IGNORECASE)


def create_portal_error() -> ItemError:
    """Return an offline error, for which a job waits and no page is marked as failed."""
    return ItemError(ErrorCode.NO_NETWORK, _("this network asks you to sign in first"))


def is_captive_portal(
    http_client: HttpClient,
    requested_url: Url,
    page: Resource,
    document: Document,
    cancel_event: threading.Event,
) -> bool:
    """Whether `page` comes from the network and not from the site of `requested_url`.

    A page that merely mentions Wi-Fi is told apart by a request for a path that cannot exist.
    """
    # A portal cannot answer for an HTTPS site, whose certificate it lacks.
    if requested_url.origin.startswith("https:") or len(document.text) > _MAX_PORTAL_LENGTH:
        return False
    is_short = len(document.text) < _MAX_FORM_TEXT_LENGTH
    has_network_title = _NETWORK_NAME.search(document.title) is not None
    if not (has_network_title or (is_short and _NETWORK_NAME.search(document.text))):
        return False
    if _NETWORK_NAME.search(requested_url.path.replace("_", " ")):
        return False
    has_sign_in = document.has_password_field or _SIGN_IN_TEXT.search(document.text) is not None
    if has_network_title and is_short and (has_sign_in or b"<form" in page.body):
        return True
    probe_url = Url.parse(f"{requested_url.origin}/{secrets.token_hex(8)}")
    try:
        probe = http_client.get(Request(probe_url, RequestPurpose.ASSET), cancel_event)
    except ItemError:
        return False
    # A site that redirects unknown paths to its home page also repeats that page.
    is_home_page = requested_url.path == "/" and page.url.origin == requested_url.origin
    return (
        probe.error is None
        and _TITLE_TAG.findall(probe.body)[:1] == _TITLE_TAG.findall(page.body)[:1]
        and (has_sign_in or not is_home_page)
    )
