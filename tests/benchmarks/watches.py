"""Compare `pws watch check` with `urlwatch`, on real pages served by nginx on loopback.

    python tests/benchmarks/watches.py PAGES URLWATCH [--count 500] [--rounds 3]

PAGES is a directory of recipe pages, and URLWATCH the executable. A third of the watches track an
ingredient list, and the rest the title. urlwatch uses a CSS filter and its fastest html2text
method, "re". Each round starts with no state and times four commands per tool: the first check, one
with no changes, one after every page has a new timestamp and 5% a new value, and one after every
page has a new advertisement and those values have reverted. The tools alternate in running first.
Missed and falsely reported changes are printed.
"""

import argparse
import json
import os
import random
import re
import shutil
import socket
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager
from copy import replace
from itertools import islice
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

from corpora import sample_files
from selectolax.lexbor import LexborHTMLParser

from pws_desktop.app import Space
from pws_desktop.core.progress import Progress
from pws_desktop.core.url import Url
from pws_desktop.models.fields import FieldShape
from pws_desktop.models.watches import Watch, WatchSource, WatchSourceKind
from pws_desktop.scraping.authoring.css_import import SelectorSpec

TITLE = SelectorSpec(FieldShape.VALUE, "title", "h1")
INGREDIENTS = SelectorSpec(FieldShape.LIST, "ingredients", "li[class*=ingredient]")
VALUE_PLACEHOLDER, NOISE_PLACEHOLDER = "@@value@@", "@@noise@@"
# urlwatch sends its last check time as If-Modified-Since, and nginx by default needs an exact
# match.
NGINX_CONFIG = """daemon off; pid nginx.pid; events {{}}
http {{
  access_log access.log; default_type text/html; charset utf-8; sendfile on;
  if_modified_since before; client_body_temp_path .; proxy_temp_path .;
  fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {{ listen 127.0.0.1:{port}; root pages; }}
}}"""


def build_templates(directory, count):
    """Return `count` pages with value and noise placeholders, each with its watched field."""
    templates, list_count = [], 0
    for _directory, path in sample_files([directory], sys.maxsize, seed=1):
        page = LexborHTMLParser(path.read_text("utf-8"))
        items, titles = page.css(INGREDIENTS.selector), page.css(TITLE.selector)
        if 3 * list_count <= len(templates) and len(items) > 2 and items[0].text(strip=True):
            click, node, list_count = INGREDIENTS, items[0], list_count + 1
        elif len(titles) == 1 and titles[0].text(strip=True):
            click, node = TITLE, titles[0]
        else:
            continue
        texts = (n for n in node.traverse(include_text=True) if n.is_text_node)
        max(texts, key=lambda text: len(text.text_content.strip())).insert_after(VALUE_PLACEHOLDER)
        templates.append(
            (page.html.replace("</body>", f"<p>{NOISE_PLACEHOLDER}</p></body>"), click)
        )
        if len(templates) == count:
            return templates
    sys.exit(f"Only {len(templates)} of the pages have something to watch.")


def write_pages(directory, pages, revision, changed=()):
    noise = f"Served at 10:0{revision}" + " <a href=/offer>Win a kettle</a>" * (revision > 1)
    for number, (html, _click) in enumerate(pages):
        html = html.replace(VALUE_PLACEHOLDER, " with saffron" if number in changed else "")
        path = directory / "pages" / f"{number}.html"
        path.write_text(html.replace(NOISE_PLACEHOLDER, noise), "utf-8")
        os.utime(path, (1e9 + revision, 1e9 + revision))


@contextmanager
def run_nginx(directory):
    with socket.create_server(("127.0.0.1", 0)) as free_socket:
        port = free_socket.getsockname()[1]
    (directory / "nginx.conf").write_text(NGINX_CONFIG.format(port=port))
    command = ["nginx", "-p", directory, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen([*command, "-g", "master_process off;"]) as server:
        try:
            while server.poll() is None and not (directory / "nginx.pid").exists():
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def create_watches(directory, origin, pages):
    jobs = []
    with Space(directory / "space") as space:
        for number, (_html, click) in enumerate(pages):
            name, url = f"w{number}", f"{origin}/{number}.html"
            space.sites.create_from_selectors(
                name, Url.parse(url), [click], Progress(), max_pages=1, decimal_mark=""
            )
            watch = Watch(name, (WatchSource(WatchSourceKind.SITE, name),))
            space.watches.save(replace(watch, rule=space.watches.parse_rule_text(watch, "changed")))
            filters = [{"css": click.css}, {"html2text": "re"}]
            jobs.append(json.dumps({"name": name, "url": url, "filter": filters}))
    (directory / "urls.yaml").write_text("\n---\n".join(jobs))


def time_command(command, directory):
    """Run `command`, and return its output and (wall seconds, CPU seconds, 304 count)."""
    (directory / "access.log").write_text("")
    cpu_before, start = sum(os.times()[2:4]), time.perf_counter()
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    seconds, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - cpu_before
    return output, (seconds, cpu, (directory / "access.log").read_text().count('" 304 '))


def run_pws(directory, _program):
    pws = Path(sys.executable).with_name("pws")
    command = [pws, "--space", directory / "round/space", "watch", "check", "--json"]
    output, measurements = time_command(command, directory)
    checks = map(json.loads, output.splitlines())
    return {check["watch"] for check in checks if check["alerts"] or check["problem"]}, measurements


def run_urlwatch(directory, program):
    files = {"urls": "urls.yaml", "config": "config.yaml", "hooks": "none", "cache": "round/db"}
    output, measurements = time_command(
        [program, *(f"--{option}={directory / path}" for option, path in files.items())], directory
    )
    return set(re.findall(r"(?:CHANGED|ERROR): (w\d+)", output)), measurements


def run_round(directory, pages, program, number):
    shutil.rmtree(directory / "round", ignore_errors=True)
    shutil.copytree(directory / "space", directory / "round/space")
    changed_sample = random.Random(number).sample(range(len(pages)), len(pages) // 20)
    cases = [
        ("First check", 0, []),
        ("Nothing changed", 0, []),
        ("Clock, 5% changed", 1, changed_sample),
    ]
    for case, revision, changed in [*cases, ("Advert, 5% changed", 2, changed_sample)]:
        write_pages(directory, pages, revision, changed if revision == 1 else ())
        for tool in (run_pws, run_urlwatch)[:: -1 if number % 2 else 1]:
            reported, measurements = tool(directory, program)
            expected = {f"w{page}" for page in changed}
            if reported != expected:
                missed, extra = sorted(expected - reported), sorted(reported - expected)
                print(f"{case}: {tool.__name__} missed {missed}, and wrongly reported {extra}")
            yield case, tool, measurements


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pages", type=Path)
    parser.add_argument("urlwatch")
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    pages, results = (
        build_templates(options.pages, options.count),
        defaultdict(lambda: defaultdict(list)),
    )
    list_count = sum(click is INGREDIENTS for _html, click in pages)
    size = mean(len(html.encode()) for html, _click in pages) / 1000
    print(f"{len(pages)} pages of {size:.0f} kB on average, {list_count} with a list", flush=True)
    with TemporaryDirectory() as name, run_nginx(directory := Path(name)) as origin:
        (directory / "pages").mkdir()
        write_pages(directory, pages, 0)
        create_watches(directory, origin, pages)
        # Both tools run from cached bytecode, as when installed. An untimed check generates it.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(directory / "bytecode")
        list(islice(run_round(directory, pages, options.urlwatch, 0), 2))
        for number in range(options.rounds):
            for case, tool, measurements in run_round(directory, pages, options.urlwatch, number):
                results[case][tool].append(measurements)
    for case, tools in results.items():
        pws_medians, urlwatch_medians = (
            [median(samples) for samples in zip(*tools[tool], strict=True)]
            for tool in (run_pws, run_urlwatch)
        )
        format_medians = "{:5.2f} s (CPU {:5.2f} s, {:3.0f} 304s)".format
        print(
            f"{case:18} ours {format_medians(*pws_medians)},"
            f" urlwatch {format_medians(*urlwatch_medians)}:"
            f" {urlwatch_medians[0] / pws_medians[0]:.2f}x"
        )


if __name__ == "__main__":
    main()
