"""Learn a random list or value, delete it from its page, and count false matches.

    python tests/benchmarks/deletions.py DIR... [--picks N] [--seed N] [--failures]

Each DIR contains HTML files at any depth. No match is correct, and so is a match of the same texts
elsewhere. An "edited" page also has a banner added, its digits changed and a few other elements
removed, so that it differs from the original by more than the target.
"""

import argparse
import json
import random
import re
from collections import Counter, defaultdict
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from pws_desktop.core.url import Url
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.locators.lists.locator import learn_list, locate_items, propose_items
from pws_desktop.locators.values.locator import learn_value, locate_value

URL = Url.parse("https://site.test/")
ID_ATTRIBUTE = "data-pws-number"
MAX_BYTES = 150_000
BANNER = "<div class=notice><p>We are closed for maintenance on Sunday.</p></div>"


def add_element_ids(path):
    parser = LexborHTMLParser(path.read_text("utf-8", "replace"))
    for number, node in enumerate(parser.css("body *")):
        node.attrs[ID_ATTRIBUTE] = str(number)
    return parser.html


def delete_elements(html, tree, elements):
    parser = LexborHTMLParser(html)
    element_ids = {tree.get_attribute(element, ID_ATTRIBUTE) for element in elements}
    for node in reversed(parser.css(f"[{ID_ATTRIBUTE}]")):
        if node.attributes[ID_ATTRIBUTE] in element_ids:
            node.decompose()
    return parser.html


def mutate_page(html, rng):
    parser = LexborHTMLParser(html)
    for node in reversed(parser.css("p, li")):
        if rng.random() < 0.05:
            node.decompose()
    for node in list(parser.body.traverse(include_text=True)):
        if node.is_text_node and re.search(r"\d", text := node.text_content or ""):
            node.replace_with(text.translate(str.maketrans("0123456789", "1234567890")))
    return re.sub(r"<body[^>]*>", lambda body: body[0] + BANNER, parser.html, count=1)


def normalize_texts(cells):
    return {re.sub(r"\d", "9", cell.text) for cell in cells if cell and cell.text}


def generate_trials(html, rng):
    """Yield (name, tree, locator, elements, elements to delete) for a value and a list."""
    tree = PageTree(html, URL)
    text_elements = sorted(
        {element for element, _text in tree.runs if tree.get_attribute(element, ID_ATTRIBUTE)}
    )
    if not (
        visible_elements := [element for element in text_elements if not tree.is_hidden(element)]
    ):
        return
    value = rng.choice(visible_elements)
    yield "values", tree, learn_value(tree, value), [value], [value]
    for click in rng.sample(visible_elements, min(len(visible_elements), 10)):
        if len(items := propose_items(tree, [click])) > 2:
            locator = learn_list(tree, items)
            yield "lists, items", tree, locator, items, items
            container = next(
                element
                for element in tree.iter_ancestors(items[0])
                if tree.contains_element(element, items[-1])
            )
            if tree.get_attribute(container, ID_ATTRIBUTE):
                yield "lists, container", tree, locator, items, [container]
            return


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", type=Path, nargs="+")
    parser.add_argument("--picks", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--failures", action="store_true")
    arguments = parser.parse_args()
    files_by_directory = [
        [path for path in sorted(directory.rglob("*.html")) if path.stat().st_size < MAX_BYTES]
        for directory in arguments.directories
    ]
    if not all(files_by_directory):
        parser.error("each directory must hold HTML files")
    counts = defaultdict(Counter)
    for pick in range(arguments.picks):
        rng = random.Random(f"{arguments.seed} {pick}")
        path = rng.choice(files_by_directory[pick % len(files_by_directory)])
        html = add_element_ids(path)
        for name, tree, locator, elements, deleted_elements in generate_trials(html, rng):
            locate = locate_value if name == "values" else locate_items
            old_texts, remaining_html = (
                normalize_texts(map(tree.get_cell, elements)),
                delete_elements(html, tree, deleted_elements),
            )
            for group, page in (
                (name, remaining_html),
                (f"{name}, edited", mutate_page(remaining_html, rng)),
            ):
                match = locate(PageTree(page, URL), json.loads(json.dumps(locator)))
                new_texts = normalize_texts(match.cells)
                counts[group][is_wrong := bool(new_texts) and new_texts != old_texts] += 1
                if is_wrong and arguments.failures:
                    texts = (
                        f"{len(old_texts)} {sorted(old_texts)!s:.60}"
                        f" | {len(new_texts)} {sorted(new_texts)!s:.60}"
                    )
                    print(pick, group, match.state.name, texts)
    for group, outcomes in sorted(counts.items()):
        print(
            f"{group:26} wrong {outcomes[True] / outcomes.total():5.1%}"
            f" ({outcomes[True]} of {outcomes.total()})"
        )


if __name__ == "__main__":
    main()
