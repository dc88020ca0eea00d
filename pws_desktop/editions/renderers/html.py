"""Render an edition as one HTML page: a static file, or interactive with ratings."""

from collections.abc import Callable, Mapping
from functools import partial

from pws_desktop.editions.renderers.body import group_blocks
from pws_desktop.editions.renderers.fragment_cache import render_fragment, render_with_slots
from pws_desktop.editions.renderers.grid import build_front_rows, build_section_rows
from pws_desktop.editions.renderers.headings import ArticleHeading, get_continuation
from pws_desktop.editions.renderers.view_model import EditionViewModel
from pws_desktop.formats.articles.etel_xml import to_data_url
from pws_desktop.markup.svg import SVG_MIME_TYPE
from pws_desktop.models.articles import Article, ArticleImage


def render_html(
    view_model: EditionViewModel,
    ratings: Mapping[int, int] | None = None,
    get_image_url: Callable[[int], str] | None = None,
) -> bytes:
    def get_fragment(kind: str, article_id: int) -> bytes:
        if kind == "picture":
            return view_model.get_fragment(kind, article_id, _render_image_url)
        image_url = get_image_url(article_id) if get_image_url else ""
        return view_model.get_fragment(
            kind + image_url, article_id, partial(_render_story, image_url)
        )

    return render_with_slots(
        "edition.html",
        get_fragment,
        view_model=view_model,
        ratings=ratings,
        get_image_url=get_image_url,
        build_front_rows=build_front_rows,
        build_section_rows=build_section_rows,
    )


def _render_story(image_url: str, article: Article, heading: ArticleHeading) -> bytes:
    """Link raster figures under `image_url`, or embed them if it is empty."""

    def get_figure_url(block_index: int, image: ArticleImage) -> str:
        is_linked = image_url and image.mime_type != SVG_MIME_TYPE
        return f"{image_url}?figure={block_index}" if is_linked else to_data_url(image)

    return render_fragment(
        "story.html",
        heading=heading,
        block_groups=group_blocks(article, get_figure_url),
        continuation=get_continuation(article, heading.teaser),
    )


def _render_image_url(article: Article, _heading: ArticleHeading) -> bytes:
    assert article.image is not None
    return to_data_url(article.image).encode()
