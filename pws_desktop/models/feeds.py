"""Feeds, their entries and subscriptions."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from pws_desktop.core.errors import ErrorInfo
from pws_desktop.core.url import Url
from pws_desktop.models.articles import Location
from pws_desktop.models.import_export import FolderPath


@dataclass(frozen=True, slots=True)
class FeedItem:
    """An entry's content. `summary` is plain text; `content` is unsanitized markup."""

    url: Url
    title: str
    summary: str = ""
    content: str = ""
    author: str = ""
    published_at: datetime | None = None
    keywords: tuple[str, ...] = ()
    image_url: Url | None = None


@dataclass(frozen=True, slots=True)
class ReceivedEntry:
    """A feed entry as received by one user through one subscription."""

    page_id: int
    feed_id: int
    feed_title: str
    seen_at: datetime
    published_at: datetime | None
    is_must_read: bool
    location: Location | None


@dataclass(frozen=True, slots=True)
class FeedEntry:
    """A parsed entry. If `has_link` is false, `item` has the feed's URL."""

    item: FeedItem
    guid: str = ""
    has_link: bool = True


@dataclass(frozen=True, slots=True)
class ParsedFeed:
    """A parsed feed. If `error` is set, `entries` are those before the malformed part."""

    title: str
    entries: tuple[FeedEntry, ...]
    home_url: Url | None = None
    error: ErrorInfo | None = None


@dataclass(frozen=True, slots=True)
class EntryDigests:
    """Digests that identify a feed entry across polls."""

    guid_digest: int
    link_digest: int
    title_date_digest: int


@dataclass(frozen=True, slots=True)
class Feed:
    """A feed shared by its subscribers. `site` names a site description used as a feed."""

    id: int
    url: Url
    site: str
    title: str
    home_url: Url | None
    etag: str
    last_modified: str
    digest: bytes
    # Number of entries at the last poll.
    entry_count: int
    interval: timedelta | None
    checked_at: datetime | None
    due_at: datetime | None
    last_entry_at: datetime | None
    error: ErrorInfo | None
    failure_count: int


@dataclass(frozen=True, slots=True)
class SubscriptionOptions:
    """A user's options for a feed. An empty `title` means the feed's own title."""

    title: str = ""
    domain_id: int | None = None
    location: Location | None = None
    is_must_read: bool = False


@dataclass(frozen=True, slots=True)
class FeedSubscription:
    id: int
    feed: Feed
    options: SubscriptionOptions

    @property
    def title(self) -> str:
        return self.options.title or self.feed.title or self.feed.site or str(self.feed.url)


@dataclass(frozen=True, slots=True)
class FeedLink:
    """A feed that a page links to."""

    url: Url
    title: str = ""


@dataclass(frozen=True, slots=True)
class OpmlEntry:
    """A feed in an OPML file."""

    url: Url
    options: SubscriptionOptions
    folder: FolderPath = ()
    home_url: Url | None = None


def parse_feed_url(text: str) -> Url:
    """Parse user-entered `text` as a URL, accepting the legacy `feed:` scheme."""
    text = text.strip()
    if text.lower().startswith("feed:"):
        text = text[len("feed:") :]
        text = "http:" + text if text.startswith("//") else text
    return Url.from_user_input(text)
