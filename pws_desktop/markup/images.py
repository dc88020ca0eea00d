"""Scales and re-encodes images, so that only the pixels of a remote file are retained."""

import warnings
from io import BytesIO

from PIL import Image, ImageOps
from w3lib.url import parse_data_uri

from pws_desktop.markup.svg import sanitize_svg
from pws_desktop.models.articles import ArticleImage
from pws_desktop.models.page_versions import Resource

MAX_IMAGE_SIDE = 900
# An image with a shorter side is an icon, an avatar or a banner.
MIN_IMAGE_SIDE = 150
MAX_PIXELS = 40_000_000
# Pillow supports dozens more, and passes one of them to Ghostscript.
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "AVIF")
_JPEG_QUALITY = 76
_PALETTE_SIZE = 256
# The exceptions that decoders raise for corrupt data.
_DECODE_ERRORS = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    RuntimeError,
    Image.DecompressionBombError,
)


def scale_image(
    resource: Resource,
    caption: str = "",
    *,
    max_side: int = MAX_IMAGE_SIDE,
    min_side: int = MIN_IMAGE_SIDE,
) -> ArticleImage | None:
    """Return None if it is undecodable, too large, or has a side below `min_side`."""
    return _scale_image_data(resource.body, caption, max_side, min_side)


def load_figure(data: bytes) -> ArticleImage | None:
    """Return `data` as a scaled raster image of any size, or as a sanitized SVG."""
    return load_embedded_image(data, "") or sanitize_svg(data)


def decode_data_url(href: str) -> bytes:
    """Return the content of `href`, or no bytes if it is not a valid data URL."""
    try:
        return parse_data_uri(href).data
    except ValueError:
        return b""


def load_embedded_image(data: bytes, caption: str) -> ArticleImage | None:
    """Load an imported image. Output of `scale_image` is not re-encoded a second time."""
    scaled_image = _scale_image_data(data, caption, MAX_IMAGE_SIDE, 1)
    if scaled_image is None:
        return None
    with warnings.catch_warnings(action="ignore"), Image.open(BytesIO(data)) as image:
        has_no_metadata = all(str(key).startswith(("jfif", "progress")) for key in image.info)
        has_no_metadata &= all(name == "APP0" for name, _segment in getattr(image, "applist", ()))
        trailer = {"JPEG": b"\xff\xd9", "PNG": b"IEND\xaeB`\x82"}.get(image.format or "")
        if (
            trailer
            and data.endswith(trailer)
            and has_no_metadata
            and max(image.size) <= MAX_IMAGE_SIDE
        ):
            return ArticleImage(data, Image.MIME[image.format or ""], *image.size, caption)
    return scaled_image


def _scale_image_data(
    data: bytes, caption: str, max_side: int, min_side: int
) -> ArticleImage | None:
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(BytesIO(data), formats=_FORMATS) as image,
        ):
            if min(image.size) < min_side or image.width * image.height > MAX_PIXELS:
                return None
            ratio = min(1, max_side / max(image.size))
            image.draft("RGB", (int(image.width * ratio) or 1, int(image.height * ratio) or 1))
            pixels = _flatten_on_white(ImageOps.exif_transpose(image))
            is_drawing = (
                image.format in {"PNG", "GIF"} and pixels.getcolors(_PALETTE_SIZE) is not None
            )
    except _DECODE_ERRORS:
        return None
    pixels.thumbnail((max_side, max_side), Image.Resampling.BICUBIC)
    pixels.info.clear()
    encoded = BytesIO()
    if is_drawing:
        pixels.quantize(_PALETTE_SIZE, Image.Quantize.FASTOCTREE).save(encoded, "PNG")
    else:
        pixels.save(encoded, "JPEG", quality=_JPEG_QUALITY, optimize=True)
    mime = "image/png" if is_drawing else "image/jpeg"
    return ArticleImage(encoded.getvalue(), mime, *pixels.size, caption)


def _flatten_on_white(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):
        # `convert` alone would clip to white.
        image = image.point(lambda level: level / 256)
    if not image.has_transparency_data:
        return image.convert("RGB")
    background, foreground = Image.new("RGB", image.size, "white"), image.convert("RGBA")
    background.paste(foreground, mask=foreground)
    return background
