import email
import email.policy
import io
import pickle
import shutil
import subprocess
import sys
import threading
import zipfile
from copy import replace
from datetime import UTC, datetime
from functools import partial
from xml.etree import ElementTree

import pypdfium2
import pytest
from PIL import Image
from selectolax.lexbor import LexborHTMLParser

from pws_desktop.editions.renderers.fragment_cache import FragmentCache
from pws_desktop.editions.renderers.grid import build_front_rows, build_section_rows
from pws_desktop.editions.renderers.mail import MAX_HTML_BYTES
from pws_desktop.editions.renderers.pdf import render_pdf
from pws_desktop.editions.renderers.renderer import EditionRenderer
from pws_desktop.models.alerts import Alert, AlertKind
from pws_desktop.models.articles import Article, ArticleImage, BlockKind, TextBlock
from pws_desktop.models.editions import Edition, EditionFormat, Story, TileSnapshot
from pws_desktop.models.http import NetworkPolicy
from pws_desktop.webengine.headless_client import open_headless_browser

NOW = datetime(2025, 3, 3, 7, tzinfo=UTC)
MARKUP = "<script>a & b</script>"
UNSAFE_TEXT = f"{MARKUP}\x00\x1b\ud800\uffff<!--slot story 1-->"
DETERMINISTIC_FORMATS = [format for format in EditionFormat if format is not EditionFormat.PDF]


def build_edition(count=6, text="Tides"):
    image = io.BytesIO()
    Image.new("RGB", (30, 20)).save(image, "JPEG")
    picture = ArticleImage(image.getvalue(), "image/jpeg", 30, 20, text)
    body = (*(TextBlock(text, kind) for kind in BlockKind), TextBlock("word " * 60 + "finis"))
    articles = {
        n: Article(f"https://a.test/{n}?a|b%", text, text, text, text * 40, body, picture, text)
        for n in range(count)
    }
    other_sources = ((text, "javascript:alert(1)"),)
    stories = tuple(
        Story(n, 100 + n, (text, "Inner")[: 1 + n % 2], n < 2, other_sources) for n in articles
    )
    panel = TileSnapshot(text, text, "", "", ((text, text),), (((text,), (text,)),))
    alert = Alert(1, text, AlertKind.CHANGE, NOW, (text,))
    return Edition(text, 3, NOW, stories, (alert,), panel, (), (text,), text, "key"), articles


def extract_documents(data, format):
    if format is EditionFormat.EPUB:
        book = zipfile.ZipFile(io.BytesIO(data))
        return [book.read(name).decode() for name in book.namelist() if name.endswith("xhtml")]
    if format is EditionFormat.MAIL:
        message = email.message_from_bytes(data, policy=email.policy.default)
        return [message.get_body(("html",)).get_content()]
    return [data.decode()]


@pytest.mark.parametrize("format", DETERMINISTIC_FORMATS)
def test_markup_is_escaped_and_forbidden_characters_are_removed(format):
    documents = extract_documents(
        EditionRenderer().render(*build_edition(text=UNSAFE_TEXT), format), format
    )
    content = "".join(documents)
    assert not {"\x00", "\x1b", "\uffff"} & set(content)
    assert "javascript:" not in content
    if format is EditionFormat.TEXT:
        assert MARKUP in content
    else:
        assert "<script" not in content
        assert "&lt;script&gt;a &amp; b" in content
    if format in (EditionFormat.EPUB, EditionFormat.XML):
        for document in documents:
            ElementTree.fromstring(document)


@pytest.mark.parametrize("format", DETERMINISTIC_FORMATS)
def test_empty_edition_shows_no_news_message(format):
    data = EditionRenderer().render(Edition("default", 1, NOW), {}, format)
    assert "There is no news today." in extract_documents(data, format)[0]


def test_output_is_identical_across_processes_and_cache_states():
    program = (
        "import pickle, sys; from pws_desktop.editions.renderers.renderer import EditionRenderer;"
        "paper, formats = pickle.load(sys.stdin.buffer);"
        "pickle.dump([EditionRenderer().render(*paper, it) for it in formats], sys.stdout.buffer)"
    )
    edition, articles = build_edition(text="Marées")
    payload = pickle.dumps(((edition, articles), DETERMINISTIC_FORMATS))
    subprocess_outputs = pickle.loads(
        subprocess.check_output([sys.executable, "-c", program], input=payload)
    )
    renderer, other = (
        EditionRenderer(),
        replace(edition, stories=edition.stories[::-1], user_name="Other"),
    )
    for format, expected in zip(DETERMINISTIC_FORMATS, subprocess_outputs, strict=True):
        renderer.render(other, articles, format)
        assert renderer.render(edition, articles, format) == expected


def test_fragment_cache_reuses_entries_until_full():
    cache, created_keys = FragmentCache(max_bytes=10), []
    for key in "abacab":
        cache.get(key, lambda key=key: created_keys.append(key) or b"12345")
    assert created_keys == list("abcb")


def test_live_page_has_labelled_sliders_and_text_direction():
    edition, articles = build_edition(3)
    articles[2] = Article("https://a.test/", "أخبار اليوم", language="ar")
    page = LexborHTMLParser(
        EditionRenderer().render_interactive(edition, articles, {101: 9}, "/picture/{}".format)
    )
    sliders = [slider.attributes for slider in page.css("input[type=range][aria-label]")]
    assert {attributes["data-page"]: attributes["value"] for attributes in sliders} == {
        "100": "5",
        "101": "9",
        "102": "5",
    }
    assert [img.attributes["src"] for img in page.css("img")] == ["/picture/0", "/picture/1"]
    assert page.css_first("#story-2[lang=ar][dir=rtl]")


def test_long_mail_is_truncated_with_notice():
    message = EditionRenderer().render_mail(*build_edition(400))
    html = message.get_body(("html",)).get_content()
    assert len(html.encode()) < MAX_HTML_BYTES * 1.05
    assert "more stories are in the app" in html
    assert "https://a.test/399" in message.get_body(("plain",)).get_content()


def test_text_without_spaces_is_wrapped():
    lines = (
        EditionRenderer()
        .render(*build_edition(text="今日の新聞"), EditionFormat.TEXT)
        .decode()
        .splitlines()
    )
    assert max(len(line.encode("shift_jis", "replace")) for line in lines) <= 72


@pytest.mark.parametrize("build_rows", [build_front_rows, build_section_rows])
def test_grid_contains_every_story_once_in_order(build_rows):
    for count in range(30):
        assert [story for row in build_rows(range(count)) for story, _size in row] == list(
            range(count)
        )


@pytest.mark.skipif(not shutil.which("epubcheck"), reason="needs Debian's epubcheck")
def test_epub_passes_epubcheck(tmp_path):
    path = tmp_path / "today.epub"
    path.write_bytes(EditionRenderer().render(*build_edition(text=UNSAFE_TEXT), EditionFormat.EPUB))
    command = ["java", "-jar", shutil.which("epubcheck"), "--failonwarnings", path]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr


def test_large_pdf_has_full_text_and_renders_offline_without_scripts():
    def to_pdf(html):
        script = "<script>document.write('scr' + 'ipted')</script>"
        html = html.replace("<head>", f"<head>{script}<!--{'x' * 20_000_000}-->")
        browser = partial(open_headless_browser, lambda: NetworkPolicy(offline=True))
        return render_pdf(browser, html, threading.Event())

    pdf = pypdfium2.PdfDocument(EditionRenderer(to_pdf).render(*build_edition(), EditionFormat.PDF))
    text = "".join(page.get_textpage().get_text_range() for page in pdf)
    assert text.count("finis") == 6
    assert "scripted" not in text
    assert pdf[0].get_size() == pytest.approx((595, 842), abs=2)
