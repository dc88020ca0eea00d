"""Score extracted article text against labeled pages, using 4-word shingles.

    python tests/benchmarks/articles.py DIR

DIR contains pages/NAME.html, and ground-truth.json with each NAME's `url` and `articleBody`. The
scored text is the lead and the body, without figures. Precision and recall are means over
the pages. The halves are those of main_text.py, which fits the block classifier to one.
"""

import argparse
import json
import re
import time
from collections import Counter
from pathlib import Path
from statistics import mean, median

from pws_desktop.core.url import Url
from pws_desktop.formats.articles.extractor import extract_article
from pws_desktop.models.page_versions import Resource
from tests.benchmarks.main_text import get_half

SHINGLE_SIZE = 4


def count_shingles(text):
    words = re.findall(r"\w+", text)
    starts = range(max(1, len(words) - SHINGLE_SIZE + 1)) if words else ()
    return Counter(tuple(words[start : start + SHINGLE_SIZE]) for start in starts)


def score_article(article, label):
    actual = count_shingles(
        "\n".join([article.lead, *(block.text for block in article.body if not block.image_url)])
    )
    expected = count_shingles(label)
    overlap = (actual & expected).total()
    return overlap / max(actual.total(), 1), overlap / max(expected.total(), 1)


def extract_articles(directory):
    """Yield each page's extracted draft, its label, and the CPU seconds used."""
    for name, label in sorted(json.loads((directory / "ground-truth.json").read_bytes()).items()):
        url = Url.parse(label["url"])
        body = (directory / "pages" / f"{name}.html").read_bytes()
        page = Resource(url, "text/html; charset=utf-8", body)
        start = time.process_time()
        draft = extract_article(page, None, url=url, title="", summary="")
        yield draft, label["articleBody"], time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directory", type=Path)
    results = list(extract_articles(parser.parse_args().directory))
    scores = [score_article(draft.article, label) for draft, label, _seconds in results]
    halves = [get_half(Url.parse(draft.article.url).site) for draft, _label, _seconds in results]
    for name in ("all", "fitted", "held out"):
        split = [score for score, half in zip(scores, halves, strict=True) if name in {"all", half}]
        precision, recall = map(mean, zip(*split, strict=True))
        f1 = 2 * precision * recall / (precision + recall)
        print(f"{name}: {len(split)} pages, P {precision:.3f}, R {recall:.3f}, F1 {f1:.3f}")
    times = [1000 * seconds for _draft, _label, seconds in results]
    print(f"ms a page: median {median(times):.0f}, mean {mean(times):.0f}, most {max(times):.0f}")


if __name__ == "__main__":
    main()
