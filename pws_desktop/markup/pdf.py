"""Extracts the title and text of a PDF."""

import threading
from contextlib import closing

from pws_desktop.core.errors import ErrorCode, ItemError
from pws_desktop.core.i18n import _

# PDFium is not thread-safe, even across documents.
_PDFIUM_LOCK = threading.Lock()


def extract_pdf_text(body: bytes) -> tuple[str, str]:
    """Return the title and the text of the PDF in `body`."""
    import pypdfium2  # Imported lazily: most runs process no PDF.

    try:
        with _PDFIUM_LOCK, closing(pypdfium2.PdfDocument(body)) as pdf:
            pages = []
            for page in pdf:
                with closing(page), closing(page.get_textpage()) as text:
                    pages.append(text.get_text_range())
            # PDFium emits these characters where a word was hyphenated at a line break.
            joined = "\n\n".join(pages).replace("\ufffe", "").replace("\x02", "")
            return pdf.get_metadata_value("Title"), joined
    except pypdfium2.PdfiumError:
        raise ItemError(ErrorCode.MALFORMED, _("the PDF is damaged or needs a password")) from None
