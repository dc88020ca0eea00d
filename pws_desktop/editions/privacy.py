"""Remove keys from an edition, and from a delivered one also content from behind a login."""

import html
from collections.abc import Iterable
from copy import replace
from dataclasses import dataclass

from markupsafe import escape

from pws_desktop.core.i18n import ngettext
from pws_desktop.core.url import Url
from pws_desktop.models.articles import PLACEHOLDER_ORIGIN
from pws_desktop.models.editions import Edition, Story, TileSnapshot
from pws_desktop.models.page_versions import VersionSource
from pws_desktop.models.watches import WatchSourceKind
from pws_desktop.scraping.known_secrets import load_redactor
from pws_desktop.scraping.login_content import LoginContent
from pws_desktop.scraping.redaction import Redactor, minimize_url
from pws_desktop.storage.store import Store

# An alert truncates a row's name, so a title is matched by its start.
_TITLE_PREFIX_LENGTH = 30


@dataclass(frozen=True, slots=True)
class PrivacyFilter:
    store: Store
    login_content: LoginContent

    def load_redactor(self) -> Redactor:
        return load_redactor(self.store)

    def remove_login_content(self, edition: Edition) -> Edition:
        """Return the part of `edition` that is known to be public, with a note on the rest."""
        page_ids = self.login_content.find_page_ids()
        pages = self.store.pages.get_many(page_ids)
        url_keys = {page.url.key for page in pages}
        titles = {page.display_title[:_TITLE_PREFIX_LENGTH] for page in pages}
        public_ids = self.login_content.find_public_watch_ids()
        watches = self.store.watches.list_for_user(None)
        boards = (
            board
            for user_id in self.store.users.get_ids_by_name().values()
            for board in self.store.boards.list_for_user(user_id).values()
        )
        has_panels = edition.tiles or edition.weather
        tiles = [tile for board in boards for tile in board.tiles] if has_panels else []

        def is_public(watch_id: int, text: str) -> bool:
            return watch_id in public_ids and (
                all(source.kind is WatchSourceKind.SITE for source in watches[watch_id].sources)
                # A domain or a saved search lists the titles of kept pages.
                or not any(title in text for title in titles)
            )

        def is_public_panel(panel: TileSnapshot) -> bool:
            # A panel records only its watch's name. Its tile may join in other watches.
            ids = {key for key, watch in watches.items() if watch.name == panel.title}
            ids |= {key for tile in tiles if tile.watch_id in ids for key in tile.watch_ids}
            return bool(ids) and all(is_public(key, html.unescape(panel.html)) for key in ids)

        weather = edition.weather
        public = replace(
            edition,
            stories=tuple(
                replace(story, other_sources=_exclude_links(story.other_sources, url_keys))
                for story in edition.stories
                if story.page_id not in page_ids and self._has_public_source(story)
            ),
            alerts=tuple(a for a in edition.alerts if is_public(a.watch_id, "\n".join(a.lines))),
            tiles=tuple(filter(is_public_panel, edition.tiles)),
            weather=weather if weather and is_public_panel(weather) else None,
        )
        if count := _count_items(edition) - _count_items(public):
            note = ngettext(
                "{count} item may be from behind a login, and is only shown in the app.",
                "{count} items may be from behind a login, and are only shown in the app.",
                count,
            )
            return replace(public, notes=(*public.notes, note.format(count=count)))
        return public

    def _has_public_source(self, story: Story) -> bool:
        versions = self.store.page_versions.list_for_page(story.page_id)
        if not versions:
            # An article outlives its version, whose source is then unknown.
            is_present = bool(self.store.pages.get_many([story.page_id]))
            return is_present and not self.store.editions.get_article_version_id(story.article_id)
        # An archive does not say whether its maker was logged in. Article files are for editions.
        return not any(
            version.source is VersionSource.CAPTURED
            or (
                version.source is VersionSource.IMPORTED
                and version.url.origin != PLACEHOLDER_ORIGIN
            )
            for version in versions
        )


def redact_edition(edition: Edition, redactor: Redactor) -> Edition:
    minimized = replace(
        edition,
        alerts=tuple(
            replace(a, url=minimize_url(a.url), unsent_deliveries=()) for a in edition.alerts
        ),
        tiles=tuple(map(_minimize_link, edition.tiles)),
    )
    return redactor.redact_value(minimized)


def _minimize_link(panel: TileSnapshot) -> TileSnapshot:
    link = minimize_url(panel.link)
    markup = panel.html.replace(f'href="{escape(panel.link)}"', f'href="{escape(link)}"')
    return replace(panel, link=link, html=markup)


def _exclude_links(
    links: Iterable[tuple[str, str]], url_keys: set[str]
) -> tuple[tuple[str, str], ...]:
    return tuple(
        link for link in links if not ((url := Url.try_parse(link[1])) and url.key in url_keys)
    )


def _count_items(edition: Edition) -> int:
    return len(edition.stories) + len(edition.alerts) + len(edition.tiles) + bool(edition.weather)
