"""Tests for articles that continue on further pages."""

import pytest

from pws_desktop.formats.articles.extractor import extract_article
from tests.sample_pages import generate_paragraphs


def build_part(title, word, pager="", heading=None):
    paragraphs = "".join(f"<p>{text}</p>" for text in generate_paragraphs(word))
    return (
        f"<title>{title}</title><nav><a href='/'>Home</a></nav><article><h1>{heading or title}</h1>"
        f"<p>By Ada Reed</p>{paragraphs}"
        f"<p>It ends with the {word}, seen at dusk.</p>{pager}</article>"
    )


def build_next_link(href):
    return f'<a rel="next" href="{href}">Next page</a>'


@pytest.mark.parametrize(
    ("paths", "pager"),
    [
        (("/story", "/story?page=2", "/story?page=3"), build_next_link("{href}")),
        (("/story/", "/story/2/", "/story/3/"), '<a href="{href}">{number}</a>'),
        (
            ("/story.html", "/story-2.html", "/story-3.html"),
            '<link rel=next href="{href}"><a href="{href}">»</a>',
        ),
        (("/a81", "/b17", "/c40"), build_next_link("{href}")),
    ],
)
def test_article_pages_are_joined(space, save_page, pws, site, paths, pager):
    for index, word in enumerate(("heron", "curlew", "plover")):
        link = pager.format(href=paths[index + 1], number=index + 2) if index < 2 else ""
        title = f"Marsh - Page {index + 1}" if index else "Marsh"
        site.put(paths[index], build_part(title, word, link, "Marsh"))
    page = save_page(site.origin + paths[0])
    text = space.pages.get_text(page)
    assert text.index("heron") < text.index("curlew") < text.index("plover")
    assert text.count("Ada Reed") <= 1
    assert pws.search_urls("plover") == [page.url.href]
    body = space.shared.store.page_versions.get_body(page.version.id)
    assert "plover" in repr(extract_article(body, None, url=page.url, title="", summary=""))


def test_later_page_keeps_its_images_and_its_edit_makes_version(space, save_page, pws, site):
    site.put("/story/2/a.png", b"pixels", "image/png")
    site.put("/story/2/", build_part("Marsh", "curlew", '<img src="a.png">'))
    first_part = build_part("Marsh", "heron", build_next_link("2/"))
    url = site.put("/story/", first_part, headers={"ETag": '"1"'})
    assets = space.shared.store.page_versions.get_assets(save_page(url).version.id)
    assert list(assets) == [f"{site.origin}/story/2/a.png"]
    assert pws.run_json("refresh", "--all")[0]["versions"] == 1
    site.put("/story/2/", build_part("Marsh", "plover"))
    assert pws.run_json("refresh", "--all")[0]["versions"] == 2
    assert not any("if-none-match" in map(str.lower, request.headers) for request in site.requests)


def test_next_chapter_of_manual_is_not_joined(space, save_page, site):
    site.put("/usage", build_part("Manual", "curlew", heading="Usage"))
    url = site.put("/install", build_part("Manual", "heron", build_next_link("/usage"), "Install"))
    assert "curlew" not in space.pages.get_text(save_page(url))


def test_next_page_of_listing_is_not_fetched(save_page, site):
    teasers = "".join(
        f"<div><h2><a href='/post{index}'>Post</a></h2><p>{text}</p></div>"
        for index, text in enumerate(generate_paragraphs("listing"))
    )
    save_page(site.put("/blog", f"<title>Blog</title>{teasers}{build_next_link('/blog?page=2')}"))
    assert site.requested_paths == ["/blog"]
