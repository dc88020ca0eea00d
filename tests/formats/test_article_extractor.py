import json
import pickle
from datetime import UTC, datetime

import pytest

from pws_desktop.core.url import Url
from pws_desktop.formats.articles.body import MAX_BODY_LENGTH
from pws_desktop.formats.articles.extractor import extract_article
from pws_desktop.formats.articles.html import render_article_page
from pws_desktop.models.articles import DEFAULT_WEIGHT, Article, BlockKind, Location, TextBlock
from pws_desktop.models.feeds import FeedItem
from pws_desktop.models.page_versions import Resource
from tests.sample_pages import build_pdf

URL = Url.parse("https://www.coastpost.example/2026/tide")
PARAGRAPHS = [
    f"On day {n} the water stood higher on the quay than anyone in the town could remember, "
    "and the boats were moved to the inner basin."
    for n in range(6)
]
BODY_HTML = "".join(f"<p>{text}</p>" for text in PARAGRAPHS)


def extract_draft(body, item=None, content_type="text/html; charset=utf-8"):
    data = body.encode() if isinstance(body, str) else body
    page = None if body is None else Resource(URL, content_type, data)
    return extract_article(page, item, url=URL, title="Known title", summary="Known summary.")


def build_json_ld(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


@pytest.fixture(autouse=True)
def no_logged_errors(caplog):
    yield
    assert not [r for r in caplog.get_records("call") if r.name.startswith("pws_desktop")]


def test_news_page_yields_each_field_once_without_boilerplate():
    story = {
        "@type": "NewsArticle",
        "author": {"@id": "#desk"},
        "datePublished": "2026-03-01T08:00:00Z",
        "articleSection": "Weather",
        "keywords": "tides, Harbour, harbour",
        "contentLocation": {"address": {"addressLocality": "Brest", "addressCountry": "FR"}},
    }
    draft = extract_draft(f"""<html lang="en"><title>The tide returns - Coast Post</title>
        <meta property="og:site_name" content="Coast Post">
        <meta property="og:image" content="/logo.png">
        <meta name="description" content="The quay is under water again.">
        {build_json_ld({"@graph": [story, {"@id": "#desk", "name": "By HARBOUR DESK"}]})}
        <article><h1>The tide returns</h1><p>The quay is under water again.</p>
        <figure><img src="/quay.jpg"><figcaption>The quay at noon.</figcaption></figure>
        <p>Advertisement</p>{BODY_HTML}<p>Follow us on Twitter.</p>
        <p><a href="/other">Ten other stories to read</a></p></article>""")
    assert draft.article == Article(
        URL.href,
        "The tide returns",
        kicker="Weather",
        lead="The quay is under water again.",
        summary=f"The quay is under water again. {PARAGRAPHS[0]} {PARAGRAPHS[1]}",
        body=(
            TextBlock("The quay at noon.", BlockKind.FIGURE, image_url=f"{URL.origin}/quay.jpg"),
            *map(TextBlock, PARAGRAPHS),
        ),
        author="Harbour Desk",
        date=datetime(2026, 3, 1, 8, tzinfo=UTC),
        keywords=("tides", "Harbour"),
        locations=(Location("Brest", "", "France"),),
        publisher="Coast Post",
        language="en",
    )
    assert draft.images == ((Url.try_parse("/quay.jpg", URL), "The quay at noon."),)
    assert pickle.loads(pickle.dumps(draft)) == draft


@pytest.mark.parametrize(
    ("dateline", "locations"),
    [
        ("NEW YORK (Reuters) - ", (Location("New York"),)),
        ("HANOI, Vietnam — ", (Location("Hanoi", "", "Vietnam"),)),
        ("UPDATE: ", ()),
        ("Water - ", ()),
    ],
)
def test_dateline_yields_location(dateline, locations):
    assert (
        extract_draft(
            f"<article><p>{dateline}It rose again.</p>{BODY_HTML}</article>"
        ).article.locations
        == locations
    )


def test_truncated_description_is_not_used_as_summary():
    page = f'<meta name="description" content="{PARAGRAPHS[0][:100]}...">{BODY_HTML}'
    assert extract_draft(page).article.summary == f"{PARAGRAPHS[0]} {PARAGRAPHS[1]}"


def test_body_is_longer_of_page_and_feed_content():
    content = f"<h2>Why</h2>{BODY_HTML}<ul><li>One <b>boat</b></li></ul><pre>a\n  b</pre>"
    item = FeedItem(URL, "From the feed", content=content, image_url=Url.try_parse("/fed.jpg", URL))
    for page in (None, "<p>Members only.</p>"):
        draft = extract_draft(page, item)
        assert draft.article.body == (
            TextBlock("Why", BlockKind.HEADING),
            *map(TextBlock, PARAGRAPHS),
            TextBlock("One boat", BlockKind.ITEM),
            TextBlock("a\n  b", BlockKind.CODE),
        )
        assert draft.images == ((item.image_url, ""),)
    assert len(
        extract_draft(BODY_HTML, FeedItem(URL, "", content="<p>A taste.</p>")).article.body
    ) == len(PARAGRAPHS)


def test_text_files_and_pdfs_have_a_body():
    assert extract_draft("One\nline.\n\nTwo.", None, "text/plain").article.body[0] == TextBlock(
        "One line."
    )
    assert (
        "harbour"
        in extract_draft(build_pdf("The harbour"), None, "application/pdf").article.body[0].text
    )


@pytest.mark.parametrize(
    "page",
    [
        None,
        "",
        b"%PDF-broken",
        "<div>" * 50_000,
        build_json_ld([1, {"@type": "Article", "image": 2}]),
    ],
    ids=["none", "empty", "pdf", "deep", "data"],
)
def test_unparsable_page_falls_back_to_stored_metadata(page):
    article = extract_draft(page).article
    assert (article.title, article.summary, article.body) == ("Known title", "Known summary.", ())


def test_huge_page_is_truncated():
    page = "".join(f"<p>{n} {PARAGRAPHS[0] * 20}</p>" for n in range(200))
    assert 0 < sum(len(block.text) for block in extract_draft(page).article.body) <= MAX_BODY_LENGTH


def test_fetched_page_cannot_set_weight_by_imitating_import():
    resource = render_article_page(Article(URL.href, "Buy now", weight=100))
    assert extract_draft(resource.body).article.weight == DEFAULT_WEIGHT
