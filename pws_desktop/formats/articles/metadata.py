"""Article metadata from JSON-LD, Open Graph, meta tags and bylines."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from pws_desktop.core.url import Url
from pws_desktop.markup.entities import unescape_html
from pws_desktop.markup.json_ld import parse_json_ld
from pws_desktop.text.sanitization import MAX_LINE_LENGTH, sanitize_line
from pws_desktop.text.timestamps import parse_timestamp

_MAX_KEYWORDS = 12
_MAX_AUTHORS = 4
_MAX_NAME_LENGTH = 50
_MAX_LABEL_LENGTH = 32
# A heading that covers less of the title than this is a section name.
_MIN_HEADING_RATIO = 0.4
_ARTICLE_TYPE = re.compile(r"Article|Posting|Report|Review")
_TAG = re.compile(r"</?(?:p|a|b|i|em|strong|br|span|div|img)\b[^<>]*>")
_NON_ALPHANUMERIC = re.compile(r"[\W_]+")
_SEPARATOR = re.compile(r"\s+(?:[-–—·•»«:/]|::|\|)\s+|\s*[|｜]\s*")
_BYLINE_PREFIX = re.compile(
    r"^(?:(?:written|posted|story|words|analysis) )?(?:by|von|par|por|di|door|автор)[: ]+", re.I
)
_BYLINE_SUFFIX = re.compile(r"\s(?:[-–—|•·/]|on|updated|published|posted)\s.*|\s*[(|@].*", re.I)
_INVALID_AUTHOR = re.compile(
    r"://|www\.|\d{2}|[_{}<>:]|^(\w*admin\w*|staff|author|editor|by|\W*)$", re.I
)
_INVALID_SECTION = re.compile(
    r"[_:/|>]|\d{3}|^(home\w*|articles?|uncategori[sz]ed|general|default|news|stor(y|ies)|other"
    r"|all|daily|front page|featured|latest.*|top .*|none|null|posts?|sem categoria"
    r"|senza categoria|allgemein)$",
    re.IGNORECASE,
)
_BYLINE_SELECTOR = (
    "[itemprop~=author] [itemprop=name], a[rel~=author], .author-name, .byline, .author"
)
_DATE_META_KEYS = (
    *("article:published_time", "datepublished", "parsely-pub-date", "sailthru.date", "pubdate"),
    *("publishdate", "publish-date", "dc.date.issued", "dcterms.created", "dc.date", "date"),
)


def to_comparison_key(text: str) -> str:
    """Return `text` case-folded, without whitespace and punctuation."""
    return _NON_ALPHANUMERIC.sub("", text).casefold()


def to_plain_text(text: str, limit: int = MAX_LINE_LENGTH) -> str:
    """Return metadata as one line. Sites often double-escape it or leave tags in it."""
    return sanitize_line(_TAG.sub(" ", unescape_html(text[: 20 * limit])), limit)


def to_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def extract_names(value: Any) -> list[str]:
    """Return the names in a JSON-LD string, object with a name, or list of either."""
    raw_names = (
        item.get("name") if isinstance(item, dict) else item for item in to_list(value)[:50]
    )
    return [to_plain_text(name) for name in raw_names if isinstance(name, str) and name.strip()]


def deduplicate_texts(texts: Iterable[str]) -> list[str]:
    texts_by_key: dict[str, str] = {}
    for text in texts:
        texts_by_key.setdefault(to_comparison_key(text), text)
    return [text for key, text in texts_by_key.items() if key]


def format_byline(candidates: Iterable[str]) -> str:
    stripped_names = (
        _BYLINE_SUFFIX.sub("", _BYLINE_PREFIX.sub("", to_plain_text(text))).strip(" ,")
        for text in candidates
    )
    valid_names = (
        name
        for name in stripped_names
        if len(name) <= _MAX_NAME_LENGTH and not _INVALID_AUTHOR.search(name)
    )
    normalized_names = (_normalize_case(name) for name in valid_names)
    return ", ".join(deduplicate_texts(normalized_names)[:_MAX_AUTHORS])


def _normalize_case(name: str) -> str:
    if name.islower() and " " in name:
        return name.title()
    # One uppercase word is a news agency; two or more are a person's name.
    return re.sub(r"\b[A-Z]{3,}( [A-Z][A-Z.'-]+)+\b", lambda match: match[0].title(), name)


def parse_keywords(texts: Iterable[str]) -> tuple[str, ...]:
    words = (word.strip(" #\"'") for text in texts for word in re.split("[,;，、]", text))
    valid_words = (
        word
        for word in words
        if 1 < len(word) <= _MAX_NAME_LENGTH and not re.search("[:=_/]", word)
    )
    return tuple(deduplicate_texts(valid_words)[:_MAX_KEYWORDS])


class ArticleMetadata:
    """Reads an article's title, author, date and other metadata from its page."""

    def __init__(self, tree: LexborHTMLParser, url: Url) -> None:
        self._url = url
        self._metas: dict[str, list[str]] = defaultdict(list)
        for meta in tree.css("meta[content]"):
            attributes = meta.attributes
            for key in {
                attributes.get(name) for name in ("name", "property", "itemprop", "http-equiv")
            }:
                if key and (content := (attributes["content"] or "").strip()):
                    self._metas[key.lower()].append(content)
        json_ld_objects = list(_iter_json_ld_objects(tree))
        self._objects_by_id = {
            str(json_ld_object["@id"]): json_ld_object
            for json_ld_object in json_ld_objects
            if "@id" in json_ld_object
        }
        self._json_ld_article = next(
            (t for t in json_ld_objects if _ARTICLE_TYPE.search(str(t.get("@type")))), {}
        )
        self._page_title = "".join(_select_texts(tree, "head title")[:1])
        self.headings = _select_texts(tree, "h1")
        self._bylines = _select_texts(tree, _BYLINE_SELECTOR)
        self._tags = _select_texts(tree, "a[rel~=tag]")
        times = tree.css("[itemprop=datePublished], time[pubdate], article time[datetime]")[:3]
        self._times = [node.attrs.get("datetime") or node.attrs.get("content") for node in times]
        self._language = (tree.root and tree.root.attrs.get("lang")) or ""

    def get_meta_values(self, *keys: str) -> list[str]:
        return [value for key in keys for value in self._metas.get(key, ())[:50]]

    def get_json_ld_values(self, key: str) -> list[Any]:
        """Return the JSON-LD article's values for `key`, with `@id` references resolved."""
        return [
            self._objects_by_id.get(str(value.get("@id")), value)
            if isinstance(value, dict)
            else value
            for value in to_list(self._json_ld_article.get(key))[:50]
        ]

    def get_publisher(self) -> str:
        candidates = [
            *self.get_meta_values("og:site_name"),
            *extract_names(self.get_json_ld_values("publisher")),
        ]
        for name in [*candidates, *self.get_meta_values("application-name")]:
            name = _SEPARATOR.split(to_plain_text(name))[0]
            is_handle = re.fullmatch(r"@.*|[a-z]+|.*://.*", name)
            if 0 < len(name) <= _MAX_NAME_LENGTH and not is_handle:
                return name
        parts = _SEPARATOR.split(self._page_title)[1:]
        return next((part for part in parts if self._is_site_name(part)), self._url.site)

    def get_title(self, fallback_title: str) -> str:
        declared_titles = [
            *self.get_meta_values("og:title"),
            *extract_names(self.get_json_ld_values("headline")),
            *self.get_meta_values("twitter:title"),
        ]
        titles = [
            to_plain_text(title) for title in (*declared_titles, self._page_title, fallback_title)
        ]
        titles = [title for title in titles if title and not self._is_site_name(title)]
        for title in titles:
            for heading in self.headings:
                key = to_comparison_key(heading)
                covers_title = len(key) > len(to_comparison_key(title)) * _MIN_HEADING_RATIO
                if (
                    covers_title
                    and key in to_comparison_key(title)
                    and not self._is_site_name(heading)
                ):
                    return self.strip_site_name(heading)
        return self.strip_site_name(next(iter([*titles, *self.headings]), ""))

    def strip_site_name(self, title: str) -> str:
        while separators := list(_SEPARATOR.finditer(title)):
            first, last = separators[0], separators[-1]
            tail = title[last.end() :]
            is_label = last[0].strip() in "|｜" and len(tail) < last.start()
            if last.start() and (is_label or self._is_site_name(tail)):
                title = title[: last.start()]
            elif title[first.end() :] and self._is_site_name(title[: first.start()]):
                title = title[first.end() :]
            else:
                break
        return title

    def _is_site_name(self, text: str) -> bool:
        key = to_comparison_key(text).removeprefix("the")
        site_names = [
            *self.get_meta_values("og:site_name"),
            *extract_names(self.get_json_ld_values("publisher")),
            self._url.site,
        ]
        for name in [*site_names, *self._url.site.split(".")[:-1]]:
            site_key = to_comparison_key(name).removeprefix("the")
            if key == site_key or (
                len(site_key) > 3 and key.startswith(site_key) and len(key) < len(site_key) + 9
            ):
                return True
        return len(key) > 3 and any(
            to_comparison_key(site_key).startswith(key) for site_key in site_names
        )

    def get_kicker(self) -> str:
        sections = [
            *self.get_meta_values("article:section"),
            *extract_names(self.get_json_ld_values("articleSection")),
        ]
        for section in [*sections, *self.get_meta_values("parsely-section", "section")]:
            label = to_plain_text(section).partition(",")[0].partition(" - ")[0]
            is_valid = 1 < len(label) <= _MAX_LABEL_LENGTH and not _INVALID_SECTION.search(label)
            if is_valid and not self._is_site_name(label):
                return label.replace("-", " ").capitalize() if label.islower() else label
        return ""

    def get_descriptions(self) -> list[str]:
        candidates = [*self.get_meta_values("og:description", "description", "twitter:description")]
        return deduplicate_texts(
            [
                *(to_plain_text(text, 1000) for text in candidates),
                *extract_names(self.get_json_ld_values("description")),
            ]
        )

    def get_author(self) -> str:
        metas = self.get_meta_values(
            "author", "article:author", "parsely-author", "dc.creator", "byl"
        )
        sources = [
            extract_names(self.get_json_ld_values("author")),
            *([text] for text in (*metas, *self._bylines[:3])),
        ]
        bylines = (
            format_byline(name for name in source if not self._is_site_name(name))
            for source in sources
        )
        return next(filter(None, bylines), "")

    def get_date(self) -> datetime | None:
        path_dates = re.findall(r"/(\d{4}[/-]\d\d[/-]\d\d)/", self._url.path)
        candidates = [
            *extract_names(self.get_json_ld_values("datePublished")),
            *self.get_meta_values(*_DATE_META_KEYS),
            *self._times,
            *path_dates,
        ]
        dates = (parse_timestamp(text, is_day_first=True) for text in candidates if text)
        return next(filter(None, dates), None)

    def get_keywords(self) -> tuple[str, ...]:
        candidates = [
            *self.get_meta_values("article:tag", "news_keywords"),
            *extract_names(self.get_json_ld_values("keywords")),
        ]
        keywords = parse_keywords(
            map(to_plain_text, candidates or self.get_meta_values("keywords") or self._tags)
        )
        return tuple(word for word in keywords if not self._is_site_name(word))

    def get_language(self) -> str:
        candidates = [self._language, *self.get_meta_values("og:locale", "content-language")]
        tags = (
            tag.strip().replace("_", "-")
            for tag in [*candidates, *extract_names(self.get_json_ld_values("inLanguage"))]
        )
        return next((t for t in tags if re.fullmatch(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*", t)), "")


def _select_texts(tree: LexborHTMLParser, selector: str) -> list[str]:
    return list(filter(None, (sanitize_line(node.text()) for node in tree.css(selector)[:20])))


def _iter_json_ld_objects(tree: LexborHTMLParser) -> Iterator[dict[str, Any]]:
    for script in tree.css("script[type='application/ld+json']")[:20]:
        for root in to_list(parse_json_ld(script.text())):
            if isinstance(root, dict):
                candidates = [root, *to_list(root.get("@graph")), *to_list(root.get("mainEntity"))]
                yield from (candidate for candidate in candidates if isinstance(candidate, dict))
