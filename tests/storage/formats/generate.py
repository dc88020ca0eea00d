"""Generates a small database in the current format, which later releases must open.

Run it once for each new format version, as `python -m tests.storage.formats.generate`.
"""

import json
import lzma
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from pws_desktop.core.paths import DATABASE_NAME
from pws_desktop.storage.schema import FORMAT_VERSION
from tests.feed_fixtures import build_rss_item, serve_feed
from tests.loopback import LoopbackSite
from tests.space_fixtures import CliRunner
from tests.watch_fixtures import FARE_PAGE

PAGE_TEMPLATE = """<title>{title}</title><link rel=stylesheet href=/look.css>\
<article><h1>{title}</h1>
<p>{text} Boats leave the harbour when there is water enough over the bar.</p>
<a href=/knots>Knots for mooring</a></article>"""


def populate_space(pws, site):
    def serve_page(path, title, text):
        return site.put(path, PAGE_TEMPLATE.format(title=title, text=text))

    for engine in pws.run_json("engine", "list"):
        pws.run_json("engine", "remove", engine["name"])
    pws.run_json("domain", "add", "Sea", "--keywords", "harbour, boats")
    pws.run_json("domain", "add", "Tides", "--keywords", "tide", "--parent", "Sea")
    pws.run_json("dictionary", "add", "Mooring", "--keywords", "cleat, fender")

    site.put("/look.css", "h1 { color: teal }", "text/css")
    knots_url = serve_page("/knots", "Knots", "A bowline holds a boat and never jams.")
    tides_url = serve_page("/tides", "Spring tides", "High water is at noon.")
    site.put("/search", json.dumps({"results": [{"url": tides_url}]}), "application/json")
    pws.run_json("engine", "add", "Own", "--kind", "searxng", "--url", site.origin)
    pws.run_json("start", "Tides", "--keep", 1)
    serve_page("/tides", "Spring tides", "High water is at midnight.")
    pws.run_json("refresh", tides_url)
    pws.run_json("rate", tides_url, 9)
    pws.run_json("page", "pin", tides_url)
    pws.run_json("crawl", "--from", knots_url, "--domain", "Sea", "--pages", 1)

    fares_url = site.put("/fares", FARE_PAGE.format(42))
    pws.run_json("site", "learn", "Ferry", fares_url, "--value", "fare=#fare")
    pws.run_json("watch", "add", "Cheap", "--site", "Ferry", "--when", "fare < 20")
    pws.run_json("watch", "check")
    site.put("/fares", FARE_PAGE.format(18))
    pws.run_json("watch", "check")
    pws.run_json("board", "add", "Quay")
    pws.run_json("board", "tile", "Quay", "--watch", "Cheap")

    story_url = serve_page(
        "/pier", "The pier reopens", "New planks replace those lost to the gale."
    )
    pws.run_json(
        "feed",
        "add",
        serve_feed(site, build_rss_item("The pier reopens", story_url)),
        "--domain",
        "Sea",
    )
    pws.run_json("edition", "build", "--format", "text", "--out", pws.directory / "edition.txt")
    pws.run_json("domain", "share", "Sea")
    pws.run_json("reader", "add", "Guest")
    # Offline, so that opening the space sends no requests.
    pws.run_json("settings", "--offline")


def main():
    site = LoopbackSite()
    with TemporaryDirectory() as directory:
        os.environ["PWS_MODEL_DIR"] = directory
        pws = CliRunner(Path(directory, "space"))
        populate_space(pws, site)
        compressed = lzma.compress((pws.directory / DATABASE_NAME).read_bytes())
    site.stop()
    with Path(__file__).with_name(f"version-{FORMAT_VERSION}.db.xz").open("xb") as file:
        file.write(compressed)


if __name__ == "__main__":
    main()
