import json
import random
from datetime import UTC, datetime

import pytest

from pws_desktop.core.errors import PwsError
from pws_desktop.core.url import Url
from pws_desktop.formats.bookmarks import parser
from pws_desktop.formats.bookmarks.collector import MAX_FOLDER_DEPTH
from pws_desktop.formats.bookmarks.parser import parse_bookmarks
from pws_desktop.formats.bookmarks.writer import serialize_bookmarks
from pws_desktop.models.import_export import Bookmark, BookmarkFile

BASE_URL = "https://a.example/"
ADDED_AT = datetime(2009, 12, 15, 22, 1, 9, tzinfo=UTC)
UNIX_SECONDS = 1260914469


def parse_netscape(body):
    return parse_bookmarks(f"<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DL><p>{body}</DL>".encode())


def test_nested_folders_preserve_links_and_notes():
    file = parse_netscape(f"""
        <DT><H3>Energy</H3><DD>About the folder
        <DL><p><DT><H3>Empty</H3><DL><p></DL><p>
            <DT><H3>Solar</H3><DL><p><DT><A HREF="{BASE_URL}" TAGS="pv, roof top">vector<int></A>
            <DD>One<br>two &amp; <a href="https://in.note/">three</a>
        </DL><p></DL><p>
        <DT><A HREF="{BASE_URL}">Again</A>""")
    assert file.bookmarks == (
        Bookmark(
            Url.parse(BASE_URL),
            "vector<int>",
            "One\ntwo & three",
            ("pv", "roof top"),
            folder=("Energy", "Solar"),
        ),
        Bookmark(Url.parse(BASE_URL), "Again"),
    )
    assert set(file.folders) == {("Energy",), ("Energy", "Empty"), ("Energy", "Solar")}


@pytest.mark.parametrize(
    "date",
    [
        *(
            UNIX_SECONDS,
            f"{UNIX_SECONDS}588",
            f"{UNIX_SECONDS}588170",
            f"{UNIX_SECONDS}.5",
            "12905388069000000",
        ),
        *("2009-12-15T23:01:09+01:00", "15/Dec/2009:22:01:09 +0000"),
    ],
)
def test_dates_are_parsed_in_any_unit(date):
    assert (
        parse_netscape(f'<DT><A HREF="{BASE_URL}" ADD_DATE="{date}">').bookmarks[0].added_at
        == ADDED_AT
    )


def test_ambiguous_date_is_reported_once_and_not_guessed():
    file = parse_bookmarks(f"url,date\n{BASE_URL},01/02/2024\n{BASE_URL}b,03/02/2024".encode())
    assert [bookmark.added_at for bookmark in file.bookmarks] == [None, None]
    assert [skipped.description for skipped in file.skipped] == ["01/02/2024"]


def test_bare_ampersand_in_url_is_preserved():
    [bookmark] = parse_netscape(f'<DT><A HREF="{BASE_URL}?a=1&copy=2&amp;region=3">x</A>').bookmarks
    assert bookmark.url.href == f"{BASE_URL}?a=1&copy=2&region=3"


def test_unsupported_schemes_are_skipped_with_reason():
    file = parse_netscape(f'<DT><A HREF="javascript:go(1>0)">x</A><DT><A HREF="{BASE_URL}">y</A>')
    [skipped] = file.skipped
    assert skipped.description == "javascript:go(1>0)"
    assert "not javascript:" in skipped.reason


def test_truncated_file_is_reported():
    file = parse_bookmarks(
        f'<DL><DT><A HREF="{BASE_URL}">x</A><DT><A HREF="{BASE_URL}cut-he'.encode()
    )
    assert [bookmark.url.href for bookmark in file.bookmarks] == [BASE_URL]
    assert "cut short" in file.skipped[-1].reason


NATIVE_RECORD = {
    "url": BASE_URL,
    "title": "T",
    "note": "N",
    "tags": ["x", "y"],
    "added": ADDED_AT.isoformat(),
}
CHROME = {"type": "url", "url": BASE_URL, "name": "T", "date_added": "12905388069000000"}
FIREFOX = {"uri": BASE_URL, "title": "T", "tags": "x,y", "dateAdded": UNIX_SECONDS * 10**6}
PINBOARD = {
    "href": BASE_URL,
    "description": "T",
    "extended": "N",
    "tags": "x y",
    "time": str(ADDED_AT),
}
KARAKEEP = {
    "createdAt": UNIX_SECONDS,
    "title": "T",
    "tags": ["x", "y"],
    "note": "N",
    "lists": ["2"],
}
KARAKEEP_LISTS = [
    {"id": "1", "name": "F", "parentId": None},
    {"id": "2", "name": "G", "parentId": "1"},
]
TAGS = ("x", "y")


@pytest.mark.parametrize(
    ("content", "note", "tags", "folder"),
    [
        (
            [NATIVE_RECORD | {"folders": [["F", "G"]], "links": [], "text": "…"}],
            "N",
            TAGS,
            ("F", "G"),
        ),
        (json.dumps(NATIVE_RECORD) + "\n", "N", TAGS, ()),
        (f"// Mine\n```json\n{json.dumps([NATIVE_RECORD])}\n```\n", "N", TAGS, ()),
        ({"roots": {"other": {"name": "F", "children": [CHROME]}}}, "", (), ("F",)),
        ({"title": "", "children": [{"title": "F", "children": [FIREFOX]}]}, "", TAGS, ("F",)),
        ([PINBOARD], "N", TAGS, ()),
        (
            {"bookmarks": [KARAKEEP | {"content": {"url": BASE_URL}}], "lists": KARAKEEP_LISTS},
            "N",
            TAGS,
            ("F", "G"),
        ),
        (
            {"links": [{"url": BASE_URL, "title": "T", "timestamp": f"{UNIX_SECONDS}.1"}]},
            "",
            (),
            (),
        ),
        (
            f'<posts><post href="{BASE_URL}" description="T" tag="x y" time="{ADDED_AT}"/></posts>',
            "",
            TAGS,
            (),
        ),
        (f"title,url,time_added,tags,status\nT,{BASE_URL},{UNIX_SECONDS},x|y,unread", "", TAGS, ()),
        (
            f"My list\n\nTitle; URL; Time Added\r\nT; {BASE_URL}; {UNIX_SECONDS}\r\n;;\r\n",
            "",
            (),
            (),
        ),
        (
            f'URL,Title,Selection,Folder,Timestamp,Tags\n{BASE_URL},T,N,F,{UNIX_SECONDS},"[""x"",""y""]"',
            "N",
            TAGS,
            ("F",),
        ),
        (
            f"<title>Pocket Export</title><h1>Unread</h1>"
            f'<li><a href="{BASE_URL}" time_added="{UNIX_SECONDS}">T</a>',
            "",
            (),
            (),
        ),
    ],
)
def test_every_export_format_yields_same_bookmark(content, note, tags, folder):
    file = parse_bookmarks((content if isinstance(content, str) else json.dumps(content)).encode())
    assert file.bookmarks == (Bookmark(Url.parse(BASE_URL), "T", note, tags, ADDED_AT, folder),)
    assert not file.skipped


def test_instapaper_headings_become_folders():
    page = f'<title>Instapaper: Export</title><h1>Bread</h1><ol><li><a href="{BASE_URL}">T</a></ol>'
    assert parse_bookmarks(page.encode()).bookmarks[0].folder == ("Bread",)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a.example", [(BASE_URL, "")]),
        (f"# links\n\n{BASE_URL}  # later", [(BASE_URL, "")]),
        (f"1. {BASE_URL} - A title", [(BASE_URL, "A title")]),
        (f"A title: <{BASE_URL}>", [(BASE_URL, "A title")]),
        (f"[A [b]]({BASE_URL}x_(y))", [(f"{BASE_URL}x_(y)", "A [b]")]),
        (f"({BASE_URL}x).", [(f"{BASE_URL}x", "")]),
        (f"{BASE_URL}@1,2,3z", [(f"{BASE_URL}@1,2,3z", "")]),
        (f"{BASE_URL}1,{BASE_URL}2", [(f"{BASE_URL}1", ""), (f"{BASE_URL}2", "")]),
        (f"{BASE_URL},A title", [(BASE_URL, "A title")]),
        (f"3.5 stars\nme@a.example\nftp://a.example\n{BASE_URL}", [(BASE_URL, "")]),
    ],
)
def test_free_form_url_lists_are_parsed(line, expected):
    bookmarks = parse_bookmarks(line.encode("utf-16")).bookmarks
    assert [(bookmark.url.href, bookmark.title) for bookmark in bookmarks] == expected


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b" \n", "empty"),
        (b"<!DOCTYPE NETSCAPE-Bookmark-file-1><DL></DL>", "no http or https address"),
        (b'<?xml version="1.0"?><rss version="2.0">', "a feed"),
        (b'{"version": "https://jsonfeed.org/version/1", "items": []}', "a feed"),
        (b"<opml><body/></opml>", "OPML"),
        (b'<html><dl><dt><a href="https://a.example/">', "web page"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        (b"mozLz40\0", "export the bookmarks"),
        (b'[{"url": "https://a.example/"},\n{"url', "line 2"),
        (b'url,title\nhttps://a.example/,"Open\nhttps://b.example/,B', "quotation mark"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_file_without_bookmarks_is_rejected_with_reason(data, message):
    with pytest.raises(PwsError, match=message):
        parse_bookmarks(data)


def test_file_over_size_limit_is_rejected(monkeypatch):
    monkeypatch.setattr(parser, "MAX_FILE_SIZE", 10)
    with pytest.raises(PwsError, match="larger than"):
        parse_bookmarks(BASE_URL.encode())


def test_folders_beyond_depth_limit_merge_into_parent():
    file = parse_netscape(
        "<DT><H3>f</H3><DL>" * 5000 + f'<DT><A HREF="{BASE_URL}">x</A>' + "</DL>" * 5000
    )
    assert len(file.bookmarks[0].folder) == MAX_FOLDER_DEPTH
    assert len(file.skipped) == 1


def test_surrogates_and_control_characters_are_removed():
    text = "a\ud800\x00\x1b\x9bb"
    record = {
        "url": BASE_URL + text,
        "title": text,
        "note": text,
        "tags": [text],
        "folders": [[text]],
    }
    [bookmark] = parse_bookmarks(json.dumps([record]).encode()).bookmarks
    assert bookmark == Bookmark(Url.parse(BASE_URL + "ab"), "ab", "ab", ("ab",), None, ("ab",))
    assert ">ab</A>" in serialize_bookmarks(BookmarkFile((Bookmark(Url.parse(BASE_URL), text),)))


def test_random_bookmarks_round_trip():
    rng = random.Random(7)
    tokens = ["a", "電", " ", ",", "\n", '"', "'", "<DT>", "</A>", "<!--", "&amp;", "&#44;", "&"]

    def build_random_text():
        return "".join(rng.choices(tokens, k=rng.randrange(5)))

    for _round in range(50):
        records = [
            {
                "url": f"{BASE_URL}?{build_random_text()}",
                "title": build_random_text(),
                "note": build_random_text(),
                "tags": [build_random_text(), build_random_text()],
                "added": rng.choice([None, rng.randrange(10**12, 2 * 10**12)]),
                "folders": [rng.choices(["F", "G", build_random_text()], k=rng.randrange(4))] * 2,
            }
            for _record in range(10)
        ]
        file = parse_bookmarks(json.dumps(records).encode())
        file = BookmarkFile(file.bookmarks, (), (*file.folders, ("Empty",)))
        assert parse_bookmarks(serialize_bookmarks(file).encode()) == file
