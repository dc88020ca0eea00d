"""Detects soft errors: HTTP 200 responses that are not the requested page."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from pws_desktop.core.errors import ErrorCode, ErrorInfo
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.documents import Document
from pws_desktop.text.stopwords import STOP_WORDS
from pws_desktop.text.tokenizer import tokenize_stems

# Maximum text length of a login, CAPTCHA or error page. Consent pages can be longer.
MAX_NOTICE_LENGTH = 1500
_MAX_CONSENT_LENGTH = 8000
# With more than this fraction of the previous words, it is the same page, e.g. with a banner.
_MIN_SAME_PAGE_OVERLAP = 0.5
# A page with a different title and under this fraction of its previous length is not an edit.
_MIN_LENGTH_RATIO = 0.1
_HOME_PATH = re.compile(r"/([a-z]{2}([-_][a-z]{2})?/?)?((index|home|default)(\.\w+|/)?)?", re.I)


def _compile_phrases(*phrases: str) -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(phrases)})\b", re.IGNORECASE)


CHALLENGE_PATTERN = _compile_phrases(
    r"just a moment|attention required|checking (if|your) (the site|browser|connection)",
    r"(verify(ing)?|confirm|prove) (that )?you(['’]re| are) ((a )?human|not a \w*bot)",
    r"are you (a )?(robot|human)|(re|h)?captcha|unusual traffic|ddos protection|security check",
    r"access (is )?denied|you have been blocked|enable javascript|enable js",
)
_LOGIN_PATTERN = _compile_phrases(
    r"(log|sign)[ -]?in|login|session (has )?expired|subscribe (now )?to|subscribers only",
    r"anmelden|einloggen|se connecter|connectez-vous|iniciar sesión|inicia sesión",
)
_CONSENT_PATTERN = _compile_phrases(
    r"accept (all|cookies)|we (use|value) (cookies|your privacy)|before you continue|consent",
    r"cookie (settings|preferences|policy)|your privacy choices",
    r"alle akzeptieren|einwilligung|tout accepter|consentement|aceptar (todo|cookies)",
)
_CONSENT_TITLE = re.compile(
    r"before you (continue|go|proceed)|we (use|value|respect|care about) (cookies|your privacy)"
    r"|your privacy( choices| matters)?$|(cookie|privacy) (consent|settings|preferences|notice)$"
    r"|bevor (sie|du) (zu .+ )?(fortf|weiter)|avant d['’]accéder|avant de continuer"
    r"|antes de (ir|continuar)|prima di continuare|voordat je verdergaat",
    re.IGNORECASE,
)
_CONSENT_BUTTON = _compile_phrases(
    r"(accept|allow|reject|decline) (all|cookies)|i (agree|accept)|(agree|accept) (and|&) \w+",
    r"akzeptieren|zustimmen|einverstanden|accepter|j['’]accepte|aceptar|accetta|accepteren",
    r"akkoord|aceitar|akceptuj\w*|godkänn|принять",
)
_CONSENT_URL = re.compile(
    r"[/.](\w*consent|zustimmung|cookie-?wall|gdpr|privacy-?(gate|wall))([/.?]|$)", re.IGNORECASE
)
_ERROR_PATTERN = _compile_phrases(
    r"40[0-4]|410|50[0-4]|not found|(no longer|not) (available|exists?)|does(n['’]t| not) exist",
    r"(can|could)(n?['’]t| ?not) (be )?f(ou|i)nd|has been (removed|deleted)|unavailable",
    r"(server|database|fatal|unexpected|application) error|an error (has )?occurred",
    r"something went wrong|bad gateway|too many requests|try again later|error establishing",
    r"(under|for|scheduled) maintenance|be (right )?back (soon|shortly)",
    r"account (has been )?suspended",
    r"domain (name )?(is|may be) for sale|buy this domain|domain (has )?expired",
    r"nicht gefunden|introuvable|no encontrada",
)


@dataclass(frozen=True, slots=True)
class PreviousVersion:
    """The URL and text of the last valid version of a page."""

    url: Url
    title: str
    text: str


def detect_soft_error(
    document: Document, requested_url: Url, final_url: Url, previous: PreviousVersion | None
) -> ErrorInfo | None:
    """Return an error if `document` is a login, consent, CAPTCHA, error or empty page."""
    if _is_consent_wall(document, requested_url, final_url) and not (
        previous and previous.title == document.title
    ):
        location = f"{final_url.origin}{final_url.path}"
        return _create_soft_error(_("a consent page: {url}").format(url=location))
    if previous is None:
        return _detect_on_first_fetch(document, requested_url, final_url)
    if previous.text.strip() and not document.text.strip():
        return _create_soft_error(_("a blank page"))
    previous_words = set(tokenize_stems(previous.text)) - STOP_WORDS
    if len(
        previous_words.intersection(tokenize_stems(document.text))
    ) > _MIN_SAME_PAGE_OVERLAP * len(previous_words):
        return None
    if (
        _is_home_page(final_url)
        and not _is_home_page(previous.url)
        and not _is_home_page(requested_url)
    ):
        return _create_soft_error(_("a redirect to the home page"))

    def has_new_match(pattern: re.Pattern[str], max_length: int = MAX_NOTICE_LENGTH) -> bool:
        # Phrases of the previous version are ignored, since a page may be about error codes.
        previous_phrases = {
            match[0].lower() for match in pattern.finditer(f"{previous.title}\n{previous.text}")
        }
        matches = pattern.finditer(
            f"{document.title}\n{document.text if len(document.text) < max_length else ''}"
        )
        has_new_title_match = bool(pattern.search(document.title)) and not pattern.search(
            previous.title
        )
        is_short = len(document.text) < max(max_length, len(previous.text))
        return is_short and (
            has_new_title_match
            or any(match[0].lower() not in previous_phrases for match in matches)
        )

    if has_new_match(CHALLENGE_PATTERN):
        return _create_soft_error(_("a check for robots"))
    if has_new_match(_LOGIN_PATTERN) or (
        document.has_password_field
        and len(document.text) < min(MAX_NOTICE_LENGTH, len(previous.text))
    ):
        return _create_soft_error(_("a login page"))
    if has_new_match(
        _CONSENT_PATTERN,
        _MAX_CONSENT_LENGTH if document.title != previous.title else MAX_NOTICE_LENGTH,
    ):
        return _create_soft_error(_("a consent page"))
    if has_new_match(_ERROR_PATTERN):
        return _create_soft_error(_("an error page"))
    is_nearly_empty = len(document.text) < min(
        _MIN_LENGTH_RATIO * len(previous.text), MAX_NOTICE_LENGTH
    )
    if is_nearly_empty and (document.title != previous.title or len(document.text) < 60):
        return _create_soft_error(_("a nearly empty page"))
    return None


def _detect_on_first_fetch(
    document: Document, requested_url: Url, final_url: Url
) -> ErrorInfo | None:
    """Without a previous version, detect only obvious CAPTCHA and login pages."""
    if len(document.text) >= MAX_NOTICE_LENGTH:
        return None
    if CHALLENGE_PATTERN.fullmatch(re.split(r"\s*[.…!?|]", document.title)[0]):
        return _create_soft_error(_("a check for robots"))
    if document.has_password_field and final_url.path.rstrip("/") != requested_url.path.rstrip("/"):
        return _create_soft_error(_("a login page; log in from the window and press Keep"))
    return None


def detect_refusal(document: Document) -> bool:
    """Whether `document`, as rendered after a challenge, is still a challenge or an error page."""
    if len(document.text) >= MAX_NOTICE_LENGTH:
        return False
    text = f"{document.title}\n{document.text}"
    return bool(CHALLENGE_PATTERN.search(text) or _ERROR_PATTERN.search(text))


def _is_consent_wall(document: Document, requested_url: Url, final_url: Url) -> bool:
    """Whether `document` only asks for consent, as opposed to a page with a consent banner."""
    if len(document.text) >= _MAX_CONSENT_LENGTH:
        return False
    is_redirected = (final_url.host, final_url.path.rstrip("/")) != (
        requested_url.host,
        requested_url.path.rstrip("/"),
    )
    title = re.split(r"\s+[-–|·]\s+", document.title)[0]
    has_consent_title = _CONSENT_TITLE.match(title) is not None
    if not is_redirected:
        return (
            has_consent_title
            and len(document.text) < MAX_NOTICE_LENGTH
            and _CONSENT_BUTTON.search(document.all_text or document.text) is not None
            and not re.search(r"cookie|privacy|consent", requested_url.path)
        )
    has_consent_url = bool(_CONSENT_URL.search(final_url.href)) and (
        "consent" not in requested_url.href
    )
    # A wall passes on the URL to return to.
    has_return_url = len(requested_url.path) > 1 and (
        unquote(requested_url.path) in unquote(final_url.href.partition("?")[2])
    )
    has_button = _CONSENT_BUTTON.search(document.all_text or document.text) is not None
    if has_consent_title and len(document.text) < MAX_NOTICE_LENGTH:
        return True
    # A login page has a return URL too, and may have a banner.
    if has_return_url and has_button and not (has_consent_title or has_consent_url):
        return not document.has_password_field and len(document.text) < MAX_NOTICE_LENGTH
    return has_consent_title + has_consent_url + has_return_url + has_button >= 2


def _is_home_page(url: Url) -> bool:
    return _HOME_PATH.fullmatch(url.path) is not None and not re.search(r"[?&]\w*(id|p)=", url.href)


def _create_soft_error(detail: str) -> ErrorInfo:
    return ErrorInfo(ErrorCode.SOFT_ERROR, detail)
