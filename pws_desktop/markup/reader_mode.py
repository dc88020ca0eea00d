"""Reader mode: prunes a page's own markup to its main text and figures, and sanitizes it."""

from collections import Counter
from collections.abc import Mapping
from itertools import accumulate

import nh3
from markupsafe import Markup
from selectolax.lexbor import LexborNode

from pws_desktop.markup.blocks import HEADING_TAGS, PageLayout, split_blocks
from pws_desktop.markup.composition import inline_frames, parse_composed_html
from pws_desktop.markup.encoding import decode_resource
from pws_desktop.markup.figures import (
    Figure,
    convert_svg_to_images,
    find_main_figures,
    iter_ancestors,
)
from pws_desktop.markup.inline_text import detach_nodes
from pws_desktop.markup.main_content import select_main_content
from pws_desktop.markup.page_metadata import read_page_metadata
from pws_desktop.models.page_versions import Resource

_ALLOWED_TAGS = {
    *HEADING_TAGS,
    *("p", "ul", "ol", "dl", "blockquote", "table"),
    *("div", "section", "header", "footer", "aside", "br", "hr", "li", "dt", "dd", "a", "base"),
    *("pre", "code", "kbd", "samp", "var", "i", "b", "em", "strong", "u", "sub", "sup", "del"),
    *("img", "picture", "source", "figure", "figcaption", "span", "ruby", "rt", "rp"),
    *("caption", "thead", "tbody", "tr", "td", "th"),
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mfrac", "msqrt", "mroot", "msup", "msub"),
    *("msubsup", "mover", "munder", "munderover", "mtable", "mtr", "mtd", "mstyle", "semantics"),
}
_ALLOWED_ATTRIBUTES = {
    "*": {"id", "dir", "lang", "href", "colspan", "rowspan", "start"},
    "a": {"name"},
    "img": {"src", "srcset", "sizes", "alt", "width"},
    "math": {"display"},
    "source": {"srcset", "sizes", "media", "type"},
}
# Sanitizing would unwrap these blocks, and join their text to their neighbors'.
_UNWRAPPED_TAGS = {"article", "main", "nav", "address", "center", "summary", "button", "label"}


def extract_article_html(page: Resource, frames: Mapping[str, Resource] | None = None) -> Markup:
    """Return the main text of `page` as sanitized HTML, which is empty if there is none."""
    tree = parse_composed_html(decode_resource(page))
    metadata = read_page_metadata(tree, page.url)
    tree = inline_frames(tree, page.url, frames or {})
    base_tag = tree.css_first("base[href]")
    header = Markup(base_tag.html if base_tag else "")
    convert_svg_to_images(tree)
    layout = split_blocks(tree, keep_markup=True)
    is_selected = select_main_content(layout, metadata).is_main_text
    if not any(is_selected):
        return Markup()
    figures = find_main_figures(layout, is_selected)
    for figure in figures:
        for index in figure.caption_indexes:
            is_selected[index] = True
        # An image that was not saved then takes no space.
        figure.image.attrs["alt"] = figure.image.attrs.get("alt") or ""
    if (headline_index := _find_headline(layout, metadata.title)) is not None:
        header += Markup("<h1>{}</h1>").format(layout.blocks[headline_index].text)
        is_selected[headline_index] = False
    clean_html = nh3.clean(
        f"{header}{_prune_to_selection(layout, is_selected, figures)}",
        tags=_ALLOWED_TAGS,
        attributes=_ALLOWED_ATTRIBUTES,
        url_schemes={*nh3.ALLOWED_URL_SCHEMES, "data"},
        attribute_filter=_drop_data_links,
        # Lazy-loaded images have their URLs in these attributes.
        generic_attribute_prefixes={"data-"},
    )
    return Markup(clean_html)


def _drop_data_links(_tag: str, attribute: str, value: str) -> str | None:
    scheme = "".join(value.lower().split()).partition("/")[0]
    return None if attribute == "href" and "data:" in scheme else value


def _find_headline(layout: PageLayout, title: str) -> int | None:
    """Return the index of the first heading that `title` contains."""
    for index, block in enumerate(layout.blocks):
        is_heading = layout.elements[block.element_index].tag in {"h1", "h2"}
        if is_heading and 3 * len(block.text) > len(title) and block.text in title:
            return index
    return None


def _prune_to_selection(layout: PageLayout, is_selected: list[bool], figures: list[Figure]) -> str:
    """Return the HTML of the innermost element around the selection, without anything else."""
    # For each node, the number of figures that it is or contains.
    figure_counts = Counter(
        node.mem_id for figure in figures for node in (figure.image, *iter_ancestors(figure.image))
    )
    counts = [0, *accumulate(is_selected)]
    totals = counts[-1], len(figures)
    root, removed_nodes = layout.elements[0], []
    for element in layout.elements:
        selected_count = counts[element.end] - counts[element.start]
        if not selected_count and element.tag != "hr":
            removed_nodes.append(element.node)
        elif element.tag in _UNWRAPPED_TAGS:
            element.node.insert_after(" ")
        has_everything = (selected_count, figure_counts[element.node.mem_id]) == totals
        if has_everything and element.tag not in {"tr", "tbody", "li"}:
            root = element
    for block, is_kept in zip(layout.blocks, is_selected, strict=True):
        removed_nodes += [] if is_kept else block.nodes
    # Images between blocks are in no block's nodes.
    for element in layout.elements:
        if element.end - element.start > 1:
            removed_nodes += [n for n in element.node.iter() if _is_lone_image(n)]
    detach_nodes([node for node in removed_nodes if node.mem_id not in figure_counts])
    return (root.node.html or "") if any(totals) else ""


def _is_lone_image(node: LexborNode) -> bool:
    return node.tag in {"img", "picture"} or (
        node.tag == "a" and "href" in node.attributes and not node.text().strip()
    )
