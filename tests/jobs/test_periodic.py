from datetime import timedelta
from functools import partial

from pws_desktop.jobs.periodic import PeriodicTask, PeriodicTaskTimer


def create_timer(is_offline=False):
    """Return a timer, and a function that returns the names of the tasks that run at `now`."""
    names = []
    tasks = [
        PeriodicTask(name, timedelta(seconds=seconds), partial(names.append, name), name == "poll")
        for name, seconds in (("purge", 300), ("poll", 3))
    ]
    timer = PeriodicTaskTimer(lambda: tasks, lambda: is_offline)

    def run_tasks(now):
        names.clear()
        timer.run_due_tasks(now)
        return list(names)

    return timer, run_tasks


def test_each_task_runs_at_its_own_interval():
    _timer, run_tasks = create_timer()
    assert list(map(run_tasks, (0, 2, 4, 301))) == [
        ["purge", "poll"],
        [],
        ["poll"],
        ["purge", "poll"],
    ]


def test_network_task_is_skipped_offline():
    _timer, run_tasks = create_timer(is_offline=True)
    assert run_tasks(0) == ["purge"]


def test_finished_job_makes_only_frequent_tasks_due():
    timer, run_tasks = create_timer()
    run_tasks(0)
    timer.reset(frequent_only=True)
    assert run_tasks(1) == ["poll"]


def test_backoff_pauses_only_frequent_tasks():
    timer, run_tasks = create_timer()
    timer.start_backoff(0)
    assert list(map(run_tasks, (1, 61))) == [["purge"], ["poll"]]
