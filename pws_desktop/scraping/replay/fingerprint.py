"""Detect from raw bytes that only digits outside the fields have changed.

The masked body is the page with every digit zeroed, plus the significant digits. Two pages with the
same masked body have identical tags and words, so neither is an error page or a redesign of the
other.
"""

import re
from collections.abc import Iterable
from string import digits

from pws_desktop.locators.dom.tree import PageTree

# Start and end offsets of a region's digits within all digits of the page.
DigitSpan = tuple[int, int]

_DIGIT_MASK = bytes.maketrans(digits.encode(), b"0" * len(digits))
_NOT_DIGITS = bytes(range(256)).translate(None, digits.encode())
# In these encodings, a byte in the ASCII digit range is always a digit.
_ASCII_COMPATIBLE_ENCODINGS = ("utf-8", "cp125", "iso8859", "ascii")
# The parser decodes these, so their digits are absent from a region's serialized HTML.
_CHARACTER_REFERENCE = re.compile(rb"(&(?:#\w+|(?:frac|sup|there|emsp|blk)\d+))")
# These affect extraction wherever they occur: heading levels and page metadata.
_DECLARATION = re.compile(
    rb"<(?=[hmbts])(?:h\d|(?:meta|base|html|title)[^<]*|script[^<>]*ld\+json.*?(?:</script|\Z))",
    re.IGNORECASE | re.DOTALL,
)
_MICRODATA = re.compile(rb"itemprop[^<]*")
# The parser reports no source offsets. A digit sequence of this length does not recur by chance.
_MIN_UNIQUE_DIGITS = 12


def mask_body(body: bytes, spans: Iterable[DigitSpan]) -> list[bytes]:
    page_digits, references = _extract_digits(body)
    significant = [*references, *_DECLARATION.findall(body), *_MICRODATA.findall(body)]
    return [
        body.translate(_DIGIT_MASK),
        b"".join(significant),
        *(page_digits[start:end] for start, end in spans),
    ]


def find_digit_spans(
    body: bytes, encoding: str, tree: PageTree, regions: Iterable[int]
) -> list[DigitSpan]:
    """Return the span of each region, or [] unless each occurs exactly once in `body`."""
    if not encoding.startswith(_ASCII_COMPATIBLE_ENCODINGS):
        return []
    page_digits, spans = _extract_digits(body)[0], []
    for region in regions:
        if (span := _find_enclosing_span(tree, region, page_digits)) is None:
            return []
        spans.append(span)
    return spans


def _find_enclosing_span(tree: PageTree, region: int, page_digits: bytes) -> DigitSpan | None:
    for element in (region, *tree.iter_ancestors(region)):
        element_digits = _extract_digits(tree.get_html(element).encode(errors="replace"))[0]
        if (start := page_digits.find(element_digits)) < 0:
            break
        if (
            len(element_digits) >= _MIN_UNIQUE_DIGITS
            and page_digits.find(element_digits, start + 1) < 0
        ):
            return start, start + len(element_digits)
    return None


def _extract_digits(markup: bytes) -> tuple[bytes, list[bytes]]:
    """Return the concatenated digits of `markup`, and the skipped character references."""
    parts = _CHARACTER_REFERENCE.split(markup)
    return b"".join(parts[::2]).translate(None, _NOT_DIGITS), parts[1::2]
