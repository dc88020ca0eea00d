"""Shared domains, and the suggestions derived from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from msgspec import Struct, field

from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url

# Maps terms to weights from 1 to MAX_TERM_WEIGHT.
TermSummary = dict[str, int]
MAX_TERM_WEIGHT = 20
MAX_SUMMARY_TERMS = 40
MAX_SHARED_PAGES = 200
MAX_SHARED_DOMAINS = 20


class SharedPage(Struct, frozen=True):
    url: str = field(name="url")
    title: str = field(name="title", default="")


class SharedDomain(Struct, frozen=True):
    """All the data of a shared domain that other users receive."""

    terms: TermSummary = field(name="terms")
    pages: tuple[SharedPage, ...] = field(name="pages")


class WithholdReason(StrEnum):
    """The reason why a highly rated page is not shared."""

    LOGIN = "login"
    SECRET = "secret"
    IMPORTED = "imported"
    PRIVATE = "private"
    UNCHECKED = "unchecked"
    OVER_LIMIT = "surplus"

    @property
    def label(self) -> str:
        return {
            WithholdReason.LOGIN: _("it may be behind a login"),
            WithholdReason.SECRET: _("its address may hold a key"),
            WithholdReason.IMPORTED: _("its copy was imported"),
            WithholdReason.PRIVATE: _("its address is private"),
            WithholdReason.UNCHECKED: _("its site is not yet known to be public"),
            WithholdReason.OVER_LIMIT: _("only the latest liked pages are shared"),
        }[self]


@dataclass(frozen=True, slots=True)
class SharePreview:
    """What a domain exposes to the space's other users or to the sync directory."""

    domain_name: str
    is_for_sync_directory: bool
    shared_domain: SharedDomain
    withheld: tuple[tuple[str, WithholdReason], ...]


class SyncSettings(Struct, frozen=True):
    """A user's sync directory, if any. `writer_id` is random and names their file in it."""

    directory: str = field(name="folder", default="")
    writer_id: str = field(name="writer", default="")
    error_messages: tuple[str, ...] = field(name="problems", default=())


@dataclass(frozen=True, slots=True)
class Suggestion:
    """A suggested page.

    `domain_id` is the recipient's similar domain, or None if the page matched their profile.
    """

    url: Url
    title: str
    score: float
    domain_id: int | None
    words: tuple[str, ...]
    # Users of this space only; users of other spaces are anonymous.
    user_names: tuple[str, ...]
    like_count: int


@dataclass(frozen=True, slots=True)
class AcceptResult:
    """The changes made by accepting suggestions, recorded for undo."""

    keys: tuple[str, ...]
    page_ids: tuple[int, ...]
    added_ids: tuple[int, ...]
    memberships: tuple[tuple[int, int], ...]
    job_id: int | None


def format_previews(previews: Sequence[SharePreview]) -> str:
    """Return the full content of `previews` as text for the user to review."""
    parts = []
    for preview in previews:
        if preview.is_for_sync_directory:
            lines = [_("From “{name}”, into the folder:").format(name=preview.domain_name)]
        else:
            lines = [
                _("From “{name}”, to the readers of this space:").format(name=preview.domain_name)
            ]
        for page in preview.shared_domain.pages:
            lines += ["", *(f"    {text}" for text in (page.title, page.url) if text)]
        if preview.shared_domain.pages:
            terms = ", ".join(
                f"{word} {weight}" for word, weight in preview.shared_domain.terms.items()
            )
            lines += ["", _("Summary terms and their weights: {terms}").format(terms=terms)]
        else:
            lines += ["", _("Nothing yet. Pages that you rate above 5 are shared.")]
        if preview.withheld:
            lines += [
                "",
                _("Held back:"),
                *(f"    {url} ({reason.label})" for url, reason in preview.withheld),
            ]
        parts.append("\n".join(lines))
    return "\n\n\n".join(parts) or _("No domain is shared, so nothing leaves.")
