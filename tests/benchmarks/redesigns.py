"""Learn a locator from one click, then apply it to a later or different page of the site.

    python tests/benchmarks/redesigns.py DIR [--failures]

DIR contains `tasks.jsonl` and `pages/`. Scrapling's adaptive matching is also measured if it is
installed. Constants were tuned on the "fit" split of the sites, and only its failures are listed.
"""

import argparse
import hashlib
import json
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median, quantiles

from pws_desktop.core.url import Url
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.locators.lists.locator import learn_list, locate_items, propose_items
from pws_desktop.locators.values.locator import learn_value, locate_value

try:
    from scrapling.core.utils import _StorageTools
    from scrapling.parser import Selector
except ImportError:
    Selector = None


def get_site(task):
    return task["learn"].rpartition("-")[0]


def get_split(task):
    return "held out" if hashlib.sha256(get_site(task).encode()).digest()[0] % 2 else "fit"


def locate_with_pws(task, old_html, new_html):
    """Return the texts located in `new_html`, and the CPU seconds to parse and locate."""
    url = Url.parse(f"https://{get_site(task)}/")
    tree = PageTree(old_html, url)
    click = tree.select_elements(task["click"])[0]
    if task["kind"] == "value":
        locator, locate = learn_value(tree, click), locate_value
    else:
        locator, locate = learn_list(tree, propose_items(tree, [click])), locate_items
    locator = json.loads(json.dumps(locator))
    start = time.process_time()
    match = locate(PageTree(new_html, url), locator)
    return [cell.text for cell in match.cells if cell], time.process_time() - start


def locate_with_scrapling(task, old_html, new_html):
    """Emulate `adaptive=True` without its database: try the old selector, then relocate."""
    clicked = Selector(old_html).css(task["click"])
    start = time.process_time()
    page = Selector(new_html)
    elements = page.css(task["click"])
    if clicked and not elements:
        elements = page.relocate(
            _StorageTools.element_to_dict(clicked[0]._root), selector_type=True
        )
    elements = list(elements[:1])
    if elements and task["kind"] == "list":
        elements += elements[0].find_similar()
    return [str(element.get_all_text()) for element in elements], time.process_time() - start


def normalize_texts(texts):
    return {"".join(text.lower().split()) for text in texts} - {""}


def classify_result(task, texts):
    actual = normalize_texts(texts)
    if actual == normalize_texts(task["expect"] if task["kind"] == "list" else [task["expect"]]):
        return "right"
    if actual:
        return "wrong"
    return "right" if task["set"] == "gone" else "lost"


def print_report(name, counts, seconds):
    print(f"\n{name}: right / wrong (tasks)")
    for group in sorted({group for group, _split in counts}):
        splits = {split: counts[group, split] for split in ("fit", "held out")}
        splits["all"] = splits["fit"] + splits["held out"]
        cells = (
            f"{split} {outcomes['right'] / outcomes.total():6.1%}"
            f" / {outcomes['wrong'] / outcomes.total():5.1%} ({outcomes.total():3})"
            for split, outcomes in splits.items()
            if outcomes
        )
        print(f"  {group:18}", "   ".join(cells))
    p95_seconds = quantiles(seconds, n=20)[-1]
    print(
        f"  a page takes {median(seconds) * 1000:.0f} ms, and 95% under {p95_seconds * 1000:.0f} ms"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--failures", action="store_true")
    arguments = parser.parse_args()
    lines = (arguments.directory / "tasks.jsonl").read_text("utf-8").splitlines()
    tools = {"Ours": locate_with_pws} | ({"Scrapling": locate_with_scrapling} if Selector else {})
    for name, tool in tools.items():
        counts, seconds = defaultdict(Counter), []
        for task in map(json.loads, lines):
            pages = (arguments.directory / "pages" / task[key] for key in ("learn", "run"))
            texts, elapsed = tool(task, *(page.read_text("utf-8") for page in pages))
            outcome, group = classify_result(task, texts), f"{task['set']} {task['kind']}s"
            counts[group, get_split(task)][outcome] += 1
            seconds.append(elapsed)
            if (
                arguments.failures
                and tool is locate_with_pws
                and outcome != "right"
                and get_split(task) == "fit"
            ):
                print(outcome, group, task["run"], f"{task['expect']!s:.60} | {texts!s:.60}")
        print_report(name, counts, seconds)


if __name__ == "__main__":
    main()
