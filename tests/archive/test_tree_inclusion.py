import random
import textwrap
import time
from xml.etree import ElementTree

import pytest

from pws_desktop.archive.tree_inclusion import compute_inclusion, is_duplicate_pair
from pws_desktop.core.url import Url
from pws_desktop.markup.content_tree import build_content_tree
from pws_desktop.markup.text_extraction import extract_document
from pws_desktop.models.content_trees import ContentNode, ContentTree
from pws_desktop.models.page_versions import Resource
from pws_desktop.text.tokenizer import tokenize_stems

SITE_TEMPLATE = (
    "<nav><a href=/>Shore</a><a href=/m>Maps</a></nav><main>{}</main><footer>Shore Ltd</footer>"
)
SIMILAR_TEMPLATE = SITE_TEMPLATE.replace("Shore", "Harbour").replace("Maps", "Boats")
MIRROR_TEMPLATE = (
    "<div class=top>The Mirror</div><div class=post><p>Copied with thanks.</p>{}</div>"
)
FIGURE_3A = """<article><articletitle>On the DTD Mapping into OO Schemas</articletitle>
<author><name><firstname>Richard</firstname><lastname>Dawkins</lastname></name>
<address><city>Winnipeg</city><province>Manitoba</province><zip>R3B-2E9</zip></address></author>
<abstract>database SGML informatics</abstract></article>"""
FIGURE_3B = """<article><articletitle>DTD and OO Schemas</articletitle>
<author><name><firstname>Richard</firstname><lastname>Dawkins</lastname></name></author>
<abstract>DB XML computer science</abstract></article>"""


def generate_sentences(seed, count=20):
    rng = random.Random(seed)
    return [" ".join(f"w{rng.randrange(2000)}" for _ in range(15)) + "." for _ in range(count)]


def wrap_in_tags(tag, sentences):
    return "".join(f"<{tag}>{sentence}</{tag}>" for sentence in sentences)


def parse_page(template, content, content_type="text/html"):
    resource = Resource(
        Url.parse("https://a.test/"), content_type, template.format(content).encode()
    )
    return build_content_tree(resource, extract_document(resource).text)


def parse_xml_tree(xml):
    sentences, branches = [], []

    def visit_element(element):
        start = len(sentences)
        if words := tokenize_stems(element.text or ""):
            sentences.append(tuple(words))
        for child in element:
            visit_element(child)
        branches.append(ContentNode(element.tag, start, len(sentences)))

    visit_element(ElementTree.fromstring(xml))
    # A distinct layout per tree, as for pages from different sites.
    layout = frozenset({xml})
    return ContentTree(tuple(sentences), tuple(branches), layout)


def is_duplicate_html(a, b):
    assert is_duplicate_pair(a, b) == is_duplicate_pair(b, a)
    return is_duplicate_pair(a, b)


ARTICLE = "<h1>Tides</h1>" + wrap_in_tags("p", generate_sentences(1))


def test_pages_from_paper_figure_3_are_duplicates():
    assert is_duplicate_html(parse_xml_tree(FIGURE_3A), parse_xml_tree(FIGURE_3B))


def test_inclusion_preserves_labels_ancestry_and_order():
    full_tree = parse_xml_tree("<a><b><c>sun</c><c>moon</c></b><c>sea</c></a>")
    assert compute_inclusion(full_tree, parse_xml_tree("<a><c>sun</c><c>sea</c></a>")).size == 5
    assert compute_inclusion(full_tree, parse_xml_tree("<a><x>sun</x><c>sea</c></a>")).size == 4
    assert compute_inclusion(full_tree, parse_xml_tree("<b><c>sun</c><c>sea</c></b>")).size == 4
    assert compute_inclusion(full_tree, parse_xml_tree("<x><c>sea</c><c>sun</c></x>")).size == 2


@pytest.mark.parametrize(
    ("template", "content"),
    [
        pytest.param(SITE_TEMPLATE, ARTICLE, id="the same page"),
        pytest.param(MIRROR_TEMPLATE, wrap_in_tags("p", generate_sentences(1)), id="a mirror"),
        pytest.param(SIMILAR_TEMPLATE, ARTICLE.replace("Tides", "Our pick"), id="a like layout"),
        pytest.param("{}", ARTICLE + "<p>Printed on Monday</p>", id="a print view"),
        pytest.param(
            MIRROR_TEMPLATE, wrap_in_tags("p", generate_sentences(1, 10)), id="an excerpt"
        ),
        pytest.param(
            MIRROR_TEMPLATE,
            wrap_in_tags("p", [" ".join(generate_sentences(1))]),
            id="one long paragraph",
        ),
        pytest.param(
            MIRROR_TEMPLATE,
            ARTICLE.replace(generate_sentences(1)[5][:9], "mended "),
            id="a mended slip",
        ),
    ],
)
def test_copies_of_article_are_duplicates(template, content):
    assert is_duplicate_html(parse_page(SITE_TEMPLATE, ARTICLE), parse_page(template, content))


def test_wrapped_text_file_is_duplicate_of_its_page():
    text = textwrap.fill(" ".join(generate_sentences(1)))
    assert is_duplicate_html(
        parse_page(SITE_TEMPLATE, ARTICLE), parse_page("{}", text, "text/plain")
    )


@pytest.mark.parametrize("template", [SITE_TEMPLATE, MIRROR_TEMPLATE])
def test_products_differing_in_few_tokens_are_distinct(template):
    product = "<h1>Steel kettle {}</h1><p>It holds {} litres.</p>" + wrap_in_tags(
        "p", generate_sentences(2, 6)
    )
    assert not is_duplicate_html(
        parse_page(SITE_TEMPLATE, product.format("K1", 2)),
        parse_page(template, product.format("K7", 3)),
    )


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("<h1>Kettle</h1>", "<h1>Toaster</h1>"),
        (wrap_in_tags("p", generate_sentences(3, 2)), wrap_in_tags("p", generate_sentences(4, 2))),
    ],
    ids=["heading", "text"],
)
def test_long_boilerplate_does_not_outweigh_unique_content(first, second):
    boilerplate = wrap_in_tags("p", generate_sentences(2, 100))
    assert not is_duplicate_html(
        parse_page(SITE_TEMPLATE, first + boilerplate),
        parse_page(SITE_TEMPLATE, second + boilerplate),
    )


@pytest.mark.parametrize("template", [SITE_TEMPLATE, MIRROR_TEMPLATE])
@pytest.mark.parametrize("other_count", [0, 3, 9])
def test_listing_that_quotes_lead_is_distinct(template, other_count):
    leads = [" ".join(generate_sentences(seed, 3)) for seed in range(1, other_count + 2)]
    assert not is_duplicate_html(
        parse_page(SITE_TEMPLATE, ARTICLE), parse_page(template, wrap_in_tags("p", leads))
    )


@pytest.mark.parametrize("content", ["", "<h1>Not found</h1>"])
def test_tiny_pages_are_never_duplicates(content):
    assert not is_duplicate_html(
        parse_page(SITE_TEMPLATE, content), parse_page(SITE_TEMPLATE, content)
    )


def test_reordered_sentences_are_distinct():
    assert not is_duplicate_html(
        parse_page(SITE_TEMPLATE, ARTICLE),
        parse_page(MIRROR_TEMPLATE, wrap_in_tags("p", generate_sentences(1)[::-1])),
    )


def test_huge_repetitive_pages_compare_in_bounded_time():
    same = (("yes",),) * 10_000
    first, second = (
        ContentTree(same + tuple((side, str(n)) for n in range(10_000))) for side in "ab"
    )
    start_time = time.process_time()
    assert not is_duplicate_pair(first, second)
    assert time.process_time() - start_time < 3
