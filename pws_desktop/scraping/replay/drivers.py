"""Navigation back ends: plain HTTP, and a remotely controlled browser."""

import re
import secrets
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from http.cookiejar import CookieJar
from typing import Any, Protocol
from urllib.parse import quote, urlencode

from pws_desktop.core.browser_protocol import BrowserCommandChannel
from pws_desktop.core.errors import ErrorCode, ErrorInfo, ItemError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.locators.dom.tree import PageTree
from pws_desktop.markup.encoding import decode_body
from pws_desktop.markup.entities import unescape_html
from pws_desktop.markup.json_tree import render_json_page
from pws_desktop.markup.text_extraction import detect_document_type
from pws_desktop.models.http import Request, RequestPurpose, Response
from pws_desktop.models.page_versions import DocumentType, Resource
from pws_desktop.models.site_descriptions import DirectRequest, PageInfo
from pws_desktop.network.http_client import HttpClient
from pws_desktop.scraping.replay.element_lookup import is_next_label
from pws_desktop.scraping.replay.forms import (
    FormControl,
    FormData,
    HtmlForm,
    get_control_caption,
    is_post_button,
)
from pws_desktop.text.sanitization import sanitize_line

# The attribute that numbers the elements of a browser's DOM snapshot.
NODE_ID_ATTRIBUTE = "data-pws-n"
# Chromium's error for a request that the request interceptor blocked.
_BLOCKED_REQUEST_ERROR = "net::ERR_ACCESS_DENIED"
_CACHE_HEADERS = ("cache-control", "etag", "last-modified")


@dataclass(frozen=True, slots=True)
class LoadedPage:
    """A page that a driver has loaded. `error_info` is set for an HTTP error page."""

    tree: PageTree
    html: str
    encoding: str = "utf-8"
    error_info: ErrorInfo | None = None
    # Only the response's cache and validator headers.
    headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def page_info(self) -> PageInfo:
        title_elements = (
            element for element, tag in enumerate(self.tree.tags) if tag in ("title", "h1")
        )
        titles = (re.sub("<[^>]*>", "", self.tree.get_html(element)) for element in title_elements)
        title = sanitize_line(unescape_html(next(titles, "")), 80)
        return PageInfo(self.tree.url, title, self.html, self.headers)


def parse_response(response: Response) -> LoadedPage:
    """Parse `response` as a page. JSON is rendered as an HTML tree."""
    resource = Resource(response.url, response.content_type, response.body)
    # JSON is always UTF-8, even if HTML inside its strings declares another charset.
    charset = "; charset=utf-8" if resource.mime_type.endswith("json") else ""
    content_type = response.content_type + charset
    encoding, html = decode_body(content_type, response.body)
    if response.error is None:
        if json_html := render_json_page(resource.mime_type, html, response.url):
            html = json_html
        elif detect_document_type(resource) is not DocumentType.HTML:
            raise ItemError(ErrorCode.UNSUPPORTED_TYPE, resource.mime_type)
    headers = {name: response.headers[name] for name in _CACHE_HEADERS if name in response.headers}
    return LoadedPage(PageTree(html, response.url), html, encoding, response.error, headers)


class Driver(Protocol):
    """The navigation operations that a step runner needs."""

    def open_url(self, url: Url) -> LoadedPage: ...

    def click_element(self, page: LoadedPage, element: int) -> LoadedPage: ...

    def set_control(self, page: LoadedPage, control: FormControl, value: str) -> LoadedPage: ...

    def submit_form(
        self,
        page: LoadedPage,
        form: HtmlForm,
        values: Mapping[FormControl, str],
        button: int | None,
    ) -> LoadedPage: ...

    def poll_page(self) -> LoadedPage | None:
        """Return the page after a short delay, or None if it can no longer change."""


class HttpDriver:
    """Navigates with plain HTTP. `last_form` is the last form request that it sent."""

    def __init__(
        self, http_client: HttpClient, jar: CookieJar, cancel_event: threading.Event
    ) -> None:
        self._http_client, self._jar, self._cancel_event = http_client, jar, cancel_event
        self.last_form: DirectRequest | None = None

    def open_url(self, url: Url) -> LoadedPage:
        return self._fetch_page(url, {}, None)

    def click_element(self, page: LoadedPage, element: int) -> LoadedPage:
        if (url := page.tree.get_cell(element).link) is None:
            raise ItemError(ErrorCode.NEEDS_BROWSER)
        return self._fetch_page(url, _build_referer_header(page, url), None)

    def set_control(self, page: LoadedPage, control: FormControl, value: str) -> LoadedPage:
        raise ItemError(ErrorCode.NEEDS_BROWSER)

    def submit_form(
        self,
        page: LoadedPage,
        form: HtmlForm,
        values: Mapping[FormControl, str],
        button: int | None,
    ) -> LoadedPage:
        if form.action is None:
            raise ItemError(ErrorCode.NEEDS_BROWSER)
        pairs, encoding = (
            form.build_form_data(values),
            _get_form_encoding(form.encoding or page.encoding),
        )
        request = DirectRequest(form.action.without_fragment, form.is_post, encoding, tuple(pairs))
        self.last_form = None if form.is_multipart else request
        headers = _build_referer_header(page, form.action) | (
            {"Origin": page.tree.url.origin} if form.is_post else {}
        )
        if form.is_post and form.is_multipart:
            content_type, body = _encode_multipart(pairs, encoding)
            return self._fetch_page(form.action, {**headers, "Content-Type": content_type}, body)
        return self.send_request(request, headers)

    def send_request(self, request: DirectRequest, headers: Mapping[str, str]) -> LoadedPage:
        encoded = urlencode(
            request.constants, encoding=request.encoding, errors="xmlcharrefreplace"
        )
        if not request.is_post:
            return self._fetch_page(
                Url.parse(f"{request.url.partition('?')[0]}?{encoded}"), headers, None
            )
        headers = {**headers, "Content-Type": "application/x-www-form-urlencoded"}
        return self._fetch_page(Url.parse(request.url), headers, encoded.encode())

    def poll_page(self) -> LoadedPage | None:
        return None

    def _fetch_page(self, url: Url, headers: Mapping[str, str], body: bytes | None) -> LoadedPage:
        request = Request(url, RequestPurpose.REPLAY, headers, body, self._jar)
        return parse_response(self._http_client.get(request, self._cancel_event))


class BrowserDriver:
    """Unless `can_interact`, clicks only "Next", since any click can trigger a POST."""

    # Each poll takes half a second.
    _MAX_POLLS = 10

    def __init__(self, channel: BrowserCommandChannel, *, can_interact: bool) -> None:
        self._channel, self._can_interact = channel, can_interact
        self._poll_count = 0

    def open_url(self, url: Url) -> LoadedPage:
        return self._execute_command({"do": "open", "url": url.href})

    def click_element(self, page: LoadedPage, element: int) -> LoadedPage:
        tree = page.tree
        is_pagination = is_next_label(get_control_caption(tree, element)) and not is_post_button(
            tree, element
        )
        if self._can_interact or is_pagination:
            return self._execute_command({"do": "click", "mark": get_node_id(tree, element)})
        if (url := tree.get_link_url(element)) is None:
            raise ItemError(ErrorCode.UNAPPROVED)
        return self.open_url(url)

    def set_control(self, page: LoadedPage, control: FormControl, value: str) -> LoadedPage:
        return self._execute_command(
            {"do": "fill", "values": [_build_fill_entry(page, control, value)]}
        )

    def submit_form(
        self,
        page: LoadedPage,
        form: HtmlForm,
        values: Mapping[FormControl, str],
        button: int | None,
    ) -> LoadedPage:
        return self._execute_command(
            {
                "do": "fill",
                "values": [
                    _build_fill_entry(page, control, value) for control, value in values.items()
                ],
                "form": get_node_id(page.tree, form.element),
                "mark": None if button is None else get_node_id(page.tree, button),
            }
        )

    def poll_page(self) -> LoadedPage | None:
        poll_count = self._poll_count + 1
        page = self._execute_command({"do": "look"}) if poll_count <= self._MAX_POLLS else None
        self._poll_count = poll_count
        return page

    def _execute_command(self, command: Mapping[str, Any]) -> LoadedPage:
        self._poll_count = 0
        reply = self._channel(command)
        url = Url.try_parse(reply.get("url", ""))
        if reply.get("error") == _BLOCKED_REQUEST_ERROR:
            raise ItemError(ErrorCode.PRIVATE_ORIGIN)
        if reply.get("error") or url is None:
            raise ItemError(
                ErrorCode.CONNECTION, sanitize_line(reply.get("error") or _("no page came"))
            )
        response = Response(url, int(reply.get("status") or 200), {}, b"")
        raw = None if response.error else reply.get("raw")
        html = (raw and render_json_page(raw["mime"], raw["text"], url)) or reply["html"]
        return LoadedPage(PageTree(html, url), html, error_info=response.error)


def get_node_id(tree: PageTree, element: int) -> int:
    return int(tree.get_attribute(element, NODE_ID_ATTRIBUTE) or 0)


def find_by_node_id(tree: PageTree, node_id: int) -> int | None:
    return next(iter(tree.select_elements(f'[{NODE_ID_ATTRIBUTE}="{int(node_id)}"]')), None)


def _build_fill_entry(page: LoadedPage, control: FormControl, value: str) -> dict[str, object]:
    return {"mark": get_node_id(page.tree, control.element), "value": value}


def _build_referer_header(page: LoadedPage, target: Url) -> dict[str, str]:
    """Send a Referer to the same origin only: forms check it, other sites must not see it."""
    url = page.tree.url
    return {"Referer": url.without_fragment} if url.origin == target.origin else {}


def _get_form_encoding(name: str) -> str:
    """Return `name`, or UTF-8 if it is unknown or not ASCII-compatible (UTF-16)."""
    try:
        return name if "a=1".encode(name) == b"a=1" else "utf-8"
    except LookupError, UnicodeError:
        return "utf-8"


def _encode_multipart(pairs: FormData, encoding: str) -> tuple[str, bytes]:
    boundary = secrets.token_hex(16)
    head = f'--{boundary}\r\nContent-Disposition: form-data; name="'
    parts = (f'{head}{quote(name, "[] $:")}"\r\n\r\n{value}\r\n' for name, value in pairs)
    body = f"{''.join(parts)}--{boundary}--\r\n".encode(encoding, "xmlcharrefreplace")
    return f"multipart/form-data; boundary={boundary}", body
