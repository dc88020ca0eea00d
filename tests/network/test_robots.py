import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from pws_desktop.core.errors import ErrorCode
from pws_desktop.models.http import RequestPurpose

PAGE = RequestPurpose.PAGE
RULES = "\ufeffUser-agent: *\nDisallow: /docs/\nAllow: /docs/public/\nDisallow: /*.pdf$\n"


def test_allow_rules_and_wildcards_apply(client, site):
    site.put("/robots.txt", RULES)
    client.get(site.put("/docs/public/a"), PAGE)
    assert client.get_error(site.put("/a.pdf"), PAGE).code is ErrorCode.ROBOTS
    assert site.requested_paths == ["/robots.txt", "/docs/public/a"]


def test_product_user_agent_rules_override_wildcard_rules(client, site):
    site.put("/robots.txt", "User-agent: *\nAllow: /\nUser-agent: PersonalWebSpace\nDisallow: /")
    assert client.get_error(site.origin, PAGE).code is ErrorCode.ROBOTS


def test_each_redirect_uses_robots_txt_of_its_origin(client, site, create_site):
    other_site = create_site()
    client.grant_origins(other_site.origin)
    other_site.add_redirect("/robots.txt", other_site.put("/rules", RULES))
    assert (
        client.get_error(site.add_redirect("/docs/a", other_site.put("/docs/a")), PAGE).code
        is ErrorCode.ROBOTS
    )
    assert other_site.requested_paths == ["/robots.txt", "/rules"]


@pytest.mark.parametrize("purpose", [RequestPurpose.ASSET, RequestPurpose.API])
def test_only_page_requests_fetch_robots_txt(client, site, purpose):
    client.get(site.put("/"), purpose)
    assert site.requested_paths == ["/"]


def test_concurrent_threads_share_one_robots_fetch(client, site):
    site.add_route("/robots.txt", lambda request: (time.sleep(0.1), request.send_reply(RULES)))
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(client.get, [site.origin] * 6, [PAGE] * 6))
    assert site.requested_paths.count("/robots.txt") == 1


def test_expired_rules_are_fetched_again(create_client, site):
    client = create_client(robots_ttl=0.02)
    client.get(site.put("/a.pdf"), PAGE)
    site.put("/robots.txt", RULES)
    time.sleep(0.05)
    assert client.get_error(site.put("/a.pdf"), PAGE).code is ErrorCode.ROBOTS


@pytest.mark.parametrize("status", [302, 403, 404])
def test_missing_or_looping_robots_txt_allows_everything(client, site, status):
    site.put("/robots.txt", RULES, status=status, headers={"Location": "/robots.txt"})
    assert client.get(site.put("/a.pdf"), PAGE).status == 200


def test_server_error_temporarily_disallows_everything(create_client, site):
    client = create_client(robots_error_ttl=0.3)
    site.put("/robots.txt", status=500)
    client.get_error(site.put("/"), PAGE)
    site.put("/robots.txt")
    assert client.get_error(site.origin, PAGE).detail == "robots.txt: HTTP 500"
    time.sleep(0.35)
    assert client.get(site.origin, PAGE).status == 200


def test_connection_error_is_not_cached(client, site):
    site.is_stopped = True
    assert client.get_error(site.put("/"), PAGE).code is ErrorCode.CONNECTION
    site.is_stopped = False
    assert client.get(site.origin, PAGE).status == 200


def test_oversized_file_is_parsed_up_to_last_complete_line(create_client, site):
    prefix = "User-agent: *\nDisallow: /a\nDisallow: /"
    site.put("/robots.txt", prefix + "private\n" + "#" * 500_000)
    client = create_client(max_robots_bytes=len(prefix))
    assert client.get_error(site.put("/a"), PAGE).code is ErrorCode.ROBOTS
    assert client.get(site.put("/b"), PAGE).status == 200
