import pytest

from pws_desktop.core.url import Url


def test_urls_compare_by_normalized_form():
    typed, normalized = Url.parse("http://EXAMPLE.org"), Url.parse("http://example.org/")
    assert (typed == normalized, typed != normalized) == (True, False)
    assert len({typed, normalized, Url.parse("http://example.org/other")}) == 2


@pytest.mark.parametrize(
    "host",
    [
        *("nas", "printer.lan", "x.internal", "router.home.arpa", "tv.local.", "app.localhost."),
        *("10.0.0.1", "224.0.0.1", "[64:ff9b::7f00:1]", "[fec0::1]"),
    ],
)
def test_private_names_and_addresses_are_local(host):
    assert Url.parse(f"http://{host}/").is_local


@pytest.mark.parametrize("host", ["example.org", "lan.example.org", "11.1.1.1", "[2a00::1]"])
def test_public_names_and_addresses_are_not_local(host):
    assert not Url.parse(f"http://{host}/").is_local
