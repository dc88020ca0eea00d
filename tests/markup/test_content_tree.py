from pws_desktop.core.url import Url
from pws_desktop.markup.content_tree import build_content_tree
from pws_desktop.models.content_trees import ContentNode, ContentTree
from pws_desktop.models.page_versions import Resource

LONG_TEXT = "the sea comes in and goes out " * 4


def parse_content_tree(body, text, content_type="text/html"):
    return build_content_tree(
        Resource(Url.parse("https://a.test/"), content_type, body.encode()), text
    )


def test_main_text_is_grouped_by_element_and_boilerplate_is_separate():
    tree = parse_content_tree(
        f"<nav><ul><li>Home</ul></nav><div><h1>Tide</h1><p>{LONG_TEXT}. <b>Twice</b> a day.</p>"
        "<ul><li>Spring<li>Neap</ul></div><script>unseen()</script>",
        f"Tide\n\n{LONG_TEXT}. Twice a day.\n\nSpring\nNeap",
    )
    assert tree.heading == ("tide",)
    assert tree.sentences[2:] == (("twice", "a", "day"), ("spring",), ("neap",))
    assert tree.nodes == (
        ContentNode("heading", 0, 1),
        ContentNode("paragraph", 1, 3),
        ContentNode("item", 3, 4),
        ContentNode("item", 4, 5),
        ContentNode("list", 3, 5),
    )
    assert tree.boilerplate_texts == {"Home"}


def test_plain_text_becomes_paragraphs_regardless_of_line_breaks():
    text = f"{LONG_TEXT}\nall day.\n\nThe end"
    tree = parse_content_tree(text, text, "text/plain")
    assert tree.nodes == (ContentNode("paragraph", 0, 1), ContentNode("paragraph", 1, 2))


def test_short_page_has_empty_content_tree():
    assert parse_content_tree("<p>Loading</p>", "Loading") == ContentTree()


def test_text_missing_from_markup_is_preserved():
    assert len(parse_content_tree("<frameset></frameset>", LONG_TEXT).sentences) == 1


def test_nesting_depth_is_limited():
    assert len(parse_content_tree("<blockquote>" * 3000 + LONG_TEXT, LONG_TEXT).nodes) < 20
