"""Save pages behind five real consent libraries, and check each copy.

npm install --prefix DIR vanilla-cookieconsent klaro orejime tarteaucitronjs cookieconsent
python -m tests.benchmarks.consent DIR

Each library uses its most intrusive options: a modal dialog, a scroll lock, or consent by
scrolling. A page passes if its banner was displayed, no consent callback ran, the browser loaded
it once, and its copy has the whole article, has no banner, and scrolls.
"""

import argparse
import sys
import threading
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

# Before Qt, which would load the system's older libexpat.
import pws_desktop  # noqa: F401

# isort: split
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWebEngineWidgets import QWebEngineView
from PySide6.QtWidgets import QApplication

from pws_desktop.app import Space
from pws_desktop.archive.downloader import render_to_mhtml
from pws_desktop.core.url import Url
from pws_desktop.models.http import NetworkPolicy
from pws_desktop.models.page_versions import ViewMode
from pws_desktop.webengine.archived_page import (
    ArchivedWebPage,
    build_version_url,
    create_archive_profile,
)
from pws_desktop.webengine.chromium import configure_chromium
from pws_desktop.webengine.headless_client import open_headless_browser
from pws_desktop.webengine.scripting import ISOLATED_WORLD
from tests.loopback import LoopbackSite

CONTENT_TYPES = {".js": "text/javascript", ".css": "text/css"}
PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Tides</title>
<body><main></main><script>
const reportConsent = () => fetch("/consent");
document.querySelector("main").innerHTML =
  "<p style='height: 300px'>The tide turns.</p>".repeat(30);
new IntersectionObserver(([entry]) => {
  if (entry.isIntersecting) entry.target.textContent = "Lazy paragraph";
}).observe(document.querySelector("main > :last-child"));
new MutationObserver((_records, observer) => {
  if (document.body.innerText.includes("BANNER")) fetch("/banner"), observer.disconnect();
}).observe(document.body, {childList: true, subtree: true, attributes: true});
</script>"""
SETUPS = {
    "vanilla-cookieconsent": """<link rel="stylesheet" href="dist/cookieconsent.css">
        <script src="dist/cookieconsent.umd.js"></script><script>CookieConsent.run({
        disablePageInteraction: true, hideFromBots: false, onConsent: reportConsent,
        categories: {ads: {}}, language: {default: "en", translations: {en: {
        consentModal: {description: "BANNER", acceptAllBtn: "Accept all"},
        preferencesModal: {sections: []}}}}})</script>""",
    "klaro": """<script>klaroConfig = {mustConsent: true, acceptAll: true,
        translations: {en: {consentModal: {description: "BANNER"}}}, services: [{name: "ads",
        purposes: ["ads"], callback: (consent) => consent && reportConsent()}]}</script>
        <script src="dist/klaro.js"></script>""",
    "orejime": """<link rel="stylesheet" href="dist/orejime-standard.css">
        <template data-purpose="ads"><script>reportConsent()</script></template>
        <script>orejimeConfig = {forceBanner: true, privacyPolicyUrl: "/privacy",
        translations: {banner: {description: "BANNER"}}, purposes: [{id: "ads", title: "Ads"}]}
        </script><script src="dist/orejime-standard-en.js"></script>""",
    "tarteaucitronjs": """<script src="tarteaucitron.js"></script><script>
        tarteaucitronCustomText = {alertBig: "BANNER", alertBigPrivacy: "BANNER"};
        tarteaucitron.init({highPrivacy: false, orientation: "bottom", showIcon: true});
        tarteaucitron.services.ads = {key: "ads", type: "ads", name: "Ads", needConsent: true,
        cookies: [], js: reportConsent}; tarteaucitron.job = ["ads"]</script>""",
    "cookieconsent": """<link rel="stylesheet" href="build/cookieconsent.min.css">
        <script src="build/cookieconsent.min.js"></script><script>cookieconsent.initialise({
        dismissOnScroll: 100, content: {message: "BANNER"}, onStatusChange: reportConsent})
        </script>""",
}
COPY_CHECK = """scrollTo(0, 3000), [
  document.body.innerText.includes("The tide turns"),
  document.body.innerText.includes("Lazy paragraph"),
  !document.body.innerText.includes("BANNER"),
  scrollY === 3000 && !/hidden|clip/.test(getComputedStyle(document.documentElement).overflowY),
  document.querySelector("main").contains(document.elementFromPoint(300, 300)),
].join()"""


def serve_library(site, directory):
    for path in directory.rglob("*"):
        if path.suffix in CONTENT_TYPES and path.is_file():
            route = f"/{path.relative_to(directory).as_posix()}"
            site.put(route, path.read_bytes(), CONTENT_TYPES[path.suffix])


def inspect_copy(view, version):
    loop, results = QEventLoop(), []
    view.loadFinished.connect(loop.quit)
    view.load(build_version_url(version.id, ViewMode.PAGE))
    QTimer.singleShot(30_000, loop, loop.quit)
    loop.exec()
    view.page().runJavaScript(
        COPY_CHECK, ISOLATED_WORLD, lambda result: (results.append(result), loop.quit())
    )
    loop.exec()
    names = ("article", "lazy content", "no banner", "scrolls", "no backdrop")
    return dict(zip(names, (value == "true" for value in results[0].split(",")), strict=True))


def check_library(space, view, directory):
    """Return the result of each check by name, and the rendering time in seconds."""
    site = LoopbackSite()
    serve_library(site, directory)
    url = Url.parse(site.put("/", PAGE + SETUPS[directory.name]))
    policy = NetworkPolicy(allowed_origins=frozenset({site.origin}))
    start = time.monotonic()
    archive = render_to_mhtml(
        partial(open_headless_browser, lambda: policy), url, threading.Event()
    )
    seconds, paths = time.monotonic() - start, site.requested_paths
    space.save_service.save_capture(url, archive, None, threading.Event())
    site.stop()
    checks = {
        "banner displayed": "/banner" in paths,
        "no consent": "/consent" not in paths,
        "no loop": paths.count("/") == 1,
    }
    return checks | inspect_copy(view, space.pages.require_by_url(url).version), seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directory", type=Path)
    modules_directory = parser.parse_args().directory / "node_modules"
    configure_chromium(safe_graphics=True)
    application = QApplication(["consent", "-platform", "offscreen"])
    failure_count = 0
    with TemporaryDirectory() as directory, Space(Path(directory) / "space") as space:
        profile = create_archive_profile(space.viewer, lambda task, callback: callback(task()))
        view = QWebEngineView()
        view.setPage(ArchivedWebPage(profile, view))
        view.resize(1000, 800)
        view.show()
        for name in SETUPS:
            checks, seconds = check_library(space, view, modules_directory / name)
            failures = [check for check, has_passed in checks.items() if not has_passed]
            failure_count += bool(failures)
            print(f"{name:24}{seconds:5.1f} s  {'failed: ' if failures else 'passed'}", *failures)
        view.deleteLater()
        QTimer.singleShot(0, application.quit)
        application.exec()
    sys.exit(bool(failure_count))


if __name__ == "__main__":
    main()
