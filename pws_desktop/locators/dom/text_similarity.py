"""Compares texts by their normalized content and by their shape."""

import re

from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.text.tokenizer import fold_text

# Long enough to distinguish sentences, and short enough to read in an exported file.
NORMALIZED_TEXT_LENGTH = 60
NUMBER = re.compile(r"\d+(?:(?:[.,'’]| (?=\d{3}(?!\d)))\d+)*")
_QUERY = re.compile(r"\?[^\s?]+")
_WORD = re.compile(r"[^\W_]+|%")
_LETTERS = re.compile(r"[^\W\d_]+(?: [^\W\d_]+)*")
# A number with a unit or a month has about this many letters: "12 September 2026".
_MAX_LETTERS_IN_NUMBER = 10
_SHAPE_LENGTH = 12

# On the last page "Previous" takes the position of "Next"; only the text differs.
_NEXT_PAGE_TEXT = re.compile(
    r"((go to |the )?(next|older|load more|show more|more|weiter|nachste|(page )?suivante?"
    r"|(pagina )?(siguiente|successiva|seguinte)|avanti|proxim[ao]|volgende|nasta|neste|nastepna"
    r"|далее|следующая)( (page|posts?|entries|results?|seite|pagina|\d+))*"
    r"|次へ|次のページ|下一[页頁]|다음|[>›»→⟩❯▶]{1,2})"
)
_NO_RESULTS = re.compile(
    r"\b(no|0|zero|keine?|aucune?|ningun[ao]?|nessuna?|nenhuma?|geen|sin|inga|ingen|brak)"
    r"( \w+){0,2} (results?|match\w*|found|items?|entries|records?|rows|data|products?"
    r"|posts?|yet|available|ergebnisse|treffer|resulta\w+|risultat\w|wynikow)\b"
    r"|^nothing\b|\b(is empty|not match any|(not|n t) find any)|ничего не|見つかりません|没有找到"
)
_ERROR_HEADING = re.compile(
    r"(oops |sorry |error |[45]\d\d )*(error|[45]\d\d|(page |file )?not found|forbidden"
    r"|access denied|(service|temporarily) unavailable|bad gateway|(internal )?server error"
    r"|too many requests|something went wrong|just a moment|(please )?(log|sign) ?in( to .*)?)"
)
# An empty-state notice is one or two sentences.
_MAX_NOTICE_LENGTH = 160


def normalize_text(text: str) -> str:
    """Return the folded first words of `text`, without query strings (possible secrets)."""
    text = text[: 3 * NORMALIZED_TEXT_LENGTH]
    if "?" in text:
        text = _QUERY.sub("", text)
    return (" ".join(_WORD.findall(fold_text(text))) or text.strip())[
        :NORMALIZED_TEXT_LENGTH
    ].rstrip()


def get_normalized_text(tree: PageTree, element: int) -> str:
    cache = tree.get_cached(_create_text_cache)
    if element not in cache:
        cache[element] = normalize_text(tree.get_text(element, 3 * NORMALIZED_TEXT_LENGTH))
    return cache[element]


def _create_text_cache(_tree: PageTree) -> dict[int, str]:
    return {}


def has_letters(text: str) -> bool:
    return _LETTERS.search(text) is not None


def is_numeric(text: str) -> bool:
    """Return whether `text` is a number, a price, a date or similar."""
    if len(text) > NORMALIZED_TEXT_LENGTH or not NUMBER.search(text):
        return False
    return sum(map(str.isalpha, text)) <= _MAX_LETTERS_IN_NUMBER


def get_text_shape(text: str) -> str:
    """Return "$9" for "$1,299.00", "9a" for "3 days ago", and "a" for prose."""
    if not is_numeric(text):
        return "a" if text else ""
    symbols = _LETTERS.sub("a", NUMBER.sub("9", text)).replace(" ", "").lstrip("+-−▲▼")
    return symbols[:_SHAPE_LENGTH]


def is_same_shape_type(first: str, second: str) -> bool:
    """Return whether two shapes are both numeric, both prose or both empty."""
    return ("9" in first) == ("9" in second) and bool(first) == bool(second)


def compute_length_ratio(first: int, second: int) -> float:
    """Return 1 for equal lengths, falling towards 0. Smoothed for very short texts."""
    return (min(first, second) + 4) / (max(first, second) + 4)


def is_next_page_text(normalized_text: str) -> bool:
    return _NEXT_PAGE_TEXT.fullmatch(normalized_text) is not None


def is_error_heading(normalized_text: str) -> bool:
    """Return whether the text is the heading of an error or login page."""
    return _ERROR_HEADING.fullmatch(normalized_text) is not None


def is_no_results_notice(tree: PageTree, element: int) -> bool:
    is_short = 0 < tree.get_text_length(element) <= _MAX_NOTICE_LENGTH
    return is_short and _NO_RESULTS.search(get_normalized_text(tree, element)) is not None
