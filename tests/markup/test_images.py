from io import BytesIO

import pytest
from PIL import Image

from pws_desktop.core.url import Url
from pws_desktop.markup.images import load_embedded_image, scale_image
from pws_desktop.models.page_versions import Resource


def encode_image(image, image_format="JPEG", **options):
    stream = BytesIO()
    image.save(stream, image_format, **options)
    return Resource(Url.parse("https://example.org/p"), "image/jpeg", stream.getvalue())


def test_photo_is_rotated_scaled_and_stripped_of_metadata():
    exif = Image.Exif()
    exif[0x0112], exif[0x013B] = 6, "private artist"
    photo = encode_image(Image.new("RGB", (2400, 1200), "teal"), exif=exif, comment="private note")
    image = scale_image(photo, "The bay")
    assert (image.width, image.height, image.caption) == (450, 900, "The bay")
    assert Image.open(BytesIO(image.data)).size == (450, 900)
    assert b"private" not in image.data
    assert b"private" not in load_embedded_image(photo.body, "").data


def test_transparency_becomes_white_background():
    image = scale_image(encode_image(Image.new("RGBA", (300, 300)), "PNG"))
    assert Image.open(BytesIO(image.data)).convert("L").getpixel((5, 5)) > 250


def test_small_image_requires_lower_minimum_size():
    icon = encode_image(Image.new("RGB", (48, 48)))
    assert scale_image(icon) is None
    assert scale_image(icon, min_side=16).width == 48


def test_image_over_pixel_limit_is_rejected():
    assert scale_image(encode_image(Image.new("1", (7000, 7000)), "PNG")) is None


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "GIF", "WEBP"])
def test_truncated_image_is_rejected(image_format):
    resource = encode_image(Image.radial_gradient("L"), image_format)
    assert scale_image(resource) is not None
    for length in (0, 20, len(resource.body) // 2):
        assert scale_image(Resource(resource.url, "image/png", resource.body[:length])) is None


@pytest.mark.parametrize("image_format", ["JPEG", "PNG"])
def test_already_scaled_image_is_not_reencoded(image_format):
    image = scale_image(encode_image(Image.radial_gradient("L"), image_format), "Glow")
    assert load_embedded_image(image.data, "Glow") == image
