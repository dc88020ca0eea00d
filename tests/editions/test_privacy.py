"""What must not leave the computer: keys in URLs, and content from behind a login."""

import json
import re
import threading
from copy import replace
from datetime import time

import pytest

from pws_desktop.core.progress import Progress
from pws_desktop.core.url import Url
from pws_desktop.editions.cluster.client import ClusterResult
from pws_desktop.editions.cluster.exporter import export_editions
from pws_desktop.models.alerts import AlertChannel
from pws_desktop.models.editions import EditionFormat, EditionSettings
from pws_desktop.models.feeds import SubscriptionOptions
from pws_desktop.models.http import Cookie
from pws_desktop.models.mail import MailAccount
from pws_desktop.models.site_descriptions import InputType, SiteInput, SiteStep, StepType
from pws_desktop.models.watches import Watch, WatchSource, WatchSourceKind
from pws_desktop.scraping.serialization import serialize_site
from tests.sample_pages import build_article

PATH_KEY, QUERY_KEY = "9f86d081884c7d659a2feaa0c55ad015", "k7Qz9XbT2mW4pL8vN3cR6yH1"
LINK_KEY = "Zp4Lq8Wn2Xc6Vb0Mk3Jh7"
ANY_KEY = re.compile(f"{PATH_KEY}|{QUERY_KEY}|{LINK_KEY}|hunter2|swordfish")


@pytest.fixture
def mail_server(space, create_mail_server):
    server = create_mail_server()
    space.mailer.set_account(MailAccount("127.0.0.1", "reader@example.org", server.port))
    return server


def get_mail_text(message):
    parts = (part for part in message.walk() if part.get_content_maintype() == "text")
    return "\n".join([message["Subject"], *(part.get_content() for part in parts)])


@pytest.fixture
def deliver(space, clock, run_jobs, mail_server, tmp_path):
    """Return the text of today's edition as mailed, as filed, and as given to a cluster."""

    class RecordingCluster:
        def render(self, run):
            self.text = repr(run)
            return ClusterResult()

    def deliver_edition():
        output_directory, cluster = tmp_path / "delivered", RecordingCluster()
        output_directory.mkdir()
        watch_ids = tuple(space.watches.get_all())
        space.edition_settings.save(
            EditionSettings(25, time(0), True, str(output_directory), EditionFormat.HTML, watch_ids)
        )
        run_jobs()
        [path], editions = output_directory.iterdir(), [space.edition_settings.get_latest_edition()]
        homes, paths = [space.location.get()], [tmp_path / "cluster.html"]
        export_editions(
            cluster, space.edition_exporter, editions, homes, paths, EditionFormat.HTML, Progress()
        )
        return [get_mail_text(mail_server.messages[-1]), path.read_text(), cluster.text]

    return deliver_edition


@pytest.fixture
def public_story(save_page, create_site):
    return save_page(create_site().put("/", build_article("Albedo")))


@pytest.fixture
def keyed_watch(pws, site):
    """A watch with keys in its URL, its links and its values, which has raised an alert."""

    def publish(fare):
        link = f"<a href='/book?seat=4&zz={LINK_KEY}'>{fare} for hunter2 at https://a.test/?jwt=swordfish</a>"
        html = f"<h1>Ferry</h1><p id=fare>{link}</p><div id=box><p>Book</p>{link}</div>"
        return site.put(f"/{PATH_KEY}/fares", html)

    url = f"{publish('Cheap')}?city=Oslo&pass=hunter2&zz={QUERY_KEY}#appid=swordfish"
    pws.run_json("site", "learn", "Ferry", url, "--value", "fare=#fare a", "--clip", "box=#box")
    pws.run_json("watch", "add", "W", "--site", "Ferry", "--when", "changed")
    pws.run_json("watch", "check", "W")
    publish("Costly")
    pws.run_json("watch", "check", "W")


def test_alert_by_webhook_and_mail_has_no_key(
    keyed_watch, space, webhook_receiver, mail_server, run_jobs, clock
):
    space.webhook.set_url(webhook_receiver.address)
    [alert] = space.inbox.list_alerts()
    assert ANY_KEY.search(alert.url)
    with space._store.write():
        error_line = f"Cannot reach {alert.url}"
        space._store.alerts.add(
            replace(alert, created_at=clock(), lines=(*alert.lines, error_line)), set(AlertChannel)
        )
    run_jobs()
    [(_headers, payload)], [message] = webhook_receiver.posts, mail_server.messages
    for text in (json.dumps(payload), get_mail_text(message)):
        assert "Costly" in text
        assert "city=Oslo" in text
        assert not ANY_KEY.search(text)


def test_board_and_description_exports_have_no_key(keyed_watch, space, pws, tmp_path):
    space.board_renderer.export_board(space.boards.build_default_board(), tmp_path / "board.html")
    pws.run_json("site", "export", "Ferry", tmp_path / "site.json")
    for name, expected in [("board.html", "/book?seat=4"), ("site.json", "city=Oslo")]:
        text = (tmp_path / name).read_text()
        assert expected in text
        assert not ANY_KEY.search(text)
    pws.run_json("site", "import", tmp_path / "site.json")


def test_edition_has_no_key_from_watch_page_or_feed(keyed_watch, space, site, save_page, deliver):
    save_page(site.put("/story", build_article("Albedo")) + f"?id=7&zz={LINK_KEY}")
    item = "<item><title>Linkless</title><description>The dam opens.</description></item>"
    feed_url = site.put("/feed", f"<rss><channel>{item}</channel></rss>", "text/xml")
    space.feeds.add(
        Url.parse(f"{feed_url}?app_key=swordfish"), SubscriptionOptions(), threading.Event()
    )
    texts = deliver()
    for output_format in (EditionFormat.TEXT, EditionFormat.XML, EditionFormat.HTML):
        data = space.edition_exporter.render(
            space.edition_settings.get_latest_edition(), output_format, Progress()
        )
        texts.append(data.decode())
    for text in texts:
        assert all(expected in text for expected in ("Costly", "/story?id=7", "Linkless"))
        assert not ANY_KEY.search(text)


def test_shared_pages_have_no_key(space, site, save_page):
    domain = space.domains.add("Ice")
    for number, path in enumerate([f"/{PATH_KEY}", f"/a?id=7&appid=swordfish&zz={QUERY_KEY}"]):
        site.put(path.partition("?")[0], build_article(f"Albedo {number}"))
        space.ratings.rate_pages([save_page(site.origin + path, domain.id).id], 9)
    [preview] = space.sharing.build_previews(domain.id)
    assert [page.url for page in preview.shared_domain.pages] == [f"{site.origin}/a?id=7"]
    assert len(preview.withheld) == 1


@pytest.mark.parametrize("source", ["captured", "imported"])
def test_delivered_edition_omits_page_from_login(
    space, site, save_page, public_story, deliver, source
):
    page = save_page(site.put("/inbox", build_article("Payslip")))
    with space._store.write():
        space._store.database.execute_sql(
            "UPDATE page_version SET source = ? WHERE page_id = ?", [source, page.id]
        )
    if source == "captured":
        watch_id = space.watches.save(
            Watch("Found", (WatchSource(WatchSourceKind.SEARCH, "payslip"),))
        ).id
        space.watch_checker.check_watch(watch_id, Progress())
    for text in deliver():
        assert "Albedo" in text
        assert "payslip" not in text.lower()
        assert "from behind a login" in text
    assert b"Payslip" in space.edition_exporter.render(
        space.edition_settings.get_latest_edition(), EditionFormat.TEXT, Progress()
    )


def add_login_step(space, site):
    """Store a second description that logs in to `site`."""
    stored = space.sites.get_by_name("Bank")
    login = SiteStep(
        StepType.SUBMIT, site.origin, inputs=(SiteInput("pw", "pw", InputType.PASSWORD),)
    )
    description = replace(
        stored.description, name="Login", steps=(*stored.description.steps, login)
    )
    with space._store.write():
        space._store.site_descriptions.put(
            "Login", serialize_site(replace(stored, description=description))
        )


def add_login_cookie(space, _site):
    space.credentials.update_cookies([Cookie("account", "1", "127.0.0.1", http_only=True)])


@pytest.mark.parametrize("log_in", [add_login_step, add_login_cookie])
def test_delivered_edition_omits_watch_from_login(space, pws, site, public_story, deliver, log_in):
    url = site.put("/", "<h1>Bank</h1><p id=balance>Solvent</p>")
    pws.run_json("site", "learn", "Bank", url, "--value", "balance=#balance")
    pws.run_json("watch", "add", "W", "--site", "Bank", "--when", "changed")
    pws.run_json("watch", "check", "W")
    site.put("/", "<h1>Bank</h1><p id=balance>Overdrawn</p>")
    pws.run_json("watch", "check", "W")
    log_in(space, site)
    for text in deliver():
        assert "Albedo" in text
        assert not re.search("Solvent|Overdrawn", text)
    edition = space.edition_settings.get_latest_edition()
    assert (len(edition.alerts), len(edition.tiles)) == (1, 1)


def test_pages_listed_by_logged_in_description_are_not_delivered_or_shared(
    space, pws, site, public_story, run_jobs, deliver
):
    links = [site.put(f"/{number}", build_article(f"Payslip {number}")) for number in range(3)]
    items = "".join(f"<li><a href='{link}'>Payslip {link[-1]}</a></li>" for link in links)
    url = site.put("/", f"<h1>Bank</h1><ul>{items}</ul>")
    pws.run_json("site", "learn", "Bank", url, "--list", "slips=li a")
    # The command's grant reaches this space only once its cached policy expires.
    space.settings.allow_origins([Url.parse(url)])
    space.feeds.add_site("Bank", SubscriptionOptions(), Progress())
    run_jobs()
    add_login_step(space, site)
    for text in deliver():
        assert "Albedo" in text
        assert "Payslip" not in text
    domain = space.domains.add("Money")
    space.ratings.rate_pages([space.pages.require_by_url(Url.parse(links[0])).id], 9)
    space.save_service.save_untrusted_urls([Url.parse(links[0])], domain.id)
    [preview] = space.sharing.build_previews(domain.id)
    assert (preview.shared_domain.pages, len(preview.withheld)) == ((), 1)
