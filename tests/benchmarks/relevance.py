"""Measure the relevance of `pws search` results with default settings.

    python tests/benchmarks/relevance.py DIR [--keep DIR]

DIR contains the CACM collection: `pages/`, `topics.cacm.txt` and `qrels.cacm.txt`. Each record is
served as a small page with its title, without its trailing citation table. Queries are passed
verbatim, on one line. The metric is the mean nDCG@10 of the queries with relevance judgments, which
alternate between two splits. The model must be installed.
"""

import html
import math
import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from ratings import create_argument_parser, get_file_name, prepare_spaces, report_scores

TARGET = 0.57
RANK_CUTOFF = 10


def to_html_page(record):
    text = re.sub(r"</?(html|pre)>|^\d+\t\d+\t\d+$", "", record, flags=re.MULTILINE)
    parts = re.split(r"\n\s*\n", text.strip())
    title, *paragraphs = (html.escape(" ".join(part.split())) for part in parts)
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return f"<!doctype html><meta charset=utf-8><title>{title}</title><h1>{title}</h1>{body}"


def load_queries(directory):
    """Return each query that has relevance judgments, with its relevant file names."""
    relevant = defaultdict(set)
    for line in (directory / "qrels.cacm.txt").read_text(encoding="utf-8").splitlines():
        query, _round, record, _grade = line.split()
        relevant[query].add(f"CACM-{int(record.removeprefix('CACM-')):04}.html")
    topics = (directory / "topics.cacm.txt").read_text(encoding="utf-8")
    return [
        (" ".join(text.split()), relevant[number])
        for number, text in re.findall(r"<DOCNO> *(\d+) *</DOCNO>(.*?)</DOC>", topics, re.DOTALL)
        if number in relevant
    ]


def compute_ndcg(ranked, relevant):
    gains = [1 / math.log2(index + 2) for index in range(RANK_CUTOFF)]
    dcg = sum(gain for gain, name in zip(gains, ranked, strict=False) if name in relevant)
    return dcg / sum(gains[: len(relevant)])


def measure_queries(pws, queries):
    records = pws("search", "-", lines=(text for text, _relevant in queries))
    return [
        compute_ndcg([get_file_name(result["url"]) for result in record["results"]], relevant)
        for record, (_text, relevant) in zip(records, queries, strict=True)
    ]


def main():
    parser = create_argument_parser(__doc__)
    parser.add_argument("directory", type=Path, metavar="DIR")
    arguments = parser.parse_args()
    queries = load_queries(arguments.directory)
    with tempfile.TemporaryDirectory() as temp_directory:
        site = Path(temp_directory)
        for path in (arguments.directory / "pages").glob("*.html"):
            (site / path.name).write_text(to_html_page(path.read_text("latin-1")), encoding="utf-8")
        files = [(site, path) for path in sorted(site.iterdir())]
        print(f"{len(files)} pages, {len(queries)} queries", flush=True)
        with prepare_spaces(files, arguments.keep) as runners:
            _without, with_model = [
                report_scores(pws, measure_queries(pws, queries)) for pws in runners
            ]
    print(f"Target with the model: {TARGET}")
    return int(with_model < TARGET)


if __name__ == "__main__":
    sys.exit(main())
