"""A fallback does not pass as success."""

import sqlite3
import threading
from contextlib import closing

import keyring
import pytest

from pws_desktop.app import Space
from pws_desktop.core.errors import ItemError, PwsError
from pws_desktop.core.url import Url
from pws_desktop.crawler.sitemaps import fetch_sitemap_urls
from pws_desktop.models.http import NetworkPolicy
from pws_desktop.network.http_client import HttpClient


def test_locked_keyring_is_reported_and_login_is_not_called_forgotten(
    space, site, monkeypatch, caplog
):
    def refuse_access(*_arguments):
        raise keyring.errors.KeyringLocked("The collection is locked")

    monkeypatch.setattr(keyring, "get_password", refuse_access)
    assert space.credentials.get(site.origin) is None
    assert "The collection is locked" in caplog.text
    with pytest.raises(PwsError, match="still be in the keyring"):
        space.credentials.delete_login(Url.parse(site.origin))


def test_sitemap_is_not_taken_as_empty_while_offline(site):
    http_client = HttpClient(lambda: NetworkPolicy(offline=True))
    with closing(http_client), pytest.raises(ItemError, match="offline"):
        fetch_sitemap_urls(http_client, Url.parse(site.origin), 10, 0, threading.Event())


def test_article_of_damaged_copy_is_reported(sample_space, create_sample_cli, caplog):
    directory = create_sample_cli().directory
    with closing(sqlite3.connect(directory / "space.db", autocommit=True)) as connection:
        connection.execute("UPDATE blob SET data = x'00'")
    with Space(directory) as space:
        space.article_cache.get_page_article(
            space.pages.require_by_url(Url.parse(sample_space.page_url)).id, threading.Event()
        )
    assert "Only the summary of “Tides” is used. A saved copy is damaged." in caplog.text
