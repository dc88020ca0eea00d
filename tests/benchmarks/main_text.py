"""Score the main text against labeled pages of seven types, by word-level F1.

python tests/benchmarks/main_text.py DIR [--fit ARTICLES]

DIR contains labels.jsonl, with each `page`'s path, `type` and `text`. F1 is averaged over pages,
and a page that cannot be parsed scores 0. Pages are split in two halves by a hash of their site.
With --fit, the block classifier is first fitted to one half of DIR and the same half of ARTICLES,
the directory that articles.py reads. The other half is held out.
"""

import argparse
import json
import time
from collections import Counter, defaultdict
from hashlib import sha256
from pathlib import Path
from statistics import mean

from pws_desktop.core.errors import ItemError
from pws_desktop.core.url import Url
from pws_desktop.markup.blocks import split_blocks
from pws_desktop.markup.composition import parse_composed_html
from pws_desktop.markup.page_metadata import read_page_metadata
from pws_desktop.markup.text_extraction import extract_document
from pws_desktop.models.page_versions import Resource
from tests.benchmarks.block_training import build_example, fit_networks, save_networks, split_words

# The labels have no URLs, so pages are extracted as if they were served on loopback.
PAGE_URL = Url.parse("http://localhost/page")
# These types are rare in the data, and would otherwise be fitted like articles.
RARE_TYPES = {"collection", "forum", "listing", "product"}
RARE_TYPE_WEIGHT = 2.5


def get_half(site):
    return "held out" if sha256(site.encode()).digest()[0] % 2 else "fitted"


def find_site(html):
    """Return the site of the URL that the page declares, or None."""
    for node in parse_composed_html(html).css('link[rel=canonical], meta[property="og:url"]'):
        if url := Url.try_parse(node.attrs.get("href") or node.attrs.get("content") or ""):
            return url.site
    return None


def iter_pages(directory):
    """Yield each page's HTML, label and half."""
    for line in (directory / "labels.jsonl").read_bytes().splitlines():
        label = json.loads(line)
        html = (directory / label["page"]).read_text("utf-8", "replace")
        yield html, label, get_half(find_site(html) or label["page"])


def iter_fitted_pages(directory, articles_directory):
    """Yield each page's HTML, labeled text, classifier output and weight."""
    for html, label, half in iter_pages(directory):
        if half == "fitted":
            weight = RARE_TYPE_WEIGHT if label["type"] in RARE_TYPES else 1
            yield html, label["text"], "main_text", weight
    for name, label in json.loads((articles_directory / "ground-truth.json").read_bytes()).items():
        if get_half(Url.parse(label["url"]).site) == "fitted":
            html = (articles_directory / "pages" / f"{name}.html").read_text("utf-8", "replace")
            yield html, label["articleBody"], "article_body", 1


def fit_classifier(directory, articles_directory):
    examples = []
    for html, text, output_name, weight in iter_fitted_pages(directory, articles_directory):
        tree = parse_composed_html(html)
        metadata = read_page_metadata(tree, PAGE_URL)
        if (layout := split_blocks(tree)).blocks:
            examples.append(example := build_example(layout, metadata, text, output_name))
            example.weights *= weight
    save_networks(fit_networks(examples))


def compute_f1(text, expected_text):
    actual, expected = Counter(split_words(text)), Counter(split_words(expected_text))
    return 2 * (actual & expected).total() / max(actual.total() + expected.total(), 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directory", type=Path)
    parser.add_argument("--fit", type=Path, metavar="ARTICLES")
    arguments = parser.parse_args()
    if arguments.fit:
        fit_classifier(arguments.directory, arguments.fit)
    scores, cpu_seconds = defaultdict(list), []
    for html, label, half in iter_pages(arguments.directory):
        page = Resource(PAGE_URL, "text/html; charset=utf-8", html.encode())
        start = time.process_time()
        try:
            text = extract_document(page).text
        except ItemError:
            text = ""
        cpu_seconds.append(time.process_time() - start)
        score = compute_f1(text, label["text"])
        for page_type in ("all", label["type"]):
            scores[half, page_type].append(score)
    for (half, page_type), values in sorted(scores.items()):
        print(f"{half}, {page_type}: {len(values)} pages, F1 {mean(values):.3f}")
    print(f"CPU per page: {1000 * mean(cpu_seconds):.1f} ms")


if __name__ == "__main__":
    main()
