import gzip
import json
from datetime import UTC, datetime

import pytest

from pws_desktop.core.errors import PwsError
from pws_desktop.core.url import Url
from pws_desktop.formats.feeds.opml import parse_opml
from pws_desktop.formats.feeds.parser import parse_feed
from pws_desktop.models.page_versions import Resource


def parse_body(body, content_type="application/xml"):
    data = body.encode() if isinstance(body, str) else body
    return parse_feed(Resource(Url.parse("https://a.example/blog/feed"), content_type, data))


def parse_items(body, **options):
    return [entry.item for entry in parse_body(body, **options).entries]


def build_rss(*item_bodies, head=""):
    entries = "".join(f"<item>{item_body}</item>" for item_body in item_bodies)
    return f"{head}<rss><channel><title>T</title>{entries}</channel></rss>"


def test_atom_links_use_xml_base_and_xhtml_content_is_parsed():
    [item] = parse_items(
        """<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/news/"><author><name>Desk</name>
        </author><entry xml:base="2026/"><title type="html">A &lt;b>b&lt;/b></title>
        <link rel="edit" href="no"/><link href="a"/><updated>2026-03-01T10:00:00+01:00</updated>
        <content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><p>One</p><p>two</p>
        <img src="p.png"/></div></content></entry></feed>"""
    )
    assert (item.url.href, item.title) == ("https://a.example/news/2026/a", "A b")
    assert (item.summary, item.author) == ("One two", "Desk")
    assert item.image_url.href == "https://a.example/news/2026/p.png"
    assert item.published_at == datetime(2026, 3, 1, 9, tzinfo=UTC)


def test_rdf_and_json_feeds_are_parsed():
    rdf = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
    xmlns="http://purl.org/rss/1.0/"><channel><title>T</title></channel>
    <item rdf:about="https://a.example/1"><title>One</title></item></rdf:RDF>"""
    json_items = [None, {"id": 7, "url": "/1", "content_text": "One", "tags": 3}]
    feed = json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": json_items})
    for body in (rdf, feed, gzip.compress(rdf.encode())):
        assert [(i.url.href, i.title) for i in parse_items(body)] == [
            ("https://a.example/1", "One")
        ]


def test_malformed_xml_preserves_entries_and_query_parameters():
    first = "<title>R&D &eacute; 1 < 2\x0b</title><link>/1?a=1&copy=2</link>"
    items = parse_items(
        build_rss(
            first + "<description>x<br>y<p>z</description>", "<title>Two</title>", head="Warning\n"
        )
    )
    assert [item.title for item in items] == ["R&D é 1 < 2", "Two"]
    assert (items[0].url.href, items[0].summary) == ("https://a.example/1?a=1&copy=2", "x y z")


@pytest.mark.parametrize(
    ("title", "actual_encoding", "xml_encoding", "http_encoding"),
    [
        ("café", "utf-8", "utf-8", "iso-8859-1"),
        ("café’s", "cp1252", "iso-8859-1", "utf-8"),
        ("Новини", "cp1251", "windows-1251", "iso-8859-1"),
        ("日本語", "shift_jis", "Shift_JIS", "utf-8"),
        ("日本語", "utf-16", "utf-16", "utf-8"),
    ],
)
def test_xml_declaration_overrides_http_charset(
    title, actual_encoding, xml_encoding, http_encoding
):
    body = build_rss(
        f"<title>{title}</title>", head=f'<?xml version="1.0" encoding="{xml_encoding}"?>'
    )
    assert (
        parse_items(
            body.encode(actual_encoding), content_type=f"text/xml; charset={http_encoding}"
        )[0].title
        == title
    )


def test_markup_in_title_stays_text():
    assert parse_items(build_rss("<title>The &lt;b&gt; tag</title>"))[0].title == "The <b> tag"


def test_external_entity_is_not_resolved(tmp_path):
    (tmp_path / "private").write_text("hidden")
    head = f'<!DOCTYPE rss [<!ENTITY e SYSTEM "{tmp_path.as_uri()}/private"><!ENTITY n "Name">]>'
    assert parse_items(build_rss("<title>&n; &e;</title>", head=head))[0].title == "Name &e;"


def test_truncated_feed_yields_complete_entries_and_error():
    channel = parse_body(build_rss("<title>One</title>", "<link>/a-long-address</link>")[:-40])
    assert len(channel.entries) == 1
    assert "cut short" in str(channel.error)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("", "empty"),
        ("<!doctype html><p>Hello", "web page"),
        ("<opml><body/></opml>", "OPML"),
        ('{"a": 1}', "another kind"),
        ('{"items": [', "JSON is broken"),
        ("<urlset/>", "not RSS"),
        (build_rss("&b;", head='<!DOCTYPE r [<!ENTITY a "x"><!ENTITY b "&a;&a;">]>'), "entities"),
        (build_rss("&a;" * 9000, head=f'<!DOCTYPE r [<!ENTITY a "{"x" * 9000}">]>'), "entities"),
    ],
    ids=range(8),
)
def test_non_feed_is_rejected_with_reason(body, message):
    with pytest.raises(PwsError, match=message):
        parse_body(body)


def test_malformed_opml_is_parsed():
    feeds, skipped = parse_opml(
        b"""<opml><body><outline xmlUrl="https://a.example/f?a=1&b=2&copy=3"/>
        <outline text="R&D"><outline text="The "best" <b>one</b>" xmlUrl='https://b.example/'>
        <outline text="Odd" xmlUrl="file:///feed"/></outline>
        <outline XMLURL="feed://c.example/"></outline></body></opml>"""
    )
    assert [(item.url.href, item.options.title, item.folder) for item in feeds] == [
        ("https://a.example/f?a=1&b=2&copy=3", "", ()),
        ("https://b.example/", 'The "best" <b>one</b>', ("R&D",)),
        ("http://c.example/", "", ()),
    ]
    assert [item.description for item in skipped] == ["Odd"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_undeclared_charset_is_detected(encoding):
    assert parse_items(build_rss("<title>Un café</title>").encode(encoding))[0].title == "Un café"


def test_all_gzip_members_are_read():
    body = build_rss("<title>One</title>", "<title>Two</title>").encode()
    items = parse_items(gzip.compress(body[:40]) + gzip.compress(body[40:]))
    assert [item.title for item in items] == ["One", "Two"]


def test_entry_date_is_converted_to_utc():
    [item] = parse_items(build_rss("<title>A</title><pubDate>9 Jan 2027 13:00 CET</pubDate>"))
    assert item.published_at == datetime(2027, 1, 9, 12, tzinfo=UTC)
