"""Matches a feed's entries against stored ones, and gives each entry a unique page URL.

No single field identifies an entry: feeds reuse GUIDs, share links, and change both arbitrarily.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from copy import replace
from hashlib import blake2b

from pws_desktop.core.url import Url
from pws_desktop.models.feeds import EntryDigests, FeedEntry, FeedItem

_INLINE_ENTRY_FRAGMENT = re.compile(r"#!entry-[0-9a-f]+$")


def index_by_digests(entries: Sequence[FeedEntry]) -> dict[EntryDigests, FeedEntry]:
    """Key `entries` by their digests, in feed order, omitting exact repeats."""
    links = [f"{entry.item.url.key}#{entry.item.url.fragment}" for entry in entries]
    link_counts = Counter(links)
    entries_by_digests: dict[EntryDigests, FeedEntry] = {}
    for entry, link in zip(entries, links, strict=True):
        item = entry.item
        has_unique_link = entry.has_link and link_counts[link] == 1
        guid = entry.guid or (link if has_unique_link else f"{item.title}\n{item.summary}")
        title_date = f"{item.title}\n{item.published_at}"
        entries_by_digests.setdefault(
            EntryDigests(_hash_text(guid), _hash_text(link), _hash_text(title_date)), entry
        )
    return entries_by_digests


def match_entries(
    current_digests: Sequence[EntryDigests], stored_ids: Mapping[EntryDigests, int]
) -> dict[EntryDigests, int]:
    """Map each of `current_digests` to a stored entry ID if two of the three digests match."""
    matched_ids = {
        digests: stored_ids[digests] for digests in current_digests if digests in stored_ids
    }
    if len(matched_ids) == len(current_digests):
        return matched_ids
    unmatched_ids = {
        digests: entry_id for digests, entry_id in stored_ids.items() if digests not in matched_ids
    }
    for first_field, second_field in (
        ("guid_digest", "link_digest"),
        ("link_digest", "title_date_digest"),
        ("guid_digest", "title_date_digest"),
    ):
        pair_counts = Counter(
            (getattr(digests, first_field), getattr(digests, second_field))
            for digests in current_digests
        )
        stored_by_pair = {
            (getattr(digests, first_field), getattr(digests, second_field)): digests
            for digests in unmatched_ids
        }
        for digests in current_digests:
            pair = getattr(digests, first_field), getattr(digests, second_field)
            if digests not in matched_ids and pair_counts[pair] == 1 and pair in stored_by_pair:
                matched_ids[digests] = unmatched_ids.pop(stored_by_pair[pair])
    return matched_ids


def to_inline_entry(item: FeedItem, digests: EntryDigests) -> FeedItem:
    """Return `item` with a fragment that makes its shared link a distinct page URL."""
    # This text is part of stored URLs, so it must not follow the names in the code.
    identity = (
        f"Marks(guid={digests.guid_digest}, link={digests.link_digest},"
        f" face={digests.title_date_digest})"
    )
    entry_hash = _hash_text(identity) & 0xFFFF_FFFF_FFFF
    href = f"{item.url.without_fragment}#!entry-{entry_hash:x}"
    return replace(item, url=Url(href, href))


def is_inline_entry(url: Url) -> bool:
    """Return whether `url` is that of an entry that shares its page with other entries."""
    return bool(_INLINE_ENTRY_FRAGMENT.search(url.href))


def _hash_text(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)
