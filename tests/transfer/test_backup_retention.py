from datetime import date, timedelta
from itertools import pairwise

from pws_desktop.transfer.backup_retention import select_retained_dates

START = date(2020, 1, 1)


def test_daily_pruning_retains_daily_weekly_and_monthly_backups():
    retained = set()
    for today in (START + timedelta(days=number) for number in range(800)):
        retained = select_retained_dates({*retained, today}, today)
    ages = sorted((today - day).days for day in retained)
    assert ages[:8] == list(range(8))
    assert len(ages) < 30
    assert 300 < ages[-1] <= 366
    assert max(older - newer for newer, older in pairwise(ages)) <= 35


def test_newest_backup_is_always_retained():
    assert select_retained_dates([START, date(2019, 1, 1)], date(2030, 1, 1)) == {START}
