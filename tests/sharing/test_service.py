import threading

import pytest

from pws_desktop.core.url import Url
from pws_desktop.models.interests import TopicKey, TopicKind
from pws_desktop.sharing.clustering import (
    SIMILARITY_THRESHOLD,
    compute_similarities,
    match_interests,
)
from pws_desktop.sharing.urls import to_shareable_url
from tests.sharing_fixtures import FOOTER, KEYWORDS, STORIES

SKY_TITLES = {"Comets", "Galaxies", "Moons", "Nebulae"}


def get_suggested_titles(space):
    return {suggestion.title for suggestion in space.suggestions.list_suggestions()}


def get_page_id(space, name):
    return space.pages.require_by_url(Url.parse(f"https://news.test/{name}")).id


@pytest.fixture
def shared_domain(space, add_liked_domain):
    domain = add_liked_domain(space, "sky")
    space.sharing.share_domain(domain.id)
    return domain


def test_only_similar_user_gets_suggestions_in_small_space(pws, site):
    for topic, stories in STORIES.items():
        pws("reader", "add", topic)
        pws("--reader", topic, "domain", "add", "Mine", "--keywords", ",".join(KEYWORDS[topic]))
        for name, text in stories.items():
            site.put(f"/{name}", f"<title>{name}</title><p>{text} {FOOTER}</p>")
        urls = [f"{site.origin}/{name}" for name in stories]
        pws("settings", "--delay", 0)
        pws.run_json("--reader", topic, "add", *urls, "--domain", "Mine")
        for url in urls[:3]:
            pws.run_json("--reader", topic, "rate", url, 8)
    pws("domain", "add", "Stars", "--keywords", "telescopes, planets")
    assert pws.run_json("suggestions") == []
    pws.run_json("--reader", "sky", "domain", "share", "Mine", "--preview")
    assert pws.run_json("suggestions") == []
    for topic in STORIES:
        pws.run_json("--reader", topic, "domain", "share", "Mine")
    suggestions = pws.run_json("suggestions")
    assert {page["title"] for page in suggestions} == {"comets", "galaxies", "moons"}
    assert (suggestions[0]["for"], suggestions[0]["readers"], suggestions[0]["rating"]) == (
        "Stars",
        ["sky"],
        None,
    )
    assert all(pws.run_json("--reader", topic, "suggestions") == [] for topic in STORIES)

    [page] = pws.run_json("suggestions", "--accept", suggestions[0]["url"])
    assert page["domains"] == ["Stars"]
    pws.run_json("suggestions", "--dismiss", suggestions[1]["url"])
    assert [page["url"] for page in pws.run_json("suggestions")] == [suggestions[2]["url"]]
    assert "not among" in pws("suggestions", "--accept", suggestions[1]["url"]).stderr
    pws.run_json("suggestions", "--restore", suggestions[1]["url"])
    assert suggestions[1]["title"] in pws("suggestions").stdout
    pws.run_json("--reader", "sky", "domain", "unshare", "Mine")
    assert pws.run_json("suggestions") == []


def test_pages_known_to_user_are_not_suggested(
    shared_domain, create_user_services, add_liked_domain
):
    other_user = create_user_services("other")
    add_liked_domain(other_user, "sky", page_names=["comets"])
    assert get_suggested_titles(other_user) == SKY_TITLES - {"Comets"}
    other_user.pages.record_visit(get_page_id(other_user, "moons"))
    other_user.ratings.rate_pages([get_page_id(other_user, "nebulae")], 5)
    assert get_suggested_titles(other_user) == {"Galaxies"}


def test_user_without_domains_gets_suggestions_from_profile(shared_domain, create_user_services):
    other_user = create_user_services("other")
    assert get_suggested_titles(other_user) == set()
    other_user.ratings.rate_pages([get_page_id(other_user, "comets")], 9)
    assert get_suggested_titles(other_user) == SKY_TITLES - {"Comets"}
    assert {suggestion.domain_id for suggestion in other_user.suggestions.list_suggestions()} == {
        None
    }


def test_disliked_domain_gets_no_suggestions(shared_domain, create_user_services, add_liked_domain):
    other_user = create_user_services("other")
    domain = add_liked_domain(other_user, "sky", page_names=[])
    other_user.ratings.rate_topics({TopicKey(TopicKind.DOMAIN, str(domain.id)): 1})
    assert get_suggested_titles(other_user) == set()


def test_suggestions_are_ranked_per_recipient(shared_domain, create_user_services):
    for word in ("Moons", "Galaxies"):
        other_user = create_user_services(word)
        other_user.domains.add("Mine", ("telescope", word))
        assert other_user.suggestions.list_suggestions()[0].title == word


def test_removed_domain_or_user_shares_nothing(
    space, shared_domain, create_user_services, add_liked_domain
):
    other_user = create_user_services("other")
    add_liked_domain(other_user, "sky", page_names=[])
    removed = space.domains.remove(shared_domain.id)
    assert get_suggested_titles(other_user) == set()
    space.domains.restore_domains(removed)
    assert get_suggested_titles(other_user) == SKY_TITLES
    space.users.remove(space.user_id)
    assert get_suggested_titles(other_user) == set()


def test_authenticated_page_is_not_shared(space, shared_domain):
    url = Url.parse("https://news.test/comets")
    archive = (
        'Content-Type: multipart/related; boundary="b"\r\n\r\n--b\r\nContent-Type: text/html\r\n'
        f"Content-Location: {url}\r\n\r\n"
        "<title>Members</title><p>Clandestine comet.</p>\r\n--b--\r\n"
    )
    space.settings.update(offline=True)
    space.save_service.save_capture(url, archive.encode(), shared_domain.id, threading.Event())
    [preview] = space.sharing.build_previews(shared_domain.id)
    assert preview.withheld == ((url.href, "login"),)
    assert "clandestine" not in preview.shared_domain.terms
    assert {page.title for page in preview.shared_domain.pages} == SKY_TITLES - {"Comets"}


def test_accepting_fetches_page_without_granting_private_origin(
    space, site, add_liked_domain, create_user_services, run_jobs
):
    space.sharing.share_domain(add_liked_domain(space, "sky", site.origin).id)
    other_user = create_user_services("other")
    domain = add_liked_domain(other_user, "sky", page_names=[])
    first = other_user.suggestions.list_suggestions()[0]
    acceptance = other_user.suggestions.accept_suggestions([first])
    run_jobs(acceptance.job_id)
    assert other_user.pages.require_by_url(first.url).error.code == "private_origin"
    assert site.requested_paths == []

    other_user.suggestions.undo_acceptance(acceptance)
    assert get_suggested_titles(other_user) == SKY_TITLES
    assert domain.id not in space.pages.require_by_url(first.url).domain_ids

    space.settings.allow_origins([first.url])
    site.put(first.url.path, "<title>Kept</title><p>A telescope.</p>")
    run_jobs(other_user.suggestions.accept_suggestions([first]).job_id)
    assert other_user.pages.require_by_url(first.url).version.title == "Kept"


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/a?id=7&PHPSESSID=abc&utm_source=x#part", "/a?id=7"),
        ("/a;jsessionid=ABC?id=7", "/a?id=7"),
        ("/a?sid=1&access_token=2&p=3", "/a?p=3"),
        ("/(S(abc123))/a?X-Amz-Signature=9", "/a"),
        ("/#/story?id=3&token=abc", "/#/story?id=3"),
        ("/a?s=0123456789abcdef0123&t=eyJhbGci.e30.x", "/a"),
        ("/a?s=comets&author=7&code=FR", "/a?s=comets&author=7&code=FR"),
    ],
)
def test_shared_url_has_credentials_and_tracking_removed(path, expected):
    assert (
        to_shareable_url(Url.parse("https://news.test" + path)).href
        == "https://news.test" + expected
    )


def test_boilerplate_terms_do_not_match_different_topics():
    boilerplate = dict.fromkeys(FOOTER.split(), 12)
    assert match_interests([{"telescope": 20, **boilerplate}], [{"bread": 20, **boilerplate}]) == []
    assert match_interests(
        [{"telescope": 20, **boilerplate}], [{"stars": 20, "telescopes": 5, **boilerplate}]
    )


def test_cluster_match_includes_weakly_similar_member():
    common = dict.fromkeys(["orbit", "planet", "moon"], 10)
    similar, dissimilar, own = (
        {**common, "telescope": 15},
        {**common, "telescope": 2},
        {"telescope": 20},
    )
    assert compute_similarities([dissimilar], [own])[0, 0] < SIMILARITY_THRESHOLD
    assert match_interests([dissimilar], [own]) == []
    assert {
        match.shared_index for match in match_interests([dissimilar, similar, {"flour": 9}], [own])
    } == {0, 1}
