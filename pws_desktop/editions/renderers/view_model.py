"""The template view model of an edition: its masthead and story headings."""

import uuid
from collections.abc import Callable
from functools import partial

from pws_desktop.core.i18n import LANGUAGE, _, ngettext
from pws_desktop.editions.renderers.fragment_cache import FragmentCache
from pws_desktop.editions.renderers.headings import (
    ArticleHeading,
    build_heading,
    format_day,
    sanitize_url,
)
from pws_desktop.models.articles import Article
from pws_desktop.models.editions import ArticlesById, Edition, Section, Story

_DEFAULT_USER_NAME = "default"


class EditionViewModel:
    """The values of an edition that templates use."""

    sanitize_url = staticmethod(sanitize_url)
    language = LANGUAGE.replace("_", "-")

    def __init__(self, edition: Edition, articles: ArticlesById, fragments: FragmentCache) -> None:
        self.edition, self.articles, self._fragments = edition, articles, fragments
        self.name = _("Today")
        self.date = format_day(edition.built_at, "full")
        self.title = f"{self.name} · {self.date}"
        self.number = _("No. {number}").format(number=edition.number)
        is_named = edition.user_name not in ("", _DEFAULT_USER_NAME)
        self.recipient_text = _("For {reader}").format(reader=edition.user_name) if is_named else ""
        self.imprint = " · ".join(
            filter(None, (self.number, self.recipient_text, edition.location_name))
        )
        count = len(edition.stories)
        self.story_count_text = ngettext("{count} story", "{count} stories", count).format(
            count=count
        )
        self.leads, self.sections = edition.leads, edition.sections
        self.panels = ((edition.weather,) if edition.weather else ()) + edition.tiles
        self.empty_text = "" if count else _("There is no news today.")
        self.closing_text = _("That is all for today.")
        key = edition.key or f"{edition.user_name} {edition.number} {edition.built_at}"
        self.unique_id = uuid.uuid5(uuid.NAMESPACE_OID, ascii(key))

    def get_story_heading(self, story: Story) -> ArticleHeading:
        return self.get_article_heading(story.article_id)

    def get_article_heading(self, article_id: int) -> ArticleHeading:
        render = partial(build_heading, self.articles[article_id])
        return self._fragments.get(("heading", article_id), render)

    def get_fragment(
        self, kind: str, article_id: int, render: Callable[[Article, ArticleHeading], bytes]
    ) -> bytes:
        """Return the output of `render` for `article_id`, cached across users."""
        return self._fragments.get(
            (kind, article_id),
            lambda: render(self.articles[article_id], self.get_article_heading(article_id)),
        )

    def count_stories(self, section: Section) -> int:
        return len(section.stories) + sum(map(self.count_stories, section.sections))
