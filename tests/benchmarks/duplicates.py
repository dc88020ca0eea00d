"""Measure the recall and false positive rate of duplicate detection.

    python tests/benchmarks/duplicates.py ARTICLES_DIR MANUAL_DIR...

ARTICLES_DIR contains `pages/` and `ground-truth.json` of scrapinghub/article-extraction-benchmark.
Each MANUAL_DIR contains distinct HTML pages, such as those of postgresql-doc-15. Results are
reported separately for even and odd pages.
"""

import argparse
import json
import time
from collections import Counter, defaultdict
from functools import cached_property, partial
from html import escape
from itertools import pairwise
from pathlib import Path
from statistics import median
from timeit import timeit

from selectolax.lexbor import LexborHTMLParser

from pws_desktop.archive.tree_inclusion import is_duplicate_pair
from pws_desktop.core.url import Url
from pws_desktop.markup.content_tree import build_content_tree
from pws_desktop.markup.text_extraction import extract_document
from pws_desktop.models.page_versions import Resource
from pws_desktop.text.shingles import MAX_DUPLICATE_CANDIDATES, MIN_SHARED_HASHES, compute_sketch
from pws_desktop.text.tokenizer import tokenize_words

PAGE_URL = Url.parse("https://example.test/")
PLACEHOLDER = "THE-ARTICLE-GOES-HERE"
PLAIN_TEMPLATE = f"""<title>Picked for you | The Courier</title>
<header><a href=/>The Courier</a><nav><a href=/a>World</a> <a href=/b>Sport</a></nav></header>
<main><h1>Picked for you today</h1><p>Reprinted with permission.</p>{PLACEHOLDER}</main>
<footer>Write to the editors. All rights reserved.</footer>"""


class SketchedPage:
    def __init__(self, name, html):
        self.name = name
        self.resource = Resource(PAGE_URL, "text/html; charset=utf-8", html.encode())
        self.text = extract_document(self.resource).text
        started = time.perf_counter()
        self.sketch = compute_sketch(self.text)
        self.sketch_time = time.perf_counter() - started

    @cached_property
    def content_tree(self):
        return build_content_tree(self.resource, self.text)


class SketchIndex:
    def __init__(self):
        self.pages_by_hash = defaultdict(list)
        self.comparison_count = 0

    def add(self, page):
        for shingle_hash in page.sketch:
            self.pages_by_hash[shingle_hash].append(page)

    def find_duplicates(self, page):
        shared = Counter(
            other for shingle_hash in page.sketch for other in self.pages_by_hash[shingle_hash]
        )
        min_shared = min(MIN_SHARED_HASHES, len(page.sketch))
        candidates = [
            other for other, n in shared.most_common(MAX_DUPLICATE_CANDIDATES) if n >= min_shared
        ]
        self.comparison_count += len(candidates)
        return [
            other.name
            for other in candidates
            if is_duplicate_pair(page.content_tree, other.content_tree)
        ]


class LabeledArticle:
    """A real page, split into its template and the element that best matches its label."""

    def __init__(self, name, html, label):
        self.page = SketchedPage(name, html)
        self.site = label["url"].split("/")[2]
        self.text = label["articleBody"]
        tree = LexborHTMLParser(html)
        tree.strip_tags(["script", "style"])
        expected = count_bigrams(self.text)

        def score_node(node):
            actual = count_bigrams(node.text(separator=" "))
            return (actual & expected).total() / (actual.total() + expected.total())

        nodes = tree.css("body, main, article, section, div, td, span")
        # Innermost first, so that wrapper elements stay in the template.
        container = max(
            (n for n in nodes[::-1] if len(n.text()) > len(self.text) / 2), key=score_node
        )
        self.markup = container.inner_html
        container.inner_html = PLACEHOLDER
        self.template = tree.html
        # Some pages contain their article twice, so their template is not empty.
        remaining = count_bigrams(tree.body.text(separator=" ")) & expected
        self.is_template_empty = remaining.total() < expected.total() / 2


def count_bigrams(text):
    return Counter(pairwise(tokenize_words(text)))


def to_html_paragraphs(text):
    return "".join(f"<p>{escape(line)}</p>" for line in text.splitlines() if line.strip())


def format_splits(outcomes):
    splits = {"even": outcomes[::2], "odd": outcomes[1::2], "all": outcomes}
    summary = ", ".join(f"{name} {sum(split)}/{len(split)}" for name, split in splits.items())
    return f"{summary} ({sum(outcomes) / len(outcomes):.2%})"


def read_articles(directory):
    labels = json.loads((directory / "ground-truth.json").read_text("utf-8"))
    return [
        LabeledArticle(
            name, (directory / "pages" / f"{name}.html").read_text("utf-8"), labels[name]
        )
        for name in sorted(labels)
    ]


def generate_variants(articles):
    """Yield each article in each template. Real templates come from another site's page."""
    for n, article in enumerate(articles):
        others = articles[n + 2 :: 2] + articles[n % 2 :: 2]
        host = next(
            other for other in others if other.site != article.site and other.is_template_empty
        )
        full_text, half_text = (
            to_html_paragraphs(article.text),
            to_html_paragraphs(article.text[: len(article.text) // 2]),
        )
        for kind, template, content in [
            ("text in a plain frame", PLAIN_TEMPLATE, full_text),
            ("text in a real frame", host.template, full_text),
            ("markup in a plain frame", PLAIN_TEMPLATE, article.markup),
            ("markup in a real frame", host.template, article.markup),
            ("first half in a plain frame", PLAIN_TEMPLATE, half_text),
            ("first half in a real frame", host.template, half_text),
        ]:
            yield kind, article.page, SketchedPage(kind, template.replace(PLACEHOLDER, content))


def measure_articles(articles):
    index, detections, false_matches = SketchIndex(), defaultdict(list), Counter()
    for article in articles:
        index.add(article.page)
    for kind, original, variant in generate_variants(articles):
        duplicates = index.find_duplicates(variant)
        detections[kind].append(original.name in duplicates)
        false_matches[kind] += any(name != original.name for name in duplicates)
    for kind, outcomes in detections.items():
        print(f"{kind}: {format_splits(outcomes)}; {false_matches[kind]} taken for another article")
    cold_time = median(article.page.sketch_time for article in articles)
    warm_time = median(
        timeit(partial(compute_sketch, article.page.text), number=1) for article in articles
    )
    print(
        f"median sketch: {cold_time * 1000:.2f} ms,"
        f" or {warm_time * 1000:.2f} ms with its words known"
    )


def measure_siblings(articles):
    """Count false positives for two short, different texts in the same real template."""
    is_duplicate_flags = []
    for n, host in enumerate(articles):
        if host.is_template_empty:
            first, second = (
                SketchedPage(
                    "",
                    host.template.replace(
                        PLACEHOLDER, to_html_paragraphs(articles[n - offset].text[:400])
                    ),
                )
                for offset in (2, 4)
            )
            index = SketchIndex()
            index.add(first)
            is_duplicate_flags.append(bool(index.find_duplicates(second)))
    print(f"different short texts in one real frame: folded {format_splits(is_duplicate_flags)}")


def measure_manual(directory):
    index, is_duplicate_flags = SketchIndex(), []
    for path in sorted(directory.rglob("*.html")):
        page = SketchedPage(str(path.relative_to(directory)), path.read_text("utf-8"))
        duplicates = index.find_duplicates(page)
        if duplicates:
            print(f"  {page.name} folds under {duplicates[0]}")
        is_duplicate_flags.append(bool(duplicates))
        index.add(page)
    print(
        f"{directory}: folded {format_splits(is_duplicate_flags)},"
        f" in {index.comparison_count} comparisons"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("articles", type=Path)
    parser.add_argument("manuals", type=Path, nargs="+")
    options = parser.parse_args()
    articles = read_articles(options.articles)
    measure_articles(articles)
    measure_siblings(articles)
    for directory in options.manuals:
        measure_manual(directory)


if __name__ == "__main__":
    main()
