"""The `pws feed` commands."""

import argparse
import threading
from concurrent.futures import ThreadPoolExecutor
from copy import replace
from datetime import datetime
from typing import TYPE_CHECKING

from msgspec import to_builtins

from pws_desktop.cli.arguments import (
    Arguments,
    CommandGroup,
    add_domain_option,
    iter_arguments,
    resolve_domain_id,
)
from pws_desktop.cli.commands.trash import run_removal
from pws_desktop.cli.job_progress import run_job
from pws_desktop.cli.records import print_pages
from pws_desktop.cli.terminal import Record, Terminal
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.progress import Progress
from pws_desktop.models.articles import Location
from pws_desktop.models.feeds import FeedSubscription, SubscriptionOptions, parse_feed_url
from pws_desktop.models.jobs import WORKER_COUNT
from pws_desktop.models.trash import TrashKind

if TYPE_CHECKING:
    from pws_desktop.app import Space


def register_commands(commands: CommandGroup) -> None:
    group = commands.add_group("feed", _("subscribe to feeds"))
    add_parser = group.add("add", _add_feeds, _("subscribe to a feed, or to that of a web page"))
    add_parser.add_argument("urls", nargs="*", metavar="URL", help=_("or - for standard input"))
    add_parser.add_argument(
        "--site", metavar="NAME", help=_("a site description with a list of links")
    )
    group.add("list", _list_feeds, _("list your feeds, and how each is doing"))
    edit_parser = group.add(
        "edit", _edit_feeds, _("change a feed’s title, domain, place or standing")
    )
    edit_parser.add_argument("--no-domain", action="store_true", help=_("file new entries nowhere"))
    for parser in (add_parser, edit_parser):
        add_domain_option(parser)
        parser.add_argument("--title", help=_("in place of the feed’s own"))
        parser.add_argument(
            "--must-read", action=argparse.BooleanOptionalAction, help=_("always in the edition")
        )
        for name in to_builtins(Location()):
            parser.add_argument(f"--{name}", help=_("where its news is from"))
    for parser, nargs in (
        (edit_parser, "+"),
        (group.add("entries", _list_entries, _("list the entries of feeds, newest first")), "*"),
        (group.add("refresh", _refresh_feeds, _("read these feeds now, or all of them")), "*"),
        (group.add("remove", _remove_feeds, _("unsubscribe; the pages stay")), "+"),
        (group.add("restore", _restore_feeds, _("undo a removal of the last 30 days")), "+"),
    ):
        parser.add_argument("feeds", nargs=nargs, metavar="FEED", help=_("an address or a title"))


def _add_feeds(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    if not arguments.urls and arguments.site is None:
        raise PwsError(_("Give a feed’s address, or --site and a name."))
    options, cancel_event, added = (
        _build_options(space, arguments, SubscriptionOptions()),
        threading.Event(),
        [],
    )
    if arguments.site is not None:
        with terminal.continue_on_error():
            added.append(space.feeds.add_site(arguments.site, options, Progress(cancel_event)))

    def add_subscription(text: str) -> FeedSubscription:
        return space.feeds.add(parse_feed_url(text), options, cancel_event)

    pool = ThreadPoolExecutor(WORKER_COUNT)
    try:
        for text, future in [
            (item, pool.submit(add_subscription, item)) for item in iter_arguments(arguments.urls)
        ]:
            try:
                added.append(future.result())
            except PwsError as error:
                terminal.report_error(f"{text}: {error}")
    finally:
        cancel_event.set()
        pool.shutdown(cancel_futures=True)
    for item in added:
        if item.feed.error:
            terminal.report_error(f"{item.title}: {item.feed.error}")
    _print_subscriptions(space, terminal, added)


def _list_feeds(space: Space, _arguments: Arguments, terminal: Terminal) -> None:
    _print_subscriptions(
        space,
        terminal,
        space.feeds.list_subscriptions(),
        _("You have no feeds. Try “pws feed add URL”."),
    )


def _edit_feeds(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    edited = []
    for subscription in _resolve_subscriptions(space, arguments, terminal):
        original = (
            replace(subscription.options, domain_id=None)
            if arguments.no_domain
            else subscription.options
        )
        edited.append(
            space.feeds.update_options(subscription, _build_options(space, arguments, original))
        )
    _print_subscriptions(space, terminal, edited)


def _list_entries(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    page_ids = space.feeds.list_page_ids(_resolve_subscriptions(space, arguments, terminal))
    print_pages(space, terminal, page_ids, _("There are no entries yet."))


def _refresh_feeds(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    if subscriptions := _resolve_subscriptions(space, arguments, terminal):
        run_job(space, terminal, space.feeds.refresh_feeds(subscriptions))
    subscription_ids = {subscription.id for subscription in subscriptions}
    _print_subscriptions(
        space,
        terminal,
        [
            subscription
            for subscription in space.feeds.list_subscriptions()
            if subscription.id in subscription_ids
        ],
    )


def _remove_feeds(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    subscription_ids = [
        subscription.id for subscription in _resolve_subscriptions(space, arguments, terminal)
    ]
    run_removal(space, terminal, TrashKind.FEED, lambda: space.feeds.remove(subscription_ids))


def _restore_feeds(space: Space, arguments: Arguments, terminal: Terminal) -> None:
    for text in iter_arguments(arguments.feeds):
        with terminal.continue_on_error():
            subscription = space.feeds.find_removed(text)
            space.feeds.restore_subscriptions([subscription.id])
            terminal.print_message(_("Restored “{name}”.").format(name=subscription.title))


def _resolve_subscriptions(
    space: Space, arguments: Arguments, terminal: Terminal
) -> list[FeedSubscription]:
    subscriptions = []
    for text in iter_arguments(arguments.feeds):
        with terminal.continue_on_error():
            subscriptions.append(space.feeds.get_by_name(text))
    return subscriptions if arguments.feeds else space.feeds.list_subscriptions()


def _build_options(
    space: Space, arguments: Arguments, original: SubscriptionOptions
) -> SubscriptionOptions:
    location = original.location or Location()
    location_changes = {
        name: value
        for name in to_builtins(location)
        if (value := getattr(arguments, name)) is not None
    }
    return SubscriptionOptions(
        original.title if arguments.title is None else arguments.title,
        resolve_domain_id(space, arguments) or original.domain_id,
        replace(location, **location_changes) if location_changes else original.location,
        original.is_must_read if arguments.must_read is None else arguments.must_read,
    )


def _print_subscriptions(
    space: Space, terminal: Terminal, subscriptions: list[FeedSubscription], empty_message: str = ""
) -> None:
    domains = space.domains.get_all()

    def build_record(subscription: FeedSubscription) -> Record:
        feed, domain = subscription.feed, domains.get(subscription.options.domain_id or 0)
        return {
            "url": str(feed.url),
            "title": subscription.title,
            "entries": feed.entry_count,
            "site": feed.site or None,
            "domain": domain.label if domain else None,
            "must_read": subscription.options.is_must_read,
            "place": to_builtins(subscription.options.location)
            if subscription.options.location
            else None,
            "last_entry": _format_timestamp(feed.last_entry_at),
            "checked": _format_timestamp(feed.checked_at),
            "due": _format_timestamp(feed.due_at),
            "problem": str(feed.error) if feed.error else None,
        }

    columns = {"title": _("Title"), "entries": _("Entries"), "domain": _("Domain")}
    if any(subscription.feed.error for subscription in subscriptions):
        columns["problem"] = _("Problem")
    terminal.print_records(
        map(build_record, subscriptions), {**columns, "url": _("Address")}, empty_message
    )


def _format_timestamp(timestamp: datetime | None) -> str | None:
    return timestamp.isoformat(timespec="seconds") if timestamp else None
