import subprocess
import sys
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pws_desktop.core.url import Url
from pws_desktop.models.fields import Cell, ValueType
from pws_desktop.text.value_parser import (
    infer_value_type,
    parse_date_value,
    parse_number,
    parse_price,
)

TODAY = date(2026, 1, 10)


@pytest.mark.parametrize(
    ("text", "price"),
    [
        ("$1,600.00", (1600, "$")),
        ("1.299,00 €", (1299, "€")),
        ("1\u00a0299,50\u00a0€", (1299.5, "€")),
        ("₹ 1,299", (1299, "₹")),
        ("CHF 1’299.50", (1299.5, "CHF")),
        ("2 for US$15", (15, "US$")),
        ("Pack of 2 $15", (15, "$")),
        ("-£4.50", (-4.5, "£")),
        ("($12.00)", (-12, "$")),
        ("£3m", (3e6, "£")),
        ("12€50", (12.5, "€")),
        ("12,- €", (12, "€")),
        ("12.50", (12.5, "")),
        ("Widget 3000", None),
        ("$5 B grade", (5, "$")),
        ("Lamp 3000 € 25", None),
        ("TOP 10", None),
        ("20% off", None),
    ],
)
def test_price_is_number_adjacent_to_currency(text, price):
    assert parse_price(text, "", "") == price


@pytest.mark.parametrize(
    ("language", "decimal_mark", "number"),
    [("", "", 140), ("de", "", 140000), ("de-CH", "", 140), ("de", ".", 140), ("en", ",", 140000)],
)
def test_ambiguous_number_uses_language_unless_decimal_mark_is_set(language, decimal_mark, number):
    assert parse_number("140.000", language, decimal_mark) == number


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("−3.5%", -3.5),
        ("(1,200)", -1200),
        ("(12 reviews)", 12),
        ("10-20", 10),
        ("12,34,567.5", 1234567.5),
        ("1\u2009234\u2009567", 1234567),
        ("١٬٢٣٤٫٥", 1234.5),
        ("0,125", 0.125),
        ("1.2M", 1.2e6),
        ("3k views", 3000),
        ("3km", 3),
        ("4.5 out of 5", 4.5),
        ("1.2.3", None),
        ("9" * 400, None),
        ("none", None),
    ],
)
def test_common_number_formats_are_parsed(text, number):
    assert parse_number(text) == number


def test_multipliers_depend_on_language():
    assert (parse_number("1,2 Mio.", "de"), parse_number("3万", "ja")) == (1.2e6, 30000)


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("2026-03-04", "de", date(2026, 3, 4)),
        ("2026-03-04T10:30Z", "", datetime(2026, 3, 4, 10, 30, tzinfo=UTC)),
        ("4 March 2026 10:30 UTC", "", datetime(2026, 3, 4, 10, 30, tzinfo=UTC)),
        ("03/04/2026", "en-US", date(2026, 3, 4)),
        ("03/04/2026", "en-GB", date(2026, 4, 3)),
        ("Posted on March 4th, 2026", "", date(2026, 3, 4)),
        ("4. März 2026", "de", date(2026, 3, 4)),
        ("2026年3月4日", "ja", date(2026, 3, 4)),
        ("Tue 30 Dec", "", date(2025, 12, 30)),
        ("3 days ago", "", date(2026, 1, 7)),
        ("gestern", "de", date(2026, 1, 9)),
        *[(text, "", None) for text in ("12", "Widget 3000", "1.2.26", "May", "31 Feb 2026")],
        ("5 may be too many", "", None),
    ],
)
def test_date_requires_day_and_month(text, language, expected):
    assert parse_date_value(text, language, TODAY) == expected


@pytest.mark.parametrize(
    ("texts", "value_type"),
    [
        (["1,200", "+0.35", "−2%", "", "—"], ValueType.NUMBER),
        (["£4.50", "from £12", "£3", "Sold out"], ValueType.PRICE),
        (["4 March 2026", "2026-03-05", "yesterday"], ValueType.DATE),
        (["Widget 3000"], ValueType.TEXT),
        (["12:30"], ValueType.TEXT),
        (["A lamp that costs £5 to run"], ValueType.TEXT),
        ([], ValueType.TEXT),
    ],
)
def test_column_type_is_dominant_cell_type(texts, value_type):
    assert infer_value_type([Cell(text) for text in texts]) is value_type


def test_cell_without_text_has_image_or_link_type():
    url = Url.parse("https://a.test/")
    cells = [Cell("", url, url), Cell("", url), Cell("More", url)]
    assert [infer_value_type([cell]) for cell in cells] == ["picture", "link", "text"]


def test_type_inference_does_not_import_dateparser():
    code = (
        "import sys; from pws_desktop.text.value_parser import *;"
        "infer_value_type([Cell('Widget 3000'), Cell('4 March 2026')]);"
        "parse_date_value('Widget 3000', 'en', date.today());"
        "assert 'dateparser' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@given(st.text("0123456789.,-−() '$€kMe/:٫٣%"), st.sampled_from(["", "de", "ar", "ja", "?/"]))
def test_arbitrary_text_never_raises(text, language):
    parse_price(text, language)
    parse_date_value(text, language, TODAY)
    infer_value_type([Cell(text)], language)
