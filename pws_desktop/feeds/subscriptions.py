"""Adds, edits and removes a user's feed subscriptions, and lists their entries."""

import threading
from collections.abc import Iterable, Sequence
from copy import replace
from datetime import datetime

from msgspec.structs import astuple

from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import ErrorCode, ItemError, PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.progress import Progress
from pws_desktop.core.url import Url
from pws_desktop.feeds.poller import FeedPoller, PollResult
from pws_desktop.models.articles import Location
from pws_desktop.models.changes import Change
from pws_desktop.models.feeds import FeedLink, FeedSubscription, ReceivedEntry, SubscriptionOptions
from pws_desktop.models.http import Response
from pws_desktop.models.page_versions import Resource
from pws_desktop.storage.store import Store
from pws_desktop.text.sanitization import MAX_NAME_LENGTH, sanitize_line
from pws_desktop.users.settings import SettingsService

_MAX_FEED_LINKS_TRIED = 3


class FeedService:
    """Manages one user's feed subscriptions."""

    def __init__(
        self,
        store: Store,
        poller: FeedPoller,
        settings: SettingsService,
        user_id: int,
        clock: Clock,
    ) -> None:
        self._store = store
        self._poller = poller
        self._settings = settings
        self._user_id = user_id
        self._clock = clock

    def list_subscriptions(self) -> list[FeedSubscription]:
        subscriptions = self._store.subscriptions.list_for_user(self._user_id)
        return sorted(subscriptions, key=lambda subscription: subscription.title.casefold())

    def has_subscriptions(self) -> bool:
        return bool(self.list_subscriptions())

    def list_errors(self) -> list[tuple[str, str]]:
        """Return the title and error message of each feed whose last poll failed."""
        return [
            (subscription.title, str(subscription.feed.error))
            for subscription in self.list_subscriptions()
            if subscription.feed.error
        ]

    def list_received_entries(self, since: datetime) -> list[ReceivedEntry]:
        """Return entries, newest first. A page in two of the user's feeds appears twice."""
        return self._store.subscriptions.list_received_entries(self._user_id, since)

    def list_page_ids(self, subscriptions: Iterable[FeedSubscription]) -> list[int]:
        return self._store.feeds.list_page_ids(
            subscription.feed.id for subscription in subscriptions
        )

    def get_by_name(self, text: str) -> FeedSubscription:
        """Return the subscription whose URL, title or site description name is `text`."""
        if subscription := _find_subscription(self.list_subscriptions(), text):
            return subscription
        raise PwsError(_("You have no feed “{name}”.").format(name=text))

    def find_removed(self, text: str) -> FeedSubscription:
        """As `get_by_name`, among the removed subscriptions."""
        removed = self._store.subscriptions.list_removed(self._user_id)
        if subscription := _find_subscription(removed, text):
            return subscription
        raise PwsError(_("“{name}” is not among the recently deleted items.").format(name=text))

    def add(
        self,
        url: Url,
        options: SubscriptionOptions,
        cancel_event: threading.Event,
        *,
        is_user_input: bool = True,
    ) -> FeedSubscription:
        """Subscribe to the feed at `url`, or to the one it links to, if it can be fetched."""
        if is_user_input and url.origin not in self._settings.get_network_policy().allowed_origins:
            self._settings.allow_origins([url])
        url, result = self._resolve_feed(url, cancel_event)
        return self._store_and_subscribe(result.permanent_url or url, "", result, options)

    def add_site(
        self, name: str, options: SubscriptionOptions, progress: Progress
    ) -> FeedSubscription:
        parsed_feed = self._poller.read_site(name, progress)
        assert parsed_feed.home_url is not None
        return self._store_and_subscribe(
            parsed_feed.home_url, parsed_feed.title, PollResult(parsed_feed), options
        )

    def add_without_fetching(
        self, url: Url, home_url: Url | None, options: SubscriptionOptions
    ) -> FeedSubscription | None:
        """Subscribe without fetching `url` or allowing its origin. None if already subscribed."""
        with self._store.write(Change.FEEDS):
            feed_id = self._store.feeds.add(url, home_url=home_url)
            if self._store.subscriptions.find_by_feed(self._user_id, feed_id):
                return None
            return self._upsert_subscription(feed_id, options)

    def update_options(
        self, subscription: FeedSubscription, options: SubscriptionOptions
    ) -> FeedSubscription:
        """Store `options`. Entries are added to a new domain, and stay in the previous one."""
        store, feed = self._store, subscription.feed
        parts = [
            sanitize_line(part, MAX_NAME_LENGTH) for part in astuple(options.location or Location())
        ]
        location = Location(*parts) if any(parts) else None
        options = replace(options, title=sanitize_line(options.title), location=location)
        with store.write(Change.FEEDS):
            if store.subscriptions.find_by_feed(self._user_id, feed.id) is None:
                raise PwsError(_("You have no feed “{name}”.").format(name=subscription.title))
            store.subscriptions.set_options(subscription.id, options)
            if options.domain_id not in (None, subscription.options.domain_id):
                self._add_pages_to_domain(subscription, options.domain_id)
        return replace(subscription, options=options)

    def remove(self, subscription_ids: Sequence[int]) -> None:
        """Soft-delete `subscription_ids`. Their pages remain."""
        with self._store.write(Change.FEEDS):
            self._store.subscriptions.set_removed(subscription_ids, self._clock())

    def restore_subscriptions(self, subscription_ids: Sequence[int]) -> None:
        with self._store.write(Change.FEEDS):
            self._store.subscriptions.set_removed(subscription_ids, None)

    def list_due(self) -> list[FeedSubscription]:
        due_ids = {feed.id for feed in self._store.feeds.list_due(self._clock())}
        return [
            subscription
            for subscription in self.list_subscriptions()
            if subscription.feed.id in due_ids
        ]

    def refresh_feeds(self, subscriptions: Iterable[FeedSubscription]) -> int:
        """Submit a job that polls `subscriptions`, whether due or not."""
        return self._poller.submit([subscription.feed for subscription in subscriptions])

    def find_unsubscribed_feeds(self, page: Resource) -> list[Url]:
        """Return the feed URLs that `page` links to, or [] if the user has any of them."""
        try:
            urls = [feed_link.url for feed_link in self._discover_feed_links(page)]
        except ItemError:
            return []
        subscribed_keys = {subscription.feed.url.key for subscription in self.list_subscriptions()}
        return [] if any(url.key in subscribed_keys for url in urls) else urls

    def _discover_feed_links(self, page: Resource) -> list[FeedLink]:
        from pws_desktop.formats.feeds.autodiscovery import discover_feeds

        return discover_feeds(page)

    def _resolve_feed(self, url: Url, cancel_event: threading.Event) -> tuple[Url, PollResult]:
        known_feed = self._store.feeds.find_by_url(url)
        response = self._poller.fetch_feed(url, known_feed, cancel_event)
        try:
            return url, self._poller.parse_response(response, known_feed)
        except ItemError as error:
            if error.info.code is not ErrorCode.NOT_A_FEED:
                raise
            return self._resolve_linked_feed(response, error, cancel_event)

    def _resolve_linked_feed(
        self, page: Response, original_error: ItemError, cancel_event: threading.Event
    ) -> tuple[Url, PollResult]:
        feed_links = self._discover_feed_links(Resource(page.url, page.content_type, page.body))
        feed_links = [feed_link for feed_link in feed_links if feed_link.url != page.url]
        errors = []
        for feed_link in feed_links[:_MAX_FEED_LINKS_TRIED]:
            known_feed = self._store.feeds.find_by_url(feed_link.url)
            try:
                response = self._poller.fetch_feed(feed_link.url, known_feed, cancel_event)
                return feed_link.url, self._poller.parse_response(response, known_feed)
            except ItemError as error:
                errors.append(error.info)
        if not errors:
            raise original_error
        message = _("This is a web page, and its feed at {url} failed: {cause}")
        raise PwsError(message.format(url=feed_links[0].url, cause=errors[0]))

    def _store_and_subscribe(
        self, url: Url, site: str, result: PollResult, options: SubscriptionOptions
    ) -> FeedSubscription:
        feeds = self._store.feeds
        with self._store.write(Change.FEEDS):
            feed_id = feeds.add(url, site)
            if feed := feeds.get(feed_id):
                self._poller.record_result(feed, result)
            return self._upsert_subscription(feed_id, options)

    def _upsert_subscription(self, feed_id: int, options: SubscriptionOptions) -> FeedSubscription:
        """Subscribe to `feed_id`. An existing subscription takes only the `options` that
        are set.
        """
        store, user_id = self._store, self._user_id
        subscription = store.subscriptions.find_by_feed(user_id, feed_id)
        if subscription is None:
            feed = store.feeds.get(feed_id)
            assert feed is not None
            first_entry_id = store.feeds.get_first_current_entry_id(feed)
            subscription_id = store.subscriptions.add(
                user_id, feed_id, first_entry_id, self._clock()
            )
            subscription = FeedSubscription(subscription_id, feed, SubscriptionOptions())
        old_options = subscription.options
        merged_options = SubscriptionOptions(
            options.title or old_options.title,
            options.domain_id or old_options.domain_id,
            options.location or old_options.location,
            options.is_must_read or old_options.is_must_read,
        )
        return (
            subscription
            if merged_options == old_options
            else self.update_options(subscription, merged_options)
        )

    def _add_pages_to_domain(self, subscription: FeedSubscription, domain_id: int | None) -> None:
        first_entry_id = self._store.subscriptions.get_first_entry_id(subscription.id)
        if domain_id and (
            page_ids := self._store.feeds.list_page_ids([subscription.feed.id], first_entry_id)
        ):
            with self._store.write(Change.PAGES):
                self._store.pages.add_to_domain(domain_id, page_ids)


def _find_subscription(subscriptions: list[FeedSubscription], text: str) -> FeedSubscription | None:
    url = Url.try_parse(text) or Url.try_parse("https://" + text)
    found = [
        subscription
        for subscription in subscriptions
        if url and subscription.feed.url.key == url.key
    ] or [
        subscription
        for subscription in subscriptions
        if text.casefold() in map(str.casefold, _iter_names(subscription))
    ]
    if len(found) > 1:
        raise PwsError(_("Several feeds are called “{name}”: give its address.").format(name=text))
    return next(iter(found), None)


def _iter_names(subscription: FeedSubscription) -> Iterable[str]:
    return filter(None, (subscription.title, subscription.feed.title, subscription.feed.site))
