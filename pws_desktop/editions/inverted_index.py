"""Index the day's articles by keyword and location, and assign them to sections."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from msgspec.structs import astuple

from pws_desktop.models.articles import Article, Location
from pws_desktop.models.locations import UserLocation
from pws_desktop.text.tokenizer import fold_text, tokenize_stems

# A location that is first mentioned after this many characters is not the story's subject.
_EXCERPT_LENGTH = 1500


@dataclass(frozen=True, slots=True)
class StoryCandidate:
    """`source` identifies the feed or site; `domain_path` is the page's domain."""

    page_id: int
    article_id: int
    article: Article
    source: str
    source_name: str
    published_at: datetime
    interest: float = 0.5
    is_must_read: bool = False
    domain_path: tuple[str, ...] = ()
    feed_location: Location | None = None
    # The URL of the page that this one duplicates, or else its own URL.
    original_url: str = ""


def get_excerpt(article: Article) -> str:
    texts = (
        article.title,
        article.lead or article.summary,
        *(block.text for block in article.body[:12]),
    )
    return "\n".join(texts)[:_EXCERPT_LENGTH]


class ArticleIndex:
    """Inverted indexes of candidates by keyword stem and by location name."""

    def __init__(self, candidates: Iterable[StoryCandidate]) -> None:
        self._by_keyword = defaultdict[str, set[int]](set)
        self._by_location = defaultdict[str, set[int]](set)
        self._excerpts: dict[int, str] = {}
        for candidate in candidates:
            article = candidate.article
            for stem in _get_stems(" ".join((article.kicker, article.title, *article.keywords))):
                self._by_keyword[stem].add(candidate.page_id)
            for location in filter(None, (*article.locations, candidate.feed_location)):
                for name in filter(None, astuple(location)):
                    self._by_location[fold_text(name)].add(candidate.page_id)
            self._excerpts[candidate.page_id] = get_excerpt(article)

    def find_by_keywords(self, keywords: Sequence[str]) -> set[int]:
        """Return the ids of the pages that contain all words of any of `keywords`."""
        posting_lists = (
            [self._by_keyword.get(stem, set()) for stem in _get_stems(keyword)]
            for keyword in keywords
        )
        return set[int]().union(
            *(set.intersection(*postings) for postings in posting_lists if postings)
        )

    def find_by_location(self, name: str) -> set[int]:
        """Return the ids of the pages tagged with `name`, or that mention it near the start."""
        if not name:
            return set()
        texts, capitalized = self._excerpts, re.escape(name[0].upper() + name[1:])
        # Names such as Bath and Reading are also common words; match those only when capitalized
        # mid-sentence.
        lowercase_pattern = re.compile(rf"\b{re.escape(name.lower())}\b")
        is_common_word = name.lower() != name.upper() and any(
            name.lower() in text and lowercase_pattern.search(text) for text in texts.values()
        )
        prefix = r"(?<=[a-z,] )" if is_common_word else r"\b" if name.isascii() else ""
        name_pattern = re.compile(prefix + capitalized + (r"\b" if name[-1].isascii() else ""))
        mentioning_ids = {
            page_id
            for page_id, text in texts.items()
            if name[1:] in text and name_pattern.search(text)
        }
        return mentioning_ids | self._by_location.get(fold_text(name), set())


def assign_sections(
    candidates: Sequence[StoryCandidate],
    domains: Mapping[tuple[str, ...], Sequence[str]],
    location: UserLocation,
) -> tuple[dict[int, tuple[str, ...]], set[int]]:
    """Return the section path by page id, and the ids of local news.

    Precedence: the user's town or region, the page's domain, a domain whose keywords match, then
    the user's country.
    """
    index, names = ArticleIndex(candidates), (location.country, location.region, location.town)
    country, region, town = (
        dict.fromkeys(
            index.find_by_location(name), tuple(dict.fromkeys(filter(None, names[: depth + 1])))
        )
        for depth, name in enumerate(names)
    )
    by_keywords = {
        page_id: path
        for path in sorted(domains, key=len)
        for page_id in index.find_by_keywords(domains[path])
    }
    by_domain = {
        candidate.page_id: candidate.domain_path
        for candidate in candidates
        if candidate.domain_path
    }
    return country | by_keywords | by_domain | region | town, region.keys() | town.keys()


@lru_cache(maxsize=4096)
def _get_stems(text: str) -> frozenset[str]:
    return frozenset(tokenize_stems(text))
