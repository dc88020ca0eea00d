"""The JSON file format of a user's shared domains."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct, field

from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.models.sharing import (
    MAX_SHARED_DOMAINS,
    MAX_SHARED_PAGES,
    MAX_SUMMARY_TERMS,
    MAX_TERM_WEIGHT,
    SharedDomain,
    SharedPage,
)
from pws_desktop.text.sanitization import sanitize_line
from pws_desktop.text.tokenizer import MAX_WORD_LENGTH

MAX_FILE_BYTES = 2_000_000
_FORMAT, _VERSION = "pws-shared-domains", 1


class _FileHeader(Struct, frozen=True):
    format: str = field(name="format", default="")
    version: int = field(name="version", default=0)


class _SharedDomainsFile(Struct, frozen=True):
    format: str = field(name="format")
    version: int = field(name="version")
    domains: tuple[SharedDomain, ...] = field(name="domains")


def encode_shared_domains(shared_domains: Iterable[SharedDomain]) -> bytes:
    data = msgspec.json.encode(_SharedDomainsFile(_FORMAT, _VERSION, tuple(shared_domains)))
    return msgspec.json.format(data, indent=1) + b"\n"


def decode_shared_domains(data: str) -> tuple[SharedDomain, ...]:
    """Decode the output of `sanitize_shared_file`."""
    return msgspec.json.decode(data, type=_SharedDomainsFile).domains


def sanitize_shared_file(data: bytes) -> str:
    """Validate untrusted `data` and re-encode its known fields. Raise PwsError if invalid."""
    if len(data) > MAX_FILE_BYTES:
        raise PwsError(_("It is larger than {most} MB.").format(most=MAX_FILE_BYTES // 1_000_000))
    try:
        text = data.decode("utf-8-sig")
        header = msgspec.json.decode(text, type=_FileHeader)
        if header.format != _FORMAT:
            raise PwsError(_("It is not a file of shared domains."))
        if header.version != _VERSION:
            message = _("It is in version {number} of the format, which this app cannot read.")
            raise PwsError(message.format(number=sanitize_line(str(header.version), 10)))
        shared_domains = decode_shared_domains(text)
    except UnicodeError:
        raise PwsError(_("It is not UTF-8 text.")) from None
    except (msgspec.DecodeError, RecursionError) as error:
        message = _("It is damaged, or has not fully arrived ({cause}).")
        raise PwsError(message.format(cause=sanitize_line(str(error), 120))) from None
    if len(shared_domains) > MAX_SHARED_DOMAINS:
        raise PwsError(_("It has more than {most} domains.").format(most=MAX_SHARED_DOMAINS))
    return encode_shared_domains(map(_validate_shared_domain, shared_domains)).decode()


def _validate_shared_domain(shared_domain: SharedDomain) -> SharedDomain:
    if len(shared_domain.pages) > MAX_SHARED_PAGES or len(shared_domain.terms) > MAX_SUMMARY_TERMS:
        message = _("A domain in it has more than {pages} pages or {terms} terms.")
        raise PwsError(message.format(pages=MAX_SHARED_PAGES, terms=MAX_SUMMARY_TERMS))
    if not all(
        len(word) <= MAX_WORD_LENGTH and 0 < weight <= MAX_TERM_WEIGHT
        for word, weight in shared_domain.terms.items()
    ):
        message = _("A term in it is too long, or its weight is not from 1 to {top}.")
        raise PwsError(message.format(top=MAX_TERM_WEIGHT))
    pages = []
    for page in shared_domain.pages:
        url = Url.parse(page.url)
        if url.is_local:
            raise PwsError(_("It names a private address, at {host}.").format(host=url.host))
        pages.append(SharedPage(url.href, sanitize_line(page.title)))
    return SharedDomain(shared_domain.terms, tuple(pages))
