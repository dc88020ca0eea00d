"""Opens and closes a space."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pws_desktop.app.locked_property import locked_cached_property
from pws_desktop.app.shared_services import BrowserLauncher, SharedServices
from pws_desktop.app.user_services import UserServices
from pws_desktop.core.clock import Clock, get_current_time
from pws_desktop.core.executor import Executor, run_inline
from pws_desktop.models.changes import Change
from pws_desktop.models.system_load import LoadProbe, SystemLoad
from pws_desktop.users.service import DEFAULT_USER_NAME

if TYPE_CHECKING:
    from pws_desktop.jobs.runner import JobRunner


class Space(UserServices):
    """An open space, with the services of the user that it was opened for.

    That is `preferred_user_name` if such a user exists, else `user_name`, else the first user.
    """

    def __init__(
        self,
        directory: Path,
        user_name: str | None = None,
        *,
        preferred_user_name: str = "",
        parser_executor: Executor = run_inline,
        model_executor: Executor = run_inline,
        browser_factory: BrowserLauncher | None = None,
        clock: Clock = get_current_time,
        load_probe: LoadProbe = SystemLoad,
    ) -> None:
        with ExitStack() as resources:
            shared = SharedServices(
                directory,
                resources,
                parser_executor=parser_executor,
                model_executor=model_executor,
                browser_factory=browser_factory,
                clock=clock,
                load_probe=load_probe,
                update_term_vectors=lambda: self.embeddings.update_term_vectors(),
            )
            _ensure_defaults(shared)
            user_id = shared.users.get_id_by_name(user_name)
            user_id = shared.users.get_ids_by_name().get(preferred_user_name, user_id)
            self._resources = resources.pop_all()
        super().__init__(shared, user_id)
        self.lock_waiter = shared.store.lock_waiter
        self._services_by_user_id: dict[int, UserServices] = {user_id: self}

    def get_user_services(self, user_id: int) -> UserServices:
        """Return the services of `user_id`: the same object on every call and in every thread."""
        return self._services_by_user_id.setdefault(user_id, UserServices(self.shared, user_id))

    @locked_cached_property
    def job_runner(self) -> JobRunner:
        from pws_desktop.app.scheduler import create_job_runner

        return create_job_runner(self, self.get_user_services)

    def iter_changes(self, cancel_event: threading.Event) -> Iterator[Change]:
        return self._store.iter_changes(cancel_event)

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()


def _ensure_defaults(shared: SharedServices) -> None:
    """Add the first user and the default engines to a new space."""
    if not shared.users.get_ids_by_name():
        with shared.store.write():
            if not shared.users.get_ids_by_name():
                shared.users.add(DEFAULT_USER_NAME)
                shared.engines.add_defaults()
