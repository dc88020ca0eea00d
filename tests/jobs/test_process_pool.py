import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest

from pws_desktop.core.errors import ItemError, OperationCancelled
from pws_desktop.core.url import Url
from pws_desktop.jobs.process_pool import BatchProcessPool, ProcessPool
from pws_desktop.models.page_versions import Resource


def test_worker_crash_raises_and_pool_recovers():
    with closing(ProcessPool(max_workers=1, idle_seconds=5)) as executor:
        with pytest.raises(ItemError, match="crashed"):
            executor(partial(os._exit, 1))
        assert executor(os.getpid) != os.getpid()
    with pytest.raises(OperationCancelled):
        executor(os.getpid)


@pytest.mark.parametrize(("cores", "uses_subprocess"), [(1, False), (2, True)])
def test_bulk_executor_spawns_processes_only_for_large_workload_with_spare_core(
    cores, uses_subprocess
):
    with closing(BatchProcessPool(cores)) as executor, ThreadPoolExecutor(1) as thread:
        pids = list(thread.map(executor, [os.getpid] * 100))
        assert pids[:20] == [os.getpid()] * 20
        assert (pids[-1] != os.getpid()) == uses_subprocess
        assert executor(os.getpid) == os.getpid()


def build_resource(size):
    return Resource(Url.parse("http://example.org/"), "text/html", b" " * size)


def block_forever(_resource):
    threading.Event().wait()


def get_process_id(_resource):
    return os.getpid()


def test_parse_that_exceeds_timeout_fails_and_next_call_succeeds():
    with closing(ProcessPool(max_workers=1, idle_seconds=5, parse_timeout=0.5)) as executor:
        with pytest.raises(ItemError, match=r"more than 0\.5 seconds"):
            executor(partial(block_forever, build_resource(1)))
        assert executor(partial(str.upper, "a")) == "A"


def test_interrupt_stops_running_parse():
    with closing(BatchProcessPool(1)) as executor:
        threading.Timer(0.3, executor.interrupt).start()
        with pytest.raises(OperationCancelled):
            executor(partial(block_forever, build_resource(300_000)))


@pytest.mark.parametrize("isolate_parsing", [False, True])
def test_isolate_parsing_moves_small_page_to_worker(isolate_parsing):
    with closing(BatchProcessPool(1, isolate_parsing=isolate_parsing)) as executor:
        process_id = executor(partial(get_process_id, build_resource(1)))
    assert (process_id != os.getpid()) == isolate_parsing


def test_concurrent_callers_get_own_result_or_error_despite_crash():
    tasks = [partial(str.upper, f"page {number} " * 30_000) for number in range(100)]
    with closing(BatchProcessPool(2)) as executor, ThreadPoolExecutor(12) as threads:
        before = [threads.submit(executor, task) for task in tasks[:60]]
        before[-1].result()
        crash = threads.submit(executor, partial(os._exit, 1))
        error = threads.submit(executor, partial(int, "ten"))
        after = [threads.submit(executor, task) for task in tasks[60:]]
        assert [future.result() for future in before + after] == [task() for task in tasks]
        assert isinstance(crash.exception(), ItemError)
        assert isinstance(error.exception(), ValueError)
