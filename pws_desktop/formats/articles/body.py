"""Extracts an article's main text as plain blocks, without boilerplate."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import replace
from itertools import compress, islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pws_desktop.core.url import Url
from pws_desktop.formats.articles.metadata import to_comparison_key
from pws_desktop.markup.blocks import (
    HEADING_TAGS,
    Block,
    PageLayout,
    collapse_white_space,
    get_cell_texts,
    split_blocks,
)
from pws_desktop.markup.composition import get_base_url
from pws_desktop.markup.figures import (
    Figure,
    convert_svg_to_images,
    find_main_figures,
    get_image_reference,
    is_caption,
)
from pws_desktop.markup.inline_text import detach_nodes
from pws_desktop.markup.main_content import select_main_content
from pws_desktop.markup.page_metadata import read_page_metadata
from pws_desktop.markup.tables import CELL_SEPARATOR, build_grid, find_data_rows, has_header_row
from pws_desktop.models.articles import BlockKind, TextBlock
from pws_desktop.text.sanitization import sanitize_line

MAX_BODY_LENGTH = 200_000
_MAX_PROMPT_LENGTH = 250
_MIN_TEASER_SPACES = 3
_MIN_TEASER_LINK_DENSITY = 0.95
_MIN_PROSE_RATIO = 0.85
# A placeholder for a lazily loaded image is a shorter data URL than this.
_MIN_DATA_URL_LENGTH = 400
_KINDS_BY_TAG = dict.fromkeys(HEADING_TAGS, BlockKind.HEADING) | {
    "pre": BlockKind.CODE,
    "blockquote": BlockKind.QUOTE,
    "li": BlockKind.ITEM,
}
_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_BOILERPLATE_LABEL = re.compile(
    r"\W*(advert(isement|ising)?s?|ad|sponsored( content| links)?|anzeige|werbung|publicidade?"
    r"|publicité|pubblicità|реклама|(story|article|content) continues.*|continue reading.*"
    r"|scroll (down|to continue).*|share( (this|on|via|it)\b.{0,25})?|tweet|print|e-?mail|like this"
    r"|(\d+ )?(comments?|shares?)|loading|related( \w+)?|read more|see also|tags?|facebook|twitter"
    r"|whatsapp|pinterest|linkedin|\d+ min(ute)?s? read|don.t miss|explore further"
    r"|you (may|might) also like|(most (read|popular)|top stories).{0,20}|print article"
    r"|order reprints"
    r"|(reading time|tempo de leitura|lesezeit).{0,15}|\S+@\S+|(https?://|twitter\.com/)\S+)\W*"
    r"|[\s*_=~•·|–—-]*",
    re.IGNORECASE,
)
_BOILERPLATE_PROMPT = re.compile(
    r"\W*((read (more|also|next)|also (read|see)|see (also|more)|related( \w+)?|more"
    r"|watch|must read"
    r"|don.t miss|recommended|also|tags?|filed under|leia (também|mais)|lire aussi"
    r"|leggi anche( su)?"
    r"|lesen sie auch|читайте также|(photo|image)( credits?| source)?)\s*[:|>»]"
    r"|(click|tap) here|sign up (for|to|here|now)|subscribe (to|now|here|for)|share this"
    r"|(follow|like) (us|me|@?\w+( \w+){0,2}) on (twitter|facebook|instagram)|follow us\b"
    r"|follow .{0,60}\bon (twitter|facebook)|like this (story|article)|if you enjoyed this|also on "
    r"|\[\w+ \w+=|copyright\W+(\S+ )?\d{4}|copyright [©ⓒ]|(?<=©)|this (site"
    r"|website) uses (cookies|akismet)"
    r"|.*(all rights reserved|clicking here|in your inbox|non-commercial use only"
    r"|our( \w+){0,2} newsletters?\b|enable javascript"
    r"|your browser does not support))",
    re.IGNORECASE,
)


def extract_main_blocks(tree: LexborHTMLParser, page_url: Url) -> list[TextBlock]:
    """Return the blocks of the article's body. Modifies `tree` in place."""
    metadata = read_page_metadata(tree, page_url)
    detach_nodes([node for node in tree.css("p span:has(a ~ a ~ a)")[:100] if _is_hover_card(node)])
    convert_svg_to_images(tree)
    layout = split_blocks(tree)
    is_selected = _deselect_teasers(layout, select_main_content(layout, metadata).is_article_body)
    return clean_blocks(_iter_text_blocks(layout, is_selected, get_base_url(tree, page_url)))


def extract_fragment_blocks(tree: LexborHTMLParser, base_url: Url) -> list[TextBlock]:
    """Return all blocks of a feed entry's HTML, which has no surrounding page."""
    detach_nodes(tree.css("nav, button, select, textarea"))
    convert_svg_to_images(tree)
    layout = split_blocks(tree)
    return clean_blocks(_iter_text_blocks(layout, [True] * len(layout.blocks), base_url))


def _iter_text_blocks(
    layout: PageLayout, is_selected: list[bool], base_url: Url
) -> Iterator[TextBlock]:
    figures_by_index = defaultdict(list)
    for figure in find_main_figures(layout, is_selected):
        figures_by_index[figure.block_index].append(figure)
    for index in range(len(layout.blocks) + 1):
        for figure in figures_by_index[index]:
            yield from _convert_figure(layout, figure, base_url)
        if index < len(layout.blocks) and is_selected[index] and not is_caption(layout, index):
            yield from _convert_block(layout, layout.blocks[index])


def _convert_figure(layout: PageLayout, figure: Figure, base_url: Url) -> Iterator[TextBlock]:
    reference = get_image_reference(figure.image)
    if reference.startswith("data:image/"):
        is_image = len(reference) >= _MIN_DATA_URL_LENGTH or "svg+xml;base64" in reference[:30]
        image_url = reference if is_image else ""
    else:
        image_url = url.href if reference and (url := Url.try_parse(reference, base_url)) else ""
    if image_url:
        caption = " ".join(layout.blocks[index].text for index in figure.caption_indexes)
        yield TextBlock(caption, BlockKind.FIGURE, image_url=image_url)


def _convert_block(layout: PageLayout, block: Block) -> Iterator[TextBlock]:
    element = layout.elements[block.element_index]
    if element.tag == "table" and (rows := find_data_rows(element.node)):
        texts = [
            [_CONTROL_CHARACTERS.sub("", text) for text in row] for row in get_cell_texts(rows)
        ]
        if grid := build_grid(rows, texts):
            captions = (node.text() for node in element.node.iter() if node.tag == "caption")
            yield from map(TextBlock, map(collapse_white_space, captions))
            text = "\n".join(map(CELL_SEPARATOR.join, grid))
            yield TextBlock(text, BlockKind.TABLE, grid, has_header_row(rows))
            return
    ancestors = islice(layout.iter_ancestors(block.element_index), 3)
    kinds = (_KINDS_BY_TAG.get(ancestor.tag) for ancestor in ancestors)
    kind = next(filter(None, kinds), BlockKind.PARAGRAPH)
    is_split = kind in {BlockKind.PARAGRAPH, BlockKind.QUOTE}
    for text in block.text.split("\n") if is_split else [block.text]:
        yield TextBlock(text, kind)


def _is_hover_card(span: LexborNode) -> bool:
    """Return whether `span` is an inline group of links that CSS shows only on hover."""
    links = span.css("a")
    has_only_links = sum(len(link.text()) for link in links) >= len(span.text().strip()) - len(
        links
    )
    return len(links) > 2 and has_only_links


def _deselect_teasers(layout: PageLayout, is_selected: list[bool]) -> list[bool]:
    """Deselect blocks that only link to another story, unless the page is a link list."""
    is_prose = [
        is_kept and not _is_teaser(block)
        for block, is_kept in zip(layout.blocks, is_selected, strict=True)
    ]
    prose_length, total_length = (
        sum(len(block.text) for block in compress(layout.blocks, mask))
        for mask in (is_prose, is_selected)
    )
    return is_prose if prose_length > _MIN_PROSE_RATIO * total_length else is_selected


def _is_teaser(block: Block) -> bool:
    return (
        block.link_length >= _MIN_TEASER_LINK_DENSITY * len(block.text)
        and block.text.count(" ") >= _MIN_TEASER_SPACES
        and not any(node.is_element_node and node.css_first("a[href^='#']") for node in block.nodes)
    )


def split_text_blocks(text: str) -> list[TextBlock]:
    return clean_blocks(map(TextBlock, re.split(r"\n[ \t]*\n", text[:MAX_BODY_LENGTH])))


def clean_blocks(blocks: Iterable[TextBlock]) -> list[TextBlock]:
    """Normalize `blocks`, drop boilerplate and duplicates, and limit the total length."""
    cleaned_blocks, seen_keys, remaining_length = [], set(), MAX_BODY_LENGTH
    for block in blocks:
        if block.kind is BlockKind.CODE:
            text = _CONTROL_CHARACTERS.sub("", block.text[:remaining_length]).strip("\n").rstrip()
        elif block.kind is BlockKind.TABLE:
            text = block.text if len(block.text) <= remaining_length else ""
        elif block.kind is BlockKind.FIGURE:
            text = sanitize_line(block.text, remaining_length)
        else:
            text = sanitize_line(block.text, remaining_length).strip("\u200b\ufeff ")
            if len(text) < _MAX_PROMPT_LENGTH and (
                _BOILERPLATE_LABEL.fullmatch(text) or _BOILERPLATE_PROMPT.match(text)
            ):
                continue
            # A repeated short line may be intentional. A repeated long one is a pull quote.
            if len(key := to_comparison_key(text)) > 50 and key in seen_keys:
                continue
            seen_keys.add(key)
        if text or block.image_url:
            cleaned_blocks.append(replace(block, text=text))
        if (remaining_length := remaining_length - len(text)) <= 1:
            break
    while cleaned_blocks and cleaned_blocks[-1].kind is BlockKind.HEADING:
        cleaned_blocks.pop()
    return cleaned_blocks
