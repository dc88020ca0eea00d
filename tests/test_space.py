import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

from pws_desktop.app import Space, UserServices
from pws_desktop.app.locked_property import locked_cached_property
from pws_desktop.app.shared_services import SharedServices


def list_service_names(owner):
    return [name for name, member in vars(owner).items() if isinstance(member, cached_property)]


def test_every_service_is_constructed_once_per_user(space):
    other_user_id = space.users.add("Other")
    other_services = space.get_user_services(other_user_id)
    assert space.get_user_services(other_user_id) is other_services
    assert space.get_user_services(space.user_id) is space
    for name in list_service_names(UserServices):
        assert getattr(space, name) is getattr(space, name)
        assert getattr(space, name) is not getattr(other_services, name)
    for name in list_service_names(SharedServices):
        assert getattr(space.shared, name) is getattr(other_services.shared, name)


def test_preferred_user_is_selected_only_if_it_exists(space):
    other_user_id = space.users.add("Other")
    for name, expected_id in ("Other", other_user_id), ("Removed", space.user_id):
        with Space(space.directory, preferred_user_name=name) as reopened_space:
            assert reopened_space.user_id == expected_id


def test_concurrent_reads_of_a_property_get_one_value():
    second_call_event, calls = threading.Event(), []

    class Owner:
        @locked_cached_property
        def service(self):
            calls.append(None)
            if len(calls) > 1:
                second_call_event.set()
            second_call_event.wait(0.1)
            return object()

    owner = Owner()
    with ThreadPoolExecutor(4) as pool:
        services = set(pool.map(lambda _index: owner.service, range(4)))
    assert len(services) == len(calls) == 1
