"""A demo seed-swap club with a login, sessions and CSRF tokens, which complicate replay."""

import secrets
import threading
from collections import deque
from collections.abc import Mapping
from copy import replace
from dataclasses import dataclass, field
from http import HTTPStatus

from pws_desktop.demo.http_messages import DemoRequest, DemoResponse
from pws_desktop.demo.paging import contains_all_words, get_results_page
from pws_desktop.demo.sites import DemoSite

# Not secret: the login page shows them.
_USER, _PASSWORD = "member", "practice"
_SESSION_COOKIE = "club_session"
_PAGE_SIZE = 5
# More than the number of forms that a user has open at once.
_MAX_TOKENS = 1000


class _CsrfTokens:
    def __init__(self) -> None:
        self._unused: deque[str] = deque(maxlen=_MAX_TOKENS)

    def create_token(self) -> str:
        self._unused.append(secrets.token_hex(16))
        return self._unused[-1]

    def consume_token(self, token: str) -> bool:
        if is_valid := token in self._unused:
            self._unused.remove(token)
        return is_valid


@dataclass(frozen=True, slots=True)
class _ClubSession:
    # The `sid` parameter of its links. It differs from the cookie, and is useless without it.
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    tokens: _CsrfTokens = field(default_factory=_CsrfTokens)
    # The posted search forms, keyed by the `search` parameter of their "Next" links.
    searches: dict[str, Mapping[str, str]] = field(default_factory=dict)


class ClubSite:
    def __init__(self, site: DemoSite) -> None:
        self._site = site
        self._offers = site.load_table("offers.csv")
        self._lock = threading.Lock()
        self._login_tokens = _CsrfTokens()
        self._sessions: dict[str, _ClubSession] = {}

    def expire_sessions(self) -> None:
        with self._lock:
            self._sessions.clear()

    def handle_request(self, request: DemoRequest) -> DemoResponse | None:
        if request.path not in ("/", "/login", "/logout", "/search", "/results"):
            return None
        with self._lock:
            if request.path == "/login":
                return self._log_in(request)
            cookie = request.cookies.get(_SESSION_COOKIE, "")
            session = self._sessions.get(cookie)
            # The home page requires only the cookie, so that a member can return to it.
            if session and request.path == "/":
                return DemoResponse.from_template(self._site, request, "home.html", sid=session.id)
            if session is None or request.query.get("sid") != session.id:
                return DemoResponse.create_redirect("/login")
            if request.path == "/logout":
                del self._sessions[cookie]
                return DemoResponse.create_redirect("/login")
            return self._handle_search(request, session)

    def _log_in(self, request: DemoRequest) -> DemoResponse:
        problem = ""
        if request.method == "POST":
            if not self._login_tokens.consume_token(request.form.get("token", "")):
                problem = "token"
            elif (request.form.get("user"), request.form.get("password")) != (_USER, _PASSWORD):
                problem = "password"
            else:
                cookie = secrets.token_hex(16)
                self._sessions[cookie] = session = _ClubSession()
                set_cookie = f"{_SESSION_COOKIE}={cookie}; Path=/; HttpOnly; SameSite=Lax"
                return DemoResponse.create_redirect(
                    f"/?sid={session.id}", {"Set-Cookie": set_cookie}
                )
        credentials = {"user": _USER, "password": _PASSWORD}
        return self._render_form(request, "login.html", self._login_tokens, problem, **credentials)

    def _handle_search(self, request: DemoRequest, session: _ClubSession) -> DemoResponse:
        key, problem = request.query.get("search", ""), ""
        if request.method == "POST":
            if session.tokens.consume_token(request.form.get("token", "")):
                key = secrets.token_hex(4)
                session.searches[key] = request.form
            else:
                key, problem = "", "token"
        form, page = session.searches.get(key, {}), None
        if form:
            matching_offers = [
                offer
                for offer in self._offers
                if contains_all_words(f"{offer['variety']} {offer['plant']}", form.get("plant", ""))
                and form.get("region") in (None, offer["region"])
                and (offer["organic"] or "organic" not in form)
            ]
            query = {**request.query, "search": key}
            page = get_results_page(matching_offers, _PAGE_SIZE, "/results", query)
        values = {"sid": session.id, "form": form, "page": page}
        return self._render_form(request, "search.html", session.tokens, problem, **values)

    def _render_form(
        self,
        request: DemoRequest,
        template: str,
        tokens: _CsrfTokens,
        problem: str,
        **values: object,
    ) -> DemoResponse:
        token = tokens.create_token()
        response = DemoResponse.from_template(
            self._site, request, template, token=token, problem=problem, **values
        )
        return replace(response, status=HTTPStatus.FORBIDDEN) if problem == "token" else response
