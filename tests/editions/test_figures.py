"""Tests for an article's tables and figures, from its page to each edition format."""

import io
import re
import threading
import zipfile
from copy import replace
from functools import partial
from xml.etree import ElementTree

import msgspec
import pytest
from flask import Flask
from PIL import Image
from selectolax.lexbor import LexborHTMLParser
from werkzeug.exceptions import NotFound

from pws_desktop.core.progress import Progress
from pws_desktop.editions.article_images import deserialize_images
from pws_desktop.editions.renderers.pdf import render_pdf
from pws_desktop.editions.renderers.renderer import EditionRenderer
from pws_desktop.formats.articles.etel_xml import parse_articles
from pws_desktop.formats.articles.html import parse_article_page, render_article_page
from pws_desktop.markup.pdf import extract_pdf_text
from pws_desktop.models.articles import ArticleImage, BlockKind, TextBlock
from pws_desktop.models.editions import EditionFormat
from pws_desktop.models.http import NetworkPolicy
from pws_desktop.server.edition_views import EditionViews
from pws_desktop.webengine.headless_client import open_headless_browser
from tests.edition_fixtures import generate_topic_paragraphs

ROWS = (("Port", "High", "Low"), ("Brest", "", "1.2"), ("", "7.1", ""))
CAPTIONS = ("The quay at dawn", "Depth by month", "Flow by hour", "The dredger", "A lost chart")
DRAWING = (
    '<svg viewBox="0 0 400 200"><script>unsafe()</script><rect width="300" height="{}"/></svg>'
)


def encode_png(color):
    output = io.BytesIO()
    Image.new("RGB", (400, 300), color).save(output, "PNG")
    return output.getvalue()


@pytest.fixture
def edition(space, create_news_site, subscribe_to_feed):
    news = create_news_site("Harbour Post")
    news.publish_article("Dredging starts")
    news.site.put("/quay.png", encode_png("red"), "image/png")
    news.site.put("/dredger.png", encode_png("blue"), "image/png")
    news.site.put("/depth.svg", DRAWING.format(50), "image/svg+xml")
    images = (
        '<img src="/quay.png">',
        '<img src="/depth.svg">',
        DRAWING.format(90),
        '<img src="data:," data-src="/dredger.png">',
        '<img src="/lost.png">',
    )
    body = "".join(
        f"<p>{text}</p><figure>{image}<figcaption>{caption}</figcaption></figure>"
        for text, image, caption in zip(
            generate_topic_paragraphs("solar", 1), images, CAPTIONS, strict=False
        )
    )
    table = "".join(
        "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in row)
        for tag, row in zip(("th", "td", "td"), ROWS, strict=True)
    )
    news.site.put(
        "/story/0",
        f"""<meta charset="utf-8"><title>Dredging starts</title><article><h1>Dredging starts</h1>
        {body}<h2 id="t">Tides<a class="headerlink" href="#t">¶</a></h2><table>{table}</table>
        <p>{generate_topic_paragraphs("solar", 2)[0]}</p></article>""",
    )
    subscribe_to_feed(news)
    return space.edition_builder.get_or_build_today(Progress())


def assert_body_is_complete(html):
    tree = LexborHTMLParser(html)
    rows = tuple(tuple(cell.text() for cell in row.css("th, td")) for row in tree.css("tr"))
    assert rows == ROWS
    assert tuple(caption.text() for caption in tree.css(".text figcaption")) == CAPTIONS
    sources = [image.attrs["src"] for image in tree.css(".text figure img")]
    assert len(sources) == 4
    assert tree.css_first("figure a").attrs["href"].endswith("/lost.png")
    assert "¶" not in html
    return sources


def test_epub_chapter_has_table_and_every_figure(space, edition):
    data = space.edition_exporter.render(edition, EditionFormat.EPUB, Progress())
    book = zipfile.ZipFile(io.BytesIO(data))
    chapter = book.read(f"book/story-{edition.stories[0].article_id}.xhtml").decode()
    ElementTree.fromstring(chapter)
    sources = assert_body_is_complete(chapter)
    contents = {book.read(f"book/{source}") for source in sources}
    assert len(contents) == chapter.count("<img") == 4
    assert not any(b"unsafe" in content for content in contents)
    assert all(f'href="{name}"'.encode() in book.read("book/package.opf") for name in sources)


def test_html_has_table_and_embeds_every_figure(space, edition):
    html = space.edition_exporter.render(edition, EditionFormat.HTML, Progress()).decode()
    assert all(source.startswith("data:image/") for source in assert_body_is_complete(html))


def test_pdf_has_table_and_every_caption(space, edition):
    browser_factory = partial(open_headless_browser, NetworkPolicy)
    renderer = EditionRenderer(lambda html: render_pdf(browser_factory, html, threading.Event()))
    articles = space.edition_exporter.get_articles(edition)
    _title, text = extract_pdf_text(renderer.render(edition, articles, EditionFormat.PDF))
    assert all(expected in text for expected in (*CAPTIONS, "Port High Low", "Brest 1.2"))


def test_phone_view_links_raster_figures_and_serves_them(space, edition):
    views = EditionViews(space, threading.Event())
    articles = space.edition_exporter.get_articles(edition)
    html = EditionRenderer().render_interactive(edition, articles, {}, "/{}".format)
    source = assert_body_is_complete(html)[-1]
    [article_id] = articles
    with Flask(__name__).test_request_context(source):
        image = Image.open(io.BytesIO(views.serve_image(article_id).data))
    assert image.convert("RGB").getpixel((0, 0)) == (0, 0, 255)
    with Flask(__name__).test_request_context("/?figure=999"), pytest.raises(NotFound):
        views.serve_image(article_id)


def test_opening_photo_is_printed_once_as_lead_image(space, edition):
    [(article_id, article)] = space.edition_exporter.get_articles(edition).items()
    photo = ArticleImage(b"photo", "image/jpeg", 400, 300, "The quay")
    body = (TextBlock("The quay", BlockKind.FIGURE, image=photo), TextBlock("The tide turns."))
    articles = {article_id: replace(article, image=photo, body=body)}
    assert EditionRenderer().render(edition, articles, EditionFormat.HTML).count(b"<img") == 1


def test_text_has_captions_and_aligns_values_with_headings(space, edition):
    text = space.edition_exporter.render(edition, EditionFormat.TEXT, Progress()).decode()
    assert "Port   High  Low\nBrest        1.2\n       7.1\n" in text
    assert tuple(re.findall(r"\[Figure: (.*)\]", text)) == CAPTIONS


def test_text_labels_each_value_of_wide_table(space, edition):
    [(article_id, article)] = space.edition_exporter.get_articles(edition).items()
    rows = (ROWS[0], ("Brest " * 20, "", "1.2"))
    table = TextBlock("Tides", BlockKind.TABLE, rows, has_header_row=True)
    articles = {article_id: replace(article, body=(table,))}
    text = EditionRenderer().render(edition, articles, EditionFormat.TEXT).decode()
    assert "\n  Low: 1.2\n" in text


def test_xml_round_trip_keeps_table_and_figures(space, edition):
    [article] = space.edition_exporter.get_articles(edition).values()
    data = space.edition_exporter.render(edition, EditionFormat.XML, Progress())
    [imported] = parse_articles(data)
    assert imported.body == article.body
    assert sum(block.image is not None for block in imported.body) == 4
    page = render_article_page(imported)
    assert parse_article_page(page) == imported
    assert b"<td>7.1</td>" in page.body


def test_format_1_image_is_read_as_lead_image():
    stored = {"data": b"png", "mime": "image/png", "width": 3, "height": 2, "caption": "Quay"}
    expected = ArticleImage(b"png", "image/png", 3, 2, "Quay")
    assert deserialize_images(msgspec.msgpack.encode(stored)) == (expected, {})
