"""Find the pages and watches whose content may come from behind a login.

It is derived from versions, descriptions and cookies, so it also holds for spaces of format 1.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from pws_desktop.core.url import Url
from pws_desktop.models.http import Cookie
from pws_desktop.models.site_descriptions import SiteDescription
from pws_desktop.models.watches import WatchSourceKind
from pws_desktop.scraping.known_secrets import load_descriptions
from pws_desktop.scraping.logins import LoginStore
from pws_desktop.storage.store import Store

_LOGIN_COOKIE_NAME = re.compile(r"sess|auth|token|log(ged|in)|sid|jwt|user|member", re.IGNORECASE)
# Load balancers, bot filters and CSRF protection set these for every visitor.
_ANONYMOUS_COOKIE_NAME = re.compile(
    r"^(_*cf|awsalb|ak_bmsc|bm_|incap_|visid_|arraffinity|bigip)|[cx]srf", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class LoginContent:
    store: Store
    logins: LoginStore

    def find_page_ids(self) -> set[int]:
        """Return the pages captured in the window, and those that a logged-in description lists."""
        public_names = self._find_public_description_names()
        feed_ids = [
            feed.id
            for feed in self.store.feeds.list_all()
            if feed.site and feed.site not in public_names
        ]
        return {
            *self.store.page_versions.find_captured_page_ids(),
            *self.store.feeds.list_page_ids(feed_ids),
        }

    def find_public_watch_ids(self) -> set[int]:
        """Return the watches that use no login, directly or through another watch."""
        public_names = self._find_public_description_names()
        watches = {
            watch_id: watch
            for watch_id, watch in self.store.watches.list_for_user(None).items()
            if all(
                s.kind is not WatchSourceKind.SITE or s.name in public_names for s in watch.sources
            )
        }
        while dependent_ids := [
            watch_id
            for watch_id, watch in watches.items()
            if not watch.input_watch_ids | watch.rule_watch_ids <= watches.keys()
        ]:
            for watch_id in dependent_ids:
                del watches[watch_id]
        return set(watches)

    def find_login_domains(self) -> set[str]:
        """Return the domains for which a login cookie or a login step is stored."""
        return self._find_login_domains(load_descriptions(self.store))

    def _find_login_domains(self, descriptions: dict[str, SiteDescription]) -> set[str]:
        login_domains = {
            c.domain.lstrip(".") for c in self.logins.load_cookies() if _is_login_cookie(c)
        }
        for description in descriptions.values():
            if any(step.is_login for step in description.steps):
                login_domains |= _get_hosts(description)
        return login_domains

    def _find_public_description_names(self) -> set[str]:
        """Descriptions share cookies with each other and the window, so a login is a host's."""
        descriptions = load_descriptions(self.store)
        login_domains = self._find_login_domains(descriptions)
        return {
            name
            for name, description in descriptions.items()
            if not any(is_in_domains(host, login_domains) for host in _get_hosts(description))
        }


def _get_hosts(description: SiteDescription) -> set[str]:
    urls = [description.final_url, *(step.url for step in description.steps)]
    return {Url.parse(url).host for url in urls if url}


def is_in_domains(host: str, domains: Iterable[str]) -> bool:
    return any(f".{host}".endswith(f".{domain}") for domain in domains)


def _is_login_cookie(cookie: Cookie) -> bool:
    is_suspect = cookie.http_only or _LOGIN_COOKIE_NAME.search(cookie.name) is not None
    return is_suspect and not _ANONYMOUS_COOKIE_NAME.search(cookie.name)
