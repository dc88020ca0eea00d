"""Measure through the CLI how well ten ratings rank the remaining pages.

    python tests/benchmarks/ratings.py DIR [--keep DIR]

DIR contains `site/`, a directory of articles, and `topics.json`, which lists each topic's
`relevant` articles. With every article saved, a topic's first five relevant pages are rated 9 and
the first five others 1. The metric is the mean average precision of the interest order over the
unrated pages. Topics alternate between two splits. The model must be installed.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from urllib.parse import unquote

from corpora import serve_directory

from pws_desktop.text.model_files import find_installed_model

TARGET = 0.82
RATED_PAGE_COUNT = 5
HIGH_RATING, LOW_RATING = 9, 1


@dataclass(frozen=True)
class SubprocessCliRunner:
    """Runs `pws` on one space. A call returns the JSON records that it prints."""

    directory: Path
    has_model: bool

    def __call__(self, *arguments, lines=()):
        command = [sys.executable, "-m", "pws_desktop", "--space", self.directory, *arguments]
        result = subprocess.run(
            [*map(str, command), "--json"],
            input="".join(f"{line}\n" for line in lines),
            stdout=subprocess.PIPE,
            env=os.environ | self.environment,
            encoding="utf-8",
            check=True,
        )
        return [json.loads(line) for line in result.stdout.splitlines()]

    @property
    def environment(self):
        # Cache bytecode as an installed app does. Otherwise imports dominate the time.
        cache = str(self.directory.with_name("bytecode"))
        variables = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": cache}
        return variables | (
            {} if self.has_model else {"PWS_MODEL_DIR": str(self.directory / "none")}
        )

    @property
    def name(self):
        return "With the model" if self.has_model else "Without the model"


def create_argument_parser(description):
    if find_installed_model() is None:
        sys.exit("Run “pws model install” first.")
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="leave the spaces there for the next run"
    )
    return parser


@contextmanager
def prepare_spaces(files, cache_directory):
    """Yield runners for two spaces that contain `files`: without and with the model."""
    with tempfile.TemporaryDirectory() as temp_directory:
        directory = cache_directory or Path(temp_directory)
        plain, embedded = (
            SubprocessCliRunner(directory / "plain", False),
            SubprocessCliRunner(directory / "embedded", True),
        )
        if not embedded.directory.exists():
            shutil.rmtree(plain.directory, ignore_errors=True)
            with ExitStack() as stack:
                servers = {site: stack.enter_context(serve_directory(site)) for site in dict(files)}
                plain(
                    "add",
                    "--no-assets",
                    "-",
                    lines=(servers[site].get_url(path) for site, path in files),
                )
            # The servers have stopped, and another process may reuse their ports by the next run.
            plain("settings", "--offline")
            plain("run", "--until-idle")
            shutil.copytree(plain.directory, embedded.directory)
        embedded("run", "--until-idle")
        yield plain, embedded


def get_file_name(url):
    return unquote(url.rpartition("/")[2])


def report_scores(pws, scores):
    """Print the mean of `scores` and of each split, and return the overall mean."""
    overall, first, second = fmean(scores), fmean(scores[::2]), fmean(scores[1::2])
    print(f"{pws.name:18} {overall:.3f}   (halves: {first:.3f} and {second:.3f})", flush=True)
    return overall


def compute_average_precision(ranked, relevant):
    ranks = [rank for rank, name in enumerate(ranked, 1) if name in relevant]
    return sum(hits / rank for hits, rank in enumerate(ranks, 1)) / len(relevant)


def measure_topics(pws, topics):
    urls = {get_file_name(page["url"]): page["url"] for page in pws("pages", "--order", "added")}
    for topic in topics:
        relevant = topic["relevant"]
        others = sorted(urls.keys() - set(relevant))
        ratings = dict.fromkeys(relevant[:RATED_PAGE_COUNT], HIGH_RATING) | dict.fromkeys(
            others[:RATED_PAGE_COUNT], LOW_RATING
        )
        pws("interests", "reset")
        for name, value in ratings.items():
            pws("rate", urls[name], value)
        listed = (get_file_name(page["url"]) for page in pws("pages", "--order", "interest"))
        unrated = [name for name in listed if name not in ratings]
        precision = compute_average_precision(unrated, set(relevant[RATED_PAGE_COUNT:]))
        print(f"  {topic['name']:18} {precision:.3f}", flush=True)
        yield precision


def main():
    parser = create_argument_parser(__doc__)
    parser.add_argument("directory", type=Path, metavar="DIR")
    arguments = parser.parse_args()
    topics = json.loads((arguments.directory / "topics.json").read_text(encoding="utf-8"))
    site = arguments.directory / "site"
    with prepare_spaces(
        [(site, path) for path in sorted(site.glob("*.html"))], arguments.keep
    ) as runners:
        _without, with_model = [
            report_scores(pws, list(measure_topics(pws, topics))) for pws in runners
        ]
    print(f"Target with the model: {TARGET}")
    return int(with_model < TARGET)


if __name__ == "__main__":
    sys.exit(main())
