"""Detect that a single-request page is unchanged without parsing it."""

import re
from copy import replace
from hashlib import sha256

import msgspec

from pws_desktop import __version__
from pws_desktop.core.progress import Progress
from pws_desktop.core.url import Url
from pws_desktop.locators.json_nodes import is_json
from pws_desktop.locators.regions import find_field_region
from pws_desktop.models.fields import FieldState
from pws_desktop.models.http import NetworkPolicy, Response
from pws_desktop.models.site_descriptions import ScrapeResult, Site
from pws_desktop.network.cookies import create_cookie_jar
from pws_desktop.network.http_client import HttpClient
from pws_desktop.scraping.replay.drivers import HttpDriver, LoadedPage, parse_response
from pws_desktop.scraping.replay.extraction import get_extracted_elements
from pws_desktop.scraping.replay.fingerprint import DigitSpan, find_digit_spans, mask_body
from pws_desktop.scraping.replay.session import ScrapeSession

# The pattern starts at the hyphen: a case-insensitive first letter is seven times slower.
_HTTP_EQUIV = re.compile(r"-(?<=http-)equiv=[^>]*>?", re.IGNORECASE)


def is_single_request(site: Site) -> bool:
    description = site.description
    has_more_pages = description.max_pages > 1 or any(
        field.detail_of for field in description.fields
    )
    return site.needs_browser is False and len(description.steps) == 1 and not has_more_pages


class ResponseFingerprint(msgspec.Struct, frozen=True, array_like=True):
    """Digests of a request and its response. Last-Modified is too coarse to be used."""

    request_digest: str
    body_digest: str = ""
    etag: str = ""
    spans: tuple[DigitSpan, ...] = ()
    masked_digest: str = ""

    @classmethod
    def from_text(cls, text: str, site: Site, url: Url) -> ResponseFingerprint:
        request_digest = _hash_parts(msgspec.json.encode((__version__, site.description, url.href)))
        return (
            msgspec.json.decode(text, type=cls) if request_digest in text else cls(request_digest)
        )

    @property
    def text(self) -> str:
        return msgspec.json.encode(self).decode()

    @property
    def conditional_headers(self) -> dict[str, str]:
        return {"If-None-Match": self.etag} if self.etag else {}

    def match_response(self, response: Response) -> ResponseFingerprint | None:
        """Return the fingerprint of `response` if its fields are unchanged, else None."""
        if response.status == 304:
            return self if self.etag else None
        if response.error or not self.body_digest:
            return None
        updated = self.with_response(response, self.spans, self.masked_digest)
        is_same = updated.body_digest == self.body_digest or (
            self.masked_digest and self.masked_digest == _hash_masked_body(response, self.spans)
        )
        return updated if is_same else None

    def with_response(
        self, response: Response, spans: tuple[DigitSpan, ...], masked_digest: str
    ) -> ResponseFingerprint:
        body_digest, etag = (
            _hash_response(response, response.body),
            response.headers.get("etag", ""),
        )
        return ResponseFingerprint(self.request_digest, body_digest, etag, spans, masked_digest)


def scrape_response(
    site: Site, response: Response, fingerprint: ResponseFingerprint
) -> tuple[ScrapeResult, str]:
    """Extract the fields from `response` and fingerprint it. Runs in a worker process.

    Only the http-equiv tags of the HTML are returned, since transferring all of it is slow.
    """
    progress, page = Progress(), parse_response(response)
    offline_driver = HttpDriver(
        HttpClient(lambda: NetworkPolicy(offline=True)),
        create_cookie_jar([]),
        progress.cancel_event,
    )
    session = ScrapeSession(site, offline_driver, lambda _origin: None, progress)
    scrape_result = session.run([{}], lambda runner, _values: runner.set_page(page))
    if page_info := scrape_result.page:
        tags = "".join(
            f"<meta http{attributes}" for attributes in _HTTP_EQUIV.findall(page_info.html)
        )
        scrape_result = replace(scrape_result, page=replace(page_info, html=tags))
    spans = _find_field_spans(scrape_result, page, response.body)
    return scrape_result, fingerprint.with_response(
        response, spans, _hash_masked_body(response, spans) if spans else ""
    ).text


def _find_field_spans(
    scrape_result: ScrapeResult, page: LoadedPage, body: bytes
) -> tuple[DigitSpan, ...]:
    """Return () unless all fields were found: a healed locator depends on the whole page."""
    tree, results = page.tree, scrape_result.field_results
    if is_json(tree) or not all(
        result.state is FieldState.FOUND and result.rows for result in results
    ):
        return ()
    regions = {
        find_field_region(
            tree, field_result.field.locator, get_extracted_elements(tree)[field_result.field.name]
        )
        for field_result in results
    }
    return tuple(find_digit_spans(body, page.encoding, tree, sorted(regions)))


def _hash_masked_body(response: Response, spans: tuple[DigitSpan, ...]) -> str:
    return _hash_response(response, *mask_body(response.body, spans))


def _hash_response(response: Response, *parts: bytes) -> str:
    """Include the URL and content type, since both affect how `parts` are parsed."""
    return _hash_parts(msgspec.json.encode((response.url.href, response.content_type)), *parts)


def _hash_parts(*parts: bytes) -> str:
    digest = sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()[:24]
