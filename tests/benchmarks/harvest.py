"""Measure the harvest rate of a crawl through the CLI.

    python tests/benchmarks/harvest.py DIR [--strategy NAME]… [--model with|without]

DIR contains `site/`, a directory of linked articles, and `topics.json`. Each topic is crawled in a
new space, from its `seeds`, with its `keywords` and no ratings, for `budget` pages plus the seeds.
The harvest rate is the fraction of those pages that are `relevant`. Topics alternate between two
splits, and the weights were fitted on the first. Precision and recall are those of the crawler's
on-topic classifier. The other columns are means over topics of the page scores (all, top 3, top 30,
maximum) and of the command's duration.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean

from corpora import serve_directory
from ratings import SubprocessCliRunner, get_file_name

from pws_desktop.models.crawls import CrawlStrategy
from pws_desktop.text.model_files import find_installed_model

TARGETS = {"with": 0.62, "without": 0.45}
COLUMNS = ("Precision", "Recall", "Mean", "Top 3", "Top 30", "Max", "Seconds")


def measure_topic(pws, server, topic, strategy):
    """Return the harvest rate, followed by a value for each of `COLUMNS`."""
    seeds, relevant = topic["seeds"], set(topic["relevant"])
    pws("domain", "add", topic["name"], "--keywords", topic["keywords"])
    started = time.perf_counter()
    records = pws(
        "crawl",
        *(f"--from={server.get_url(server.directory / seed)}" for seed in seeds),
        *("--domain", topic["name"], "--pages", topic["budget"] + len(seeds)),
        *("--strategy", strategy, "--no-assets", "--delay", 0),
    )
    seconds = time.perf_counter() - started
    fetched = [record for record in records if get_file_name(record["url"]) not in seeds]
    relevant_records = [record for record in fetched if get_file_name(record["url"]) in relevant]
    predicted_count, true_positive_count = (
        sum(record["on_topic"] for record in subset) for subset in (fetched, relevant_records)
    )
    scores = sorted((record["score"] or 0 for record in fetched), reverse=True)
    precision_and_recall = (
        true_positive_count / max(1, predicted_count),
        true_positive_count / max(1, len(relevant_records)),
    )
    means = [fmean(scores[:count]) for count in (None, 3, 30, 1)]
    return len(relevant_records) / len(fetched), *precision_and_recall, *means, seconds


def report_strategy(server, topics, strategy, model):
    """Print one table row, and return its harvest rate."""
    with tempfile.TemporaryDirectory() as temp_directory:
        spaces = (
            SubprocessCliRunner(Path(temp_directory, str(key)), model == "with")
            for key in range(len(topics))
        )
        results = [
            measure_topic(pws, server, topic, strategy)
            for pws, topic in zip(spaces, topics, strict=True)
        ]
    rates, *columns = zip(*results, strict=True)
    harvest = f"{fmean(rates):.3f} ({fmean(rates[::2]):.2f}, {fmean(rates[1::2]):.2f})"
    cells = [f"`{strategy}`", model, harvest, *(f"{fmean(column):.2f}" for column in columns)]
    print(f"| {' | '.join(cells)} |", flush=True)
    return fmean(rates)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directory", type=Path, metavar="DIR")
    parser.add_argument("--strategy", action="append", choices=list(map(str, CrawlStrategy)))
    parser.add_argument("--model", action="append", choices=list(TARGETS))
    arguments = parser.parse_args()
    models = arguments.model or list(TARGETS)
    if "with" in models and find_installed_model() is None:
        sys.exit("Run “pws model install” first.")
    topics = json.loads((arguments.directory / "topics.json").read_text(encoding="utf-8"))
    print(f"| Strategy | Model | Harvest (halves) | {' | '.join(COLUMNS)} |")
    is_missed = False
    with serve_directory(arguments.directory / "site") as server:
        for model in models:
            for strategy in arguments.strategy or CrawlStrategy:
                rate = report_strategy(server, topics, strategy, model)
                is_missed |= strategy == CrawlStrategy.BEST and rate < TARGETS[model]
    print(f"Targets for best: {TARGETS['with']} with the model, {TARGETS['without']} without")
    return int(is_missed)


if __name__ == "__main__":
    sys.exit(main())
