"""Scales images down for a phone's screen, and caches the most recent ones."""

import hashlib
import threading

from cachetools import LRUCache

from pws_desktop.core.url import Url
from pws_desktop.markup.images import scale_image
from pws_desktop.models.articles import PLACEHOLDER_ORIGIN, ArticleImage
from pws_desktop.models.page_versions import Resource

# 360 CSS pixels at a device pixel ratio of 2.
MAX_THUMBNAIL_SIDE = 720

_SVG_MIME = "image/svg+xml"
_MAX_SVG_BYTES = 200_000
# About 10 MB.
_MAX_CACHE_SIZE = 200

# The image data and its MIME type.
Thumbnail = tuple[bytes, str]


class ThumbnailCache:
    def __init__(self) -> None:
        self._cache: LRUCache[bytes, Thumbnail | None] = LRUCache(_MAX_CACHE_SIZE)
        # Decode one image at a time, since a large photograph takes 100 MB.
        self._lock = threading.Lock()

    def get_thumbnail(self, resource: Resource) -> Thumbnail | None:
        """Return None if `resource` is not an image, or is too large to decode."""
        if resource.mime_type == _SVG_MIME:
            return (resource.body, _SVG_MIME) if len(resource.body) <= _MAX_SVG_BYTES else None
        key = hashlib.sha256(resource.body).digest()
        with self._lock:
            if key not in self._cache:
                scaled_image = scale_image(resource, max_side=MAX_THUMBNAIL_SIDE, min_side=1)
                self._cache[key] = (
                    (scaled_image.data, scaled_image.mime_type) if scaled_image else None
                )
            return self._cache[key]

    def get_article_thumbnail(self, image: ArticleImage) -> Thumbnail:
        resource = Resource(Url.parse(PLACEHOLDER_ORIGIN), image.mime_type, image.data)
        is_large = max(image.width, image.height) > MAX_THUMBNAIL_SIDE
        return (self.get_thumbnail(resource) if is_large else None) or (image.data, image.mime_type)
