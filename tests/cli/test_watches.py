import csv
import random
import subprocess
import threading
import time
from copy import replace

import pytest

from pws_desktop.models.locations import UserLocation
from tests.watch_fixtures import FARE_PAGE


def check_watch(pws, name="W", exit_code=0):
    return pws.run_json("watch", "check", name, exit_code=exit_code)[0]


def fetch_fare(pws, name="W"):
    return check_watch(pws, name)["fields"]["fare"]["value"]


def get_alert_kinds(pws):
    return [alert["kind"] for alert in pws.run_json("alert", "list")]


def test_blank_page_between_equal_values_raises_no_alert(pws, fare_site):
    expected_fields = {"fare": {"state": "found", "value": "42", "number": 42}}
    assert check_watch(pws) == {
        "watch": "W",
        "fields": expected_fields,
        "alerts": [],
        "problem": None,
    }
    pws("board", "add", "B")
    fare_site.site.put("/", "")
    blank = check_watch(pws, exit_code=1)
    assert (blank["fields"], blank["alerts"]) == ({"fare": {"state": "failed", "value": None}}, [])
    [tile] = pws.run_json("board", "tile", "B", "--watch", "W")
    assert (tile["health"], tile["fields"]) == ("stale", {"fare": [{"fare": "42"}]})
    assert "blank" in tile["problem"]
    fare_site.set_fare(42)
    assert check_watch(pws) == {
        "watch": "W",
        "fields": expected_fields,
        "alerts": [],
        "problem": None,
    }
    assert get_alert_kinds(pws) == []


def test_new_rows_rule_ignores_reordered_and_returning_rows(pws, site):
    def serve_rows(letters):
        return site.put("/", "<ul>" + "".join(f"<li>{letter}</li>" for letter in letters) + "</ul>")

    pws.run_json("site", "learn", "S", serve_rows("ABC"), "--list", "rows=li")
    pws.run_json("watch", "add", "W", "--site", "S", "--when", "new-rows")
    alerts = [
        serve_rows(rows) and check_watch(pws)["alerts"] for rows in ("ABC", "CAB", "DCA", "BDC")
    ]
    assert list(map(len, alerts)) == [0, 0, 1, 0]
    assert alerts[2][0].endswith("D")


def test_each_outage_raises_one_alert(pws, fare_site):
    for outage_count in (1, 2):
        fare_site.set_fare(42)
        check_watch(pws)
        fare_site.site.put("/", status=404)
        assert not any(check_watch(pws, exit_code=1)["alerts"] for _ in range(5))
        assert get_alert_kinds(pws) == ["broken"] * outage_count


def test_empty_field_is_accepted_on_third_consecutive_check(pws, fare_site):
    check_watch(pws)
    fare_site.set_fare("")
    assert [len(check_watch(pws, exit_code=exit_code)["alerts"]) for exit_code in (1, 1, 0, 0)] == [
        0,
        0,
        1,
        0,
    ]


def test_fallback_to_next_source_raises_no_alert(pws, fare_site, create_fare_site):
    create_fare_site("Other").set_fare(43)
    pws.run_json("watch", "edit", "W", "--site", "Ferry", "--site", "Other")
    assert fetch_fare(pws) == "42"
    fare_site.site.put("/", status=404)
    assert fetch_fare(pws) == "43"
    fare_site.set_fare(42)
    assert (fetch_fare(pws), get_alert_kinds(pws)) == ("42", [])


def test_fastest_strategy_does_not_wait_for_slow_source(pws, fare_site, create_fare_site):
    create_fare_site("Other").set_fare(43)
    release_event = threading.Event()
    fare_site.site.add_route(
        "/", lambda request: release_event.wait(20) and request.send_reply(FARE_PAGE.format(42))
    )
    pws.run_json("watch", "edit", "W", "--site", "Ferry", "--site", "Other", "--mission", "fastest")
    assert fetch_fare(pws) == "43"
    release_event.set()


def test_freshest_strategy_uses_last_modified_header(pws, fare_site, create_fare_site):
    create_fare_site("Other").set_fare(43, **{"Last-Modified": "Tue, 02 Jan 2024 00:00:00 GMT"})
    pws.run_json(
        "watch", "edit", "W", "--site", "Ferry", "--site", "Other", "--mission", "freshest"
    )
    for day, expected in ((1, "43"), (3, "42")):
        fare_site.set_fare(42, **{"Last-Modified": f"0{day} Jan 2024 00:00:00 GMT"})
        assert fetch_fare(pws) == expected


def test_adding_source_preserves_inputs(pws, create_fare_site):
    create_fare_site("Ferry", "?to=Oban").set_fares_by_query({"Oban": 1, "Mull": 2})
    create_fare_site("Other")
    pws.run_json("watch", "add", "W", "--site", "Ferry", "--input", "to=Mull")
    pws.run_json("watch", "edit", "W", "--site", "Ferry", "--site", "Other")
    assert fetch_fare(pws) == "2"


@pytest.fixture
def location_watch(pws, space, create_fare_site):
    """Add a watch "W" whose input is the user's town, which is set to Oban."""
    fare_site = create_fare_site("Ferry", "?from=Oban")
    fare_site.set_fares_by_query(fares := {"Oban": 1, "Mull": 2})
    pws.run_json("watch", "add", "W", "--site", "Ferry", "--place", "from=town")
    assert "town is not set" in check_watch(pws, exit_code=1)["problem"]
    space.location.save(UserLocation("Oban"))
    assert fetch_fare(pws) == "1"
    return fare_site, fares


def test_town_change_resets_baseline_and_country_change_does_not(pws, space, location_watch):
    space.location.save(UserLocation("Mull"))
    assert (fetch_fare(pws), get_alert_kinds(pws)) == ("2", [])
    space.location.save(UserLocation("Mull", country="UK"))
    location_watch[1]["Mull"] = 3
    assert (fetch_fare(pws), get_alert_kinds(pws)) == ("3", ["change"])


def test_location_change_during_check_raises_no_alert(pws, space, location_watch):
    fare_site, fares = location_watch

    def handle_request(request):
        space.location.save(UserLocation("Mull"))
        request.send_reply(FARE_PAGE.format(1) + "<p>Welcome</p>")

    fare_site.site.add_route("/", handle_request)
    check_watch(pws)
    fare_site.set_fares_by_query(fares)
    assert (fetch_fare(pws), get_alert_kinds(pws)) == ("2", [])


def test_watch_tracks_site_rename_and_recovers_after_site_deletion(pws, space, fare_site):
    check_watch(pws)
    site = space.sites.get_by_name("Ferry")
    renamed = replace(site, description=replace(site.description, name="Boat"))
    space.sites.save(renamed, replaces="Ferry")
    assert fetch_fare(pws) == "42"
    pws("site", "remove", "Boat")
    assert "no site description named “Boat”" in check_watch(pws, exit_code=1)["problem"]
    assert pws.run_json("watch", "edit", "W", "--paused")[0]["paused"]
    space.sites.save(renamed)
    assert (fetch_fare(pws), get_alert_kinds(pws)) == ("42", [])


def test_rule_with_missing_field_reports_error(pws, fare_site):
    pws.run_json("watch", "edit", "W", "--when", "fare < 40")
    pws.run_json("site", "learn", "Ferry", fare_site.set_fare(30), "--value", "cost=#fare")
    assert "“fare”" in check_watch(pws, exit_code=1)["problem"]
    pws.run_json("watch", "edit", "W", "--when", "cost < 40")
    assert len(check_watch(pws)["alerts"]) == 1


def test_rule_can_reference_another_watch(pws, fare_site, create_fare_site):
    other_site = create_fare_site("Other")
    pws.run_json("watch", "add", "X", "--site", "Other", "--when", "fare < 40 and W.fare > 50")
    for first_fare, second_fare, alert_count in (
        (42, 42, 0),
        (42, 30, 0),
        (60, 30, 1),
        (61, 29, 1),
    ):
        fare_site.set_fare(first_fare)
        other_site.set_fare(second_fare)
        pws.run_json("watch", "check")
        assert [alert["watch"] for alert in pws.run_json("alert", "list")].count("X") == alert_count
    assert "depends on" in pws("watch", "remove", "W").stderr


@pytest.mark.parametrize(
    ("max_age", "expected_seconds"), [(0, 3600), (5, 900), (7200, 7200), (10**8, 86400)]
)
def test_check_interval_is_max_age_clamped_to_bounds(pws, fare_site, max_age, expected_seconds):
    fare_site.set_fare(42, **{"Cache-Control": f"max-age={max_age}"})
    check_watch(pws)
    assert pws.run_json("watch", "list")[0]["seconds"] == expected_seconds
    assert pws.run_json("watch", "edit", "W", "--every", "20m")[0]["seconds"] == 1200
    assert pws.run_json("watch", "edit", "W", "--every", "auto")[0]["seconds"] == expected_seconds


def test_suspend_or_clock_rewind_triggers_one_check(space, clock, run_jobs, fare_site):
    clock.advance(minutes=1)
    for hours, check_count in ((0, 1), (0.5, 0), (72, 1), (0, 0), (-48, 1), (0, 0), (1, 1)):
        clock.advance(hours=hours)
        fare_site.site.requests.clear()
        run_jobs()
        assert fare_site.site.requested_paths.count("/") == check_count, hours


def test_history_csv_lists_each_change_once_and_escapes_formulas(pws, fare_site, tmp_path):
    for value in (42, 42, -3, 0, "=1+cmd"):
        fare_site.set_fare(value)
        check_watch(pws)
    pws("watch", "history", "W", "--out", tmp_path / "h.csv")
    rows = list(csv.DictReader((tmp_path / "h.csv").read_text("utf-8-sig").splitlines()))
    assert [row["number"] for row in rows[:3]] == ["42", "-3", "0"]
    assert [row["text"] for row in rows[3:]] == ["'=1+cmd"]


@pytest.mark.parametrize(
    ("flags", "expected_message"),
    [
        (("W", "--site", "Ferry"), "already a watch"),
        (("X", "--site", "Nope"), "no site description"),
        (("X", "--site", "Ferry", "--when", "cost < 3"), "fare"),
        (("X", "--site", "Ferry", "--input", "to=Mull"), "“to”"),
        (("X", "--site", "Ferry", "--every", "5s"), "period"),
        (("X", "--search", " "), "needs some words"),
        (("X", "--search", "kelp", "--input", "to=Mull"), "no inputs"),
    ],
)
def test_invalid_watch_is_rejected(pws, fare_site, flags, expected_message):
    result = pws("watch", "add", *flags)
    assert result.exit_code
    assert expected_message in result.stderr
    assert len(pws.run_json("watch", "list")) == 1


@pytest.mark.parametrize("command", [("watch", "check"), ("run", "--until-idle")])
def test_change_alert_is_delivered_by_mail_and_webhook(
    pws, fare_site, webhook_receiver, create_mail_server, command
):
    mail_server = create_mail_server()
    pws.run_json("mail", "set", "127.0.0.1", "--port", mail_server.port, "--to", "me@example.org")
    pws.run_json("webhook", "set", webhook_receiver.address)
    check_watch(pws)
    fare_site.set_fare(39)
    pws.run_json("watch", "edit", "W", "--mail", "--webhook")
    assert [pws(*command).exit_code for _ in range(2)] == [0, 0]
    [message], [(_headers, payload)] = mail_server.messages, webhook_receiver.posts
    assert "39" in message.get_body(["plain"]).get_content()
    assert "42" in payload["message"]
    assert "39" in payload["message"]


def test_kill_between_check_and_delivery_leaves_one_alert(pws, fare_site, webhook_receiver, site):
    pws.run_json("webhook", "set", webhook_receiver.address)
    pws.run_json("watch", "edit", "W", "--webhook")
    check_watch(pws)
    fare_site.set_fare(39)
    [(path, original_handler)] = site.routes.items()
    site.routes[path] = lambda request: (process.kill(), setattr(request, "close_connection", True))
    with subprocess.Popen(
        pws.build_command("watch", "check"), stdout=subprocess.DEVNULL
    ) as process:
        assert process.wait(60) != 0
    site.routes[path] = original_handler
    assert (pws("run", "--until-idle").exit_code, check_watch(pws)["alerts"]) == (0, [])
    assert (get_alert_kinds(pws), len(webhook_receiver.posts)) == (["change"], 1)


def test_kills_at_random_times_leave_one_alert_per_change(pws, fare_site):
    check_watch(pws)
    rng, request_event = random.Random(1), threading.Event()
    for change in range(1, 6):
        page = FARE_PAGE.format(change)
        fare_site.site.add_route(
            "/", lambda request, page=page: (request.send_reply(page), request_event.set())
        )
        request_event.clear()
        with subprocess.Popen(
            pws.build_command("watch", "check"), stdout=subprocess.DEVNULL
        ) as process:
            assert request_event.wait(60)
            time.sleep(rng.random() ** 2 * 0.3)
            process.kill()
        check_watch(pws)
        assert get_alert_kinds(pws) == ["change"] * change
