from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from django.utils import timezone

from apps.ops.backup import automatic
from apps.ops.backup.archive import check_archive
from apps.privacy.log_events import RESTORED
from apps.schools.audit import Topic, log
from apps.schools.models import AuditEntry
from tests.support.services import wait_until

TODAY = datetime(2027, 3, 1, 3, tzinfo=UTC)


@pytest.fixture
def chore_on(cast, settings, tmp_path, monkeypatch):
    """chore_on(day) does the hourly chore with the clock at that day, and gives the backups that there are then."""

    def run(day):
        monkeypatch.setattr(timezone, "now", lambda: TODAY + timedelta(days=day))
        automatic.back_up_daily()
        return sorted(file.name.removesuffix("-100000.zip") for file in (tmp_path / "backups").iterdir())

    settings.DATA_DIR, settings.DAILY_BACKUPS = tmp_path, 3
    monkeypatch.setattr(automatic, "write_archive", Path.touch)
    return run


def test_one_is_taken_each_day_and_old_ones_go_only_as_new_ones_come(chore_on):
    assert chore_on(0) == chore_on(0) == ["daily-00001-2027-03-01"]
    automatic.back_up_before("upgrade")
    chore_on(1)
    assert len(chore_on(2)) == 4
    assert chore_on(3) == ["daily-00002-2027-03-02", "daily-00003-2027-03-03", "daily-00004-2027-03-04"]


@pytest.mark.parametrize("wrong_day", [6 * 365, -20 * 365])
def test_a_wrong_clock_costs_no_more_than_one_day_does(chore_on, wrong_day):
    for day in (0, 1, 2):
        before = chore_on(day)
    automatic.back_up_before("upgrade")
    assert chore_on(wrong_day)[:3] == ["before-upgrade-00003-2027-03-03", *before[1:]]
    for day in (3, 4, 5):
        after = chore_on(day)
    assert after == ["daily-00005-2027-03-04", "daily-00006-2027-03-05", "daily-00007-2027-03-06"]


def test_a_clock_that_was_once_ahead_does_not_cost_a_later_upgrades_backup(chore_on, tmp_path):
    for day in (6 * 365, 0, 1):
        chore_on(day)
    saved = automatic.back_up_before("upgrade")
    (first_versions := tmp_path / "backups" / "before-upgrade-2026-09-01-080000.zip").touch()
    (someones := tmp_path / "backups" / "before-the-holidays.zip").touch()
    chore_on(2)
    assert (saved.exists(), someones.exists(), first_versions.exists()) == (True, True, False)


def test_a_site_takes_one_when_it_starts_and_removes_drafts(small_site):
    (backups := small_site.folder / "backups").mkdir()
    (backups / "before-upgrade-2027-01-01-000000.zip.partial").write_text("students' data")
    del small_site.environment["NANGKHIEU_DAILY_BACKUPS"]
    small_site.start()
    [daily] = wait_until(lambda: list(backups.glob("daily-*.zip")), "the daily backup")
    assert list(backups.iterdir()) == [daily]
    assert "students.student" in check_archive(daily).tables


def test_the_home_page_says_when_backups_have_stopped(chore_on, cast, sign_in, monkeypatch):
    def warned_on(day):
        monkeypatch.setattr(timezone, "now", lambda: TODAY + timedelta(days=day))
        people = (cast.admin, cast.principal, cast.teacher)
        return ["The daily backup has not been made" in sign_in(user).get("/").text for user in people]

    log(cast.school, None, Topic.PRIVACY, RESTORED(when=""))
    AuditEntry.objects.update(at=TODAY)
    assert not any(warned_on(0))
    assert warned_on(2) == [True, True, False]
    chore_on(2)
    assert not any(warned_on(3))
    assert warned_on(4) == [True, True, False]
