"""Decides whether a response needs a browser: an application shell or a script challenge."""

import re

from pws_desktop.archive.soft_errors import CHALLENGE_PATTERN, MAX_NOTICE_LENGTH
from pws_desktop.models.documents import Document
from pws_desktop.models.http import Response
from pws_desktop.models.page_versions import DocumentType, Resource

_MAX_PLACEHOLDER_LENGTH = 400
_MAX_LOADING_MESSAGE_LENGTH = 100
# An article in a script's shadow root can sit among more text than a placeholder has.
_MAX_SHADOW_HOST_LENGTH = 2000
_SHADOW_SCRIPT = re.compile(rb"\.attachShadow\(")
_SCRIPT_TAG = re.compile(rb"<script\b(?![^<>]*json)", re.IGNORECASE)
_PLACEHOLDER_TEXT = re.compile(
    r"\b(?:loading|please (?:wait|hold|stand by)|(?:one|a) (?:moment|second)|hang (?:on|tight)"
    r"|redirect(?:ing|ed)|bitte warten|wird geladen|lädt|chargement|patiente[rz]|cargando|espere"
    r"|caricamento|attendere|carregando|aguarde|even geduld|ładowanie|загрузка|подождите)\b"
    r"|読み込み中|お待ちください|加载中|请稍|로딩",
    re.IGNORECASE,
)
# In any language: an inline script that writes content, or a framework's mount point.
_CONTENT_SCRIPT = re.compile(
    rb"\.innerHTML\s*\+?=|insertAdjacentHTML|document\.write\(|\.replaceChildren\("
    rb"""|<app-root|aria-busy=["']?true|id=["']?(?:root|app)["']?>\s*</"""
)
_CHALLENGE_SCRIPT = re.compile(rb"document\.cookie|location\.(?:reload|replace|href)|challenge")
_CHALLENGE_STATUSES = frozenset({403, 429, 503})


def needs_rendering(page: Resource, document: Document) -> bool:
    """Whether `document` is a placeholder that the scripts of `page` replace."""
    if document.needs_scripts:
        return True
    if (
        document.document_type is DocumentType.HTML
        and len(document.text) <= _MAX_SHADOW_HOST_LENGTH
        and _SHADOW_SCRIPT.search(page.body)
    ):
        return True
    if (
        len(document.text) > _MAX_PLACEHOLDER_LENGTH
        or document.document_type is not DocumentType.HTML
        or not _SCRIPT_TAG.search(page.body)
    ):
        return False
    return bool(
        _PLACEHOLDER_TEXT.search(document.text)
        or CHALLENGE_PATTERN.search(document.title)
        or _CONTENT_SCRIPT.search(page.body)
    )


def is_placeholder(document: Document) -> bool:
    """Whether the rendered `document` still only says that it is loading."""
    text = document.text
    return len(text) <= _MAX_LOADING_MESSAGE_LENGTH and _PLACEHOLDER_TEXT.search(text) is not None


def has_challenge_header(response: Response) -> bool:
    """Whether Cloudflare or AWS WAF declares a challenge. The latter uses HTTP 202."""
    return "challenge" in (
        response.headers.get("cf-mitigated"),
        response.headers.get("x-amzn-waf-action"),
    )


def may_be_challenge(response: Response) -> bool:
    """Whether `response` refuses the request with a page that has a script."""
    return (
        (response.status in _CHALLENGE_STATUSES or has_challenge_header(response))
        and "html" in response.content_type.lower()
        and _SCRIPT_TAG.search(response.body) is not None
    )


def is_challenge(response: Response, document: Document) -> bool:
    """Distinguish a challenge from an ordinary error page, given `may_be_challenge`."""
    if has_challenge_header(response):
        return True
    return len(document.text) < MAX_NOTICE_LENGTH and bool(
        CHALLENGE_PATTERN.search(f"{document.title}\n{document.text}")
        or _CHALLENGE_SCRIPT.search(response.body)
        or (response.status == 403 and document.needs_scripts)
    )
