import random

import pytest

from pws_desktop.core.url import Url
from pws_desktop.models.fields import Cell, FieldShape, ValueType
from pws_desktop.models.watches import FieldValues
from pws_desktop.watches.rules.evaluator import Observation, clear_watch_state, evaluate_rule
from pws_desktop.watches.rules.field_diff import MAX_REMOVED_ROWS
from pws_desktop.watches.rules.rows import get_row_label
from pws_desktop.watches.rules.syntax import parse_rule

TEXT, NUMBER, PRICE = ValueType.TEXT, ValueType.NUMBER, ValueType.PRICE
FIELDS = {"price": (), "note": (), "news": (), "quotes": ("Symbol", "Last", "Status")}


def build_cell(spec):
    if isinstance(spec, tuple):
        return Cell(spec[0], Url.parse("https://site.test" + spec[1]))
    return spec if spec is None or isinstance(spec, Cell) else Cell(str(spec))


def build_value(spec, name="price", value_type=PRICE, shape=FieldShape.VALUE, **kwargs):
    return FieldValues(name, shape, {name: value_type}, ((build_cell(spec),),), **kwargs)


def build_note(spec, shape=FieldShape.VALUE):
    return build_value(spec, "note", TEXT, shape)


def build_news(*items):
    return FieldValues(
        "news", FieldShape.LIST, {"news": TEXT}, tuple((build_cell(item),) for item in items)
    )


def build_quotes(*rows, **headings):
    rows = tuple(tuple(map(build_cell, row)) for row in rows)
    return FieldValues(
        "quotes", FieldShape.TABLE, headings or {"Symbol": TEXT, "Last": PRICE}, rows
    )


class RuleDriver:
    def __init__(self, rule):
        self.rule_state = b""
        self.set_rule(rule)

    def set_rule(self, rule):
        self.rule = parse_rule(rule, FIELDS, {"shop": (2, FIELDS)})

    def evaluate_fields(self, *fields, watch=1, source=0):
        self.rule_state, lines = evaluate_rule(
            self.rule, 1, self.rule_state, Observation(watch, fields, source, "shop")
        )
        return list(lines)


def find_alert_indexes(rule, *observations):
    """Return the indexes of the `observations` that raise an alert under `rule`."""
    evaluator = RuleDriver(rule)
    return [
        index
        for index, field_values in enumerate(observations)
        if evaluator.evaluate_fields(field_values)
    ]


def get_last_alert_lines(rule, *observations):
    evaluator = RuleDriver(rule)
    return [evaluator.evaluate_fields(field_values) for field_values in observations][-1]


def test_missing_field_preserves_its_baseline():
    evaluator = RuleDriver("changed")
    assert [
        evaluator.evaluate_fields(build_value(42)),
        evaluator.evaluate_fields(),
        evaluator.evaluate_fields(build_value(42)),
    ] == [[], [], []]
    assert [evaluator.evaluate_fields(), evaluator.evaluate_fields(build_value(43))] == [
        [],
        ["price: 42 → 43"],
    ]


def test_new_rows_reports_only_previously_unseen_rows():
    evaluator = RuleDriver("new-rows")
    alert_lines = [
        evaluator.evaluate_fields(build_news(*rows)) for rows in ("ABC", "CAB", "DCA", "BDC")
    ]
    assert alert_lines == [[], [], ["New in news: D"], []]


def test_changed_reports_modified_added_and_removed_rows():
    before, after = (
        build_quotes(("SUNP", 42.15), ("OLD", 1)),
        build_quotes(("NEW", 2), ("SUNP", "43.00")),
    )
    assert get_last_alert_lines("changed", before, after) == [
        "New in quotes: NEW (2)",
        "SUNP, Last: 42.15 → 43.00",
        "Gone from quotes: OLD",
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Open  now", "Open\u00a0now\u200b"),
        ("Open · 5 minutes ago", "Open · an hour ago"),
        ("Open (just now)", "Open (3h ago)"),
        ("Open, posted yesterday", "Open, posted 2 days ago"),
        ("Open. Updated 12:05", "Open. Updated 1:15 pm"),
        ("Open as of March 3, 2026 at 9:00 AM EST", "Open as of Tue, 4 Mar 2026 10:00 GMT"),
        ("Open 2026-03-03T10:00Z", "Open 2026-03-04T11:30:12.5+01:00"),
        ("Open 03/03/2026 23:59:59", "Open 04/03/2026 00:00:04"),
        ("Offen, vor 5 Minuten", "Offen, vor einer Stunde"),
        ("Offen. Stand: 03.03.2026, 12:05 Uhr", "Offen. Stand: 04.03.2026, 08:00 Uhr"),
        ("Ouvert il y a 2 heures", "Ouvert il y a 3 jours"),
        ("Abierto hace 1 día", "Abierto hace 2 días"),
        ("営業中 5分前", "営業中 1時間前"),
        ("5 minutes ago", "6 minutes ago"),
        ("6 days ago", "3 March 2026"),
        (("Open", "/a?utm_source=x&sid=ab12cd"), ("Open", "/a;jsessionid=9?zz=81")),
    ],
)
def test_volatile_text_is_not_a_change(old, new):
    assert find_alert_indexes("changed", build_note(old), build_note(new)) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Departs 12:05", "Departs 12:15"),
        ("12:05", "12:15"),
        ("2026-03-03T10:00:00Z", "2026-03-04T10:00:00Z"),
        ("Last updated 3 March 2026", "Last updated 9 March 2026"),
        ("Due 3 March 2026", "Due 9 March 2026"),
        ("Ships in 3 days", "Ships in 5 days"),
        ("Closed today", "Closed"),
        ("Updated 12:05, 3 left", "Updated 12:05, 2 left"),
        ("Updated 5 markets", "Updated 6 markets"),
        (("Download", "/1.zip"), ("Download", "/2.zip")),
        ("Open", None),
    ],
)
def test_real_change_is_not_normalized_away(old, new):
    assert find_alert_indexes("changed", build_note(old), build_note(new)) == [1]


def test_labelled_timestamp_field_counts_only_when_rule_names_it():
    for rule, expected in (("changed", False), ("note changed", True)):
        evaluator = RuleDriver(rule)
        evaluator.evaluate_fields(build_value(1), build_note("Updated 12:05"))
        assert (
            bool(evaluator.evaluate_fields(build_value(1), build_note("Updated 12:06"))) is expected
        )


def test_reformatted_number_is_not_a_change():
    texts = ("$1,600.00", "1600 USD", "Price: 1 600", "$1.6k", "€1,600", "€1,600 sold out")
    assert find_alert_indexes("changed", *map(build_value, texts)) == [4, 5]


def test_rank_and_age_columns_are_not_changes():
    def build_table(names, age):
        rows = ((f"{n}.", name, age) for n, name in enumerate(names, 1))
        return build_quotes(*rows, Rank=NUMBER, Symbol=TEXT, Age=TEXT)

    assert find_alert_indexes("changed", build_table("ABC", "5m"), build_table("CAB", "1h")) == []
    assert (
        find_alert_indexes(
            "changed", build_news("1. A", "2. B", "3. C"), build_news("1. C", "2. A", "3. B")
        )
        == []
    )


def test_ad_rows_raise_no_alert():
    observations = [build_news("A", Cell(f"Buy {n}", is_ad=True)) for n in range(3)]
    assert find_alert_indexes("changed or new-rows or news contains buy", *observations) == []


def test_long_clip_alert_shows_word_diff():
    prose = "Some words about the library. " * 20
    old, new = (
        build_note(f"{prose}It shuts at {hour} sharp.", FieldShape.CLIP) for hour in ("six", "five")
    )
    assert get_last_alert_lines("changed", old, new) == ["note: …library. It shuts at [six → five]"]


@pytest.mark.parametrize(
    ("old", "new", "is_new"),
    [
        ("Lamp £20", "Lamp £18", False),
        ("SUNP 42.15", "SUNP 43.00", False),
        ("Rust is out, 12 comments", "Rust is out, 40 comments", False),
        (("Mayor opens new bridge", "/1"), ("Mayor opens the new river bridge", "/1"), False),
        (("Lamp", "/1?pos=1&utm_id=4"), ("Lamp", "/1?pos=7"), False),
        (("Lamp", "/1"), "Lamp", False),
        ("Episode 4", "Episode 5", True),
        (("Desk", "/item?id=1"), ("Desk", "/item?id=2"), True),
        (("Mayor opens new bridge", "/live"), ("Storm closes all schools", "/live"), True),
        (("Issue 12", "/latest"), ("Issue 13", "/latest"), True),
    ],
)
def test_row_is_new_only_if_its_identity_differs(old, new, is_new):
    other_rows = (("Tea", "/tea"), ("Cake", "/cake"))
    assert (
        find_alert_indexes("new-rows", build_news(old, *other_rows), build_news(*other_rows, new))
        == [1] * is_new
    )


def test_links_are_ignored_when_all_change():
    def build_observation(token, names):
        return build_news(*((name, f"/go/{token}{name}") for name in names))

    assert find_alert_indexes(
        "changed",
        build_observation(1, "ABC"),
        build_observation(2, "CBA"),
        build_observation(3, "ABD"),
    ) == [2]
    assert find_alert_indexes(
        "new-rows",
        build_observation(1, "ABC"),
        build_observation(2, "ABD"),
        build_observation(3, "ABC"),
    ) == [1]


def test_status_change_is_not_new_row_but_new_story_in_section_is():
    def build_table(*rows):
        return build_quotes(*rows, Symbol=TEXT, Status=TEXT)

    assert (
        find_alert_indexes(
            "new-rows", build_table(("BA1", "On time")), build_table(("BA1", "Delayed"))
        )
        == []
    )
    assert find_alert_indexes(
        "new-rows", build_table(("UK", "A"), ("UK", "B")), build_table(("UK", "B"), ("UK", "C"))
    ) == [1]


def test_threshold_alerts_once_per_crossing():
    prices = map(build_value, (39, 38, "n/a", 37, 40, "n/a", 39.5))
    assert find_alert_indexes("price < 40", *prices) == [0, 6]
    assert get_last_alert_lines("price<40", build_value(41), build_value(39)) == [
        "price: 41 → 39, below 40"
    ]


def test_threshold_is_tracked_per_row_across_absences():
    a, b = ("A", 30), ("B", 50)
    observations = (
        build_quotes(a, b),
        build_quotes(b),
        build_quotes(b, ("A", 31)),
        build_quotes(a, ("B", 20)),
    )
    assert find_alert_indexes("Last < 40", *observations) == [0, 3]
    assert get_last_alert_lines("Last < 40", *observations) == ["B, Last: 50 → 20, below 40"]


def test_number_parsing_uses_language_or_explicit_decimal_mark():
    assert find_alert_indexes("price > 1000", build_value("140.000", language="de")) == [0]
    assert (
        find_alert_indexes("price > 1000", build_value("140.000", language="de", decimal_mark="."))
        == []
    )


def test_contains_alerts_when_text_appears():
    texts = ("Sold out", "IN  STOCK", "In stock: 3", "Sold out", "in stock")
    assert find_alert_indexes("note contains in stock", *map(build_note, texts)) == [1, 4]


@pytest.mark.parametrize(
    ("rule", "numbers", "expected"),
    [
        ("rises 10%", (100, 104, 108, 110, 115, 121), [3, 5]),
        ("rises 10%", (100, 80, 88), [2]),
        ("rises 10%", (1, 1.1), [1]),
        ("rises 10%", (0, 0, 1), [2]),
        ("rises 10%", (-10, -12, -11, -10), [3]),
        ("falls 10%", (100, 120, "n/a", 108, 100), [3]),
        ("falls 10%", (-10, -10.5, -11), [2]),
    ],
)
def test_rises_and_falls_are_relative_to_extreme_value(rule, numbers, expected):
    assert find_alert_indexes(f"price {rule}", *map(build_value, numbers)) == expected


def test_conditions_on_one_table_must_match_same_row():
    rows = [("A", 50), ("B", 500), ("C", 60)]
    observations = [build_quotes(*rows[:count]) for count in (1, 2, 3)]
    assert find_alert_indexes("new-rows and Last < 100", *observations) == [2]
    assert get_last_alert_lines("new-rows and Last < 100", *observations) == [
        "New in quotes: C (60)",
        "C, Last: 60, below 100",
    ]


def test_condition_group_spans_watches_and_event_lasts_until_next_observation():
    evaluator = RuleDriver("note changed and shop.price < 10")
    evaluator.evaluate_fields(build_value(20), watch=2)
    assert [
        evaluator.evaluate_fields(build_note("a")),
        evaluator.evaluate_fields(build_note("b")),
    ] == [[], []]
    assert evaluator.evaluate_fields(build_value(5), watch=2) == [
        "shop – price: 20 → 5, below 10",
        "note: a → b",
    ]
    assert [
        evaluator.evaluate_fields(build_note("b")),
        evaluator.evaluate_fields(build_value(20), watch=2),
    ] == [[], []]
    assert evaluator.evaluate_fields(build_value(5), watch=2) == []
    assert evaluator.evaluate_fields(build_note("c"))


def test_value_with_multiple_inputs_has_one_row_per_input():
    def build_prices(**prices):
        rows = tuple((build_cell(name), build_cell(price)) for name, price in prices.items())
        return FieldValues("price", FieldShape.VALUE, {"symbol": TEXT, "price": PRICE}, rows)

    assert get_last_alert_lines("price > 5", build_prices(A=1, B=9), build_prices(B=9, A=7)) == [
        "A, price: 1 → 7, above 5"
    ]
    assert get_row_label(build_prices(A=1), build_prices(A=1).rows[0]) == "A"


def test_source_switch_is_not_a_change():
    evaluator = RuleDriver("changed")
    observations = [(0, 20), (1, 21), (0, 20), (1, 21), (1, 25), (0, 25), (1, 30)]
    alerted = [
        bool(evaluator.evaluate_fields(build_value(number), source=source))
        for source, number in observations
    ]
    assert alerted == [False, False, False, False, True, False, True]


def test_alternating_sources_cross_threshold_once():
    evaluator = RuleDriver("price > 20 or price rises 5%")
    alerted = [
        bool(evaluator.evaluate_fields(build_value((21, 19)[n % 2]), source=n % 2))
        for n in range(8)
    ]
    assert alerted == [True] + [False] * 7


def test_rule_edit_alerts_only_for_new_satisfied_threshold():
    evaluator = RuleDriver("price < 50")
    assert evaluator.evaluate_fields(build_value(42), build_news("A"))
    evaluator.set_rule("new-rows or price < 50 or changed or price falls 1%")
    assert evaluator.evaluate_fields(build_value(42), build_news("A")) == []
    evaluator.set_rule("price < 45")
    assert evaluator.evaluate_fields(build_value(42), build_news("A")) == ["price: 42, below 45"]


def test_state_reset_or_new_headings_start_new_baseline():
    evaluator = RuleDriver("changed")
    evaluator.evaluate_fields(build_value(1))
    evaluator.rule_state = clear_watch_state(evaluator.rule_state, 1)
    assert evaluator.evaluate_fields(build_value(2)) == []
    wider = build_quotes(("A", 1, "Open"), Symbol=TEXT, Last=PRICE, Status=TEXT)
    assert find_alert_indexes("changed or Last < 5", build_quotes(("A", 1)), wider) == [0]


def test_alert_lines_are_truncated():
    lines = get_last_alert_lines(
        "new-rows", build_news(), build_news(*(f"Story {n}" for n in range(5000)))
    )
    assert lines[11:] == ["New in news: Story 11", "and 4988 more"]


def test_rule_state_size_is_bounded():
    evaluator, sizes = RuleDriver("new-rows or news contains story"), []
    for page in range(4):
        evaluator.evaluate_fields(
            build_news(*(f"Story {page}-{n}" for n in range(MAX_REMOVED_ROWS)))
        )
        sizes.append(len(evaluator.rule_state))
    assert sizes[3] < 1.05 * sizes[1]


@pytest.mark.parametrize("seed", range(6))
def test_random_noise_alerts_only_on_real_changes(seed):
    rng = random.Random(seed)
    evaluators = [RuleDriver(rule) for rule in ("changed", "new-rows", "Last < 50")]
    prices, visible_ids, seen_ids, previous_below, previous_prices = {}, set(), set(), set(), None
    for _check in range(150):
        item = rng.randrange(25)
        action = rng.choice(["list", "drop", "price", "none", "none"])
        if action == "list" or len(visible_ids) < 4:
            visible_ids |= {item} if visible_ids else {0, 1, 2, 3}
        elif action == "drop":
            visible_ids.discard(item)
        if action == "price":
            prices[item] = rng.randrange(30, 70)
        if rng.random() < 0.1:
            assert not any(evaluator.evaluate_fields() for evaluator in evaluators)
            continue
        current_prices = {n: prices.setdefault(n, 55) for n in sorted(visible_ids)}
        price_format, token = rng.choice(["${}", "{}.00 USD"]), rng.getrandbits(40)
        rows = [
            (
                (f"Lot {n}", f"/lot/{n}?sid=x{token}" if seed % 2 else f"/go/{token}/{n}"),
                price_format.format(price),
                f"{rng.randrange(2, 60)} minutes ago",
            )
            for n, price in current_prices.items()
        ]
        rows.append((Cell(f"Buy {token}", is_ad=True), "$1", ""))
        rng.shuffle(rows)
        field_values = build_quotes(*rows, Symbol=TEXT, Last=PRICE, Status=TEXT)
        below = {n for n, price in current_prices.items() if price < 50}
        expected = [
            previous_prices not in (None, current_prices),
            bool(previous_prices and visible_ids - seen_ids),
            bool(below - previous_below),
        ]
        assert [
            bool(evaluator.evaluate_fields(field_values)) for evaluator in evaluators
        ] == expected
        seen_ids, previous_below, previous_prices = (
            seen_ids | visible_ids,
            previous_below - visible_ids | below,
            current_prices,
        )


def test_replacement_source_below_threshold_can_cross_it():
    evaluator = RuleDriver("price > 20")
    observations = [(0, 21), (1, 19), (1, 19), (1, 22)]
    alerted = [
        bool(evaluator.evaluate_fields(build_value(number), source=source))
        for source, number in observations
    ]
    assert alerted == [True, False, False, True]


def test_timestamp_column_counts_only_when_rule_names_it():
    observations = [
        build_quotes(("A", f"2026-03-03T12:{m}"), Symbol=TEXT, Status=TEXT) for m in (10, 20)
    ]
    assert find_alert_indexes("changed or new-rows", *observations) == []
    assert find_alert_indexes("Status changed", *observations) == [1]
