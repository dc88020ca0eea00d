"""Personal Web Space: your own part of the web."""

import os

# Must precede Qt, which loads the system's libexpat: Python's own may be newer, and the loader
# keeps whichever came first.
import pyexpat  # noqa: F401

# Our matrices are small: more threads only spin, and take the window's core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

__version__ = "0.1.0"
APP_NAME = "Personal Web Space"
