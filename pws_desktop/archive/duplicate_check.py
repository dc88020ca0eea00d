"""Compares a page with its duplicate candidates. Runs in a worker process."""

from collections.abc import Mapping
from functools import cache

from pws_desktop.archive.tree_inclusion import is_duplicate_pair
from pws_desktop.markup.content_tree import build_content_tree
from pws_desktop.models.page_versions import Resource
from pws_desktop.text.tokenizer import tokenize_stems

# A page's body and its main text.
PageContent = tuple[Resource, str]

# Half the minimum size ratio of an excerpt, because a content tree also counts elements. This
# avoids parsing a site's index page for each page that it lists.
_MIN_WORD_COUNT_RATIO = 0.15


def find_duplicates(content: PageContent, candidates: Mapping[int, PageContent]) -> list[int]:
    """Return the IDs of the `candidates` that are duplicates of `content`."""
    get_content_tree, word_count = (
        cache(lambda: build_content_tree(*content)),
        len(tokenize_stems(content[1])),
    )
    duplicate_ids = []
    for page_id, candidate in candidates.items():
        smaller_count, larger_count = sorted((word_count, len(tokenize_stems(candidate[1]))))
        if smaller_count >= _MIN_WORD_COUNT_RATIO * larger_count and is_duplicate_pair(
            get_content_tree(), build_content_tree(*candidate)
        ):
            duplicate_ids.append(page_id)
    return duplicate_ids
