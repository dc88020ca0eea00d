from pws_desktop.text.terms import (
    MAX_TERMS,
    get_spellings_by_key,
    hash_term,
    serialize_keyword_terms,
    serialize_page_terms,
)
from pws_desktop.text.tokenizer import build_index_entry


def test_stop_words_numbers_and_single_letters_are_not_terms():
    assert serialize_page_terms(build_index_entry("The", "being 1984 x")) == b""


def test_long_text_has_bounded_term_count():
    text = " ".join(f"word{number}" for number in range(5000)) + " again" * 1000 + " owl" * 1000
    assert len(serialize_page_terms(build_index_entry("", text))) == 5 * MAX_TERMS


def test_word_forms_share_term_with_most_common_spelling():
    assert serialize_keyword_terms(["Running"]) == serialize_keyword_terms(["runs"])
    assert get_spellings_by_key(["runs running", "Running"]) == {hash_term("run"): "running"}
