"""Stores the entries of a polled feed, and creates pages for the new ones."""

from collections import Counter
from collections.abc import Mapping
from copy import replace
from datetime import datetime

from pws_desktop.archive.pages import PageService
from pws_desktop.feeds.entry_matching import is_inline_entry, match_entries, to_inline_entry
from pws_desktop.feeds.poll_interval import count_entries_to_download
from pws_desktop.models.feeds import EntryDigests, FeedEntry, FeedItem
from pws_desktop.models.pages import NewPage
from pws_desktop.storage.store import Store


def store_entries(
    store: Store,
    page_service: PageService,
    feed_id: int,
    entries: Mapping[EntryDigests, FeedEntry],
    now: datetime,
) -> int:
    """Store `entries`, and return the number of new ones. Call inside a transaction."""
    stored_ids = store.feeds.get_entry_digests(feed_id)
    matched_ids = match_entries(list(entries), stored_ids)
    for digests, entry_id in matched_ids.items():
        if digests not in stored_ids:
            store.feeds.update_entry(entry_id, digests, _clamp_date(entries[digests].item, now))
    new_entries = {
        digests: entry for digests, entry in entries.items() if digests not in matched_ids
    }
    if not new_entries:
        return 0
    items = sorted(
        _assign_unique_urls(store, feed_id, new_entries, now).items(),
        key=lambda pair: pair[1].published_at or now,
        reverse=True,
    )
    download_count = count_entries_to_download([item.published_at for _digests, item in items], now)
    # Oldest first, so that IDs increase with time.
    ranked = list(enumerate(items))[::-1]
    page_ids = page_service.register_pages(
        [
            NewPage(item.url, item.title, item.summary, item.published_at)
            for _rank, (_digests, item) in ranked
        ]
    )
    for page_id, (rank, (digests, item)) in zip(page_ids, ranked, strict=True):
        is_inline, is_recent = is_inline_entry(item.url), rank < download_count
        stored_item = item if is_recent or is_inline else replace(item, content="")
        store.feeds.add_entry(
            feed_id,
            page_id,
            digests,
            stored_item,
            now,
            needs_download=is_recent and not is_inline,
            is_inline=is_inline,
        )
    for domain_id in store.subscriptions.list_domain_ids(feed_id):
        store.pages.add_to_domain(domain_id, page_ids)
    return len(new_entries)


def _assign_unique_urls(
    store: Store, feed_id: int, new_entries: Mapping[EntryDigests, FeedEntry], now: datetime
) -> dict[EntryDigests, FeedItem]:
    keys = [entry.item.url.key for entry in new_entries.values()]
    key_counts = Counter(keys)
    key_counts.update(
        store.feeds.find_existing_keys(feed_id, (entry.item.url for entry in new_entries.values()))
    )
    return {
        digests: _clamp_date(
            entry.item
            if entry.has_link and key_counts[key] == 1
            else to_inline_entry(entry.item, digests),
            now,
        )
        for key, (digests, entry) in zip(keys, new_entries.items(), strict=True)
    }


def _clamp_date(item: FeedItem, now: datetime) -> FeedItem:
    """Clamp a future date to `now`, so that `item` does not stay first in every list."""
    return replace(item, published_at=now) if (item.published_at or now) > now else item
