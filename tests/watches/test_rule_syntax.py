import random

import pytest

from pws_desktop.core.errors import PwsError
from pws_desktop.models import rules
from pws_desktop.models.rules import Condition, FieldReference
from pws_desktop.watches.rules.syntax import format_rule, parse_rule

OperatorType = rules.Operator
OWN_FIELDS = {
    "price": (),
    "price changed": (),
    "no. in stock": (),
    "salt and pepper": (),
    'the "best"': (),
    "quotes": ("Symbol", "Last", "Chg. %"),
    "funds": ("Symbol", "Yield"),
}
OTHER_WATCHES = {
    "shop.test": (7, {"price": (), "offers": ("Item", "Cost")}),
    "price": (8, {"temp": ()}),
}
WATCH_NAMES = {7: "shop.test", 8: "price"}


def parse_rule_text(text):
    return parse_rule(text, OWN_FIELDS, OTHER_WATCHES)


@pytest.mark.parametrize(
    ("text", "condition"),
    [
        (" Changed ", Condition(OperatorType.CHANGED)),
        ("quotes new-rows", Condition(OperatorType.NEW_ROWS, FieldReference("quotes"))),
        ("price changed", Condition(OperatorType.CHANGED, FieldReference("price"))),
        ("price changed changed", Condition(OperatorType.CHANGED, FieldReference("price changed"))),
        ("price<-4.5", Condition(OperatorType.BELOW, FieldReference("price"), -4.5)),
        ("PRICE > $1,299.50", Condition(OperatorType.ABOVE, FieldReference("price"), 1299.5)),
        ("price > 12,5", Condition(OperatorType.ABOVE, FieldReference("price"), 12.5)),
        ("price > 1 299", Condition(OperatorType.ABOVE, FieldReference("price"), 1299)),
        (
            "no. in stock falls 5 %",
            Condition(OperatorType.FALLS, FieldReference("no. in stock"), 5),
        ),
        ("Last rises 2.5%", Condition(OperatorType.RISES, FieldReference("quotes", "Last"), 2.5)),
        (
            'quotes."Chg. %" > 1',
            Condition(OperatorType.ABOVE, FieldReference("quotes", "Chg. %"), 1),
        ),
        (
            "shop.test.Cost < 3",
            Condition(OperatorType.BELOW, FieldReference("offers", "Cost", 7), 3),
        ),
        ("shop.test changed", Condition(OperatorType.CHANGED, FieldReference(watch_id=7))),
        (
            "salt and pepper contains oil and vinegar",
            Condition(
                OperatorType.CONTAINS, FieldReference("salt and pepper"), text="oil and vinegar"
            ),
        ),
        (
            "price contains 'new or changed'",
            Condition(OperatorType.CONTAINS, FieldReference("price"), text="new or changed"),
        ),
    ],
)
def test_condition_is_parsed(text, condition):
    assert parse_rule_text(text) == ((condition,),)


def test_and_binds_tighter_than_or():
    rule = parse_rule_text("quotes contains a or b and Last < 3 or changed")
    assert [[c.operator for c in group] for group in rule] == [
        [OperatorType.CONTAINS, OperatorType.BELOW],
        [OperatorType.CHANGED],
    ]


def test_never_is_the_empty_rule():
    assert (parse_rule_text("never"), format_rule((), {})) == ((), "never")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a condition"),
        ("changed and", "not a condition"),
        ("price is low", "not a condition"),
        ("prise < 3", "no field or column “prise”.*quotes.Last"),
        ("shop.test.Last < 3", "offers.Cost"),
        ("price contains a and prise < 3", "“prise”"),
        ("Symbol contains A", "quotes.Symbol, funds.Symbol"),
        ("quotes < 3", "Name one of its columns"),
        ("price < 1,299", "1299 or 1.299"),
        ("price <= 3", "without “=”"),
        ("price < nan", "needs a number"),
        ("price < 1 2", "needs a number"),
        ("price < 1.2.3", "needs a number"),
        ("price < " + "9" * 400, "needs a number"),
        ("price rises 5", "percentage"),
        ("price falls -5%", "percentage"),
        ("price contains", "text to look for"),
        ('price contains ""', "text to look for"),
        ("changed or " * 1000, "at most"),
    ],
)
def test_invalid_rule_is_rejected_with_reason(text, message):
    with pytest.raises(PwsError, match=message):
        parse_rule_text(text)


def test_random_rule_round_trips_through_text():
    rng = random.Random(1)
    references = [
        FieldReference(),
        FieldReference(watch_id=8),
        FieldReference("offers", "Cost", 7),
        FieldReference("temp", "", 8),
    ]
    references += [
        FieldReference(name, column)
        for name, columns in OWN_FIELDS.items()
        for column in columns or [""]
    ]
    words = ["a", "or", "and", "changed", '"', "'", "price < 3", "“x”", "é", "."]

    def build_condition():
        operator, reference = rng.choice(list(OperatorType)), rng.choice(references)
        if operator is OperatorType.CONTAINS:
            return Condition(operator, reference, text=" ".join(rng.sample(words, 3)))
        if operator in (OperatorType.CHANGED, OperatorType.NEW_ROWS):
            return Condition(operator, reference)
        number = rng.choice([1.299, 1299, 1e-7, 1e21, rng.random()])
        return Condition(operator, reference, -number if operator is OperatorType.BELOW else number)

    def build_random_tuple(factory):
        return tuple(factory() for _ in range(rng.randint(1, 3)))

    for _ in range(300):
        rule = build_random_tuple(lambda: build_random_tuple(build_condition))
        assert parse_rule_text(format_rule(rule, WATCH_NAMES)) == rule
