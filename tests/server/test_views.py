from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import lxml.html
import pytest
import requests
from PIL import Image

from tests.sample_pages import build_article, build_page, build_pdf, generate_paragraphs


def select_xpath(response, xpath):
    assert response.ok, response.text
    return lxml.html.fromstring(response.text).xpath(xpath)


@pytest.mark.parametrize("path", ["/", "/editions", "/boards", "/search", "/pages", "/domains"])
def test_every_view_renders_for_empty_space(phone_client, path):
    assert len(select_xpath(phone_client.get(path), "//nav[@class='tabs']/a")) == 5


def test_edition_is_built_once_and_listed_in_archive(
    phone_client, space, create_news_site, subscribe_to_feed
):
    news_site = create_news_site("Gazette")
    news_site.publish_article("Panels on the pier")
    subscribe_to_feed(news_site)
    [page_id] = select_xpath(phone_client.get("/"), "//input/@data-page")
    assert phone_client.post(f"/pages/{page_id}/rating", value=9).ok
    assert select_xpath(phone_client.get("/"), "//input/@value") == ["9"]
    [link] = select_xpath(phone_client.get("/editions"), "//a[@class='line']/@href")
    assert "Panels on the pier" in phone_client.get(link).text
    assert "Nothing new" in phone_client.post("/editions").text


def test_board_view_renders_tiles(phone_client, pws, fare_site):
    pws.run_json("watch", "check", "W")
    assert select_xpath(phone_client.get("/boards"), "//section//b/text()") == ["42"]


def test_search_completes_corrects_and_groups_results(phone_client, space, site, save_page):
    for name in ("Ice", "Roofs"):
        url = site.put(f"/{name}", build_article(name, "The albedo is high."))
        save_page(url, space.domains.add(name).id)
    assert phone_client.get("/completions", q="albe").json() == ["albedo"]
    assert "Did you mean “albedo”" in phone_client.get("/search", q="albdeo").text
    assert set(select_xpath(phone_client.get("/search", q="albedo"), "//h2/bdi/text()")) == {
        "Ice",
        "Roofs",
    }
    by_site = phone_client.get("/search", q="albedo", by="site")
    assert select_xpath(by_site, "//h2/bdi/text()") == ["127.0.0.1"]
    assert select_xpath(by_site, "//mark/text()") == ["albedo"] * 2
    assert "albedo" not in phone_client.get("/search").text
    phone_client.post("/searches", q="albedo")
    assert "albedo" in phone_client.get("/search").text


def test_long_page_list_is_paginated(phone_client, pws, tmp_path):
    (tmp_path / "l.txt").write_text("".join(f"https://a.invalid/{n}\n" for n in range(45)))
    pws.run_json("import", tmp_path / "l.txt", "--no-fetch")
    first_response, row_xpath = phone_client.get("/pages"), "//a[@class='row']/@href"
    [next_href] = select_xpath(first_response, "//p[@class='action-links']/a/@href")
    links = select_xpath(first_response, row_xpath) + select_xpath(
        phone_client.get("/pages" + next_href), row_xpath
    )
    assert len(links) == len(set(links)) == 45
    assert "no copy of this page" in phone_client.get(links[0]).text


def test_images_are_downscaled_and_unsaved_images_are_omitted(phone_client, illustrated_page):
    [image_url] = select_xpath(phone_client.get(f"/pages/{illustrated_page.page.id}"), "//img/@src")
    data = phone_client.get(image_url).content
    assert Image.open(BytesIO(data)).size == (720, 480)
    assert len(data) < illustrated_page.bytes / 5


def test_svg_is_served_with_sandbox_csp(phone_client, site, save_page):
    site.put("/d.svg", "<svg xmlns='http://www.w3.org/2000/svg'><script/></svg>", "image/svg+xml")
    saved_page = save_page(
        site.put(
            "/a",
            build_page(
                "A", *(f"{paragraph} <img src=/d.svg>" for paragraph in generate_paragraphs("A"))
            ),
        )
    )
    image_url = select_xpath(phone_client.get(f"/pages/{saved_page.id}"), "//img/@src")[0]
    assert phone_client.get(image_url).headers["Content-Security-Policy"].startswith("sandbox;")


def test_pdf_is_rendered_as_text(phone_client, site, save_page):
    saved_page = save_page(site.put("/a.pdf", build_pdf("Slack water at noon"), "application/pdf"))
    assert "Slack water at noon" in select_xpath(
        phone_client.get(f"/pages/{saved_page.id}"), "string(//main)"
    )


def test_page_response_supports_gzip_and_etag(phone_client, illustrated_page):
    first_response = phone_client.get(f"/pages/{illustrated_page.page.id}")
    assert first_response.headers["Content-Encoding"] == "gzip"
    conditional_response = phone_client.session.get(
        first_response.url, headers={"If-None-Match": first_response.headers["ETag"]}
    )
    assert conditional_response.status_code == 304


def test_invalid_requests_are_handled_without_side_effects(phone_client, space, illustrated_page):
    page_path = f"/pages/{illustrated_page.page.id}"
    for path in ("/pages/99", f"/pages/{10**30}", "/domains/9", "/boards/9", "/static/..%2fx"):
        assert phone_client.get(path).status_code == 404
    for path in (
        "/articles/9/picture",
        f"{page_path}/picture?src=file:///x",
        f"{page_path}/rating",
    ):
        assert phone_client.get(path).status_code in (404, 405)
    for path in ("/editions/9", "/keep?url=javascript:1", f"/keep?url={phone_client.origin}/"):
        assert phone_client.get(path).status_code == 400
    for path in (f"/pages?from={10**30}&order=x", "/pages?from=-4", "/search?by=x&q=%00%ff(%22"):
        assert phone_client.get(path).ok
    assert not select_xpath(phone_client.get("/search", q='"><img src=x> domain:none'), "//img")
    for value in ("11", "-1", "x", ""):
        assert phone_client.post(f"{page_path}/rating", value=value).status_code == 400
    assert phone_client.post("/keep", url="https://a.invalid", domain=10**30).status_code == 404
    assert space.pages.list_entries([illustrated_page.page.id])[0].rating is None


def test_20_concurrent_clients_all_succeed(phone_server, illustrated_page):
    page_path, token = f"/pages/{illustrated_page.page.id}", {"token": phone_server.token.get()}

    def send_requests(_number):
        paths = ["/", page_path, "/search?q=tides", "/pages", "/boards"]
        responses = [requests.get(phone_server.origin + path, token) for path in paths]
        responses.append(
            requests.post(f"{phone_server.origin}{page_path}/rating", {"value": 7}, params=token)
        )
        return all(responses)

    with ThreadPoolExecutor(20) as pool:
        assert all(pool.map(send_requests, range(20)))
