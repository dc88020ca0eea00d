"""Derive the heading texts of an article that all output formats share."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from urllib.parse import quote

from pws_desktop.core.i18n import LANGUAGE, _
from pws_desktop.core.url import Url
from pws_desktop.models.articles import PLACEHOLDER_ORIGIN, Article, BlockKind
from pws_desktop.text.sanitization import sanitize_line, strip_invalid_characters

_MAX_TITLE_LENGTH = 240
_MAX_LABEL_LENGTH = 70
_MAX_TEASER_LENGTH = 420
_MAX_CONTINUATION_LENGTH = 1100
# About 230 words of English.
_CHARACTERS_PER_MINUTE = 1350
# Two texts with a common prefix of this length are the same passage, truncated differently.
_PREFIX_LENGTH = 50
_LANGUAGE_TAG = re.compile(r"[a-zA-Z]{2,3}(-[a-zA-Z0-9]{2,8})*")
_STRAY_PERCENT = re.compile("%(?![0-9a-fA-F]{2})")


@dataclass(frozen=True, slots=True)
class ArticleHeading:
    """`teaser` replaces the body in summaries. `standfirst` is the lead, unless redundant."""

    title: str
    kicker: str
    standfirst: str
    teaser: str
    byline: str
    link: str
    site: str
    language: str
    direction: str
    reading_minutes: int
    has_image: bool


def build_heading(article: Article) -> ArticleHeading:
    url = Url.try_parse(sanitize_url(article.url))
    site = url.site if url else ""
    first_paragraphs = [block.text for block in article.body if block.kind is BlockKind.PARAGRAPH][
        :2
    ]
    teaser = sanitize_line(
        article.summary or article.lead or "".join(first_paragraphs[:1]), _MAX_TEASER_LENGTH
    )
    lead = sanitize_line(article.lead, _MAX_TEASER_LENGTH)
    title = sanitize_line(strip_invalid_characters(article.title), _MAX_TITLE_LENGTH).strip()
    title = (
        title
        or sanitize_line(strip_invalid_characters(teaser), _MAX_LABEL_LENGTH)
        or site
        or _("Untitled")
    )
    credits = (
        article.author,
        article.publisher or site,
        format_day(article.date) if article.date else "",
    )
    language = article.language.replace("_", "-")
    character_count = sum(len(block.text) for block in article.body)
    is_repeated = any(
        lead[:_PREFIX_LENGTH].rstrip("….") in sanitize_line(text)
        for text in (title, *first_paragraphs)
    )
    return ArticleHeading(
        title=title,
        kicker=sanitize_line(article.kicker, _MAX_LABEL_LENGTH),
        standfirst="" if is_repeated else lead,
        teaser="" if teaser == title else teaser,
        byline=" · ".join(
            dict.fromkeys(sanitize_line(credit, _MAX_LABEL_LENGTH) for credit in credits if credit)
        ),
        link=sanitize_url(article.url),
        site=site,
        language=language if _LANGUAGE_TAG.fullmatch(language) else "",
        direction=_detect_direction(title + teaser),
        reading_minutes=max(1, round(character_count / _CHARACTERS_PER_MINUTE))
        if character_count
        else 0,
        has_image=article.image is not None,
    )


def get_continuation(article: Article, teaser: str) -> str:
    """Return the start of the body without `teaser`, to fill a short column."""
    texts = [
        sanitize_line(block.text, _MAX_CONTINUATION_LENGTH)
        for block in article.body[:12]
        if block.kind is BlockKind.PARAGRAPH
    ]
    teaser_prefix = teaser[:_PREFIX_LENGTH]
    new_texts = (
        text for text in texts if text[:_PREFIX_LENGTH] not in teaser and teaser_prefix not in text
    )
    return sanitize_line(" ".join(new_texts), _MAX_CONTINUATION_LENGTH)


@lru_cache(maxsize=1024)
def sanitize_url(href: str) -> str:
    """Return `href` quoted for strict parsers, or "" if it is not a real web URL."""
    if (
        url := Url.try_parse(strip_invalid_characters(href))
    ) is None or url.origin == PLACEHOLDER_ORIGIN:
        return ""
    path, separator, fragment = str(url).removeprefix(url.origin).partition("#")
    quoted = separator.join(quote(part, safe="%/?:@!$&'()*+,;=") for part in (path, fragment))
    return url.origin + _STRAY_PERCENT.sub("%25", quoted)


def format_day(value: date, style: str = "medium") -> str:
    from babel.dates import format_date

    return format_date(value, style, LANGUAGE)


def _detect_direction(text: str) -> str:
    """Use the majority direction, since an Arabic title may start with a Latin name."""
    bidi_classes = [unicodedata.bidirectional(letter) for letter in text]
    return (
        "rtl"
        if bidi_classes.count("R") + bidi_classes.count("AL") > bidi_classes.count("L")
        else "ltr"
    )
