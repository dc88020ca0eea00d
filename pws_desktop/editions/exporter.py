"""Export an edition in any format."""

import re
from collections import Counter
from collections.abc import Sequence
from email.message import EmailMessage
from functools import lru_cache
from pathlib import Path

from pws_desktop.core.browser_protocol import HeadlessBrowserFactory
from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.files import write_bytes
from pws_desktop.core.progress import Progress
from pws_desktop.editions.article_cache import ArticleCache
from pws_desktop.editions.privacy import PrivacyFilter, redact_edition
from pws_desktop.editions.renderers.pdf import render_pdf
from pws_desktop.editions.renderers.renderer import EditionRenderer
from pws_desktop.models.articles import Article
from pws_desktop.models.editions import MAX_STORIES, Edition, EditionFormat
from pws_desktop.scraping.redaction import Redactor
from pws_desktop.users.service import DEFAULT_USER_NAME

# The longest edition.
_ARTICLE_CACHE_SIZE = MAX_STORIES


class EditionExporter:
    """One per space, so that each story is rendered once for all users."""

    def __init__(
        self,
        article_cache: ArticleCache,
        browser: HeadlessBrowserFactory | None,
        privacy: PrivacyFilter,
    ) -> None:
        self._article_cache, self._browser, self.privacy = article_cache, browser, privacy
        # For the user's own screens, whose links keep their keys.
        self.renderer = EditionRenderer()
        # A printer caches by article id, so each set of secrets needs its own.
        self._get_printer = lru_cache(1)(lambda _redactor: EditionRenderer())
        self._redact_article = lru_cache(_ARTICLE_CACHE_SIZE)(Redactor.redact_value)

    def get_articles(self, *editions: Edition) -> dict[int, Article]:
        article_ids = (story.article_id for edition in editions for story in edition.stories)
        return self._article_cache.get_articles(list(dict.fromkeys(article_ids)))

    def redact_editions(
        self, editions: Sequence[Edition], redactor: Redactor
    ) -> tuple[list[Edition], dict[int, Article]]:
        """Return `editions` and their articles without keys."""
        articles = self.get_articles(*editions)
        return (
            [redact_edition(edition, redactor) for edition in editions],
            {key: self._redact_article(redactor, article) for key, article in articles.items()},
        )

    def render(self, edition: Edition, output_format: EditionFormat, progress: Progress) -> bytes:
        redactor = self.privacy.load_redactor()
        browser, renderer = self._browser, self._get_printer(redactor)
        if output_format is EditionFormat.PDF:
            if browser is None:
                raise ItemError(ErrorCode.NEEDS_BROWSER)
            renderer = EditionRenderer(
                lambda html: render_pdf(browser, html, progress.cancel_event)
            )
        [edition], articles = self.redact_editions([edition], redactor)
        return renderer.render(edition, articles, output_format)

    def write(
        self, edition: Edition, output_format: EditionFormat, path: Path, progress: Progress
    ) -> None:
        write_bytes(path, self.render(edition, output_format, progress))

    def render_mail(self, edition: Edition) -> EmailMessage:
        """Return `edition` as mail, without keys or content from behind a login."""
        redactor, edition = self.privacy.load_redactor(), self.privacy.remove_login_content(edition)
        [edition], articles = self.redact_editions([edition], redactor)
        return self._get_printer(redactor).render_mail(edition, articles)


def get_file_stem(edition: Edition) -> str:
    """Return a name that sorts by date and cannot contain a path separator."""
    user_part = (
        ""
        if edition.user_name == DEFAULT_USER_NAME
        else "-".join(re.findall(r"\w+", edition.user_name))
    )
    return "-".join(filter(None, [f"{edition.built_at:%Y-%m-%d}", user_part, str(edition.number)]))


def get_file_stems(editions: Sequence[Edition]) -> list[str]:
    """Return names that are unique on case-insensitive file systems too."""
    names = list(map(get_file_stem, editions))
    counts = Counter(name.casefold() for name in names)
    return [
        name if counts[name.casefold()] == 1 else f"{name}-{number}"
        for number, name in enumerate(names, 1)
    ]
