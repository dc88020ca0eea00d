"""Pure functions that select and order the stories of an edition."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from pws_desktop.core.i18n import _
from pws_desktop.editions.deduplication import group_duplicates
from pws_desktop.editions.inverted_index import StoryCandidate, assign_sections
from pws_desktop.models.articles import DEFAULT_WEIGHT, FRONT_PAGE_WEIGHT
from pws_desktop.models.editions import Story
from pws_desktop.models.locations import UserLocation

_HALF_LIFE = timedelta(days=1.5)
# The fraction of a story's score that remains after its freshness has fully decayed.
_MIN_FRESHNESS = 0.6
# A new feed's old entries should only fill the slots that recent news leaves empty.
_BACKLOG_AGE, _BACKLOG_PENALTY = timedelta(days=90), 0.8
_LOCAL_BONUS, _DUPLICATE_BONUS, _MAX_DUPLICATE_BONUSES = 0.2, 0.1, 3
# Each selected story of a source multiplies the score of its next story by this factor.
_SOURCE_DECAY = 0.93
_MAX_SOURCE_SHARE = 1 / 3
_MAX_LEADS, _STORIES_PER_LEAD = 4, 4


@dataclass(frozen=True, slots=True)
class SelectedStory:
    """`group` holds the story's own candidate, followed by its duplicates."""

    story: Story
    group: tuple[StoryCandidate, ...]


def select_stories(
    candidates: Sequence[StoryCandidate],
    published: Sequence[StoryCandidate],
    domains: Mapping[tuple[str, ...], Sequence[str]],
    location: UserLocation,
    story_count: int,
) -> list[SelectedStory]:
    """Return the stories in display order, excluding duplicates of `published` ones."""
    if not candidates:
        return []
    sections, local_ids = assign_sections(candidates, domains, location)
    newest = max(candidate.published_at for candidate in candidates)

    def score_candidate(candidate: StoryCandidate) -> float:
        freshness: float = _MIN_FRESHNESS + (1 - _MIN_FRESHNESS) * 0.5 ** (
            (newest - candidate.published_at) / _HALF_LIFE
        )
        freshness *= 1 - _BACKLOG_PENALTY * min((newest - candidate.published_at) / _BACKLOG_AGE, 1)
        weight = 1 + (candidate.article.weight - DEFAULT_WEIGHT) / 100
        return (
            candidate.interest
            * freshness
            * weight
            * (1 + _LOCAL_BONUS * (candidate.page_id in local_ids))
        )

    ranked = sorted(
        candidates,
        key=lambda candidate: (
            not _is_forced(candidate),
            not candidate.article.body,
            -score_candidate(candidate),
            candidate.page_id,
        ),
    )
    published_ids = {candidate.page_id for candidate in published}
    groups = {
        members[0].page_id: members
        for members in group_duplicates([*published, *ranked])
        if members[0].page_id not in published_ids
    }
    scores = {
        page_id: max(map(score_candidate, group))
        * (1 + _DUPLICATE_BONUS * min(len(group) - 1, _MAX_DUPLICATE_BONUSES))
        for page_id, group in groups.items()
    }
    selected = _select_candidates([group[0] for group in groups.values()], scores, story_count)
    leads = _select_leads(selected)
    paths = {
        candidate.page_id: sections.get(candidate.page_id) or (candidate.source_name or _("News"),)
        for candidate in selected
    }
    return [
        SelectedStory(
            Story(
                candidate.article_id,
                candidate.page_id,
                paths[candidate.page_id],
                candidate in leads,
                tuple(
                    (other.article.publisher or other.source_name, other.article.url)
                    for other in groups[candidate.page_id][1:]
                ),
            ),
            tuple(groups[candidate.page_id]),
        )
        for candidate in [
            *leads,
            *_sort_by_section(
                [candidate for candidate in selected if candidate not in leads], paths
            ),
        ]
    ]


def _is_forced(candidate: StoryCandidate) -> bool:
    return candidate.is_must_read or candidate.article.weight >= FRONT_PAGE_WEIGHT


def _select_candidates(
    candidates: Sequence[StoryCandidate], scores: Mapping[int, float], story_count: int
) -> list[StoryCandidate]:
    """Select forced stories by weight, then the best ones, with a cap per source."""
    forced = sorted(
        filter(_is_forced, candidates),
        key=lambda item: (-item.article.weight, -scores[item.page_id]),
    )
    selected = forced[:story_count]
    count_by_source = Counter(candidate.source for candidate in selected)
    max_per_source = math.ceil(
        story_count
        * max(_MAX_SOURCE_SHARE, 1 / max(len({candidate.source for candidate in candidates}), 1))
    )
    remaining = {
        candidate.page_id: candidate for candidate in candidates if not _is_forced(candidate)
    }
    while len(selected) < story_count and (
        eligible := [
            item for item in remaining.values() if count_by_source[item.source] < max_per_source
        ]
    ):
        best = max(
            eligible,
            key=lambda candidate: (
                scores[candidate.page_id] * _SOURCE_DECAY ** count_by_source[candidate.source]
            ),
        )
        selected.append(remaining.pop(best.page_id))
        count_by_source[best.source] += 1
    return selected


def _select_leads(selected: Sequence[StoryCandidate]) -> list[StoryCandidate]:
    """Select stories with a forcing weight, then the first of each source."""
    lead_count = min(math.ceil(len(selected) / _STORIES_PER_LEAD), _MAX_LEADS)
    forced = [candidate for candidate in selected if candidate.article.weight >= FRONT_PAGE_WEIGHT]
    first_ids = {candidate.source: candidate.page_id for candidate in reversed(selected)}.values()
    others = sorted(
        selected[len(forced) :], key=lambda candidate: candidate.page_id not in first_ids
    )
    return [*forced, *others][: max(lead_count, len(forced))]


def _sort_by_section(
    stories: Sequence[StoryCandidate], paths: Mapping[int, tuple[str, ...]]
) -> list[StoryCandidate]:
    """Order sections by their best story, each with its stories before its sub-sections."""
    section_order: dict[tuple[str, ...], int] = {}

    def get_sort_key(path: tuple[str, ...]) -> list[int]:
        return [
            section_order.setdefault(path[:end], len(section_order))
            for end in range(1, len(path) + 1)
        ]

    sort_keys = {candidate.page_id: get_sort_key(paths[candidate.page_id]) for candidate in stories}
    return sorted(stories, key=lambda candidate: sort_keys[candidate.page_id])
