from hypothesis import given
from hypothesis import strategies as st

from pws_desktop.text.diff import DiffOperation, collapse_unchanged, diff_texts

TEXTS = st.lists(st.sampled_from(["sun ", "moon ", "sea\n", "tide.\n\n", " "])).map("".join)


@given(TEXTS, TEXTS)
def test_both_texts_can_be_reconstructed_from_diff(old, new):
    segments = diff_texts(old, new)
    for text, excluded_edit in ((old, DiffOperation.ADDED), (new, DiffOperation.REMOVED)):
        assert (
            " ".join(p.text for p in segments if p.operation is not excluded_edit).split()
            == text.split()
        )


def test_script_without_spaces_is_diffed_by_character():
    segments = diff_texts("电池回收", "电池回来")
    assert [(p.operation, p.text) for p in segments] == [
        ("same", "电池回"),
        ("removed", "收"),
        ("added", "来"),
    ]


def test_abridging_shortens_only_unchanged_segments():
    same, added = collapse_unchanged(diff_texts("sea " * 500, "sea " * 500 + "moon " * 500))
    assert len(same.text) < 400
    assert added.text == "moon " * 500
