"""Print HTML to PDF in the headless browser."""

import base64
import threading

from pws_desktop.core.browser_protocol import HeadlessBrowserFactory
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _


def render_pdf(browser: HeadlessBrowserFactory, html: str, cancel_event: threading.Event) -> bytes:
    """Print `html` without running scripts or making requests, so it works offline."""
    with browser(cancel_event) as channel:
        reply = channel({"do": "print", "html": html})
    if not reply["pdf"]:
        raise PwsError(_("The hidden browser could not print the edition."))
    return base64.b64decode(reply["pdf"])
