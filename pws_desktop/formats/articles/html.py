"""Converts an imported article to a searchable HTML page and back, without loss."""

import re
from base64 import b64decode, b64encode
from copy import replace
from hashlib import sha256

import msgspec

from pws_desktop.core.url import Url
from pws_desktop.formats.articles.etel_xml import to_data_url
from pws_desktop.markup.templates import render_template
from pws_desktop.models.articles import PLACEHOLDER_ORIGIN, Article
from pws_desktop.models.page_versions import Resource

_ARTICLE_META_TAG = re.compile(rb'<meta name="pws-article" content="([^"]*)">')
_EMBEDDED_IMAGE = re.compile(rb'<img src="data:image/\w+;base64,([^"]*)"')


def render_article_page(article: Article) -> Resource:
    """Render `article` under a synthetic URL, which no site can serve or forge."""
    image = article.image
    record = replace(article, image=image and replace(image, data=b""))
    html = render_template(
        "imported_article.html",
        article=article,
        image_url=to_data_url(image) if image else "",
        to_data_url=to_data_url,
        record=b64encode(msgspec.json.encode(record)).decode(),
    )
    url = article.url
    if not url.startswith(f"{PLACEHOLDER_ORIGIN}/"):
        url = f"{PLACEHOLDER_ORIGIN}/{sha256(url.encode()).hexdigest()[:16]}"
    return Resource(Url.parse(url), "text/html; charset=utf-8", html.encode())


def parse_article_page(page: Resource) -> Article | None:
    """Return the article embedded by `render_article_page`, or None for other pages."""
    if (
        page.url.origin != PLACEHOLDER_ORIGIN
        or (record := _ARTICLE_META_TAG.search(page.body)) is None
    ):
        return None
    try:
        article = msgspec.json.decode(b64decode(record[1]), type=Article)
        image_match = _EMBEDDED_IMAGE.search(page.body)
        if article.image and image_match:
            return replace(article, image=replace(article.image, data=b64decode(image_match[1])))
    except ValueError, msgspec.MsgspecError:
        return None
    return replace(article, image=None)
