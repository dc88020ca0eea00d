"""Finds the candidates for an article's lead image."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pws_desktop.core.url import Url
from pws_desktop.formats.articles.metadata import ArticleMetadata, to_plain_text
from pws_desktop.markup.figures import get_image_reference
from pws_desktop.markup.images import MIN_IMAGE_SIDE

CAPTION_SELECTOR = (
    "figcaption, .wp-caption-text, p[class*=caption i], span[class*=caption i], div.caption"
)
_MAX_CANDIDATES = 4
_MAX_CAPTION_LENGTH = 1000
_BOILERPLATE_IMAGE = re.compile(
    r"logo|avatar|favicon|placeholder|headshot|sprite|spacer|doubleclick|feedburner|\.svg\b"
    r"|(?<![a-z])(icons?|pixel|blank|fallback|badge|beacon|tracking|1x1|authors?|ads?)(?![a-z])"
    r"|default[^/]*$(?<!default\.jpg)|/default\.jpg",
    re.IGNORECASE,
)
_SIZE_AND_EXTENSION = re.compile(r"([-_]\d+x\d+|[-_]scaled)?\.\w+$")
_CAPTION_BUTTON_TEXT = re.compile(
    r"\b(hide|toggle|show|image) caption\b|\benlarge( this image)?\b", re.I
)
_IMAGE_SELECTOR = "article img, main img, figure img, .wp-caption img, [class*=content] p img"


def find_figures(
    tree: LexborHTMLParser, metadata: ArticleMetadata, base_url: Url, feed_image_url: Url | None
) -> tuple[tuple[Url, str], ...]:
    """Return (image URL, caption) pairs, best first."""
    declared_images = [
        (href, "") for href in metadata.get_meta_values("og:image", "twitter:image")[:2]
    ]
    for image in metadata.get_json_ld_values("image")[:1]:
        image_object = image if isinstance(image, dict) else {"url": image}
        if isinstance(href := image_object.get("url") or image_object.get("contentUrl"), str):
            caption = image_object.get("caption")
            declared_images.append(
                (href, _clean_caption(caption) if isinstance(caption, str) else "")
            )
    content_images = list(_iter_content_images(tree))
    feed_images = [(feed_image_url.href, "")] if feed_image_url else []
    captions = {
        _get_image_stem(href): text
        for href, text in reversed(declared_images + content_images)
        if text
    }
    captions_by_url: dict[Url, str] = {}
    for href, caption in [*declared_images, *content_images[:1], *feed_images]:
        url = Url.try_parse(href, base_url)
        if url and href and not _BOILERPLATE_IMAGE.search(url.without_fragment.partition("?")[0]):
            captions_by_url.setdefault(url, caption or _find_caption(href, captions))
    # Always include the last candidate: the others are often one image from one server.
    ranked = list(captions_by_url.items())
    return tuple(ranked[:-1][: _MAX_CANDIDATES - 1] + ranked[-1:])


def is_same_image(href: str, other_href: str) -> bool:
    """Return True if the URLs name one image file, possibly in different sizes."""
    return _get_image_stem(href) == _get_image_stem(other_href)


def _find_caption(href: str, captions: dict[str, str]) -> str:
    """Match by stem, because servers embed the file name in a URL or append a size."""
    image_stem = _get_image_stem(href)
    return next((text for stem, text in captions.items() if stem in href or image_stem in stem), "")


def _get_image_stem(href: str) -> str:
    """Return the file name without size and extension, or `href` if it is too short."""
    path = href.partition("?")[0]
    name = _SIZE_AND_EXTENSION.sub("", path.rpartition("/")[2][-200:])
    return name if len(name) > len("original") else href


def _iter_content_images(tree: LexborHTMLParser) -> Iterator[tuple[str, str]]:
    for image in (tree.css(_IMAGE_SELECTOR) or tree.css("img"))[:30]:
        attributes = {name: value or "" for name, value in image.attributes.items()}
        dimensions = (attributes.get(dimension, "") for dimension in ("width", "height"))
        if any(
            re.fullmatch("[0-9]{1,3}", dimension) and int(dimension) < MIN_IMAGE_SIDE
            for dimension in dimensions
        ):
            continue
        href = get_image_reference(image)
        ancestors = list(_iter_ancestors(image))
        class_names = " ".join(node.attrs.get("class") or "" for node in [image, *ancestors[:2]])
        is_boilerplate = any(
            node.tag in {"aside", "nav", "footer"} or _is_page_link(node) for node in ancestors
        )
        if (
            href
            and not href.startswith("data:")
            and not is_boilerplate
            and not _BOILERPLATE_IMAGE.search(f"{class_names} {href}"[:2000])
        ):
            containers = (n for n in ancestors[:4] if len(n.css("img")) < 3)
            caption = next(
                filter(None, (container.css_first(CAPTION_SELECTOR) for container in containers)),
                None,
            )
            yield href, _clean_caption(caption.text(separator=" ")) if caption else ""


def _iter_ancestors(node: LexborNode) -> Iterator[LexborNode]:
    for _level in range(8):
        if (parent := node.parent) is None or parent.tag in {"body", "article", "main"}:
            return
        yield (node := parent)


def _is_page_link(node: LexborNode) -> bool:
    """Return whether `node` links to another page, as a teaser image's wrapper does."""
    href = node.tag == "a" and node.attrs.get("href")
    return bool(href) and not re.search(r"\.(jpe?g|png|webp|gif)|^#", str(href), re.IGNORECASE)


def _clean_caption(caption: str) -> str:
    text = to_plain_text(_CAPTION_BUTTON_TEXT.sub("", caption), _MAX_CAPTION_LENGTH)
    text = text.removeprefix("Above: ")
    return re.sub(r" ([,.)])", r"\1", text) if " " in text or not text.isascii() else ""
