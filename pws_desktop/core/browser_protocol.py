"""The command interface through which non-GUI code controls a browser."""

import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any

# Sends one JSON command, and returns the JSON response once the page is idle.
BrowserCommandChannel = Callable[[Mapping[str, Any]], Mapping[str, Any]]
# Starts a headless browser without cookies. It is cancelled when the event is set, and closed when
# the context exits.
HeadlessBrowserFactory = Callable[[threading.Event], AbstractContextManager[BrowserCommandChannel]]
