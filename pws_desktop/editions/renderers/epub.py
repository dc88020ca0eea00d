"""Render an edition as an EPUB 3 book, with one chapter per story."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from datetime import UTC
from functools import cache, partial

from pws_desktop.editions.renderers.body import group_blocks, is_lead_image, list_body_blocks
from pws_desktop.editions.renderers.fragment_cache import render_fragment, render_with_slots
from pws_desktop.editions.renderers.headings import ArticleHeading
from pws_desktop.editions.renderers.view_model import EditionViewModel
from pws_desktop.models.articles import Article, ArticleImage
from pws_desktop.models.editions import Section, Story

_ZIP_SYSTEM_UNIX = 3
_SUFFIXES = {"image/png": "png", "image/svg+xml": "svg"}


def render_epub(view_model: EditionViewModel) -> bytes:
    book = io.BytesIO()
    # Store uncompressed: images dominate the size, and zlib output varies between builds.
    with zipfile.ZipFile(book, "w") as archive:
        for name, content in _iter_files(view_model):
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = _ZIP_SYSTEM_UNIX, 0o644 << 16
            archive.writestr(entry, content)
    return book.getvalue()


def _iter_files(view_model: EditionViewModel) -> Iterator[tuple[str, bytes]]:
    yield "mimetype", b"application/epub+zip"
    yield "META-INF/container.xml", _render_static_file("container.xml")
    yield "book/book.css", _render_static_file("book.css")
    chapters = {"front": render_fragment("front.xhtml", view_model=view_model)}
    chapters["contents"] = render_fragment("contents.xhtml", view_model=view_model)
    chapters.update(_iter_story_chapters(view_model, view_model.leads))
    chapters.update(_iter_section_chapters(view_model, view_model.sections, "section"))
    chapters["end"] = render_fragment("end.xhtml", view_model=view_model)
    images = {
        _get_image_name(story.article_id, index, image): image
        for story in view_model.edition.stories
        for index, image in _list_images(view_model.articles[story.article_id]).items()
    }
    modified = view_model.edition.built_at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    yield (
        "book/package.opf",
        render_fragment(
            "package.opf",
            view_model=view_model,
            chapters=chapters,
            images=images,
            modified_at=modified,
        ),
    )
    yield from ((f"book/{name}.xhtml", content) for name, content in chapters.items())
    yield from ((f"book/{name}", image.data) for name, image in images.items())


def _iter_section_chapters(
    view_model: EditionViewModel, sections: Sequence[Section], parent_name: str
) -> Iterator[tuple[str, bytes]]:
    for number, section in enumerate(sections, 1):
        name = f"{parent_name}-{number}"
        yield (
            name,
            render_fragment("section.xhtml", view_model=view_model, section=section, name=name),
        )
        yield from _iter_story_chapters(view_model, section.stories)
        yield from _iter_section_chapters(view_model, section.sections, name)


def _iter_story_chapters(
    view_model: EditionViewModel, stories: Sequence[Story]
) -> Iterator[tuple[str, bytes]]:
    def get_fragment(kind: str, article_id: int) -> bytes:
        return view_model.get_fragment(kind, article_id, partial(_render_chapter, article_id))

    for story in stories:
        yield (
            f"story-{story.article_id}",
            render_with_slots("chapter.xhtml", get_fragment, view_model=view_model, story=story),
        )


def _render_chapter(article_id: int, article: Article, heading: ArticleHeading) -> bytes:
    image = _list_images(article).get(None)
    return render_fragment(
        "story.xhtml",
        heading=heading,
        block_groups=group_blocks(article, partial(_get_image_name, article_id)),
        image=image,
        image_url=image and _get_image_name(article_id, None, image),
    )


def _list_images(article: Article) -> dict[int | None, ArticleImage]:
    """Return the figures by block index, and under None the lead image if it is not a figure."""
    blocks = list_body_blocks(article)
    images: dict[int | None, ArticleImage] = {index: b.image for index, b in blocks if b.image}
    if article.image and not any(is_lead_image(article, block) for _index, block in blocks):
        images[None] = article.image
    return images


def _get_image_name(article_id: int, block_index: int | None, image: ArticleImage) -> str:
    stem = f"picture-{article_id}" if block_index is None else f"figure-{article_id}-{block_index}"
    return f"{stem}.{_SUFFIXES.get(image.mime_type, 'jpg')}"


@cache
def _render_static_file(template: str) -> bytes:
    return render_fragment(template)
