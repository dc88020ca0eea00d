"""The CPU-bound part of saving a page. Runs in a worker process."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from hashlib import sha256

from pws_desktop.core.url import Url
from pws_desktop.markup.rewriter import AssetRole, list_references
from pws_desktop.markup.text_extraction import extract_document_and_links
from pws_desktop.models.documents import Document, IndexEntry
from pws_desktop.models.links import serialize_links
from pws_desktop.models.page_versions import DocumentType, Resource
from pws_desktop.storage.codecs import CompressedVersion, compress_entry
from pws_desktop.text.shingles import compute_sketch_from_stems
from pws_desktop.text.tokenizer import build_index_entry


@dataclass(frozen=True, slots=True)
class PageAnalysis:
    """A page's text, index entry, references, links and their stored forms."""

    document: Document
    entry: IndexEntry
    sketch: tuple[int, ...]
    references: dict[Url, AssetRole]
    links: tuple[str, ...]
    # The digest of all visible text.
    digest: bytes
    compressed_version: CompressedVersion
    compressed_entry: bytes
    serialized_links: bytes


def analyze_page(
    page: Resource, *, with_assets: bool, frames: Mapping[str, Resource] | None = None
) -> PageAnalysis:
    """Analyze `page`. `frames` has the documents of its frames by URL, whose text is included."""
    document, links = extract_document_and_links(page, frames)
    entry = build_index_entry(document.title, document.text, document.all_text)
    has_assets = with_assets and document.document_type is DocumentType.HTML
    asset_references = list_references(page, AssetRole.FRAME) if has_assets else {}
    digest = sha256((document.all_text or document.text).encode(errors="replace")).digest()
    return PageAnalysis(
        document,
        entry,
        compute_sketch_from_stems(entry.body),
        asset_references,
        links,
        digest,
        CompressedVersion.from_content(page.body, document.text),
        compress_entry(entry),
        serialize_links(links),
    )


def analyze_page_with[T](
    page: Resource, extra_analyzer: Callable[[Resource, PageAnalysis], T], *, with_assets: bool
) -> tuple[PageAnalysis, T]:
    analysis = analyze_page(page, with_assets=with_assets)
    return analysis, extra_analyzer(page, analysis)
