"""Builds a tree of a page's main text from the elements that contain it."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from copy import replace
from itertools import accumulate, groupby, islice

from pws_desktop.markup.blocks import PageLayout, split_blocks
from pws_desktop.markup.composition import parse_composed_html
from pws_desktop.markup.encoding import decode_resource
from pws_desktop.markup.text_extraction import detect_document_type
from pws_desktop.models.content_trees import HEADING_LABEL, ContentNode, ContentTree, Sentence
from pws_desktop.models.page_versions import DocumentType, Resource
from pws_desktop.text.shingles import MIN_SKETCH_WORDS
from pws_desktop.text.tokenizer import tokenize_stems

# Semantic elements. All others are layout, which differs between mirrors.
_LABELS_BY_TAG = (
    dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), HEADING_LABEL)
    | dict.fromkeys(("ul", "ol", "dl"), "list")
    | dict.fromkeys(("li", "dt", "dd"), "item")
    | {"p": "paragraph", "blockquote": "quote", "pre": "code", "table": "table", "figure": "figure"}
)
# Deeper nesting than this indicates malformed markup.
_MAX_DEPTH = 12
# A line is searched by its prefix, within a bounded window, so that misses are cheap.
_PROBE_LENGTH = 40
_SEARCH_WINDOW = 20_000
# Below these levels there is more content than layout.
_LAYOUT_LEVELS = 3
# This many texts from each end of a page identify its site. Others vary between pages.
_BOILERPLATE_TEXT_COUNT = 10
_EDGE_TEXT_COUNT = 50
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
# Duplicates split paragraphs differently, but rarely sentences. Some omit the space.
_SENTENCE_END = re.compile(r"[.!?][\"'”’»)]*\s|(?<=[a-z])[.!?](?=[A-Z])|[。！？।؟]")
_NUMBER = re.compile(r"\d+")

# The (label, element index) of each semantic element around a text, outermost first.
_ElementPath = tuple[tuple[str, int], ...]


def build_content_tree(resource: Resource, text: str) -> ContentTree:
    """Return the content tree of the main `text`. It is empty if `text` is too short."""
    if len(tokenize_stems(text)) < MIN_SKETCH_WORDS:
        return ContentTree()
    if detect_document_type(resource) is not DocumentType.HTML:
        paragraphs = enumerate(_BLANK_LINE.split(text))
        return _build_from_passages((part, (("paragraph", n),)) for n, part in paragraphs)
    layout = split_blocks(parse_composed_html(decode_resource(resource)))
    block_paths = _list_block_paths(layout)
    content_tree = _build_from_passages(_locate_lines(block_paths, text))
    return replace(
        content_tree,
        layout=_collect_layout_signatures(layout),
        boilerplate_texts=_collect_boilerplate_texts(block_paths, text),
    )


def _build_from_passages(passages: Iterable[tuple[str, _ElementPath]]) -> ContentTree:
    sentences: list[Sentence] = []
    paths: list[_ElementPath] = []
    for passage, path in passages:
        for sentence in filter(None, map(tokenize_stems, _SENTENCE_END.split(passage))):
            sentences.append(tuple(sentence))
            paths.append(path)
    return ContentTree(tuple(sentences), tuple(_iter_branches(paths, range(len(paths)), 0)))


def _iter_branches(
    paths: list[_ElementPath], indexes: Iterable[int], level: int
) -> Iterator[ContentNode]:
    for step, group in groupby(indexes, lambda index: paths[index][level : level + 1]):
        if step:
            group_indexes = list(group)
            yield from _iter_branches(paths, group_indexes, level + 1)
            yield ContentNode(step[0][0], group_indexes[0], group_indexes[-1] + 1)


def _locate_lines(
    block_paths: list[tuple[str, _ElementPath]], text: str
) -> Iterator[tuple[str, _ElementPath]]:
    """Yield each line of `text` with its path. An unmatched line gets the previous path."""
    page_text = "".join(piece for piece, _path in block_paths)
    ends = list(accumulate(len(piece) for piece, _path in block_paths))
    offset = _find_text_start(
        page_text, ["".join(line.split()) for line in text.splitlines() if line.strip()]
    )
    path: _ElementPath = ()
    for line in text.splitlines():
        compact_line = "".join(line.split())
        match_offset = page_text.find(compact_line[:_PROBE_LENGTH], offset, offset + _SEARCH_WINDOW)
        if compact_line and match_offset >= 0:
            path = block_paths[bisect_right(ends, match_offset)][1]
            offset = match_offset + (
                len(compact_line) if page_text.startswith(compact_line, match_offset) else 1
            )
        yield line, path


def _find_text_start(page_text: str, lines: list[str]) -> int:
    """Return the main text's offset. Its heading may also be in a table of contents."""
    first_long_index = next((n for n, line in enumerate(lines) if len(line) > 2 * _PROBE_LENGTH), 0)
    start = page_text.find(lines[first_long_index]) if lines else 0
    for line in reversed(lines[:first_long_index]):
        start = page_text.rfind(line, 0, start) if start > 0 else -1
    return max(start, 0)


def _list_block_paths(layout: PageLayout) -> list[tuple[str, _ElementPath]]:
    """Return (text without whitespace, path) for each block, in document order."""
    paths: list[_ElementPath] = []
    for index, element in enumerate(layout.elements):
        path = paths[element.parent_index] if paths else ()
        label = _LABELS_BY_TAG.get(element.tag)
        paths.append((*path, (label, index)) if label and len(path) < _MAX_DEPTH else path)
    return [("".join(block.text.split()), paths[block.element_index]) for block in layout.blocks]


def _collect_boilerplate_texts(
    block_paths: list[tuple[str, _ElementPath]], text: str
) -> frozenset[str]:
    main_text = "".join(text.split())
    boilerplate: set[str] = set()
    for edge in block_paths[:_EDGE_TEXT_COUNT], block_paths[: -_EDGE_TEXT_COUNT - 1 : -1]:
        boilerplate.update(
            islice(
                (piece for piece, _path in edge if piece not in main_text), _BOILERPLATE_TEXT_COUNT
            )
        )
    return frozenset(boilerplate)


def _collect_layout_signatures(layout: PageLayout) -> frozenset[str]:
    """Return the tag and class of each layout element in the top levels of the page."""
    signatures, depths = set(), {0: 0}
    for index, element in enumerate(layout.elements):
        depth = depths.get(element.parent_index, _LAYOUT_LEVELS)
        if depth < _LAYOUT_LEVELS and element.tag not in _LABELS_BY_TAG:
            depths[index] = depth + 1
            names = element.class_name.split()[:1]
            signatures.add(_NUMBER.sub("", f"{depth * '>'}{element.tag}.{''.join(names)}"))
    return frozenset(signatures)
