"""A response is reported as unchanged only if a full parse would give the same result."""

import random
import re

import pytest

from pws_desktop.core.progress import Progress

PAGE = """<html lang=en><title>Ferry 7</title><base href="/v1/">
<meta http-equiv=refresh content=600><script>var served = 1700000000</script>
<nav><a href=/>Home</a> <span>4211 readers</span></nav>
<main><h1>Ferry 7 &#8211; winter</h1>
<a href="pier/31"><div><p><b class=pier>Pier 4</b> opens at 06:15, 07:45 and 09:30</p></div></a>
<section><h2>Fares 2031</h2><table><tr><th>Route<th>2030<th>2031
<tr><td>Line 12<td class=fare>&pound;14.50<td class=fare>&pound;15.25
<tr><td>Line 13<td class=fare>&pound;24.50<td class=fare>&pound;26.75</table></section>
<section><h2>Sailings</h2><ul class=times><li><a href="s/801">08:10 to Skye</a>
<li><a href="s/802">11:40 to Mull</a><li><a href="s/803">16:55 to Iona &#189;</a></ul></section>
</main><footer>Made at 10:00:00 in 0.031 s</footer>"""
SELECTOR_ARGS = {
    "fare": ("--value", "fare=tr:last-child td:last-child"),
    "pier": ("--value", "pier=.pier"),
    "sailings": ("--list", "sailings=.times li"),
}


@pytest.fixture(params=SELECTOR_ARGS)
def fetch_page_if_changed(request, pws, space, site):
    pws.run_json("site", "learn", "Ferry", site.put("/", PAGE), *SELECTOR_ARGS[request.param])

    def serve_and_fetch(page, fingerprint="", **response_options):
        site.put("/", page, **response_options)
        return space.sites.fetch_if_changed("Ferry", {}, fingerprint, Progress())

    return serve_and_fetch


def test_clock_and_counter_outside_fields_skip_parsing(fetch_page_if_changed):
    _result, fingerprint = fetch_page_if_changed(PAGE)
    for time_text in ("10:20:31", "11:59:02"):
        result, fingerprint = fetch_page_if_changed(
            PAGE.replace("10:00:00", time_text).replace("4211", "4290"), fingerprint
        )
        assert result is None


def test_changed_digit_skips_parsing_only_if_result_is_unchanged(fetch_page_if_changed):
    (first, fingerprint), rng, skipped_count = fetch_page_if_changed(PAGE), random.Random(0), 0
    for digit in re.finditer(r"\d", PAGE):
        replacement = rng.choice("0123456789".replace(digit[0], ""))
        page = PAGE[: digit.start()] + replacement + PAGE[digit.end() :]
        if fetch_page_if_changed(page, fingerprint)[0] is None:
            skipped_count += 1
            assert fetch_page_if_changed(page)[0] == first
    assert skipped_count > 20


@pytest.mark.parametrize(
    ("old", "new"),
    [("<main>", "<main hidden>"), ("<nav>", "<!-- "), ("</ul>", "<li>Soon</ul>"), ("=en", "=de")],
)
def test_non_digit_edit_triggers_full_parse(fetch_page_if_changed, old, new):
    assert (
        fetch_page_if_changed(PAGE.replace(old, new), fetch_page_if_changed(PAGE)[1])[0] is not None
    )


def test_same_body_with_error_status_is_a_failure(fetch_page_if_changed):
    assert fetch_page_if_changed(PAGE, fetch_page_if_changed(PAGE)[1], status=403)[0].failure
