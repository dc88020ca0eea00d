"""Measure `pws crawl` on loopback: speed against Scrapy, memory, rate limiting and kills.

    python tests/benchmarks/crawling.py speed MANUALS PYTHON SPIDER [--rounds 3] [--no-stock]
    python tests/benchmarks/crawling.py memory MANUALS
    python tests/benchmarks/crawling.py delay
    python tests/benchmarks/crawling.py kills MANUALS [--kills 20]

MANUALS is a directory with python3.11-doc, postgresql-doc-15 and python-django-doc unpacked in it.
`PYTHON SPIDER stock|tuned URL DATABASE` crawls with Scrapy and prints its page count. Whole
commands are timed, the crawlers alternate, and only HTML pages count.
"""

import argparse
import compileall
import json
import os
import random
import re
import shutil
import socket
import socketserver
import struct
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from statistics import median
from subprocess import DEVNULL
from tempfile import TemporaryDirectory

import psutil

import pws_desktop

MANUALS = ("python3.11", "postgresql-doc-15", "python-django-doc")
NGINX_CONFIG = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log off; types {{ text/html html; text/plain txt; }} default_type application/x-other;
  sendfile on; client_body_temp_path .; proxy_temp_path .;
  fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {{ listen 127.0.0.1:{port}; root pages; }}
}}"""
HOST_COUNT, PAGES_PER_HOST, RESPONSE_DELAY_SECONDS = 50, 30, 0.2
LINUX_SO_TIMESTAMP = 29


@contextmanager
def run_nginx(directory):
    with socket.create_server(("127.0.0.1", 0)) as free_socket:
        port = free_socket.getsockname()[1]
    (directory / "nginx.conf").write_text(NGINX_CONFIG.format(port=port))
    with subprocess.Popen(["nginx", "-p", directory, "-c", "nginx.conf", "-e", "errors"]) as server:
        try:
            while server.poll() is None and not (directory / "nginx.pid").exists():
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}/index.html"
        finally:
            server.terminate()


def serve_manuals(manuals, directory, names=MANUALS):
    """Serve the manuals as one site with an index page."""
    (directory / "pages").mkdir()
    for name in names:
        (directory / "pages" / name).symlink_to(
            manuals.absolute() / "usr/share/doc" / name / "html"
        )
    links = "".join(f'<p><a href="{name}/index.html">{name}</a>' for name in names)
    (directory / "pages/index.html").write_text(f"<title>Manuals</title>{links}")
    return run_nginx(directory)


def build_pws_command(space, *arguments):
    return [sys.executable, "-m", "pws_desktop", "--space", space, *arguments]


def prepare_crawl_command(space, start_urls, max_pages, *extra_options):
    shutil.rmtree(space, ignore_errors=True)
    from_options = [f"--from={start_url}" for start_url in start_urls]
    options = ["--strategy=breadth", "--no-assets", "--same-site", f"--pages={max_pages}", "--json"]
    return build_pws_command(space, "crawl", *from_options, *options, *extra_options)


def count_saved_pages(output):
    text = output.strip()
    records = json.loads(text) if text[:1] == "[" else map(json.loads, text.splitlines())
    return sum(record["kept"] and record["url"].endswith((".html", "/")) for record in records)


def time_command(command):
    """Run `command`, and return its output, wall-clock seconds and CPU seconds."""
    cpu_before, start = sum(os.times()[2:4]), time.perf_counter()
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(result.stderr)
    return result.stdout, time.perf_counter() - start, sum(os.times()[2:4]) - cpu_before


def measure_speed(options, directory):
    crawlers = ["pws", "tuned"] + ([] if options.no_stock else ["stock"])
    rates = defaultdict(list)
    with serve_manuals(options.manuals, directory) as start_url:
        for number in range(options.rounds):
            for crawler in crawlers[::-1] if number % 2 else crawlers:
                if crawler == "pws":
                    output, seconds, cpu = time_command(
                        prepare_crawl_command(directory / "space", [start_url], 10_000)
                    )
                    page_count = count_saved_pages(output)
                else:
                    database = directory / f"{crawler}{number}.db"
                    spider = [options.python, options.spider, crawler, start_url, database]
                    output, seconds, cpu = time_command(spider)
                    page_count = int(output.split()[-1])
                rates[crawler].append(page_count / seconds)
                print(
                    f"{crawler:5} {page_count} pages in {seconds:5.1f} s:"
                    f" {page_count / seconds:3.0f} a second,"
                    f" {1000 * cpu / page_count:.1f} ms of CPU each",
                    flush=True,
                )
    for crawler in crawlers[1:]:
        print(f"pws is {median(rates['pws']) / median(rates[crawler]):.2f}x as fast as {crawler}")


def measure_peak_megabytes(command):
    """Return the peak total RSS of `command` and its child processes."""
    peak = 0
    with psutil.Popen(command, stdout=DEVNULL, stderr=DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                process_tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in process_tree))
            time.sleep(0.05)
    return peak / 1e6


def measure_memory(options, directory):
    with serve_manuals(options.manuals, directory) as start_url:
        for pages in (1000, 10_000):
            peak = measure_peak_megabytes(
                prepare_crawl_command(directory / "space", [start_url], pages)
            )
            print(f"manuals, at most {pages} pages: {peak:.0f} MB", flush=True)
    # The manuals have too few pages, so generate a larger site from their words.
    files = sorted(options.manuals.rglob("*.html"))[::10]
    words = [
        word
        for file in files
        for word in re.findall(r"\w+", re.sub("<[^>]*>", " ", file.read_text()))
    ]
    rng, generated_directory = random.Random(1), directory / "large"
    (generated_directory / "pages").mkdir(parents=True)
    for number in range(10_000):
        text = "".join(f"<p>{' '.join(rng.choices(words, k=60))}" for _ in range(25))
        targets = [number + 1, *rng.choices(range(10_000), k=50)]
        links = "".join(f'<a href="{n % 10_000 or "index"}.html">{n}</a> ' for n in targets)
        page = f"<title>Page {number}</title><nav>{links}</nav><main>{text}</main>"
        (generated_directory / "pages" / f"{number or 'index'}.html").write_text(page)
    with run_nginx(generated_directory) as start_url:
        for pages in (1000, 10_000):
            peak = measure_peak_megabytes(
                prepare_crawl_command(directory / "space", [start_url], pages)
            )
            print(f"generated site, {pages} pages: {peak:.0f} MB", flush=True)


class SlowRequestHandler(socketserver.BaseRequestHandler):
    """Records each request's kernel receive timestamp and the time it was read."""

    def handle(self):
        links = "".join(f'<a href="/{n}.html">{n}</a>' for n in range(2 * PAGES_PER_HOST))
        while (received := self.request.recvmsg(65536, 64))[0]:
            seconds, micros = struct.unpack("ll", received[1][0][2])
            self.server.request_times.append((seconds + micros / 1e6, time.time()))
            time.sleep(RESPONSE_DELAY_SECONDS)
            path = received[0].split()[1]
            text = random.Random(f"{self.server.server_address}{path}").randbytes(1000).hex(" ", 2)
            body = "" if path == b"/robots.txt" else f"<title>Page</title><p>{text}<p>{links}"
            head = f"Content-Type: text/html\r\nContent-Length: {len(body)}"
            self.request.sendall(f"HTTP/1.1 200 OK\r\n{head}\r\n\r\n{body}".encode())


def measure_delay(_options, directory):
    hosts = [
        socketserver.ThreadingTCPServer((f"127.0.0.{n + 2}", 0), SlowRequestHandler)
        for n in range(HOST_COUNT)
    ]
    for host in hosts:
        host.socket.setsockopt(socket.SOL_SOCKET, LINUX_SO_TIMESTAMP, 1)
        host.request_times, host.daemon_threads = [], True
        threading.Thread(target=host.serve_forever, daemon=True).start()
    start_urls = ["http://{}:{}/0.html".format(*host.server_address) for host in hosts]
    command = prepare_crawl_command(
        directory / "space", start_urls, HOST_COUNT * PAGES_PER_HOST, "--delay=1"
    )
    output, seconds, _cpu = time_command(command)
    page_count = count_saved_pages(output)
    print(
        f"{page_count} pages in {seconds:.1f} s:"
        f" {page_count / seconds / HOST_COUNT:.1%} of the allowed rate"
    )
    arrivals = [arrived for host in hosts for arrived, _read in host.request_times]
    duration = max(arrivals) - min(arrivals) + 1
    print(f"from the first request to the last: {len(arrivals) / duration / HOST_COUNT:.1%}")
    for index, name in enumerate(("arrived", "were read")):
        gaps = [b[index] - a[index] for host in hosts for a, b in pairwise(host.request_times)]
        print(f"requests {name} at least {min(gaps):.3f} s apart, and mostly {median(gaps):.3f} s")


def measure_kills(options, directory):
    rng, space, kill_count = random.Random(1), directory / "space", 0
    with serve_manuals(options.manuals, directory, ["postgresql-doc-15"]) as start_url:
        output, seconds, _cpu = time_command(prepare_crawl_command(space, [start_url], 10_000))
        expected_page_count = count_saved_pages(output)
        print(f"undisturbed: {expected_page_count} pages")
        while kill_count < options.kills:
            command = prepare_crawl_command(space, [start_url], 10_000)
            while kill_count < options.kills:
                with subprocess.Popen(command, stdout=DEVNULL, stderr=DEVNULL) as process:
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(rng.uniform(0.05, 0.3) * seconds)
                        break
                    process.kill()
                kill_count += 1
                time_command(build_pws_command(space, "check"))
                # A crawl that was killed before its first commit is restarted, not resumed.
                if (
                    "127.0.0.1"
                    in time_command(build_pws_command(space, "crawls", "list", "--json"))[0]
                ):
                    command = build_pws_command(space, "crawl", "--resume")
            time_command(command)
            time_command(build_pws_command(space, "check"))
            page_count = count_saved_pages(
                time_command(build_pws_command(space, "crawls", "show", "1", "--json"))[0]
            )
            print(f"{kill_count} kills so far, every check passed: {page_count} pages", flush=True)
            if page_count != expected_page_count:
                sys.exit("The resumed crawl saved a different number of pages.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    for measure in (measure_speed, measure_memory, measure_delay, measure_kills):
        command = commands.add_parser(measure.__name__.removeprefix("measure_"))
        command.set_defaults(measure=measure)
        if measure is not measure_delay:
            command.add_argument("manuals", type=Path)
        if measure is measure_speed:
            command.add_argument("python")
            command.add_argument("spider")
            command.add_argument("--rounds", type=int, default=3)
            command.add_argument("--no-stock", action="store_true")
        if measure is measure_kills:
            command.add_argument("--kills", type=int, default=20)
    options = parser.parse_args()
    # Precompile bytecode, as an installation does.
    compileall.compile_dir(Path(pws_desktop.__file__).parent, quiet=2)
    with TemporaryDirectory() as directory:
        options.measure(options, Path(directory))


if __name__ == "__main__":
    main()
