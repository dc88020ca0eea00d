import secrets
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.scraping.recording_driver import run_and_get_rows


def parse_query_params(request):
    return dict(parse_qsl(urlsplit(request.path).query))


def build_form(action="/find", extra_html="", name="q"):
    return (
        f"<main><form action='{action}'>{extra_html}<input name={name}><button>Go</button></form>"
    )


def build_results(word):
    items = "".join(f"<li>{word} {number}</li>" for number in range(3) if word)
    return f"<h1>Results</h1><ul id=found>{items}</ul>"


def build_expected_rows(word):
    return [[f"{word} {number}"] for number in range(3)]


@pytest.fixture
def record_description(space, site, start_recording):
    """Return a function that records the form, runs it and returns its direct request."""

    def record_and_run():
        start_recording(site.origin).submit(q="kelp").pick_field("li").save("Find")
        assert run_and_get_rows(space, "Find") == build_expected_rows("kelp")
        return space.sites.get_by_name("Find").direct_request

    site.add_route(
        "/find",
        lambda request: request.send_reply(build_results(parse_query_params(request).get("q"))),
    )
    return record_and_run


def test_direct_request_is_used_until_verification_is_one_week_old(
    space, demo_server, quotes_description, clock
):
    run_and_get_rows(space, "Quotes")
    demo_server.requests.clear()
    assert run_and_get_rows(space, "Quotes", symbol="LOAF")[0][0] == "LOAF"
    assert demo_server.requests == [("GET", "quotes", "/quote")]
    clock.advance(days=8)
    run_and_get_rows(space, "Quotes")
    assert ("GET", "quotes", "/lookup") in demo_server.requests


@pytest.mark.parametrize("status", [200, 404, 500])
def test_replay_falls_back_to_steps_when_direct_request_fails(
    space, site, record_description, status
):
    site.put("/", build_form())
    assert record_description()
    site.add_route("/new", site.routes["/find"])
    site.put("/find", build_results(""), status=status)
    site.put("/", build_form("/new"))
    assert run_and_get_rows(space, "Find", q="dulse") == build_expected_rows("dulse")
    assert space.sites.get_by_name("Find").direct_request is None
    run_and_get_rows(space, "Find")
    assert space.sites.get_by_name("Find").direct_request.url.endswith("/new")


def test_empty_search_result_preserves_direct_request(space, site, record_description):
    site.put("/", build_form())
    direct_request = record_description()
    assert run_and_get_rows(space, "Find", q="") == []
    assert space.sites.get_by_name("Find").direct_request == direct_request


def test_site_requiring_cookie_gets_no_direct_request(site, record_description):
    def handle_search(request):
        request.send_reply(
            build_results(
                parse_query_params(request)["q"] if request.headers["Cookie"] else "sample"
            )
        )

    site.put("/", build_form(), headers={"Set-Cookie": "visit=1"})
    site.add_route("/find", handle_search)
    assert record_description() is None


def test_site_with_session_id_in_url_gets_no_direct_request(site, record_description):
    def handle_home(request):
        path = f"/{secrets.token_hex(8)}/find"
        site.add_route(path, site.routes["/find"])
        request.send_reply(build_form(path))

    site.add_route("/", handle_home)
    assert record_description() is None


@pytest.mark.parametrize(
    ("name", "generate_token"), [("t", secrets.token_hex), ("token", lambda: "today")]
)
def test_form_with_hidden_token_gets_no_direct_request(
    site, record_description, name, generate_token
):
    site.add_route(
        "/",
        lambda r: r.send_reply(
            build_form(extra_html=f"<input type=hidden name={name} value={generate_token()}>")
        ),
    )
    assert record_description() is None


def test_direct_request_is_not_used_when_earlier_form_input_differs(space, site, start_recording):
    def handle_models(request):
        make = parse_query_params(request)["make"]
        hidden = {"make": make, "shelf": make.upper()}
        inputs_html = "".join(f"<input type=hidden name={n} value={v}>" for n, v in hidden.items())
        request.send_reply(build_form(extra_html=inputs_html))

    site.add_route("/models", handle_models)
    site.add_route(
        "/find",
        lambda r: r.send_reply(build_results("{shelf} {q}".format(**parse_query_params(r)))),
    )
    recorder = (
        start_recording(site.put("/", build_form("/models", name="make")))
        .submit(make="ford")
        .submit(q="van")
    )
    recorder.pick_field("li").save("Cars")
    run_and_get_rows(space, "Cars")
    site.requests.clear()
    assert (run_and_get_rows(space, "Cars", q="bus"), len(site.requests)) == (
        build_expected_rows("FORD bus"),
        1,
    )
    assert run_and_get_rows(space, "Cars", make="audi") == build_expected_rows("AUDI van")
