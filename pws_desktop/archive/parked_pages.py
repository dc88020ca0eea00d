"""Detects dead domains that answer with HTTP 200: parking pages, and takeovers by spam."""

import re

from pws_desktop.core.errors import ErrorCode, ErrorInfo
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.documents import Document
from pws_desktop.models.page_versions import DocumentType, Resource

# Parking pages are short, except for sales pages with a FAQ, whose title then gives them away.
_MAX_PARKED_LENGTH = 1500
_MAX_SALES_PAGE_LENGTH = 8000
# A notice is a headline or a short sentence. An article quotes the phrase within a paragraph.
_MAX_NOTICE_LINE_LENGTH = 200
_MAX_SCANNED_BYTES = 200_000
# Spam repeats its keywords. Reporting on gambling or drugs uses few of the promotional ones.
_SPAM_SAMPLE_LENGTH = 4000
_MIN_SPAM_PHRASE_COUNT = 3
_MIN_SPAM_MATCHES_PER_1000_CHARACTERS = 3

# Every match of the patterns below has one of these. Testing them first keeps crawls fast.
_MARKUP_KEYWORDS = (b"park", b"bodis", b"adblockkey", b"/lander", b"/caf.js")
_NOTICE_KEYWORDS = (
    "sale", "parked", "purchase", "best source", "verkauf", "vendre", "vente", "parqué",
    "domai", "domei", "domen", "domini", "domíni", "домен", "域名", "ドメイン",
)  # fmt: skip

_MARKETPLACE_HOST = re.compile(
    r"(.+\.)?((sedo|sedoparking|dan|afternic|hugedomains|buydomains|domainmarket|undeveloped"
    r"|bodis|brandbucket|squadhelp|atom|efty|dropcatch|forsale\.godaddy)\.com|parkingcrew\.net)"
)
_PARKING_MARKUP = re.compile(
    rb"<(script|i?frame)\b[^>]{0,300}(sedoparking\.com|parkingcrew\.net|bodis(cdn)?\.com"
    rb"|parklogic\.com|dsparking\.com|/parking-lander/|/adsense/domains/caf\.js)"
    rb"|<html\b[^>]{0,300}data-adblockkey=|window\.park\s?=\s?[\"']"
    rb"|location(\.href)?\s?=\s?[\"']/lander[\"'?]",
    re.IGNORECASE,
)
_DOMAIN = r"(domain( name)?|web ?site|web page|[\w-]{1,63}\.[a-z]{2,12})"
_PARKING_NOTICE = re.compile(
    "|".join(
        (
            rf"\b{_DOMAIN} (is|may be|might be) (now )?(for sale|available for (sale|purchase))",
            rf"\b{_DOMAIN} (is|has been|was) (currently |temporarily |recently )?parked",
            r"\b(buy|purchase|acquire|get|(inquire|enquire) about|offer (on|for)) this domain",
            r"\b(this|the|your) domain( name| registration)?( \S+)? (has |is )?expired",
            r"\bthis domain (name )?(has (just |recently )?been|was (just|recently)) registered",
            r"\bparked (free|for free|domain name on)",
            r"^\W*(premium )?(parked domain|domain parking|domain (name )?(for sale|expired))\W*$",
            r"^[\w.-]+\.[a-z]{2,12}\W+(domain (name )?)?(for sale|parked)\W*$",
            r"\bis your first and best source for all of the information",
            r"\bdomain (\S+ )?(steht zum verkauf|(ist )?zu verkaufen|(ist|wird|wurde) geparkt)",
            r"\bdiese domain (kaufen|kann .{0,30}(kauft|erworben))|\.\w+ steht zum verkauf",
            r"\b(domaine|\w\.\w+) (\S+ )?est (peut-être )?(à vendre|en vente|parqué)",
            r"acheter ce (nom de )?domaine",
            r"\bdom[ií]nio (\S+ )?(está (en venta|a la venta|à venda)|è in vendita)",
            r"\bdomein(naam)? (\S+ )?(is te koop|is gereserveerd)",
            r"\bdomena (\S+ )?(jest )?na sprzedaż",
            r"домен (\S+ )?(прода[её]тся|припаркован)|регистрации домена (\S+ )?ист[её]к",
            r"域名(正在|可以)?(出售|转让)|域名已过期|このドメインを購入|ドメインは.{0,10}(販売|売り出し)",
        )
    ),
    re.IGNORECASE,
)
_PARKING_ADVERTISEMENT = re.compile(
    r"related (searches|links)|sponsored (listings|links)|make an offer|premium domain"
    r"|verwandte suchanfragen|recherches associées",
    re.IGNORECASE,
)
_SPAM_PHRASE = re.compile(
    r"\b(slot (gacor|online|deposit)|situs (slot|judi|togel)|judi (online|bola)|togel|maxwin"
    r"|rtp (live|slot)|link alternatif|free spins|no.deposit|(welcome|deposit|casino) bonus(es)?"
    r"|(best|top|new) online casinos?|online slots|real money|play now|jackpots?|sportsbook"
    r"|(buy|cheap|generic|order) (viagra|cialis|levitra|tramadol|xanax)|online pharmacy"
    r"|(no|without( a)?) prescription|payday loans?|no credit check|instant approval"
    r"|replica (watches|handbags|rolex)|cheap jerseys|essay writing service|free porn|sex cams?"
    r"|nhà cái|cá cược|nổ hũ|deneme bonusu|bahis siteleri|казино|фриспин\w*|игровые автоматы)\b"
    r"|สล็อต|บาคาร่า|เว็บตรง|博彩|娱乐城|真人视讯|百家乐"
    r"|オンラインカジノ|입금 ?보너스|카지노|바카라|토토사이트",
    re.IGNORECASE,
)
_SPAM_TOPIC = re.compile(
    r"casino|gambl|\bslots?\b|poker|betting|lotter|pharma|viagra|\bloans?\b|replica|porn|spam",
    re.IGNORECASE,
)


def detect_dead_domain(
    page: Resource, document: Document, requested_url: Url, expected_text: str | None
) -> ErrorInfo | None:
    """Return an error if `page` is a parking page, or spam that replaced the requested page.

    `expected_text` is what is known of the original page. With None, spam is not detected,
    because the user may have asked for exactly that page.
    """
    if document.document_type is not DocumentType.HTML:
        return None
    if _is_parked(page, document, requested_url):
        return ErrorInfo(ErrorCode.GONE, _("the domain is parked or for sale"))
    if expected_text is not None and _is_spam_takeover(document, requested_url, expected_text):
        return ErrorInfo(ErrorCode.GONE, _("the domain now serves spam"))
    return None


def has_parking_notice(title: str, text: str) -> bool:
    """Return whether a page with `title` and `text` says that its domain is parked."""
    if len(text) >= _MAX_SALES_PAGE_LENGTH:
        return False
    lowercase_text = f"{title} {text}".lower()
    if not any(keyword in lowercase_text for keyword in _NOTICE_KEYWORDS):
        return False
    lines = [line.strip() for line in text.splitlines()]
    if len(text) < _MAX_PARKED_LENGTH:
        # A notice that opens the page may be one long paragraph.
        notices = [line for line in lines if len(line) < _MAX_NOTICE_LINE_LENGTH]
        return any(map(_PARKING_NOTICE.search, [title, text[:_MAX_NOTICE_LINE_LENGTH], *notices]))
    return _is_sales_title(title) and any(map(_PARKING_NOTICE.search, lines))


def _is_sales_title(title: str) -> bool:
    """It starts with a domain name, or with the notice itself."""
    return bool(
        re.match(r"[\w-]+(\.[\w-]+)+\b", title)
        or _PARKING_NOTICE.match(title.removeprefix("This "))
    )


def _is_parked(page: Resource, document: Document, requested_url: Url) -> bool:
    if _MARKETPLACE_HOST.fullmatch(requested_url.host):
        return False
    if _MARKETPLACE_HOST.fullmatch(page.url.host):
        return True
    # The main text can omit a notice in a header, or be empty.
    text = max(document.text, document.all_text, key=len)
    return has_parking_notice(document.title, text) or (
        len(text) < _MAX_PARKED_LENGTH
        and (
            _is_advertisement_page(document.title, text, page.url) or _has_parking_markup(page.body)
        )
    )


def _is_advertisement_page(title: str, text: str, url: Url) -> bool:
    """Parking services know nothing of a site but its name, which they use as the title."""
    return title.lower().removeprefix("www.") == url.site and bool(
        _PARKING_ADVERTISEMENT.search(text)
    )


def _has_parking_markup(body: bytes) -> bool:
    markup = body[:_MAX_SCANNED_BYTES].lower()
    has_keyword = any(keyword in markup for keyword in _MARKUP_KEYWORDS)
    return has_keyword and _PARKING_MARKUP.search(markup) is not None


def _is_spam_takeover(document: Document, requested_url: Url, expected_text: str) -> bool:
    text = f"{document.title}\n{document.text[:_SPAM_SAMPLE_LENGTH]}"
    phrases = [match[0].lower() for match in _SPAM_PHRASE.finditer(text)]
    context = f"{requested_url.href} {expected_text}"
    return (
        len(set(phrases)) >= _MIN_SPAM_PHRASE_COUNT
        and 1000 * len(phrases) >= _MIN_SPAM_MATCHES_PER_1000_CHARACTERS * len(text)
        and not (_SPAM_TOPIC.search(context) or _SPAM_PHRASE.search(context))
    )
