"""Compare the time to build editions for 100 users with the time for one user.

    python tests/benchmarks/editions.py DIR [--readers N] [--format F] [--rounds N]

DIR contains pages/NAME.html, and ground-truth.json with each NAME's `url`. The pages are imported
under those URLs into an offline space, so they have no images and are new to every user. Each user
has 3 of 12 domains, one of 9 locations and 10 ratings, drawn with a fixed seed. The timing covers
the `pws edition build --all-readers` process, on a fresh copy of a space with an empty article
cache. The single-user space has the first user.
"""

import argparse
import io
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import median

from warcio import StatusAndHeaders, WARCWriter

from pws_desktop.app import Space
from pws_desktop.core.progress import Progress
from pws_desktop.core.url import Url
from pws_desktop.models.locations import UserLocation

DOMAINS = {
    "Politics": "president election senate",
    "Sport": "football coach season",
    "Technology": "google apple software",
    "Space": "nasa moon planet",
    "Business": "market stock company",
    "Health": "health drug cancer",
    "Film": "film movie disney",
    "Cars": "car electric ford",
    "Courts": "police court judge",
    "Climate": "climate weather fire",
    "Games": "game xbox stadia",
    "Music": "music album song",
}
LOCATIONS = [
    UserLocation("Paris", "Île-de-France", "France"),
    UserLocation("Rennes", "Brittany", "France"),
    UserLocation("Brest", "Brittany", "France"),
    UserLocation("Munich", "Bavaria", "Germany"),
    UserLocation("Berlin", "Berlin", "Germany"),
    UserLocation("New York", "New York", "United States"),
    UserLocation("London", "England", "United Kingdom"),
    UserLocation("Leeds", "Yorkshire", "United Kingdom"),
    UserLocation("York", "Yorkshire", "United Kingdom"),
]


def import_pages(data_directory, directory):
    """Import the pages of `data_directory` into a new space, and return their ids."""
    labels = sorted(json.loads((data_directory / "ground-truth.json").read_bytes()).items())
    archive = directory.with_suffix(".warc")
    with archive.open("wb") as file:
        writer = WARCWriter(file, gzip=False)
        for name, label in labels:
            body = io.BytesIO((data_directory / "pages" / f"{name}.html").read_bytes())
            http_headers = StatusAndHeaders(
                "200 OK", [("Content-Type", "text/html; charset=utf-8")], "HTTP/1.1"
            )
            record = writer.create_warc_record(
                label["url"], "response", body, http_headers=http_headers
            )
            writer.write_record(record)
    with Space(directory) as space:
        space.settings.update(offline=True)
        space.importer.import_file(archive, Progress())
        pages = (space.pages.find_by_url(Url.parse(label["url"])) for _name, label in labels)
        return [page.id for page in pages if page]


def add_users(directory, page_ids, count):
    with Space(directory) as space:
        for number in range(count):
            rng = Random(number)
            user_services = (
                space.get_user_services(space.users.add(f"Reader {number}")) if number else space
            )
            user_services.location.save(LOCATIONS[number % len(LOCATIONS)])
            for name in rng.sample(list(DOMAINS), 3):
                user_services.domains.add(name, DOMAINS[name].split())
            rated = rng.sample(page_ids, 10)
            user_services.ratings.rate_pages(rated[:6], 9)
            user_services.ratings.rate_pages(rated[6:], 1)


def build_edition_command(directory, output_directory, *options):
    arguments = [
        "--space",
        directory,
        "edition",
        "build",
        "--all-readers",
        "--json",
        "--out",
        output_directory,
        *options,
    ]
    return [sys.executable, "-m", "pws_desktop", *map(str, arguments)]


def time_edition_build(directory, output_directory, *options):
    """Run the build command, and return its duration in seconds and its records."""
    started = time.perf_counter()
    result = subprocess.run(
        build_edition_command(directory, output_directory, *options),
        stdout=subprocess.PIPE,
        check=True,
    )
    return time.perf_counter() - started, list(map(json.loads, result.stdout.splitlines()))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directory", type=Path)
    parser.add_argument("--readers", type=int, default=100)
    parser.add_argument("--format", nargs="+", default=["html"])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        work_directory, counts = Path(name), (1, arguments.readers)
        page_ids = import_pages(arguments.directory, work_directory / "pages")
        for count in counts:
            add_users(
                shutil.copytree(work_directory / "pages", work_directory / str(count)),
                page_ids,
                count,
            )
        for output_format in arguments.format:
            times = {count: [] for count in counts}
            for _round in range(arguments.rounds):
                for count in counts:
                    cold_space = shutil.copytree(
                        work_directory / str(count), work_directory / "cold"
                    )
                    seconds, records = time_edition_build(
                        cold_space, cold_space / "out", "--format", output_format
                    )
                    times[count].append(seconds)
                    shutil.rmtree(cold_space)
            story_sets = [
                frozenset(story["url"] for story in record["stories"]) for record in records
            ]
            single_user_time, multi_user_time = (median(times[count]) for count in counts)
            print(
                f"{output_format}: one reader {single_user_time:.2f} s,"
                f" {len(records)} readers {multi_user_time:.2f} s,"
                f" {multi_user_time / single_user_time:.1f}x."
                f" {len(set(story_sets))} different editions of"
                f" {median(map(len, story_sets)):.0f} stories,"
                f" from {len(frozenset().union(*story_sets))}"
                f" of {len(page_ids)} pages"
            )


if __name__ == "__main__":
    main()
