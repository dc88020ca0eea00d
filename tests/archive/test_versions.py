import pytest

from pws_desktop.core.url import Url
from pws_desktop.markup.content import Difference, compare_pages
from pws_desktop.models.page_versions import Resource
from tests.sample_pages import build_article

PRICE = "<aside>Price: {} EUR</aside>"
HEADLINES = "".join(f"<li><a href='/story/{{0}}/{index}'>Read</a></li>" for index in range(20))
CONTENT = {
    "aside": PRICE,
    "link targets": f"<ul>{HEADLINES}</ul>",
    "link texts": "<div class=sidebar><a href=/a>Team scores {}</a> <a href=/b>More</a></div>",
    "table": "<table><tr><td>Bid<td>{}</table>",
    "timetable": "<table><tr><td>Departure<td><span>10:{}</span></table>",
    "labelled time": "<aside>Doors open at <time>19:{}</time></aside>",
    "restaurant menu": "<div class=menu>Soup of the day, {} EUR</div>",
    "card footer": "<section>Kettle<footer>{} in stock</footer></section>",
    "header": "<header><a href=/>Shop</a> Gold is at {} today</header>",
    "comment": "<div id=comments><div class=comment>I counted {}</div></div>",
    "button": "<button>Buy for {} EUR</button>",
    "label": "<form><label>Size {}</label></form>",
    "option": "<select><option>Size {}</select>",
    "image": "<img src='/comic/{}.png'>",
    "unclosed nav": "<nav><a href=/>Home</a><main>Total: {}</main>",
    "class containing ad": "<div class='lead download has-ads'>Release {}</div>",
}
BOILERPLATE = {
    "advert": "<div class='ad-slot'><a href='/buy/{0}'>Save {0}%</a></div>",
    "advert in an aside": "<aside id=advertisement>Offer {}</aside>",
    "named clock": "<span id=clock>Monday 10:{}</span>",
    "bare clock": "<div>10:{}:07</div>",
    "clock line": "<p>Page generated at 10:{}:07 UTC</p>",
    "relative time": "<p>Posted {} minutes ago</p>",
    "nav": "<nav><a href='/{0}'>Section {0}</a></nav>",
    "menu": "<ul class=main-menu><li><a href='/{0}'>Section {0}</a></ul>",
    "footer": "<footer>Visitor {}</footer>",
}
MARKUP = {
    "script": "<script>nonce = {}</script>",
    "hidden input": "<form><input type=hidden value={}></form>",
    "attribute": "<p class='build-{}'>Text</p>",
    "parameters": "<a href='/a?id=1&utm_source={0}&PHPSESSID={0}'>Text</a>",
}


def build_page(fragment, value):
    return build_article("Tides").replace("</body>", fragment.format(value) + "</body>")


@pytest.mark.parametrize(
    ("fragment", "expected"),
    [
        pytest.param(fragment, expected, id=name)
        for fragments, expected in [
            (CONTENT, Difference.CONTENT),
            (BOILERPLATE, Difference.BOILERPLATE),
            (MARKUP, Difference.NONE),
        ]
        for name, fragment in fragments.items()
    ],
)
def test_compare_pages_classifies_change(fragment, expected):
    url = Url.parse("http://example.org/")
    old, new = (Resource(url, "text/html", build_page(fragment, n).encode()) for n in (15, 45))
    assert compare_pages(old, new) is expected


@pytest.mark.parametrize("command", ["refresh", "add"])
@pytest.mark.parametrize("name", ["aside", "link targets"])
def test_change_outside_main_text_creates_version(pws, site, tmp_path, command, name):
    url = site.put("/a", build_page(CONTENT[name], 1515))
    pws.run_json("add", url)
    site.put("/a", build_page(CONTENT[name], 4545))
    [record] = pws.run_json(command, url)
    assert (record["state"], record["versions"]) == ("fresh", 2)
    pws.run_json("export", "page", url, tmp_path / "copy.html")
    assert "4545" in (tmp_path / "copy.html").read_text()
    diff = pws("diff", url).stdout
    assert "1515" in diff
    assert "4545" in diff


@pytest.mark.parametrize("command", ["refresh", "add"])
def test_boilerplate_change_updates_copy_without_version(pws, site, tmp_path, command):
    fragment = "".join(BOILERPLATE.values()).replace("{}", "{0}")
    url = site.put("/a", build_page(fragment, 15))
    pws.run_json("add", url)
    site.put("/a", build_page(fragment, 45))
    assert pws.run_json(command, url)[0]["versions"] == 1
    pws.run_json("export", "page", url, tmp_path / "copy.html")
    assert "Visitor 45" in (tmp_path / "copy.html").read_text()
    assert pws("check").exit_code == 0
