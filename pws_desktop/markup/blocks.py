"""Splits a page into text blocks. Search, versions, reader mode and editions all read these."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pws_desktop.markup.element_roles import ROLE_BITS, detect_roles
from pws_desktop.markup.inline_text import LINE_BREAK, NodesByTag, normalize_inline_text
from pws_desktop.markup.tables import CELL_SEPARATOR, find_data_rows

HEADING_TAGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_TABLE_PART_TAGS = frozenset({"thead", "tbody", "tfoot", "tr", "td", "th", "caption"})
BLOCK_TAGS = frozenset(
    {
        *HEADING_TAGS,
        *_TABLE_PART_TAGS,
        *("p", "div", "pre", "blockquote", "ul", "ol", "li", "dl", "dt", "dd", "table", "hr"),
        *("section", "article", "main", "header", "footer", "aside", "nav", "address", "center"),
        *("figure", "figcaption", "form", "fieldset", "legend", "details", "summary", "dialog"),
        *("button", "select", "textarea", "label", "noscript", "menu", "hgroup", "search"),
    }
)
_DISPLAY_NONE = re.compile(r"display:\s*none|visibility:\s*hidden", re.IGNORECASE)
_SPACED_LINE_BREAK = re.compile(f" ?{LINE_BREAK} ?")
_BLANK_LINES = re.compile(r"\n{3,}")
_UNDISPLAYED = ROLE_BITS["undisplayed"]


@dataclass(slots=True)
class Block:
    """A run of inline content, a code listing or a data table."""

    text: str
    element_index: int
    link_length: int
    # The block's element, or the inline siblings that make up an anonymous block.
    nodes: list[LexborNode]


@dataclass(slots=True)
class Element:
    """An element that is a block or contains blocks. Its blocks are `blocks[start:end]`."""

    node: LexborNode
    tag: str
    class_name: str
    roles: int
    parent_index: int
    start: int
    end: int = 0


@dataclass(slots=True)
class PageLayout:
    """Blocks and elements in document order. The first element is the body."""

    blocks: list[Block] = field(default_factory=list)
    elements: list[Element] = field(default_factory=list)

    def iter_ancestors(self, element_index: int) -> Iterator[Element]:
        """Yield the element at `element_index`, then its ancestors."""
        while element_index >= 0:
            yield (element := self.elements[element_index])
            element_index = element.parent_index


def split_blocks(tree: LexborHTMLParser, *, keep_markup: bool = False) -> PageLayout:
    """Return the blocks of `tree`, which `normalize_inline_text` modifies in place."""
    if (body := tree.body) is None:
        return PageLayout()
    return _BlockSplitter(normalize_inline_text(tree, body, keep_markup=keep_markup)).split(body)


def collapse_white_space(text: str) -> str:
    text = " ".join(text.split())
    if LINE_BREAK in text:
        return _BLANK_LINES.sub("\n\n", _SPACED_LINE_BREAK.sub("\n", text)).strip()
    return text


def get_cell_texts(rows: list[list[LexborNode]]) -> list[list[str]]:
    return [
        [" ".join(cell.text().replace(LINE_BREAK, " ").split()) for cell in row] for row in rows
    ]


class _BlockSplitter:
    """Visits only blocks and their ancestors: the parser concatenates inline text much faster."""

    def __init__(self, nodes_by_tag: NodesByTag) -> None:
        self._layout = PageLayout()
        self._container_ids: set[int] = set()
        self._link_lengths: dict[int, int] = {}
        for tag in BLOCK_TAGS:
            for node in nodes_by_tag[tag]:
                parent = node.parent
                while parent is not None and parent.mem_id not in self._container_ids:
                    self._container_ids.add(parent.mem_id)
                    parent = parent.parent
        self._measure_links(nodes_by_tag["a"])

    def _measure_links(self, links: list[LexborNode]) -> None:
        """Add the length of each link to its outermost ancestor that contains no block."""
        for link in links:
            # Adjacent links are separated by their margins.
            if (sibling := link.next) is not None and sibling.tag == "a":
                link.insert_after(" ")
            node, parent = link, link.parent
            while parent is not None and parent.mem_id not in self._container_ids:
                node, parent = parent, parent.parent
            node_id = node.mem_id
            self._link_lengths[node_id] = self._link_lengths.get(node_id, 0) + len(
                link.text().strip()
            )

    def split(self, body: LexborNode) -> PageLayout:
        blocks, elements = self._layout.blocks, self._layout.elements
        container_ids, link_lengths = self._container_ids, self._link_lengths
        elements.append(Element(body, "body", body.attrs.get("class") or "", 0, -1, 0))
        stack = [(0, body.iter(include_text=True, skip_empty=False))]
        inline_nodes: list[LexborNode] = []
        while stack:
            parent_index, children = stack[-1]
            for node in children:
                tag = node.tag or ""
                if tag == "-text":
                    if inline_nodes or not node.is_empty_text_node:
                        inline_nodes.append(node)
                    continue
                node_id = node.mem_id
                is_container = node_id in container_ids
                if not is_container and tag not in BLOCK_TAGS:
                    if node.is_element_node:
                        inline_nodes.append(node)
                    continue
                if inline_nodes:
                    self._add_anonymous_block(inline_nodes, parent_index)
                    inline_nodes = []
                index = len(elements)
                elements.append(element := _build_element(node, tag, parent_index, len(blocks)))
                if tag == "pre":
                    if text := _extract_code(node):
                        blocks.append(Block(text, index, 0, [node]))
                elif not is_container:
                    if text := collapse_white_space(node.text()):
                        blocks.append(Block(text, index, link_lengths.get(node_id, 0), [node]))
                elif tag != "table" or not self._add_table(node, index):
                    stack.append((index, node.iter(include_text=True)))
                    break
                element.end = len(blocks)
            else:
                if inline_nodes:
                    self._add_anonymous_block(inline_nodes, parent_index)
                    inline_nodes = []
                elements[parent_index].end = len(blocks)
                stack.pop()
        return self._layout

    def _add_anonymous_block(self, nodes: list[LexborNode], element_index: int) -> None:
        if text := collapse_white_space("".join([node.text() for node in nodes])):
            link_length = sum([self._link_lengths.get(node.mem_id, 0) for node in nodes])
            self._layout.blocks.append(Block(text, element_index, link_length, nodes))

    def _add_table(self, table: LexborNode, element_index: int) -> bool:
        """Add `table` as one block, and return whether it is a data table."""
        if not (rows := find_data_rows(table)):
            return False
        link_length = 0
        for node in list(table.traverse()):
            link_length += self._link_lengths.get(node.mem_id, 0)
            if node.tag in BLOCK_TAGS and node.tag not in _TABLE_PART_TAGS:
                node.insert_before(" ")
                node.insert_after(" ")
        lines = [collapse_white_space(n.text()) for n in table.iter() if n.tag == "caption"]
        lines += [CELL_SEPARATOR.join(texts) for texts in get_cell_texts(rows) if any(texts)]
        if text := "\n".join(lines).strip():
            self._layout.blocks.append(Block(text, element_index, link_length, [table]))
        return True


def _build_element(node: LexborNode, tag: str, parent_index: int, start: int) -> Element:
    if not (attributes := node.attributes):
        return Element(node, tag, "", detect_roles(tag, "", None), parent_index, start)
    names = class_name = attributes.get("class") or ""
    # The id of a section or a heading is a slug of its title, which says nothing of its role.
    if "id" in attributes and tag not in HEADING_TAGS and tag != "dt":
        is_slug = class_name == "section" or (tag == "section" and not class_name)
        names = names if is_slug else f"{names} {attributes['id']}"
    if "itemprop" in attributes:
        names = f"{names} {attributes['itemprop']}"
    roles = detect_roles(tag, names, attributes.get("role"))
    if (
        "hidden" in attributes
        or attributes.get("aria-hidden") == "true"
        or ("style" in attributes and _DISPLAY_NONE.search(attributes["style"] or ""))
    ):
        roles |= _UNDISPLAYED
    return Element(node, tag, class_name, roles, parent_index, start)


def _extract_code(listing: LexborNode) -> str:
    """Return the text of the `pre` element `listing`, in which each block is a line."""
    line_nodes = listing.css("div, p, li, tr")
    if line_nodes:
        for node in line_nodes:
            node.insert_before("\ufdd1")
            node.insert_after("\ufdd1")
    text = listing.text().replace(LINE_BREAK, "\n")
    if line_nodes:
        text = re.sub("\n?\ufdd1+(?:\n(?=\ufdd1)\ufdd1+)?", "\n", text)
        for node in line_nodes:
            for marker in filter(None, (node.prev, node.next)):
                marker.decompose(recursive=False)
    return text.replace("\xa0", " ").strip("\n").rstrip()
