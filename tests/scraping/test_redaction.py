import pytest

from pws_desktop.scraping.redaction import Redactor, minimize_url, redact_url

KEY = "k7Qz9XbT2mW4pL8vN3cR6yH1"
ORIGIN = "https://api.test"


@pytest.mark.parametrize(
    "name",
    [
        *("apikey", "access_token", "x-api-key", "app_key", "subscription-key", "appid"),
        *("jwt", "pass", "Api%5FKey", "auth[token]"),
    ],
)
def test_redact_url_removes_parameter_by_name(name):
    assert redact_url(f"{ORIGIN}/a?{name}=swordfish&city=Oslo") == f"{ORIGIN}/a?city=Oslo"


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (f"/a?x=1&zz={KEY}", "/a?x=1"),
        ("/a?zz=0123456789abcdef", "/a"),
        ("/a?zz=123e4567-e89b-12d3-a456-426614174000", "/a"),
        ("/a?zz=k7Qz9XbT2m", "/a"),
        (f"/a?{KEY}", "/a"),
        ("/a?next=https%3A%2F%2Fb.test%2F%3Fapikey%3Dswordfish", "/a"),
        ("/a?next=https://me:swordfish@b.test/", "/a"),
        ("/a#access_token=swordfish", "/a"),
        (f"/a#{KEY}", "/a"),
        (f"/#/view/{KEY}?pass=x&tab=2", "/#/view/REDACTED?tab=2"),
        (f"/v6/{KEY}/latest", "/v6/REDACTED/latest"),
        (f"/feeds/{KEY}.xml", "/feeds/REDACTED"),
        ("/token/hunter2/a", "/token/REDACTED/a"),
        ("/apikey=swordfish/a", "/REDACTED/a"),
        ("/bot123456:AAbbccddee/getMe", "/REDACTED/getMe"),
        ("/a;jsessionid=AB/b", "/a/b"),
        ("/a?zz=k7Q…", "/a"),
    ],
)
def test_redact_url_removes_secret_by_value_or_position(path, expected):
    assert redact_url(ORIGIN + path) == ORIGIN + expected


@pytest.mark.parametrize(
    "path",
    [
        "/watch?v=dQw4w9WgXcQ&t=42",
        "/news/articles/c4gzl9v1k2po#comments",
        "/content/123e4567-e89b-12d3-a456-426614174000",
        "/article/dam-opens-in-may-9f86d081884c7d659a2feaa0c55ad015",
        "/a/b/commit/9f86d081884c7d659a2feaa0c55ad0159f86d081",
        "/wiki/Public-key_cryptography",
        "/forecast?latitude=52.5&hourly=temperature_2m,wind_speed_10m&start=2027-01-09",
        "/story?sid=12&sort_key=price&keywords=solar+panels&author=7",
    ],
)
def test_redact_url_keeps_public_identifiers(path):
    assert redact_url(ORIGIN + path) == ORIGIN + path


def test_minimize_url_keeps_only_content_parameters():
    assert minimize_url("https://me:pw@api.test/a?zz=swordfish&id=7#b") == f"{ORIGIN}/a?id=7"


def test_redact_text_handles_prose_relative_urls_escaped_html_and_known_secrets():
    text = (
        "Why? See (https://me:pw@a.test/?pass=x). Bad key hunter2 at /v1?jwt=x&p=2, "
        "href=&#34;https://a.test/?p=1&amp;amp;appid=x&#34;&gt; price"
    )
    assert Redactor.from_secrets(["hunter2", "price"]).redact_text(text) == (
        "Why? See (https://a.test/). Bad key REDACTED at /v1?p=2, "
        "href=&#34;https://a.test/?p=1&#34;&gt; price"
    )
