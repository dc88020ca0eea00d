from pws_desktop.storage.schema import PageVersionRow

RUBY = "<ruby>台<rt>たい</rt></ruby><ruby>風<rt>ふう</rt></ruby>が九州に"


def search_titles(pws, query):
    [record] = pws.run_json("search", query)
    return [result["title"] for result in record["results"]]


def test_outdated_text_is_extracted_again_without_new_version(
    space, site, save_page, pws, monkeypatch
):
    url = site.put("/storm", f"<title>Storm</title><p>{RUBY}</p>")
    with monkeypatch.context() as patch:
        # Without this step, readings stay in the text, as they did in format 1.
        patch.setattr("pws_desktop.markup.inline_text.detach_nodes", lambda nodes: None)
        page = save_page(url)
    store = space.shared.store
    assert "たい" in store.page_versions.get_text(page.version.id)
    with store.write():
        store.database.execute(PageVersionRow.update(has_outdated_text=True))
    assert space.shared.text_reextractor.process_pending()
    assert not space.shared.text_reextractor.process_pending()
    assert store.page_versions.get_text(page.version.id) == "台風が九州に"
    assert store.page_versions.list_for_page(page.id) == [page.version]
    assert search_titles(pws, '"台風が九州に"') == ["Storm"]
    pws.run_json("check")


def test_frameset_is_found_by_text_of_its_frame(site, pws):
    site.put("/text", "<p>The curlew returned to the estuary.</p>")
    url = site.put("/frames", '<title>Birds</title><frameset><frame src="/text"></frameset>')
    pws.run_json("add", url)
    assert search_titles(pws, "curlew") == ["Birds"]
