from datetime import time

from pws_desktop.editions.builder import EditionBuilder
from pws_desktop.models.editions import EditionSettings


def test_scheduled_job_is_not_restarted_after_unexpected_error(space, pws, run_jobs, monkeypatch):
    monkeypatch.setattr(EditionBuilder, "get_or_build_today", lambda *_arguments: 1 / 0)
    space.edition_settings.save(EditionSettings(delivery_time=time(0)))
    [job_id] = run_jobs()
    assert "unexpected error" in str(space.jobs.list_failed_steps(job_id)[0].error)
    assert pws("check").exit_code == 0
