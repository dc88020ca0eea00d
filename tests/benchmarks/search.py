"""Compare indexing and search with a Whoosh index of the same pages, and time `pws add`.

    python tests/benchmarks/search.py DIR...

Each DIR contains HTML pages. Text is extracted once, before timing starts. Times are CPU times.

Indexing: both analyze the title and main text, index stems with positions, and store the text
compressed. Whoosh commits once, and pws after every --batch pages. pws also indexes each distinct
unstemmed word, including those outside the main text, folds accents and segments CJK text. Whoosh
is not configured to do these.

Queries: both parse the query, match any term in the title or body, rank by BM25, load the top ten
pages and build a snippet for each. pws also collapses duplicates and checks spelling. The two
alternate on each query.
"""

import argparse
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median, quantiles

from corpora import read_documents, sample_files, serve_directory
from peewee import chunked
from whoosh import analysis, fields, index, qparser

from pws_desktop.app import Space
from pws_desktop.core.clock import get_current_time
from pws_desktop.core.paths import DATABASE_NAME
from pws_desktop.core.url import Url
from pws_desktop.models.page_versions import PageSnapshot, Resource, VersionSource
from pws_desktop.models.pages import NewPage
from pws_desktop.storage.store import Store
from pws_desktop.text.stopwords import STOP_WORDS
from pws_desktop.text.tokenizer import build_index_entry

RESULT_LIMIT = 10
QUERY_KINDS = ("1 word", "2 words", "3 words", "phrase", "prefix")


def time_call(function, *arguments):
    started = time.process_time()
    result = function(*arguments)
    return time.process_time() - started, result


def index_with_pws(directory, pages, batch_size):
    """Return the CPU seconds spent indexing, excluding the insertion of page rows."""
    Space(directory).close()
    store, now = Store(directory / DATABASE_NAME), get_current_time()
    urls = [Url.parse(f"https://example.test/{number}") for number in range(len(pages))]
    with store.write():
        store.pages.insert_pages(
            map(NewPage, urls, (page.title for page in pages), strict=True), now
        )
    ids, version_ids = store.pages.get_ids_by_key(urls), {}

    def index_batches():
        for batch in chunked(zip(urls, pages, strict=True), batch_size):
            with store.write():
                entries = {}
                for url, page in batch:
                    page_id = ids[url.key]
                    snapshot = PageSnapshot(Resource(url, "text/html", b""), VersionSource.FETCHED)
                    version_ids[page_id] = store.page_versions.add(
                        page_id, snapshot, page, now, has_assets=False, fetched_at={}
                    )
                    entries[page_id] = build_index_entry(page.title, page.text, page.all_text)
                store.search_index.put_all(entries)

    seconds, _ = time_call(index_batches)
    with store.write():
        for page_id, version_id in version_ids.items():
            store.pages.update([page_id], version_id=version_id, checked_at=now)
    store.close()
    return seconds


def index_with_whoosh(directory, pages):
    directory.mkdir()
    analyzer = analysis.StemmingAnalyzer(cachesize=-1)
    text = fields.TEXT(analyzer, stored=True)
    writer = index.create_in(directory, fields.Schema(title=text, body=text)).writer(limitmb=256)
    for page in pages:
        writer.add_document(title=page.title, body=page.text)
    writer.commit()


def sample_queries(pages, count, seed):
    """Sample adjacent words from `pages`, so that frequent words are drawn more often."""
    rng, sampled = random.Random(seed), []
    while len(sampled) < count:
        kind = QUERY_KINDS[len(sampled) % len(QUERY_KINDS)]
        length = {"2 words": 2, "phrase": 2, "3 words": 3}.get(kind, 1)
        chunks = rng.choice(pages).text.lower().split()
        start = rng.randrange(len(chunks) + 1)
        words = chunks[start : start + length]
        usable = [
            word for word in words if re.fullmatch("[a-z]{3,}", word) and word not in STOP_WORDS
        ]
        if len(usable) == length:
            text = " ".join(words)
            sampled.append(
                (kind, {"phrase": f'"{text}"', "prefix": f"{text[:4]}*"}.get(kind, text))
            )
    return sampled


def search_with_pws(space, text):
    result = space.search.search_pages(text, limit=RESULT_LIMIT)
    entries = space.pages.list_entries(result.ranked_pages)
    space.completions.suggest_correction(text, result.query)
    return space.search.build_snippets(result.query, (entry.page for entry in entries))


def search_with_whoosh(searcher, parser, text):
    hits = searcher.search(parser.parse(text), limit=RESULT_LIMIT)
    return [(hit["title"], hit.highlights("body", top=1)) for hit in hits]


def compare_queries(directory, queries):
    times, hit_counts = defaultdict(list), [0, 0]
    with (
        Space(directory / "ours") as space,
        index.open_dir(directory / "whoosh").searcher() as searcher,
    ):
        parser = qparser.MultifieldParser(["title", "body"], searcher.schema, group=qparser.OrGroup)
        for kind, text in queries:
            measurements = (
                time_call(search_with_pws, space, text),
                time_call(search_with_whoosh, searcher, parser, text),
            )
            for tool_index, (seconds, hits) in enumerate(measurements):
                times[kind, tool_index].append(1000 * seconds)
                times["all", tool_index].append(1000 * seconds)
                hit_counts[tool_index] += len(hits)
    print(
        f"{len(queries)} queries, with {hit_counts[0]} snippets from us"
        f" and {hit_counts[1]} from Whoosh"
    )
    for kind in (*QUERY_KINDS, "all"):
        line = f"  {kind:8}"
        for name, statistic in (
            ("median", median),
            ("95th", lambda samples: quantiles(samples, n=20)[-1]),
        ):
            pws_time, whoosh_time = statistic(times[kind, 0]), statistic(times[kind, 1])
            line += f"   {name} {pws_time:5.1f} ms against {whoosh_time:6.1f}:"
            line += f" {whoosh_time / pws_time:4.1f}x"
        print(line)


def time_adding(directory, files):
    with ExitStack() as stack:
        servers = {site: stack.enter_context(serve_directory(site)) for site in dict(files)}
        url_lines = "".join(f"{servers[site].get_url(path)}\n" for site, path in files)
        command = [sys.executable, "-m", "pws_desktop", "--space", directory, "add", "--no-assets"]
        before = os.times()
        subprocess.run([*command, "-"], input=url_lines.encode(), stdout=subprocess.DEVNULL)
        after = os.times()
    seconds, cpu = after.elapsed - before.elapsed, sum(after[2:4]) - sum(before[2:4])
    with Space(directory) as space:
        entries = space.pages.list_entries(range(1, len(files) + 1))
    saved_count = sum(entry.page.version is not None for entry in entries)
    print(
        f"pws add: {saved_count} of {len(files)} pages kept in {seconds:.1f} s,"
        f" with {cpu:.1f} s of CPU"
    )


def get_size_megabytes(directory):
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file()) / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directories", nargs="+", type=Path, metavar="DIR")
    parser.add_argument("--pages", type=int, default=10_000)
    parser.add_argument("--batch", type=int, default=100, help="pages in each of our commits")
    parser.add_argument("--queries", type=int, default=300)
    parser.add_argument("--added", type=int, default=1000, help="pages to give to pws add")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    files = sample_files(arguments.directories, arguments.pages, arguments.seed)
    pages = read_documents(files)
    print(f"{len(pages)} pages, {sum(len(page.text) for page in pages) / 1e6:.0f} M characters")
    with tempfile.TemporaryDirectory() as temp_directory:
        directory = Path(temp_directory)
        # pws runs first, so that its word cache is cold.
        pws_time = index_with_pws(directory / "ours", pages, arguments.batch)
        whoosh_time, _ = time_call(index_with_whoosh, directory / "whoosh", pages)
        print(
            f"Indexing: {pws_time:.1f} s against {whoosh_time:.1f}: {whoosh_time / pws_time:.1f}x"
        )
        sizes = get_size_megabytes(directory / "ours"), get_size_megabytes(directory / "whoosh")
        print("On disk: {:.0f} MB against {:.0f}".format(*sizes))
        compare_queries(directory, sample_queries(pages, arguments.queries, arguments.seed))
        if arguments.added:
            time_adding(directory / "added", files[: arguments.added])


if __name__ == "__main__":
    main()
