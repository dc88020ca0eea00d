"""Scheduled crawls are deferred while system load is high."""

import os
import subprocess
import sys
from datetime import timedelta

import pytest

from pws_desktop.app import Space
from pws_desktop.core.url import Url
from pws_desktop.jobs.system_load import measure_load
from pws_desktop.models.crawls import CrawlPlan
from pws_desktop.models.system_load import SystemLoad


@pytest.fixture
def loads():
    return []


@pytest.fixture
def space(space_directory, clock, loads):
    with Space(space_directory, clock=clock, load_probe=lambda: loads[-1]) as opened:
        yield opened


@pytest.mark.parametrize("load", [SystemLoad(other_cpu_fraction=0.9), SystemLoad(on_battery=True)])
def test_scheduled_crawl_defers_up_to_one_day_and_manual_crawl_does_not(
    space, site, clock, run_jobs, loads, load
):
    def count_crawls_after(**duration):
        clock.advance(**duration)
        run_jobs()
        return len(space.crawler.list_crawls())

    loads.append(load)
    start = Url.parse(site.put("/", "<title>Home</title><p>Welcome to the garden."))
    first = space.crawler.start(CrawlPlan((start,), max_pages=1, interval=timedelta(hours=1)))
    run_jobs()
    assert space.crawler.list_records(first.id)
    assert count_crawls_after(hours=24) == 1
    assert count_crawls_after(hours=1) == 2
    assert count_crawls_after(hours=2) == 2
    loads.append(SystemLoad(other_cpu_fraction=0.3, own_cpu_cores=2))
    assert count_crawls_after(minutes=5) == 3


def test_child_process_cpu_counts_as_own_load():
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as child:
        try:
            load = measure_load()
        finally:
            child.kill()
    assert load.own_cpu_cores > 0
    # No CPU time is counted in both `own` and `others`. The 0.2 margin covers kernel rounding.
    assert load.other_cpu_fraction + load.own_cpu_cores / os.cpu_count() < 1.2
