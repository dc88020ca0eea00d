from concurrent.futures import ThreadPoolExecutor

import pytest

from pws_desktop.app import Space
from pws_desktop.core.errors import PwsError
from pws_desktop.models.alerts import MAX_STORED_ALERTS, AlertChannel
from pws_desktop.notifications.formatting import build_notification


def list_first_lines(inbox, **options):
    return [alert.lines[0] for alert in inbox.list_alerts(**options)]


def test_inbox_lists_newest_first_marks_read_clears_and_restores(space, raise_alert):
    first, _second = raise_alert("one"), raise_alert("two")
    inbox = space.inbox
    assert (list_first_lines(inbox), inbox.count_unread()) == (["two", "one"], 2)
    inbox.mark_read([first])
    assert list_first_lines(inbox, unread_only=True) == ["two"]
    cleared = inbox.clear()
    assert (list_first_lines(inbox), inbox.count_unread()) == ([], 0)
    inbox.restore_alerts(cleared)
    assert (list_first_lines(inbox), inbox.count_unread()) == (["two", "one"], 1)
    with pytest.raises(PwsError, match="no alert 99"):
        inbox.clear([first, 99])
    assert len(inbox.list_alerts()) == 2


def test_alerts_of_removed_watch_are_not_listed_or_sent(space, raise_alert, clock):
    raise_alert("one", channels=[AlertChannel.MAIL])
    with space._store.write():
        space._store.watches.set_removed(raise_alert.watch_id, clock())
    assert (
        space.inbox.list_alerts(),
        space.inbox.claim_unannounced(),
        space.alert_dispatcher.schedule_deliveries(),
    ) == ([], [], None)


def test_oldest_alerts_are_purged_unless_delivery_is_pending(space, raise_alert):
    raise_alert("waiting", channels=[AlertChannel.MAIL])
    for number in range(MAX_STORED_ALERTS + 5):
        raise_alert(str(number))
    assert list_first_lines(space.inbox)[MAX_STORED_ALERTS - 1 :] == ["5", "waiting"]


def test_only_one_instance_claims_new_alerts(space, raise_alert):
    for number in range(5):
        raise_alert(f"fare {number}")
    with Space(space.directory) as other_space, ThreadPoolExecutor(4) as pool:
        claims = pool.map(
            lambda instance: instance.inbox.claim_unannounced(), [space, other_space] * 2
        )
        [claimed_alerts] = filter(None, claims)
    assert build_notification(claimed_alerts) == (
        "5 new alerts",
        "Ferry: fare 4\nFerry: fare 3\nFerry: fare 2\nand 2 more",
    )
    assert space.inbox.count_unread() == 5
