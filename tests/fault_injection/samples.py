"""Every parser of untrusted input, with valid samples for the fuzzer to mutate."""

import json
from argparse import ArgumentTypeError
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from pws_desktop.archive.staleness import parse_cache_headers
from pws_desktop.cli.arguments import parse_count, parse_duration
from pws_desktop.core.url import Url
from pws_desktop.formats.articles.etel_xml import is_article_xml, parse_articles
from pws_desktop.formats.bookmarks.parser import parse_bookmarks
from pws_desktop.formats.feeds.opml import is_opml, parse_opml
from pws_desktop.formats.feeds.parser import parse_feed
from pws_desktop.formats.sitemaps import extract_sitemap_urls, parse_sitemap
from pws_desktop.formats.warc.reader import read_warc
from pws_desktop.markup.anchors import extract_anchors
from pws_desktop.markup.json_tree import render_json_page
from pws_desktop.markup.rewriter import AssetRole, rewrite_resource
from pws_desktop.markup.srcset import rewrite_srcset
from pws_desktop.markup.text_extraction import extract_document_and_links
from pws_desktop.models.page_versions import Resource
from pws_desktop.models.pages import CacheHeaders
from pws_desktop.models.sharing import SharedDomain, SharedPage
from pws_desktop.models.site_descriptions import SiteDescription, SiteStep, StepType
from pws_desktop.scraping.serialization import export_description, parse_description
from pws_desktop.sharing import shared_file
from pws_desktop.text.dates import parse_date_range
from pws_desktop.text.query_parser import parse_query
from pws_desktop.text.value_parser import parse_date_value, parse_number, parse_price
from pws_desktop.watches.rules.syntax import format_rule, parse_rule

BASE_URL = Url.parse("https://example.org/a/b")
LINK = "https://example.org/a?b=1#c"
NOW = datetime(2026, 3, 4, tzinfo=UTC)
FIELDS = {"price": (), "quotes": ("Symbol", "Chg. %")}

CSS = """@charset "utf-8"; @import url("a.css") screen; @import 'b.css'; /* c */
p { background: url( x\\29 .png ), image-set("y.png" 1x, url(data:image/png;base64,AA) 2x) }"""
HTML = f"""<!doctype html><html lang=en><meta charset="utf-8"><base href="/x/"><title>Tides</title>
<meta http-equiv=refresh content="5; url=/z"><link rel=stylesheet href=a.css><style>{CSS}</style>
<h1>Tides</h1><p style="background:url(p.png)">The <a href="{LINK}">moon</a> pulls &amp; pushes.
<img src=a.png srcset="a.png 1x, b.png 200w"><iframe srcdoc="<img src=c.png>"></iframe>
<svg><use href="i.svg#a"/></svg><table><tr><td colspan=2>1</table>"""
FEEDS = (
    f"""<?xml version="1.0" encoding="utf-8"?><rss version="2.0"><channel><title>News</title>
<ttl>60</ttl><link>{LINK}</link><item><title>A &amp; B</title><link>{LINK}</link><guid>1</guid>
<pubDate>Wed, 04 Mar 2026 10:00:00 +0100</pubDate><category>Sea</category>
<enclosure url="a.png" type="image/png" length="12"/>
<description><![CDATA[<p>Text</p>]]></description></item></channel></rss>""",
    """<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/x/"><title type="html">News</title>
<entry><id>1</id><link rel="alternate" href="a"/><updated>2026-03-04T10:00:00+01:00</updated>
<author><name>Desk</name></author><content type="xhtml"><div>Text</div></content></entry></feed>""",
    f"""{{"version": "https://jsonfeed.org/version/1.1", "title": "News", "items": [{{"id": "1",
"url": "{LINK}", "title": "A", "content_html": "<p>Text", "tags": ["sea"],
"authors": [{{"name": "Desk"}}], "date_published": "2026-03-04T10:00:00Z"}}]}}""",
)
BOOKMARKS = (
    f"""<!DOCTYPE NETSCAPE-Bookmark-file-1><DL><p><DT><H3 ADD_DATE="1700000000">Sea</H3><DL><p>
<DT><A HREF="{LINK}" ADD_DATE="1700000000" TAGS="a,b">Tides</A><DD>A note</DL></DL>""",
    f"""{{"roots": {{"bookmark_bar": {{"type": "folder", "name": "Sea", "children": [{{
"type": "url", "name": "Tides", "url": "{LINK}", "date_added": "13300000000000000"}}]}}}}}}""",
    f'[{{"href": "{LINK}", "description": "Tides", "time": "2026-03-04T10:00:00Z", "tags": "a"}}]',
    f'title,url,time_added,tags,folder\n"Tides, high",{LINK},1700000000,a|b,Sea/Coast\n',
    f"# Sea\n{LINK}\n- [Tides]({LINK})\nexample.org/c\n",
)
OPML = f"""<?xml version="1.0" encoding="utf-8"?><opml version="2.0"><body><outline text="Sea">
<outline type="rss" text="News" xmlUrl="{LINK}" htmlUrl="{LINK}"/></outline></body></opml>"""
ARTICLE = """<?xml version="1.0" encoding="utf-8"?><ARTICLE><CLASSEMENT><NOM>tides</NOM>
<AUTEUR>Desk</AUTEUR><DATE>2026-03-04T10:00:00+01:00</DATE><LISTE_MOTSCLE><MOTSCLE>Sea</MOTSCLE>
</LISTE_MOTSCLE><GEOGRAPHIE><PAYS>France</PAYS><LOCALITE>Brest</LOCALITE></GEOGRAPHIE>
<POIDS>90</POIDS></CLASSEMENT><DONNEES><TITRE><![CDATA[Tides]]></TITRE><TEXTE>The moon.</TEXTE>
<PHOTO>data:image/png;base64,iVBORw0KGgo=</PHOTO><LEGENDE>Quay</LEGENDE></DONNEES></ARTICLE>"""
SITEMAPS = (
    f"<sitemapindex><sitemap><loc><![CDATA[{LINK}]]></loc></sitemap><loc>/a&#38;b&amp;c</loc>",
    f"User-agent: *\nDisallow: /a*$\nSitemap: {LINK}\n",
)


def _build_warc():
    response = "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nTransfer-Encoding: chunked\r\n\r\n"
    response += "8\r\n<p>Tides\r\n0\r\n\r\n"
    return (
        f"WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: {LINK}\r\n"
        "WARC-Date: 2026-03-04T10:00:00Z\r\nContent-Type: application/http; msgtype=response\r\n"
        f"Content-Length: {len(response)}\r\n\r\n{response}\r\n\r\n"
    )


def _wrap_text_parser(parse):
    return lambda data: parse(data.decode(errors="replace"))


def _parse_quantity(text):
    for language in ("en", "de", "fr"):
        parse_number(text, language)
        parse_price(text, language)


def _parse_option(text):
    for parse in (parse_count, parse_duration):
        with suppress(ArgumentTypeError):
            parse(text)


def _parse_rule(text):
    format_rule(parse_rule(text, FIELDS, {"shop": (7, FIELDS)}), {7: "shop"})


def _create_rewriter(content_type, role):
    return lambda data: rewrite_resource(
        Resource(BASE_URL, content_type, data), role, lambda url, _role: url.href
    )


def _parse_page(data):
    extract_document_and_links(page := Resource(BASE_URL, "text/html", data))
    extract_anchors(page)


def _parse_warc(data):
    with TemporaryDirectory() as directory:
        (path := Path(directory, "a.warc")).write_bytes(data)
        list(read_warc(path))


PARSERS = {
    "query": (
        _wrap_text_parser(lambda text: (parse_query(text), parse_query(text, is_typing=True))),
        'tide* AND ("full moon"~2 OR sea^2) NOT title:storm -wind site:example.org',
        "after:2026-03 before:2027 rating:>5 saved:[2025 TO 2026] domain:'Sea' is:pinned tide~1",
    ),
    "rule": (
        _wrap_text_parser(_parse_rule),
        'price < $1,299.50 and quotes."Chg. %" rises 2.5% or shop.price > 3k',
        "quotes new-rows or price contains 'a or b' and changed",
    ),
    "quantity": (
        _wrap_text_parser(_parse_quantity),
        "-1,234.50",
        "€ 1.299,00",
        "(12.5%)",
        "$3.2M",
        "1 299 kr",
    ),
    "date": (
        _wrap_text_parser(lambda text: parse_date_value(text, "en", date(2026, 3, 4))),
        *("2026-03-04T10:00+01:00", "4 March 2026, 10:30", "3 days ago", "03/04/26"),
    ),
    "span": (_wrap_text_parser(parse_date_range), "2026-03-31", "2999/12"),
    "option": (_wrap_text_parser(_parse_option), "20m", "9999w"),
    "address": (
        _wrap_text_parser(Url.from_user_input),
        "https://user@bücher.example:8080/a/../%7e?b=1#c",
        "[::1]:80",
    ),
    "cache": (
        _wrap_text_parser(
            lambda text: parse_cache_headers(
                {"cache-control": text, "expires": text}, NOW, CacheHeaders()
            )
        ),
        *("public, max-age=3600", "Wed, 04 Mar 2026 10:00:00 +0100"),
    ),
    "bookmarks": (parse_bookmarks, *BOOKMARKS),
    "opml": (lambda data: (is_opml(data), parse_opml(data)), OPML),
    "feed": (lambda data: parse_feed(Resource(BASE_URL, "text/xml", data)), *FEEDS),
    "article": (lambda data: (is_article_xml(data), parse_articles(data)), ARTICLE),
    "description": (
        parse_description,
        export_description(SiteDescription("Tides", (SiteStep(StepType.OPEN, LINK),))),
    ),
    "shared": (
        shared_file.sanitize_shared_file,
        shared_file.encode_shared_domains(
            [SharedDomain({"tide": 3}, (SharedPage(LINK, "Tides"),))]
        ).decode(),
    ),
    "json": (
        _wrap_text_parser(lambda text: render_json_page("application/json", text, BASE_URL)),
        json.dumps({"a": [1, 2.5, None, {"b c": LINK}], "d": True}),
    ),
    "css": (_create_rewriter("text/css", AssetRole.STYLESHEET), CSS),
    "html": (_create_rewriter("text/html", AssetRole.FRAME), HTML),
    "srcset": (
        _wrap_text_parser(lambda text: rewrite_srcset(text, str)),
        "a.png 1x, b,c.png 200w (x), d",
    ),
    "page": (_parse_page, HTML),
    "sitemap": (
        lambda data: (parse_sitemap(data, BASE_URL), extract_sitemap_urls(data, BASE_URL)),
        *SITEMAPS,
    ),
    "warc": (_parse_warc, _build_warc()),
}
