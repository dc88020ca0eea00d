import pytest

from pws_desktop.core.errors import ItemError
from pws_desktop.markup.encoding import parse_html
from tests.sample_pages import build_article

DEEP_ROWS = [
    "<div>row {}",
    "<div/>row {}",
    "<div>row {}</span>",
    "<span><div>row {}</span></div>",
    "<li><dd>row {}",
    "<p><font size={}>row",
    "<table><tr><td>row {}",
    "<template>row {}",
    "<div><script>a < {}</script>",
    "<div title='>'>row {}",
]


def repeat_row(row, row_count=12_000):
    return "".join(map(row.format, range(row_count)))


@pytest.mark.parametrize("row", DEEP_ROWS)
@pytest.mark.parametrize("prefix_row_count", [0, 17_000])
def test_parse_html_refuses_deep_nesting(row, prefix_row_count):
    with pytest.raises(ItemError, match="nested too deeply"):
        parse_html(repeat_row("<p>{}</p>", prefix_row_count) + repeat_row(row))


@pytest.mark.parametrize("row_count", [1000, 12_000])
def test_parse_html_refuses_reopened_formatting_elements(row_count):
    with pytest.raises(ItemError, match="nested too deeply"):
        parse_html("<p>" + repeat_row("<b id={}>", 300) + repeat_row("<p>{}", row_count))


@pytest.mark.parametrize("row", ["<p>{}", "<li>{}", "<div>{}</div>", "<tr><td><font><b>{}"])
def test_parse_html_accepts_long_shallow_page(row):
    assert "11999" in parse_html("<table>" * row.startswith("<tr") + repeat_row(row)).html


@pytest.mark.parametrize("row", DEEP_ROWS[:2])
def test_add_refuses_deep_page_and_leaves_no_job(pws, site, row):
    outcome = pws("add", site.put("/deep", build_article("Rows", repeat_row(row))))
    assert outcome.exit_code == 1
    assert "nested too deeply" in outcome.stderr
    assert [job for job in pws.run_json("job", "list") if job["state"] == "active"] == []


def test_parse_html_refuses_tag_with_excessive_attributes():
    with pytest.raises(ItemError, match="5000 attributes"):
        parse_html(f"<p{repeat_row(' a{}=1')}>")


def test_add_keeps_page_under_depth_limit(pws, site):
    url = site.put("/deep", build_article("Rows", repeat_row("<div>row {}", 1900) + " okapi"))
    pws.run_json("add", url)
    assert pws.search_urls("okapi") == [url]
