"""Prepare an article's body for the HTML and EPUB templates."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby

from pws_desktop.editions.renderers.headings import sanitize_url
from pws_desktop.models.articles import Article, ArticleImage, BlockKind, TextBlock

# The lead image replaces an equal photo among this many blocks. A lead image is cropped, so a
# drawing also stays in the body.
_HEAD_BLOCK_COUNT = 2


@dataclass(frozen=True, slots=True)
class BodyBlock:
    """`url` is a loaded figure's source, or the link of a figure that is missing."""

    block: TextBlock
    url: str
    is_lead_image: bool


def list_body_blocks(article: Article) -> list[tuple[int, TextBlock]]:
    """Return the blocks with their indexes, without an opening photo that is the lead image."""
    lead_image = article.image
    if lead_image is None or lead_image.mime_type != "image/jpeg":
        return list(enumerate(article.body))
    return [
        (index, block)
        for index, block in enumerate(article.body)
        if index >= _HEAD_BLOCK_COUNT
        or not is_lead_image(article, block)
        or block.text not in ("", lead_image.caption)
    ]


def is_lead_image(article: Article, block: TextBlock) -> bool:
    return bool(article.image and block.image and block.image.data == article.image.data)


def group_blocks(
    article: Article, get_figure_url: Callable[[int, ArticleImage], str]
) -> list[tuple[BlockKind, list[BodyBlock]]]:
    """Group consecutive blocks of one kind, so that items form a list."""
    entries = (
        BodyBlock(
            block,
            get_figure_url(index, block.image) if block.image else sanitize_url(block.image_url),
            is_lead_image(article, block),
        )
        for index, block in list_body_blocks(article)
    )
    return [(kind, list(group)) for kind, group in groupby(entries, lambda entry: entry.block.kind)]
