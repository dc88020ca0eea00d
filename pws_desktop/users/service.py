"""The users of a space. Each has their own domains; page versions are shared."""

from pws_desktop.core.clock import Clock
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.models.changes import Change
from pws_desktop.models.settings import UNDO_RETENTION
from pws_desktop.storage.store import Store
from pws_desktop.text.sanitization import validate_name

DEFAULT_USER_NAME = "default"


class UserService:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store, self._repository, self._clock = store, store.users, clock

    def get_ids_by_name(self) -> dict[str, int]:
        """Map user names to IDs, oldest first. The first is the default user."""
        return self._repository.get_ids_by_name()

    def get_name(self, user_id: int) -> str:
        return next(
            (
                name
                for name, candidate_id in self.get_ids_by_name().items()
                if candidate_id == user_id
            ),
            "",
        )

    def get_id_by_name(self, name: str | None) -> int:
        for user_name, user_id in self.get_ids_by_name().items():
            if name is None or user_name.casefold() == name.strip().casefold():
                return user_id
        raise PwsError(_("This space has no reader named “{name}”.").format(name=name))

    def add(self, name: str) -> int:
        with self._store.write(Change.USERS):
            return self._repository.add(self._validate_name(name))

    def rename_user(self, user_id: int, name: str) -> None:
        with self._store.write(Change.USERS):
            self._repository.update(user_id, name=self._validate_name(name, user_id))

    def remove(self, user_id: int) -> None:
        """Soft-delete `user_id` and cancel their jobs. Their data is restorable for a time."""
        with self._store.write(Change.USERS | Change.JOBS):
            if list(self.get_ids_by_name().values()) == [user_id]:
                raise PwsError(_("A space needs one reader, so the last cannot be removed."))
            self._repository.update(user_id, removed_at=self._clock())
            self._store.jobs.cancel_for_user(user_id)

    def restore_user(self, name: str) -> None:
        with self._store.write(Change.USERS):
            if (
                user_id := self._repository.get_ids_by_name(removed=True).get(name.strip())
            ) is None:
                raise PwsError(_("No removed reader is named “{name}”.").format(name=name))
            self.restore_by_id(user_id, name)

    def restore_by_id(self, user_id: int, name: str) -> None:
        with self._store.write(Change.USERS):
            self._repository.update(user_id, name=self._validate_name(name), removed_at=None)

    def purge_removed(self) -> None:
        with self._store.write():
            self._repository.purge_removed(self._clock() - UNDO_RETENTION)

    def _validate_name(self, name: str, excluded_id: int | None = None) -> str:
        name = validate_name(name)
        if any(
            user_name.casefold() == name.casefold() and user_id != excluded_id
            for user_name, user_id in self.get_ids_by_name().items()
        ):
            raise PwsError(_("There is already a reader named “{name}”.").format(name=name))
        return name
