import secrets

import pytest

from pws_desktop.core.errors import ErrorCode
from pws_desktop.models.fields import FieldShape
from pws_desktop.models.site_descriptions import Credentials
from pws_desktop.scraping.logins import LoginStore, get_login_variable_name
from tests.scraping.recording_driver import run_and_get_rows, run_description

LOGIN_REQUEST = ("POST", "club", "/login")
MEMBER_LOGIN = Credentials("member", "practice")


def test_descriptions_share_login_session_across_processes(
    pws, demo_server, seeds_description, start_club_recording, system_keyring
):
    start_club_recording().pick_field("h1").save("Greeting")
    demo_server.requests.clear()
    assert pws("site", "login", "Seeds", stdin="member\npractice\n").exit_code == 0
    assert "Tomato" in pws("site", "run", "Seeds").stdout
    assert "Welcome back" in pws("site", "run", "Greeting").stdout
    assert demo_server.requests.count(LOGIN_REQUEST) == 1
    demo_server.expire_sessions()
    assert "Bean" in pws("site", "run", "Seeds", "--input", "plant=bean").stdout
    assert demo_server.requests.count(LOGIN_REQUEST) == 2
    pws("site", "logout", "Greeting")
    assert (pws("site", "run", "Seeds").exit_code, system_keyring) == (1, {})


def test_login_falls_back_to_environment_variable_without_keyring(
    pws, demo_server, seeds_description, monkeypatch
):
    variable = "PWS_LOGIN_CLUB_LOCALHOST"
    assert variable in pws("site", "run", "Seeds").stderr
    assert variable in pws("site", "login", "Seeds", stdin="member\npractice\n").stderr
    monkeypatch.setenv(variable, "member:practice")
    pws.run_json("site", "run", "Seeds")
    monkeypatch.delenv(variable)
    pws.run_json("site", "run", "Seeds")
    assert pws.run_json("site", "list")[0]["flattened"] is False


def test_similar_hosts_have_distinct_login_variables():
    assert get_login_variable_name("https://my-bank.test") != get_login_variable_name(
        "https://my.bank.test"
    )


def test_empty_password_is_not_stored(pws, seeds_description, system_keyring):
    assert (pws("site", "login", "Seeds").exit_code, system_keyring) == (1, {})


def test_rejected_password_is_tried_once_and_reported(space, demo_server, seeds_description):
    space.credentials.put(demo_server.get_url("club").origin, Credentials("member", "wrong"))
    demo_server.requests.clear()
    failure = run_description(space, "Seeds").failure
    assert (failure.step_number, failure.error.code) == (2, ErrorCode.LOGIN_REQUIRED)
    assert "refused" in str(failure)
    assert demo_server.requests.count(LOGIN_REQUEST) == 1


def test_replay_survives_redesign_with_expired_session(space, demo_server, seeds_description):
    space.credentials.put(demo_server.get_url("club").origin, MEMBER_LOGIN)
    before = run_and_get_rows(space, "Seeds", region="North", plant="")
    demo_server.is_redesigned = True
    demo_server.expire_sessions()
    assert run_and_get_rows(space, "Seeds", region="North", plant="") == before != []


@pytest.mark.parametrize("status", [200, 401, 403])
def test_login_page_is_distinguished_from_redesign(space, site, start_recording, status):
    start_recording(site.put("/", "<h1>Account</h1><p>Balance: <b id=sum>12</b>")).pick_field(
        "b"
    ).save("Bank")
    site.put("/", "<h1>Sign in</h1><form><input type=password></form>", status=status)
    assert run_description(space, "Bank").failure.error.code is ErrorCode.LOGIN_REQUIRED
    site.put("/", "<h1>Our new look</h1><div>Everything has moved.</div>")
    redesigned = run_description(space, "Bank")
    assert (redesigned.failure, redesigned.is_healthy) == (None, False)


@pytest.fixture
def bank_sessions(space, site, start_recording, posted_forms):
    """Serve a site whose home page is the same with or without login; return its sessions."""
    sessions = set()
    form = "<main><form method=post><input name=u><input name=p type=password><button>In</button>"

    def handle_login(request):
        if request.command == "GET":
            return request.send_reply(form)
        sessions.add(cookie := f"s={secrets.token_hex(8)}")
        return request.send_reply(status=303, headers={"Location": "/", "Set-Cookie": cookie})

    def handle_account(request):
        is_authenticated = request.headers["Cookie"] in sessions
        request.send_reply("<p>Balance: <b id=sum>12</b>" if is_authenticated else form)

    site.put("/", "<a href=/account>Account</a>")
    site.add_route("/account", handle_account)
    recorder = start_recording(site.add_route("/login", handle_login)).submit(u="ann", p="hunter2")
    recorder.follow_link("a").pick_field("b", FieldShape.VALUE).save("Bank")
    space.credentials.put(site.origin, recorder.draft.logins[site.origin])
    return sessions


def test_session_expired_on_server_is_renewed(space, bank_sessions):
    assert run_and_get_rows(space, "Bank") == [["12"]]
    bank_sessions.clear()
    assert run_and_get_rows(space, "Bank") == [["12"]]


def test_password_is_not_sent_to_another_origin(
    space, site, create_site, bank_sessions, start_recording
):
    other_site = create_site()
    start_recording(other_site.put("/", "Hello"))
    other_site.requests.clear()
    inputs_html = "<input name=u><input name=p type=password>"
    site.put(
        "/login",
        f"<form method=post>{inputs_html}<button formaction={other_site.origin}>In</button>",
    )
    assert "another site" in str(run_description(space, "Bank").failure)
    assert not other_site.requests


def test_login_variable_is_not_used_for_local_host_with_same_variable_name(tmp_path, monkeypatch):
    monkeypatch.setenv("PWS_LOGIN_BANK_EXAMPLE", "member:secret")
    logins = LoginStore(tmp_path)
    assert logins.get("https://bank.example") is not None
    assert logins.get("http://bank_example") is None
