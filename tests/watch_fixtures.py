"""Fixtures for watches on a page that shows one fare."""

import pytest

FARE_PAGE = "<h1>Ferry</h1><dl><dt>Fare</dt><dd id=fare>{}</dd><dt>Boat</dt><dd>Puffin</dd></dl>"


class FareSite:
    def __init__(self, pws, site, name, query):
        self.site = site
        pws.run_json("site", "learn", name, self.set_fare(42) + query, "--value", "fare=#fare")

    def set_fare(self, fare, **headers):
        return self.site.put("/", FARE_PAGE.format(fare), headers=headers)

    def set_fares_by_query(self, fares):
        """Serve the entry of `fares` whose key is the URL's last query value, or HTTP 404."""

        def handle_request(request):
            fare = fares.get(request.path.rpartition("=")[2])
            request.send_reply(FARE_PAGE.format(fare), status=200 if fare else 404)

        self.site.add_route("/", handle_request)


@pytest.fixture
def create_fare_site(pws, create_site):
    """Return a factory of site descriptions whose `fare` field is 42."""
    return lambda name, query="": FareSite(pws, create_site(), name, query)


@pytest.fixture
def fare_site(pws, create_fare_site):
    """Create the site description "Ferry" and an unchecked watch "W" on it."""
    described_site = create_fare_site("Ferry")
    pws.run_json("watch", "add", "W", "--site", "Ferry")
    return described_site
