"""Decides which captures to try, and whether one is the page that was linked."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from enum import IntEnum
from urllib.parse import unquote

from pws_desktop.archive.parked_pages import detect_dead_domain
from pws_desktop.archive.soft_errors import PreviousVersion, detect_soft_error
from pws_desktop.core.url import Url
from pws_desktop.models.documents import Document
from pws_desktop.models.page_versions import DocumentType, Resource
from pws_desktop.text.stopwords import STOP_WORDS
from pws_desktop.text.tokenizer import tokenize_stems

# Each attempt is a request, so years of parked captures are sampled and not read in full.
_MAX_SAMPLE_COUNT = 20
_NEAREST_COUNT = 3
# A page this short that has an error, login or consent phrase is only that notice.
_MAX_NOTICE_LENGTH = 600
# The fraction of the words in the link's title, or in its path, that a matching capture has.
_MIN_WORD_OVERLAP = 0.5
_PLACEHOLDER_TITLE = re.compile(
    r"(oops\W+)?((error|erreur|fehler|http) )?(40[034]|410|50[023])( error| not found| forbidden)?"
    r"|(oops\W+)?(404\W* )?((page|file|article|post|site) )?(not|cannot be) found|nothing found.*"
    r"|seite nicht gefunden|page (introuvable|non trouvée)|página no encontrada"
    r"|(account|site|website) (has been )?suspended|coming soon|under construction"
    r"|welcome to nginx|apache2? .*(default|test) page.*|iis windows server|default web ?site page",
    re.IGNORECASE,
)


class CaptureQuality(IntEnum):
    INVALID = 0
    # A real page that lacks the link's words: it was renamed, or the domain has a new owner.
    UNRELATED = 1
    GOOD = 2


def rate_capture(page: Resource, document: Document, url: Url, title: str) -> CaptureQuality:
    """Rate the archived `page` for the link to `url`, whose `title` may be empty."""
    if _is_placeholder(page, document, url) or detect_dead_domain(page, document, url, title):
        return CaptureQuality.INVALID
    words = set(tokenize_stems(f"{document.title} {document.text}"))
    slug = re.sub(r"\.\w+$|[\W\d_]+", " ", unquote(url.path.rstrip("/").rpartition("/")[2]))
    # A single word is too weak a description to reject a capture.
    expected_word_sets = [
        stems for text in (title, slug) if len(stems := set(tokenize_stems(text)) - STOP_WORDS) > 1
    ]
    is_related = not expected_word_sets or any(
        len(stems & words) >= _MIN_WORD_OVERLAP * len(stems) for stems in expected_word_sets
    )
    if is_related:
        return CaptureQuality.GOOD
    # A redirect to an unrelated page is how many sites say that a page is gone.
    is_redirected = (page.url.site, page.url.path.lower().rstrip("/")) != (
        url.site,
        url.path.lower().rstrip("/"),
    )
    return CaptureQuality.INVALID if is_redirected else CaptureQuality.UNRELATED


def find_nearest_index(count: int, rate_index: Callable[[int], CaptureQuality]) -> int | None:
    """Return the lowest sampled index of the best quality, among `count` captures.

    A site is dead or alive for long periods, so the boundary is found by bisection.
    """
    qualities: dict[int, CaptureQuality] = {}
    for index in _iter_sample_indexes(count):
        qualities[index] = rate_index(index)
        if qualities[index] is CaptureQuality.GOOD or len(qualities) >= _MAX_SAMPLE_COUNT:
            break
    best_quality = max(qualities.values(), default=CaptureQuality.INVALID)
    if best_quality is CaptureQuality.INVALID:
        return None
    high = min(index for index, quality in qualities.items() if quality is best_quality)
    low = max((index for index in qualities if index < high), default=-1)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if rate_index(middle) >= best_quality else (middle, high)
    return high


def _iter_sample_indexes(count: int) -> Iterator[int]:
    """Yield the first indexes, the last one, and then the midpoints of ever smaller gaps."""
    yield from range(min(count, _NEAREST_COUNT))
    if count > _NEAREST_COUNT:
        yield count - 1
    gaps = deque([(_NEAREST_COUNT - 1, count - 1)])
    while gaps:
        low, high = gaps.popleft()
        if high - low > 1:
            yield (middle := (low + high) // 2)
            gaps += (low, middle), (middle, high)


def _is_placeholder(page: Resource, document: Document, url: Url) -> bool:
    """Stricter than for a live page, since rejecting a capture only selects another one."""
    if document.document_type is DocumentType.PDF:
        return False
    text = document.text.strip()
    title_parts = re.split(r"\s+[-–—|·»]\s+|: ", document.title)
    if not text or any(_PLACEHOLDER_TITLE.fullmatch(part.strip(" !.")) for part in title_parts):
        return True
    if document.needs_scripts or detect_soft_error(document, url, page.url, None):
        return True
    # Against an empty previous version, every error phrase and home page redirect is new.
    if len(text) >= _MAX_NOTICE_LENGTH:
        document = Document(document.document_type, "", "")
    return detect_soft_error(document, url, page.url, PreviousVersion(url, "", "")) is not None
