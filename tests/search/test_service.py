from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pws_desktop.core.errors import PwsError
from pws_desktop.core.url import Url
from pws_desktop.models.pages import NewPage
from tests.sample_pages import build_article

TEXTS = {
    "Solar": "Solar panels turn light into power. The inverter is running.",
    "Wind": "Wind turbines make power at night, when panels rest.",
    "Heat": "A heat pump moves warmth. Pump heat uphill in the café of Łódź.",
    "Europe": "欧盟发布电池回收新规定 EU",
    "Virus": "COVID-19 closed the labs, so don't visit.",
    "Plus": "Templates in C++ on Ubuntu 20.04.",
    "Sharp": "Records in C# are short.",
    "Plain": "Pointers in C are sharp.",
    "Python": "Use os.path to open a file.",
}


@pytest.fixture
def indexed_pages(space, run_jobs, site):
    energy = space.domains.add("Energy")
    renewables = space.domains.add("Clean power", parent_ids=[energy.id])
    urls = [
        Url.parse(site.put(f"/{name}", build_article(name, text))) for name, text in TEXTS.items()
    ]
    run_jobs(space.save_service.save_urls(urls))
    space.pages.add_to_domain(space.pages.get_ids(urls[:2]), renewables.id)
    old = datetime(2009, 12, 15, 12, tzinfo=UTC)
    url = Url.parse("https://docs.example.org/dams")
    space.pages.register_pages([NewPage(url, "Dams", "Water power", added_at=old)])


@pytest.fixture
def search_titles(space, indexed_pages):
    def run_search(query, **options):
        listing = space.search.search_pages(query, **options).ranked_pages
        return [entry.page.title for entry in space.pages.list_entries(listing)]

    return run_search


def test_plain_words_are_ranked_and_optional(search_titles):
    assert search_titles("turbines panels zeppelin") == ["Wind", "Solar"]


def test_search_normalizes_word_forms_accents_and_scripts(search_titles):
    expected = {
        "turbine": "Wind",
        "runs": "Solar",
        "CAFE": "Heat",
        "lodz": "Heat",
        "电池": "Europe",
        "电池回收": "Europe",
        "池": "Europe",
        "EU": "Europe",
        "COVID-19": "Virus",
        "don't": "Virus",
        "don’t": "Virus",
        "C++": "Plus",
        "20.04": "Plus",
        "C#": "Sharp",
        "C": "Plain",
        "os.path": "Python",
    }
    assert {query: search_titles(query) for query in expected} == {
        q: [t] for q, t in expected.items()
    }


def test_stray_punctuation_and_incomplete_operators_are_tolerated(search_titles):
    for query in ('"open', "open)", "(open", "open AND", "OR open", "open?!", "[open", "open NOT"):
        assert search_titles(query)[:1] == ["Python"], query
    assert set(search_titles("a AND")) == {"Heat", "Python"}
    assert search_titles("") == search_titles("***") == []


def test_operators_filter_results(search_titles):
    expected = {
        '"heat pump"': {"Heat"},
        '"pump moves heat"': set(),
        "“solar panels”": {"Solar"},
        "panels AND night": {"Wind"},
        "inverter OR turbines": {"Solar", "Wind"},
        "power NOT panels": {"Dams"},
        "power -night": {"Solar", "Dams"},
        "(inverter OR water) AND power": {"Solar", "Dams"},
        "runn*": {"Solar"},
        "title:wind": {"Wind"},
        "title:panels": set(),
        "power site:example.org": {"Dams"},
        "power site:ample.org": set(),
        "inverter OR site:example.org": {"Solar", "Dams"},
        "power domain:energy": {"Solar", "Wind"},
        'power -domain:"Clean power"': {"Dams"},
        "added:2009-12": {"Dams"},
        "power added:[2009 TO 2010]": {"Dams"},
        "power added:>2009": {"Solar", "Wind"},
        "power kept:[2009 TO]": {"Solar", "Wind"},
    }
    assert {query: set(search_titles(query)) for query in expected} == expected


def test_incremental_search_matches_partial_word(search_titles):
    for prefix in ("run", "runn", "runni", "running"):
        assert search_titles(prefix, is_typing=True)[0] == "Solar"


def test_exact_word_match_ranks_above_stem_matches(pws, site):
    stem_url = site.put("/a", build_article("University", "The university of universities."))
    exact_url = site.put("/b", build_article("Sky", "The universe is large."))
    pws.run_json("add", stem_url, exact_url)
    assert pws.search_urls("universe")[0] == exact_url


def test_search_supports_limit_domain_and_grouping(pws, indexed_pages):
    assert len(pws.search_urls("power", "--limit", 1)) == 1
    assert len(pws.search_urls("power", "--domain", "Energy")) == 2
    for grouping, groups in {
        "site": {"127.0.0.1", "docs.example.org"},
        "domain": {"Clean power", "In no domain"},
    }.items():
        [response] = pws.run_json("search", "power", "--group", grouping)
        assert {result["group"] for result in response["results"]} == groups


def test_snippet_highlights_matched_words(pws, indexed_pages):
    for query, marked in {"turbine": ["turbines"], "电池回收": ["电池回收"]}.items():
        [result] = pws.run_json("search", query)[0]["results"]
        assert [result["snippet"][start:end] for start, end in result["marks"]] == marked


def test_unknown_word_gets_spelling_correction(pws, indexed_pages):
    expected = {
        "turbnies": "turbines",
        "title:solr AND panels": "title:solar AND panels",
        "turbine": None,
        "xylophone": None,
        "inver*": None,
    }
    responses = pws.run_json("search", "-", stdin="\n".join(expected))
    assert {response["query"]: response["did_you_mean"] for response in responses} == expected


def test_completions_list_history_before_indexed_words(space, pws, indexed_pages):
    space.completions.record_search("wind turbine noise")
    suggested = [record["query"] for record in pws.run_json("suggest", "wind turb")]
    assert suggested == ["wind turbine noise", "wind turbines"]
    space.completions.clear_history()
    assert space.completions.list_completions("wind turb") == ["wind turbines"]


QUERY_TOKENS = st.sampled_from(
    [
        *("AND", "OR", "NOT", "ANDNOT", "TO", "title:", "site:", "domain:", "added:", "kept:"),
        *("power", "the", "Energy", "电池", "c++", "2009", "2999-12-31", "1000", "~2", "^2"),
        *" " * 8,
        *"()[]{}\"'*-<>=:\\_#",
    ]
)


@settings(max_examples=600, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(QUERY_TOKENS, max_size=12).map("".join) | st.text(), st.booleans())
def test_arbitrary_query_does_not_crash_search(space, indexed_pages, text, typing):
    space.completions.list_completions(text)
    with suppress(PwsError):
        result = space.search.search_pages(text, is_typing=typing)
        pages = [entry.page for entry in space.pages.list_entries(result.ranked_pages)]
        for snippet in space.search.build_snippets(result.query, pages).values():
            assert all(0 <= start < end <= len(snippet.text) for start, end in snippet.match_spans)
        assert space.completions.suggest_correction(text, result.query) != text


@pytest.mark.parametrize(
    "query",
    [
        "power " * 2000,
        "(" * 90 + "a OR b" + ")" * 90,
        "a OR (b AND (" * 20,
        "NOT " * 99 + "power",
        " OR ".join(f"w{number}" for number in range(100)),
        " ANDNOT ".join(f"w{number}" for number in range(100)),
        "".join(map(chr, range(0x4E00, 0x4E00 + 4000))),
    ],
    ids=["long", "brackets", "nested", "negations", "choices", "exclusions", "unspaced"],
)
def test_huge_query_succeeds_or_reports_limit(pws, query):
    result = pws("search", query)
    assert result.exit_code == 0 or "at most" in result.stderr
