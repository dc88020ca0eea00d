from pws_desktop.text.query_parser import parse_query
from pws_desktop.text.snippets import SNIPPET_LENGTH, Highlighter

FILLER = "water " * 200


def build_snippet(query, text):
    result = Highlighter(parse_query(query).positive_phrases).build_snippet(text)
    return result.text, [result.text[start:end] for start, end in result.match_spans]


def test_passage_with_most_distinct_terms_is_selected():
    text, highlights = build_snippet(
        "moon tide", f"moon moon {FILLER} the Moon makes tides, {FILLER}"
    )
    assert highlights == ["Moon", "tides"]
    assert (text[0], text[-1]) == ("…", "…")
    assert len(text) <= SNIPPET_LENGTH + 2


def test_match_deep_in_text_without_spaces_is_shown():
    assert build_snippet("电池", "欧盟发布" * 200 + "电池" + "新规定" * 200)[1] == ["电池"]


def test_match_after_very_long_words_is_shown():
    long_url = "https://example.org/" + "x" * 90
    assert build_snippet("moon", f"{FILLER} {long_url} {long_url} {long_url} moon {FILLER}")[1] == [
        "moon"
    ]


def test_match_at_end_after_long_words_is_shown():
    assert build_snippet("moon", "Gezeitenkraftwerke " * 50 + "moon")[1] == ["moon"]


def test_snippet_starts_at_beginning_without_match():
    assert build_snippet("moon", "Only the sea.") == ("Only the sea.", [])
