"""A DOM tree stored as flat lists, in which an element is its document-order index."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.markup.encoding import parse_html
from pws_desktop.models.fields import Cell
from pws_desktop.text.sanitization import sanitize_line

# The text of all other elements is separated by a space.
INLINE_TAGS = frozenset(
    {"a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em", "font"}
    | {"i", "ins", "kbd", "label", "mark", "nobr", "q", "s", "samp", "small", "span", "strike"}
    | {"strong", "sub", "sup", "time", "tt", "u", "var", "wbr"}
)
HEADING_TAGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_TEXTLESS_TAGS = frozenset(
    {"script", "style", "template", "noscript", "title", "desc", "iframe", "textarea", "datalist"}
)
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_BACKGROUND_IMAGE = re.compile(r"""background(?:-image)?\s*:[^;(]{0,80}\(\s*['"]?([^'")]+)""")
# Lazy loaders keep a placeholder in `src`.
_LAZY_SRC_ATTRIBUTES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-echo")
_LAZY_SRCSET_ATTRIBUTES = ("data-srcset", "data-lazy-srcset")
# The maximum number of images without an HTTP URL, such as inline icons, to skip.
_MAX_PLACEHOLDERS = 10
# Scanning this many elements is faster than indexing all images of the page.
_MAX_DIRECT_SCAN_ELEMENTS = 30
_PICKER_PREFIX = "data-pws-"
# Each level is parsed once more. Component libraries nest about ten deep.
_MAX_SHADOW_DEPTH = 24


class PageTree:
    """A parsed page. The descendants of element `e` are `range(e + 1, ends[e])`."""

    def __init__(self, html: str, url: Url) -> None:
        self.url = url
        self._parser = parse_html(html)
        _inline_shadow_roots(self._parser)
        self._nodes: list[LexborNode] = []
        self.tags: list[str] = []
        self.attributes: list[dict[str, str | None]] = []
        self.parents: list[int] = []  # -1 for the root
        self.children: list[list[int]] = []
        self.ends: list[int] = []
        # The text runs in document order, each as (parent element, text).
        self.runs: list[tuple[int, str]] = []
        self.first_run: list[int] = []
        self.end_run: list[int] = []
        # A hidden subtree stores its text in a separate layer, outside its ancestors' text.
        self._layer_indexes: list[int] = []
        self._text_starts: list[int] = []
        self._text_ends: list[int] = []
        self._layers = self._build_index()
        self._cache: dict[object, Any] = {}

    def __len__(self) -> int:
        return len(self.tags)

    @cached_property
    def language(self) -> str:
        return (self.get_attribute(0, "lang") or self.get_attribute(0, "xml:lang") or "").strip()

    def select_elements(self, css: str) -> list[int]:
        try:
            nodes = self._parser.css(css)
        except (SelectolaxError, ValueError) as error:
            message = _("“{css}” is not a CSS selector.").format(css=sanitize_line(css, 80))
            raise PwsError(message) from error
        indexes = self._indexes_by_node_id if nodes else {}
        return sorted({indexes[node.mem_id] for node in nodes if node.mem_id in indexes})

    def copy_without(self, elements: Iterable[int]) -> PageTree:
        """Return a copy of the tree with `elements` removed."""
        removed_ids, copy = {self._nodes[e].mem_id for e in elements}, self._parser.clone()
        for node, cloned_node in zip(
            self._parser.css("*")[::-1], copy.css("*")[::-1], strict=False
        ):
            if node.mem_id in removed_ids:
                cloned_node.decompose()
        return PageTree(copy.html or "", self.url)

    def get_parent(self, element: int) -> int | None:
        return self.parents[element] if element else None

    def iter_ancestors(self, element: int) -> Iterator[int]:
        """Yield the ancestors from the parent up to the root."""
        while (element := self.parents[element]) >= 0:
            yield element

    def get_ancestor_chain(self, element: int, count: int) -> list[int]:
        """Return `element` and its nearest ancestors, at most `count` in total."""
        return [element, *islice(self.iter_ancestors(element), count - 1)]

    def get_cached[T](self, compute_value: Callable[[PageTree], T]) -> T:
        """Return `compute_value(self)`, computed once per tree and shared by all fields."""
        if compute_value not in self._cache:
            self._cache[compute_value] = compute_value(self)
        result: T = self._cache[compute_value]
        return result

    def contains_element(self, outer: int, inner: int) -> bool:
        """Return whether `inner` is `outer` or its descendant."""
        return outer <= inner < self.ends[outer]

    def get_subtree(self, element: int) -> range:
        """Return `element` and all its descendants."""
        return range(element, self.ends[element])

    def get_tag(self, element: int) -> str:
        return self.tags[element]

    def get_attribute(self, element: int, name: str) -> str | None:
        attributes = self.attributes[element]
        return (attributes[name] or "") if name in attributes else None

    def get_html(self, element: int) -> str:
        html = self._nodes[element].html or ""
        return re.sub(rf' {_PICKER_PREFIX}[\w-]+="[^"]*"', "", html)

    def get_text(self, element: int, limit: int | None = None) -> str:
        """Return the visible text, or its first `limit` characters."""
        start, end = self._text_starts[element], self._text_ends[element]
        if limit is not None:
            end = min(end, start + limit)
        return self._layers[self._layer_indexes[element]][start:end]

    def get_source_text(self, element: int) -> str:
        """Return the content of a script or title, which the visible text excludes."""
        return self._nodes[element].text(deep=False)

    def get_text_length(self, element: int) -> int:
        """Return the length of the visible text without slicing it."""
        return self._text_ends[element] - self._text_starts[element]

    def is_hidden(self, element: int) -> bool:
        return self._layer_indexes[element] != 0

    def get_cell(self, element: int) -> Cell:
        return Cell(self.get_text(element), self.get_link_url(element), self.get_image_url(element))

    def get_link_url(self, element: int) -> Url | None:
        anchor = self._anchors[element]
        if anchor < 0:
            anchor = next(self._iter_within(element, self._links), -1)
        if anchor < 0:
            return None
        return Url.try_parse((self.get_attribute(anchor, "href") or "").strip(), self._base_url)

    def get_image_url(self, element: int) -> Url | None:
        subtree = self.get_subtree(element)
        is_small = len(subtree) <= _MAX_DIRECT_SCAN_ELEMENTS
        images = (
            self._iter_images(subtree) if is_small else self._iter_within(element, self._images)
        )
        for image in islice(images, _MAX_PLACEHOLDERS):
            for reference in self._iter_image_references(image):
                if reference and (url := Url.try_parse(reference.strip(), self._base_url)):
                    return url
        return None

    def _iter_within(self, element: int, candidates: list[int]) -> Iterator[int]:
        span = range(bisect_left(candidates, element), bisect_left(candidates, self.ends[element]))
        return map(candidates.__getitem__, span)

    @cached_property
    def _links(self) -> list[int]:
        return [
            e
            for e, tag in enumerate(self.tags)
            if tag in ("a", "area") and "href" in self.attributes[e]
        ]

    @cached_property
    def _images(self) -> list[int]:
        return list(self._iter_images(range(len(self))))

    def _iter_images(self, elements: range) -> Iterator[int]:
        tags, attributes = self.tags, self.attributes
        return (
            e
            for e in elements
            if (tags[e] in ("img", "video") or "style" in attributes[e] or "type" in attributes[e])
            and any(self._iter_image_references(e))
        )

    def _iter_image_references(self, element: int) -> Iterator[str | None]:
        attributes = self.attributes[element]
        if self.tags[element] == "img" or attributes.get("type") == "image":
            for name in (*_LAZY_SRC_ATTRIBUTES, *_LAZY_SRCSET_ATTRIBUTES, "src", "srcset"):
                value = attributes.get(name) or ""
                yield "".join(value.split()[:1]).rstrip(",") if name.endswith("set") else value
        elif self.tags[element] == "video":
            yield attributes.get("poster")
        elif background := _BACKGROUND_IMAGE.search(attributes.get("style") or ""):
            yield background[1] if "url" in background[0] else None

    @cached_property
    def _indexes_by_node_id(self) -> dict[int, int]:
        return {node.mem_id: index for index, node in enumerate(self._nodes)}

    @cached_property
    def _anchors(self) -> list[int]:
        """For each element, the link that is or contains it, or -1."""
        anchors = [-1] * len(self)
        for link in self._links:
            anchors[link : self.ends[link]] = [link] * (self.ends[link] - link)
        return anchors

    @cached_property
    def _base_url(self) -> Url:
        base_tag = self._parser.css_first("base[href]")
        reference = base_tag.attributes.get("href") if base_tag else None
        return (Url.try_parse(reference, self.url) if reference else None) or self.url

    def _build_index(self) -> list[str]:
        """Fill the lists, and return each layer's text with whitespace collapsed."""
        # This loop dominates the processing time of a page, so it minimizes function calls.
        nodes, tags, parents, children = self._nodes, self.tags, self.parents, self.children
        runs, layer_indexes, text_starts = self.runs, self._layer_indexes, self._text_starts
        ends, end_run, text_ends = self.ends, self.end_run, self._text_ends
        layers = [_TextLayer()]
        layer, parent, node = layers[0], -1, self._parser.root
        while node is not None or parent >= 0:
            if node is None:
                if tags[parent] not in INLINE_TAGS:
                    layer.needs_space = True
                ends[parent], end_run[parent], text_ends[parent] = len(tags), len(runs), layer.size
                node = nodes[parent].next if parent else None
                parent = parents[parent]
                layer = layers[layer_indexes[parent]]
            elif node.is_element_node:
                tag, attributes, element = node.tag or "", node.attributes, len(tags)
                if parent >= 0:
                    children[parent].append(element)
                may_hide = tag in _TEXTLESS_TAGS or "style" in attributes or "hidden" in attributes
                if may_hide and _is_hidden(tag, attributes):
                    layers.append(layer := _TextLayer(len(layers)))
                elif tag not in INLINE_TAGS:
                    layer.needs_space = True
                nodes.append(node)
                tags.append(tag)
                self.attributes.append(attributes)
                parents.append(parent)
                children.append([])
                self.first_run.append(len(runs))
                layer_indexes.append(layer.index)
                text_starts.append(layer.size)
                ends.append(0)
                end_run.append(0)
                text_ends.append(0)
                parent, node = element, node.first_child
            else:
                if (
                    node.is_text_node
                    and tags[parent] not in _TEXTLESS_TAGS
                    and (raw := node.text_content)
                ):
                    if text := " ".join(raw.split()):
                        piece = " " + text if layer.needs_space or raw[0].isspace() else text
                        layer.pieces.append(piece)
                        layer.size += len(piece)
                        runs.append((parent, text))
                    layer.needs_space = raw[-1].isspace()
                node = node.next
        texts = ["".join(layer.pieces) for layer in layers]
        for element, start in enumerate(text_starts):
            if start < text_ends[element] and texts[layer_indexes[element]][start] == " ":
                text_starts[element] += 1
        return texts


class _TextLayer:
    def __init__(self, index: int = 0) -> None:
        self.index = index
        self.pieces: list[str] = []
        self.size = 0
        self.needs_space = False


def _is_hidden(tag: str, attributes: dict[str, str | None]) -> bool:
    if tag in ("html", "body"):  # hidden only until a script has run
        return False
    style = attributes.get("style")
    return (
        tag in _TEXTLESS_TAGS
        or "hidden" in attributes
        or bool(style and _HIDDEN_STYLE.search(style))
    )


def _inline_shadow_roots(parser: LexborHTMLParser, max_depth: int = _MAX_SHADOW_DEPTH) -> None:
    """Replace each shadow root by its content. Moving a template would empty it."""
    for template in parser.css("template[shadowrootmode]") if max_depth else ():
        # Attribute values are serialised with their ">" escaped.
        markup = (template.html or "").partition(">")[2].removesuffix("</template>")
        content = parse_html("<body>" + markup)
        _inline_shadow_roots(content, max_depth - 1)
        for node in content.body.iter(include_text=True) if content.body else ():
            template.insert_before(node)
        template.decompose()
