from xml.etree import ElementTree

import pytest

from pws_desktop.markup.svg import sanitize_svg

NAMESPACES = {"": "http://www.w3.org/2000/svg"}


def test_shapes_text_and_local_references_are_kept():
    image = sanitize_svg(
        """<?xml version="1.0"?><svg viewBox="0 0 400 200" width="100%"><style><![CDATA[
        g > text { fill: red }]]></style><linearGradient id="a" gradientUnits="userSpaceOnUse"/>
        <rect id="b" fill="url(#a)"/><use xlink:href="#b"/><text>1&nbsp;€ <tspan>&lt;</tspan> 2
        </text><foreignObject width="80" height="20"><p>Label</p></foreignObject></svg>""".encode()
    )
    root = ElementTree.fromstring(image.data)
    assert (image.width, image.height, root.get("viewBox")) == (400, 200, "0 0 400 200")
    assert "g > text { fill: red }" in root.find("style", NAMESPACES).text
    assert root.find("linearGradient", NAMESPACES).get("gradientUnits") == "userSpaceOnUse"
    assert root.find("rect", NAMESPACES).get("fill") == "url(#a)"
    assert root.find("use", NAMESPACES).get("href") == "#b"
    texts = ["".join(text.itertext()).strip() for text in root.iterfind("text", NAMESPACES)]
    assert texts == ["1\xa0€ < 2", "Label"]


@pytest.mark.parametrize(
    "content",
    [
        "<script>unsafe()</script>",
        '<g onload="unsafe()" ONCLICK="unsafe()"/>',
        '<a href="javascript:unsafe()"><circle r="1"/></a>',
        '<image href="/unsafe.png"/><use xlink:href="unsafe.svg#a"/>',
        '<set attributeName="href" to="unsafe"/>',
        '<foreignObject><iframe src="unsafe"></iframe><script>unsafe()</script></foreignObject>',
        "<style>@import 'unsafe'; g { fill: URL( unsafe); mask: image-set('unsafe' 1x) }</style>",
        r'<g style="fill: u\72l(unsafe)" filter="url(unsafe)" xml:base="unsafe"/>',
    ],
)
def test_scripts_and_external_references_are_removed(content):
    image = sanitize_svg(f'<svg>{content}<rect width="9"/></svg>'.encode())
    assert b"unsafe" not in image.data
    assert ElementTree.fromstring(image.data).find("rect", NAMESPACES) is not None


@pytest.mark.parametrize("data", [b"", b"<p>Not found</p>", b"<svg></svg>", b"\xff\xd8\0"])
def test_data_without_drawing_is_rejected(data):
    assert sanitize_svg(data) is None
