"""Rewrites a `srcset` attribute, whose URLs may contain commas."""

import re
from collections.abc import Callable

_CANDIDATE = re.compile(r"[\s,]*+(\S*[^\s,])(?:,+(?=\s|$)|\s*+([^,]*))")
# Sites offer up to a dozen widths of an image. Two cover standard and high-DPI screens.
_MAX_CANDIDATES = 3
_TARGET_WIDTHS = (800, 1600)


def rewrite_srcset(srcset: str, map_url: Callable[[str], str]) -> str:
    candidates = [(url, size.strip()) for url, size in _CANDIDATE.findall(srcset.rstrip(", \t\n"))]
    by_width = {int(c[1][:-1]): c for c in candidates if re.fullmatch(r"\d{1,6}w", c[1])}
    if len(by_width) > _MAX_CANDIDATES:
        selected_widths = {
            min((width for width in by_width if width >= target_width), default=max(by_width))
            for target_width in _TARGET_WIDTHS
        }
        candidates = [by_width[width] for width in sorted(selected_widths)]
    return ", ".join(f"{map_url(url)} {size}".rstrip() for url, size in candidates)
