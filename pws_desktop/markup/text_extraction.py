"""Extracts the title and text of an HTML page, a PDF or a plain text file."""

import re
from collections.abc import Mapping, Sequence
from itertools import compress
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.markup.blocks import Block, PageLayout, split_blocks
from pws_desktop.markup.composition import inline_frames, parse_composed_html
from pws_desktop.markup.encoding import decode_resource
from pws_desktop.markup.hrefs import extract_hrefs
from pws_desktop.markup.page_metadata import read_page_metadata
from pws_desktop.markup.pdf import extract_pdf_text
from pws_desktop.models.documents import Document
from pws_desktop.models.page_versions import DocumentType, Resource
from pws_desktop.text.sanitization import MAX_LINE_LENGTH, sanitize_line

# An app shell shows "Loading…", nothing, or a short notice that requires JavaScript.
_MAX_EMPTY_SHELL_LENGTH = 30
_MAX_SCRIPT_NOTICE_LENGTH = 300
# Enough to fill a line after collapsing whitespace. Normalizing more would be slow.
_SUMMARY_SOURCE_LENGTH = 3 * MAX_LINE_LENGTH
_SCRIPT_NOTICE = re.compile(r"javascript", re.IGNORECASE)
_HTML_TYPES = {"text/html", "application/xhtml+xml"}
_UNKNOWN_TYPES = {"", "application/octet-stream", "binary/octet-stream"}
_HTML_START = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|!--|[a-z][a-z1-6]*[\s>])", re.I)
# Syntax highlighters wrap each token in a span, which can be most of a page's elements. Only its
# text matters, unless that could merge with a preceding "<" or "&".
_CODE_TOKEN = re.compile(
    r'<span class="(?<![<&]<span class=")(?:[a-z][a-z0-9]?|pre)">([ -;=-~]*+)</span>'
)
_LIST_ITEM_TAGS = {"li", "dt", "dd", "td", "th"}
_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ufffe\uffff]")


def detect_document_type(resource: Resource) -> DocumentType:
    if resource.mime_type == "application/pdf" or resource.body.startswith(b"%PDF-"):
        return DocumentType.PDF
    if resource.mime_type in _HTML_TYPES:
        return DocumentType.HTML
    if resource.mime_type in _UNKNOWN_TYPES and _HTML_START.match(resource.body):
        return DocumentType.HTML
    if resource.mime_type.startswith("text/") or resource.mime_type == "application/json":
        return DocumentType.TEXT
    raise ItemError(ErrorCode.UNSUPPORTED_TYPE, resource.mime_type)


def extract_document(resource: Resource, frames: Mapping[str, Resource] | None = None) -> Document:
    """Extract the text of `resource`, with that of its frames that `frames` has by URL."""
    if detect_document_type(resource) is not DocumentType.HTML:
        return _extract_file_document(resource)
    tree = _parse_page(resource)
    return _extract_html_document(tree, resource, frames or {})


def extract_document_and_links(
    resource: Resource, frames: Mapping[str, Resource] | None = None
) -> tuple[Document, tuple[str, ...]]:
    if detect_document_type(resource) is not DocumentType.HTML:
        return _extract_file_document(resource), ()
    tree = _parse_page(resource)
    links = extract_hrefs(tree, resource.url)
    return _extract_html_document(tree, resource, frames or {}), links


def _parse_page(resource: Resource) -> LexborHTMLParser:
    return parse_composed_html("".join(_CODE_TOKEN.split(decode_resource(resource))))


def _extract_file_document(resource: Resource) -> Document:
    document_type = detect_document_type(resource)
    title, text = (
        extract_pdf_text(resource.body)
        if document_type is DocumentType.PDF
        else ("", decode_resource(resource))
    )
    text = _CONTROL_CHARACTERS.sub("", text.replace("\r\n", "\n"))
    file_name = unquote(resource.url.path.rpartition("/")[2])
    return Document(
        document_type, sanitize_line(title or file_name), text, summary=sanitize_line(text)
    )


def _extract_html_document(
    tree: LexborHTMLParser, page: Resource, frames: Mapping[str, Resource]
) -> Document:
    # Imported here, since it loads NumPy, which a process that only schedules does not need.
    from pws_desktop.markup.main_content import select_main_content

    metadata = read_page_metadata(tree, page.url)
    # Splitting the tree into blocks removes these elements.
    has_scripts = any("json" not in (node.attrs.get("type") or "") for node in tree.tags("script"))
    notices = [node.text() for node in tree.tags("noscript")]
    input_types = [(node.attrs.get("type") or "").lower() for node in tree.tags("input")]
    tree = inline_frames(tree, page.url, frames)
    layout = split_blocks(tree)
    is_main_text = select_main_content(layout, metadata).is_main_text
    text = _join_blocks(layout, list(compress(layout.blocks, is_main_text)))
    alt_texts = filter(None, (image.attrs.get("alt") for image in tree.tags("img")))
    all_text = "\n".join([*(block.text for block in layout.blocks), *alt_texts])
    text = _CONTROL_CHARACTERS.sub("", text or all_text)
    summary = metadata.description or _skip_to_first_paragraph(text)
    return Document(
        DocumentType.HTML,
        sanitize_line(metadata.title),
        text,
        all_text,
        sanitize_line(summary.lstrip()[:_SUMMARY_SOURCE_LENGTH]),
        needs_scripts=has_scripts and _is_app_shell(text, notices),
        has_password_field="password" in input_types,
    )


def _join_blocks(layout: PageLayout, blocks: Sequence[Block]) -> str:
    """Separate `blocks` by blank lines, and consecutive list items by line breaks."""
    parts, is_after_item = [], False
    for block in blocks:
        is_item = layout.elements[block.element_index].tag in _LIST_ITEM_TAGS
        parts += ["\n" if is_item and is_after_item else "\n\n", block.text]
        is_after_item = is_item
    return "".join(parts[1:])


def _skip_to_first_paragraph(text: str) -> str:
    """Return `text` from its first long paragraph, skipping headings and the byline."""
    paragraph = re.search(r"^.{80}", text[:3000], re.MULTILINE)
    return text[paragraph.start() :] if paragraph else text


def _is_app_shell(text: str, notices: Sequence[str]) -> bool:
    """Return whether a page with scripts, main `text` and `noscript` `notices` lacks content."""
    if len(text) > _MAX_SCRIPT_NOTICE_LENGTH:
        return False
    return len(text) < _MAX_EMPTY_SHELL_LENGTH or any(map(_SCRIPT_NOTICE.search, [text, *notices]))
