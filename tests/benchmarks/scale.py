"""Time the GUI, search and CLI commands at 1,000, 10,000 and 100,000 pages.

    python tests/benchmarks/scale.py CACHE [--sizes N...] [--parts PART...] [--rounds N]

The spaces of `spaces.py` are generated in the CACHE directory if missing, which takes three minutes
and 1.4 GB. They are offline, and after a week have no pages recent enough for an edition. The model
is used if it is installed.

open: measured externally, as in `window.py`, until All pages shows rows in interest order.
idle: as in `window.py`, in the largest space.
window: offscreen, as in `slider.py`, from the input event until the final order is painted.
process: CPU time of one call in an open space, after a warm-up call.
commands: CPU time of one command, including its worker processes.

Times are medians in milliseconds. "Gap" is the longest interval between ticks of a 5 ms timer.
"""

import argparse
import compileall
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

import window
from spaces import WORDS, get_or_create_space

import pws_desktop
from pws_desktop.app import Space
from pws_desktop.models.boards import Board
from pws_desktop.models.pages import PageOrder
from pws_desktop.models.watches import WatchSource, WatchSourceKind

SEARCHES = {
    "commonest word": WORDS[0],
    "common word": WORDS[200],
    "rare word": WORDS[20_000],
    "three words": " ".join(WORDS[[30, 400, 3000]]),
    "phrase": f'"{WORDS[3]} {WORDS[5]}"',
    "prefix": f"{WORDS[200][:3]}*",
}
COMMANDS = (
    "domain list",
    "search WORD",
    "rate URL 9",
    "why URL",
    "suggestions",
    "watch check",
    "board export News FILE",
    "edition build --out FILE",
    "pages --domain Small",
    "pages --json",
    "export json FILE",
    "backup FILE",
    "check",
)
# Name prefix -> (maximum ratio to the baseline time, baseline page count).
TARGETS = {
    "open": (1.5, 1000),
    "window: switch": (1.5, 1000),
    "window: rate": (1.5, 1000),
    "process: search": (10, 10_000),
}
MAX_GAP_SECONDS = 0.05
IDLE_SECONDS = 15


def time_opening(directory, rounds):
    command = [window.PWS_EXECUTABLE, "--space", directory]
    with tempfile.TemporaryDirectory() as name, window.start_xvfb(Path(name)) as screen:
        times = [
            window.time_startup(screen, command, screen.is_painted, screen.has_rows)
            for _round in range(rounds + 1)
        ]
    painted, listed = map(median, zip(*times[1:], strict=True))
    return {"first paint": painted, "rows": listed}


def measure_idle_memory(directory):
    with tempfile.TemporaryDirectory() as name, window.start_xvfb(Path(name)) as screen:
        sizes, cpu_usage = window.measure_idle_usage(
            screen, [window.PWS_EXECUTABLE, "--space", directory], IDLE_SECONDS, None
        )
    total = sum(megabytes for _name, megabytes in sizes)
    print(f"Idle at {directory.name} pages: {total:.0f} MB of PSS, {cpu_usage:.1%} of a core")
    return total < window.MAX_MEGABYTES


def time_window(directory, rounds):
    import slider  # Lazy: Qt loaded in the main process would reduce the app's PSS.

    _application, timings = slider.start_application(), {}
    driver = slider.TimingDriver(directory, pause=0.3)
    space, undo = driver.window.session.space, driver.window.session.undo_stack
    small, big = (space.domains.get_by_name(name).id for name in ("Small", "Big"))
    try:
        for number in range(rounds):
            for domain_id in (small, big, None):
                driver.time_domain_switch(domain_id)
                driver.time_rating(40 + number, 0.85)
        for domain_id in (small, big, None) * (rounds + 1):
            driver.time_domain_switch(domain_id)
        switches = driver.times["switch"]
        after_rating, unchanged = switches[: 3 * rounds], switches[-3 * rounds :]
        for index, name in enumerate(("Small", "Big", "All pages")):
            timings[f"switch to {name}, after a rating"] = median(after_rating[index::3])
            timings[f"switch back to {name}"] = median(unchanged[index::3])
            timings[f"rate in {name}"] = median(driver.times["slider"][index::3])
        # The first search loads the query parser and the model.
        for text in (WORDS[1], *SEARCHES.values()):
            driver.time_search(text)
        timings["search"] = median(driver.times["search"][1:])
        timings |= {f"gap, {name}": max(gaps) for name, gaps in driver.gaps.items()}
    finally:
        undo.setIndex(0)
        driver.window.close()
    return timings


def time_calls(directory, rounds):
    def time_call(call):
        started = time.process_time()
        call()
        return time.process_time() - started

    with Space(directory) as space:
        [entry] = space.pages.list_entries([7])
        calls = {
            f"search, {name}": partial(space.search.search_pages, query)
            for name, query in SEARCHES.items()
        }
        calls |= {
            "completions": partial(space.completions.list_completions, WORDS[200][:2]),
            "the domains' counts": space.pages.count_by_domain,
            "freshness": partial(space.refresher.estimate_domain_freshness, None),
            "newest first": partial(space.page_ranking.rank_pages, None, PageOrder.ADDED),
            "key pages": partial(space.pagerank.rank_pages, None),
            "why this page": partial(space.explainer.explain_page, entry, None),
            "more like this": partial(space.ranker.find_similar, entry.page.id, 50),
        }
        return {
            name: median([time_call(call) for _round in range(rounds + 1)][1:])
            for name, call in calls.items()
        }


def time_commands(original, _rounds):
    with tempfile.TemporaryDirectory(dir=original.parent) as temp_directory:
        # Use a copy: an edition would consume its stories and make the window open on Today.
        directory = shutil.copytree(original, Path(temp_directory, "space"))
        with Space(directory) as space:
            url = space.pages.list_entries([7])[0].page.url
            source = WatchSource(WatchSourceKind.DOMAIN, str(space.domains.get_by_name("Big").id))
            space.boards.add_source(space.boards.save(Board("News")).id, source)
        substitutions = {"WORD": WORDS[200], "URL": str(url), "FILE": f"{temp_directory}/file.html"}
        return {
            command_line: time_command(
                directory, [substitutions.get(word, word) for word in command_line.split()]
            )
            for command_line in COMMANDS
        }


def time_command(directory, arguments):
    before = sum(os.times()[2:4])
    result = subprocess.run(
        [window.PWS_EXECUTABLE, "--space", directory, *arguments],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        check=False,
    )
    if result.returncode:
        sys.exit(result.stderr.decode())
    return sum(os.times()[2:4]) - before


PARTS = {
    "process": time_calls,
    "open": time_opening,
    "window": time_window,
    "commands": time_commands,
}


def run_in_subprocess(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def report_timings(name, timings):
    """Print `timings` by space size, and return whether the target is met."""
    largest, ratio_text = timings[max(timings)], ""
    is_met = not name.startswith("window: gap") or largest < MAX_GAP_SECONDS
    for prefix, (max_ratio, size) in TARGETS.items():
        if name.startswith(prefix) and size in timings:
            is_met = largest <= max_ratio * timings[size]
            ratio_text = f"{largest / timings[size]:7.1f}x (target: {max_ratio}x)"
    times = "".join(f"{1000 * seconds:9.1f}" for seconds in timings.values())
    print(f"{name:44}{times}{ratio_text}{'' if is_met else '  MISSED'}", flush=True)
    return is_met


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cache", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000, 100_000])
    parser.add_argument("--parts", nargs="+", choices=[*PARTS, "idle"], default=[*PARTS, "idle"])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    compileall.compile_dir(Path(pws_desktop.__file__).parent, quiet=1)
    directories = {
        size: run_in_subprocess(get_or_create_space, size, arguments.cache)
        for size in arguments.sizes
    }
    print(f"{'':44}{''.join(f'{size:9}' for size in directories)}")
    targets_met = []
    for part in arguments.parts:
        if part == "idle":
            targets_met.append(measure_idle_memory(directories[max(directories)]))
            continue
        results = {
            size: run_in_subprocess(PARTS[part], directory, arguments.rounds)
            for size, directory in directories.items()
        }
        for name in results[max(results)]:
            targets_met.append(
                report_timings(f"{part}: {name}", {size: results[size][name] for size in results})
            )
    return int(not all(targets_met))


if __name__ == "__main__":
    sys.exit(main())
