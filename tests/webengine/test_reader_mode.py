from pws_desktop.models.page_versions import ViewMode
from tests.webengine.asset_pages import build_png

ARTICLE = """<!doctype html><title>How tidal turbines work | The Courier</title><base href="/news/">
<nav><a href="/sport">Sport</a></nav><article><h1>How tidal turbines work</h1>
<p>Tidal turbines turn slowly, and the <a href="currents">currents</a> that drive them are known
years ahead. The controller calls <code>feather()</code> whenever the flow is too strong.</p>
<figure><img src="spacer.gif" data-src="rotor.png"><figcaption>A rotor</figcaption></figure>
<p>Because water is eight hundred times as dense as air, a small rotor yields as much as a large
windmill does, although salt and weed make it far harder to keep in repair.</p>
<pre>if flow > limit:
    feather()</pre>
<p>Most of the cost lies in the boats and the divers, who can work only at slack water.</p>
</article><footer><p>Subscribe to our newsletter for more stories like this one.</p></footer>"""


def test_reader_mode_keeps_article_markup_and_strips_boilerplate(site, save_page, open_saved_page):
    site.put("/news/rotor.png", build_png("#123456"), "image/png")
    tab = open_saved_page(save_page(site.put("/tides", ARTICLE)), ViewMode.READING)
    tab.resize(640, 900)

    def get_texts(selector):
        return tab.evaluate_js(
            f"[...document.querySelectorAll('{selector}')].map(e => e.innerText)"
        )

    assert get_texts("h1") == ["How tidal turbines work"]
    assert get_texts("p > code") == ["feather()"]
    assert get_texts("pre") == ["if flow > limit:\n    feather()"]
    assert tab.evaluate_js("[...document.links].map(a => a.href)") == [
        f"{site.origin}/news/currents"
    ]
    assert "Subscribe" not in tab.get_text()
    tab.wait_for_colors({"picture": "#123456"})
