import pytest

from pws_desktop.core.url import Url
from pws_desktop.formats.articles.extractor import extract_article
from pws_desktop.markup.content import Difference, compare_pages
from pws_desktop.markup.reader_mode import extract_article_html
from pws_desktop.markup.text_extraction import extract_document
from pws_desktop.models.articles import BlockKind, TextBlock
from pws_desktop.models.page_versions import Resource

URL = Url.parse("https://harbour.example/news/dredging")
PARAGRAPHS = [
    f"<p>On day {n} the water stood higher on the quay than anyone in the town could remember, "
    "and the boats were moved to the inner basin.</p>"
    for n in range(8)
]
MENU = "".join(f'<li><a href="/{n}">Section {n}</a></li>' for n in range(30))
FRACTION = "<mfrac><mn>1</mn><mn>2</mn></mfrac>"
ANNOTATED_FRACTION = (
    f'<math><semantics>{FRACTION}<annotation encoding="application/x-tex">\\frac12</annotation>'
    "</semantics></math>"
)


def build_resource(html, url=URL):
    return Resource(url, "text/html; charset=utf-8", html.encode())


def build_page(content, menu=MENU):
    return build_resource(
        f"<title>Dredging</title><nav><ul>{menu}</ul></nav><article><h1>Dredging</h1>"
        f"{''.join(PARAGRAPHS[:4])}{content}{''.join(PARAGRAPHS[4:])}</article>"
        "<footer>Printed in Brest</footer>"
    )


def extract_body(page):
    return extract_article(page, None, url=URL, title="", summary="").article.body


@pytest.mark.parametrize("menu", ["", MENU], ids=["small", "classified"])
@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<span>€</span><span>12</span>", "€12"),
        ("<span>−</span><span>4</span>", "−4"),
        ("<b>水</b>曜日", "水曜日"),
        ("€", "€"),
        (
            "<ruby>台<rt>たい</rt></ruby><ruby>風<rp>(</rp><rt>ふう</rt><rp>)</rp></ruby>が",
            "台風が",
        ),
        (f"<math>{FRACTION}</math> of 10<sup>6</sup> cases", "1/2 of 10^6 cases"),
        (f"Take {ANNOTATED_FRACTION} cup", "Take 1/2 cup"),
        (f"<math><mn>3</mn>{FRACTION}</math>", "3 1/2"),
        (
            f'<span class="katex"><span class="katex-mathml">{ANNOTATED_FRACTION}</span>'
            '<span class="katex-html" aria-hidden="true">21</span></span>',
            "1/2",
        ),
        (
            "<math><msqrt><msup><mi>x</mi><mn>2</mn></msup><mo>+</mo><mn>1</mn></msqrt></math>",
            "√(x^2+1)",
        ),
        ('Let <script type="math/tex">x^2</script> grow', "Let x^2 grow"),
        ("2<sup>n+1</sup>, H<sub>2</sub>O, 101<sub>2</sub>", "2^(n+1), H2O, 101_2"),
        ('1<sup>st</sup> in 1990<sup><a href="#n">4</a></sup>', "1st in 1990[4]"),
        ("$19<sup>99</sup>", "$19.99"),
    ],
)
def test_text_and_article_keep_inline_content(html, expected, menu):
    page = build_page(f"<div>{html}</div>", menu)
    assert expected in extract_document(page).text.splitlines()
    assert TextBlock(expected) in extract_body(page)


def test_edit_of_one_character_is_content_change():
    old, new = (build_page(f"<p>在庫：<b>{value}</b></p>") for value in "有無")
    assert compare_pages(old, new) is Difference.CONTENT


@pytest.mark.parametrize(
    "code",
    [
        "<div>a = 1</div><div>    b = 2</div>",
        "<code><div>a = 1<br></div><div>    <i>b</i> = 2<br></div></code>",
        "<div>a = 1</div>\n<div>    b = 2</div>\n",
        "a = 1<br>&nbsp;&nbsp;&nbsp;&nbsp;b = 2",
    ],
)
def test_code_keeps_lines_and_indentation(code):
    page = build_page(f"<pre>{code}</pre>")
    assert TextBlock("a = 1\n    b = 2", BlockKind.CODE) in extract_body(page)
    assert "a = 1\n    b = 2" in extract_document(page).text


def test_table_keeps_each_value_in_its_column():
    page = build_page(
        "<table><tr><th>Port<th>Low<th>High<tr><td rowspan=2>Brest<td><td>7<tr><td>1<td><p>8<p>m"
        "</table>"
    )
    [table] = [block for block in extract_body(page) if block.kind is BlockKind.TABLE]
    assert table.rows == (("Port", "Low", "High"), ("Brest", "", "7"), ("Brest", "1", "8 m"))
    assert table.has_header_row


def test_article_keeps_figures_with_captions():
    page = build_page(
        '<figure><img src="/lead.jpg"><figcaption>The lead image</figcaption></figure>'
        '<figure><img data-src="quay.jpg"><figcaption>The quay</figcaption></figure>'
        '<figure><svg viewBox="0 0 9 9"><text>Depth</text></svg></figure>'
        '<div class="share"><img src="/mail.png"></div>'
    )
    lead, photo, drawing = [block for block in extract_body(page) if block.kind is BlockKind.FIGURE]
    assert (lead.text, lead.image_url) == ("The lead image", "https://harbour.example/lead.jpg")
    assert (photo.text, photo.image_url) == ("The quay", "https://harbour.example/news/quay.jpg")
    assert drawing.image_url.startswith("data:image/svg+xml;base64,")
    assert extract_article_html(page).count("<img") == 3


@pytest.mark.parametrize("attribute", ["shadowrootmode", "shadowmode"])
def test_shadow_root_text_is_extracted_in_display_order(attribute):
    page = build_resource(
        f'<x-story><template {attribute}="open"><h2><slot name="title">Untitled</slot></h2>'
        "<template><p>Inert</p></template><p>The curlew returned.</p><slot></slot></template>"
        '<p>It nested.</p><span slot="title">Birds</span></x-story>'
    )
    assert extract_document(page).text == "Birds\n\nThe curlew returned.\n\nIt nested."
    assert "The curlew returned." in extract_article_html(page)
    assert TextBlock("The curlew returned.") in extract_body(page)


@pytest.mark.parametrize(
    "html",
    [
        '<frameset><frame src="/text"><frame src="/missing"></frameset>',
        '<iframe src="/text"></iframe>',
        '<iframe srcdoc="<p>The curlew returned.</p>"></iframe>',
    ],
)
def test_frame_text_is_extracted(html):
    frame_url = Url.parse("https://harbour.example/text")
    frame = build_resource('<p>The curlew returned.</p><iframe src="/text"></iframe>', frame_url)
    document = extract_document(build_resource(html), {frame_url.href: frame})
    assert document.text == "The curlew returned."


@pytest.mark.parametrize(
    ("title", "head", "expected"),
    [
        ("Harbour Post", '<meta property="og:title" content="Dredging starts">', "Dredging starts"),
        ("The Harbour Post", "", "Dredging starts in May"),
        ("harbour.example", "", "Dredging starts in May"),
        ("Dredging | Harbour Post", "", "Dredging | Harbour Post"),
    ],
)
def test_headline_replaces_title_that_only_names_site(title, head, expected):
    page = build_resource(
        f'<title>{title}</title><meta property="og:site_name" content="Harbour Post">{head}'
        "<h1>Harbour Post</h1><h1>Dredging starts in May</h1>"
    )
    assert extract_document(page).title == expected


def test_boilerplate_is_searchable_but_not_main_text():
    document = extract_document(build_page('<div class="cookie-banner">We use cookies.</div>'))
    for text in ("Section 7", "Printed in Brest", "We use cookies."):
        assert text in document.all_text
        assert text not in document.text


@pytest.mark.parametrize(("path", "is_kept"), [("/forum/tides", True), ("/news/tides", False)])
def test_comments_are_main_text_only_on_forum(path, is_kept):
    comments = "".join(
        f'<div class="comment"><b>Ann</b><p>Reply {n}: the basin was full by noon, so we moored '
        "at the outer wall and waited for the tide to turn.</p></div>"
        for n in range(6)
    )
    page = build_resource(build_page(comments).body.decode(), Url.try_parse(path, URL))
    assert ("Reply 3" in extract_document(page).text) is is_kept
