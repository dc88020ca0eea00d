"""Parses visible text as a number, a price or a date. Ambiguous text gives None."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from pws_desktop.models.fields import Cell, ValueType

# The libraries are imported lazily: each takes 100 ms or more.
if TYPE_CHECKING:
    from babel import Locale

# Values are short, and a column's first cells suffice to infer its type.
_MAX_TEXT_LENGTH, _MAX_SAMPLED_CELLS = 1000, 40
# Tolerates an occasional "Sold out" among prices.
_MIN_AGREEMENT_RATIO = 0.75
_PUNCTUATION_TABLE = str.maketrans(
    "，．：／％＋－（）’ʼ٬٪", ",.:/%+-()'''%", "\u200b\u200e\u200f\u061c"
)
_DIGITS = re.compile(
    r"(?:\d{1,3}(?:[ ']\d{3}(?!\d))+(?:[.,٫]\d+)?|\d+(?:[.,٫']\d+)*|(?<![\w.])\.\d+)"
)
_GROUPED_DIGITS = re.compile(r"\d+|[1-9]\d{0,2}([., '])(?:\d{3}(?:\1\d{3})*|(?:\d\d\1)+\d{3})")
_MINUS = re.compile(r"(?:(?<![\w%])[-–]|− ?)$")
_NEXT_WORD = re.compile(r" ?([万萬億亿만억]|[^\W\d_]+)\.?")
# Currency symbols that far more often mean something else.
_AMBIGUOUS_CURRENCIES = frozenset(
    {"-", "ALL", "TOP", "TRY", "CUP", "XXX", "KM", "Le", "Pt", "Pts", "Db"}
)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?")
_YEAR_FIRST = re.compile(r"(?<![\w.-])([12]\d{3})[-/.年년] ?(\d\d?)[-/.月월] ?(\d\d?)(?!\d)[日일]?")
_YEAR_LAST = re.compile(r"(?<![\w./-])(\d\d?)([-/.]) ?(\d\d?)\2 ?([12]\d{3}|\d\d)(?![./-]?\d)")
_DAY = r"(?<![\w.,:])(?P<day>\d\d?)(?:st|nd|rd|th|er|º|\.)?(?![\w:])"
_YEAR = r"(?:,?[ -](?:de )?(?P<year>[12]\d{3})(?!\d))?"
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:\d\d)?( ?[ap]\.?m\b\.?)?( ?(utc|gmt))?", re.IGNORECASE)
_RELATIVE_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}


class _ParsedNumber(NamedTuple):
    amount: float | None
    currency: str
    # The surrounding text, without the sign, currency and multiplier.
    remainder: str


def parse_number(text: str, language: str = "", decimal_mark: str = "") -> float | None:
    """Parse the first number. `decimal_mark`, or else `language`, disambiguates 140.000."""
    return next((number.amount for number in _iter_numbers(text, language, decimal_mark)), None)


def parse_price(text: str, language: str = "", decimal_mark: str = "") -> tuple[float, str] | None:
    """Return the first (amount, currency as written). A lone number has currency ""."""
    for amount, currency, remainder in _iter_numbers(text, language, decimal_mark):
        if currency or not remainder:
            return None if amount is None else (amount, currency)
    return None


def parse_date_value(text: str, language: str, today: date) -> date | datetime | None:
    """Parse a date, with its time if present. A missing year is the one nearest `today`."""
    text = _normalize_value_text(text)
    if iso_match := _ISO_DATE.search(text):
        with suppress(ValueError):
            return datetime.fromisoformat(iso_match[0])
    if date_match := _find_date(text, language, today):
        parsed_time = (
            _parse_with_dateparser(text, language, today, "absolute-time")
            if _TIME_OF_DAY.search(text)
            else None
        )
        return parsed_time if parsed_time and parsed_time.date() == date_match[0] else date_match[0]
    # The locale data has no word for "yesterday", so try any single non-English word.
    is_foreign_word = text.isalpha() and _get_locale(language).language != "en"
    if is_foreign_word or _is_relative_date(text, language):
        parsed_time = _parse_with_dateparser(text, language, today, "relative-time")
        return parsed_time.date() if parsed_time and not _TIME_OF_DAY.search(text) else parsed_time
    return None


def infer_value_type(cells: Sequence[Cell], language: str = "") -> ValueType:
    """Return the type of nearly all non-empty `cells`. `language` adds its month names."""
    texts = [text for cell in cells if (text := cell.text.strip())][:_MAX_SAMPLED_CELLS]
    if not texts:
        if any(cell.image_url for cell in cells):
            return ValueType.IMAGE
        return ValueType.LINK if any(cell.link for cell in cells) else ValueType.TEXT
    types = [
        _infer_text_type(_normalize_value_text(text), language)
        for text in texts
        if text not in ("-", "–", "—")
    ]
    majority_type = max(types, key=types.count, default=ValueType.TEXT)
    return (
        majority_type
        if types.count(majority_type) >= _MIN_AGREEMENT_RATIO * len(types)
        else ValueType.TEXT
    )


def _infer_text_type(text: str, language: str) -> ValueType:
    if _ISO_DATE.fullmatch(text) or text.lower() in _RELATIVE_DAYS:
        return ValueType.DATE
    if not re.search(r"\d", text):
        return ValueType.TEXT
    # Any leap year works, since only the format matters.
    date_match = _find_date(text, language, date(2024, 7, 1))
    if (date_match and _has_only_weekday_and_time(date_match[1], language)) or _is_relative_date(
        text, language
    ):
        return ValueType.DATE
    amount, currency, remainder = next(_iter_numbers(text, language, ""))
    # One word may accompany a price, as in "from £5".
    if amount is not None and currency and re.fullmatch(r"\W*[^\W\d]*\W*", remainder):
        return ValueType.PRICE
    # A leading zero indicates a code or a telephone number.
    is_number = amount is not None and remainder in ("", "%") and not re.match(r"0\d", text)
    return ValueType.NUMBER if is_number else ValueType.TEXT


def _normalize_value_text(text: str) -> str:
    text = " ".join(text[:_MAX_TEXT_LENGTH].translate(_PUNCTUATION_TABLE).split())
    return re.sub(r"(?![0-9])\d", lambda digit: str(unicodedata.decimal(digit[0])), text)


@lru_cache(maxsize=64)
def _get_locale(language: str) -> Locale:
    from babel import Locale, UnknownLocaleError

    tag = language.strip().replace("-", "_")
    for name in (tag, tag.partition("_")[0]):
        with suppress(ValueError, UnknownLocaleError):
            return Locale.parse(name)
    return Locale("en")


def _iter_numbers(text: str, language: str, decimal_mark: str) -> Iterator[_ParsedNumber]:
    text = _normalize_value_text(text)
    for digits in _DIGITS.finditer(text):
        before, after = text[: digits.start()], text[digits.end() :]
        amount = _parse_amount(digits[0], language, decimal_mark)
        leading, trailing = _get_currency_patterns()
        before, minus_count = _MINUS.subn("", before)
        currency = ""
        if match := leading.search(before, max(len(before) - 12, 0)):
            currency = match[1]
            before, outer_minus_count = _MINUS.subn("", before[: match.start()])
            minus_count += outer_minus_count
        factor, after = _parse_multiplier(after, language, bool(currency))
        if not currency and (match := trailing.match(after)):
            currency, after = match[1], after[match.end() :]
            if amount is not None and (cents := re.match(r"\d\d(?!\d)", after)):
                amount, after = amount + Decimal(cents[0]) / 100, after[2:]  # 12€50
            elif re.fullmatch(r" \d[\d.,]*", after):
                amount = None  # Ambiguous, as in "Lamp 3000 € 25".
        remainder = (before + after).replace(" ", "")
        if remainder in ("()", "(%)"):
            minus_count, remainder = 1, remainder[1:-1]
        value = math.nan if amount is None else float(amount * factor) * (-1 if minus_count else 1)
        remainder = (
            remainder.strip("+") if remainder.strip("+") in ("", "%") else (before + after).strip()
        )
        yield _ParsedNumber(value if math.isfinite(value) else None, currency, remainder)


def _parse_amount(digits: str, language: str, decimal_mark: str) -> Decimal | None:
    integer_part, fraction = digits, ""
    if (last_separator := re.fullmatch(r"(.*)([.,٫])(\d+)", digits)) and last_separator[
        2
    ] not in last_separator[1]:
        is_decimal = True
        if _GROUPED_DIGITS.fullmatch(digits):
            from babel.numbers import get_decimal_symbol

            is_decimal = last_separator[2] == (
                decimal_mark or get_decimal_symbol(_get_locale(language))
            )
        if is_decimal:
            integer_part, fraction = last_separator[1] or "0", last_separator[3]
    return (
        Decimal(re.sub(r"\D", "", integer_part) + "." + fraction)
        if _GROUPED_DIGITS.fullmatch(integer_part)
        else None
    )


def _parse_multiplier(after: str, language: str, is_money: bool) -> tuple[Decimal, str]:
    """Return the factor that the next word denotes, and the remaining text."""
    if power := re.match(r"[eE]([-+]?\d{1,3})\b", after):
        return Decimal(10) ** int(power[1]), after[power.end() :]
    if word := _NEXT_WORD.match(after):
        # "3m" is a length, unless it is "£3m", and "5 K" is a temperature.
        name = "M" if is_money and word[1] == "m" else word[1]
        is_unit_letter = re.match(r" [A-Za-z] \w" if is_money else r" [A-Za-z]\b", after)
        if (factor := _get_multipliers(language).get(name)) and not is_unit_letter:
            remainder = after[word.end() :]
            # In 1万2000 the number continues, so its first part alone would be wrong.
            return Decimal("NaN" if remainder[:1].isdigit() else factor), remainder
    return Decimal(1), after


@lru_cache(maxsize=64)
def _get_multipliers(language: str) -> dict[str, int]:
    factors = {"k": 10**3, "bn": 10**9}
    for locale in (_get_locale("en"), _get_locale(language)):
        for length in locale.compact_decimal_formats.values():
            for patterns in length.values():
                for size, form in patterns.items():
                    if parts := re.fullmatch(r"0(0*)\s?([^\W\d]+)('\.')?", form.pattern):
                        factors[parts[2]] = int(size) // 10 ** len(parts[1])
    return factors


@lru_cache(maxsize=1)
def _get_currency_patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Return patterns for a currency before and after a number. price-parser matches anywhere."""
    from price_parser.parser import OTHER_CURRENCY_SYMBOLS, SAFE_CURRENCY_SYMBOLS

    names = {
        _normalize_value_text(name) for name in (*SAFE_CURRENCY_SYMBOLS, *OTHER_CURRENCY_SYMBOLS)
    }
    names = (names | {"Rs.", "元", "＄", "￡"}) - _AMBIGUOUS_CURRENCIES
    options = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    # Letters match only as a whole word, and in "2 $15" the symbol belongs to 15.
    return (
        re.compile(rf"(?:(?<![^\W\d])|(?=[^\w\s]))({options}) ?$"),
        re.compile(rf"(?:[.,][-–]+)?(?! \D{{1,4}}(?<! )\d) ?({options})(?![^\W\d])"),
    )


def _find_date(text: str, language: str, today: date) -> tuple[date, str] | None:
    """Return an absolute date in `text`, and the remaining text."""
    text = text.lower()
    for match, years, month, day in _iter_date_candidates(text, language, today):
        days = []
        for year in years:
            with suppress(ValueError):
                days.append(date(year, month, day))
        remainder = text[: match.start()] + " " + text[match.end() :]
        # Without a year, "5 may" among other words need not be a date.
        if days and (len(years) == 1 or _has_only_weekday_and_time(remainder, language)):
            return min(
                days, key=lambda other: abs(other.toordinal() - today.toordinal())
            ), remainder
    return None


def _iter_date_candidates(
    text: str, language: str, today: date
) -> Iterator[tuple[re.Match[str], list[int], int, int]]:
    if match := _YEAR_FIRST.search(text):
        yield match, [int(match[1])], int(match[2]), int(match[3])
    elif match := _YEAR_LAST.search(text):
        locale_pattern = _get_locale(language).date_formats["short"].pattern
        day, month, year = int(match[1]), int(match[3]), int(match[4])
        if month > 12 or (day <= 12 and match[2] != "." and locale_pattern.startswith("M")):
            day, month = month, day
        if year > 99:
            yield match, [year], month, day
        # Otherwise 1.2.26 is a version, or its year may come first.
        elif match[2] in locale_pattern and not locale_pattern.startswith("y"):
            yield match, [year + (2000 if year <= today.year % 100 + 20 else 1900)], month, day
    elif re.search(r"\d", text):
        months = _get_month_numbers(language)
        month_pattern = rf"(?<!\w)(?P<month>{'|'.join(map(re.escape, months))})(?!\w)\.?"
        for pattern in (
            rf"{_DAY}[ -](?:of |de )?{month_pattern}{_YEAR}",
            rf"{month_pattern} {_DAY}{_YEAR}",
        ):
            if match := re.search(pattern, text):
                nearby_years = [today.year - 1, today.year, today.year + 1]
                years = [int(match["year"])] if match["year"] else nearby_years
                yield match, years, months[match["month"]], int(match["day"])


@lru_cache(maxsize=64)
def _get_month_numbers(language: str) -> dict[str, int]:
    return {"sept": 9} | {
        name.lower().rstrip("."): number
        for locale in (_get_locale("en"), _get_locale(language))
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for number, name in locale.months[context][width].items()
        if not name[0].isdigit()
    }


def _has_only_weekday_and_time(remainder: str, language: str) -> bool:
    """Return whether `remainder` contains at most a weekday and a time."""
    weekdays = {
        name.lower().rstrip(".")
        for locale in (_get_locale("en"), _get_locale(language))
        for width in ("wide", "abbreviated")
        for name in locale.days["format"][width].values()
    }
    return set(re.findall(r"\w[\w-]*", _TIME_OF_DAY.sub("", remainder))) <= weekdays | {
        "at",
        "on",
        "г",
    }


def _is_relative_date(text: str, language: str) -> bool:
    """Detect days or weeks relative to today. Hours cannot be computed from a date."""
    phrase = _TIME_OF_DAY.sub("", text.lower()).strip(" ,").removesuffix(" at")
    return phrase in _RELATIVE_DAYS or re.sub(r"\d+", "0", phrase) in _get_relative_date_patterns(
        language
    )


@lru_cache(maxsize=64)
def _get_relative_date_patterns(language: str) -> frozenset[str]:
    from babel.dates import format_timedelta

    return frozenset(
        re.sub(
            r"\d+",
            "0",
            _normalize_value_text(
                format_timedelta(delta, add_direction=True, locale=locale)
            ).lower(),
        )
        for locale in (_get_locale("en"), _get_locale(language))
        # These values cover each plural form.
        for days in (1, 2, 5, 7, 14)
        for delta in (timedelta(days), timedelta(-days))
    )


def _parse_with_dateparser(text: str, language: str, today: date, parser: str) -> datetime | None:
    import dateparser

    settings = {"RELATIVE_BASE": datetime.combine(today, time()), "PARSERS": [parser]}
    for languages in ([_get_locale(language).language], ["en"]):
        # dateparser raises ValueError for an unknown language.
        with suppress(ValueError, OverflowError):
            if parsed := dateparser.parse(text, languages=languages, settings=settings):
                return parsed
    return None
