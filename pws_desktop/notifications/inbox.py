"""A user's alerts. Each is written in its check's transaction, so exactly once."""

from collections.abc import Iterable

from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.models.alerts import Alert
from pws_desktop.models.changes import Change
from pws_desktop.storage.store import Store


class AlertInbox:
    """Reads and updates one user's alerts. `alert_ids=None` selects all of them."""

    def __init__(self, store: Store, user_id: int, clock: Clock) -> None:
        self._store, self._alerts = store, store.alerts
        self._user_id = user_id
        self._clock = clock

    def list_alerts(self, *, unread_only: bool = False, limit: int | None = None) -> list[Alert]:
        """Return the alerts, newest first."""
        return self._alerts.list_alerts(self._user_id, unread_only=unread_only, limit=limit)

    def count_unread(self) -> int:
        return self._alerts.count_unread(self._user_id)

    def mark_read(self, alert_ids: Iterable[int] | None = None) -> None:
        with self._store.write(Change.ALERTS):
            self._alerts.set_flags(self._resolve_ids(alert_ids), is_read=True)

    def clear(self, alert_ids: Iterable[int] | None = None) -> list[int]:
        """Hide the alerts and return their ids for `restore_alerts`. Delivery continues."""
        with self._store.write(Change.ALERTS):
            self._alerts.set_flags(cleared_ids := self._resolve_ids(alert_ids), is_cleared=True)
        return cleared_ids

    def restore_alerts(self, alert_ids: Iterable[int]) -> None:
        with self._store.write(Change.ALERTS):
            self._alerts.set_flags(alert_ids, is_cleared=False)

    def retry_deliveries(self, alert_ids: Iterable[int] | None = None) -> None:
        """Make the unsent deliveries of `alert_ids` due now, including abandoned ones."""
        with self._store.write(Change.ALERTS):
            self._alerts.reset_deliveries(
                self._alerts.list_unsent_deliveries(self._resolve_ids(alert_ids)), self._clock()
            )

    def claim_unannounced(self) -> list[Alert]:
        """Return the unread alerts not yet announced, and mark them as announced."""
        if not self._alerts.list_unannounced(self._user_id):
            return []
        with self._store.write():
            alerts = self._alerts.list_unannounced(self._user_id)
            self._alerts.set_flags((alert.id for alert in alerts), is_announced=True)
        return alerts

    def _resolve_ids(self, alert_ids: Iterable[int] | None) -> list[int]:
        own_ids = self._alerts.list_ids(self._user_id)
        selected_ids = own_ids if alert_ids is None else list(alert_ids)
        if unknown_ids := set(selected_ids) - set(own_ids):
            raise PwsError(_("There is no alert {number}.").format(number=min(unknown_ids)))
        return selected_ids
