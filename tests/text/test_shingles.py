import random

from pws_desktop.text.shingles import MIN_SHARED_HASHES, compute_sketch


def generate_text(seed, length=600):
    rng = random.Random(seed)
    return " ".join(f"word{rng.randrange(2000)}" for _ in range(length))


def test_short_text_has_no_sketch():
    assert (
        compute_sketch("")
        == compute_sketch("Page not found. Try the home page.")
        == compute_sketch("* " * 99)
        == ()
    )


def test_sketch_has_32_hashes_that_fit_database_integer():
    hashes = compute_sketch(generate_text(1))
    assert len(set(hashes)) == 32
    assert all(-(2**62) <= number < 2**62 for number in hashes)


def test_sketch_hashes_are_stable():
    assert compute_sketch("tide " * 30) == (-4099006980867557087,)


def test_sketch_ignores_case_spacing_and_punctuation():
    assert compute_sketch(generate_text(1)) == compute_sketch(
        generate_text(1).upper().replace(" ", ",\n")
    )


def test_excerpt_shares_hashes_and_unrelated_text_does_not():
    full_sketch = set(compute_sketch(generate_text(1)))
    assert len(full_sketch.intersection(compute_sketch(generate_text(1, 300)))) >= MIN_SHARED_HASHES
    assert full_sketch.isdisjoint(compute_sketch(generate_text(2)))


def test_text_without_spaces_has_sketch():
    assert compute_sketch("潮汐是海水在月球和太阳引力作用下产生的周期性涨落现象每天大约发生两次")
