"""Finds the images that belong to a page's main text, with their captions."""

import base64
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pws_desktop.markup.blocks import Element, PageLayout
from pws_desktop.markup.element_roles import get_role_mask
from pws_desktop.markup.inline_text import detach_nodes
from pws_desktop.markup.srcset import rewrite_srcset

_MAX_IMAGE_COUNT = 500
_MAX_ICON_SIDE = 64
_MAX_SVG_LENGTH = 500_000
_MAX_CAPTION_LENGTH = 1000
# Next to an image, more text than this is a teaser, unless it is marked as a caption.
_MAX_UNMARKED_CAPTION_LENGTH = 200
_MIN_CONTAINER_SHARE = 0.5
_CAPTION_ROLE = get_role_mask("caption")
_BOILERPLATE_ROLES = get_role_mask(
    *("navigation", "nav_landmark", "footer", "sidebar", "related", "sharing", "promotion"),
    *("advert", "dialog", "consent", "comment", "author"),
)
_DECORATION_NAME = re.compile(r"(?<![a-z])(?:avatar|emoji|icon|logo|smilie)s?(?![a-z])", re.I)
_IMAGE_LINK = re.compile(r"\.(?:jpe?g|png|webp|gif|svg)|^#", re.IGNORECASE)
_PIXELS = re.compile(r"\s*(\d{1,5})(?:\.\d*)?(?:px)?\s*")


@dataclass(frozen=True, slots=True)
class Figure:
    """An `img` element, which precedes the block at `block_index`."""

    image: LexborNode
    block_index: int
    caption_indexes: tuple[int, ...]


def get_image_reference(image: LexborNode) -> str:
    """Return the URL reference of the `img` element `image`, skipping lazy-loading placeholders."""
    attributes = image.attributes
    srcset = attributes.get("data-srcset") or attributes.get("srcset") or ""
    references = [attributes.get(name) for name in ("data-src", "data-lazy-src", "src")]
    references += rewrite_srcset(srcset, str).split()[:1]
    remote_references = (text for text in references if text and not text.startswith("data:"))
    return next(remote_references, attributes.get("src") or "")


def convert_svg_to_images(tree: LexborHTMLParser) -> None:
    """Replace each inline SVG drawing with an `img` element, and remove SVG icons."""
    drawings = [node for node in tree.tags("svg") if node.parent and node.parent.tag != "svg"]
    for drawing in drawings[:_MAX_IMAGE_COUNT]:
        is_figure = drawing.parent is not None and drawing.parent.tag == "figure"
        sizes = _parse_sizes(drawing)
        is_large = min(sizes) > _MAX_ICON_SIDE if sizes else drawing.css_first("text") is not None
        if (is_figure or is_large) and len(source := drawing.html or "") <= _MAX_SVG_LENGTH:
            # Unlike HTML, an SVG file needs its namespaces, and has no named entities.
            for name, uri in (("xmlns", "2000/svg"), ("xmlns:xlink", "1999/xlink")):
                if f" {name}=" not in source.partition(">")[0]:
                    source = f'<svg {name}="http://www.w3.org/{uri}"{source[4:]}'
            data = base64.b64encode(source.replace("&nbsp;", "\xa0").encode()).decode()
            image = tree.create_node("img")
            image.attrs["src"] = f"data:image/svg+xml;base64,{data}"
            drawing.insert_before(image)
    detach_nodes(drawings)


def find_main_figures(layout: PageLayout, is_selected: Sequence[bool]) -> list[Figure]:
    """Return the images, other than icons and teasers, among the blocks that are selected."""
    if not layout.blocks:
        return []
    nodes = list(layout.elements[0].node.traverse(include_text=True))
    positions = {node.mem_id: position for position, node in enumerate(nodes)}
    block_positions = [positions.get(block.nodes[0].mem_id, 0) for block in layout.blocks]
    indexes_by_id = {element.node.mem_id: index for index, element in enumerate(layout.elements)}
    lengths = [len(block.text) for block in layout.blocks]
    offsets = [0, *accumulate(lengths)]
    selected_offsets = [0, *accumulate(map(int.__mul__, lengths, is_selected, strict=True))]
    figures = []
    for image in [node for node in nodes if node.tag == "img"][:_MAX_IMAGE_COUNT]:
        owner_index = _find_owner_index(image, indexes_by_id)
        if owner_index is None or _is_decoration(image):
            continue
        wrappers: list[Element] = []
        for container in layout.iter_ancestors(owner_index):
            selected_length = selected_offsets[container.end] - selected_offsets[container.start]
            is_wrapper = container.tag == "figure" or container.roles & _CAPTION_ROLE
            if selected_length and not is_wrapper:
                break
            wrappers.append(container)
        length = offsets[container.end] - offsets[container.start]
        if selected_length < _MIN_CONTAINER_SHARE * length or any(
            wrapper.roles & _BOILERPLATE_ROLES for wrapper in wrappers
        ):
            continue
        captions = _find_caption_indexes(layout, wrappers)
        if captions is not None:
            block_index = bisect_left(block_positions, positions[image.mem_id])
            figures.append(Figure(image, block_index, captions))
    return figures


def is_caption(layout: PageLayout, block_index: int) -> bool:
    block = layout.blocks[block_index]
    ancestors = islice(layout.iter_ancestors(block.element_index), 3)
    return len(block.text) < _MAX_CAPTION_LENGTH and any(
        element.roles & _CAPTION_ROLE and element.end - element.start <= 4 for element in ancestors
    )


def _find_caption_indexes(layout: PageLayout, wrappers: list[Element]) -> tuple[int, ...] | None:
    """Return the caption blocks in the innermost of `wrappers` with text, or None for a teaser."""
    wrapper = next((element for element in wrappers if element.end > element.start), None)
    if wrapper is None:
        return ()
    indexes = range(wrapper.start, wrapper.end)
    if captions := tuple(index for index in indexes[:10] if is_caption(layout, index)):
        return captions
    blocks = layout.blocks[wrapper.start : wrapper.end]
    if wrapper.tag == "figure":
        return ()
    is_short = sum(len(block.text) for block in blocks) <= _MAX_UNMARKED_CAPTION_LENGTH
    return () if is_short and not any(block.link_length for block in blocks) else None


def _find_owner_index(image: LexborNode, indexes_by_id: dict[int, int]) -> int | None:
    """Return the index of the element that holds `image`, or None if it links to another page."""
    for ancestor in iter_ancestors(image):
        href = ancestor.attrs.get("href") if ancestor.tag == "a" else None
        if href and not _IMAGE_LINK.search(href):
            is_in_figure = any(node.tag == "figure" for node in iter_ancestors(ancestor))
            if not is_in_figure:
                return None
        if ancestor.mem_id in indexes_by_id:
            return indexes_by_id[ancestor.mem_id]
    return None


def iter_ancestors(node: LexborNode) -> Iterator[LexborNode]:
    while (parent := node.parent) is not None:
        yield (node := parent)


def _is_decoration(image: LexborNode) -> bool:
    is_lazy = "data-src" in image.attributes
    is_small = any(size <= _MAX_ICON_SIDE and not is_lazy for size in _parse_sizes(image))
    return is_small or bool(_DECORATION_NAME.search(image.attrs.get("class") or ""))


def _parse_sizes(node: LexborNode) -> list[int]:
    matches = (_PIXELS.fullmatch(node.attrs.get(name) or "") for name in ("width", "height"))
    return [int(match[1]) for match in matches if match]
