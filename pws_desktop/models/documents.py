"""Text and metadata extracted from a page's body."""

from dataclasses import dataclass

from pws_desktop.models.page_versions import DocumentType


@dataclass(frozen=True, slots=True)
class Document:
    """Extracted text. `text` is the main content; `all_text` adds menus and footers."""

    document_type: DocumentType
    title: str
    text: str
    all_text: str = ""
    summary: str = ""
    needs_scripts: bool = False
    has_password_field: bool = False


@dataclass(frozen=True, slots=True)
class IndexEntry:
    """A page's full-text index input: stems in order, and each distinct word once."""

    title: str
    body: str
    words: str

    def __add__(self, other: IndexEntry) -> IndexEntry:
        return IndexEntry(
            f"{self.title} {other.title}",
            f"{self.body} {other.body}",
            f"{self.words} {other.words}",
        )
