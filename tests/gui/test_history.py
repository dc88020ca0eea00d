"""Back and forward navigation."""

from tests.sample_pages import build_article, build_page, generate_paragraphs


def test_back_to_saved_page_restores_scroll_position(site, save_page, open_app):
    save_page(
        site.put(
            "/long", build_page("Long", *generate_paragraphs("long", 40), "<a href='/next'>On</a>")
        )
    )
    save_page(site.put("/next", build_article("Next", "The sequel")))
    app = open_app()
    app.open_page("Long")
    app.click_element("a", "On")
    app.wait_for_text("The sequel")
    app.trigger_action("back")
    app.wait_until(lambda: app.evaluate_js("document.title == 'Long' && scrollY > 1000"))
