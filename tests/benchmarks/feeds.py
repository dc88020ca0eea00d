"""Compare the time to refresh 200 feeds with the `reader` library.

feeds.py FEEDS READER_PYTHON [ROUNDS]

FEEDS is a directory of real feeds, and READER_PYTHON an interpreter with `reader` installed. The
non-HTML files are served round-robin at 200 loopback URLs, with ETags and with unique links per
URL. Wall-clock and CPU time are measured per process. `reader` runs with 1 and with 8 workers, and
its better time counts. pws indexes entries as it parses them, so `reader` is timed both with and
without its search index. In the "changed" case every feed has one new entry. Times are medians over
the rounds.
"""

import re
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[2]))

from pws_desktop.app import Space
from pws_desktop.core.url import Url
from pws_desktop.models.feeds import SubscriptionOptions
from tests.loopback import LoopbackSite

FEED_COUNT = 200
CASES = ("first", "changed", "unchanged")
READER_SCRIPT = """
import sys, time, reader
one = reader.make_reader(sys.argv[1])
if sys.argv[2] == "add":
    for url in sys.argv[3:]:
        one.add_feed(url)
else:
    results = one.update_feeds_iter(workers=int(sys.argv[2]), scheduled=False)
    errors = [result for result in results if result.error]
    print(len(errors), time.time(), time.process_time())
    if sys.argv[3:]:
        one.update_search()
"""
_LINK_PATTERN = re.compile(rb'(<link>\s*|<link [^>]*?href="|"url"\s*:\s*")(https?:[\\/]+)')
_FIRST_ENTRY_PATTERN = re.compile(rb'(?=<item>)|(?=<entry>)|"items"\s*:\s*\[')
_NEW_XML_ENTRIES = {
    b"<item>": b"<item><title>News</title><link>https://n%d.example/</link></item>",
    b"<entry": b'<entry><id>new</id><title>News</title><link href="https://n%d.example/"/></entry>',
}
_NEW_JSON_ENTRY = b'{"id": "new", "content_text": "News", "url": "https://n%d.example/"},'


def serve_feeds(site, bodies, case):
    for number, body in enumerate(bodies):
        if case != "first":
            offset = _FIRST_ENTRY_PATTERN.search(body).end()
            body = (
                body[:offset]
                + _NEW_XML_ENTRIES.get(body[offset : offset + 6], _NEW_JSON_ENTRY) % number
                + body[offset:]
            )
        etag = f'"{len(body)}"'
        content_type = "application/feed+json" if body.startswith(b"{") else "application/xml"

        def handle_request(request, body=body, etag=etag, content_type=content_type):
            is_unmodified = request.headers.get("If-None-Match") == etag
            request.send_reply(
                b"" if is_unmodified else body,
                content_type,
                304 if is_unmodified else 200,
                {"ETag": etag},
            )

        site.add_route(f"/{number}", handle_request)


def time_command(command):
    def get_cpu_seconds():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start, cpu_before = time.time(), get_cpu_seconds()
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return time.time() - start, get_cpu_seconds() - cpu_before, start, output


def run_round(site, bodies, python, times):
    urls = [f"{site.origin}/{number}" for number in range(FEED_COUNT)]
    with tempfile.TemporaryDirectory() as temp_directory:
        with Space(Path(temp_directory, "space")) as space:
            space.settings.allow_origins([Url.parse(site.origin)])
            for url in urls:
                space.feeds.add_without_fetching(Url.parse(url), None, SubscriptionOptions())
        pws_command = [
            sys.executable,
            "-m",
            "pws_desktop",
            "--space",
            f"{temp_directory}/space",
            "feed",
        ]
        reader_commands = {
            n: [python, "-c", READER_SCRIPT, f"{temp_directory}/{n}.db"] for n in ("1", "8")
        }
        for command in reader_commands.values():
            time_command([*command, "add", *urls])
        for case in CASES:
            serve_feeds(site, bodies, case)
            site.requests.clear()
            times[case, "ours"].append(time_command([*pws_command, "refresh", "--json"])[:2])
            conditional = sum("if-none-match" in request.headers for request in site.requests)
            print(f"{case}: {len(site.requests)} requests, {conditional} conditional", flush=True)
            for workers, command in reader_commands.items():
                wall, cpu, start, output = time_command([*command, workers, "search"])
                errors, read_at, read_cpu = map(float, output.split())
                assert not errors, "reader failed on some feeds"
                times[case, f"reader, {workers} workers"].append((read_at - start, read_cpu))
                times[case, f"reader, {workers} workers, with search"].append((wall, cpu))


def main(directory, python, rounds="1"):
    files = [
        path.read_bytes() for path in sorted(Path(directory).iterdir()) if path.suffix != ".html"
    ]
    bodies = [_LINK_PATTERN.sub(rb"\1\2f%d." % n, files[n % len(files)]) for n in range(FEED_COUNT)]
    site, times = LoopbackSite(), defaultdict(list)
    try:
        for _round in range(int(rounds)):
            run_round(site, bodies, python, times)
    finally:
        site.stop()
    medians = {
        key: [median(samples) for samples in zip(*runs, strict=True)] for key, runs in times.items()
    }
    for (case, tool), (wall, cpu) in medians.items():
        our_wall, our_cpu = medians[case, "ours"]
        ratios = f"{wall / our_wall:.2f}x, CPU {cpu / our_cpu:.2f}x"
        print(f"{case:10}{tool:32}{wall:6.2f} s, CPU {cpu:6.2f} s   {ratios}")


if __name__ == "__main__":
    main(*sys.argv[1:])
